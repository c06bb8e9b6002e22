//! A function in Cranelift's IR, as a front end for Cranelift would have written it.
//!
//! References get its stack maps, calls under a handler are `try_call`s, and tail calls are its
//! own. The allocation pointer lives in its pinned register, slow paths and the write barrier keep
//! all registers, and checks that fail alike share one cold block. Cranelift splits edges itself,
//! so it gets no empty blocks for them. It is not asked for stack checks.

use super::arithmetic::{self, type_of};
use anyhow::{Result, bail};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self as clif, AbiParam, BlockArg, InstBuilder, MemFlagsData};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, Switch, Variable};
use std::collections::{BTreeMap, HashMap};
use tamarack::ir::{
    Block, Cfg, Conv, Conversion, Entity, Function, Op, SigId, Signature, SymbolId, Table, Type,
    Value,
};

/// The namespaces of external names: the function's own symbols by index, and [`Runtime`]'s.
pub const PROGRAM: u32 = 0;
const RUNTIME: u32 = 1;

#[derive(Clone, Copy)]
enum Runtime {
    AllocationLimit,
    MakeRoom,
    Barrier,
    Throw,
}

pub fn function(func: &Function, b: &mut FunctionBuilder<'_>) -> Result<()> {
    let cfg = Cfg::new(func);
    b.func.signature = signature(func.signature());
    for slot in func.slots().values() {
        let kind = clif::StackSlotKind::ExplicitSlot;
        b.create_sized_stack_slot(clif::StackSlotData::new(
            kind,
            slot.bytes,
            slot.align.ilog2() as u8,
        ));
    }
    let mut translator = Translator {
        func,
        b,
        values: Table::filled(func.value_count(), None),
        blocks: Table::filled(func.block_count(), None),
        variables: HashMap::new(),
        callees: HashMap::new(),
        symbols: HashMap::new(),
        signatures: HashMap::new(),
        failures: BTreeMap::new(),
        results: Vec::new(),
        handler: None,
    };
    translator.block(func.entry());
    for &block in cfg.order() {
        if translator.blocks[block].is_some() {
            translator.fill(block)?;
        }
    }
    for ((failure, handler), block) in std::mem::take(&mut translator.failures) {
        translator.b.switch_to_block(block);
        translator.handler = handler;
        let callee = translator.callee(PROGRAM, failure.index(), signature(&Signature::default()));
        translator.call(Target::Direct(callee), &[], true);
        translator.trap();
    }
    b.seal_all_blocks();
    Ok(())
}

fn signature(signature: &Signature) -> clif::Signature {
    let abi = |ty| AbiParam::new(type_of(ty));
    clif::Signature {
        params: signature.param_types().map(abi).collect(),
        returns: signature.result_types().map(abi).collect(),
        call_conv: if signature.conv == Conv::C { CallConv::SystemV } else { CallConv::Tail },
    }
}

#[derive(Clone, Copy)]
enum Target {
    Direct(clif::FuncRef),
    Indirect(clif::SigRef, clif::Value),
}

struct Translator<'a, 'b> {
    func: &'a Function,
    b: &'a mut FunctionBuilder<'b>,
    values: Table<Value, Option<clif::Value>>,
    /// The blocks that something has gone to.
    blocks: Table<Block, Option<clif::Block>>,
    /// The parameters of handlers, after the exception.
    variables: HashMap<Value, Variable>,
    callees: HashMap<(u32, usize, clif::SigRef), clif::FuncRef>,
    symbols: HashMap<(u32, usize, i32), clif::GlobalValue>,
    signatures: HashMap<clif::Signature, clif::SigRef>,
    failures: BTreeMap<(SymbolId, Option<Block>), clif::Block>,
    /// The results of the last call.
    results: Vec<clif::Value>,
    handler: Option<Block>,
}

impl Translator<'_, '_> {
    fn block(&mut self, block: Block) -> clif::Block {
        if let Some(made) = self.blocks[block] {
            return made;
        }
        let made = self.b.create_block();
        for &param in self.func.params(block) {
            if !self.variables.contains_key(&param) {
                let value = self.b.append_block_param(made, type_of(self.func.ty(param)));
                self.define(param, value);
            }
        }
        if self.func.is_cold(block) && block != self.func.entry() {
            self.b.set_cold_block(made);
        }
        *self.blocks[block].insert(made)
    }

