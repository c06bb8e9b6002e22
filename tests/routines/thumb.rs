//! The operations as Cortex-M0+ code, in the emulator.

use crate::{ROUTINES, library};
use tamarack::ir::{Type, WordSize, text};
use tamarack::output::{Layout, Linker};
use tamarack::{Compiler, Opt, isa};
use tamarack_armv6m_emulator::Emulator;

/// `TAMARACK_FUZZ_SCALE=200` makes it a million cases each.
#[test]
fn seeded_cases_at_size_and_speed() {
    let scale = std::env::var("TAMARACK_FUZZ_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let (word, target) = (WordSize::Bits32, isa::lookup("thumbv6m-none-eabi").unwrap());
    let library = library(word);
    let function = |routine: &crate::Routine| {
        let (name, from, to) = (routine.name, routine.from, routine.to);
        let op = name.split('_').nth(1).unwrap();
        let args = ["x", "y"][..routine.arity(&library)].join(", ");
        format!(
            "func @\"{name}.f\"(x: {from}, y: {from}) -> {to} c {{ return {op}.{to}({args}) }}\n"
        )
    };
    let module =
        text::parse(word, "f.cmm", &ROUTINES.iter().map(function).collect::<String>()).unwrap();
    for opt in [Opt::Size, Opt::Speed] {
        let mut compiler = Compiler::new(&target, target.bare_abi()).unwrap();
        compiler.options.opt = opt;
        let object = compiler.compile(module.clone()).unwrap();
        let entry = module.functions()[0].name.as_str();
        let image =
            Linker::new([&object]).keep_exports().link(&Layout::contiguous(0, 1 << 20), entry);
        let mut emulator = Emulator::new(&image.unwrap().to_elf().unwrap()).unwrap();
        for ty in [Type::I32, Type::I64, Type::F32, Type::F64] {
            let cases: Vec<_> = crate::cases::pairs(ty, 5000 * scale).collect();
            for routine in ROUTINES.iter().filter(|routine| routine.from == ty) {
                let code = emulator.symbol(&format!("{}.f", routine.name)).unwrap();
                routine.check(cases.iter().copied(), |x, y| {
                    let words =
                        if ty.bytes(word) == 8 { [x, x >> 32, y, y >> 32] } else { [x, y, 0, 0] };
                    let result = emulator.call(code, &words.map(|word| word as u32)).unwrap();
                    routine.to.unsigned(word, result as i64)
                });
            }
        }
    }
}
