//! Messages that point into a source file.

use std::fmt;
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

/// The most characters that are shown before, in and after the marked text.
const WINDOW: usize = 100;

/// An error or warning with its place, the source line and a marker.
///
/// ```
/// let source = "let x = 1\nlet y = x + z\n";
/// let diagnostic = tamarack_cli::Diagnostic::error("a.ml", source, 22..23, "unbound value z");
/// assert_eq!(
///     diagnostic.to_string(),
///     "a.ml:2:13: error: unbound value z\n  2 | let y = x + z\n    |             ^",
/// );
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    file: String,
    line: usize,
    column: usize,
    severity: &'static str,
    message: String,
    /// The line before the marked text, that text, and the rest.
    excerpt: [String; 3],
}

impl Diagnostic {
    /// An error about the bytes `span` of `source`. Lines of `message` after the first come after
    /// the source line.
    pub fn error(
        file: impl fmt::Display,
        source: &str,
        span: Range<usize>,
        message: impl fmt::Display,
    ) -> Diagnostic {
        let (above, rest) = source.split_at(source.floor_char_boundary(span.start));
        let before = above.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
        let rest = rest.lines().next().unwrap_or_default();
        let (marked, after) = rest.split_at(rest.floor_char_boundary(span.len()));
        let column = before.chars().count() + 1;
        let hidden = column.saturating_sub(WINDOW + 1);
        let lead = if hidden > 0 { "..." } else { "" };
        let before = lead.to_owned() + &printable(before.chars().skip(hidden));
        let cut = |text: &str| {
            let more = if text.chars().nth(WINDOW).is_some() { "..." } else { "" };
            printable(text.chars().take(WINDOW)) + more
        };
        Diagnostic {
            file: file.to_string(),
            line: above.matches('\n').count() + 1,
            column,
            severity: "error",
            message: message.to_string(),
            excerpt: [before, cut(marked), cut(after)],
        }
    }

    /// An error at a line and a column in characters, both from 1.
    pub fn error_at(
        file: impl fmt::Display,
        source: &str,
        (line, column): (u32, u32),
        message: impl fmt::Display,
    ) -> Diagnostic {
        let source = source.trim_start_matches('\u{feff}');
        let before = |ordinal: u32| ordinal.saturating_sub(1) as usize;
        let start: usize = source.split_inclusive('\n').take(before(line)).map(str::len).sum();
        let within: usize = source[start..].chars().take(before(column)).map(char::len_utf8).sum();
        Diagnostic::error(file, source, start + within..start + within, message)
    }

    /// The same message as a warning.
    #[must_use]
    pub fn into_warning(self) -> Diagnostic {
        Diagnostic { severity: "warning", ..self }
    }
}

/// Text that takes a known width and cannot steer a terminal.
fn printable(text: impl Iterator<Item = char>) -> String {
    text.collect::<String>().replace('\t', "    ").replace(char::is_control, "\u{fffd}")
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic { file, line, column, severity, message, excerpt } = self;
        let [before, marked, after] = excerpt;
        let mut message = message.lines();
        writeln!(f, "{file}:{line}:{column}: {severity}: {}", message.next().unwrap_or_default())?;
        writeln!(f, "  {line} | {before}{marked}{after}")?;
        let (gutter, indent) = (line.to_string().len(), before.width());
        write!(f, "  {:gutter$} | {:indent$}{}", "", "", "^".repeat(marked.width().max(1)))?;
        message.try_for_each(|note| write!(f, "\n{note}"))
    }
}

impl std::error::Error for Diagnostic {}
