//! The compiler that `docs/tutorial.md` explains: a tiny Lisp with a collector and tail calls.

use clap::Parser;
use std::process::ExitCode;
use tamarack::abi::layout::{header, immediate};
use tamarack::ir::{Builder, Callee, Cond, Module, Signature, Type::Val, Value};
use tamarack::runtime;
use tamarack_cli::{CompileArgs, Driver, Error, OutputArgs};

enum Expr {
    Number(i64),
    /// The function's parameter with this index.
    Param(usize),
    Add(&'static Expr, &'static Expr),
    Pair(&'static Expr, &'static Expr),
    /// The field of a pair with this index.
    Field(&'static Expr, i32),
    IfZero(&'static Expr, &'static Expr, &'static Expr),
    Call(&'static str, &'static [Expr]),
}
use Expr::*;

/// Each function's name, number of parameters and body. A list is a pair, or 0 at its end.
#[rustfmt::skip]
const PROGRAM: [(&str, usize, Expr); 4] = [
    // (define (ones n list) (if (zero? n) list (ones (+ n -1) (pair 1 list))))
    ("ones", 2, IfZero(&Param(0), &Param(1),
        &Call("ones", &[ONE_LESS, Pair(&Number(1), &Param(1))]))),
    // (define (sum list total) (if (zero? list) total (sum (rest list) (+ total (first list)))))
    ("sum", 2, IfZero(&Param(0), &Param(1),
        &Call("sum", &[Field(&Param(0), 1), Add(&Param(1), &Field(&Param(0), 0))]))),
    // (define (churn n last) (if (zero? n) last (churn (+ n -1) (sum (ones 42 0) 0))))
    ("churn", 2, IfZero(&Param(0), &Param(1),
        &Call("churn", &[ONE_LESS, Call("sum", &[FORTY_TWO_ONES, Number(0)])]))),
    ("start", 0, Call("churn", &[Number(100_000), Number(0)])),
];
const FORTY_TWO_ONES: Expr = Call("ones", &[Number(42), Number(0)]);
const ONE_LESS: Expr = Add(&Param(0), &Number(-1));

fn callee(name: &str, arity: usize) -> Callee {
    Callee::new(name, Signature::new(&vec![Val; arity], &[Val]))
}

fn value(b: &mut Builder, expr: &Expr) -> Value {
    match *expr {
        Number(n) => b.val(immediate(n)),
        Param(index) => b.param(index),
        Add(x, y) => {
            let (x, y) = (value(b, x), value(b, y));
            let (x, y) = (b.to_int(x), b.to_int(y));
            let sum = b.add(x, y);
            let tagged = b.sub(sum, 1);
            b.immediate(tagged)
        }
        Pair(first, rest) => {
            let fields = [b.word(header(2, 0)), value(b, first), value(b, rest)];
            b.alloc(&fields)
        }
        Field(pair, index) => {
            let pair = value(b, pair);
            b.load(Val, pair, index * b.word_bytes())
        }
        IfZero(test, then, otherwise) => {
            let test = is_zero(b, test);
            b.if_else(test, &[Val], |b| [value(b, then)], |b| [value(b, otherwise)])[0]
        }
        Call(name, args) => {
            let args: Vec<_> = args.iter().map(|arg| value(b, arg)).collect();
            b.call(&callee(name, args.len()), &args)[0]
        }
    }
}

fn is_zero(b: &mut Builder, expr: &Expr) -> Value {
    let tested = value(b, expr);
    b.compare(Cond::Eq, tested, immediate(0))
}

fn tail(b: &mut Builder, expr: &Expr) {
    match *expr {
        IfZero(test, then, otherwise) => {
            let test = is_zero(b, test);
            b.if_then(test, |b| tail(b, then));
            tail(b, otherwise);
        }
        Call(name, args) => {
            let args: Vec<_> = args.iter().map(|arg| value(b, arg)).collect();
            b.tail_call(&callee(name, args.len()), &args);
        }
        _ => {
            let result = value(b, expr);
            b.ret(&[result]);
        }
    }
}

fn translate(driver: &Driver) -> Result<Module, Error> {
    let mut module = Module::new(driver.target().word());
    for (name, arity, body) in &PROGRAM {
        let mut b = module.builder(*name, callee(name, *arity).signature);
        tail(&mut b, body);
        module.add_function(b.finish()?)?;
    }

    let entry = runtime::main();
    let mut b = module.builder(entry.symbol, entry.signature);
    let result = b.call(&callee("start", 0), &[])[0];
    let tagged = b.to_int(result);
    let status = b.sshr(tagged, 1);
    b.ret(&[status]);
    module.add_function(b.finish()?)?;
    Ok(module)
}

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    compile: CompileArgs,
    #[command(flatten)]
    output: OutputArgs,
}

fn execute(command: &Command) -> Result<u8, Error> {
    let driver = Driver::new(&command.compile)?;
    let module = translate(&driver)?;
    match command.output.emit {
        None => driver.run(module, &["tiny".into()]),
        Some(_) => driver.build(module, &["tiny"], &command.output).map(|()| 0),
    }
}

fn main() -> ExitCode {
    tamarack_cli::finish(execute(&Command::parse()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tiny(arguments: &[&str]) -> u8 {
        execute(&Command::parse_from([&["tiny"], arguments].concat())).unwrap()
    }

    #[test]
    fn it_runs_in_a_small_heap_here_and_on_a_microcontroller() {
        assert_eq!(tiny(&["--heap", "32K"]), 42);
        assert_eq!(tiny(&["--target", "thumbv6m-none-eabi"]), 42);
    }

    #[test]
    fn it_builds_a_pico_image() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("tiny.uf2");
        assert_eq!(tiny(&["--board", "pico", "--emit", "uf2", "-o", path.to_str().unwrap()]), 0);
        assert!(std::fs::read(path).unwrap().starts_with(b"UF2\n"));
    }

    #[test]
    fn the_tutorial_quotes_this_file() {
        let blocks = include_str!("../../docs/tutorial.md").split("```rust\n").skip(1);
        let quotes: Vec<_> = blocks.map(|rest| rest.split("```").next().unwrap()).collect();
        let unindented = |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
        let source = unindented(include_str!("tutorial.rs"));
        assert!(quotes.len() > 4);
        for quote in quotes {
            assert!(source.contains(&unindented(quote)), "the example lacks:\n{quote}");
        }
    }
}
