//! The operators and library functions that generated programs use.

use crate::scope::Integers;
use crate::types::Container::{Array, Lazy, List, Option, Ref};
use crate::types::Type::{self, Bool, Bytes, Char, Float, Int, Parameter, String, Unit};

#[derive(Clone)]
pub struct Operation {
    /// Text with a `$` for each operand.
    pub template: std::string::String,
    pub operands: Vec<Type>,
    pub result: Type,
}

impl Operation {
    /// Whether it neither assigns nor calls a function of the program.
    pub fn is_calm(&self) -> bool {
        let runs_code = |ty: &Type| matches!(ty, Type::Function(..) | Type::Of(Lazy, _));
        self.result != Unit && !self.operands.iter().any(runs_code)
    }
}

/// Templates that share their operand and result types.
type Row<'a> = (&'a [Type], Type, &'a [&'a str]);

fn expand(rows: &[Row]) -> Vec<Operation> {
    let operations = rows.iter().flat_map(|(operands, result, templates)| {
        templates.iter().map(|template| Operation {
            template: template.to_string(),
            operands: operands.to_vec(),
            result: result.clone(),
        })
    });
    operations.collect()
}

pub fn operations(integers: Integers) -> Vec<Operation> {
    // These weigh more, as they do in real programs.
    let arithmetic = arithmetic(integers);
    [arithmetic.clone(), arithmetic.clone(), arithmetic, text(), containers()].concat()
}

#[rustfmt::skip]
fn arithmetic(integers: Integers) -> Vec<Operation> {
    let mut overflowing = expand(&[
        (&[Int, Int], Int, &["$ + $", "$ - $", "$ * $", "$ lsl ($ land 15)", "$ lsr ($ land 7)", "( + ) $ $"]),
        (&[Int], Int, &["- $", "succ $", "pred $", "abs $", "$ * 10", "$ + 1000", "$ lsl 3"]),
    ]);
    if integers == Integers::Narrow {
        for operation in &mut overflowing {
            operation.template = format!("(({}) land 0xfffff) - 0x80000", operation.template);
        }
    }
    let exact = expand(&[
        (&[Int, Int], Int, &[
            "$ land $", "$ lor $", "$ lxor $", "$ asr ($ land 15)", "$ / ($ lor 1)", "$ mod ($ lor 1)", "$ / $",
        ]),
        (&[Int], Int, &["lnot $", "$ / 7", "$ / -4", "$ mod 10", "$ mod 8", "$ asr 2"]),
        (&[Float], Int, &["small_truncate $"]),
        (&[Float, Float], Float, &["$ +. $", "$ -. $", "$ *. $", "$ /. $", "mod_float $ $"]),
        (&[Float], Float, &["-. $", "abs_float $", "sqrt $", "floor $", "ceil $"]),
        (&[Int], Float, &["float $"]),
        (&[Bool, Bool], Bool, &["$ && $", "$ || $"]),
        (&[Bool], Bool, &["not $"]),
        (&[Int, Int], Bool, &["$ < $", "$ = $", "$ >= $", "$ != $"]),
        (&[Float, Float], Bool, &["$ < $", "$ <> $", "$ >= $"]),
        (&[Parameter, Parameter], Bool, &["$ = $", "$ <> $", "$ < $", "$ <= $", "$ > $", "$ >= $"]),
        (&[Parameter, Parameter], Int, &["compare $ $"]),
    ]);
    [overflowing, exact].concat()
}

