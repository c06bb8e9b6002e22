//! Copying a callee's body into its caller.

use super::Body;
use crate::entity::{Entity, Table};
use crate::ir::{Block, Cases, Function, Op, Pos, Position, SigId, Slot, Type, Value, Values};

/// A body in its new place.
pub(super) struct Copy {
    pub blocks: Vec<Block>,
    /// The empty block where the caller goes on, unless it made a tail call.
    pub after: Option<Block>,
}

/// Ends `block` with a jump into a copy of `body`, in place of `call` and the `results` after it.
pub(super) fn splice(
    func: &mut Function,
    block: Block,
    call: Value,
    results: &[Value],
    body: &Body,
) -> Copy {
    let (callee, args) = (&body.func, Values::from_slice(&func.args(call)[1..]));
    let (handler, cold) = (func.handler(block), func.is_cold(block));
    let mut splicer = Splicer {
        values: Table::filled(callee.value_count(), call),
        blocks: Table::filled(callee.block_count(), block),
        first_slot: func.slots.len(),
        first_position: func.positions.len(),
        call_position: func.position(call),
        after: matches!(func.op(call), Op::Call(_)).then(|| func.add_block(handler)),
        func,
        callee,
    };
    splicer.copy_declarations();
    if let Some(after) = splicer.after {
        splicer.func.blocks[after].cold = cold;
        splicer.receive_results(after, call, results);
    }
    // A handler comes after the blocks that it guards, so all blocks are made first.
    for &old in &body.order {
        let new = splicer.func.add_block(None);
        splicer.blocks[old] = new;
        splicer.func.blocks[new].cold = cold || callee.is_cold(old);
        for (index, &param) in callee.params(old).iter().enumerate() {
            let is_argument = old == callee.entry();
            splicer.values[param] = if is_argument {
                args[index]
            } else {
                splicer.func.add_param(new, callee.ty(param))
            };
        }
    }
    for &old in &body.order {
        let new = splicer.blocks[old];
        splicer.func.blocks[new].handler =
            callee.handler(old).map(|inner| splicer.blocks[inner]).or(handler);
        callee.insts(old).iter().for_each(|&inst| splicer.copy(new, inst));
    }
    let blocks: Vec<Block> = body.order.iter().map(|&old| splicer.blocks[old]).collect();
    splicer.func.add_jump(block, blocks[0], &[]);
    Copy { blocks, after: splicer.after }
}

struct Splicer<'a> {
    func: &'a mut Function,
    callee: &'a Function,
    values: Table<Value, Value>,
    blocks: Table<Block, Block>,
    first_slot: usize,
    first_position: usize,
    call_position: Option<Pos>,
    after: Option<Block>,
}

impl Splicer<'_> {
    fn copy_declarations(&mut self) {
        for &slot in self.callee.slots().values() {
            self.func.slots.push(slot);
        }
        let mut name = None::<std::sync::Arc<str>>;
        for position in self.callee.positions().values() {
            let mut own_name =
                || name.get_or_insert_with(|| self.callee.name.as_str().into()).clone();
            let function = Some(position.function.clone().unwrap_or_else(&mut own_name));
            let inlined_at = self.position(position.inlined_at);
            self.func.positions.push(Position { function, inlined_at, ..position.clone() });
        }
    }

    /// Turns the call and its results into the parameters of `after`, so their users stay right.
    fn receive_results(&mut self, after: Block, call: Value, results: &[Value]) {
        for (ty, index) in self.callee.signature().result_types().zip(0..) {
            let mut results = results.iter().copied();
            match if index == 0 {
                Some(call)
            } else {
                results.find(|&r| self.func.op(r) == Op::Result(index))
            } {
                Some(value) => {
                    self.func.replace(value, Op::Param(after), &[]);
                    self.func.blocks[after].params.push(value);
                }
                None => _ = self.func.add_param(after, ty),
            }
        }
    }

    fn copy(&mut self, block: Block, inst: Value) {
        let args: Values = self.callee.args(inst).iter().map(|&arg| self.values[arg]).collect();
        let position = self.position(self.callee.position(inst));
        let op = self.translate(self.callee.op(inst));
        let mut emit = |op, ty, args: &[Value]| {
            let value = self.func.create(op, ty, args, position);
            self.func.blocks[block].insts.push(value);
            value
        };
        self.values[inst] = match (op, self.after) {
            (Op::Return, Some(after)) => emit(Op::Jump(after), Type::Void, &args),
            (Op::TailCall(signature), Some(after)) => {
                let mut types = self.callee.signature().result_types().peekable();
                let call =
                    emit(Op::Call(signature), types.peek().copied().unwrap_or(Type::Void), &args);
                let result = |(ty, index)| {
                    if index == 0 { call } else { emit(Op::Result(index), ty, &[call]) }
                };
                let results: Values = types.zip(0..).map(result).collect();
                emit(Op::Jump(after), Type::Void, &results)
            }
            _ => emit(op, self.callee.ty(inst), &args),
        };
    }

    /// The same operation, with the caller's handles.
    fn translate(&mut self, op: Op) -> Op {
        let callee = self.callee;
        match op {
            Op::Symbol(symbol, offset) => {
                Op::Symbol(self.func.intern_symbol(&callee.symbols()[symbol]), offset)
            }
            Op::Check(symbol) => Op::Check(self.func.intern_symbol(&callee.symbols()[symbol])),
            Op::Call(signature) => Op::Call(self.signature(signature)),
            Op::TailCall(signature) => Op::TailCall(self.signature(signature)),
            Op::SlotAddress(slot) => Op::SlotAddress(Slot::new(self.first_slot + slot.index())),
            Op::Update(param) => Op::Update(self.values[param]),
            Op::Jump(target) => Op::Jump(self.blocks[target]),
            Op::Branch(targets) => Op::Branch(targets.map(|target| self.blocks[target])),
            Op::Try(targets) => Op::Try(targets.map(|target| self.blocks[target])),
            Op::Switch(cases) => {
                let Cases { targets, entries } = &callee.cases()[cases];
                let targets = targets.iter().map(|&target| self.blocks[target]).collect();
                Op::Switch(self.func.cases.push(Cases { targets, entries: entries.clone() }))
            }
            _ => op,
        }
    }

    fn signature(&mut self, signature: SigId) -> SigId {
        self.func.intern_signature(&self.callee.signatures()[signature])
    }

    /// The copy of one of the callee's positions. What has none stands where the call did.
    fn position(&self, position: Option<Pos>) -> Option<Pos> {
        position
            .map(|position| Pos::new(self.first_position + position.index()))
            .or(self.call_position)
    }
}
