//! Prints a kernel as C: a variable for each value, and a label for each block.
//!
//! Integers are unsigned, so that they wrap. Division by zero and floats out of an integer's range
//! are left undefined, as C has them: no kernel does either.

use anyhow::{Result, bail, ensure};
use std::fmt::Write;
use tamarack::ir::{
    Access, BinaryOp, Block, Cfg, Cond, Conversion, Data, DataKind, Definition, Entity, FloatCond,
    Function, Inline, Linkage, Module, Op, Type, UnaryOp, Value, Width,
};

/// What a C compiler needs to be told for the result to mean what the IR does.
pub const FLAGS: [&str; 3] = ["-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno"];

pub fn print(module: &Module) -> Result<String> {
    let mut out = String::from("#include <stdint.h>\n");
    for (index, data) in module.data().iter().enumerate() {
        print_data(&mut out, index, data)?;
    }
    for func in module.functions() {
        writeln!(out, "{};", prototype(func))?;
    }
    for func in module.functions() {
        Printer { module, func, out: &mut out }.function()?;
    }
    Ok(out)
}

fn print_data(out: &mut String, index: usize, data: &Data) -> Result<()> {
    ensure!(data.pointers().is_empty(), "data with pointers has no form in C");
    let constant = if data.kind == DataKind::ReadOnly { "const " } else { "" };
    let bytes: String = data.leading_bytes().iter().map(|byte| format!("{byte},")).collect();
    Ok(writeln!(
        out,
        "static _Alignas({}) {constant}uint8_t data{index}[{}] = {{{bytes}}};",
        data.align,
        data.size()
    )?)
}

fn prototype(func: &Function) -> String {
    let params =
        func.params(func.entry()).iter().map(|&param| format!("{} {param}", name(func.ty(param))));
    let storage = if func.linkage == Linkage::Local { "static " } else { "" };
    let hint = match func.inline {
        Inline::Auto => "",
        Inline::Always => "inline __attribute__((always_inline)) ",
        Inline::Never => "__attribute__((noinline)) ",
    };
    let result = name(func.signature().result_types().next().unwrap_or(Type::Void));
    format!("{storage}{hint}{result} {}({})", func.name, params.collect::<Vec<_>>().join(", "))
}

fn name(ty: Type) -> &'static str {
    match ty {
        Type::Void => "void",
        Type::I32 => "uint32_t",
        Type::I64 => "uint64_t",
        Type::F32 => "float",
        Type::F64 => "double",
        Type::Word | Type::Val | Type::Addr => "uintptr_t",
    }
}

/// The type with the same size that reads the bits as signed, if it is an integer.
fn signed_name(ty: Type) -> &'static str {
    name(ty).trim_start_matches('u')
}

struct Printer<'a> {
    module: &'a Module,
    func: &'a Function,
    out: &'a mut String,
}

