//! One walk down the dominator tree that folds constants, applies algebraic laws, merges common
//! subexpressions and loads, and decides branches and checks.
//!
//! Needs a valid [`Cfg`]. Leaves each constant once, at the start of the entry block, and on the
//! right of whatever commutes. What it made unused or unreachable stays for the passes that follow.
//!
//! Values that are surely equal share a *number*, and all knowledge is about numbers. That is
//! apart from whether an earlier value *replaces* a later one, which a safepoint can forbid and a
//! call can make a bad bargain.
//!
//! A law looks at operands that are already simplified, and builds its result through
//! [`Walk::make`], which simplifies that in turn. Each law removes an operation or moves a constant
//! outwards, so this ends; [`MAX_DEPTH`] makes it end soon.

mod arithmetic;
mod comparisons;
mod conditions;
mod conversions;
mod known;
mod memory;
mod numbering;
mod scoped;

use super::Traits;
use crate::entity::{Entity, Table};
use crate::ir::{BinaryOp, Block, Cfg, Conv, Effects, Function, Op, Pos, Type, Value};
use known::{Known, Relation};
use rustc_hash::FxHashMap;
use scoped::Scoped;

/// How many laws may be applied within each other.
const MAX_DEPTH: u32 = 8;

/// Reusable memory for the walk.
#[derive(Default)]
pub(super) struct Simplifier {
    notes: Table<Value, Note>,
    /// The moment at the end of each block that the walk has found reachable.
    ends: Table<Block, Option<Moment>>,
    constants: FxHashMap<(Op, Type), Value>,
    /// The values of `constants`, in order of first use.
    pool: Vec<Value>,
    available: Scoped<numbering::Key, Value>,
    relations: Scoped<[Value; 2], Relation>,
    /// What was known of a number before a condition in some block told more.
    narrowed: Vec<(Block, Value, Known)>,
    writes: Vec<memory::Write>,
    preorder: Vec<Block>,
    /// The new instructions of the current block.
    kept: Vec<Value>,
}

#[derive(Clone, Copy)]
struct Note {
    /// What stands for the value: itself, unless it was replaced.
    replacement: Value,
    /// The first value that is surely equal.
    number: Value,
    /// For a number, what holds in the current block.
    known: Known,
    /// Where it was computed.
    block: Block,
    era: u32,
    stretch: u32,
    /// Roughly how many instructions use it. Only the choice among right results depends on this.
    uses: u8,
    /// Whether the walk has seen it used by anything but loads and tests.
    escaped: bool,
}

/// Names the parts of the control flow that a point lies in. Later parts have greater names.
#[derive(Clone, Copy, Default)]
struct Moment {
    /// A part without a safepoint, as in the verifier.
    era: u32,
    /// A part without a call that destroys registers.
    stretch: u32,
    /// A part without a write: an index into `writes`.
    memory: u32,
}

struct Walk<'a> {
    func: &'a mut Function,
    cfg: &'a Cfg,
    traits: &'a Traits,
    reuse: bool,
    tables: &'a mut Simplifier,
    block: Block,
    now: Moment,
    /// The last name given to an era or a stretch.
    clock: u32,
    /// The era of the last loop header passed.
    last_loop: u32,
    position: Option<Pos>,
    depth: u32,
    edges_changed: bool,
}

impl Simplifier {
    /// Simplifies a function, and keeps `cfg` valid. Without `reuse`, no instruction gets its value
    /// from an earlier one.
    pub fn run(&mut self, func: &mut Function, cfg: &mut Cfg, traits: &Traits, reuse: bool) {
        self.reset(func, cfg);
        let preorder = std::mem::take(&mut self.preorder);
        let mut walk = Walk {
            block: func.entry(),
            func,
            cfg,
            traits,
            reuse,
            tables: self,
            now: Moment::default(),
            clock: 0,
            last_loop: 0,
            position: None,
            depth: 0,
            edges_changed: false,
        };
        for &block in &preorder {
            walk.visit_block(block);
        }
        let (edges_changed, entry) = (walk.edges_changed, func.entry());
        func.blocks[entry].insts.splice(..0, self.pool.drain(..));
        self.preorder = preorder;
        if edges_changed {
            cfg.compute(func);
        }
    }

    fn reset(&mut self, func: &Function, cfg: &Cfg) {
        self.notes.clear();
        for index in 0..func.value_count() {
            self.notes.push(Note::new(Value::new(index)));
        }
        for &inst in cfg.order().iter().flat_map(|&block| func.insts(block)) {
            for &arg in func.args(inst) {
                self.notes[arg].uses = self.notes[arg].uses.saturating_add(1);
            }
        }
        self.ends.reset(func.block_count(), None);
        scoped::clear(&mut self.constants);
        self.available.clear();
        self.relations.clear();
        self.narrowed.clear();
        self.writes.clear();
        cfg.list_preorder(&mut self.preorder);
    }
}

