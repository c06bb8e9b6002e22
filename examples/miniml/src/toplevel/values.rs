//! Values as OCaml's toplevel prints them: guided by their types, and cut off when huge or cyclic.

use std::rc::Rc;

use super::heap::Raw;
use crate::middle::term::{EXCEPTION_TAG, FLOAT_TAG, FLOATS_TAG, STRING_TAG};
use crate::pretty::Doc;
use crate::typing::env::{Entry, Env, Namespace};
use crate::typing::print::qualified;
use crate::typing::types::{Builtin, Constructor, Node, Tag, Type, TypeDecl};

const MAX_DEPTH: usize = 100;
const MAX_STEPS: isize = 300;

/// A value, ready to be laid out.
pub enum Tree {
    Text(String),
    /// Text that needs brackets after a constructor: `-1`, `Bytes.of_string "a"`.
    Compound(String),
    Apply(String, Vec<Tree>),
    Tuple(Vec<Tree>),
    List(Vec<Tree>),
    Array(Vec<Tree>),
    Record(Vec<(String, Tree)>),
    Ellipsis,
}

pub struct Reader<'a> {
    env: &'a Env,
    exceptions: &'a [Rc<Constructor>],
    steps: isize,
    /// The blocks that enclose the value being read.
    path: Vec<Raw>,
}

impl<'a> Reader<'a> {
    pub fn new(env: &'a Env, exceptions: &'a [Rc<Constructor>]) -> Reader<'a> {
        Reader { env, exceptions, steps: MAX_STEPS, path: Vec::new() }
    }

    pub fn read(&mut self, value: Raw, ty: &Type, depth: usize) -> Tree {
        if !value.is_int() && self.path.contains(&value) {
            return text("<cycle>");
        }
        if self.is_spent(depth) {
            return Tree::Ellipsis;
        }
        let (mark, ty) = (self.path.len(), ty.expanded());
        self.path.push(value);
        let tree = match ty.node() {
            Node::Var(_) => text("<poly>"),
            Node::Arrow(..) => text("<fun>"),
            Node::Tuple(types) => Tree::Tuple(self.fields(value, 0, types.iter().cloned(), depth)),
            Node::Named(decl, args) => self.named(value, decl, args, depth),
        };
        self.path.truncate(mark);
        tree
    }

    /// Takes a step, if there is one left.
    fn is_spent(&mut self, depth: usize) -> bool {
        self.steps -= 1;
        self.steps < 0 || depth > MAX_DEPTH
    }

    fn element(&mut self, block: Raw, index: usize, ty: &Type, depth: usize) -> Tree {
        match block.tag() {
            FLOATS_TAG if self.is_spent(depth + 1) => Tree::Ellipsis,
            FLOATS_TAG => float(block.float(index)),
            _ => self.read(block.field(index), ty, depth + 1),
        }
    }

    fn fields(
        &mut self,
        block: Raw,
        first: usize,
        types: impl Iterator<Item = Type>,
        depth: usize,
    ) -> Vec<Tree> {
        types
            .enumerate()
            .map(|(index, ty)| self.element(block, first + index, &ty, depth))
            .collect()
    }

    fn named(&mut self, value: Raw, decl: &TypeDecl, args: &[Type], depth: usize) -> Tree {
        match decl.builtin {
            Some(Builtin::Int) => number(value.int().to_string()),
            Some(Builtin::Char) => Tree::Text(format!("'{}'", escaped(&[value.int() as u8], '\''))),
            Some(Builtin::Float) => float(value.float(0)),
            Some(Builtin::String) => Tree::Text(self.string(value)),
            Some(Builtin::Bytes) => {
                Tree::Compound(format!("Bytes.of_string {}", self.string(value)))
            }
            Some(Builtin::List) => self.list(value, &args[0], depth),
            Some(Builtin::Exn) => self.exception(value, depth),
            Some(Builtin::Lazy) if value.field(0).is_int() => {
                Tree::Apply("lazy".into(), vec![self.element(value, 1, &args[0], depth)])
            }
            Some(Builtin::Lazy) => text("<lazy>"),
            Some(Builtin::Array) => {
                let shown = value.length().min(MAX_STEPS as usize);
                Tree::Array(self.fields(
                    value,
                    0,
                    std::iter::repeat_n(args[0].clone(), shown),
                    depth,
                ))
            }
            _ if decl.private || decl.shape.get().is_none() => text("<abstr>"),
            _ if decl.constructors().is_empty() => {
                let values = self.fields(
                    value,
                    0,
                    decl.labels().iter().map(|label| decl.substitute(&label.ty, args)),
                    depth,
                );
                let names = decl.labels().iter().map(|label| match label.index {
                    0 => self.name_in_scope(Namespace::Label, &label.name, decl),
                    _ => label.name.to_string(),
                });
                Tree::Record(names.zip(values).collect())
            }
            _ => {
                let tag = if value.is_int() {
                    Tag::Constant(value.int() as u32)
                } else {
                    Tag::Block(value.tag())
                };
                let Some(constructor) =
                    decl.constructors().iter().find(|constructor| constructor.tag == tag)
                else {
                    return text("<unknown constructor>");
                };
                let parts = self.fields(
                    value,
                    0,
                    constructor.args.iter().map(|arg| decl.substitute(arg, args)),
                    depth,
                );
                Tree::Apply(
                    self.name_in_scope(Namespace::Constructor, &constructor.name, decl),
                    parts,
                )
            }
        }
    }

    /// A field's or a constructor's name, with its module unless the name alone means it.
    fn name_in_scope(&self, namespace: Namespace, name: &str, decl: &TypeDecl) -> String {
        match self.env.find(namespace, name).next() {
            Some(Entry::Constructor(found)) if std::ptr::eq(&*found.owner, decl) => name.into(),
            Some(Entry::Label(found)) if std::ptr::eq(&*found.owner, decl) => name.into(),
            _ => qualified(&decl.modules, name),
        }
    }

    fn list(&mut self, mut cell: Raw, ty: &Type, depth: usize) -> Tree {
        let mut elements = Vec::new();
        while !cell.is_int() && self.steps >= 0 {
            elements.push(self.element(cell, 0, ty, depth));
            cell = cell.field(1);
            if !cell.is_int() && self.path.contains(&cell) {
                elements.push(text("<cycle>"));
                return Tree::List(elements);
            }
            self.path.push(cell);
        }
        elements.extend((self.steps < 0).then_some(Tree::Ellipsis));
        Tree::List(elements)
    }

    fn exception(&mut self, value: Raw, depth: usize) -> Tree {
        let (constructor, arity) = if value.tag() == EXCEPTION_TAG {
            (value, 0)
        } else {
            (value.field(0), value.length() - 1)
        };
        let args = match usize::try_from(constructor.field(1).int())
            .ok()
            .and_then(|number| self.exceptions.get(number))
        {
            Some(known) => self.fields(value, 1, known.args.iter().cloned(), depth),
            // A local exception has no declaration left, but its simplest arguments show what they are.
            None => (1..=arity).map(|index| self.untyped(value.field(index))).collect(),
        };
        Tree::Apply(String::from_utf8_lossy(&constructor.field(0).bytes()).into(), args)
    }

    fn untyped(&self, value: Raw) -> Tree {
        match value {
            _ if value.is_int() => number(value.int().to_string()),
            _ if value.tag() == STRING_TAG => Tree::Text(self.string(value)),
            _ if value.tag() == FLOAT_TAG => float(value.float(0)),
            _ => text("_"),
        }
    }

    fn string(&self, value: Raw) -> String {
        let (bytes, most) = (value.bytes(), self.steps.max(8) as usize);
        match bytes.get(..most).filter(|_| bytes.len() > most) {
            Some(start) => format!(
                "\"{}\"... (* string length {}; truncated *)",
                escaped(start, '"'),
                bytes.len()
            ),
            None => format!("\"{}\"", escaped(&bytes, '"')),
        }
    }
}

