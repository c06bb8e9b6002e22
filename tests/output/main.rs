//! The linker, ELF files and code in memory, on atoms written by hand.
#![cfg(all(feature = "x86_64", feature = "jit"))]

mod images;
mod jit;
mod listing;
mod objects;

use std::path::Path;
use std::process::{Command, Output};
use std::sync::Arc;
use tamarack::ir::Linkage;
use tamarack::isa::x86_64::Elf64;
use tamarack::output::RelocationKind::{Absolute, Call, GotRelative32, Relative32};
use tamarack::output::{Atom, AtomKind, Machine, Object, Referent, Relocation, Retention};

fn machine() -> Arc<dyn Machine> {
    Arc::new(Elf64::new("x86_64-unknown-linux-gnu".parse().unwrap()))
}

fn object(atoms: impl Into<Vec<Atom>>) -> Object {
    Object { machine: machine(), atoms: atoms.into() }
}

fn code(name: &str, bytes: &[u8]) -> Atom {
    Atom::new(AtomKind::Code, 16, bytes.into()).exported_as(name)
}

fn local(mut atom: Atom) -> Atom {
    atom.labels[0].linkage = Linkage::Local;
    atom
}

/// Makes every displacement count from its own end.
fn rip_relative(mut atom: Atom) -> Atom {
    atom.relocations.iter_mut().for_each(|relocation| relocation.addend = -4);
    atom
}

/// `mov eax, value; ret`
fn constant(name: &str, value: u32) -> Atom {
    code(name, &[&[0xb8][..], &value.to_le_bytes(), &[0xc3]].concat())
}

/// `jmp target`
fn jump(name: &str, target: &str) -> Atom {
    code(name, &[0xe9, 0, 0, 0, 0]).referring_to(target, Call, 1)
}

/// `mov rax, [rip+target@GOTPCREL]; ret`
fn address_of(name: &str, target: &str) -> Atom {
    let atom = code(name, &[0x48, 0x8b, 0x05, 0, 0, 0, 0, 0xc3]);
    rip_relative(atom.referring_to(target, GotRelative32, 3))
}

/// `inc qword [rip+variable]; mov rax, [rip+variable]; ret`
fn counter(name: &str, variable: &str) -> Atom {
    let atom = code(name, &[0x48, 0xff, 0x05, 0, 0, 0, 0, 0x48, 0x8b, 0x05, 0, 0, 0, 0, 0xc3]);
    rip_relative(atom.referring_to(variable, Relative32, 3).referring_to(variable, Relative32, 10))
}

/// `jmp [rip+slot]`
fn jump_through(name: &str, slot: &str) -> Atom {
    rip_relative(code(name, &[0xff, 0x25, 0, 0, 0, 0]).referring_to(slot, Relative32, 2))
}

/// Returns the size of a section: `mov rax, __stop; mov rcx, __start; sub rax, rcx; ret`
fn section_size(name: &str, section: &str) -> Atom {
    let bytes =
        [0x48, 0x8b, 0x05, 0, 0, 0, 0, 0x48, 0x8b, 0x0d, 0, 0, 0, 0, 0x48, 0x29, 0xc8, 0xc3];
    let atom = code(name, &bytes).referring_to(format!("__stop_{section}"), GotRelative32, 3);
    rip_relative(atom.referring_to(format!("__start_{section}"), GotRelative32, 10))
}

fn variable(name: &str, value: u64) -> Atom {
    Atom::new(AtomKind::Writable, 8, value.to_le_bytes().into()).exported_as(name)
}

fn zeros(name: &str, size: u32) -> Atom {
    Atom { size, ..Atom::new(AtomKind::Writable, 8, Vec::new()) }.exported_as(name)
}

fn pointer(name: &str, target: &str) -> Atom {
    Atom::new(AtomKind::ReadOnly, 8, vec![0; 8]).exported_as(name).referring_to(target, Absolute, 0)
}

/// An entry of the section `table`: the distance to its owner.
fn entry(owner: usize) -> Atom {
    let link = Relocation { offset: 0, kind: Relative32, referent: Referent::Owner, addend: 0 };
    Atom {
        section: Some("table".into()),
        retention: Retention::With(owner),
        relocations: vec![link],
        ..Atom::new(AtomKind::ReadOnly, 4, vec![0; 4])
    }
}

fn run(directory: &Path, command: &str) -> Output {
    let mut words = command.split(' ');
    let mut timed = Command::new("timeout");
    timed.arg("60").args(&mut words).current_dir(directory).output().unwrap()
}

/// The output of a command that must succeed without a warning.
fn quietly(directory: &Path, command: &str) -> String {
    let Output { status, stdout, stderr } = run(directory, command);
    let stderr = String::from_utf8_lossy(&stderr);
    assert!(status.success() && stderr.is_empty(), "{command}: {status}\n{stderr}");
    String::from_utf8(stdout).unwrap()
}
