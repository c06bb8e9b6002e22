//! The compiled strategy: call-by-need native code on the shared collector.
//!
//! | Value | Block |
//! |---|---|
//! | Small natural | None: it is an immediate |
//! | Constructor | Its number as the tag, and its fields. A number too great for a tag comes first |
//! | Function | Its code, its arity as an immediate, and its free variables |
//! | Thunk | Its code and its free variables. While it runs they are a black hole and nothing |
//! | Evaluated thunk | An indirection to its value, which the collector removes |

mod calls;
mod emit;
mod objects;
mod primitives;
mod stg;
mod strictness;

use crate::core::Program;
use crate::error::Error;
use crate::output::Output;
use tamarack::abi::layout;

const NUMBERED_TAG: u8 = FUNCTION_TAG - 1;
const FUNCTION_TAG: u8 = THUNK_TAG - 1;
/// Indirections have a greater tag, and values a lesser one.
const THUNK_TAG: u8 = layout::LAZY_TAG;

pub(crate) fn compile(program: &Program, output: &mut Output) -> Result<(), Error> {
    let strictness = strictness::analyse(program);
    let lowered = stg::lower(program, &strictness);
    let arity = emit::program(program, &lowered, &strictness, output)?;
    output.support = calls::source(arity, &objects::symbol(program, program.apply_data));
    output.constants.extend([
        ("FUNCTION_TAG", FUNCTION_TAG.into()),
        ("THUNK_TAG", THUNK_TAG.into()),
        ("FORWARD_TAG", layout::FORWARD_TAG.into()),
        ("SIZE_SHIFT", layout::SIZE_SHIFT.into()),
    ]);
    Ok(())
}
