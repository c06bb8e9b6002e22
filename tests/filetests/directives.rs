//! Reading what a file test asks for.

use std::path::Path;
use tamarack::ir::WordSize;
use tamarack::{Target, isa};

#[derive(Clone, Default)]
pub struct File {
    pub name: String,
    pub source: String,
    pub runs: Vec<Run>,
    /// Each message, with the source that follows it.
    pub errors: Vec<(String, String)>,
    pub stress: bool,
    pub polls_in_loops: bool,
    /// Where it runs, if not on its target's first board.
    pub board: Option<&'static str>,
}

#[derive(Clone)]
pub struct Run {
    /// The directive's place and text.
    pub origin: String,
    pub function: String,
    pub args: Vec<String>,
    pub ending: Ending,
    only: Vec<String>,
}

#[derive(Clone)]
pub enum Ending {
    Returns(Vec<String>),
    Raises(String),
    Traps,
    /// The interpreter stops it with an error that contains this text.
    Faults(String),
}

impl File {
    pub fn read(name: &str, path: &Path) -> Result<File, String> {
        let source = std::fs::read_to_string(path).map_err(|error| error.to_string())?;
        let mut file = File { name: name.into(), ..File::default() };
        for (line, number) in source.lines().zip(1..) {
            if let Some((_, section)) = file.errors.last_mut() {
                section.extend([line, "\n"]);
            }
            let Some(comment) = line.strip_prefix("// ") else { continue };
            let (head, rest) = comment.split_once(": ").unwrap_or((comment, ""));
            match head.split(' ').collect::<Vec<_>>()[..] {
                ["stress"] => file.stress = true,
                ["polls", "in", "loops"] => file.polls_in_loops = true,
                ["error"] => file.errors.push((rest.into(), String::new())),
                ["run", ref only @ ..] => {
                    let origin = format!("{name}.cmm:{number}: {rest}");
                    file.runs.push(
                        Run::read(&origin, only, rest).ok_or(format!("cannot read {origin}"))?,
                    );
                }
                _ => {}
            }
        }
        Ok(File { source, ..file })
    }
}

impl Run {
    fn read(origin: &str, only: &[&str], text: &str) -> Option<Run> {
        let known = ["32", "64", "interpreted", "compiled", "host"];
        let (function, rest) =
            text.split_once('(').filter(|_| only.iter().all(|it| known.contains(it)))?;
        let (args, rest) = split_list(rest);
        let rest = rest.strip_prefix(')')?.trim();
        let ending = match rest.split_once(' ').unwrap_or((rest, "")) {
            ("" | "==", results) => Ending::Returns(split_list(results).0),
            ("raises", exception) => Ending::Raises(exception.into()),
            ("traps", "") => Ending::Traps,
            ("faults", message) => Ending::Faults(message.trim_matches('"').into()),
            _ => return None,
        };
        let only = only.iter().map(|&it| it.into()).collect();
        Some(Run { origin: origin.into(), function: function.into(), args, ending, only })
    }

    pub fn is_interpreted(&self, word: WordSize) -> bool {
        self.suits(word) && !self.is_only("compiled") && !self.is_only("host")
    }

    pub fn is_compiled(&self, target: &Target) -> bool {
        let is_host = isa::host().is_ok_and(|host| host.triple() == target.triple());
        self.suits(target.word())
            && !matches!(self.ending, Ending::Faults(_))
            && !self.is_only("interpreted")
            && (is_host || !self.is_only("host"))
    }

    /// Whether nothing can run after it.
    pub fn is_fatal(&self) -> bool {
        matches!(self.ending, Ending::Traps | Ending::Faults(_))
    }

    fn suits(&self, word: WordSize) -> bool {
        !self.is_only(if word == WordSize::Bits32 { "64" } else { "32" })
    }

    fn is_only(&self, place: &str) -> bool {
        self.only.iter().any(|only| only == place)
    }
}

/// Splits at the commas outside brackets, up to the first bracket that closes and was not opened.
fn split_list(text: &str) -> (Vec<String>, &str) {
    let (mut items, mut depth, mut start, mut end) = (Vec::new(), 0, 0, text.len());
    for (at, character) in text.char_indices() {
        match character {
            '(' | '[' => depth += 1,
            ')' | ']' if depth > 0 => depth -= 1,
            ')' => {
                end = at;
                break;
            }
            ',' if depth == 0 => {
                items.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(&text[start..end]);
    (
        items.into_iter().map(str::trim).filter(|it| !it.is_empty()).map(String::from).collect(),
        &text[end..],
    )
}
