//! A function: blocks of instructions in SSA form.
//!
//! Beyond the usual rules of SSA, three hold, which the builder arranges and every pass keeps:
//!
//! - Only `jump` passes arguments or merges control. Every successor of a `branch`, `switch` or
//!   `try` has that one predecessor, so there is no critical edge.
//! - Each block names the innermost handler that is open in it. Only `try` opens a handler, and a
//!   `jump` or `return` closes those that it leaves.
//! - Blocks that the entry does not reach, and values in no block, mean nothing.

use super::{Callee, Linkage, Op, Signature, Symbol, Type, WordSize};
use crate::entity::{Entity, Table};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;
use tamarack_runtime_abi::AllocatedBlock;

entity! {
    /// An instruction or block parameter of a function, and the value that it yields.
    pub Value "v"
}
entity! {
    /// A basic block of a function.
    pub Block "b"
}
entity! {
    /// A stack slot of a function.
    pub Slot "slot"
}
entity! {
    /// A symbol that a function uses.
    pub SymbolId "symbol"
}
entity! {
    /// A signature that a function calls with.
    pub SigId "signature"
}
entity! {
    /// The cases of one of a function's switches.
    pub CasesId "cases"
}
entity! {
    /// A source position that a function uses.
    pub Pos "position"
}

/// A place in the front end's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The file's path.
    pub file: Arc<str>,
    /// The line, from 1.
    pub line: u32,
    /// The first column, from 1; or 0 if it is not known.
    pub column: u32,
    /// The column after the last; or 0 if it is not known.
    pub end_column: u32,
    /// The source name of the function that contains it, if that is not the symbol's.
    pub function: Option<Arc<str>>,
    /// If that function was inlined, the position of the call. It is listed earlier.
    pub inlined_at: Option<Pos>,
}

impl Position {
    /// A position with no extent that was not inlined.
    pub fn new(file: impl Into<Arc<str>>, line: u32, column: u32) -> Position {
        Position {
            file: file.into(),
            line,
            column,
            end_column: 0,
            function: None,
            inlined_at: None,
        }
    }
}

/// The size and alignment of a stack slot, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotSize {
    /// The size.
    pub bytes: u32,
    /// The alignment: a power of two.
    pub align: u32,
}

/// Where a switch goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cases {
    /// The distinct successors. The first is the default.
    pub targets: Vec<Block>,
    /// Each case's constant and the index of its target, by ascending signed constant.
    pub entries: Vec<(i64, u32)>,
}

impl Cases {
    /// The successor for this value.
    pub fn target(&self, value: i64) -> Block {
        let entry = self.entries.binary_search_by_key(&value, |entry| entry.0);
        self.targets[entry.map_or(0, |index| self.entries[index].1 as usize)]
    }
}

/// Whether the optimiser copies a function into its callers in the same module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inline {
    /// Where that seems to pay.
    #[default]
    Auto,
    /// Wherever it can.
    Always,
    /// Nowhere.
    Never,
}

#[derive(Clone, Copy, Debug)]
struct Inst {
    op: Op,
    ty: Type,
    first_arg: u32,
    arg_count: u32,
    /// One more than the index of the position, or 0 for none.
    position: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    pub params: SmallVec<[Value; 4]>,
    pub insts: Vec<Value>,
    pub handler: Option<Block>,
    pub cold: bool,
}

/// A function. It refers to everything outside itself by name, so it can be built on any thread.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name.
    pub name: Symbol,
    /// Who can see it.
    pub linkage: Linkage,
    /// Whether callers should inline it.
    pub inline: Inline,
    /// The section that it goes in, if not one of its own.
    pub section: Option<Arc<str>>,
    pub(crate) signature: Signature,
    pub(crate) position: Option<Pos>,
    pub(crate) blocks: Table<Block, BlockData>,
    pub(crate) slots: Table<Slot, SlotSize>,
    pub(crate) cases: Table<CasesId, Cases>,
    pub(crate) positions: Table<Pos, Position>,
    /// The blocks that each `reserve` stands for.
    pub(crate) allocated: Vec<AllocatedBlock>,
    word: WordSize,
    insts: Table<Value, Inst>,
    operands: Vec<Value>,
    symbols: Interner<SymbolId, Symbol>,
    signatures: Interner<SigId, Signature>,
}