impl Note {
    fn new(value: Value) -> Note {
        let known = Known::any(64);
        Note {
            replacement: value,
            number: value,
            known,
            block: Block::new(0),
            era: 0,
            stretch: 0,
            uses: 0,
            escaped: false,
        }
    }
}

/// The walk itself.
impl Walk<'_> {
    fn visit_block(&mut self, block: Block) {
        self.block = block;
        self.forget_conditions();
        if !self.enter() {
            return;
        }
        self.merge_params();
        self.learn_from_edge();
        let mut insts = std::mem::take(&mut self.func.blocks[block].insts);
        for inst in insts.drain(..) {
            self.visit(inst);
        }
        insts.append(&mut self.tables.kept);
        self.func.blocks[block].insts = insts;
        self.tables.ends[block] = Some(self.now);
    }

    /// Finds the moment at the start of the block. Returns whether control may still get there.
    fn enter(&mut self) -> bool {
        let (cfg, block) = (self.cfg, self.block);
        if block == self.func.entry() {
            self.now.memory = self.unknown_memory();
            return true;
        }
        let mut inherited: Option<Moment> = None;
        let (fresh, mut memory_differs) = (self.tick(), false);
        for &from in cfg.predecessors(block) {
            let Some(end) = self.end_of_edge(from) else { continue };
            let now = inherited.get_or_insert(end);
            now.era = if now.era == end.era { now.era } else { fresh };
            now.stretch = if now.stretch == end.stretch { now.stretch } else { fresh };
            memory_differs |= now.memory != end.memory;
        }
        let (header, handler) =
            (cfg.is_loop_header(block), crate::ir::variables::is_handler(self.func, cfg, block));
        // A block in an irreducible loop may be reached only by an edge that is yet to be seen.
        let sideways = || {
            let unseen =
                |&from: &Block| cfg.rank(from) > cfg.rank(block) && !cfg.dominates(block, from);
            header
                && self.tables.ends[cfg.immediate_dominator(block)].is_some()
                && cfg.predecessors(block).iter().any(unseen)
        };
        let Some(now) = inherited.or_else(|| sideways().then(Moment::default)) else {
            return false;
        };
        self.now = now;
        if header || handler {
            self.now.era = fresh;
        }
        if header {
            self.last_loop = fresh;
        }
        if handler {
            self.now.stretch = fresh;
        }
        if header || handler || memory_differs {
            self.now.memory = self.unknown_memory();
        }
        true
    }

    /// The moment on the edge from a predecessor, if the walk has passed it and it still exists.
    fn end_of_edge(&self, from: Block) -> Option<Moment> {
        let end = self.tables.ends[from]?;
        match self.func.op(self.func.terminator(from)) {
            Op::Jump(target) if target != self.block => None,
            _ => Some(end),
        }
    }

    /// Replaces each parameter that receives only one value, and sums up what the others receive.
    fn merge_params(&mut self) {
        let (cfg, block) = (self.cfg, self.block);
        for index in 0..self.func.params(block).len() {
            let param = self.func.params(block)[index];
            let (mut inputs, mut only, mut known) = (0, None, None::<Known>);
            for &from in cfg.predecessors(block) {
                let (jump, forward) =
                    (self.func.terminator(from), cfg.rank(from) < cfg.rank(block));
                if forward && self.end_of_edge(from).is_none() {
                    continue;
                }
                let input = self.func.args(jump).get(index).copied();
                let input = input.filter(|_| self.func.op(jump) == Op::Jump(block));
                if input == Some(param) {
                    continue;
                }
                let Some(input) = input.filter(|_| forward) else {
                    (inputs, known) = (0, None);
                    break;
                };
                inputs += usize::from(only.replace(input) != Some(input));
                known =
                    Some(known.map_or(self.known(input), |so_far| so_far.union(self.known(input))));
            }
            match only {
                Some(only) if inputs == 1 => self.replace(param, only),
                _ => self.define(param, known.unwrap_or(self.any(self.func.ty(param)))),
            }
        }
    }

    fn visit(&mut self, inst: Value) {
        let (op, ty) = (self.func.op(inst), self.func.ty(inst));
        if op.is_constant() {
            self.tables.notes[inst].replacement = self.pooled(op, ty, Some(inst));
            return;
        }
        let escapes = !matches!(op, Op::Load(_) | Op::Tag(_) | Op::Compare(_));
        for arg in self.func.args_mut(inst) {
            *arg = self.tables.notes[*arg].replacement;
            self.tables.notes[*arg].escaped |= escapes;
        }
        self.position = self.func.position(inst);
        let result = match op {
            _ if op.is_computation() => {
                let (mut args, count) = ([inst; 3], self.func.args(inst).len());
                args[..count].copy_from_slice(self.func.args(inst));
                self.compute(op, ty, &args[..count], Some(inst))
            }
            Op::Load(access) if !self.func.effects(inst).is_observable() => self.load(inst, access),
            Op::Check(_) => return self.check(inst),
            _ => {
                match op {
                    Op::Load(_) | Op::Store(_) | Op::StoreRef(_) => self.fold_offset(inst),
                    Op::Branch(targets) => self.branch(inst, targets),
                    Op::Switch(cases) => self.switch(inst, cases),
                    _ => {}
                }
                return self.perform(inst);
            }
        };
        if result != inst {
            self.replace(inst, result);
        }
    }

    /// Keeps an instruction that is more than a computation, and moves time past it.
    fn perform(&mut self, inst: Value) {
        let (op, effects) = (self.func.op(inst), self.func.effects(inst));
        if effects.any(Effects::COLLECTS) {
            self.now.era = self.tick();
        }
        if matches!(op, Op::Call(callee) if self.func.signatures()[callee].conv != Conv::Preserving)
        {
            self.now.stretch = self.tick();
        }
        if effects.any(Effects::WRITES) {
            self.record_write(inst);
        }
        let known = match (op, self.traits.value_offset) {
            (Op::Alloc, Some(offset)) => {
                let (low, bits) = (self.func.word().bytes() as u8 - 1, offset as u8);
                Known { zeros: !bits & low, ones: bits & low, ..self.any(Type::Val) }
            }
            _ => self.any(self.func.ty(inst)),
        };
        self.keep(inst, known);
    }

    fn keep(&mut self, inst: Value, known: Known) {
        self.define(inst, known);
        self.tables.kept.push(inst);
    }

    fn define(&mut self, value: Value, known: Known) {
        let note = &mut self.tables.notes[value];
        (note.known, note.block) = (known, self.block);
        (note.era, note.stretch) = (self.now.era, self.now.stretch);
    }

    fn replace(&mut self, value: Value, replacement: Value) {
        // A law that looks through a shared operand leaves that behind as another user.
        let mut operands = self.func.args(value).iter();
        let shared = self.is_shared(value)
            || (replacement < value
                && operands.any(|&arg| self.is_shared(arg) && !self.func.op(arg).is_constant()));
        self.tables.notes[value].replacement = replacement;
        if shared {
            self.share(replacement);
        }
    }

    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }
}

