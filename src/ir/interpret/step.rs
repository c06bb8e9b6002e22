//! What each instruction does.

use super::datum::Origin;
use super::{Datum, Fault, Interpreter, Outcome, Reply};
use crate::ir::{Block, Conversion, Entity, Op, Type, UnaryOp, Value, eval, params};
use smallvec::SmallVec;

impl Interpreter<'_> {
    /// Runs one instruction. Gives the outcome if that ends the outermost call.
    pub(super) fn step(&mut self) -> Result<Option<Outcome>, Fault> {
        let frame = self.frame_mut();
        let (func, index, base) = (frame.func, frame.index, frame.first_value);
        let inst = func.insts(frame.block)[frame.started];
        frame.started += 1;
        let (op, ty, operands) = (func.op(inst), func.ty(inst), func.args(inst));
        let args: SmallVec<[Datum; 4]> =
            operands.iter().map(|operand| self.values[base + operand.index()]).collect();
        let holds = |condition: Datum| Ok(condition.known()?.bits != 0);
        let nothing = Datum::UNDEFINED;
        self.values[base + inst.index()] = match op {
            Op::Const(bits) => bits.into(),
            Op::Symbol(symbol, offset) => {
                let address = self.links[index].addresses[symbol].bits + i64::from(offset);
                ty.wrap(self.word(), address).into()
            }
            Op::SlotAddress(slot) => {
                self.memory.slot_address(self.frame().first_slot + slot.index())
            }
            Op::Unary(_)
            | Op::Binary(_)
            | Op::Compare(_)
            | Op::FloatCompare(_)
            | Op::Overflows(_)
            | Op::Convert(_)
            | Op::Offset
            | Op::Tag(_) => self.evaluate(op, func.ty(operands[0]), ty, &args)?,
            Op::Select => match args[0].origin {
                origin @ (Origin::Poison | Origin::Undefined) => Datum { bits: 0, origin },
                _ => args[if args[0].bits != 0 { 1 } else { 2 }],
            },
            Op::Load(access) => self.memory.load(ty, args[0], access)?,
            Op::Store(access) => {
                self.memory.store(func.ty(operands[1]), args[0], access, args[1])?;
                nothing
            }
            Op::StoreRef(offset) => {
                self.memory.store_ref(args[0], offset, args[1].known()?)?;
                nothing
            }
            Op::Alloc => {
                let types = operands.iter().map(|&operand| func.ty(operand));
                let fields: SmallVec<[_; 8]> = types.zip(args).collect();
                self.memory.collect_if_due(&self.values)?;
                self.memory.alloc(&fields)?
            }
            Op::Check(_) if holds(args[0])? => nothing,
            Op::Check(failure) => return self.fail(&func.symbols()[failure]),
            Op::Call(signature) => return self.call_from_ir(signature, &args, false),
            Op::TailCall(signature) => return self.call_from_ir(signature, &args, true),
            // Returning has set it.
            Op::Result(_) => return Ok(None),
            Op::Poll => {
                self.memory.advance();
                nothing
            }
            Op::Opaque | Op::KeepAlive => args[0].copyable()?,
            Op::State(variable) => self.memory.state(variable),
            Op::SetState(variable) => {
                self.memory.set_state(variable, args[0].copyable()?);
                nothing
            }
            Op::Frame(_) => Datum::UNDEFINED,
            Op::Update(param) => {
                self.assign(&[param], &args);
                nothing
            }
            Op::Jump(target) | Op::Try([target, _]) => {
                self.assign(params::fed_by(func, op), &args);
                self.poll_if_looping(target);
                self.go_to(target);
                nothing
            }
            Op::Branch([then, otherwise]) => {
                self.go_to(if holds(args[0])? { then } else { otherwise });
                nothing
            }
            Op::Switch(cases) => {
                self.go_to(func.cases()[cases].target(args[0].known()?.bits));
                nothing
            }
            Op::Return => return self.return_from_ir(&args),
            Op::Raise(_) => return self.transfer(Reply::End(Outcome::Raised(args[0].known()?))),
            Op::Trap => return Err(Fault::Trap),
            Op::Param(_) | Op::Lowered(_) => unreachable!("the verifier refuses `{}`", op.name()),
        };
        Ok(None)
    }

    fn evaluate(&self, op: Op, from: Type, to: Type, args: &[Datum]) -> Result<Datum, Fault> {
        let word = self.word();
        let operands = [args[0].bits, args.get(1).map_or(0, |y| y.bits)];
        let bits = eval::evaluate(word, op, from, to, &operands[..args.len()]);
        let bits = bits.expect("the operation is pure");
        let origin = Origin::of_result(op, args, self.memory.epoch, word.bytes())?;
        let bits = match op {
            Op::Binary(_) | Op::Unary(UnaryOp::FSqrt) | Op::Convert(Conversion::FloatResize) => {
                self.options.arithmetic_result(to, bits)
            }
            // An immediate that has the bits of a block's address is still not that block.
            Op::Compare(cond) if from == Type::Val && origin == Origin::Plain => {
                let identity = |x: Datum| i128::from(x.bits) << 1 | i128::from(x.is_reference());
                eval::compare(cond, (identity(args[0]) != identity(args[1])).into(), 0).into()
            }
            _ => bits,
        };
        Ok(Datum { bits, origin })
    }

    /// Gives values of the running function their contents.
    pub(super) fn assign(&mut self, values: &[Value], contents: &[Datum]) {
        let base = self.frame().first_value;
        for (value, &datum) in values.iter().zip(contents) {
            self.values[base + value.index()] = datum;
        }
    }

    pub(super) fn go_to(&mut self, block: Block) {
        let frame = self.frame_mut();
        (frame.block, frame.started) = (block, 0);
    }

    fn poll_if_looping(&mut self, target: Block) {
        let frame = self.frame();
        let cfg = self.links[frame.index].cfg.as_ref();
        if cfg.is_some_and(|cfg| cfg.rank(target) <= cfg.rank(frame.block)) {
            self.memory.advance();
        }
    }
}
