//! Writing data items.

use super::{address, defined, integer, quoted, separated};
use crate::ir::{Data, DataKind, Label, Linkage, Pointer, Type};
use std::fmt::{self, Display, Formatter};

/// The most bytes on one line.
const LINE: u64 = 32;

/// Something other than plain bytes.
enum Mark<'a> {
    RootsEnd,
    Label(&'a Label),
    RootsStart,
    Pointer(&'a Pointer),
}

/// The text form.
impl Display for Data {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(if self.kind == DataKind::ReadOnly { "readonly data" } else { "data" })?;
        if self.align != self.word_size().bytes() {
            write!(f, " align {}", self.align)?;
        }
        if let Some(section) = &self.section {
            write!(f, " section {}", quoted(&**section))?;
        }
        f.write_str(" {\n")?;
        let (mut written, mut indent) = (0, "    ");
        for (offset, mark) in marks(self) {
            write_bytes(f, self, written, offset.into(), indent)?;
            written = written.max(offset.into());
            match mark {
                Mark::RootsStart => {
                    indent = "        ";
                    f.write_str("    roots {\n")?;
                }
                Mark::RootsEnd => {
                    indent = "    ";
                    f.write_str("    }\n")?;
                }
                Mark::Label(Label { symbol, linkage, .. }) => {
                    let local = if *linkage == Linkage::Local { "local " } else { "" };
                    writeln!(f, "{local}{}:", defined(symbol))?;
                }
                Mark::Pointer(pointer) => {
                    written += u64::from(self.word_size().bytes());
                    writeln!(f, "{indent}word {}", address(&pointer.target, pointer.addend))?;
                }
            }
        }
        write_bytes(f, self, written, self.size(), indent)?;
        f.write_str("}\n")
    }
}

fn marks(data: &Data) -> Vec<(u32, Mark<'_>)> {
    let roots = data.root_ranges().iter();
    let mut marks: Vec<_> = roots.clone().map(|range| (range.end, Mark::RootsEnd)).collect();
    marks.extend(data.labels().iter().map(|label| (label.offset, Mark::Label(label))));
    marks.extend(roots.map(|range| (range.start, Mark::RootsStart)));
    marks.extend(data.pointers().iter().map(|pointer| (pointer.offset, Mark::Pointer(pointer))));
    marks.sort_by_key(|&(offset, _)| offset);
    marks
}

/// Writes plain bytes, in a way that depends on their values and not on how they are stored.
fn write_bytes(
    f: &mut Formatter<'_>,
    data: &Data,
    start: u64,
    end: u64,
    indent: &str,
) -> fmt::Result {
    let (stored, word) = (data.leading_bytes(), data.word_size());
    let mut written = start;
    let mut skip_to = |f: &mut Formatter<'_>, offset: u64, length: u64| {
        let zeros = offset.saturating_sub(std::mem::replace(&mut written, offset + length));
        if zeros == 0 { Ok(()) } else { writeln!(f, "{indent}zeros {zeros}") }
    };
    for offset in (start..end.min(stored.len() as u64)).step_by(LINE as usize) {
        let length = LINE.min(end - offset);
        let padded = stored[offset as usize..].iter().copied().chain(std::iter::repeat(0));
        let line: Vec<u8> = padded.take(length as usize).collect();
        if line.iter().all(|&byte| byte == 0) {
            continue;
        }
        skip_to(f, offset, length)?;
        let is_text = line.iter().filter(|byte| byte.is_ascii_graphic()).count() * 2 > line.len();
        if is_text || !(offset | length).is_multiple_of(word.bytes().into()) {
            writeln!(f, "{indent}bytes {}", quoted(&line))?;
            continue;
        }
        let words = line.chunks(word.bytes() as usize).map(|bytes| {
            let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | i64::from(byte));
            integer(Type::Word.wrap(word, bits))
        });
        write!(f, "{indent}word ")?;
        separated(f, ", ", words)?;
        f.write_str("\n")?;
    }
    skip_to(f, end, 0)
}