impl Function {
    /// A function whose entry block has the signature's parameters and no instructions.
    pub(crate) fn new(word: WordSize, name: Symbol, signature: Signature) -> Function {
        let mut func = Function {
            name,
            linkage: Linkage::default(),
            inline: Inline::default(),
            section: None,
            signature: Signature::default(),
            position: None,
            blocks: Table::default(),
            slots: Table::default(),
            cases: Table::default(),
            positions: Table::default(),
            allocated: Vec::new(),
            word,
            insts: Table::default(),
            operands: Vec::new(),
            symbols: Interner::default(),
            signatures: Interner::default(),
        };
        let entry = func.add_block(None);
        for ty in signature.param_types() {
            func.add_param(entry, ty);
        }
        func.signature = signature;
        func
    }

    /// Its type.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Its name and type, for calling it.
    pub fn callee(&self) -> Callee {
        Callee::new(&self.name, self.signature.clone())
    }

    /// The word size that it was built for.
    pub fn word(&self) -> WordSize {
        self.word
    }

    /// The position of its definition.
    pub fn definition_position(&self) -> Option<Pos> {
        self.position
    }

    /// The block where it starts, whose parameters are the function's.
    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    /// A bound on the indices of its blocks. [`Cfg`](super::Cfg) lists the reachable ones.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// A bound on the indices of its values.
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// The parameters of a block.
    #[inline]
    pub fn params(&self, block: Block) -> &[Value] {
        &self.blocks[block].params
    }

    /// The instructions of a block. In a verified function the last, and no other, is a terminator.
    #[inline]
    pub fn insts(&self, block: Block) -> &[Value] {
        &self.blocks[block].insts
    }

    /// The last instruction of a block that has any.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        *self.insts(block).last().expect("the block has a terminator")
    }

    /// The blocks that a block can go to.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        match self.insts(block).last().map(|&last| &self.insts[last].op) {
            Some(Op::Jump(target)) => std::slice::from_ref(target),
            Some(Op::Branch(targets) | Op::Try(targets)) => targets,
            Some(&Op::Switch(cases)) => &self.cases[cases].targets,
            _ => &[],
        }
    }

    /// The innermost handler that is open in a block.
    #[inline]
    pub fn handler(&self, block: Block) -> Option<Block> {
        self.blocks[block].handler
    }

    /// The handlers that are open in a block, innermost first.
    pub fn handlers(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.handler(block), |&handler| self.handler(handler))
    }

    /// Whether a block is expected to run rarely.
    pub fn is_cold(&self, block: Block) -> bool {
        self.blocks[block].cold
    }

    /// The operation of an instruction.
    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.insts[value].op
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.insts[value].ty
    }

    /// The operands of an instruction.
    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        let inst = &self.insts[value];
        &self.operands[inst.first_arg as usize..][..inst.arg_count as usize]
    }

    /// The source position of an instruction.
    #[inline]
    pub fn position(&self, value: Value) -> Option<Pos> {
        self.insts[value].position.checked_sub(1).map(|index| Pos::new(index as usize))
    }

    /// The bits of a value that is a constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<i64> {
        if let Op::Const(bits) = self.op(value) { Some(bits) } else { None }
    }

    /// The symbol that a call or tail call names, if it is direct.
    pub fn direct_callee(&self, call: Value) -> Option<SymbolId> {
        if let Op::Symbol(symbol, 0) = self.op(self.args(call)[0]) { Some(symbol) } else { None }
    }

    /// The stack slots.
    pub fn slots(&self) -> &Table<Slot, SlotSize> {
        &self.slots
    }

    /// The symbols that its instructions name.
    pub fn symbols(&self) -> &Table<SymbolId, Symbol> {
        &self.symbols.items
    }

    /// The signatures that its calls name.
    pub fn signatures(&self) -> &Table<SigId, Signature> {
        &self.signatures.items
    }

    /// The cases of its switches.
    pub fn cases(&self) -> &Table<CasesId, Cases> {
        &self.cases
    }

    /// The positions that its instructions name.
    pub fn positions(&self) -> &Table<Pos, Position> {
        &self.positions
    }
}

/// Editing, for the builder and the passes.
impl Function {
    /// Makes room for about this many more values, with their operands and blocks.
    pub(crate) fn reserve(&mut self, values: usize) {
        self.insts.reserve(values);
        self.operands.reserve(values * 3 / 2);
        self.blocks.reserve(values / 4);
    }

    pub(crate) fn add_block(&mut self, handler: Option<Block>) -> Block {
        self.blocks.push(BlockData { handler, ..BlockData::default() })
    }

