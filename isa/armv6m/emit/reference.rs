//! The instructions and table entries that depend on where a label is.

use super::super::registers::{PC, R0, R1};
use super::super::{Far, Flags, Imm, List, Thumb};
use super::Encode;
use tamarack::abi::{Reg, RegSet};
use tamarack::backend::{Assembly, Frame, Label, Reach};

/// Something whose bytes depend on where a label is.
#[derive(Clone, Copy, Debug)]
pub enum Reference {
    /// A branch of any length.
    Branch {
        /// When it is taken, if not always.
        flags: Option<Flags>,
        /// Whether `lr` holds the function's return address, which rules out `bl`.
        keeps_lr: bool,
    },
    /// A conditional branch that is known to be short.
    Skip(Flags),
    /// The load of a literal.
    Literal(Reg),
    /// An entry of a jump table.
    Entry {
        /// The `add pc` that takes it.
        origin: Label,
        /// Its place in the table.
        index: u32,
        /// Whether entries are halfwords, which directly follow the `add`, and not aligned words.
        is_short: bool,
    },
}

/// The size of [`jump_keeping_lr`], which ends two instructions after it reads `pc`.
const LONG_JUMP_BYTES: i64 = 20;

impl Reference {
    pub(crate) fn branch(flags: Option<Flags>, frame: &Frame) -> Reference {
        Reference::Branch { flags, keeps_lr: frame.linkage == 0 }
    }

    pub(crate) fn encode(self, asm: &mut Assembly, form: u8, label: Label, target: u32) -> Reach {
        let distance = i64::from(target) - i64::from(asm.offset()) - 4;
        match self {
            Reference::Skip(flags) => conditional(asm, flags, label, distance, Reach::TooFar),
            Reference::Branch { flags: Some(flags), .. } if form == 0 => {
                conditional(asm, flags, label, distance, Reach::TryLonger)
            }
            Reference::Branch { flags: Some(flags), keeps_lr } => {
                let skipped = match form {
                    1 => 2,
                    _ if keeps_lr => LONG_JUMP_BYTES,
                    _ => 4,
                };
                let skip = Thumb::BranchIf(flags.negated(), Imm::of(skipped - 2));
                asm.inst(&skip.encode(), || with_target(skip, format_args!(".+{}", skipped + 2)));
                Reference::Branch { flags: None, keeps_lr }.encode(asm, form - 1, label, target)
            }
            Reference::Branch { .. } if form == 0 => {
                aim(asm, Thumb::Branch, label, distance, Reach::TryLonger)
            }
            Reference::Branch { keeps_lr: false, .. } => {
                aim(asm, |i| Thumb::Bl(Far(i)), label, distance, Reach::TooFar)
            }
            Reference::Branch { .. } => jump_keeping_lr(asm, distance),
            Reference::Literal(t) => {
                let from_word = distance + i64::from(asm.offset() % 4);
                aim(asm, |i| Thumb::LdrLiteral(t, i), label, from_word, Reach::TooFar)
            }
            Reference::Entry { origin, index, is_short } => {
                let (bytes, directive) = if is_short { (2, ".short") } else { (4, ".long") };
                // The `add` reads `pc` as the table's start, or as 2 bytes into a table of halfwords.
                let entry = distance + i64::from(index * bytes + bytes);
                let text = || format!("{directive} {label}-{origin}-4");
                asm.data(&entry.to_le_bytes()[..bytes as usize], text);
                if is_short && i16::try_from(entry).is_err() { Reach::TooFar } else { Reach::Fits }
            }
        }
    }
}

fn conditional(
    asm: &mut Assembly,
    flags: Flags,
    label: Label,
    distance: i64,
    miss: Reach,
) -> Reach {
    aim(asm, |i| Thumb::BranchIf(flags, i), label, distance, miss)
}

/// Encodes an instruction whose last operand is a distance, or returns `miss` if it cannot hold it.
fn aim<const MIN: i32, const MAX: i32, const STEP: i32>(
    asm: &mut Assembly,
    form: impl FnOnce(Imm<MIN, MAX, STEP>) -> Thumb,
    label: Label,
    distance: i64,
    miss: Reach,
) -> Reach {
    let field = Imm::new(distance);
    let instruction = form(field.unwrap_or(Imm::of(0)));
    asm.inst(&instruction.encode(), || with_target(instruction, label));
    field.map_or(miss, |_| Reach::Fits)
}

/// The text of an instruction, with a name in place of its distance.
fn with_target(instruction: Thumb, target: impl std::fmt::Display) -> String {
    let text = instruction.to_string();
    format!("{}{target}", &text[..text.find(['[', '#']).unwrap_or(text.len())])
}

/// A long jump that keeps every register, for a function that has no frame.
fn jump_keeping_lr(asm: &mut Assembly, distance: i64) -> Reach {
    let step = (distance + 4 - (LONG_JUMP_BYTES - 2)) | 1;
    let is_back = step < 0;
    let [low, middle, high, excess @ ..] = if is_back { !step } else { step }.to_le_bytes();
    let sequence = [
        Thumb::Push(List(RegSet::of(&[R0, R1]))),
        Thumb::MovsImm(R0, Imm::of(high)),
        Thumb::LslsImm(R0, R0, Imm::of(8)),
        Thumb::AddsImm(R0, Imm::of(middle)),
        Thumb::LslsImm(R0, R0, Imm::of(8)),
        Thumb::AddsImm(R0, Imm::of(low)),
        if is_back { Thumb::Mvns(R0, R0) } else { Thumb::Movs(R0, R0) },
        Thumb::Add(R0, PC),
        Thumb::StrStack(R0, Imm::of(4)),
        Thumb::Pop(List(RegSet::of(&[R0, PC]))),
    ];
    sequence.into_iter().for_each(|instruction| asm.put(instruction));
    if excess == [0; 5] { Reach::Fits } else { Reach::TooFar }
}
