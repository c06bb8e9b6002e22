//! Expressions, by precedence climbing.

use std::rc::Rc;

use super::Parser;
use crate::source::{Complaint, Result, Span};
use crate::syntax::ast::{Bindings, Case, Expr, ExprKind, Literal, Path, Pattern, PatternKind};
use crate::syntax::lexer::Token;

/// How tightly an infix operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Assignment,
    Comma,
    Or,
    And,
    Comparison,
    Append,
    Cons,
    Sum,
    Product,
    Power,
}

/// An infix operator's level, and the loosest level that its right operand may have.
fn precedence(operator: &str) -> Option<(Level, Level)> {
    use Level::*;
    Some(match operator {
        ":=" => (Assignment, Assignment),
        "," => (Comma, Or),
        "||" | "or" => (Or, Or),
        "&&" | "&" => (And, And),
        "::" => (Cons, Cons),
        "!=" => (Comparison, Append),
        "mod" | "land" | "lor" | "lxor" => (Product, Power),
        "lsl" | "lsr" | "asr" => (Power, Power),
        _ => match operator.as_bytes() {
            [b'=' | b'<' | b'>' | b'|' | b'&' | b'$', ..] => (Comparison, Append),
            [b'@' | b'^', ..] => (Append, Append),
            [b'+' | b'-', ..] => (Sum, Product),
            [b'*', b'*', ..] => (Power, Power),
            [b'*' | b'/' | b'%', ..] => (Product, Power),
            _ => return None,
        },
    })
}

fn call(function: Path, args: Vec<Expr>) -> ExprKind {
    ExprKind::Apply(Box::new(Expr { span: function.span, kind: ExprKind::Var(function) }), args)
}

impl Parser {
    /// An expression that may be a sequence, `a; b`.
    pub(super) fn sequence(&mut self) -> Result<Expr> {
        let start = self.span();
        let mut steps = vec![self.expr()?];
        while self.eat(";") && self.starts_expr() && !self.ahead(0).attributes.ends_item {
            steps.push(self.expr()?);
        }
        Ok(if steps.len() == 1 {
            steps.remove(0)
        } else {
            self.node(start, ExprKind::Sequence(steps))
        })
    }

    fn expr(&mut self) -> Result<Expr> {
        self.binary(Level::Assignment)
    }

    pub(super) fn starts_expr(&self) -> bool {
        let keys = [
            "let", "match", "try", "fun", "function", "if", "while", "for", "assert", "lazy", "-",
            "-.", "+", "+.",
        ];
        self.starts_simple() || keys.contains(&self.spelling(0))
    }

    fn starts_simple(&self) -> bool {
        match self.peek() {
            Token::Literal(_) | Token::Lower(_) | Token::Upper(_) => true,
            Token::Key(key) => ["(", "[", "[|", "{", "begin", "true", "false"].contains(key),
            Token::Operator(name) => precedence(name).is_none(),
            Token::End => false,
        }
    }

    fn infix(&self) -> Option<(Level, Level)> {
        match self.peek() {
            Token::Operator(_) | Token::Key("," | "::") => precedence(self.spelling(0)),
            _ => None,
        }
    }

    fn binary(&mut self, loosest: Level) -> Result<Expr> {
        self.nested(|p| {
            let start = p.span();
            let mut left = p.operand()?;
            while let Some((level, right)) = p.infix().filter(|&(level, _)| level >= loosest) {
                let operator = Path::local(p.spelling(0), p.span());
                p.at += 1;
                p.deepen()?;
                let kind = if level == Level::Comma {
                    ExprKind::Tuple(
                        std::iter::once(left)
                            .chain(p.separated(",", |p| p.binary(right))?)
                            .collect(),
                    )
                } else if level == Level::Cons {
                    let pair = ExprKind::Tuple(vec![left, p.binary(right)?]);
                    ExprKind::Construct(operator, Some(Box::new(p.node(start, pair))))
                } else {
                    call(operator, vec![left, p.binary(right)?])
                };
                left = p.node(start, kind);
            }
            Ok(left)
        })
    }

    /// What binds tighter than any infix operator, and the forms that reach as far right as they can.
    fn operand(&mut self) -> Result<Expr> {
        let start = self.span();
        let parse: fn(&mut Parser) -> Result<ExprKind> = match self.spelling(0) {
            "let" => Parser::let_in,
            "if" => Parser::conditional,
            "for" => Parser::for_loop,
            "while" => |p| Ok(ExprKind::While(Box::new(p.sequence()?), p.loop_body()?)),
            "match" => |p| Ok(ExprKind::Match(p.sequence_then("with")?, p.cases()?)),
            "try" => |p| Ok(ExprKind::Try(p.sequence_then("with")?, p.cases()?)),
            "function" => |p| Ok(ExprKind::Function(p.cases()?)),
            "fun" => |p| Ok(p.function("->")?.kind),
            "assert" => |p| Ok(ExprKind::Assert(Box::new(p.simple()?))),
            "lazy" => |p| Ok(ExprKind::Lazy(Box::new(p.simple()?))),
            "-" | "-." | "+" | "+." => return self.signed(),
            _ => return self.application(),
        };
        self.at += 1;
        let kind = parse(self)?;
        Ok(self.node(start, kind))
    }