    fn fill(&mut self, block: Block) -> Result<()> {
        let made = self.block(block);
        self.b.switch_to_block(made);
        self.handler = self.func.handler(block);
        for param in self.func.params(block) {
            if let Some(&variable) = self.variables.get(param) {
                self.values[*param] = Some(self.b.use_var(variable));
            }
        }
        self.func.insts(block).iter().try_for_each(|&inst| self.translate(inst))
    }

    fn define(&mut self, value: Value, translated: clif::Value) {
        let may_move =
            !matches!(self.func.op(value), Op::Const(_) | Op::Convert(Conversion::Immediate));
        if self.func.ty(value) == Type::Val && may_move && !self.func.signature().nogc {
            self.b.declare_value_needs_stack_map(translated);
        }
        self.values[value] = Some(translated);
    }

    /// A value as a condition, for which a comparison's byte will do.
    fn condition(&mut self, value: Value) -> clif::Value {
        match self.func.op(value) {
            Op::Symbol(symbol, offset) => self.address(PROGRAM, symbol.index(), offset),
            _ => self.values[value].expect("definitions come before uses"),
        }
    }

    fn value(&mut self, value: Value) -> clif::Value {
        let translated = self.condition(value);
        if self.b.func.dfg.value_type(translated) == I8 {
            self.b.ins().uextend(I64, translated)
        } else {
            translated
        }
    }

    fn values(&mut self, values: &[Value]) -> Vec<clif::Value> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn translate(&mut self, inst: Value) -> Result<()> {
        let (func, op) = (self.func, self.func.op(inst));
        let (ty, args) = (type_of(func.ty(inst)), func.args(inst));
        let result = match op {
            Op::Symbol(..) | Op::KeepAlive => return Ok(()),
            Op::Select => {
                let (condition, x, y) =
                    (self.condition(args[0]), self.value(args[1]), self.value(args[2]));
                self.b.ins().select(condition, x, y)
            }
            Op::Call(signature) => {
                let (callee, signature) =
                    (self.target(inst, signature), &func.signatures()[signature]);
                let args = self.values(&args[1..]);
                self.call(callee, &args, !(signature.nogc && signature.conv == Conv::C));
                let Some(&first) = self.results.first() else { return Ok(()) };
                first
            }
            Op::Result(index) => self.results[usize::from(index)],
            _ if func.ty(inst) == Type::Void => return self.statement(inst),
            _ => {
                let args = self.values(args);
                match op {
                    Op::Const(bits) => arithmetic::constant(self.b, func.ty(inst), bits),
                    Op::SlotAddress(slot) => self.b.ins().stack_addr(
                        I64,
                        clif::StackSlot::from_u32(slot.index() as u32),
                        0,
                    ),
                    Op::Unary(op) => arithmetic::unary(self.b, op, ty, args[0]),
                    Op::Binary(op) => arithmetic::binary(self.b, op, args[0], args[1]),
                    Op::Compare(cond) => {
                        self.b.ins().icmp(arithmetic::condition(cond), args[0], args[1])
                    }
                    Op::FloatCompare(cond) => {
                        self.b.ins().fcmp(arithmetic::float_condition(cond), args[0], args[1])
                    }
                    Op::Overflows(op) => arithmetic::overflows(self.b, op, args[0], args[1]),
                    Op::Convert(conversion) => arithmetic::convert(self.b, conversion, ty, args[0]),
                    Op::Offset => self.b.ins().iadd(args[0], args[1]),
                    Op::Tag(mask) => self.b.ins().band_imm_u(args[0], i64::from(mask)),
                    Op::Load(access) => arithmetic::load(self.b, access, ty, args[0]),
                    Op::Alloc => self.allocate(inst, &args),
                    Op::Opaque => args[0],
                    _ => bail!("`{}` is not translated", op.name()),
                }
            }
        };
        self.define(inst, result);
        Ok(())
    }