    pub(crate) fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.create(Op::Param(block), ty, &[], None);
        self.blocks[block].params.push(param);
        param
    }

    /// Makes an instruction that is in no block yet.
    #[inline]
    pub(crate) fn create(&mut self, op: Op, ty: Type, args: &[Value], pos: Option<Pos>) -> Value {
        let (first_arg, arg_count) = (self.operands.len() as u32, args.len() as u32);
        self.operands.extend_from_slice(args);
        let position = pos.map_or(0, |pos| pos.index() as u32 + 1);
        self.insts.push(Inst { op, ty, first_arg, arg_count, position })
    }

    /// Makes a copy of an instruction, which is in no block yet.
    pub(crate) fn duplicate(&mut self, value: Value) -> Value {
        let args = SmallVec::<[Value; 4]>::from_slice(self.args(value));
        self.create(self.op(value), self.ty(value), &args, self.position(value))
    }

    /// Ends a block with a `jump`.
    pub(crate) fn add_jump(&mut self, block: Block, target: Block, args: &[Value]) {
        let jump = self.create(Op::Jump(target), Type::Void, args, None);
        self.blocks[block].insts.push(jump);
    }

    pub(crate) fn insert_before_terminator(&mut self, block: Block, new: &[Value]) {
        let insts = &mut self.blocks[block].insts;
        insts.splice(insts.len() - 1..insts.len() - 1, new.iter().copied());
    }

    /// Changes what an instruction does, keeping its type, position and users.
    pub(crate) fn replace(&mut self, value: Value, op: Op, args: &[Value]) {
        self.insts[value].op = op;
        self.set_args(value, args);
    }

    pub(crate) fn set_op(&mut self, value: Value, op: Op) {
        self.insts[value].op = op;
    }

    pub(crate) fn set_args(&mut self, value: Value, args: &[Value]) {
        let inst = &mut self.insts[value];
        let fits = args.len() <= inst.arg_count as usize;
        inst.arg_count = args.len() as u32;
        if fits {
            self.args_mut(value).copy_from_slice(args);
        } else {
            inst.first_arg = self.operands.len() as u32;
            self.operands.extend_from_slice(args);
        }
    }

    #[inline]
    pub(crate) fn args_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &self.insts[value];
        &mut self.operands[inst.first_arg as usize..][..inst.arg_count as usize]
    }

    /// Replaces every operand in the function by what `replacement` makes of it.
    pub(crate) fn map_operands(&mut self, mut replacement: impl FnMut(Value) -> Value) {
        for operand in &mut self.operands {
            *operand = replacement(*operand);
        }
    }

    pub(crate) fn successors_mut(&mut self, block: Block) -> &mut [Block] {
        let last = self.terminator(block);
        match &mut self.insts[last].op {
            Op::Jump(target) => std::slice::from_mut(target),
            Op::Branch(targets) | Op::Try(targets) => targets,
            &mut Op::Switch(cases) => &mut self.cases[cases].targets,
            _ => &mut [],
        }
    }

    pub(crate) fn forget_positions(&mut self) {
        self.insts.keys().for_each(|value| self.insts[value].position = 0);
        (self.position, self.positions) = (None, Table::default());
    }

    /// Changes a signature for all the calls that have it. No signature may be interned afterwards.
    pub(crate) fn signature_mut(&mut self, signature: SigId) -> &mut Signature {
        &mut self.signatures.items[signature]
    }

    pub(crate) fn intern_symbol(&mut self, symbol: &Symbol) -> SymbolId {
        self.symbols.intern(symbol)
    }

    pub(crate) fn intern_signature(&mut self, signature: &Signature) -> SigId {
        self.signatures.intern(signature)
    }
}

/// A table without duplicates. Most stay so short that searching beats hashing.
#[derive(Clone, Debug)]
struct Interner<K, V> {
    items: Table<K, V>,
    /// The handles of the items after the first `SEARCHED`.
    index: FxHashMap<V, K>,
}

impl<K, V> Default for Interner<K, V> {
    fn default() -> Self {
        Interner { items: Table::default(), index: FxHashMap::default() }
    }
}

impl<K: Entity, V: Clone + Eq + std::hash::Hash> Interner<K, V> {
    const SEARCHED: usize = 12;

    fn intern(&mut self, item: &V) -> K {
        let early = self.items.values().iter().take(Self::SEARCHED).position(|known| known == item);
        early.map(K::new).or_else(|| self.index.get(item).copied()).unwrap_or_else(|| {
            let key = self.items.push(item.clone());
            if key.index() >= Self::SEARCHED {
                self.index.insert(item.clone(), key);
            }
            key
        })
    }
}