    fn sequence_then(&mut self, keyword: &str) -> Result<Box<Expr>> {
        let expr = self.sequence()?;
        self.expect(keyword)?;
        Ok(Box::new(expr))
    }

    fn signed(&mut self) -> Result<Expr> {
        let (sign, start) = (self.spelling(0).to_owned(), self.span());
        self.at += 1;
        let operand = self.nested(Parser::operand)?;
        let kind = match (&*sign, &operand.kind) {
            ("-", ExprKind::Literal(number @ (Literal::Int { .. } | Literal::Float(_))))
            | ("-.", ExprKind::Literal(number @ Literal::Float(_))) => {
                ExprKind::Literal(negated(number))
            }
            ("+" | "+.", ExprKind::Literal(Literal::Float(_))) => operand.kind,
            _ => call(Path::local(format!("~{sign}"), start), vec![operand]),
        };
        Ok(self.node(start, kind))
    }

    fn conditional(&mut self) -> Result<ExprKind> {
        let (condition, then) = (self.sequence_then("then")?, Box::new(self.expr()?));
        let otherwise = if self.eat("else") { Some(Box::new(self.expr()?)) } else { None };
        Ok(ExprKind::If(condition, then, otherwise))
    }

    fn for_loop(&mut self) -> Result<ExprKind> {
        let counter = if self.eat("_") { "_".into() } else { self.lower()? };
        self.expect("=")?;
        let first = Box::new(self.sequence()?);
        let upward = !self.eat("downto");
        if upward {
            self.expect("to")?;
        }
        Ok(ExprKind::For {
            counter,
            first,
            upward,
            last: Box::new(self.sequence()?),
            body: self.loop_body()?,
        })
    }

    fn loop_body(&mut self) -> Result<Box<Expr>> {
        self.expect("do")?;
        self.sequence_then("done")
    }

    fn let_in(&mut self) -> Result<ExprKind> {
        let body = |p: &mut Parser| p.expect("in").and_then(|()| p.sequence()).map(Box::new);
        if self.eat("open") {
            self.eat("!");
            Ok(ExprKind::Open(self.path(Parser::upper)?, body(self)?))
        } else if self.eat("exception") {
            Ok(ExprKind::LetException(self.constructor_decl()?, body(self)?))
        } else if self.sees("module") {
            self.unsupported("local modules")
        } else {
            Ok(ExprKind::Let(self.bindings()?, body(self)?))
        }
    }

    /// What follows `let`.
    pub(super) fn bindings(&mut self) -> Result<Bindings> {
        Ok(Bindings { recursive: self.eat("rec"), list: self.separated("and", Parser::binding)? })
    }

    fn binding(&mut self) -> Result<(Pattern, Expr)> {
        let (start, at) = (self.span(), self.at);
        if let Some(name) = self.value_name().filter(|_| self.starts_simple_pattern()) {
            return Ok((self.node(start, PatternKind::Var(name)), self.function("=")?));
        }
        self.at = at;
        let mut pattern = self.pattern()?;
        if self.eat(":") {
            let ty = Rc::new(self.type_expr()?);
            pattern = self.node(start, PatternKind::Annotated(Box::new(pattern), ty));
        }
        self.expect("=")?;
        Ok((pattern, self.sequence()?))
    }

    /// One or more parameters, perhaps a result type, `separator` and a body.
    fn function(&mut self, separator: &str) -> Result<Expr> {
        let start = self.span();
        let pattern = self.simple_pattern()?;
        let body = if self.starts_simple_pattern() {
            self.nested(|p| p.function(separator))?
        } else {
            let result_type =
                if separator == "=" { Parser::type_expr } else { Parser::applied_type };
            let ty = if self.eat(":") { Some(Rc::new(result_type(self)?)) } else { None };
            self.expect(separator)?;
            let body = self.sequence()?;
            match ty {
                Some(ty) => Expr { span: body.span, kind: ExprKind::Annotated(Box::new(body), ty) },
                None => body,
            }
        };
        Ok(self.node(start, ExprKind::Function(vec![Case { pattern, guard: None, body }])))
    }

    fn cases(&mut self) -> Result<Vec<Case>> {
        self.eat("|");
        self.separated("|", |p| {
            let pattern = p.pattern()?;
            let guard = if p.eat("when") { Some(p.sequence()?) } else { None };
            p.expect("->")?;
            Ok(Case { pattern, guard, body: p.sequence()? })
        })
    }

