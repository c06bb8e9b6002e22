//! Generated signatures, called from C and calling C. The C compiler is the judge.

use crate::dice::{Dice, seeded_bytes};
use crate::testbed;
use std::fmt::Write;
use tamarack::ir::{Scalar, Struct, WordSize, text};
use tamarack::{Opt, Target};

/// Few enough that an exit status can name each case in each direction.
const CASES: usize = 60;

/// More values than there are registers for a callee to keep.
const HELD: usize = 14;

/// Checks one suite of signatures at one setting.
///
/// `run` gets a C source and an ELF object. It compiles the source, with optimisation, links the
/// two and gives the exit status of `main`. The source needs only `<stdint.h>` and `<stdarg.h>`,
/// and whatever the compiler calls to copy structs and compare floats.
pub fn check(target: &Target, opt: Opt, seed: u64, run: impl FnOnce(&str, &[u8]) -> i32) {
    let bytes = seeded_bytes(seed);
    let dice = &mut Dice::new(&bytes);
    let cases: Vec<_> = (0..CASES).map(|index| Case::new(index, target.word(), dice)).collect();
    let mut c = String::from("#include <stdarg.h>\n#include <stdint.h>\n");
    c += "int c_errors;\nvolatile int c_seed = 3;\n";
    let mut cmm = String::new();
    let mut main = String::from("int main(void) {\n");
    for (index, case) in cases.iter().enumerate() {
        case.write_c(&mut c).and_then(|()| case.write_cmm(&mut cmm)).expect("strings grow");
        main += &format!("  ours_calls_{index}(); if (c_errors) return {};\n", 2 * index + 1);
        if case.fixed.is_none() {
            main += &format!("  c_calls_{index}(); if (c_errors) return {};\n", 2 * index + 2);
        }
    }
    let module =
        text::parse(target.word(), "generated.cmm", &cmm).unwrap_or_else(|e| panic!("{e}"));
    let object = testbed::compile(target, target.bare_abi(), module, opt);
    let object = object.unwrap_or_else(|finding| panic!("seed {seed}, {opt}: {finding}"));
    let status = run(&format!("{c}{main}  return 0;\n}}\n"), &object.to_elf().expect("it links"));
    if status != 0 {
        let case = usize::try_from(status - 1).ok().and_then(|index| cases.get(index / 2));
        let direction = if status % 2 == 1 { "calling C" } else { "called from C" };
        let signature = case.map_or("an unknown case".into(), Case::signature);
        panic!("seed {seed}, {opt}: status {status}: {direction} with {signature}");
    }
}

/// A number of a C type.
#[derive(Clone, Copy)]
struct Number {
    scalar: Scalar,
    signed: bool,
    /// For a float, four times the value.
    value: i64,
}

enum Argument {
    Number(Number),
    /// The members of a union all start at 0, and only the first has its value.
    Aggregate {
        layout: Struct,
        members: Vec<Number>,
        is_union: bool,
    },
}

struct Case {
    index: usize,
    params: Vec<Argument>,
    result: Option<Argument>,
    fixed: Option<usize>,
}

impl Number {
    fn new(scalar: Scalar, dice: &mut Dice) -> Number {
        let (signed, unused) = (scalar.bytes() >= 4 || dice.one_in(2), 64 - 8 * scalar.bytes());
        let bits = dice.bits() << unused;
        let value = match scalar {
            Scalar::F32 | Scalar::F64 => bits >> 44,
            _ if signed => (bits >> unused).max(-i64::MAX),
            _ => (bits as u64 >> unused) as i64,
        };
        Number { scalar, signed, value }
    }

    fn c_type(self) -> String {
        match self.scalar {
            Scalar::F32 => "float".into(),
            Scalar::F64 => "double".into(),
            _ => format!("{}int{}_t", if self.signed { "" } else { "u" }, 8 * self.scalar.bytes()),
        }
    }

    /// The same in both languages.
    fn literal(self) -> String {
        if self.scalar.is_float() {
            format!("{:?}", self.value as f64 / 4.0)
        } else {
            self.value.to_string()
        }
    }

    fn cmm_type(self) -> String {
        if self.signed { self.scalar.to_string() } else { format!("u{}", 8 * self.scalar.bytes()) }
    }

    /// A narrow integer comes with junk above it, which passing must drop.
    fn cmm_value(self) -> String {
        match self.scalar {
            Scalar::I8 | Scalar::I16 => format!("opaque(i32({} ^ 0x5a5a0000))", self.value),
            scalar => format!("opaque({scalar}({}))", self.literal()),
        }
    }

    fn cmm_memory(self, base: &str, offset: u32) -> String {
        match (self.scalar, self.signed) {
            (Scalar::I8 | Scalar::I16, true) => {
                format!("s{}[{base} + {offset}]", 8 * self.scalar.bytes())
            }
            _ => format!("{}[{base} + {offset}]", self.cmm_type()),
        }
    }
}

