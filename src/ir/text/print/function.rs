//! Writing functions as plain blocks, numbered in reverse postorder.
//!
//! Dumps come here too, so nothing may rely on the function being valid.

use super::signature::write_results;
use super::{address, defined, displacement, integer, quoted, separated};
use crate::entity::{Entity, Table};
use crate::ir::text::STATES;
use crate::ir::{
    Access, Block, CasesId, Cfg, Function, Inline, Linkage, Lowered, Mutability, Op, Pos, State,
    Type, Value, Width,
};
use std::fmt::{self, Display, Formatter, from_fn};

/// The text form, which parses back to the same function if that is valid and not yet lowered.
impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printer::new(self).write(f)
    }
}

/// How a value appears as an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shown {
    /// It is in no reachable block, or yields nothing.
    Missing,
    Numbered(u32),
    /// It is a constant that stands just where the parser puts a literal.
    Inline,
}

struct Printer<'f> {
    func: &'f Function,
    cfg: Cfg,
    values: Table<Value, Shown>,
    /// The numbers of the positions that others were inlined at.
    call_sites: Table<Pos, Option<u32>>,
}

impl<'f> Printer<'f> {
    fn new(func: &'f Function) -> Self {
        let mut cfg = Cfg::default();
        cfg.compute_edges(func);
        let values = Table::filled(func.value_count(), Shown::Missing);
        let call_sites = Table::filled(func.positions().len(), None);
        let mut printer = Printer { func, cfg, values, call_sites };
        printer.choose_literals();
        printer.number_values();
        printer.number_call_sites();
        printer
    }

    fn choose_literals(&mut self) {
        let func = self.func;
        let mut uses = Table::<Value, u32>::filled(func.value_count(), 0);
        for &inst in self.cfg.order().iter().flat_map(|&block| func.insts(block)) {
            func.args(inst).iter().for_each(|&arg| uses[arg] += 1);
        }
        for insts in self.cfg.order().iter().map(|&block| func.insts(block)) {
            for (index, &inst) in insts.iter().enumerate() {
                let (args, mut before) = (func.args(inst), &insts[..index]);
                // The parser makes a callee after its arguments.
                let has_callee = matches!(func.op(inst), Op::Call(_) | Op::TailCall(_));
                let (callee, others) = args.split_at(args.len().min(has_callee.into()));
                for &arg in callee.iter().chain(others.iter().rev()) {
                    if let [earlier @ .., last] = before
                        && *last == arg
                        && matches!(
                            func.op(arg),
                            Op::Const(_) | Op::Symbol(..) | Op::SlotAddress(_)
                        )
                        && uses[arg] == 1
                        && func.position(arg) == func.position(inst)
                    {
                        self.values[arg] = Shown::Inline;
                        before = earlier;
                    }
                }
            }
        }
    }

    fn number_values(&mut self) {
        let (func, mut next) = (self.func, 0);
        for &block in self.cfg.order() {
            for &value in func.params(block).iter().chain(func.insts(block)) {
                if self.values[value] == Shown::Missing && func.ty(value) != Type::Void {
                    self.values[value] = Shown::Numbered(next);
                    next += 1;
                }
            }
        }
    }