/// What the laws ask and do.
impl Walk<'_> {
    /// The value of a computation, simplified.
    fn make(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.compute(op, ty, args, None)
    }

    fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.make(Op::Binary(op), self.func.ty(x), &[x, y])
    }

    fn with_constant(&mut self, op: BinaryOp, x: Value, constant: i64) -> Value {
        let y = self.constant(self.func.ty(x), constant);
        self.binary(op, x, y)
    }

    fn constant(&mut self, ty: Type, bits: i64) -> Value {
        self.pooled(Op::Const(ty.wrap(self.func.word(), bits)), ty, None)
    }

    /// The operands of `value`, if it is this operation.
    fn operands(&self, op: BinaryOp, value: Value) -> Option<(Value, Value)> {
        match (self.func.op(value), self.func.args(value)) {
            (Op::Binary(found), &[x, y]) if found == op => Some((x, y)),
            _ => None,
        }
    }

    /// The operands of `value`, if it is this operation on a constant, and using them here will
    /// not make one more value live across a call.
    fn split(&self, op: BinaryOp, value: Value) -> Option<(Value, i64)> {
        let (x, y) = self.operands(op, value).filter(|_| self.is_near(value))?;
        Some((x, self.func.constant(y)?))
    }

    /// Like [`Walk::split`], but only if nothing else needs `value`, so that it will go away.
    fn dissolve(&self, op: BinaryOp, value: Value) -> Option<(Value, i64)> {
        self.split(op, value).filter(|_| !self.is_shared(value))
    }

    fn is_near(&self, value: Value) -> bool {
        !self.is_shared(value) || self.tables.notes[value].stretch == self.now.stretch
    }

    fn is_shared(&self, value: Value) -> bool {
        self.tables.notes[value].uses > 1
    }

    fn share(&mut self, value: Value) {
        self.tables.notes[value].uses = u8::MAX;
    }

    fn number(&self, value: Value) -> Value {
        self.tables.notes[value].number
    }

    fn known(&self, value: Value) -> Known {
        self.tables.notes[self.number(value)].known
    }

    fn any(&self, ty: Type) -> Known {
        Known::of_type(ty, self.func.word())
    }

    /// The width of a value in bits.
    fn bits(&self, value: Value) -> u32 {
        self.func.ty(value).bits(self.func.word())
    }

    /// Whether `x op constant` never wraps, as a signed number.
    fn is_exact(&self, op: BinaryOp, x: Value, constant: i64) -> bool {
        Known::range(op, self.known(x), Known::exactly(constant), self.bits(x)).is_some()
    }
}
