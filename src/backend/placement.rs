//! Argument assignment: where each word of each parameter and result travels.

use super::{Environment, Leftovers};
use crate::abi::{Convention, Reg, RegClass, RegSet};
use crate::ir::{Conv, Param, Rule, Signature, Type};
use smallvec::{SmallVec, smallvec};

/// Where a piece travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spot {
    Register(Reg),
    /// At this offset among the stack arguments.
    Stack(u32),
}

/// At most a word of one parameter or result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    /// The index of the parameter or result in its signature.
    pub owner: usize,
    /// Where the piece starts in its owner, in bytes.
    pub offset: u32,
    /// The type of the value that carries it.
    pub ty: Type,
    pub spot: Spot,
}

pub(crate) type Pieces = SmallVec<[Piece; 6]>;

/// The pieces of a signature, in order.
#[derive(Debug)]
pub(crate) struct Placement {
    /// The register for the address of a struct result that is returned through memory.
    pub buffer: Option<Reg>,
    pub params: Pieces,
    pub results: Pieces,
    pub stack_bytes: u32,
}

/// What selection needs to know of a signature once its values are all in registers.
#[derive(Clone, Debug, Default)]
pub(crate) struct CallLayout {
    pub params: SmallVec<[Reg; 16]>,
    pub results: SmallVec<[Reg; 8]>,
    pub stack_bytes: u32,
    /// The bytes that the callee takes off the stack.
    pub popped_bytes: u32,
    /// The registers that the callee keeps.
    pub preserved: RegSet,
}

pub(crate) fn place(
    env: &Environment,
    signature: &Signature,
    convention: &Convention,
) -> Result<Placement, Rule> {
    let is_c = signature.conv == Conv::C;
    let mut results = Assigner::new(env, is_c, &convention.int_results, &convention.float_results);
    let mut params = Assigner::new(env, is_c, &convention.int_args, &convention.float_args);
    let mut buffer = None;
    for (owner, result) in signature.results.iter().enumerate() {
        match results.carriers(result, true) {
            Some(carriers) => results.assign(owner, result, &carriers),
            None => buffer = params.take(RegClass::Int),
        }
    }
    if results.stack_bytes > 0 {
        return Err(Rule::Unsupported("the convention has too few registers for these results"));
    }
    for (owner, param) in signature.params.iter().enumerate() {
        match params.carriers(param, false) {
            Some(carriers) => params.assign(owner, param, &carriers),
            None => params.put_on_stack(owner, param, &params.words(param), 0),
        }
    }
    let stack_bytes = params.stack_bytes.next_multiple_of(env.facts.stack_align);
    Ok(Placement { buffer, params: params.pieces, results: results.pieces, stack_bytes })
}

type Carriers = SmallVec<[Type; 4]>;

struct Assigner<'a> {
    env: &'a Environment,
    is_c: bool,
    /// The registers of each class, and how many of them are gone.
    banks: [(&'a [Reg], usize); 2],
    stack_bytes: u32,
    pieces: Pieces,
}

impl<'a> Assigner<'a> {
    fn new(env: &'a Environment, is_c: bool, ints: &'a [Reg], floats: &'a [Reg]) -> Self {
        let banks = [(ints, 0), (floats, 0)];
        Assigner { env, is_c, banks, stack_bytes: 0, pieces: Pieces::new() }
    }

    /// The type that carries each word of `param`, or `None` if it belongs in memory.
    fn carriers(&self, param: &Param, is_result: bool) -> Option<Carriers> {
        let (word, has_float_registers) = (self.env.word, !self.banks[1].0.is_empty());
        Some(match *param {
            Param::Struct(ref layout) => {
                let classes = self.env.architecture.classify_struct(layout, is_result)?;
                let carrier = |(class, offset)| match class {
                    RegClass::Int => Type::Word,
                    RegClass::Float if layout.size - offset <= 4 => Type::F32,
                    RegClass::Float => Type::F64,
                };
                classes.into_iter().zip((0..).step_by(word.bytes() as usize)).map(carrier).collect()
            }
            Param::Value(ty) if ty.bytes(word) > word.bytes() => smallvec![Type::I32; 2],
            Param::Value(Type::F32) if !has_float_registers => smallvec![Type::I32],
            Param::Value(Type::F64) if !has_float_registers => smallvec![Type::I64],
            _ => smallvec![param.ty()],
        })
    }

    fn words(&self, param: &Param) -> Carriers {
        smallvec![Type::Word; self.size_and_align(param).0.div_ceil(self.env.word.bytes()) as usize]
    }

    fn size_and_align(&self, param: &Param) -> (u32, u32) {
        match param {
            Param::Struct(layout) => (layout.size, layout.align),
            _ => (param.ty().bytes(self.env.word), param.ty().bytes(self.env.word)),
        }
    }

    fn is_paired(&self, param: &Param) -> bool {
        self.is_c && self.size_and_align(param).1 > self.env.word.bytes()
    }

    fn left(&self, class: RegClass) -> usize {
        let (regs, used) = self.banks[class as usize];
        regs.len().saturating_sub(used)
    }

    fn take(&mut self, class: RegClass) -> Option<Reg> {
        let (regs, used) = &mut self.banks[class as usize];
        let reg = regs.get(*used).copied();
        *used += 1;
        reg
    }

    fn assign(&mut self, owner: usize, param: &Param, carriers: &[Type]) {
        if self.is_paired(param) {
            self.banks[0].1 = self.banks[0].1.next_multiple_of(2);
        }
        let floats = carriers.iter().filter(|&&ty| self.env.class(ty) == RegClass::Float).count();
        let fits = floats <= self.left(RegClass::Float)
            && carriers.len() - floats <= self.left(RegClass::Int);
        let leftovers = self.env.facts.c.leftovers;
        let splits =
            !self.is_c || (leftovers == Leftovers::Split && matches!(param, Param::Struct(_)));
        let mut placed = 0;
        if fits || splits {
            for &ty in carriers {
                let Some(reg) = self.take(self.env.class(ty)) else { break };
                let offset = placed as u32 * self.env.word.bytes();
                self.pieces.push(Piece { owner, offset, ty, spot: Spot::Register(reg) });
                placed += 1;
            }
        } else if leftovers != Leftovers::Reused {
            self.banks[0].1 = self.banks[0].0.len();
        }
        if placed < carriers.len() {
            self.put_on_stack(owner, param, carriers, placed);
        }
    }

    fn put_on_stack(&mut self, owner: usize, param: &Param, carriers: &[Type], first: usize) {
        let word = self.env.word.bytes();
        if self.is_paired(param) {
            self.stack_bytes = self.stack_bytes.next_multiple_of(2 * word);
        }
        for (index, &ty) in carriers.iter().enumerate().skip(first) {
            let spot = Spot::Stack(self.stack_bytes);
            self.pieces.push(Piece { owner, offset: index as u32 * word, ty, spot });
            self.stack_bytes += word;
        }
    }
}
