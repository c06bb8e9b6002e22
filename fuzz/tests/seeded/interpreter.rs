//! The interpreter's interface to its host. The file tests cover what programs do.

use tamarack::ir::interpret::reference::{self, Streams};
use tamarack::ir::interpret::{Fault, Interpreter, Options, Outcome, Reply};
use tamarack::ir::{Callee, Module, Signature, State, Type, WordSize, text};
use tamarack::runtime;

fn parse(source: &str) -> Module {
    let mut parser = text::Parser::new(WordSize::Bits32);
    parser.source("the runtime", runtime::DECLARATIONS).source("test.cmm", source);
    parser.record_positions(true).parse().unwrap()
}

/// The status, the output and the errors of a whole program.
fn run(source: &str, options: Options) -> (i32, String, String) {
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let streams = Streams { input: &mut &b"input"[..], output: &mut output, errors: &mut errors };
    let status = reference::run(parse(source), options, &[b"name", b"argument"], streams).unwrap();
    (status, String::from_utf8(output).unwrap(), String::from_utf8(errors).unwrap())
}

#[test]
fn host_functions_return_raise_exit_and_hand_over() {
    let module = parse(
        "extern func host(word) -> word
         func twice(x: word) -> word { return 2 * x }
         func main(x: word) -> word { try { return host(x) + 1 } catch e { return -to_int(e) } }",
    );
    let mut interpreter = Interpreter::new(&module, Options::default()).unwrap();
    let host = Callee::new("host", Signature::new(&[Type::Word], &[Type::Word]));
    interpreter.define(host, |memory, args| match args[0].bits() {
        0 => Ok(Outcome::returned(0x1_0000_0007).into()),
        1 => Ok(Outcome::Raised(5.into()).into()),
        2 => Ok(Outcome::Exited(3).into()),
        3 => Ok(Reply::TailCall(memory.address("twice").unwrap(), args.to_vec())),
        _ => Ok(Outcome::Returned(Vec::new()).into()),
    });
    let mut call = |x: i64| interpreter.call("main", &[x.into()]).map_err(|error| error.fault);
    assert_eq!(call(0), Ok(Outcome::returned(8)));
    assert_eq!(call(1), Ok(Outcome::returned(-5)));
    assert_eq!(call(2), Ok(Outcome::Exited(3)));
    assert_eq!(call(4), Err(Fault::Arity { expected: 1, found: 0 }));
    assert_eq!(call(3), Ok(Outcome::returned(7)));
}

#[test]
fn an_error_names_the_function_instruction_and_position() {
    let module = parse("func f(p: word) -> word {\n    return word[p]\n}");
    let mut interpreter = Interpreter::new(&module, Options::default()).unwrap();
    let error = interpreter.call("f", &[0.into()]).unwrap_err().to_string();
    assert!(
        error.starts_with("test.cmm:2:") && error.contains("in function `f`, at v1 (`load`)"),
        "{error}"
    );
    assert_eq!(
        interpreter.call("f", &[]).unwrap_err().fault,
        Fault::Arity { expected: 1, found: 0 }
    );
    assert_eq!(interpreter.call("g", &[]).unwrap_err().fault, Fault::UndefinedSymbol("g".into()));
}

#[test]
fn depth_needs_no_rust_stack_and_tail_calls_need_no_depth() {
    let module = parse(
        "func deep(n: word) -> word { if n == 0 { return 0 }; return deep(n - 1) + 1 }
         func flat(n: word) -> word { slot s[64]; if n == 0 { return 0 }; tail_call flat(n - 1) }",
    );
    let mut options = Options::default();
    options.max_depth = 50_001;
    let mut interpreter = Interpreter::new(&module, options).unwrap();
    let mut call = |name, n: i64| interpreter.call(name, &[n.into()]).map_err(|error| error.fault);
    assert_eq!(call("deep", 50_000), Ok(Outcome::returned(50_000)));
    assert_eq!(call("deep", 50_001), Err(Fault::StackOverflow));
    assert_eq!(call("flat", 60_000), Ok(Outcome::returned(0)));
}

#[test]
fn a_c_function_restores_only_pinned_variables() {
    let module = parse(
        "func sets() c { set_state(0, 10); set_state(1, 20) }
         func main() -> word { set_state(0, 1); set_state(1, 2); sets(); return state(0) + state(1) }",
    );
    let mut options = Options::default();
    options.pinned.push(State::User(0));
    let outcome = Interpreter::new(&module, options).unwrap().call("main", &[]);
    assert_eq!(outcome, Ok(Outcome::returned(21)));
}

#[test]
fn the_seed_picks_addresses_and_nans() {
    let module = parse("func f(x: f32) -> (word, i32) { return f, bitcast.i32(x / x) }");
    let [first, second] = [0, 1].map(|seed| {
        let mut options = Options::default();
        options.seed = seed;
        match Interpreter::new(&module, options).unwrap().call("f", &[0.into()]) {
            Ok(Outcome::Returned(results)) => results,
            other => panic!("{other:?}"),
        }
    });
    assert!(first[0] != second[0] && first[1] != second[1]);
}

#[test]
fn a_program_has_its_streams_and_arguments() {
    let source = "func tamarack_main() -> word {
        let buffer = tamarack_reserve(16)
        tamarack_write(1, buffer, tamarack_read(0, buffer, 16))
        tamarack_write(2, tamarack_argument(1), 9)
        return tamarack_argument_count()
    }";
    assert_eq!(run(source, reference::options()), (2, "input".into(), "argument\0".into()));
}

#[test]
fn garbage_does_not_fill_a_small_heap_but_live_data_does() {
    let source = |kept| {
        format!(
            "func tamarack_main() -> word {{
                var list = val(1); var n = 5000
                while n {{ list = alloc(1 << 10, {kept}); n -= 1 }}
                raise list
            }}"
        )
    };
    let mut options = reference::options();
    options.heap_bytes = 8 << 10;
    let ending = |kept| run(&source(kept), options.clone()).2;
    assert_eq!(ending("val(1)"), "Fatal error: uncaught exception\n");
    assert_eq!(ending("list"), "Fatal error: out of memory\n");
}