#[rustfmt::skip]
fn text() -> Vec<Operation> {
    expand(&[
        (&[String, String], String, &["short_string ($ ^ $)"]),
        (&[List.of(String)], String, &["short_string (String.concat \"-\" $)", "short_string (buffered $)"]),
        (&[String], String, &["String.uppercase_ascii $", "String.trim $", "short_string (String.escaped $)"]),
        (&[String, Int], String, &["String.sub $ ($ land 1) 2"]),
        (&[String], Int, &["String.length $", "Hashtbl.hash $"]),
        (&[String, Int], Char, &["$.[$ land 1]"]),
        (&[Int], Char, &["Char.chr ($ land 255)"]),
        (&[Char], Int, &["Char.code $"]),
        (&[Int], String, &["string_of_int $", "Printf.sprintf \"%+6d\" $", "Printf.sprintf \"%#06x\" ($ land 4095)"]),
        (&[Float], String, &["string_of_float (unsigned_nan $)", "Printf.sprintf \"%-9.2e\" (unsigned_nan $)"]),
        (&[Char, Bool], String, &["Printf.sprintf \"%c%%%b\" $ $"]),
        (&[Int, String], Unit, &["Printf.printf \"<%d %5s>\" $ (String.escaped $)"]),
        (&[Int], Type::function(&[Int], Unit), &["Printf.printf \"<%d,%03d>\" $"]),
        (&[Bytes], String, &["Bytes.to_string $"]),
        (&[Bytes, Int], Char, &["Bytes.get $ ($ land 1)"]),
        (&[Bytes, Int, Char], Unit, &["Bytes.set $ ($ land 1) $"]),
    ])
}

#[rustfmt::skip]
fn containers() -> Vec<Operation> {
    let a = || Parameter;
    let (list, array, cell) = (|| List.of(a()), || Array.of(a()), || Ref.of(a()));
    let function = Type::function;
    expand(&[
        (&[a(), a()], a(), &["min $ $", "max $ $"]),
        (&[Option.of(a()), a()], a(), &["$ |? $", "Extra.(either (Right $) $)", "let open Extra in second $ $"]),
        (&[a()], Unit, &["ignore $"]),
        (&[a()], a(), &["begin $ [@ignored 1] end", "same $"]),
        (&[Lazy.of(a())], a(), &["match $ with lazy forced -> forced"]),
        (&[List.of(Type::Tuple(vec![a(), Int])), a()], List.of(Int), &["Hashtbl.find_all (table_of $) $"]),
        (&[a(), function(&[a()], Int)], Int, &["$ |> $"]),
        (&[function(&[Float], a()), Float], a(), &["$ @@ $"]),
        (&[Bool], Unit, &["assert ($ || !fuel land 7 <> 0)"]),
        (&[cell(), a()], Unit, &["$ := $"]),
        (&[cell(), cell()], Bool, &["$ == $"]),
        (&[Ref.of(Int)], Unit, &["incr $", "decr $"]),
        (&[a(), list()], list(), &["short_list ($ :: $)"]),
        (&[list(), list()], list(), &["short_list ($ @ $)"]),
        (&[list()], list(), &["List.rev $", "List.sort compare $", "List.sort_uniq compare $"]),
        (&[list()], Int, &["List.length $"]),
        (&[a(), list()], Bool, &["List.mem $ $"]),
        (&[list(), Int], Option.of(a()), &["List.nth_opt $ ($ land 3)"]),
        (&[function(&[Int], a()), List.of(Int)], list(), &["List.map $ $", "List.rev_map $ $"]),
        (&[function(&[a()], Bool), list()], list(), &["List.filter $ $"]),
        (&[function(&[a(), a()], Int), list()], list(), &["List.stable_sort $ $"]),
        (&[function(&[a()], Unit), list()], Unit, &["List.iter $ $"]),
        (&[function(&[a(), Int], a()), a(), List.of(Int)], a(), &["List.fold_left $ $ $"]),
        (&[function(&[Float, a()], a()), Array.of(Float), a()], a(), &["Array.fold_right $ $ $"]),
        (&[Int, a()], array(), &["Array.make (1 + $ land 3) $"]),
        (&[function(&[Int], a())], array(), &["Array.init 3 $"]),
        (&[function(&[a()], a()), array()], array(), &["Array.map $ $"]),
        (&[array(), array()], array(), &["short_array (Array.append $ $)"]),
        (&[list()], array(), &["Array.of_list $"]),
        (&[array()], list(), &["Array.to_list $"]),
        (&[array()], Int, &["Array.length $"]),
        (&[array()], Unit, &["Array.sort compare $"]),
        (&[array(), Int, a()], Unit, &["$.($ land 1) <- $"]),
    ])
}
