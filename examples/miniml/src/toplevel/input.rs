//! Reads phrases from a terminal, with line editing and history, or from a pipe.

use std::io::{self, BufRead, IsTerminal};

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::syntax::lexer::{Lexer, Token};

pub struct Input {
    editor: Option<DefaultEditor>,
    /// What has been read, of which the part before `start` has been handed out.
    buffer: Vec<u8>,
    start: usize,
}

impl Input {
    pub fn new() -> io::Result<Input> {
        let editor = io::stdin()
            .is_terminal()
            .then(DefaultEditor::new)
            .transpose()
            .map_err(io::Error::other)?;
        Ok(Input { editor, buffer: Vec::new(), start: 0 })
    }

    pub fn is_interactive(&self) -> bool {
        self.editor.is_some()
    }

    /// The text up to the next `;;` outside a `struct`, or to the end of the input. `None` once that is
    /// reached.
    pub fn phrase(&mut self) -> io::Result<Option<Vec<u8>>> {
        let (mut scanned, mut line_start) = (self.start, self.start);
        let mut open = Vec::new();
        let end = loop {
            if self.buffer[line_start..].windows(2).any(|pair| pair == b";;")
                && find_end(&self.buffer, &mut scanned, &mut open)
            {
                break scanned;
            }
            // Blanks after the last phrase are no part of this one.
            if self.buffer[self.start..].iter().all(u8::is_ascii_whitespace) {
                self.buffer.clear();
                open.clear();
                (self.start, scanned) = (0, 0);
            }
            line_start = self.buffer.len();
            match self.read_line() {
                Ok(true) => {}
                Ok(false) if self.buffer.is_empty() => return Ok(None),
                Ok(false) => break self.buffer.len(),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {
                    (self.start, line_start) = (self.buffer.len(), self.buffer.len())
                }
                Err(error) => return Err(error),
            }
        };
        let phrase = self.buffer[self.start..end].trim_ascii_start().to_vec();
        self.start = end;
        if self.start > self.buffer.len() / 2 {
            self.buffer.drain(..std::mem::take(&mut self.start));
        }
        if let Some(editor) = &mut self.editor {
            editor.add_history_entry(String::from_utf8_lossy(&phrase)).map_err(io::Error::other)?;
        }
        Ok(Some(phrase))
    }

    /// Appends a line to the buffer, unless the input has ended. Ctrl-C at the prompt is `Interrupted`.
    fn read_line(&mut self) -> io::Result<bool> {
        let Some(editor) = &mut self.editor else {
            return Ok(io::stdin().lock().read_until(b'\n', &mut self.buffer)? > 0);
        };
        match editor.readline(if self.buffer.is_empty() { "# " } else { "  " }) {
            Ok(line) => self.buffer.extend(line.bytes().chain([b'\n'])),
            Err(ReadlineError::Eof) => return Ok(false),
            Err(ReadlineError::Interrupted) => return Err(io::ErrorKind::Interrupted.into()),
            Err(error) => return Err(io::Error::other(error)),
        }
        Ok(true)
    }
}

/// Moves `scanned` past whole tokens, and says whether the last one is a `;;` that ends the phrase.
/// `open` has the keywords that still wait for their `end`.
fn find_end(text: &[u8], scanned: &mut usize, open: &mut Vec<&'static str>) -> bool {
    let mut lexer = Lexer::new(text, *scanned);
    loop {
        let token = lexer.lexeme().map(|lexeme| lexeme.token);
        // An error at the very end may be a string or a comment that goes on. The parser reports others.
        if lexer.position() == text.len() && matches!(token, Ok(Token::End) | Err(_)) {
            return false;
        }
        *scanned = lexer.position();
        match token {
            Ok(Token::Key(key @ ("struct" | "sig" | "begin" | "object"))) => open.push(key),
            Ok(Token::Key("end")) => _ = open.pop(),
            Ok(Token::Key(";;")) if !matches!(open.last(), Some(&("struct" | "sig"))) => {
                return true;
            }
            _ => {}
        }
    }
}
