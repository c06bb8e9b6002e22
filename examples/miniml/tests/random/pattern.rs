//! Literals, patterns and the cases of a match.

use crate::scope::{Generator, Integers, Variable};
use crate::types::{Constructor, Container, Shape, Type, construct};

/// The variables that a pattern has bound so far. The n-th is called `{stem}_n`.
#[derive(Clone)]
struct Bindings {
    stem: String,
    variables: Vec<Variable>,
    may_fail: bool,
}

impl Bindings {
    fn bind(&mut self, ty: &Type) -> String {
        let name = format!("{}_{}", self.stem, self.variables.len());
        self.variables.push(Variable::new(&name, ty));
        name
    }

    fn agree(&self, other: &Self) -> bool {
        self.variables.iter().map(|v| &v.ty).eq(other.variables.iter().map(|v| &v.ty))
    }
}

impl Generator {
    /// A literal, for a type that has them. They are few, so that patterns often match.
    pub fn literal(&mut self, ty: &Type) -> Option<String> {
        let choices: &[&str] = match ty {
            Type::Int if !self.one_in(5) => return Some(format!("({})", self.random.i32(-2..7))),
            Type::Int if self.integers == Integers::Wide && self.one_in(2) => &[
                "0xfff_ffff_ffff_ffff",
                "(-1234567890123456789)",
                "0x8000_0000",
                "0x1234_5678_9abc",
            ],
            Type::Int => {
                &["0xff", "256", "0o777", "0b1010_1010", "(-1000)", "65_535", "1000000007"]
            }
            Type::Float => {
                &["0.", "(-0.)", "1.", "0.5", "(-2.25)", "0.1", "3e10", "1e-7", "0x1.8p3"]
            }
            Type::Bool => &["true", "false"],
            Type::Char => &["'a'", "'b'", "'z'", "'0'", "' '", r"'\n'", r"'\255'", r"'\x00'"],
            Type::String => &[r#""ab""#, r#""abc""#, r#"" x\t""#, r#""abcdefgh""#, r#"{|a"b|}"#],
            Type::Unit => &["()"],
            _ => return None,
        };
        Some(self.pick(choices).into())
    }

    /// A pattern for `ty` and the variables that it binds.
    pub fn pattern(&mut self, ty: &Type, may_fail: bool) -> (String, Vec<Variable>) {
        let mut bindings = Bindings { stem: self.local_name(), variables: Vec::new(), may_fail };
        let text = if may_fail || self.one_in(3) {
            self.structure(ty, 2, &mut bindings)
        } else {
            bindings.bind(ty)
        };
        (text, bindings.variables)
    }

    /// `| pattern -> result` a few times; `keyword` goes before each pattern.
    pub fn cases(&mut self, keyword: &str, subject: &Type, result: &Type, depth: u32) -> String {
        let mut first = true;
        let mut cases = self.several(1, 4, |this| {
            let (mut pattern, mut bound) = this.pattern(subject, true);
            if this.one_in(4) {
                let (other, others) = this.pattern(subject, true);
                if bound.is_empty() && others.is_empty() {
                    pattern = format!("(({pattern} | {other}) as whole)");
                    bound.push(Variable::new("whole", subject));
                }
            }
            // OCaml 4.13 crashes on some guarded or-patterns that no value can reach.
            let guarded =
                (std::mem::take(&mut first) || !pattern.contains(" | ")) && this.one_in(4);
            this.with(&bound, |this| {
                let guard = guarded.then(|| this.calmly(|this| this.expression(&Type::Bool, 2)));
                let guard = guard.map_or(String::new(), |guard| format!(" when {guard}"));
                format!("\n| {keyword}{pattern}{guard} -> {}", this.expression(result, depth))
            })
        });
        if !self.one_in(if *subject == Type::Exn { 3 } else { 25 }) {
            cases.push(format!("\n| {keyword}_ -> {}", self.expression(result, depth)));
        }
        cases.concat()
    }

    fn part(&mut self, ty: &Type, depth: u32, bindings: &mut Bindings) -> String {
        match self.random.u32(..if depth == 0 { 5 } else { 12 }) {
            0 | 1 => "_".into(),
            2 | 3 => bindings.bind(ty),
            4 if depth == 0 => format!("(_ as {})", bindings.bind(ty)),
            4 => format!("({} as {})", self.structure(ty, depth - 1, bindings), bindings.bind(ty)),
            5 | 6 => self.alternatives(ty, depth - 1, bindings),
            _ => self.structure(ty, depth - 1, bindings),
        }
    }

    fn parts(&mut self, types: &[Type], depth: u32, bindings: &mut Bindings) -> Vec<String> {
        types.iter().map(|ty| self.part(ty, depth, bindings)).collect()
    }

    /// An or-pattern, if a second side turns up that binds variables of the same types.
    fn alternatives(&mut self, ty: &Type, depth: u32, bindings: &mut Bindings) -> String {
        let before = bindings.clone();
        let left = self.structure(ty, depth, bindings);
        for _ in 0..10 {
            let mut other = before.clone();
            let right = self.structure(ty, depth, &mut other);
            if other.agree(bindings) {
                return format!("({left} | {right})");
            }
        }
        left
    }

    fn one_of(
        &mut self,
        ty: &Type,
        constructors: &[Constructor],
        depth: u32,
        bindings: &mut Bindings,
    ) -> String {
        let Constructor { name, arguments } = self.pick(constructors);
        let types: Vec<_> = arguments.iter().map(|argument| ty.member(argument)).collect();
        construct(&name, &self.parts(&types, depth, bindings))
    }

    /// A pattern that looks at the outermost layer of `ty`, where one can.
    fn structure(&mut self, ty: &Type, depth: u32, bindings: &mut Bindings) -> String {
        match ty {
            Type::Tuple(items) => construct("", &self.parts(items, depth, bindings)),
            Type::Of(Container::Ref, inner) => {
                format!("{{ contents = {} }}", self.part(inner, depth, bindings))
            }
            Type::Declared(declaration, _) => match &declaration.shape {
                Shape::Record(fields) => {
                    let mut named: Vec<_> = fields.iter().collect();
                    self.random.shuffle(&mut named);
                    named.truncate(3);
                    let parts = named.iter().map(|field| {
                        let part = self.part(&ty.member(&field.ty), depth, bindings);
                        format!("{} = {part}; ", field.name)
                    });
                    format!("{{ {}_ }}", parts.collect::<String>())
                }
                Shape::Variant(all) if bindings.may_fail => self.one_of(ty, all, depth, bindings),
                Shape::Variant(_) => bindings.bind(ty),
            },
            _ if !bindings.may_fail => format!("({} : {ty})", bindings.bind(ty)),
            Type::Exn => self.one_of(ty, &self.exceptions.clone(), depth, bindings),
            Type::Char if self.one_in(2) => self.pick(&["('a' .. 'y')", r"('\000' .. '9')"]).into(),
            Type::Of(Container::Option, _) if self.one_in(3) => "None".into(),
            Type::Of(Container::Option, inner) => {
                format!("(Some {})", self.part(inner, depth, bindings))
            }
            Type::Of(Container::List, inner) if self.one_in(2) => {
                let head = self.part(inner, depth, bindings);
                format!("({head} :: {})", self.part(ty, depth, bindings))
            }
            Type::Of(container @ (Container::List | Container::Array), inner) => {
                let items = self.several(0, 3, |this| this.part(inner, depth, bindings)).join("; ");
                if *container == Container::List {
                    format!("[{items}]")
                } else {
                    format!("[|{items}|]")
                }
            }
            _ => self.literal(ty).unwrap_or_else(|| bindings.bind(ty)),
        }
    }
}