    fn statement(&mut self, inst: Value) -> Result<()> {
        let (func, args) = (self.func, self.func.args(inst));
        match func.op(inst) {
            Op::Store(access) => {
                let (pointer, x) = (self.value(args[0]), self.value(args[1]));
                arithmetic::store(self.b, access, pointer, x);
            }
            Op::StoreRef(offset) => {
                let (pointer, x) = (self.value(args[0]), self.value(args[1]));
                let field = self.b.ins().iadd_imm_s(pointer, i64::from(offset));
                self.call_runtime(Runtime::Barrier, &[field, x]);
            }
            Op::Poll => self.reserve(0),
            Op::Check(failure) => {
                let (holds, next) = (self.condition(args[0]), self.b.create_block());
                let fails = *self
                    .failures
                    .entry((failure, self.handler))
                    .or_insert_with(|| self.b.create_block());
                self.b.set_cold_block(fails);
                self.b.ins().brif(holds, next, &[], fails, &[]);
                self.b.switch_to_block(next);
            }
            Op::Update(param) => {
                let x = self.value(args[0]);
                self.b.def_var(self.variables[&param], x);
            }
            Op::Jump(target) => {
                let (target, args) = self.edge(target, args);
                self.b.ins().jump(target, &args);
            }
            Op::Branch(arms) => {
                let holds = self.condition(args[0]);
                let [then, otherwise] = arms.map(|arm| match func.op(func.insts(arm)[0]) {
                    Op::Jump(target) if !func.is_cold(arm) => {
                        self.edge(target, func.args(func.terminator(arm)))
                    }
                    _ => self.edge(arm, &[]),
                });
                self.b.ins().brif(holds, then.0, &then.1, otherwise.0, &otherwise.1);
            }
            Op::Switch(cases) => {
                let (cases, mut switch, x) =
                    (&func.cases()[cases], Switch::new(), self.value(args[0]));
                for &(case, target) in &cases.entries {
                    let case = func.ty(args[0]).unsigned(func.word(), case);
                    switch.set_entry(case.into(), self.block(cases.targets[target as usize]));
                }
                let default = self.block(cases.targets[0]);
                switch.emit(self.b, x, default);
            }
            Op::Try([body, handler]) => {
                for (&param, &first) in func.params(handler)[1..].iter().zip(args) {
                    let (variable, first) =
                        (self.b.declare_var(type_of(func.ty(param))), self.value(first));
                    if func.ty(param) == Type::Val {
                        self.b.declare_var_needs_stack_map(variable);
                    }
                    self.b.def_var(variable, first);
                    self.variables.insert(param, variable);
                }
                let body = self.block(body);
                self.b.ins().jump(body, &[]);
            }
            Op::Return => {
                let results = self.values(args);
                self.b.ins().return_(&results);
            }
            Op::TailCall(signature) => {
                let (target, args) = (self.target(inst, signature), self.values(&args[1..]));
                match target {
                    Target::Direct(callee) => self.b.ins().return_call(callee, &args),
                    Target::Indirect(signature, code) => {
                        self.b.ins().return_call_indirect(signature, code, &args)
                    }
                };
            }
            Op::Raise(_) => match self.handler {
                Some(handler) => {
                    let (handler, exception) = self.edge(handler, args);
                    self.b.ins().jump(handler, &exception);
                }
                None => {
                    let exception = self.value(args[0]);
                    self.call_runtime(Runtime::Throw, &[exception]);
                    self.trap();
                }
            },
            Op::Trap => self.trap(),
            op => bail!("`{}` is not translated", op.name()),
        }
        Ok(())
    }

    fn edge(&mut self, target: Block, args: &[Value]) -> (clif::Block, Vec<BlockArg>) {
        (self.block(target), args.iter().map(|&arg| self.value(arg).into()).collect())
    }

    fn trap(&mut self) {
        self.b.ins().trap(clif::TrapCode::unwrap_user(1));
    }

    fn allocate(&mut self, inst: Value, fields: &[clif::Value]) -> clif::Value {
        let (types, mut offsets) =
            (self.func.args(inst).iter().map(|&field| self.func.ty(field)), Vec::new());
        let bytes = self.func.word().lay_out(types, |_, offset| offsets.push(offset as i32));
        self.reserve(bytes);
        let block = self.b.ins().get_pinned_reg(I64);
        for (&field, offset) in fields.iter().zip(offsets) {
            self.b.ins().store(MemFlagsData::trusted(), field, block, offset);
        }
        self.b.ins().iadd_imm_s(block, 8)
    }

