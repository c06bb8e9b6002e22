//! Types and signatures as OCaml prints them.

use std::cell::Cell;

use super::env::{Binding, Entry};
use super::typed::Value;
use super::types::{Builtin, Constructor, GENERIC, Node, Shape, Type, TypeDecl};
use crate::pretty::Doc;
use crate::source::Name;
use crate::syntax::lexer::{WORD_OPERATORS, is_operator_byte};

/// How tightly the place for a type binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Place {
    Anywhere,
    LeftOfArrow,
    Argument,
}

#[derive(Default)]
pub struct TypePrinter<'a> {
    /// The names that variables have in the type being printed.
    names: Vec<(Type, String)>,
    /// Counts the session's weak variables. Messages, whose variables are all unfinished, have none.
    weak_count: Option<&'a Cell<u32>>,
    /// The modules whose signature is being printed, and whose types need no prefix.
    inside: Vec<Name>,
}

impl<'a> TypePrinter<'a> {
    pub fn for_session(weak_count: &'a Cell<u32>) -> TypePrinter<'a> {
        TypePrinter { weak_count: Some(weak_count), ..TypePrinter::default() }
    }

    pub fn for_messages(types: &[&Type]) -> TypePrinter<'a> {
        let mut printer = TypePrinter::default();
        types.iter().for_each(|ty| printer.reserve_names(ty));
        printer
    }

    /// The type on one line, followed by what it abbreviates.
    pub fn spelled_out(&mut self, ty: &Type) -> String {
        let mut doc = Doc::default();
        self.ty(&mut doc, ty, Place::Anywhere);
        if ty.resolved().unabbreviated().is_some() {
            self.ty(doc.text(" = "), &ty.expanded(), Place::Anywhere);
        }
        doc.one_line()
    }

    /// Prints a type whose variables have nothing to do with those printed before.
    pub fn scheme(&mut self, doc: &mut Doc, ty: &Type) {
        self.names.clear();
        self.reserve_names(ty);
        self.ty(doc, ty, Place::Anywhere);
    }

    /// Lets variables keep the names that the program gave them.
    fn reserve_names(&mut self, ty: &Type) {
        let ty = ty.resolved();
        if let Node::Var(variable) = ty.node()
            && let Some(name) = &*variable.name.borrow()
            && self.names.iter().all(|(other, taken)| !other.is(&ty) && **taken != **name)
        {
            self.names.push((ty.clone(), name.to_string()));
        }
        ty.children().for_each(|child| self.reserve_names(child));
    }

    fn variable_name(&mut self, ty: &Type) -> String {
        if let Some((_, name)) = self.names.iter().find(|(other, _)| other.is(ty)) {
            return name.clone();
        }
        let letters = (0u32..).map(|n| {
            let letter = char::from(b'a' + (n % 26) as u8);
            if n < 26 { letter.to_string() } else { format!("{letter}{}", n / 26) }
        });
        let name = letters
            .into_iter()
            .find(|name| self.names.iter().all(|(_, taken)| taken != name))
            .unwrap_or_default();
        self.names.push((ty.clone(), name.clone()));
        name
    }

    fn ty(&mut self, doc: &mut Doc, ty: &Type, place: Place) {
        let ty = ty.resolved();
        match ty.node() {
            Node::Var(variable) => {
                match self.weak_count.filter(|_| variable.level.get() != GENERIC) {
                    Some(count) => {
                        let next = || format!("weak{}", count.replace(count.get() + 1) + 1).into();
                        doc.text(format!(
                            "'_{}",
                            variable.name.borrow_mut().get_or_insert_with(next)
                        ));
                    }
                    None => {
                        let name = self.variable_name(&ty);
                        doc.text(if name == "_" { name } else { format!("'{name}") });
                    }
                }
            }
            Node::Arrow(from, to) if place == Place::Anywhere => {
                self.ty(doc.open(0), from, Place::LeftOfArrow);
                self.ty(doc.text(" ->").space(), to, Place::Anywhere);
                doc.close();
            }
            Node::Tuple(parts) if place <= Place::LeftOfArrow => {
                _ = self.product(doc.open(0), parts).close()
            }
            Node::Arrow(..) | Node::Tuple(_) => {
                self.ty(doc.open(1).text("("), &ty, Place::Anywhere);
                doc.text(")").close();
            }
            Node::Named(decl, args) => {
                let common =
                    decl.modules.iter().zip(&self.inside).take_while(|(a, b)| a == b).count();
                self.applied(doc, args, qualified(&decl.modules[common..], &decl.name));
            }
        }
    }

