//! Objects as text.

use super::{Atom, AtomKind, CodeInfo, Machine, Object, Referent, Relocation};
use crate::ir::{Entity, Symbol};
use std::fmt::{self, Display, Formatter};
use std::iter::Peekable;
use std::ops::Range;
use tamarack_runtime_abi::{Root, Safepoint, SafepointKind};

/// The bytes on one line.
const ROW: u32 = 8;

impl Object {
    /// The offsets, bytes and symbols of every atom. Code has its roots at each safepoint, its
    /// instructions if it was compiled with [`listing`](crate::Options::listing), and its source
    /// positions if with [`debug_info`](crate::Options::debug_info).
    pub fn listing(&self) -> impl Display {
        fmt::from_fn(|f| {
            for (index, atom) in self.atoms.iter().enumerate() {
                let gap = if index == 0 { "" } else { "\n" };
                write!(f, "{gap}{}", atom.listing(&*self.machine))?;
            }
            Ok(())
        })
    }
}

impl Atom {
    /// This atom's part of [`Object::listing`].
    pub fn listing(&self, machine: &dyn Machine) -> impl Display {
        fmt::from_fn(move |f| {
            let kind = match self.kind {
                AtomKind::Code => "code",
                AtomKind::ReadOnly => "read-only data",
                AtomKind::Writable => "data",
            };
            write!(f, "; {kind}, {} bytes, aligned to {}", self.size, self.align)?;
            if let Some(section) = &self.section {
                write!(f, ", in section {}", Symbol::from(&**section))?;
            }
            writeln!(f)?;
            match self.info.as_deref() {
                Some(info) => write_code(f, self, info, machine),
                None => write_code(f, self, &CodeInfo::default(), machine),
            }
        })
    }
}

/// The next items, as long as they pass the test.
fn due<I: Iterator>(
    items: &mut Peekable<I>,
    test: impl Fn(&I::Item) -> bool,
) -> impl Iterator<Item = I::Item> {
    std::iter::from_fn(move || items.next_if(&test))
}

fn write_code(
    f: &mut Formatter<'_>,
    atom: &Atom,
    info: &CodeInfo,
    machine: &dyn Machine,
) -> fmt::Result {
    let mut labels = atom.labels.iter().peekable();
    let mut lines = info.listing.iter().peekable();
    let mut positions = info.lines.iter().peekable();
    let mut relocations = atom.relocations.iter().peekable();
    let mut safepoints = info.safepoints.iter().peekable();
    let mut offset = 0;
    loop {
        for label in due(&mut labels, |label| label.offset <= offset) {
            writeln!(f, "{}:", label.symbol)?;
        }
        for label in due(&mut lines, |line| line.bytes.is_empty() && line.bytes.start <= offset) {
            writeln!(f, "{}", label.text)?;
        }
        if offset >= atom.size {
            return Ok(());
        }
        if let Some(&(_, Some(position))) = due(&mut positions, |(at, _)| *at <= offset).last() {
            writeln!(f, "{:8}; {}", "", source(info, position))?;
        }

        let line = lines.next_if(|line| line.bytes.start <= offset);
        // Bytes with no text run up to the next thing worth showing.
        let blank = offset as usize >= atom.bytes.len();
        let stops = [
            line.map(|line| line.bytes.end),
            (line.is_none() && !blank).then_some(offset.saturating_add(ROW)),
            labels.peek().filter(|_| line.is_none()).map(|label| label.offset),
            lines.peek().map(|line| line.bytes.start),
        ];
        let end = stops.into_iter().flatten().fold(atom.size, u32::min).max(offset + 1);
        let text = line.map_or("", |line| &line.text);
        let referents = due(&mut relocations, |relocation| relocation.offset < end);
        let notes = referents.filter_map(|relocation| note(relocation, text));
        let notes: String = notes.map(|note| format!(" ; {note}")).collect();
        if blank {
            writeln!(f, "{offset:6x}  ({} zero bytes){notes}", end - offset)?;
        } else {
            write_rows(f, atom, offset..end, &format!("{text}{notes}"))?;
        }
        for safepoint in due(&mut safepoints, |safepoint| safepoint.offset <= end) {
            write_safepoint(f, &safepoint, info, machine)?;
        }
        offset = end;
    }
}

fn write_rows(f: &mut Formatter<'_>, atom: &Atom, bytes: Range<u32>, text: &str) -> fmt::Result {
    let mut text = text.trim_start();
    for start in bytes.clone().step_by(ROW as usize) {
        let row = start..bytes.end.min(start.saturating_add(ROW));
        let byte = |at: u32| format!("{:02x} ", atom.bytes.get(at as usize).unwrap_or(&0));
        let hex: String = row.map(byte).collect();
        let line = format!("{start:6x}  {hex:width$} {text}", width = 3 * ROW as usize);
        writeln!(f, "{}", line.trim_end())?;
        text = "";
    }
    Ok(())
}

/// What a relocation refers to, unless the instruction's text says so already.
fn note(relocation: &Relocation, text: &str) -> Option<String> {
    let name = match &relocation.referent {
        Referent::Symbol(symbol) if text.contains(symbol.as_str()) => return None,
        Referent::Symbol(symbol) => symbol.to_string(),
        Referent::This => "(this)".into(),
        Referent::Owner => "(owner)".into(),
    };
    Some(match relocation.addend {
        0 => name,
        addend => format!("{name}{addend:+}"),
    })
}

/// A position with the calls that it was inlined at.
fn source(info: &CodeInfo, position: u32) -> String {
    let first = info.positions.get(position as usize);
    let chain = std::iter::successors(first, |it| info.positions.get(it.inlined_at?.index()));
    let places = chain.take(info.positions.len()).map(|position| {
        let file = position.file.replace(char::is_control, "?");
        format!("{file}:{}:{}", position.line, position.column)
    });
    places.collect::<Vec<_>>().join(", inlined at ")
}

fn write_safepoint(
    f: &mut Formatter<'_>,
    safepoint: &Safepoint<'_>,
    info: &CodeInfo,
    machine: &dyn Machine,
) -> fmt::Result {
    let kind = match safepoint.kind {
        SafepointKind::Call => "call",
        SafepointKind::Allocation if safepoint.blocks.is_empty() => "poll",
        SafepointKind::Allocation => "allocation",
        SafepointKind::Raise => "raise",
        SafepointKind::Failure => "failure",
    };
    write!(f, "{:8}; safepoint: {kind}, frame {}, roots", "", safepoint.frame_size)?;
    for root in safepoint.roots {
        match *root {
            Root::Stack(offset) => write!(f, " [sp+{offset}]")?,
            Root::Register(reg) => write!(f, " {}", machine.register_name(reg))?,
        }
    }
    if safepoint.roots.is_empty() {
        write!(f, " none")?;
    }
    match safepoint.position {
        Some(position) => writeln!(f, ", at {}", source(info, position)),
        None => writeln!(f),
    }
}
