//! Damaged programs, which the verifier must refuse or the back end compile.

mod scribble;

pub use scribble::scribble;

use crate::dice::Dice;
use crate::generate::{self, Config};
use crate::oracle::{self, Finding};
use crate::testbed::{self, Room};
use tamarack::ir::{BinaryOp, Cond, Conversion, Module, Type, UnaryOp, reduce, text};
use tamarack::{Opt, Target};

/// Damage can make an endless loop.
const FUEL: u64 = 20_000;

/// Generates and damages a program. Says whether it was still valid.
pub fn check(target: &Target, dice: &mut Dice) -> Result<bool, Finding> {
    let config =
        Config::for_abi(target.word(), &target.reference_abi(), Room::of(target).c_tail_words);
    let printed = generate::program(&config, dice).to_string();
    check_text(target, &mutate(&printed, dice), dice.pick(Opt::ALL))
}

/// Gives any text to the parser, and what that accepts to the interpreter and the compiler. They
/// may all refuse it, but none may panic. Says whether the parser accepted it.
pub fn check_text(target: &Target, source: &str, opt: Opt) -> Result<bool, Finding> {
    let Some(module) =
        oracle::guarded(|| Ok(text::parse(target.word(), "input.cmm", source).ok()))?
    else {
        return Ok(false);
    };
    check_module(target, module, opt).map(|()| true)
}

/// Gives any module to the interpreter and the compiler, which may refuse it but not panic.
pub fn check_module(target: &Target, module: Module, opt: Opt) -> Result<(), Finding> {
    let panic = |module: &Module| {
        let interpreted =
            oracle::guarded(|| oracle::digest_within(module, generate::ENTRY, 0, FUEL)).err();
        let compiled = testbed::compile(target, target.reference_abi(), module.clone(), opt).err();
        interpreted.into_iter().chain(compiled).find(|finding| finding.starts_with(oracle::PANIC))
    };
    let Some(finding) = panic(&module) else { return Ok(()) };
    let small = reduce(module, |candidate| panic(candidate).is_some());
    Err(format!("{}, {opt}: {finding}\n{small}", target.triple()))
}

/// Changes a few words or lines of `text`.
fn mutate(text: &str, dice: &mut Dice) -> String {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    for _ in 0..dice.range(1, 3) {
        if lines.is_empty() {
            break;
        }
        let at = dice.below(lines.len());
        let near = (at + dice.below(24)).saturating_sub(16).min(lines.len() - 1);
        match dice.below(10) {
            0..=6 => lines[at] = replace_word(&lines[at], &lines[near], dice),
            7 => lines.swap(at, near),
            8 => lines.insert(near, lines[at].clone()),
            _ => drop(lines.remove(at)),
        }
    }
    lines.join("\n")
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Replaces a word by another of its kind.
fn replace_word(line: &str, neighbour: &str, dice: &mut Dice) -> String {
    let is_keyword = |word: &&str| matches!(*word, "let" | "block" | "func" | "local");
    let Some(old) = dice.pick_among(words(line).filter(|word| !is_keyword(word))) else {
        return line.into();
    };
    let families: [Vec<&str>; 7] = [
        Type::ALL.iter().map(|it| it.name()).collect(),
        UnaryOp::ALL.iter().map(|it| it.name()).chain(["opaque"]).collect(),
        BinaryOp::ALL.iter().map(|it| it.name()).chain(["offset", "alloc"]).collect(),
        Cond::ALL.iter().map(|it| it.name()).collect(),
        Conversion::ALL.iter().map(|it| it.name()).collect(),
        vec!["c", "preserving", "nogc", "managed", "inline", "noinline", "cold"],
        vec!["immutable", "volatile", "unaligned"],
    ];
    let new = match families.iter().find(|family| family.contains(&old)) {
        Some(family) => dice.pick(family).to_string(),
        None if old.starts_with(|c: char| c.is_ascii_digit()) => {
            dice.integer(33).unsigned_abs().to_string()
        }
        None => {
            let alike = words(neighbour).filter(|word| word[..1] == old[..1] && !is_keyword(word));
            dice.pick_among(alike).unwrap_or(old).to_string()
        }
    };
    let start = old.as_ptr().addr() - line.as_ptr().addr();
    format!("{}{new}{}", &line[..start], &line[start + old.len()..])
}