    fn application(&mut self) -> Result<Expr> {
        let start = self.span();
        let head = self.simple()?;
        if self.sees("<-") {
            return self.assignment(head);
        }
        let mut args = Vec::new();
        while self.starts_simple() {
            args.push(self.simple()?);
        }
        let kind = match head.kind {
            _ if args.is_empty() => return Ok(head),
            ExprKind::Construct(path, None) if args.len() == 1 => {
                ExprKind::Construct(path, args.pop().map(Box::new))
            }
            _ => ExprKind::Apply(Box::new(head), args),
        };
        Ok(self.node(start, kind))
    }

    fn assignment(&mut self, place: Expr) -> Result<Expr> {
        self.expect("<-")?;
        let value = self.expr()?;
        let misplaced =
            || Complaint::new(place.span, "only a field or an element can be assigned with `<-`");
        let kind = match place.kind {
            ExprKind::Field(record, label) => ExprKind::SetField(record, label, Box::new(value)),
            ExprKind::Apply(mut function, mut args) => {
                let ExprKind::Indexer(path) = &mut function.kind else { return Err(misplaced()) };
                path.name = "set".into();
                args.push(value);
                ExprKind::Apply(function, args)
            }
            _ => return Err(misplaced()),
        };
        Ok(self.node(place.span, kind))
    }

    /// An atom with any fields and indices after it.
    pub(super) fn simple(&mut self) -> Result<Expr> {
        self.nested(|p| {
            let start = p.span();
            let mut expr = p.atom()?;
            while p.eat(".") {
                p.deepen()?;
                let kind = if p.eat("(") {
                    p.index(expr, "Array", ")")?
                } else if p.eat("[") {
                    p.index(expr, "String", "]")?
                } else if p.sees("{") {
                    return p.unsupported("big arrays");
                } else {
                    ExprKind::Field(Box::new(expr), p.path(Parser::lower)?)
                };
                expr = p.node(start, kind);
            }
            Ok(expr)
        })
    }

    fn index(&mut self, indexed: Expr, module: &str, closing: &str) -> Result<ExprKind> {
        let index = *self.sequence_then(closing)?;
        let path = Path {
            modules: vec![module.into()],
            name: "get".into(),
            span: self.since(indexed.span),
        };
        Ok(ExprKind::Apply(
            Box::new(self.node(indexed.span, ExprKind::Indexer(path))),
            vec![indexed, index],
        ))
    }

    fn atom(&mut self) -> Result<Expr> {
        let start = self.span();
        let mut modules = self.qualifiers();
        let kind = if let Some(name) = self.value_name() {
            ExprKind::Var(Path { modules, name, span: self.since(start) })
        } else if let Some(name) = self.constructor_name() {
            ExprKind::Construct(Path { modules, name, span: self.since(start) }, None)
        } else if let Some(name) = modules.pop() {
            ExprKind::Open(
                Path { modules, name, span: self.since(start) },
                Box::new(self.nested(Parser::atom)?),
            )
        } else if self.starts_simple() {
            let token = self.peek().clone();
            self.at += 1;
            match token {
                Token::Literal(literal) => ExprKind::Literal(literal),
                Token::Operator(name) => {
                    call(Path::local(name, start), vec![self.nested(Parser::atom)?])
                }
                Token::Key("[") => ExprKind::List(self.listed("]", Parser::expr)?),
                Token::Key("[|") => ExprKind::Array(self.listed("|]", Parser::expr)?),
                Token::Key("{") => self.record()?,
                Token::Key("begin") if self.eat("end") => {
                    ExprKind::Construct(Path::local("()", start), None)
                }
                Token::Key("begin") => self.sequence_then("end")?.kind,
                _ => {
                    let inner = self.sequence()?;
                    let inner = self.annotated(inner, ExprKind::Annotated)?;
                    self.expect(")")?;
                    inner.kind
                }
            }
        } else {
            return Err(self.expected("an expression"));
        };
        Ok(self.node(start, kind))
    }

    fn record(&mut self) -> Result<ExprKind> {
        let mut after_label = 1;
        while matches!(self.ahead(after_label - 1).token, Token::Upper(_)) {
            after_label += 2;
        }
        let starts_with_label = matches!(self.ahead(after_label - 1).token, Token::Lower(_))
            && ["=", ";", ":", "}"].contains(&self.spelling(after_label));
        let base = if starts_with_label { None } else { Some(Box::new(self.simple()?)) };
        if base.is_some() {
            self.expect("with")?;
        }
        if self.sees("}") {
            return Err(self.expected("a field"));
        }
        let pun = |name, span: Span| ExprKind::Var(Path::local(name, span));
        let fields = self.listed("}", |p| p.field(Parser::expr, pun, ExprKind::Annotated))?;
        Ok(ExprKind::Record { base, fields })
    }
}

pub(super) fn negated(number: &Literal) -> Literal {
    match *number {
        Literal::Int { value, decimal } => Literal::Int { value: -value, decimal },
        Literal::Float(value) => Literal::Float(-value),
        _ => number.clone(),
    }
}
