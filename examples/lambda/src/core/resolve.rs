//! From a parsed file to the core language, together with the library and the generated drivers.

use super::scope::{Builtin, Meaning, Origin, Scope};
use super::{Class, Con, Constructor, FALSE, Primitive, Program, TRUE, Term, Var, show};
use crate::error::{Error, Span, fault};
use crate::foreign::{Declaration, Interface, drivers};
use crate::syntax::{self, Binding, Expr, ExprKind, File, Literal, Name};
use std::collections::BTreeSet;
use std::rc::Rc;

const LIBRARY: &[(Origin, &str)] = &[
    (Origin::Prelude, include_str!("../../lib/prelude.lam")),
    (Origin::Trusted, include_str!("../../lib/naturals.lam")),
    (Origin::Trusted, include_str!("../../lib/effects.lam")),
    (Origin::Trusted, include_str!("../../lib/show.lam")),
];

#[derive(Clone, Copy)]
pub(crate) struct Setting {
    /// The greatest natural that is an immediate.
    pub max_small: u64,
    /// Whether evaluation goes under lambdas, where a value may be unknown.
    pub normalise: bool,
    /// Whether a name that nothing in the file binds stands for itself.
    pub open: bool,
}

pub(super) struct Resolver {
    pub scope: Scope,
    pub setting: Setting,
    pub origin: Origin,
    /// The top-level definition that is being resolved, for messages.
    pub owner: Option<Rc<str>>,
    pub types: Vec<Vec<Constructor>>,
    names: Vec<Rc<str>>,
    imports: Vec<Declaration>,
    free: BTreeSet<Rc<str>>,
}

pub(crate) fn resolve(file: File, setting: Setting) -> Result<(Program, Interface), Error> {
    let mut resolver = Resolver {
        scope: Scope::new(),
        setting,
        origin: Origin::Program,
        owner: None,
        types: Vec::new(),
        names: Vec::new(),
        imports: Vec::new(),
        free: BTreeSet::new(),
    };
    let mut library = Vec::new();
    for (origin, source) in LIBRARY {
        let parsed = syntax::parse(source)?;
        library.push((*origin, resolver.declare(*origin, &parsed)?, parsed));
    }
    file.imports.iter().chain(&file.exports).try_for_each(Declaration::check_symbol)?;
    let builtin_imports = resolver.imports.len();
    let own = resolver.declare(Origin::Program, &file)?;
    let interface = Interface {
        imports: resolver.imports.clone(),
        builtin_imports,
        exports: file.exports.clone(),
        has_main: resolver.alias_entries(&file)?,
        terms: file.terms.len(),
    };
    let drivers = drivers::source(&interface, setting.normalise);
    let generated = syntax::parse(&(drivers + &show::view(&resolver.types)))?;
    let vars = resolver.declare(Origin::Trusted, &generated)?;

    let mut statics = resolver.definitions(Origin::Program, &own, &file)?;
    for (index, term) in file.terms.iter().enumerate() {
        // As a function, a term takes no memory before its turn.
        let (var, unit) = (resolver.fresh("term"), resolver.fresh("_"));
        resolver.scope.alias(&drivers::term_alias(index), Meaning::Variable(var));
        resolver.owner = None;
        statics.push((var, Term::lambda(&[unit], resolver.term(term)?)));
    }
    let prefix = show::variable_prefix(&resolver.free, &resolver.types);
    let (var, unit) = (resolver.fresh("_variablePrefix"), resolver.fresh("_"));
    resolver.scope.alias("_variablePrefix", Meaning::Variable(var));
    statics.push((var, Term::lambda(&[unit], resolver.string(prefix.into()))));
    for (origin, vars, parsed) in &library {
        statics.extend(resolver.definitions(*origin, vars, parsed)?);
    }
    statics.extend(resolver.definitions(Origin::Trusted, &vars, &generated)?);
    let entries = resolver.terms(&generated.terms)?;

    let apply_data = resolver.scope.function("_applyData");
    let Resolver { names, types, .. } = resolver;
    Ok((Program { names, types, statics, entries, apply_data }, interface))
}

