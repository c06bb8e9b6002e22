//! The boards: QEMU's micro:bit with the Pico's memory sizes, and the Raspberry Pi Pico.

mod boot2;
mod uf2;

use super::field::{Flags, Imm};
use super::link::routine;
use super::registers::{LR, R0};
use super::thumb::Thumb;
use tamarack::abi::boards::{NO_PINS, POLLED_SLEEP, START_UP};
use tamarack::output::{Board, Contents, Emulator, ImageFormat, Layout, Region};

const FLASH_BYTES: u64 = 2 << 20;
const RAM_START: u64 = 0x2000_0000;
const RAM_BYTES: u64 = 264 << 10;
const STACK_BYTES: u64 = 32 << 10;
const PICO_FLASH_START: u64 = 0x1000_0000;

const ENTRY: &str = "tamarack_reset";
const VECTORS: (&str, &str) = ("vectors.cmm", include_str!("vectors.cmm"));

pub(super) fn all() -> Vec<Board> {
    vec![qemu(), pico()]
}

fn qemu() -> Board {
    let arguments = format!(
        "-M microbit -display none -monitor none -serial none \
         -semihosting-config enable=on,target=native \
         -global nrf51-soc.sram-size={RAM_BYTES} -global nrf51-soc.flash-size={FLASH_BYTES} \
         -kernel {}",
        Emulator::EXECUTABLE
    );
    Board {
        name: "qemu",
        layout: layout(0, &["vectors"]),
        entry: ENTRY,
        atoms: vec![routine("tamarack_semihost", &[Thumb::Bkpt(Imm::of(0xab)), Thumb::Bx(LR)])],
        sources: vec![
            START_UP,
            VECTORS,
            NO_PINS,
            POLLED_SLEEP,
            ("qemu.cmm", include_str!("qemu.cmm")),
        ],
        platform: Some(String::new()),
        formats: Vec::new(),
        emulator: Some(Emulator {
            program: "qemu-system-arm",
            package: "qemu-system-arm",
            arguments: arguments.split(' ').map(String::from).collect(),
        }),
    }
}

fn pico() -> Board {
    // An interrupt that comes between the test and `wfi` stays pending, and so still wakes it.
    let idle_if_set = [
        Thumb::DisableInterrupts,
        Thumb::LdrImm(R0, R0, Imm::of(0)),
        Thumb::CmpImm(R0, Imm::of(0)),
        Thumb::BranchIf(Flags::EQUAL, Imm::of(0)),
        Thumb::Wfi,
        Thumb::EnableInterrupts,
        Thumb::Bx(LR),
    ];
    Board {
        name: "pico",
        layout: layout(PICO_FLASH_START, &[boot2::SECTION, "vectors"]),
        entry: ENTRY,
        atoms: vec![boot2::atom(), routine("tamarack_idle_if_set", &idle_if_set)],
        sources: vec![START_UP, VECTORS, ("pico.cmm", include_str!("pico.cmm"))],
        platform: Some(String::new()),
        formats: vec![ImageFormat { name: "uf2", extension: "uf2", encode: uf2::encode }],
        emulator: None,
    }
}

/// The stack is at the bottom of RAM, so that unchecked code that overflows it faults and harms
/// nothing.
fn layout(flash_start: u64, first_sections: &[&str]) -> Layout {
    let mut flash: Vec<_> =
        first_sections.iter().map(|&name| Contents::Section(name.into())).collect();
    flash.extend([Contents::Code, Contents::Constants, Contents::DataImage]);
    let stack = Contents::Reserved { name: "stack".into(), size: STACK_BYTES };
    let heap = Contents::Rest { name: "heap".into(), least: 0 };
    Layout::new([
        Region::new("flash", flash_start, FLASH_BYTES, flash),
        Region::new("RAM", RAM_START, RAM_BYTES, [stack, Contents::Data, Contents::Zeros, heap]),
    ])
}