impl Argument {
    fn new(scalars: &[Scalar], dice: &mut Dice) -> Argument {
        if !dice.one_in(4) {
            return Argument::Number(Number::new(dice.pick(scalars), dice));
        }
        let palette = [dice.pick(Scalar::ALL), dice.pick(Scalar::ALL)];
        let count = if dice.one_in(16) { 40 } else { 1 + dice.skewed(6) };
        let fields: Vec<_> = (0..count).map(|_| dice.pick(&palette)).collect();
        let (mut layout, is_union) = (Struct::new(&fields), dice.one_in(8));
        if is_union {
            layout.size = layout.align;
            layout.fields.iter_mut().for_each(|field| field.0 = 0);
        }
        let members = fields.into_iter().map(|scalar| Number::new(scalar, dice)).collect();
        Argument::Aggregate { layout, members, is_union }
    }

    /// The members that have a value, each with its index and offset.
    fn members(&self) -> Vec<(usize, u32, Number)> {
        let Argument::Aggregate { layout, members, is_union } = self else { return Vec::new() };
        let count = if *is_union { 1 } else { members.len() };
        (0..count).map(|index| (index, layout.fields[index].0, members[index])).collect()
    }

    fn c_type(&self) -> String {
        match self {
            Argument::Number(number) => number.c_type(),
            Argument::Aggregate { members, is_union, .. } => {
                let members =
                    members.iter().zip(0..).map(|(it, n)| format!("{} m{n}; ", it.c_type()));
                format!(
                    "{} {{ {}}}",
                    if *is_union { "union" } else { "struct" },
                    String::from_iter(members)
                )
            }
        }
    }

    fn c_value(&self, ty: &str) -> String {
        match self {
            Argument::Number(number) => format!("({ty}){}", number.literal()),
            _ => format!("({ty}){{ {} }}", list(self.members().iter().map(|it| it.2.literal()))),
        }
    }

    fn c_check(&self, name: &str) -> String {
        let differs =
            |place, number: Number| format!("  c_errors += {place} != {};\n", number.literal());
        match self {
            Argument::Number(number) => differs(name.into(), *number),
            _ => self
                .members()
                .into_iter()
                .map(|it| differs(format!("{name}.m{}", it.0), it.2))
                .collect(),
        }
    }

    fn cmm_type(&self) -> String {
        match self {
            Argument::Number(number) => number.cmm_type(),
            Argument::Aggregate { layout: Struct { size, align, fields }, .. } => {
                let fields =
                    list(fields.iter().map(|(offset, scalar)| format!("{offset}: {scalar}")));
                format!("struct({size}, {align}) {{ {fields} }}")
            }
        }
    }

    /// Declares a slot if it needs one.
    fn cmm_slot(&self, name: &str) -> String {
        let Argument::Aggregate { layout, .. } = self else { return String::new() };
        format!("  slot {name}[{}] align {}\n", layout.size, layout.align)
    }

    /// Gives `name` the value.
    fn cmm_fill(&self, name: &str) -> String {
        let store = |(_, at, it): (_, _, Number)| {
            format!("  {} = {}\n", it.cmm_memory(name, at), it.literal())
        };
        match self {
            Argument::Number(number) => format!("  let {name} = {}\n", number.cmm_value()),
            _ => self.members().into_iter().map(store).collect(),
        }
    }

    fn cmm_check(&self, name: &str) -> String {
        let differs = |place, it: Number| {
            format!("  if {place} != {} {{ i32[@c_errors] = 1 }}\n", it.literal())
        };
        match self {
            Argument::Number(number) => differs(name.into(), *number),
            _ => self
                .members()
                .into_iter()
                .map(|it| differs(it.2.cmm_memory(name, it.1), it.2))
                .collect(),
        }
    }
}

impl Case {
    fn new(index: usize, word: WordSize, dice: &mut Dice) -> Case {
        let most = if word == WordSize::Bits64 { 24 } else { 12 };
        let count = dice.skewed(most).max(dice.skewed(most));
        let fixed = (count > 0 && dice.one_in(5)).then(|| dice.range(1, count));
        let favourite = [dice.pick(Scalar::ALL)];
        let param = |position| match fixed {
            // `va_start` names the last fixed parameter, whose type must be a promoted one too.
            Some(fixed) if position + 1 >= fixed => {
                Argument::new(&[Scalar::I32, Scalar::I64, Scalar::F64], dice)
            }
            _ if dice.one_in(2) => Argument::new(&favourite, dice),
            _ => Argument::new(Scalar::ALL, dice),
        };
        let params = (0..count).map(param).collect();
        let result = (!dice.one_in(8)).then(|| Argument::new(Scalar::ALL, dice));
        Case { index, params, result, fixed }
    }