impl Resolver {
    /// Declares a file's items, and returns the variables of its definitions.
    fn declare(&mut self, origin: Origin, file: &File) -> Result<Vec<Var>, Error> {
        for constructors in &file.types {
            let (ty, mut declared) = (self.types.len(), Vec::new());
            for (index, &syntax::Constructor { ref name, arity }) in constructors.iter().enumerate()
            {
                let con = Con { ty, index };
                self.scope.define(origin, name, Meaning::Constructor(con))?;
                self.scope.alias(&show::alias(con), Meaning::Constructor(con));
                declared.push(Constructor { name: name.text.clone(), arity, is_live: false });
            }
            self.types.push(declared);
        }
        for import in &file.imports {
            let index = self.imports.len();
            self.scope.define(origin, &import.name, Meaning::Import(index))?;
            self.imports.push(import.clone());
            if !import.is_pure {
                // A command holds the arguments, and then the resumption.
                let ty = self.scope.constructor("Done").ty;
                let con = Meaning::Constructor(Con { ty, index: self.types[ty].len() });
                let (name, arity) = (import.name.text.clone(), import.params.len() + 1);
                self.scope.alias(&drivers::import_alias(index), con);
                self.scope.alias(&show::alias(Con { ty, index: self.types[ty].len() }), con);
                self.types[ty].push(Constructor { name, arity, is_live: false });
            }
        }
        let define = |Binding { name, .. }: &Binding| {
            let var = self.fresh(&name.text);
            self.scope.define(origin, name, Meaning::Variable(var)).map(|()| var)
        };
        file.definitions.iter().map(define).collect()
    }

    /// Lets the drivers name the exports and `main`. Returns whether there is a `main`.
    fn alias_entries(&mut self, file: &File) -> Result<bool, Error> {
        for (index, export) in file.exports.iter().enumerate() {
            let Name { text, span } = &export.name;
            let Some(meaning @ Meaning::Variable(_)) = self.scope.own(text) else {
                return fault(span, format!("`{text}` is exported, but has no definition"));
            };
            let mut others = file.exports[..index].iter().chain(&file.imports);
            if others.any(|other| other.symbol == export.symbol) {
                return fault(span, format!("the C name of `{text}` is already in use"));
            }
            self.scope.alias(&drivers::export_alias(index), meaning);
        }
        let main = self.scope.own("main");
        main.inspect(|main| self.scope.alias(drivers::MAIN_ALIAS, *main));
        Ok(main.is_some())
    }

    fn definitions(
        &mut self,
        origin: Origin,
        vars: &[Var],
        file: &File,
    ) -> Result<Vec<(Var, Term)>, Error> {
        self.origin = origin;
        let definition = |(var, binding): (&Var, &Binding)| {
            self.owner = Some(binding.name.text.clone());
            Ok((*var, self.term(&binding.value)?))
        };
        vars.iter().zip(&file.definitions).map(definition).collect()
    }

    pub fn fresh(&mut self, name: &str) -> Var {
        self.names.push(name.into());
        Var(self.names.len() - 1)
    }

    pub fn bind(&mut self, name: &Name) -> Var {
        let var = self.fresh(&name.text);
        self.scope.push(name, var);
        var
    }

    /// Resolves `body` with new variables for `names`.
    pub fn under(&mut self, names: &[Name], body: &Expr) -> Result<(Vec<Var>, Term), Error> {
        let vars = names.iter().map(|name| self.bind(name)).collect();
        let body = self.term(body)?;
        names.iter().for_each(|name| self.scope.pop(name));
        Ok((vars, body))
    }

