//! The boards: QEMU's simulator with each chip's memory sizes, and the ESP32 with no firmware.

mod image;
mod start;

use super::{Chip, Xtensa};
use tamarack::abi::boards::{NO_PINS, POLLED_SLEEP, START_UP};
use tamarack::output::{Board, Contents, Emulator, ImageFormat, Layout, Region};

pub(super) const QEMU: &str = "qemu";

const FAULTS: (&str, &str) = ("faults.cmm", include_str!("faults.cmm"));
const ESP32_RAM_BYTES: u64 = 320 << 10;

pub(super) fn all(isa: &Xtensa) -> Vec<Board> {
    match isa.chip {
        Chip::Esp32 => vec![qemu(isa), esp32(isa)],
        Chip::Esp8266 => vec![qemu(isa)],
    }
}

fn qemu(isa: &Xtensa) -> Board {
    // Of QEMU's cores, `de233_fpu` is most like the ESP32's. Its memory starts at address 0.
    let (core, flash, ram) = match isa.chip {
        Chip::Esp32 => ("de233_fpu", 0x0100_0000, ram(0x0080_0000, ESP32_RAM_BYTES, 32 << 10, [])),
        Chip::Esp8266 => ("lx106", 0x6000_0000, ram(0x3ffe_8000, 80 << 10, 16 << 10, [])),
    };
    let flash =
        Region::new("flash", flash, 2 << 20, [vectors(), Contents::Code, Contents::Constants]);
    let loader = format!("loader,file={},cpu-num=0", Emulator::EXECUTABLE);
    let machine = ["-M", "sim", "-cpu", core, "-semihosting", "-device", &loader];
    let quiet = ["-display", "-monitor", "-serial"].into_iter().flat_map(|option| [option, "none"]);
    let mut atoms = start::atoms(isa);
    atoms.extend(start::simulator_atoms(isa));
    Board {
        name: QEMU,
        layout: Layout::new([flash, ram]),
        entry: start::ENTRY,
        atoms,
        sources: vec![
            START_UP,
            NO_PINS,
            POLLED_SLEEP,
            FAULTS,
            ("qemu.cmm", include_str!("qemu.cmm")),
        ],
        platform: Some(String::new()),
        formats: Vec::new(),
        emulator: Some(Emulator {
            program: "qemu-system-xtensa",
            package: "qemu-system-misc",
            arguments: machine.into_iter().chain(quiet).map(String::from).collect(),
        }),
    }
}

/// The boot ROM copies the whole program into RAM. Constants go with the data, since instruction
/// RAM allows no load of less than a word.
fn esp32(isa: &Xtensa) -> Board {
    let code = Region::new("IRAM", 0x4008_0000, 128 << 10, [vectors(), Contents::Code]);
    let data = ram(0x3ffb_0000, ESP32_RAM_BYTES, 32 << 10, [Contents::Constants]);
    Board {
        name: "esp32",
        layout: Layout::new([code, data]),
        entry: start::ENTRY,
        atoms: start::atoms(isa),
        sources: vec![START_UP, POLLED_SLEEP, FAULTS, ("esp32.cmm", include_str!("esp32.cmm"))],
        platform: Some(String::new()),
        formats: vec![ImageFormat { name: "esp-image", extension: "bin", encode: image::encode }],
        emulator: None,
    }
}

fn vectors() -> Contents {
    Contents::Section(start::VECTORS.into())
}

/// The stack is lowest, so that unchecked code that overflows it harms no data of the program's.
fn ram<const N: usize>(start: u64, size: u64, stack: u64, loaded: [Contents; N]) -> Region {
    let mut contents = vec![Contents::Reserved { name: "stack".into(), size: stack }];
    contents.extend(loaded);
    contents.extend([
        Contents::Data,
        Contents::Zeros,
        Contents::Rest { name: "heap".into(), least: 0 },
    ]);
    Region::new("RAM", start, size, contents)
}
