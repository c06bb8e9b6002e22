//! The Cortex-M0+ target against assemblers, linkers, GCC and emulators.

mod code;
mod encoding;
mod gcc;
mod limits;
mod pico;
mod tools;

use tamarack::ir::{WordSize, text};
use tamarack::output::{Layout, Linker, Object};
use tamarack::{Compiler, Options, Target, isa};
use tamarack_armv6m_emulator::Emulator;

fn target() -> Target {
    isa::lookup("thumbv6m-none-eabi").unwrap()
}

/// Compiles a source that needs no runtime.
fn compile(source: &str, configure: impl FnOnce(&mut Options)) -> Object {
    let module = text::parse(WordSize::Bits32, "test.cmm", source);
    let mut compiler = Compiler::new(&target(), target().bare_abi()).unwrap();
    configure(&mut compiler.options);
    compiler.compile(module.unwrap_or_else(|error| panic!("{error}"))).unwrap()
}

/// Calls the C function `f` of an object that has no writable data.
fn call(object: &Object, words: &[u32]) -> u32 {
    call_in(&Layout::contiguous(0, 1 << 20), object, words)
}

fn call_in(layout: &Layout, object: &Object, words: &[u32]) -> u32 {
    let image = Linker::new([object]).link(layout, "f").unwrap();
    let mut emulator = Emulator::new(&image.to_elf().unwrap()).unwrap();
    emulator.fuel = 1 << 20;
    emulator.call(image.entry as u32, words).unwrap() as u32
}
