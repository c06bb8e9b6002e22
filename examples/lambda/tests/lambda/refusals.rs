//! Sources that do not compile, and ones that only just do.

use lambda::{Error, MAX_DEPTH, Options, Strategy, zenc};
use tamarack::ir::WordSize;

fn compile(source: &str, strategy: Strategy) -> Result<(), Error> {
    lambda::compile(source, WordSize::Bits32, Options { strategy, normalize: false }).map(drop)
}

#[test]
fn faults_name_their_place_and_cause() {
    let cases = [
        ("1 + nothing", "nothing", "`nothing` is not defined"),
        ("(1 ]", "]", "expected `)`"),
        ("-- one\r1", "", "a line must end with LF or CRLF, not with CR alone"),
        ("f = 1\nf = 2", "f", "`f` is defined twice"),
        ("case 1 { Nill -> 0 }", "Nill", "`Nill` is not a constructor"),
        ("case 1 { Cons x -> 0 }", "Cons", "`Cons` has 2 fields, not 1"),
        (
            "case 1 { Nil -> 0; True -> 1 }",
            "True",
            "this pattern is of another type than the first",
        ),
        ("_exit 1", "_exit", "`_exit` is not defined"),
        ("main = sleepMs 'a' Done", "'a'", "argument 1 of `sleepMs` must be u32"),
        ("main = sleepMs 1 Done 2", "2", "`sleepMs` takes 1 argument and a resumption"),
        ("foreign export f : () -> u8", "f", "`f` is exported, but has no definition"),
        (
            "foreign import f : (void) -> u8",
            "f",
            "`f` has a void parameter: write `()` for no parameters",
        ),
    ];
    for (source, place, cause) in cases {
        match compile(source, Strategy::Compiled) {
            Err(Error::Source { span, message }) => {
                assert_eq!((&source[span], &*message), (place, cause))
            }
            other => panic!("{source}: {other:?}"),
        }
    }
}

#[test]
fn depth_has_a_limit_and_no_other() {
    let nested = |depth: usize| format!("\\f x. {}x{}", "f (".repeat(depth), ")".repeat(depth));
    for strategy in [Strategy::Compiled, Strategy::Bubs] {
        compile(&nested(MAX_DEPTH - 10), strategy).unwrap();
    }
    for source in [nested(MAX_DEPTH), "1+".repeat(MAX_DEPTH) + "1", "[".repeat(2 * MAX_DEPTH)] {
        assert!(
            compile(&source, Strategy::Bubs).unwrap_err().to_string().contains("nest more than")
        );
    }
}

#[test]
fn damaged_sources_compile_or_are_refused() {
    let mut random = fastrand::Rng::with_seed(5);
    let sources = [include_str!("../../programs/threads.lam"), include_str!("library.lam")];
    for round in 0..150 {
        let mut words: Vec<&str> = sources[round % 2].split_inclusive([' ', '\n']).collect();
        let (from, to) = (random.usize(..words.len()), random.usize(..words.len()));
        words[to] = words[from];
        let strategy = if random.bool() { Strategy::Compiled } else { Strategy::Bubs };
        let result = compile(&words.concat(), strategy);
        assert!(
            matches!(result, Ok(()) | Err(Error::Source { .. })),
            "{result:?}: {}",
            words.concat()
        );
    }
}

#[test]
fn any_name_has_a_reversible_symbol() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..2000 {
        let character = |_| if random.bool() { random.char('\0'..='~') } else { random.char(..) };
        let name: String = (0..6).map(character).collect();
        let symbol = zenc::encode(&name);
        assert!(
            symbol.starts_with(char::is_alphabetic)
                && symbol.bytes().all(|c| c.is_ascii_alphanumeric())
        );
        assert_eq!(zenc::decode(&symbol), Some(name));
    }
}