    fn terms(&mut self, exprs: &[Expr]) -> Result<Vec<Term>, Error> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    pub fn term(&mut self, expr: &Expr) -> Result<Term, Error> {
        match &expr.kind {
            ExprKind::Name(name) => self.named(name, &expr.span, &[]),
            ExprKind::Literal(literal) => Ok(self.literal(literal)),
            ExprKind::List(items) => self.terms(items).map(|items| self.list(items)),
            ExprKind::Lambda(params, body) => {
                self.under(params, body).map(|(params, body)| Term::lambda(&params, body))
            }
            ExprKind::Apply(head, args) => match &head.kind {
                ExprKind::Name(name) => self.named(name, &head.span, args),
                _ => Ok(Term::apply(self.term(head)?, self.terms(args)?)),
            },
            ExprKind::Let(bindings, body) => self.sequential(bindings, body),
            ExprKind::LetRec(bindings, body) => self.recursive(bindings, body),
            ExprKind::Case(scrutinee, arms) => self.case(scrutinee, arms, &expr.span),
        }
    }

    fn sequential(&mut self, bindings: &[Binding], body: &Expr) -> Result<Term, Error> {
        let mut resolved = Vec::new();
        for binding in bindings {
            let value = self.term(&binding.value)?;
            resolved.push((self.bind(&binding.name), value));
        }
        let body = self.term(body)?;
        bindings.iter().for_each(|binding| self.scope.pop(&binding.name));
        Ok(Term::lets(resolved, body))
    }

    fn recursive(&mut self, bindings: &[Binding], body: &Expr) -> Result<Term, Error> {
        let vars: Vec<Var> = bindings.iter().map(|binding| self.bind(&binding.name)).collect();
        let mut resolved = Vec::new();
        for (var, Binding { name, value }) in vars.into_iter().zip(bindings) {
            if self.scope.local(&name.text) != Some(var) {
                return fault(&name.span, format!("`{}` is defined twice", name.text));
            }
            resolved.push((var, self.term(value)?));
        }
        let body = self.term(body)?;
        bindings.iter().for_each(|binding| self.scope.pop(&binding.name));
        Ok(Term::LetRec(resolved, body.into()))
    }

    /// A name and its arguments, if any.
    fn named(&mut self, name: &Rc<str>, span: &Span, args: &[Expr]) -> Result<Term, Error> {
        let meaning = match self.scope.local(name) {
            Some(var) => Some(Meaning::Variable(var)),
            None if self.setting.open && self.origin == Origin::Program => {
                self.free.insert(name.clone());
                let free = self.construct("_Free", vec![self.string(syntax::spell(name).into())]);
                return Ok(Term::apply(free, self.terms(args)?));
            }
            None => self.scope.global(self.origin, name),
        };
        match meaning {
            Some(meaning) => self.applied(meaning, args),
            None => fault(span, format!("`{name}` is not defined")),
        }
    }

    fn applied(&mut self, meaning: Meaning, args: &[Expr]) -> Result<Term, Error> {
        match meaning {
            Meaning::Variable(var) => Ok(Term::apply(Term::Var(var), self.terms(args)?)),
            Meaning::Constructor(con) => {
                let arity = self.types[con.ty][con.index].arity;
                self.saturated(arity, args, |_, fields| Term::Construct(con, fields))
            }
            Meaning::Import(index) => {
                self.imports[index].check_use(args)?;
                let target = self.scope.global(Origin::Trusted, &drivers::import_alias(index));
                self.applied(target.expect("each import has a command or a wrapper"), args)
            }
            Meaning::Builtin(builtin) => self.builtin(builtin, args),
        }
    }

    /// Expands something that takes `arity` arguments, given fewer, as many, or more.
    fn saturated(
        &mut self,
        arity: usize,
        args: &[Expr],
        expand: impl FnOnce(&mut Self, Vec<Term>) -> Term,
    ) -> Result<Term, Error> {
        let mut args = self.terms(args)?;
        if args.len() >= arity {
            let rest = args.split_off(arity);
            return Ok(Term::apply(expand(self, args), rest));
        }
        let params: Vec<Var> = (0..arity).map(|_| self.fresh("_")).collect();
        let body = expand(self, params.iter().copied().map(Term::Var).collect());
        Ok(Term::apply(Term::lambda(&params, body), args))
    }

