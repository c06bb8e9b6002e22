//! What is decided before any code is written: the signatures, and the program's taste.

use super::body::STATEMENTS;
use super::{Config, ConventionLimits};
use crate::dice::Dice;
use tamarack::ir::{Callee, Conv, Narrow, Param, Scalar, Signature, Struct, Type, WordSize};

const VALUE_TYPES: [Type; 6] = [Type::Word, Type::Val, Type::I32, Type::I64, Type::F64, Type::F32];

pub(super) struct Plan<'a> {
    pub config: &'a Config,
    /// The last is the entry.
    pub functions: Vec<Planned>,
    /// The weight of each kind of statement. Leaving out many kinds lets the others meet.
    pub statements: Vec<usize>,
    types: Vec<usize>,
    /// The size of the writable data.
    pub scratch_bytes: u32,
}

pub(super) struct Planned {
    pub callee: Callee,
    pub limits: ConventionLimits,
    /// The parameter that is the address of some writable bytes, and not a number.
    pub pointer: Option<usize>,
    /// Known once the function is written.
    pub summary: Option<Summary>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    /// A bound on the statements that a call runs, apart from calls that burn fuel.
    pub cost: usize,
    /// Whether it can make such calls, which may come back to their caller's function.
    pub recursive: bool,
}

impl<'a> Plan<'a> {
    pub fn new(config: &'a Config, dice: &mut Dice) -> Plan<'a> {
        let mut taste = |weight: usize, index| match dice.pick(&[1, 1, 1, 0, 0, 4]) {
            0 if index == 0 => weight,
            factor => weight * factor,
        };
        let statements = STATEMENTS.iter().zip(0..).map(|(kind, n)| taste(kind.0, n)).collect();
        let types = [4, 3, 3, 3, 2, 1].into_iter().zip(0..).map(|(w, n)| taste(w, n)).collect();
        let far = dice.one_in(4).then(|| dice.skewed(config.largest_object as usize - 256) & !7);
        let scratch_bytes = 256 + far.unwrap_or(0) as u32;
        let mut plan = Plan { config, functions: Vec::new(), statements, types, scratch_bytes };
        for index in 0..dice.range(1, 7) {
            let function = plan.function(format!("f{index}"), dice);
            plan.functions.push(function);
        }
        let callee = Callee::new(&config.entry, Signature::new(&[], &[Type::Word]));
        let limits = config.conventions[0];
        plan.functions.push(Planned { callee, limits, pointer: None, summary: None });
        plan
    }

    pub fn word(&self) -> WordSize {
        self.config.word
    }

    /// All functions but the entry.
    pub fn callees(&self) -> &[Planned] {
        &self.functions[..self.functions.len() - 1]
    }

    pub fn any_type(&self, dice: &mut Dice) -> Type {
        VALUE_TYPES[dice.weighted(&self.types)]
    }

    /// How many registers values of these types may take, with pairs that start at even ones.
    pub fn words(&self, types: impl Iterator<Item = Type>) -> usize {
        let words = types.map(|ty| ty.bytes(self.word()).div_ceil(self.word().bytes()) as usize);
        words.fold(0, |used, words| used.next_multiple_of(words) + words)
    }

    fn function(&self, name: String, dice: &mut Dice) -> Planned {
        // Sharing a convention and results allows tail calls, and sharing it all, choosing a callee.
        let model = dice.pick_among(&self.functions).filter(|_| dice.one_in(2));
        if let Some(model) = model.filter(|_| dice.one_in(4)) {
            let callee = Callee::new(name, model.callee.signature.clone());
            return Planned { callee, ..*model };
        }
        let limits = match model {
            Some(model) => model.limits,
            None if dice.one_in(2) => dice.pick(&self.config.conventions),
            None => self.config.conventions[0],
        };
        let is_c = limits.conv == Conv::C;
        let mut signature = Signature::default().with_conv(limits.conv);
        signature.nogc = is_c || dice.one_in(5);
        let count = if dice.one_in(32) { dice.range(30, 300) } else { dice.skewed(20) };
        signature.params.extend((0..count).map(|_| self.param(is_c, dice)));
        match model {
            Some(model) => signature.results = model.callee.signature.results.clone(),
            None => {
                let count = dice.pick(&[1, 1, 1, 0, 2, 2, 3, 4]).min(if is_c { 1 } else { 4 });
                signature.results.extend((0..count).map(|_| self.param(is_c, dice)));
                while self.words(signature.result_types()) > limits.result_words {
                    signature.results.pop();
                }
            }
        }
        let pointer = dice.one_in(3).then(|| dice.range(0, count));
        if let Some(index) = pointer {
            signature.params.insert(index, dice.pick(&[Type::Word, Type::Word, Type::Addr]).into());
        }
        Planned { callee: Callee::new(name, signature), limits, pointer, summary: None }
    }

    fn param(&self, is_c: bool, dice: &mut Dice) -> Param {
        match if is_c { dice.below(5) } else { 0 } {
            3 => dice.pick(Narrow::ALL).into(),
            4 => {
                let fields: Vec<_> = (0..=dice.skewed(7)).map(|_| dice.pick(Scalar::ALL)).collect();
                Struct::new(&fields).into()
            }
            _ => self.any_type(dice).into(),
        }
    }
}