impl Printer<'_> {
    fn function(&mut self) -> Result<()> {
        let (func, cfg) = (self.func, Cfg::new(self.func));
        writeln!(self.out, "{} {{", prototype(func))?;
        for (slot, size) in func.slots().iter() {
            writeln!(self.out, "  _Alignas({}) uint8_t {slot}[{}];", size.align, size.bytes)?;
        }
        for &param in cfg.order()[1..].iter().flat_map(|&block| func.params(block)) {
            writeln!(self.out, "  {} {param}, next_{param};", name(func.ty(param)))?;
        }
        for &block in cfg.order() {
            writeln!(self.out, "{block}:;")?;
            for &param in func.params(block).iter().filter(|_| block != func.entry()) {
                writeln!(self.out, "  {param} = next_{param};")?;
            }
            for &inst in func.insts(block) {
                match func.ty(inst) {
                    Type::Void => writeln!(self.out, "  {};", self.statement(inst)?)?,
                    ty => {
                        writeln!(self.out, "  {} {inst} = {};", name(ty), self.expression(inst)?)?
                    }
                }
            }
        }
        Ok(writeln!(self.out, "}}")?)
    }

    fn statement(&self, inst: Value) -> Result<String> {
        let (func, args) = (self.func, self.func.args(inst));
        Ok(match func.op(inst) {
            Op::Store(access) => {
                format!("{} = {}", place(args[0], access, func.ty(args[1])), args[1])
            }
            Op::Jump(target) => self.jump(target, args),
            Op::Branch([then, otherwise]) => {
                format!("if ({}) goto {then}; else goto {otherwise}", args[0])
            }
            Op::Switch(cases) => {
                let cases = &func.cases()[cases];
                let case = |&(case, index): &(i64, u32)| {
                    format!("case {case}: goto {}; ", cases.targets[index as usize])
                };
                let (ty, arms) = (
                    signed_name(func.ty(args[0])),
                    cases.entries.iter().map(case).collect::<String>(),
                );
                format!(
                    "switch (({ty}){}) {{ {arms}default: goto {}; }}",
                    args[0], cases.targets[0]
                )
            }
            Op::Return => format!("return {}", list(args)),
            Op::TailCall(_) => format!("return {}", self.call(inst)?),
            Op::Trap => "__builtin_trap()".into(),
            _ => self.expression(inst)?,
        })
    }

    fn jump(&self, target: Block, args: &[Value]) -> String {
        let moves = self
            .func
            .params(target)
            .iter()
            .zip(args)
            .map(|(param, arg)| format!("next_{param} = {arg}; "));
        format!("{}goto {target}", moves.collect::<String>())
    }

    fn call(&self, inst: Value) -> Result<String> {
        let Some(callee) = self.func.direct_callee(inst) else {
            bail!("only direct calls have a form in C")
        };
        Ok(format!("{}({})", self.func.symbols()[callee], list(&self.func.args(inst)[1..])))
    }

    fn expression(&self, inst: Value) -> Result<String> {
        let (func, ty) = (self.func, self.func.ty(inst));
        let signed = |x: Value| format!("({}){x}", signed_name(func.ty(x)));
        Ok(match (func.op(inst), func.args(inst)) {
            (Op::Const(bits), _) if ty == Type::F64 => format!("{:e}", f64::from_bits(bits as u64)),
            (Op::Const(bits), _) if ty == Type::F32 => {
                format!("{:e}f", f32::from_bits(bits as u32))
            }
            (Op::Const(bits), _) => format!("{:#x}u", ty.unsigned(func.word(), bits)),
            (Op::Symbol(symbol, offset), _) => {
                match self.module.definition(func.symbols()[symbol].as_str()) {
                    Some(Definition::Data { item, label }) => {
                        format!(
                            "(uintptr_t)(data{item} + {} + {offset})",
                            self.module.data()[item].labels()[label].offset
                        )
                    }
                    _ => format!("(uintptr_t){}", func.symbols()[symbol]),
                }
            }
            (Op::SlotAddress(slot), _) => format!("(uintptr_t)slot{}", slot.index()),
            (Op::Unary(UnaryOp::Neg | UnaryOp::FNeg), [x]) => format!("-{x}"),
            (Op::Unary(UnaryOp::Not), [x]) => format!("~{x}"),
            (Op::Binary(op), &[x, y]) => self.binary(op, x, y)?,
            (Op::Compare(cond), &[x, y]) if cond.is_signed() => {
                format!("{} {} {}", signed(x), comparison(cond), signed(y))
            }
            (Op::Compare(cond), [x, y]) => format!("{x} {} {y}", comparison(cond)),
            (Op::FloatCompare(cond), [x, y]) => format!("{x} {} {y}", float_comparison(cond)),
            (Op::Convert(Conversion::SignExtend | Conversion::SignedToFloat), &[x]) => signed(x),
            (Op::Convert(Conversion::FloatToSigned), [x]) => format!("({}){x}", signed_name(ty)),
            (Op::Convert(conversion), [x]) if conversion != Conversion::Bitcast => x.to_string(),
            (Op::Select, [condition, x, y]) => format!("{condition} ? {x} : {y}"),
            (Op::Offset, [x, y]) => format!("{x} + {y}"),
            (Op::Load(access), &[pointer]) => place(pointer, access, ty),
            (Op::Call(_), _) => self.call(inst)?,
            (op, _) => bail!("`{}` has no form in C", op.name()),
        })
    }

    fn binary(&self, op: BinaryOp, x: Value, y: Value) -> Result<String> {
        use BinaryOp::*;
        let ty = self.func.ty(x);
        let (signed, top) = (signed_name(ty), ty.bits(self.func.word()) - 1);
        let infix = |operator| format!("{x} {operator} {y}");
        Ok(match op {
            Add | FAdd => infix("+"),
            Sub | FSub => infix("-"),
            Mul | FMul => infix("*"),
            UDiv | FDiv => infix("/"),
            URem => infix("%"),
            And => infix("&"),
            Or => infix("|"),
            Xor => infix("^"),
            SDiv => format!("({signed}){x} / ({signed}){y}"),
            SRem => format!("({signed}){x} % ({signed}){y}"),
            Shl => format!("{x} << ({y} & {top})"),
            UShr => format!("{x} >> ({y} & {top})"),
            SShr => format!("({signed}){x} >> ({y} & {top})"),
            Rotl => format!("{x} << ({y} & {top}) | {x} >> (-{y} & {top})"),
            Rotr => format!("{x} >> ({y} & {top}) | {x} << (-{y} & {top})"),
            SMulHigh | UMulHigh => bail!("`{op}` has no form in C"),
        })
    }
}

fn place(pointer: Value, access: Access, ty: Type) -> String {
    let cell = match access.width {
        Width::Full => name(ty),
        Width::U8 => "uint8_t",
        Width::S8 => "int8_t",
        Width::U16 => "uint16_t",
        Width::S16 => "int16_t",
        Width::U32 => "uint32_t",
        Width::S32 => "int32_t",
    };
    format!("*({cell} *)({pointer} + {})", access.offset)
}

fn comparison(cond: Cond) -> &'static str {
    match cond {
        Cond::Eq => "==",
        Cond::Ne => "!=",
        Cond::Lt | Cond::ULt => "<",
        Cond::Le | Cond::ULe => "<=",
        Cond::Gt | Cond::UGt => ">",
        Cond::Ge | Cond::UGe => ">=",
    }
}

fn float_comparison(cond: FloatCond) -> &'static str {
    comparison(
        Cond::from_name(&cond.name()[1..]).expect("each is an integer comparison's name after `f`"),
    )
}

fn list(values: &[Value]) -> String {
    values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")
}
