//! Small changes to a printed module.

use crate::dice::Dice;
use tamarack::ir::{BinaryOp, Cond, Conversion, Type, UnaryOp};

/// Changes a few words or lines of `text`.
pub fn mutate(text: &str, dice: &mut Dice) -> String {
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
