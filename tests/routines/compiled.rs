//! The routines as machine code for the host, which is fast enough for a million cases each.
#![allow(unsafe_code)]

use crate::{ROUTINES, Routine, library};
use tamarack::Compiler;
use tamarack::ir::{Type, WordSize, text};
use tamarack::output::Jit;
use tamarack_runtime_abi::routines::{DIVISION, SOFT_FLOAT};

/// An exported function that gives a routine the type `(i64, i64) -> i64`.
fn wrapper(routine: &Routine, arity: usize) -> String {
    let args = ["x", "y"].map(|arg| match routine.from {
        Type::I32 => format!("trunc({arg})"),
        Type::F32 => format!("bitcast(trunc.i32({arg}))"),
        Type::F64 => format!("bitcast({arg})"),
        _ => arg.to_owned(),
    });
    let call = format!("{}({})", routine.name, args[..arity].join(", "));
    let result = match routine.to {
        Type::I32 | Type::Word => format!("zext({call})"),
        Type::F32 => format!("zext(bitcast({call}))"),
        Type::F64 => format!("bitcast({call})"),
        _ => call,
    };
    format!("func raw_{}(x: i64, y: i64) -> i64 c nogc {{ return {result} }}\n", routine.name)
}

#[test]
fn a_million_cases_each() {
    let (word, target) = (WordSize::Bits64, tamarack::isa::host().unwrap());
    let library = library(word);
    let wrappers: String = ROUTINES.iter().map(|it| wrapper(it, it.arity(&library))).collect();
    let sources = [DIVISION, SOFT_FLOAT, &wrappers].concat();
    let module = text::parse(word, "routines.cmm", &sources).unwrap();
    let object = Compiler::new(&target, target.bare_abi()).unwrap().compile(module).unwrap();
    let mut jit = Jit::new(target.machine()).unwrap();
    jit.load(&object).unwrap();
    for ty in [Type::I32, Type::I64, Type::F32, Type::F64] {
        let cases: Vec<_> = crate::cases::pairs(ty, 1_000_000).collect();
        for routine in ROUTINES.iter().filter(|routine| routine.from == ty) {
            let name = format!("raw_{}", routine.name);
            // SAFETY: the wrapper has this type, touches only its own stack, and `jit` outlives it.
            let run = unsafe { jit.function::<extern "C" fn(u64, u64) -> u64>(&name) }.unwrap();
            routine.check(cases.iter().copied(), |x, y| run(x, y));
        }
    }
}