    fn signature(&self) -> String {
        let result =
            self.result.as_ref().map_or(String::new(), |it| format!(" -> {}", it.cmm_type()));
        let variadic = self.fixed.map(|fixed| (fixed, "...".to_string()));
        let mut params: Vec<_> = self.params.iter().map(Argument::cmm_type).collect();
        variadic.into_iter().for_each(|(at, ellipsis)| params.insert(at, ellipsis));
        format!("({}){result} c nogc", params.join(", "))
    }

    fn write_c(&self, c: &mut String) -> std::fmt::Result {
        let (index, fixed) = (self.index, self.fixed.unwrap_or(self.params.len()));
        let (ty, result_type) = (|position| format!("T{index}_{position}"), format!("R{index}"));
        for (position, param) in self.params.iter().enumerate() {
            writeln!(c, "typedef {} {};", param.c_type(), ty(position))?;
        }
        writeln!(
            c,
            "typedef {} {result_type};",
            self.result.as_ref().map_or("void".into(), Argument::c_type)
        )?;
        let named = (0..fixed).map(|position| format!("{} a{position}", ty(position)));
        let params = list(
            named
                .chain(self.fixed.map(|_| "...".into()))
                .chain((fixed == 0).then(|| "void".into())),
        );
        writeln!(c, "void ours_calls_{index}(void);\n{result_type} ours_{index}({params});")?;

        writeln!(c, "{result_type} c_{index}({params}) {{")?;
        if self.fixed.is_some() {
            writeln!(c, "  va_list rest; va_start(rest, a{});", fixed - 1)?;
            (fixed..self.params.len())
                .try_for_each(|n| writeln!(c, "  {0} a{n} = va_arg(rest, {0});", ty(n)))?;
            writeln!(c, "  va_end(rest);")?;
        }
        c.extend(self.params.iter().zip(0..).map(|(param, n)| param.c_check(&format!("a{n}"))));
        let result = self.result.as_ref().map_or(String::new(), |it| it.c_value(&result_type));
        writeln!(c, "  return {result};\n}}")?;

        if self.fixed.is_none() {
            writeln!(c, "__attribute__((noinline)) void c_calls_{index}(void) {{")?;
            (0..HELD).try_for_each(|n| writeln!(c, "  int held{n} = c_seed + {n};"))?;
            let args = list(self.params.iter().zip(0..).map(|(param, n)| param.c_value(&ty(n))));
            match &self.result {
                Some(result) => {
                    write!(c, "  {result_type} r = ours_{index}({args});\n{}", result.c_check("r"))?
                }
                None => writeln!(c, "  ours_{index}({args});")?,
            }
            (0..HELD).try_for_each(|n| writeln!(c, "  c_errors += held{n} != c_seed + {n};"))?;
            writeln!(c, "}}")?;
        }
        Ok(())
    }

    /// Both functions hold many values, so that they use the registers that a callee must keep.
    fn write_cmm(&self, cmm: &mut String) -> std::fmt::Result {
        let index = self.index;
        let names = || (0..).map(|position| format!("a{position}")).zip(&self.params);
        let hold: String =
            (0..HELD).map(|n| format!("  let held{n} = opaque(word({n}))\n")).collect();
        let release =
            (0..HELD).map(|n| format!("  if opaque(held{n}) != {n} {{ i32[@c_errors] = 1 }}\n"));
        let release = String::from_iter(release);
        let buffer =
            matches!(self.result, Some(Argument::Aggregate { .. })).then(|| "r".to_string());

        writeln!(cmm, "func ours_calls_{index}() c nogc {{\n{hold}")?;
        cmm.extend(names().map(|(name, param)| param.cmm_slot(&name) + &param.cmm_fill(&name)));
        let args = list(buffer.iter().cloned().chain(names().map(|pair| pair.0)));
        let (slot, check) =
            self.result.as_ref().map(|it| (it.cmm_slot("r"), it.cmm_check("r"))).unzip();
        let binding = if self.result.is_some() && buffer.is_none() { "let r = " } else { "" };
        writeln!(
            cmm,
            "{}  {binding}call[{}](@c_{index}, {args})",
            slot.unwrap_or_default(),
            self.signature()
        )?;
        writeln!(cmm, "{}{release}}}", check.unwrap_or_default())?;

        if self.fixed.is_none() {
            let params = list(names().map(|(name, param)| format!("{name}: {}", param.cmm_type())));
            let named = if buffer.is_some() { "r: " } else { "" };
            let result = self
                .result
                .as_ref()
                .map_or(String::new(), |it| format!("-> {named}{}", it.cmm_type()));
            writeln!(cmm, "func ours_{index}({params}) {result} c nogc {{\n{hold}")?;
            cmm.extend(names().map(|(name, param)| param.cmm_check(&name)));
            cmm.extend(self.result.iter().map(|result| result.cmm_fill("r")));
            writeln!(cmm, "{release}  return {}\n}}", if binding.is_empty() { "" } else { "r" })?;
        }
        Ok(())
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
