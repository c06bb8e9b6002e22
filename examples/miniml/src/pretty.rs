//! Oppen's pretty-printing, with the boxes and the margin of OCaml's `Format`, so that the toplevel
//! breaks its lines where `ocaml` does.

const MARGIN: isize = 78;
const MAX_INDENT: isize = 68;

/// When the breaks directly inside a box that is too wide become new lines.
#[derive(Clone, Copy, PartialEq)]
pub enum Breaks {
    /// Where what follows does not fit, or where a new line would be indented less than this one.
    Needed,
    All,
    Never,
}

enum Token {
    Text(String),
    Open(Breaks, isize),
    Close,
    /// A space, or a new line with this much extra indentation.
    Break(isize),
}

#[derive(Default)]
pub struct Doc(Vec<Token>);

impl Doc {
    pub fn text(&mut self, text: impl Into<String>) -> &mut Doc {
        self.push(Token::Text(text.into()))
    }

    pub fn space(&mut self) -> &mut Doc {
        self.offset_space(0)
    }

    pub fn offset_space(&mut self, offset: isize) -> &mut Doc {
        self.push(Token::Break(offset))
    }

    pub fn open(&mut self, indent: isize) -> &mut Doc {
        self.push(Token::Open(Breaks::Needed, indent))
    }

    /// Opens a box that is either on one line or broken at every space.
    pub fn open_aligned(&mut self, indent: isize) -> &mut Doc {
        self.push(Token::Open(Breaks::All, indent))
    }

    pub fn close(&mut self) -> &mut Doc {
        self.push(Token::Close)
    }

    fn push(&mut self, token: Token) -> &mut Doc {
        self.0.push(token);
        self
    }

    /// Prints the elements with `separator` and a space between them.
    pub fn list<T>(
        &mut self,
        separator: &str,
        elements: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Doc, T),
    ) -> &mut Doc {
        for (index, element) in elements.into_iter().enumerate() {
            if index > 0 {
                self.text(separator).space();
            }
            print(self, element);
        }
        self
    }

    /// The text with no line broken.
    pub fn one_line(&self) -> String {
        let pieces = self.0.iter().map(|token| match token {
            Token::Text(text) => text,
            Token::Break(_) => " ",
            _ => "",
        });
        pieces.collect()
    }

    /// For each box, its width; for each break, the distance to the next one in its box.
    fn widths(&self) -> Vec<isize> {
        let (mut widths, mut pending, mut total) = (vec![0; self.0.len()], Vec::new(), 0);
        for (index, token) in self.0.iter().enumerate() {
            let before = total;
            match token {
                Token::Text(text) => total += text.len() as isize,
                Token::Break(_) => total += 1,
                _ => {}
            }
            if let Token::Break(_) | Token::Close = token
                && let Some(last) =
                    pending.pop_if(|last: &mut usize| matches!(self.0[*last], Token::Break(_)))
            {
                widths[last] += total;
            }
            match token {
                Token::Close => {
                    pending.pop().into_iter().for_each(|opening| widths[opening] += total)
                }
                Token::Text(_) => {}
                _ => {
                    widths[index] = -before;
                    pending.push(index);
                }
            }
        }
        widths
    }

    pub fn render(&self) -> String {
        let mut page = Page::default();
        let mut boxes = vec![(Breaks::Needed, 0)];
        for (token, width) in self.0.iter().zip(self.widths()) {
            let (breaks, indent) = boxes[boxes.len() - 1];
            match *token {
                Token::Text(ref text) => page.write(text),
                Token::Close => drop(boxes.pop()),
                Token::Open(inner, offset) => {
                    if page.column > MAX_INDENT && page.column > indent && breaks != Breaks::Never {
                        page.new_line(indent);
                    }
                    let fits = page.column + width <= MARGIN;
                    boxes.push((if fits { Breaks::Never } else { inner }, page.column + offset));
                }
                Token::Break(offset) => {
                    let needed = page.column + width > MARGIN || page.indent > indent + offset;
                    if breaks == Breaks::All
                        || (breaks == Breaks::Needed && needed && page.column > page.indent)
                    {
                        page.new_line(indent + offset);
                    } else {
                        page.write(" ");
                    }
                }
            }
        }
        page.text
    }
}

#[derive(Default)]
struct Page {
    text: String,
    column: isize,
    indent: isize,
}

impl Page {
    fn write(&mut self, text: &str) {
        self.text += text;
        self.column += text.len() as isize;
    }

    fn new_line(&mut self, indent: isize) {
        self.text.push('\n');
        (self.column, self.indent) = (0, indent.min(MAX_INDENT));
        self.write(&" ".repeat(self.indent as usize));
    }
}
