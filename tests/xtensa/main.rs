//! The Xtensa target against assemblers, GNU ld, GCC, esptool and emulators.

mod board;
mod code;
mod encoding;
mod gcc;
mod limits;
#[path = "../armv6m/tools.rs"]
mod tools;

use std::sync::LazyLock;
use tamarack::abi::RuntimeAbi;
use tamarack::ir::{Module, WordSize, text};
use tamarack::isa::xtensa::{Chip, Xtensa};
use tamarack::output::Object;
use tamarack::{Compiler, Opt, Target, runtime};
use tamarack_fuzz::differential::Case;
use tamarack_fuzz::testbed::Testbed;

/// The ESP32, as far as QEMU has it.
const EMULATED_ESP32: Xtensa = Xtensa { multiply_high: false, ..Xtensa::ESP32 };
const CHIPS: [Xtensa; 2] = [EMULATED_ESP32, Xtensa::ESP8266];

fn parse(source: &str) -> Module {
    let mut parser = text::Parser::new(WordSize::Bits32);
    parser.source("the runtime", runtime::DECLARATIONS).source("test.cmm", source);
    parser.parse().unwrap_or_else(|error| panic!("{error}"))
}

fn compile(isa: Xtensa, module: Module, opt: Opt) -> Object {
    compile_for(isa, Target::reference_abi, module, opt)
}

fn compile_for(isa: Xtensa, abi: fn(&Target) -> RuntimeAbi, module: Module, opt: Opt) -> Object {
    let target = Target::new(isa);
    let mut compiler = Compiler::new(&target, abi(&target)).unwrap();
    let options = &mut compiler.options;
    (options.opt, options.listing, options.self_check) = (opt, true, true);
    compiler.compile(module).unwrap()
}

/// The text of every instruction.
fn instructions(object: &Object) -> Vec<&str> {
    let lines = object.atoms.iter().flat_map(|atom| &atom.info).flat_map(|info| &info.listing);
    lines.map(|line| line.text.as_str()).filter(|text| !text.starts_with('.')).collect()
}

fn uses(object: &Object, mnemonic: &str) -> bool {
    instructions(object).iter().any(|text| text.split(' ').next() == Some(mnemonic))
}

/// Requires that `entry() -> word` gives in QEMU what it gives in the interpreter.
#[track_caller]
fn check(isa: Xtensa, module: &Module, opt: Opt) -> Object {
    static TESTBEDS: LazyLock<[Testbed; 2]> = LazyLock::new(|| {
        let frame = "func tamarack_main() -> word {
                         report_bits(zext(call[() -> word](@entry))); report_end(); return 0
                     }";
        CHIPS
            .map(Target::new)
            .map(|it| Testbed::new(&it, it.reference_abi(), false, frame).unwrap())
    });
    let object = compile(isa, module.clone(), opt);
    let run = TESTBEDS[usize::from(isa.chip == Chip::Esp8266)].run([&object]).unwrap();
    assert_eq!(run.status, Ok(0), "{run}");
    let found = u64::from_str_radix(String::from_utf8_lossy(&run.output).trim(), 16).unwrap();
    let expected = Case::new(module.clone(), "entry".into()).expected;
    assert_eq!(found as u32, expected as u32, "{isa:?} at {opt}");
    object
}
