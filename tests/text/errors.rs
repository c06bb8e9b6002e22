//! What the parser refuses, and where it points.

use crate::{TOUR, parse};
use tamarack::ir::text::{self, Cause, Parser};
use tamarack::ir::{WordSize, limits};

const WORD: WordSize = WordSize::Bits32;

/// Checks that the part of `marked` between `«` and `»` gets an error that says `message`.
#[track_caller]
fn refuses(marked: &str, message: &str) {
    let span = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
    let source = marked.replace(['«', '»'], "");
    let error = text::parse(WORD, "test.cmm", &source).expect_err(marked);
    assert!(error.cause.to_string().contains(message), "{marked}: {error}");
    assert_eq!(&source[error.span.clone()], &source[span.clone()], "{marked}: {error}");
    assert_eq!(error.span, span, "{marked}: {error}");
}

#[track_caller]
fn refuses_body(body: &str, message: &str) {
    refuses(&format!("func g(x: i32) {{}}\nfunc f(i: i32, w: word, v: val) {{ {body} }}"), message);
}

#[test]
fn bad_tokens() {
    refuses("const A = 1 «€»", "the character '€'");
    refuses("const A = «\"open»\nconst B = \"\"", "not closed");
    refuses(r#"const A = «"\q"»"#, "the escapes are");
    refuses("const A = «12ab»", "not an integer");
    refuses("const A = «0x1_0000_0000_0000_0000»", "up to 64 bits");
    refuses("const A = «1.5x»", "not a number");
    refuses("const A = «'ab'»", "one character");
    refuses("const A = «@\"\"»", "cannot be empty");
}

#[test]
fn bad_declarations() {
    refuses("«fn» f() {}", "expected `func`, `extern`");
    refuses("func f() «{» if 1 { }", "never closed");
    refuses("func f() {}\ndata «f» {}", "`f` is defined twice");
    refuses("const «WORD» = 3", "defined twice");
    refuses("func f(a: i32, «a»: i32) {}", "defined twice");
    refuses("extern func f(i32)\nfunc «f»(a: i64) {}", "two different signatures");
    refuses("func f() c «preserving» {}", "only one convention");
    refuses("func f(a: «Pair») {}", "no type named `Pair`");
    refuses("func «f»(a: u8) {}", "only C functions");
    refuses("func f() -> «struct { i8 }» c {}", "has a name");
    refuses("type T = «struct { i64[3000]» }", "too large");
    refuses("const A = «1 / (WORD - 4)»", "divides by zero");
    refuses("const A = «-1 >>u 1»", "needs a type");
    refuses("const A = «1 << 200»", "overflows");
    refuses("const A = «word[0]»", "must be a constant");
    refuses("data d { i8 «256» }", "256 does not fit in i8");
    refuses("data d { i32 «d» }", "type i32, found one of type word");
    refuses("data d align «3» {}", "power of two");
    refuses("readonly data «d» { roots { word 1 } }", "read-only");
    refuses("data «d» { zeros 1 << 40 }", "larger than 1 GiB");
}

#[test]
fn bad_statements() {
    refuses_body("let a = «b»", "no value named `b`");
    refuses_body("{ let a = 1 }\n let b = «a»", "no value named `a`");
    refuses_body("«h»()", "no function or operation named `h`");
    refuses_body("«i» = 1", "not declared with `var`");
    refuses_body("let a = 1 «let» b = 2", "the end of the statement");
    refuses_body("let a = i + «w»", "type i32, found one of type word");
    refuses_body("let a = w + «0x1_0000_0000»", "does not fit in word");
    refuses_body("let a = «g(1)»", "yields no value");
    refuses_body("let a = «zext(i)»", "type is not known");
    refuses_body("let a = 1 < w «<» 3", "do not chain");
    refuses_body("let a, b = «i»", "expected 2 values, found 1");
    refuses_body("«g(1, 2)»", "expected 1 value, found 2");
    refuses_body("«add(i)»", "expected 2 values, found 1");
    refuses_body("return «1»", "expected 0 values");
    refuses_body("if «v» { }", "must be an integer");
    refuses_body("«break»", "no loop");
    refuses_body("catch a { }\n exit «a»", "no block or open `catch`");
    refuses_body("switch i { case -1 { } case «0xffffffff» { } }", "two cases for -1");
    refuses_body("if i { «block» b: }", "only at the top level");
    refuses_body("var «a»: i32\n if w { a = 1 }\n g(a)", "never assigns it");
    refuses("func f(w: word) -> word { if w { return 1 } «}»", "reaches the end");
}

#[test]
fn broken_rules_point_at_their_instruction() {
    refuses_body("let a = v + 8\n poll()\n let b = 1 + «word[a]»", "live across a safepoint");
    refuses_body("let a = «trunc.i64(i)»", "`trunc`: it does not convert");
    refuses_body("let a = «v * v»", "`mul`: operand 1 must be an integer");
    refuses_body("try { «tail_call g(1)» } catch e { }", "while a handler");
    refuses_body("«call[(i64)](g, 1)»", "differs from the definition of `g`");
    refuses_body("«jump a»\n block a under a:", "only `try` opens one");
    refuses("func f() nogc { let a = «alloc(1)» }", "the function is nogc");
}

#[test]
fn errors_name_their_file_line_and_column() {
    let second = "\u{feff}// é\r\nfunc f() {\r\n\tlet a = \"é\" + B\r\n}";
    let error = Parser::new(WORD).source("a.cmm", "const A = 1").source("b.cmm", second).parse();
    assert_eq!(error.unwrap_err().to_string(), "b.cmm:3:16: there is no value named `B`");
}

#[test]
fn files_as_people_save_them() {
    let saved = format!("\u{feff}{}", TOUR.trim_end().replace('\n', "\r\n").replace("    ", "\t"));
    assert_eq!(parse(WORD, &saved).to_string(), parse(WORD, TOUR).to_string());
}

#[test]
fn nesting_is_limited() {
    let expressions =
        [("(", ")"), ("-", ""), ("f(", ")"), ("word[", "]"), ("neg(", ")"), ("word(", ")")];
    let expressions = expressions.map(|(open, close)| ("return ", open, "x", close));
    let statements = ["if x {", "loop {", "{", "catch a {"].map(|open| ("", open, "", "}"));
    for (start, open, middle, close) in expressions.into_iter().chain(statements) {
        let source = |depth: u32| {
            let (open, close) = (open.repeat(depth as usize), close.repeat(depth as usize));
            format!("func f(x: word) -> word {{ {start}{open}{middle}{close}\n return x }}")
        };
        parse(WORD, &source(limits::NESTING - 2));
        assert_eq!(text::parse(WORD, "", &source(100_000)).unwrap_err().cause, Cause::TooDeep);
    }
    let structs = format!("type T = {}", "struct {".repeat(100_000));
    assert_eq!(text::parse(WORD, "", &structs).unwrap_err().cause, Cause::TooDeep);
}

#[test]
fn chains_are_not_nesting() {
    let chain = |link: &str| link.repeat(5000);
    let (sum, all, arms) = (chain(" + x"), chain(" && x"), chain(" else if x { }"));
    let calls = chain(" from \"f\":1:1");
    parse(WORD, &format!("func f(x: word) {{ at \"f\":1:1{calls}\n if x{sum}{all} {{ }}{arms} }}"));
}

/// Half-typed sources: the tour with one word dropped, or put in the place of another.
#[test]
fn damaged_sources_never_panic() {
    let words: Vec<_> = TOUR.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
    for (index, _) in words.iter().enumerate().filter(|(_, word)| !word.trim().is_empty()) {
        for replacement in ["", words[index * 7919 % words.len()]] {
            let source = [&words[..index], &[replacement], &words[index + 1..]].concat().concat();
            match text::parse(WORD, "", &source) {
                Ok(module) => drop(crate::reparse(&module)),
                Err(error) => assert!(source.get(error.span).is_some()),
            }
        }
    }
}
