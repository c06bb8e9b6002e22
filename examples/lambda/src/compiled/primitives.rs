//! Arithmetic with a fast path for small naturals, tests, and services.

use super::FUNCTION_TAG;
use super::emit::{Emitter, block_tag, leave_if_immediate};
use super::stg::Atom;
use crate::core::{Class, FALSE, Operator, Primitive, TRUE, Var};
use tamarack::ir::{Block, Builder, Cond, Overflow, Type, Value};

impl Primitive {
    /// Whether it gives `True` or `False`, when its operands are known.
    pub(super) fn is_test(&self) -> bool {
        match self {
            Primitive::Arithmetic(operator, _) => condition(*operator).is_some(),
            Primitive::Is(_) => true,
            Primitive::Service(_) => false,
        }
    }
}

fn condition(operator: Operator) -> Option<Cond> {
    match operator {
        Operator::Equal => Some(Cond::Eq),
        Operator::Less => Some(Cond::Lt),
        Operator::LessOrEqual => Some(Cond::Le),
        _ => None,
    }
}

fn untag(b: &mut Builder, value: Value) -> Value {
    let bits = b.to_int(value);
    b.ushr(bits, 1)
}

fn retag(b: &mut Builder, natural: Value) -> Value {
    let doubled = b.shl(natural, 1);
    b.add(doubled, 1)
}

/// Goes to `slow` unless both values are small, and otherwise on in a new block.
fn leave_unless_small(b: &mut Builder, operands: [Value; 2], slow: Block) {
    for value in operands {
        let (is_small, next) = (b.tag(value, 1), b.block(&[]));
        b.branch(is_small, next, slow);
        b.switch_to(next);
    }
    b.set_cold(slow);
}

/// The tagged bits of an operator's result for small operands, and whether that is not small.
fn compute(b: &mut Builder, operator: Operator, [x, y]: [Value; 2]) -> (Value, Option<Value>) {
    let (left, right) = (b.to_int(x), b.to_int(y));
    match operator {
        Operator::Add => {
            let doubled = b.sub(right, 1);
            let (sum, overflows) = b.checked(Overflow::SAdd, left, doubled);
            (sum, Some(overflows))
        }
        Operator::Subtract => {
            let (doubled, zero) = (b.sub(right, 1), b.word(1));
            let difference = b.sub(left, doubled);
            let is_natural = b.compare(Cond::Gt, difference, 0);
            (b.select(is_natural, difference, zero), None)
        }
        Operator::Multiply => {
            let (doubled, factor) = (b.sub(left, 1), untag(b, y));
            let (product, overflows) = b.checked(Overflow::SMul, doubled, factor);
            (b.add(product, 1), Some(overflows))
        }
        _ => {
            let (x, y) = (untag(b, x), untag(b, y));
            let result = if operator == Operator::Quotient { b.udiv(x, y) } else { b.urem(x, y) };
            (retag(b, result), None)
        }
    }
}

fn compare(b: &mut Builder, cond: Cond, operands: [Value; 2], [yes, no]: [Block; 2]) {
    let [x, y] = operands.map(|operand| b.to_int(operand));
    let holds = b.compare(cond, x, y);
    b.branch(holds, yes, no);
}

impl Emitter<'_> {
    fn operands(&mut self, b: &mut Builder, args: &[Atom]) -> [Value; 2] {
        [self.evaluate(b, &args[0]), self.evaluate(b, &args[1])]
    }

    fn call_general(&mut self, b: &mut Builder, general: Var, operands: [Value; 2]) -> Value {
        let closure = self.atom(b, &Atom::Var(general));
        let known = self.binding(general).function.as_ref();
        let result = known.and_then(|known| known.call(b, operands.into(), closure, false));
        result.expect("the library's arithmetic is in static functions")
    }

    pub fn primitive(&mut self, b: &mut Builder, primitive: &Primitive, args: &[Atom]) -> Value {
        let done = b.block(&[Type::Val]);
        match *primitive {
            Primitive::Service(ref name) => {
                let operands = self.operands(b, args).map(|operand| untag(b, operand));
                let result = b.call(&self.output.service(name), &operands)[0];
                let bits = retag(b, result);
                let result = b.immediate(bits);
                b.jump(done, &[result]);
            }
            Primitive::Is(_) => {
                let targets = [b.block(&[]), b.block(&[])];
                self.test(b, primitive, args, targets);
                self.give_truth(b, targets, done);
            }
            Primitive::Arithmetic(operator, general) => {
                let (operands, slow) = (self.operands(b, args), b.block(&[]));
                general.inspect(|_| leave_unless_small(b, operands, slow));
                if let Some(cond) = condition(operator) {
                    let targets = [b.block(&[]), b.block(&[])];
                    compare(b, cond, operands, targets);
                    self.give_truth(b, targets, done);
                } else {
                    let (bits, overflows) = compute(b, operator, operands);
                    if let Some(overflows) = general.and(overflows) {
                        let fits = b.block(&[]);
                        b.branch(overflows, slow, fits);
                        b.switch_to(fits);
                    }
                    let result = b.immediate(bits);
                    b.jump(done, &[result]);
                }
                if let Some(general) = general {
                    b.switch_to(slow);
                    let result = self.call_general(b, general, operands);
                    b.jump(done, &[result]);
                }
            }
        }
        b.switch_to(done);
        b.block_param(done, 0)
    }

    fn give_truth(&mut self, b: &mut Builder, targets: [Block; 2], done: Block) {
        for (target, con) in targets.into_iter().zip([TRUE, FALSE]) {
            b.switch_to(target);
            let truth = b.object(self.nullary(con));
            b.jump(done, &[truth]);
        }
    }

    /// Goes to the first target if a test holds, and else to the second.
    pub fn test(&mut self, b: &mut Builder, test: &Primitive, args: &[Atom], targets: [Block; 2]) {
        match *test {
            Primitive::Is(class) => {
                let value = self.evaluate(b, &args[0]);
                self.classify(b, class, value, targets);
            }
            Primitive::Arithmetic(operator, general) if let Some(cond) = condition(operator) => {
                let (operands, slow) = (self.operands(b, args), b.block(&[]));
                general.inspect(|_| leave_unless_small(b, operands, slow));
                compare(b, cond, operands, targets);
                if let Some(general) = general {
                    b.switch_to(slow);
                    let (result, truth) =
                        (self.call_general(b, general, operands), b.object(self.nullary(TRUE)));
                    let holds = b.compare(Cond::Eq, result, truth);
                    b.branch(holds, targets[0], targets[1]);
                }
            }
            _ => unreachable!("it is a test"),
        }
    }

    fn classify(&mut self, b: &mut Builder, class: Class, value: Value, [yes, no]: [Block; 2]) {
        let holds = match class {
            Class::Small => b.tag(value, 1),
            Class::Function => {
                leave_if_immediate(b, value, no);
                let tag = block_tag(b, value);
                b.compare(Cond::Eq, tag, i64::from(FUNCTION_TAG))
            }
            Class::Data(ty) => {
                let mut live = self.program.live(ty);
                let (count, first) =
                    (live.clone().count(), live.next().map_or(0, |it| self.numbers[&it]));
                leave_if_immediate(b, value, no);
                let number = self.constructor_number(b, value);
                let index = b.sub(number, first);
                b.compare(Cond::ULt, index, count as i64)
            }
        };
        b.branch(holds, yes, no);
    }
}
