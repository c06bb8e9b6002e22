//! Source text, places in it, and the messages that point at them.

use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use tamarack_cli::Diagnostic;

/// An identifier. Names are not interned, so a toplevel phrase's names go when the phrase does.
pub(crate) type Name = Rc<str>;

/// A file or a toplevel phrase. OCaml's strings are bytes, so the text need not be UTF-8.
#[derive(Debug)]
pub struct Source {
    name: Arc<str>,
    /// Comes before the name at run time, but not in messages.
    directory: &'static str,
    text: Vec<u8>,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// `name` is what messages and `Match_failure` call the text.
    pub fn new(name: &str, text: impl Into<Vec<u8>>) -> Source {
        let mut text = text.into();
        if text.starts_with("\u{feff}".as_bytes()) {
            text.drain(..3);
        }
        Source { name: name.into(), directory: "", text, line_starts: OnceLock::new() }
    }

    /// A file named on the command line. As under `ocaml`, the program sees `a.ml` as `./a.ml`.
    pub fn script(path: &str, text: impl Into<Vec<u8>>) -> Source {
        let is_explicit = ["/", "./", "../"].iter().any(|start| path.starts_with(start));
        Source { directory: if is_explicit { "" } else { "./" }, ..Source::new(path, text) }
    }

    /// The name given to [`Source::new`].
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// What `Match_failure` and `__FILE__` call the text.
    pub(crate) fn name_at_run_time(&self) -> String {
        format!("{}{}", self.directory, self.name)
    }

    /// The text, without a byte-order mark.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The line (from 1) and column (from 0, in bytes) of an offset, as OCaml counts them.
    pub(crate) fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let breaks = self.text.iter().enumerate().filter(|&(_, &byte)| byte == b'\n');
            std::iter::once(0).chain(breaks.map(|(at, _)| at + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (line, offset - starts[line - 1])
    }
}

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

/// An error or a warning about the source that is being read.
#[derive(Debug)]
pub(crate) struct Complaint {
    pub span: Span,
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Complaint>;

impl Complaint {
    pub fn new(span: Span, message: impl Into<String>) -> Complaint {
        Complaint { span, message: message.into() }
    }

    /// Refuses, by name, a part of OCaml that mini-ML lacks.
    pub fn unsupported(span: Span, features: &str) -> Complaint {
        Complaint::new(span, format!("{features} are not supported"))
    }

    /// Adds a line, which is shown below the source.
    pub fn note(self, note: &str) -> Complaint {
        Complaint { message: format!("{}\n{note}", self.message), ..self }
    }

    /// The complaint as an error, with its source line.
    pub fn report(&self, source: &Source) -> Diagnostic {
        let decoded = |end: usize| String::from_utf8_lossy(&source.text[..end]);
        let span = decoded(self.span.start).len()..decoded(self.span.end).len();
        Diagnostic::error(&source.name, &decoded(source.text.len()), span, &self.message)
    }
}

/// How many warnings are shown. Each costs a pass over the source, and no one reads more.
const MOST_WARNINGS: usize = 100;

/// Warnings as text, in the order of the source.
pub(crate) fn warnings(mut found: Vec<Complaint>, source: &Source) -> Vec<Diagnostic> {
    found.sort_by_key(|warning| warning.span.start);
    found.dedup_by_key(|warning| warning.span);
    found.iter().take(MOST_WARNINGS).map(|warning| warning.report(source).into_warning()).collect()
}