fn text(text: &str) -> Tree {
    Tree::Text(text.into())
}

fn number(text: String) -> Tree {
    if text.starts_with('-') { Tree::Compound(text) } else { Tree::Text(text) }
}

/// The fewest of 12, 15 and 18 digits that read back as the same float.
pub fn float(value: f64) -> Tree {
    if !value.is_finite() {
        return if value.is_nan() {
            text("nan")
        } else if value > 0.0 {
            text("infinity")
        } else {
            Tree::Compound("neg_infinity".into())
        };
    }
    let scientific = |digits: usize| format!("{value:.*e}", digits - 1);
    let digits =
        [12, 15].into_iter().find(|&digits| scientific(digits).parse() == Ok(value)).unwrap_or(18);
    let scientific = scientific(digits);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    number(match exponent.parse::<i32>().unwrap_or_default() {
        exponent if exponent < -4 || exponent >= digits as i32 => {
            format!("{}e{exponent:+03}", mantissa.trim_end_matches('0').trim_end_matches('.'))
        }
        exponent if exponent == digits as i32 - 1 => format!("{value:.0}."),
        exponent => format!("{value:.*}", (digits as i32 - 1 - exponent) as usize)
            .trim_end_matches('0')
            .into(),
    })
}

/// Text as it would stand between quotes. UTF-8 stays as it is.
fn escaped(bytes: &[u8], quote: char) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\n' | '\t' | '\r' | '\\' => text.extend(character.escape_default()),
                '\x08' => text += "\\b",
                _ if character == quote => text.extend(['\\', quote]),
                _ if character.is_ascii_control() => {
                    text += &format!("\\{:03}", u32::from(character))
                }
                _ => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte}")));
    }
    text
}

impl Tree {
    pub fn print(&self, doc: &mut Doc) {
        match self {
            Tree::Text(text) | Tree::Compound(text) => doc.text(text),
            Tree::Ellipsis => doc.text("..."),
            Tree::Tuple(parts) => series(doc.open(1).text("("), ",", parts).text(")").close(),
            Tree::List(elements) => series(doc.open(1).text("["), ";", elements).text("]").close(),
            Tree::Array(elements) => {
                series(doc.open(2).text("[|"), ";", elements).text("|]").close()
            }
            Tree::Record(fields) => {
                let field = |doc: &mut Doc, (name, value): &(String, Tree)| {
                    value.print(doc.open(1).text(name).space().text("=").space());
                    doc.close();
                };
                doc.open(1).text("{").list(";", fields, field).text("}").close()
            }
            Tree::Apply(name, args) => match &args[..] {
                [] => doc.text(name),
                [arg] if !arg.is_compound() => {
                    series(doc.open(1).text(name).space(), "", args).close()
                }
                [_] => series(doc.open(1).text(name).space().open(1).text("("), "", args)
                    .text(")")
                    .close()
                    .close(),
                _ => series(doc.open(1).text(name).space().text("("), ",", args).text(")").close(),
            },
        };
    }

    fn is_compound(&self) -> bool {
        matches!(self, Tree::Compound(_))
            || matches!(self, Tree::Apply(_, args) if !args.is_empty())
    }
}

/// Prints the trees as far as the first ellipsis.
fn series<'d>(doc: &'d mut Doc, separator: &str, trees: &[Tree]) -> &'d mut Doc {
    let shown = trees
        .iter()
        .position(|tree| matches!(tree, Tree::Ellipsis))
        .map_or(trees.len(), |at| at + 1);
    doc.list(separator, &trees[..shown], |doc, tree| tree.print(doc))
}
