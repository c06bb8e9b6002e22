//! Instructions whose bytes depend on where a label ends up.

use super::super::table::Rotation;
use super::{Imm, Lx, Test, Xtensa, encode, encode_to, pad};
use tamarack::abi::Reg;
use tamarack::backend::{Assembly, Label, Reach};
use tamarack::ir::Cond;
use tamarack::output::{Referent, RelocationKind};

/// A use of a label.
#[derive(Clone, Copy, Debug)]
pub enum Reference {
    /// Jumps there.
    Branch {
        /// When, if not always.
        test: Option<Test<Reg>>,
        /// For the address, if it is far.
        scratch: Reg,
    },
    /// Calls it.
    Call(Rotation),
    /// Loads the literal there.
    Literal(Reg),
    /// Its address, as data.
    Word,
}

/// The forms of a branch, shortest first.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Narrow,
    Direct,
    /// `j`, under the opposite branch if there is a test.
    Jump,
    /// The same with `l32r` and `jx`, and a literal of their own.
    Indirect,
}

const JUMP_BYTES: i64 = 3;
/// A jump over the literal, three bytes of padding, the literal, `l32r` and `jx`.
const INDIRECT_BYTES: i64 = 16;

impl Reference {
    pub(crate) fn encode(
        self,
        isa: &Xtensa,
        asm: &mut Assembly,
        form: u8,
        label: Label,
        target: u32,
    ) -> Reach {
        let (here, there) = (i64::from(asm.offset()), i64::from(target));
        let instruction = match self {
            Reference::Branch { test, scratch } => {
                let forms: &[Form] = match test {
                    None => &[Form::Jump, Form::Indirect],
                    Some(Test::Zero(Cond::Eq | Cond::Ne, _)) if isa.density => {
                        &[Form::Narrow, Form::Direct, Form::Jump, Form::Indirect]
                    }
                    Some(_) => &[Form::Direct, Form::Jump, Form::Indirect],
                };
                let fits = branch(asm, forms[usize::from(form)], test, scratch, (label, target));
                return if fits { Reach::Fits } else { Reach::TryLonger };
            }
            Reference::Word => {
                word(asm, label, target);
                return Reach::Fits;
            }
            Reference::Call(n) => Imm::new(there - (here & !3) - 4).map(|i| Lx::Call(n, i)),
            Reference::Literal(d) => Imm::new(there - ((here + 3) & !3)).map(|i| Lx::L32r(d, i)),
        };
        encode_to(asm, instruction.unwrap_or(Lx::Ill), &label);
        if instruction.is_some() { Reach::Fits } else { Reach::TooFar }
    }
}

fn word(asm: &mut Assembly, label: Label, target: u32) {
    asm.data(&[0; 4], || format!(".long {label}"));
    asm.relocate(4, RelocationKind::Absolute, Referent::This, target as i32);
}

/// Returns whether the form reaches. If not, it is encoded as an illegal instruction of its size.
fn branch(
    asm: &mut Assembly,
    form: Form,
    test: Option<Test<Reg>>,
    scratch: Reg,
    (label, target): (Label, u32),
) -> bool {
    if let (Some(test), Form::Jump | Form::Indirect) = (test, form) {
        let skipped = if form == Form::Jump { JUMP_BYTES } else { INDIRECT_BYTES };
        encode(asm, test.is(false).branch(skipped - 1).expect("every branch reaches that far"));
    }
    let distance = i64::from(target) - i64::from(asm.offset()) - 4;
    let instruction = match (form, test) {
        (Form::Narrow, Some(Test::Zero(cond, x))) => Imm::new(distance)
            .map(|i| if cond == Cond::Eq { Lx::BeqzN(x, i) } else { Lx::BnezN(x, i) }),
        (Form::Direct, Some(test)) => test.branch(distance),
        (Form::Indirect, _) => {
            // The padding is three bytes in all, so that the size does not depend on the place.
            let before = (asm.offset() + JUMP_BYTES as u32).wrapping_neg() % 4;
            encode(asm, Lx::J(Imm::of(6)));
            pad(asm, before);
            word(asm, label, target);
            pad(asm, 3 - before);
            encode(asm, Lx::L32r(scratch, Imm::of(if before == 3 { -4 } else { -8 })));
            encode(asm, Lx::Jx(scratch));
            return true;
        }
        _ => Imm::new(distance).map(Lx::J),
    };
    let filler = if form == Form::Narrow { Lx::IllN } else { Lx::Ill };
    encode_to(asm, instruction.unwrap_or(filler), &label);
    instruction.is_some()
}

impl Test<Reg> {
    /// The 24-bit branch on this test, if it reaches `distance` bytes past its fourth.
    fn branch(self, distance: i64) -> Option<Lx> {
        let near = || Imm::new(distance);
        Some(match self {
            Test::Zero(Cond::Eq, x) => Lx::Beqz(x, Imm::new(distance)?),
            Test::Zero(Cond::Ne, x) => Lx::Bnez(x, Imm::new(distance)?),
            Test::Zero(Cond::Lt, x) => Lx::Bltz(x, Imm::new(distance)?),
            Test::Zero(_, x) => Lx::Bgez(x, Imm::new(distance)?),
            Test::Signed(Cond::Eq, x, k) => Lx::Beqi(x, k, near()?),
            Test::Signed(Cond::Ne, x, k) => Lx::Bnei(x, k, near()?),
            Test::Signed(Cond::Lt, x, k) => Lx::Blti(x, k, near()?),
            Test::Signed(_, x, k) => Lx::Bgei(x, k, near()?),
            Test::Unsigned(Cond::ULt, x, k) => Lx::Bltui(x, k, near()?),
            Test::Unsigned(_, x, k) => Lx::Bgeui(x, k, near()?),
            Test::Registers(Cond::Eq, x, y) => Lx::Beq(x, y, near()?),
            Test::Registers(Cond::Ne, x, y) => Lx::Bne(x, y, near()?),
            Test::Registers(Cond::Lt, x, y) => Lx::Blt(x, y, near()?),
            Test::Registers(Cond::Ge, x, y) => Lx::Bge(x, y, near()?),
            Test::Registers(Cond::ULt, x, y) => Lx::Bltu(x, y, near()?),
            Test::Registers(Cond::UGe, x, y) => Lx::Bgeu(x, y, near()?),
            Test::Registers(cond, x, y) => {
                Test::Registers(cond.swapped(), y, x).branch(distance)?
            }
            Test::Bit(true, x, bit) => Lx::Bbsi(x, Imm::of(bit), near()?),
            Test::Bit(false, x, bit) => Lx::Bbci(x, Imm::of(bit), near()?),
            Test::Overlap(true, x, y) => Lx::Bany(x, y, near()?),
            Test::Overlap(false, x, y) => Lx::Bnone(x, y, near()?),
            Test::Float(true, ..) => Lx::Bt(near()?),
            Test::Float(false, ..) => Lx::Bf(near()?),
        })
    }
}
