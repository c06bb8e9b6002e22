//! Improvements that depend on which registers the allocator chose. Each looks back at the
//! instructions that must have run just before.

use super::super::field::{List, Loaded};
use super::super::{Imm, Thumb};
use super::{Emitter, Encode};
use tamarack::abi::{Reg, RegSet};

/// How many instructions to look back.
const WINDOW: usize = 32;

/// The instructions since the last label, call or volatile access, latest first.
fn recent(e: &mut Emitter) -> impl Iterator<Item = Thumb> {
    let (halfwords, _) = e.asm().recent().as_chunks();
    halfwords
        .iter()
        .rev()
        .take(WINDOW)
        .map_while(|&bytes| Thumb::decode([u16::from_le_bytes(bytes), 0]))
}

fn latest(e: &mut Emitter) -> Option<Thumb> {
    recent(e).next()
}

/// Encodes an instruction whose flags nothing reads.
pub(super) fn put(e: &mut Emitter, instruction: Thumb) {
    let is_merged = match instruction {
        Thumb::AddsSmall(d, n, i) if d == n && i.value() == 4 => advance_by_storing(e, n),
        Thumb::LdrImm(t, n, i) if t == n && i.value() > 0 => {
            load_several(e, n, i.value() as usize / 4)
        }
        _ => false,
    };
    if !is_merged {
        e.put(instruction);
    }
}

/// An allocation fills its block from the header up, and then steps over the header. `stm` takes
/// that step for nothing, and stores several registers if they are in order.
fn advance_by_storing(e: &mut Emitter, base: Reg) -> bool {
    let mut run = Vec::new();
    for instruction in recent(e) {
        match instruction {
            Thumb::StrImm(t, n, i) if n == base && t != base => {
                run.push(instruction);
                if i.value() == 0 {
                    break;
                }
            }
            Thumb::MovsImm(d, _) | Thumb::LdrStack(d, _) if d != base => run.push(instruction),
            Thumb::Mov(d, m) | Thumb::LslsImm(d, m, _) if d != base && m != base => {
                run.push(instruction)
            }
            _ => return false,
        }
    }
    let header = match run.last() {
        Some(&Thumb::StrImm(header, _, i)) if i.value() == 0 => header,
        _ => return false,
    };
    e.retract(2 * run.len());
    let stored = |(&instruction, offset): (&Thumb, i32)| match instruction {
        Thumb::StrImm(t, _, i) if i.value() == offset => Some(t),
        _ => None,
    };
    let all: Option<Vec<Reg>> = run.iter().rev().zip((0..).step_by(4)).map(stored).collect();
    if let Some(all) = all.filter(|all| all.len() > 2 && all.is_sorted_by(|a, b| a < b)) {
        e.put(Thumb::Stm(base, List(RegSet::of(&all))));
        e.put(Thumb::SubsImm(base, Imm::of(4 * (all.len() as i32 - 1))));
        return true;
    }
    e.put(Thumb::Stm(base, List(RegSet::of(&[header]))));
    for instruction in run.into_iter().rev().skip(1) {
        e.put(match instruction {
            Thumb::StrImm(t, n, i) => Thumb::StrImm(t, n, Imm::of(i.value() - 4)),
            _ => instruction,
        });
    }
    true
}

/// Loads of a block's first words into ascending registers, of which the last replaces the block's
/// address, are one `ldm`.
fn load_several(e: &mut Emitter, base: Reg, earlier: usize) -> bool {
    let mut registers = RegSet::of(&[base]);
    for (instruction, index) in recent(e).zip((0..earlier as i32).rev()) {
        match instruction {
            Thumb::LdrImm(t, n, i)
                if n == base && i.value() == 4 * index && registers.rank(t) == 0 =>
            {
                registers = registers.with(t);
            }
            _ => return false,
        }
    }
    let is_whole = registers.len() as usize == earlier + 1;
    if is_whole {
        e.retract(2 * earlier);
        e.put(Thumb::Ldm(Loaded(base, registers)));
    }
    is_whole
}

/// The register that was just stored at this offset in the frame.
pub(super) fn just_stored(e: &mut Emitter, offset: Imm<0, 1020, 4>) -> Option<Reg> {
    if let Thumb::StrStack(t, at) = latest(e)? { (at == offset).then_some(t) } else { None }
}

/// Whether the flags already show the sign of a register, and whether it is zero.
pub(super) fn shows_sign(e: &mut Emitter, reg: Reg) -> bool {
    use Thumb::*;
    matches!(latest(e), Some(
        Adds(d, ..) | Subs(d, ..) | AddsSmall(d, ..) | SubsSmall(d, ..) | AddsImm(d, _) | SubsImm(d, _)
        | LslsImm(d, ..) | LsrsImm(d, ..) | AsrsImm(d, ..) | Lsls(d, _) | Lsrs(d, _) | Asrs(d, _)
        | Ands(d, _) | Orrs(d, _) | Eors(d, _) | Bics(d, _) | Adcs(d, _) | Sbcs(d, _) | Negs(d, _)
    ) if d == reg)
}

/// Whether the low halves were just added or subtracted, so that `test` would not change the carry.
pub(super) fn has_carry(e: &mut Emitter, test: Thumb) -> bool {
    let (Thumb::Cmn(x, y) | Thumb::Cmp(x, y)) = test else { return false };
    let is_harmless = |instruction: &Thumb| matches!(*instruction, Thumb::Mov(d, _) | Thumb::MovsImm(d, _) | Thumb::LdrStack(d, _) if d != x && d != y);
    match (test, recent(e).find(|instruction| !is_harmless(instruction))) {
        (Thumb::Cmn(..), Some(Thumb::Adds(d, n, m)))
        | (Thumb::Cmp(..), Some(Thumb::Subs(d, n, m))) => (n, m) == (x, y) && d != x && d != y,
        _ => false,
    }
}