    fn product<'d>(&mut self, doc: &'d mut Doc, parts: &[Type]) -> &'d mut Doc {
        doc.list(" *", parts, |doc, part| self.ty(doc, part, Place::Argument))
    }

    fn applied(&mut self, doc: &mut Doc, args: &[Type], name: String) {
        doc.open(0);
        match args {
            [] => {}
            [arg] => {
                self.ty(doc, arg, Place::Argument);
                doc.space();
            }
            _ => {
                _ = doc
                    .open(1)
                    .text("(")
                    .list(",", args, |doc, arg| self.ty(doc, arg, Place::Anywhere))
                    .text(")")
                    .close()
                    .space()
            }
        }
        doc.text(name).close();
    }

    /// Prints a binding as a signature has it.
    pub fn binding(&mut self, doc: &mut Doc, Binding { name, entry, .. }: &Binding) {
        doc.open(2);
        match entry {
            Entry::Value(value) => self.value(doc, value),
            Entry::Type(decl) => self.decl(doc, decl),
            Entry::Constructor(exception) => self.constructor(doc.text("exception "), exception),
            Entry::Module { alias: Some(alias), .. } => {
                _ = doc.text(format!("module {name} =")).space().text(&**alias)
            }
            Entry::Module { contents, .. } => {
                doc.text(format!("module {name} :")).space().open_aligned(2).text("sig");
                self.inside.push(name.clone());
                contents
                    .signature(0)
                    .filter(|binding| is_listed(binding))
                    .for_each(|binding| self.binding(doc.space(), binding));
                self.inside.pop();
                doc.offset_space(-2).text("end").close();
            }
            Entry::Label(_) => {}
        }
        doc.close();
    }

    fn value(&mut self, doc: &mut Doc, Value { name, ty, external, .. }: &Value) {
        let is_operator = is_operator_byte(name.as_bytes()[0]) || WORD_OPERATORS.contains(&&**name);
        let keyword = if external.is_some() { "external" } else { "val" };
        doc.text(if is_operator {
            format!("{keyword} ( {name} ) :")
        } else {
            format!("{keyword} {name} :")
        });
        self.scheme(doc.space(), ty);
        for (index, symbol) in external.iter().flat_map(|external| &external.symbols).enumerate() {
            doc.space().text(format!("{}\"{symbol}\"", if index == 0 { "= " } else { "" }));
        }
    }

    fn constructor(&mut self, doc: &mut Doc, Constructor { name, args, .. }: &Constructor) {
        let name = if &**name == "::" { "(::)" } else { name };
        if args.is_empty() {
            doc.text(name);
        } else {
            self.product(doc.open(2).text(format!("{name} of")).space(), args).close();
        }
    }

    fn decl(&mut self, doc: &mut Doc, decl: &TypeDecl) {
        self.names.clear();
        decl.params.iter().for_each(|param| self.reserve_names(param));
        self.applied(
            doc.open_aligned(2).text(format!("{} ", decl.keyword)),
            &decl.params,
            decl.name.to_string(),
        );
        if let Some(equals) = decl.equals.get() {
            self.ty(
                doc.text(" =").offset_space(if decl.shape.get().is_some() { 0 } else { 2 }),
                equals,
                Place::Anywhere,
            );
        }
        match decl.shape.get() {
            None => {}
            Some(Shape::Variant(constructors)) => {
                self.constructor(doc.text(" =").offset_space(2), &constructors[0]);
                constructors[1..]
                    .iter()
                    .for_each(|constructor| self.constructor(doc.space().text("| "), constructor));
            }
            Some(Shape::Record { labels, .. }) => {
                doc.text(" = {");
                for label in labels {
                    doc.space().open(2).text(format!(
                        "{}{} :",
                        if label.mutable { "mutable " } else { "" },
                        label.name
                    ));
                    self.ty(doc.space(), &label.ty, Place::Anywhere);
                    doc.close().text(";");
                }
                doc.offset_space(-2).text("}");
            }
        }
        doc.close();
    }
}

/// Whether a binding has a line of its own in a signature; fields and constructors come with their type.
pub fn is_listed(binding: &Binding) -> bool {
    match &binding.entry {
        Entry::Label(_) => false,
        Entry::Constructor(constructor) => constructor.owner.builtin == Some(Builtin::Exn),
        _ => true,
    }
}

pub fn qualified(modules: &[Name], name: &str) -> String {
    modules.iter().flat_map(|module| [module, "."]).chain([name]).collect()
}
