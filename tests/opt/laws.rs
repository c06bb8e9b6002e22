//! Random arithmetic under random conditions, dense in the shapes that the laws look for.

use crate::{WORDS, awkward, optimised, results, seeds};
use fastrand::Rng;
use tamarack::Opt;
use tamarack::ir::{BinaryOp, Builder, Cond, Module, Signature, Type, UnaryOp, Value};

struct Writer {
    rng: Rng,
    ty: Type,
    /// The values that may be used again.
    shared: Vec<Value>,
}

impl Writer {
    fn constant(&mut self, b: &mut Builder) -> Value {
        let bits = if self.rng.bool() { self.rng.i64(0..4) } else { awkward(&mut self.rng) };
        b.constant(self.ty, bits)
    }

    fn operand(&mut self, b: &mut Builder, depth: u32) -> Value {
        if self.rng.u8(..3) == 0 { self.expression(b, depth) } else { self.constant(b) }
    }

    fn condition(&mut self, b: &mut Builder, depth: u32) -> Value {
        let cond = *self.rng.choice(Cond::ALL).unwrap();
        let x = self.expression(b, depth);
        let y = self.operand(b, depth);
        match self.rng.u8(..6) {
            0 => x,
            1 => b.compare(cond, y, x),
            2 => {
                let (op, c) =
                    (self.rng.choice([BinaryOp::Add, BinaryOp::Shl]).unwrap(), self.constant(b));
                let y = self.expression(b, depth);
                let (x, y) = (b.binary(op, x, c), b.binary(op, y, c));
                b.compare(cond, x, y)
            }
            _ => b.compare(cond, x, y),
        }
    }

    fn expression(&mut self, b: &mut Builder, depth: u32) -> Value {
        use BinaryOp::*;
        if depth == 0 || self.rng.u8(..8) == 0 {
            return *self.rng.choice(&self.shared).unwrap();
        }
        let (ty, depth) = (self.ty, depth - 1);
        let value = match self.rng.u8(..16) {
            0 => {
                let condition = self.condition(b, depth);
                b.resize(ty, false, condition)
            }
            1 => {
                let (condition, x) = (self.condition(b, depth), self.operand(b, depth));
                let y = self.operand(b, depth);
                b.select(condition, x, y)
            }
            2 => {
                let x = self.expression(b, depth);
                let op =
                    self.rng.choice([UnaryOp::Neg, UnaryOp::Not, UnaryOp::Extend8, UnaryOp::Clz]);
                b.unary(op.unwrap(), x)
            }
            3 => {
                let (x, other) = (self.expression(b, depth), [Type::I32, Type::Word, Type::I64]);
                let there = b.resize(self.rng.choice(other).unwrap(), self.rng.bool(), x);
                let further = b.resize(self.rng.choice(other).unwrap(), self.rng.bool(), there);
                b.resize(ty, self.rng.bool(), further)
            }
            4 => {
                let x = self.expression(b, depth);
                let doubled = b.shl(x, self.rng.i64(1..3));
                b.binary(self.rng.choice([Add, Or]).unwrap(), doubled, 1)
            }
            5 => {
                let condition = self.condition(b, depth);
                let (yes, no) = (b.block(&[]), b.block(&[]));
                b.catch(&[ty], |b, join| {
                    b.branch(condition, yes, no);
                    let then = self.arm(b, yes, depth);
                    b.jump(join, &[then]);
                    [self.arm(b, no, depth)]
                })[0]
            }
            _ => {
                let common = [Add, Add, Sub, Mul, And, Or, Xor, Shl, Shl, SShr, SShr, UShr];
                let rare = [SDiv, UDiv, SRem, URem, Rotl];
                let op = *self
                    .rng
                    .choice(common.iter().chain(&common).chain(&rare).collect::<Vec<_>>())
                    .unwrap();
                let (x, y) = (self.expression(b, depth), self.operand(b, depth));
                if self.rng.u8(..8) == 0 { b.binary(op, y, x) } else { b.binary(op, x, y) }
            }
        };
        if self.rng.u8(..4) == 0 {
            self.shared.push(value);
        }
        value
    }

    fn arm(&mut self, b: &mut Builder, block: tamarack::ir::Block, depth: u32) -> Value {
        let before = self.shared.len();
        b.switch_to(block);
        let value = if self.rng.bool() { self.expression(b, depth + 1) } else { self.constant(b) };
        self.shared.truncate(before);
        value
    }
}

#[test]
fn simplified_arithmetic_gives_the_same_results() {
    for seed in seeds(2000) {
        let (word, mut rng) = (WORDS[seed as usize % 2], Rng::with_seed(seed));
        let ty = rng.choice([Type::Word, Type::Word, Type::I32, Type::I64]).unwrap();
        let inputs = [(); 16].map(|()| [(); 2].map(|()| ty.wrap(word, awkward(&mut rng))));
        let mut module = Module::new(word);
        let mut b = module.builder("f", Signature::new(&[ty; 2], &[ty; 3]));
        let mut writer = Writer { rng, ty, shared: vec![b.param(0), b.param(1)] };
        let first = writer.expression(&mut b, 4);
        let guard = writer.condition(&mut b, 1);
        b.if_then(guard, |b| b.ret(&[first; 3]));
        let (second, third) = (writer.expression(&mut b, 3), writer.condition(&mut b, 2));
        let third = b.resize(ty, false, third);
        b.ret(&[first, second, third]);
        module.add_function(b.finish().unwrap()).unwrap();

        let better = optimised(&module, Opt::Speed);
        let (found, expected) = (results(&better, &inputs), results(&module, &inputs));
        for ((found, expected), input) in found.iter().zip(&expected).zip(inputs) {
            assert_eq!(found, expected, "seed {seed}, f{input:?}:\n{module}\n{better}");
        }
    }
}