    fn builtin(&mut self, builtin: Builtin, args: &[Expr]) -> Result<Term, Error> {
        let text = || match &args[0].kind {
            ExprKind::Literal(Literal::Text(text)) | ExprKind::Name(text) => text.clone(),
            _ => unreachable!("the library gives a literal or a name"),
        };
        let boolean = |con| Term::Construct(con, Vec::new());
        match builtin {
            Builtin::Arithmetic { operator, general, swapped } => {
                self.fixed(args, |this, [x, y]| {
                    let general =
                        (this.origin != Origin::Trusted).then(|| this.scope.function(general));
                    let operands = if swapped { vec![y, x] } else { vec![x, y] };
                    Term::Primitive(Primitive::Arithmetic(operator, general), operands)
                })
            }
            Builtin::And => self.fixed(args, |this, [x, y]| this.branch(x, y, boolean(FALSE))),
            Builtin::Or => self.fixed(args, |this, [x, y]| this.branch(x, boolean(TRUE), y)),
            Builtin::If => self.fixed(args, |this, [test, yes, no]| this.branch(test, yes, no)),
            Builtin::Seq => self.fixed(args, |_, [x, y]| Term::Seq(x.into(), y.into())),
            Builtin::MaxSmall => Ok(Term::Small(self.setting.max_small)),
            Builtin::Is(class) => {
                self.saturated(1, args, |_, x| Term::Primitive(Primitive::Is(class), x))
            }
            Builtin::IsLike => {
                let class = Class::Data(self.scope.constructor(&text()).ty);
                self.builtin(Builtin::Is(class), &args[1..])
            }
            Builtin::Service => self
                .saturated(2, &args[1..], |_, xs| Term::Primitive(Primitive::Service(text()), xs)),
            Builtin::Fail => Ok(Term::fail(text())),
        }
    }

    fn fixed<const N: usize>(
        &mut self,
        args: &[Expr],
        expand: impl FnOnce(&mut Self, [Term; N]) -> Term,
    ) -> Result<Term, Error> {
        self.saturated(N, args, |this, args| match args.try_into() {
            Ok(args) => expand(this, args),
            Err(_) => unreachable!("there are as many arguments as were asked for"),
        })
    }

    pub fn construct(&self, name: &str, fields: Vec<Term>) -> Term {
        Term::Construct(self.scope.constructor(name), fields)
    }

    pub fn list(&self, items: Vec<Term>) -> Term {
        let nil = self.construct("Nil", Vec::new());
        items.into_iter().rfold(nil, |tail, head| self.construct("Cons", vec![head, tail]))
    }

    pub fn string(&self, text: Rc<str>) -> Term {
        Term::apply(Term::Var(self.scope.function("_unpack")), vec![Term::Text(text)])
    }

    pub fn literal(&self, literal: &Literal) -> Term {
        match literal {
            Literal::Natural(decimal) => self.natural(decimal),
            Literal::Float(x) => {
                self.construct("_Float", vec![self.natural(&x.to_bits().to_string())])
            }
            Literal::Char(c) => self.construct("Char", vec![Term::Small(u64::from(*c))]),
            Literal::Text(text) => self.string(text.clone()),
        }
    }

    /// A natural that is not small is a list of digits in base 10,000, the least first.
    fn natural(&self, decimal: &str) -> Term {
        if let Some(small) = decimal.parse().ok().filter(|n| *n <= self.setting.max_small) {
            return Term::Small(small);
        }
        let digit = |chunk: &[u8]| chunk.iter().fold(0, |n, c| 10 * n + u64::from(c - b'0'));
        let digits = decimal.trim_start_matches('0').as_bytes().rchunks(4).map(digit);
        self.construct("_Big", vec![self.list(digits.map(Term::Small).collect())])
    }
}