    fn number_call_sites(&mut self) {
        let func = self.func;
        for &inst in self.cfg.order().iter().flat_map(|&block| func.insts(block)) {
            let mut position = func.position(inst);
            while let Some(site) =
                position.and_then(|position| func.positions()[position].inlined_at)
                && self.call_sites[site].replace(0).is_none()
            {
                position = Some(site);
            }
        }
        let mut numbers = 0..;
        for site in func.positions().keys() {
            self.call_sites[site] = self.call_sites[site].and_then(|_| numbers.next());
        }
    }

    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let func = self.func;
        self.write_head(f)?;
        for (slot, size) in func.slots().iter() {
            writeln!(f, "    slot {slot}[{}] align {}", size.bytes, size.align)?;
        }
        for (site, number) in self.call_sites.iter() {
            if let Some(number) = number {
                writeln!(f, "    position p{number} = {}", self.position(site))?;
            }
        }
        let mut position = None;
        for &block in self.cfg.order() {
            if block != func.entry() {
                self.write_block_head(f, block)?;
            }
            for &inst in
                func.insts(block).iter().filter(|&&inst| self.values[inst] != Shown::Inline)
            {
                if std::mem::replace(&mut position, func.position(inst)) != position {
                    match position {
                        Some(position) => writeln!(f, "    at {}", self.position(position))?,
                        None => writeln!(f, "    at none")?,
                    }
                }
                f.write_str("    ")?;
                if func.ty(inst) != Type::Void {
                    write!(f, "let {} = ", self.declared(inst))?;
                }
                self.write_instruction(f, inst)?;
                f.write_str("\n")?;
            }
        }
        f.write_str("}\n")
    }

    fn write_head(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (func, signature) = (self.func, self.func.signature());
        let local = if func.linkage == Linkage::Local { "local " } else { "" };
        write!(f, "{local}func {}(", defined(&func.name))?;
        let (buffer, params) = match func.params(func.entry()) {
            [buffer, params @ ..] if signature.struct_result().is_some() => {
                (format!("{}: ", self.name(*buffer)), params)
            }
            params => (String::new(), params),
        };
        let params = params.iter().enumerate().map(|(index, &value)| {
            from_fn(move |f| match signature.params.get(index) {
                Some(param) if param.ty() == func.ty(value) => {
                    write!(f, "{}: {param}", self.name(value))
                }
                _ => self.declared(value).fmt(f),
            })
        });
        separated(f, ", ", params)?;
        f.write_str(")")?;
        write_results(f, signature, &buffer)?;
        f.write_str(match func.inline {
            Inline::Auto => "",
            Inline::Always => " inline",
            Inline::Never => " noinline",
        })?;
        f.write_str(if func.is_cold(func.entry()) { " cold" } else { "" })?;
        if let Some(section) = &func.section {
            write!(f, " section {}", quoted(&**section))?;
        }
        let inlined_at = |&position: &Pos| func.positions()[position].inlined_at;
        for (index, position) in
            std::iter::successors(func.definition_position(), inlined_at).enumerate()
        {
            write!(f, " {} {}", if index == 0 { "at" } else { "from" }, self.place(position))?;
        }
        f.write_str(" {\n")
    }

    fn write_block_head(&self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        write!(f, "block {}", self.block(block))?;
        let params = self.func.params(block);
        if !params.is_empty() {
            f.write_str("(")?;
            separated(f, ", ", params.iter().map(|&param| self.declared(param)))?;
            f.write_str(")")?;
        }
        f.write_str(if self.func.is_cold(block) { " cold" } else { "" })?;
        if let Some(handler) = self.func.handler(block) {
            write!(f, " under {}", self.block(handler))?;
        }
        f.write_str(":\n")
    }

    fn write_instruction(&self, f: &mut Formatter<'_>, inst: Value) -> fmt::Result {
        let func = self.func;
        let (op, name, args) = (func.op(inst), func.op(inst).name(), func.args(inst));
        let all = from_fn(|f| separated(f, ", ", (0..args.len()).map(|at| self.operand(inst, at))));
        let passed = from_fn(|f| if args.is_empty() { Ok(()) } else { write!(f, "({all})") });
        let operand = |index| self.operand(inst, index);
        match (op, args) {
            (Op::Const(_) | Op::Symbol(..) | Op::SlotAddress(_), _) => self.literal(inst).fmt(f),
            (Op::Load(access), [_]) => memory(func.ty(inst), operand(0), access).fmt(f),
            (Op::Store(access), &[_, x]) => {
                write!(f, "{} = {}", memory(func.ty(x), operand(0), access), operand(1))
            }
            (Op::StoreRef(offset), [_, _]) => {
                write!(f, "{name}({}{}, {})", operand(0), displacement(offset), operand(1))
            }
            (Op::Tag(number) | Op::Result(number), _) => write!(f, "{name}({all}, {number})"),
            (Op::Check(failure), _) => {
                write!(f, "{name}({all}, {})", address(&func.symbols()[failure], 0))
            }
            (Op::Call(signature) | Op::TailCall(signature), _) => {
                write!(f, "{name}[{}]({all})", func.signatures()[signature])
            }
            (Op::State(variable), _) => write!(f, "{name}({})", state(variable)),
            (Op::SetState(variable), _) => write!(f, "{name}({}, {all})", state(variable)),
            (Op::Update(param), _) => write!(f, "{name}({}, {all})", self.handler_param(param)),
            (Op::Jump(target), _) => write!(f, "{name} {}{passed}", self.block(target)),
            (Op::Branch([yes, no]), _) => {
                write!(f, "{name} {all}, {}, {}", self.block(yes), self.block(no))
            }
            (Op::Switch(cases), _) => write!(f, "{name} {all} {{\n{}    }}", self.cases(cases)),
            (Op::Try([body, handler]), _) => {
                write!(f, "{name} {} catch {}{passed}", self.block(body), self.block(handler))
            }
            (Op::Return | Op::Trap, []) => f.write_str(name),
            (Op::Return | Op::Raise(_), _) => write!(f, "{name} {all}"),
            (Op::Lowered(lowered), _) => match lowered {
                Lowered::FrameAddress(area) => write!(f, "{name}({area:?})"),
                Lowered::BlockAddress(block) => write!(f, "{name}({})", self.block(block)),
                Lowered::Register(reg) => write!(f, "{name}({reg:?})"),
                Lowered::SetRegister(reg) => write!(f, "{name}({reg:?}, {all})"),
                Lowered::Reserve { bytes, blocks, .. } => {
                    write!(f, "{name}({bytes} bytes in {blocks})")
                }
            },
            _ => write!(f, "{name}({all})"),
        }
    }

    /// An operand. A literal states its type unless the parser would give it that one.
    fn operand(&self, inst: Value, index: usize) -> impl Display {
        let (func, value) = (self.func, self.func.args(inst)[index]);
        let has_context = match func.op(inst) {
            Op::Convert(_)
            | Op::Alloc
            | Op::Offset
            | Op::Check(_)
            | Op::Branch(_)
            | Op::Switch(_) => false,
            Op::Compare(_) | Op::FloatCompare(_) | Op::Overflows(_) | Op::Select => index > 0,
            Op::Load(_) | Op::Store(_) | Op::StoreRef(_) => index > 0,
            _ => true,
        };
        // In an address, a symbol's offset would be read as the access's.
        let is_sum = matches!(func.op(value), Op::Symbol(_, offset) if offset != 0);
        let is_bare = has_context || (func.ty(value) == Type::Word && !is_sum);
        from_fn(move |f| match self.values[value] {
            Shown::Inline if is_bare => self.literal(value).fmt(f),
            Shown::Inline => write!(f, "{}({})", func.ty(value), self.literal(value)),
            _ => self.name(value).fmt(f),
        })
    }

    fn literal(&self, value: Value) -> impl Display {
        from_fn(move |f| match (self.func.op(value), self.func.ty(value)) {
            (Op::Const(bits), Type::F32) => match f32::from_bits(bits as u32) {
                number if number.is_nan() => write!(f, "const.f32({:#x})", bits as u32),
                number => write!(f, "{number:?}"),
            },
            (Op::Const(bits), Type::F64) => match f64::from_bits(bits as u64) {
                number if number.is_nan() => write!(f, "const.f64({bits:#x})"),
                number => write!(f, "{number:?}"),
            },
            (Op::Const(bits), _) => integer(bits).fmt(f),
            (Op::Symbol(symbol, offset), _) => address(&self.func.symbols()[symbol], offset).fmt(f),
            (Op::SlotAddress(slot), _) => slot.fmt(f),
            (op, _) => f.write_str(op.name()),
        })
    }

    fn name(&self, value: Value) -> impl Display {
        from_fn(move |f| match self.values[value] {
            Shown::Numbered(number) => write!(f, "v{number}"),
            _ => write!(f, "undefined{}", value.index()),
        })
    }

    fn declared(&self, value: Value) -> impl Display {
        from_fn(move |f| write!(f, "{}: {}", self.name(value), self.func.ty(value)))
    }

    fn block(&self, block: Block) -> impl Display {
        from_fn(move |f| match self.cfg.is_reachable(block) {
            true => write!(f, "b{}", self.cfg.rank(block)),
            false => write!(f, "unreachable{}", block.index()),
        })
    }

    fn handler_param(&self, param: Value) -> impl Display {
        from_fn(move |f| {
            if let Op::Param(block) = self.func.op(param)
                && let Some(index) = self.func.params(block).iter().position(|&own| own == param)
            {
                write!(f, "{}, {index}", self.block(block))
            } else {
                self.name(param).fmt(f)
            }
        })
    }

    fn cases(&self, id: CasesId) -> impl Display {
        from_fn(move |f| {
            let cases = &self.func.cases()[id];
            let mut constants: Vec<_> = cases.targets.iter().map(|_| Vec::new()).collect();
            for &(constant, target) in &cases.entries {
                constants[target as usize].push(integer(constant));
            }
            for (index, (&target, constants)) in cases.targets.iter().zip(&constants).enumerate() {
                if index > 0 || !constants.is_empty() {
                    let list = from_fn(|f| separated(f, ", ", constants));
                    writeln!(f, "        case {list}: {}", self.block(target))?;
                }
            }
            let mut default = cases.targets.iter().take(1);
            default.try_for_each(|&target| writeln!(f, "        default: {}", self.block(target)))
        })
    }

    fn position(&self, position: Pos) -> impl Display {
        let site =
            self.func.positions()[position].inlined_at.and_then(|site| self.call_sites[site]);
        from_fn(move |f| {
            self.place(position).fmt(f)?;
            site.map_or(Ok(()), |number| write!(f, " from p{number}"))
        })
    }

    fn place(&self, position: Pos) -> impl Display {
        let place = &self.func.positions()[position];
        from_fn(move |f| {
            write!(f, "{}:{}:{}", quoted(&*place.file), place.line, place.column)?;
            if place.end_column != 0 {
                write!(f, "-{}", place.end_column)?;
            }
            place.function.as_deref().map_or(Ok(()), |name| write!(f, " in {}", quoted(name)))
        })
    }
}

fn memory(ty: Type, pointer: impl Display, access: Access) -> impl Display {
    from_fn(move |f| {
        match (access.width, ty) {
            (Width::Full, _) => write!(f, "{ty}")?,
            (width, Type::Word) => write!(f, "{width}")?,
            (width, _) => write!(f, "{ty}.{width}")?,
        }
        write!(f, "[{pointer}{}", displacement(access.offset))?;
        if access.mutability != Mutability::Mutable {
            write!(f, ", {}", access.mutability)?;
        }
        f.write_str(if access.unaligned { ", unaligned]" } else { "]" })
    })
}

fn state(variable: State) -> impl Display {
    from_fn(move |f| match (variable, STATES.into_iter().find(|named| named.1 == variable)) {
        (State::User(number), _) => number.fmt(f),
        (_, named) => f.write_str(named.map_or("unnamed", |named| named.0)),
    })
}