    /// Moves the allocation pointer. The slow path leaves it moved too.
    fn reserve(&mut self, bytes: u32) {
        let old = self.b.ins().get_pinned_reg(I64);
        let new = self.b.ins().iadd_imm_s(old, -i64::from(bytes));
        self.b.ins().set_pinned_reg(new);
        let place = self.address(RUNTIME, Runtime::AllocationLimit as usize, 0);
        let limit = self.b.ins().load(I64, MemFlagsData::trusted(), place, 0);
        let (full, slow, done) = (
            self.b.ins().icmp(IntCC::UnsignedLessThan, new, limit),
            self.b.create_block(),
            self.b.create_block(),
        );
        self.b.ins().brif(full, slow, &[], done, &[]);
        self.b.set_cold_block(slow);
        self.b.switch_to_block(slow);
        self.call_runtime(Runtime::MakeRoom, &[]);
        self.b.ins().jump(done, &[]);
        self.b.switch_to_block(done);
    }

    fn name(&mut self, namespace: u32, index: usize) -> clif::ExternalName {
        let name = clif::UserExternalName::new(namespace, index as u32);
        clif::ExternalName::User(self.b.func.declare_imported_user_function(name))
    }

    fn address(&mut self, namespace: u32, index: usize, offset: i32) -> clif::Value {
        let name = self.name(namespace, index);
        let data = clif::GlobalValueData::Symbol {
            name,
            offset: i64::from(offset).into(),
            colocated: true,
            tls: false,
        };
        let symbol = *self
            .symbols
            .entry((namespace, index, offset))
            .or_insert_with(|| self.b.create_global_value(data));
        self.b.ins().symbol_value(I64, symbol)
    }

    fn import(&mut self, signature: clif::Signature) -> clif::SigRef {
        *self
            .signatures
            .entry(signature)
            .or_insert_with_key(|new| self.b.import_signature(new.clone()))
    }

    fn callee(
        &mut self,
        namespace: u32,
        index: usize,
        signature: clif::Signature,
    ) -> clif::FuncRef {
        let (name, signature) = (self.name(namespace, index), self.import(signature));
        let data = clif::ExtFuncData { name, signature, colocated: true, patchable: false };
        *self
            .callees
            .entry((namespace, index, signature))
            .or_insert_with(|| self.b.import_function(data))
    }

    fn target(&mut self, call: Value, id: SigId) -> Target {
        let translated = signature(&self.func.signatures()[id]);
        match self.func.direct_callee(call) {
            Some(symbol) => Target::Direct(self.callee(PROGRAM, symbol.index(), translated)),
            None => Target::Indirect(self.import(translated), self.value(self.func.args(call)[0])),
        }
    }

    fn call_runtime(&mut self, routine: Runtime, args: &[clif::Value]) {
        let params = vec![AbiParam::new(I64); args.len()];
        let signature =
            clif::Signature { params, returns: Vec::new(), call_conv: CallConv::PreserveAll };
        let callee = self.callee(RUNTIME, routine as usize, signature);
        self.b.ins().call(callee, args);
    }

    /// Makes a call, and leaves its results in `results`.
    fn call(&mut self, target: Target, args: &[clif::Value], may_raise: bool) {
        let Some(handler) = self.handler.filter(|_| may_raise) else {
            let call = match target {
                Target::Direct(callee) => self.b.ins().call(callee, args),
                Target::Indirect(signature, code) => {
                    self.b.ins().call_indirect(signature, code, args)
                }
            };
            return self.b.inst_results(call).clone_into(&mut self.results);
        };
        let signature = match target {
            Target::Direct(callee) => self.b.func.dfg.ext_funcs[callee].signature,
            Target::Indirect(signature, _) => signature,
        };
        let (handler, next) = (self.block(handler), self.b.create_block());
        let returns = self.b.func.dfg.signatures[signature].returns.clone();
        self.results = returns
            .iter()
            .map(|result| self.b.append_block_param(next, result.value_type))
            .collect();
        let dfg = &mut self.b.func.dfg;
        let returned = clif::BlockCall::new(
            next,
            (0..returns.len() as u32).map(BlockArg::TryCallRet),
            &mut dfg.value_lists,
        );
        let raised = clif::BlockCall::new(handler, [BlockArg::TryCallExn(0)], &mut dfg.value_lists);
        let table = clif::ExceptionTableData::new(
            signature,
            returned,
            [clif::ExceptionTableItem::Default(raised)],
        );
        let table = dfg.exception_tables.push(table);
        match target {
            Target::Direct(callee) => self.b.ins().try_call(callee, args, table),
            Target::Indirect(_, code) => self.b.ins().try_call_indirect(code, args, table),
        };
        self.b.switch_to_block(next);
    }
}
