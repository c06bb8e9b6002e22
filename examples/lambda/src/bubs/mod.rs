//! The bubs strategy: Scott encoding, and then Shivers and Wand's bottom-up beta reduction.
//!
//! This module writes each static function and entry as a *template*: the nodes of its term, each
//! before its children. `lib/bubs.cmm` builds graphs from templates, and reduces them.

use crate::core::{Arm, Case, Class, Con, FALSE, Operator, Primitive, Program, TRUE, Term, Var};
use crate::error::Error;
use crate::output::{Output, entry_symbol};
use rustc_hash::FxHashMap;
use tamarack::ir::{Data, DataKind, Linkage, Symbol};

macro_rules! kinds {
    ($($kind:ident $name:literal,)*) => {
        /// The kinds of node. `lib/bubs.cmm` says what each means, and relies on their order.
        #[derive(Clone, Copy)]
        enum Kind {
            $($kind,)*
        }

        const KINDS: &[(&str, Kind)] = &[$(($name, Kind::$kind),)*];
    };
}

kinds! {
    Variable "VARIABLE", Global "GLOBAL",
    Lambda "LAMBDA", Fix "FIX", Data "DATA", Knot "KNOT", Is "IS",
    Apply "APPLY", Open "OPEN", Seq "SEQ", Service "SERVICE",
    Add "ADD", Subtract "SUBTRACT", Multiply "MULTIPLY", Quotient "QUOTIENT", Remainder "REMAINDER",
    Equal "EQUAL", Less "LESS", LessOrEqual "LESS_OR_EQUAL",
}

/// A node's word is odd, with its kind in the rest of the low byte and a payload above that.
const PAYLOAD_SHIFT: u32 = 8;

pub(crate) fn compile(program: &Program, output: &mut Output) -> Result<(), Error> {
    let mut encoder = Encoder {
        program,
        output,
        words: Vec::new(),
        levels: vec![None; program.names.len()],
        depth: 0,
        greatest_depth: 0,
        references: Vec::new(),
        services: Vec::new(),
    };
    let starts: FxHashMap<Var, i64> =
        program.statics.iter().map(|it| (it.0, encoder.template(&it.1))).collect();
    let [no, yes] = [FALSE, TRUE].map(|con| encoder.template(&Term::Construct(con, Vec::new())));
    let entries: Vec<i64> = program.entries.iter().map(|entry| encoder.template(entry)).collect();
    let Encoder { mut words, greatest_depth, references, services, .. } = encoder;
    references.into_iter().for_each(|(index, var)| words[index] |= starts[&var] << PAYLOAD_SHIFT);

    let mut data = Data::new(output.module.word(), DataKind::ReadOnly);
    data.label("lambda_templates", Linkage::Local);
    words.into_iter().for_each(|word| _ = data.word(word));
    data.label("lambda_services", Linkage::Local);
    services.into_iter().for_each(|service| _ = data.pointer(service, 0));
    output.module.add_data(data)?;

    output.support = include_str!("../../lib/bubs.cmm").into();
    for (index, start) in entries.into_iter().enumerate() {
        let entry = entry_symbol(index);
        output.support +=
            &format!("local func {entry}(x: val) -> val {{ lambda_run({start}); return x }}\n");
    }
    output.constants.extend(KINDS.iter().map(|&(name, kind)| (name, word(kind, 0))));
    output.constants.extend([
        ("PAYLOAD_SHIFT", PAYLOAD_SHIFT.into()),
        ("GREATEST_DEPTH", greatest_depth as i64),
        ("FALSE_TEMPLATE", no),
        ("TRUE_TEMPLATE", yes),
        ("APPLY_DATA_TEMPLATE", starts[&program.apply_data]),
        ("SMALL_CLASS", class_number(Class::Small) as i64),
        ("FUNCTION_CLASS", class_number(Class::Function) as i64),
    ]);
    Ok(())
}

fn word(kind: Kind, payload: usize) -> i64 {
    (payload as i64) << PAYLOAD_SHIFT | (kind as i64) << 1 | 1
}

fn class_number(class: Class) -> usize {
    match class {
        Class::Small => 0,
        Class::Function => 1,
        Class::Data(ty) => 2 + ty,
    }
}

struct Encoder<'a> {
    program: &'a Program,
    output: &'a mut Output,
    words: Vec<i64>,
    /// For each variable that is not static, how many lambdas lie outside its own.
    levels: Vec<Option<usize>>,
    depth: usize,
    greatest_depth: usize,
    /// The words whose payloads are to be the starts of static functions.
    references: Vec<(usize, Var)>,
    services: Vec<Symbol>,
}

impl Encoder<'_> {
    fn template(&mut self, term: &Term) -> i64 {
        let start = self.words.len() as i64;
        self.term(term);
        start
    }

    fn node(&mut self, kind: Kind, payload: usize) {
        self.words.push(word(kind, payload));
    }

    fn number(&mut self, n: u64) {
        self.words.push(n.cast_signed() << 1);
    }

    /// The nodes of an application to this many arguments. Its head and then they must follow.
    fn apply(&mut self, count: usize) {
        (0..count).for_each(|_| self.node(Kind::Apply, 0));
    }

    /// Writes `count` lambdas around `body`, which is given the level of the first.
    fn lambdas(&mut self, count: usize, body: impl FnOnce(&mut Self, usize)) {
        let first = self.depth;
        self.depth += count;
        self.greatest_depth = self.greatest_depth.max(self.depth);
        (first..self.depth).for_each(|level| self.node(Kind::Lambda, level));
        body(self, first);
        self.depth = first;
    }

    fn binding(&mut self, vars: &[Var], body: impl FnOnce(&mut Self)) {
        self.lambdas(vars.len(), |this, first| {
            vars.iter().zip(first..).for_each(|(var, level)| this.levels[var.0] = Some(level));
            body(this);
        });
    }

    fn term(&mut self, term: &Term) {
        match term {
            Term::Var(var) => match self.levels[var.0] {
                Some(level) => self.node(Kind::Variable, level),
                None => self.referring(Kind::Global, Some(*var)),
            },
            Term::Small(n) => self.number(*n),
            Term::Text(text) => {
                let place = self.output.text(text);
                self.number(place);
            }
            Term::Lambda(params, body) => self.binding(params, |this| this.term(body)),
            Term::Apply(head, args) => {
                self.apply(args.len());
                [&**head].into_iter().chain(args).for_each(|term| self.term(term));
            }
            Term::Let(var, value, body) => {
                self.apply(1);
                self.binding(&[*var], |this| this.term(body));
                self.term(value);
            }
            Term::LetRec(bindings, body) => self.recursive(bindings, body),
            Term::Seq(first, second) => {
                self.node(Kind::Seq, 0);
                self.term(first);
                self.term(second);
            }
            Term::Construct(con, fields) => self.construct(*con, fields),
            Term::Case(case) => self.case(case),
            Term::Primitive(primitive, args) => {
                self.primitive(primitive);
                args.iter().for_each(|arg| self.term(arg));
            }
        }
    }

    fn referring(&mut self, kind: Kind, function: Option<Var>) {
        self.references.extend(function.map(|var| (self.words.len(), var)));
        self.node(kind, 0);
    }

    fn primitive(&mut self, primitive: &Primitive) {
        match primitive {
            Primitive::Is(class) => self.node(Kind::Is, class_number(*class)),
            Primitive::Service(name) => {
                self.node(Kind::Service, self.services.len());
                self.services.push(self.output.service(name).symbol);
            }
            Primitive::Arithmetic(operator, general) => {
                let kind = match operator {
                    Operator::Add => Kind::Add,
                    Operator::Subtract => Kind::Subtract,
                    Operator::Multiply => Kind::Multiply,
                    Operator::Quotient => Kind::Quotient,
                    Operator::Remainder => Kind::Remainder,
                    Operator::Equal => Kind::Equal,
                    Operator::Less => Kind::Less,
                    Operator::LessOrEqual => Kind::LessOrEqual,
                };
                self.referring(kind, *general);
            }
        }
    }

    /// Scott's encoding: a function of one continuation for each constructor of the type, which
    /// applies its own to the fields. The node around it records the type.
    fn construct(&mut self, con: Con, fields: &[Term]) {
        let live = self.program.live(con.ty);
        let index = live.clone().take_while(|other| *other != con).count();
        self.node(Kind::Data, class_number(Class::Data(con.ty)));
        self.lambdas(live.count(), |this, first| {
            this.apply(fields.len());
            this.node(Kind::Variable, first + index);
            fields.iter().for_each(|field| this.term(field));
        });
    }

    /// The scrutinee, applied to a function for each constructor.
    fn case(&mut self, case: &Case) {
        let live = self.program.live(case.ty);
        let failure = case.failure.clone().unwrap_or_default();
        let arms: FxHashMap<Con, &Arm> = case.arms.iter().map(|arm| (arm.con, arm)).collect();
        let missing = live.clone().count() - arms.len();
        let default = |this: &mut Self| match &case.default {
            Some(body) => this.term(body),
            None => this.term(&Term::fail(failure.clone())),
        };
        // A default that serves several constructors is bound outside.
        let is_shared = usize::from(missing > 1);
        self.apply(is_shared);
        self.lambdas(is_shared, |this, shared| {
            this.apply(arms.len() + missing);
            this.node(Kind::Open, class_number(Class::Data(case.ty)));
            this.term(&case.scrutinee);
            this.term(&Term::Text(failure.clone()));
            for con in live {
                match arms.get(&con) {
                    Some(arm) => this.binding(&arm.fields, |this| this.term(&arm.body)),
                    None => this.lambdas(this.program.types[con.ty][con.index].arity, |this, _| {
                        if missing > 1 { this.node(Kind::Variable, shared) } else { default(this) }
                    }),
                }
            }
        });
        (missing > 1).then(|| default(self));
    }

    /// Functions recur through `FIX`, which keeps the graph free of cycles. Anything else must be
    /// shared with itself, through `KNOT`.
    ///
    /// Several bindings become one `group`, from which a selector picks. If they are functions, the
    /// group takes an argument before the selector, so that no reduction is left to be shared.
    fn recursive(&mut self, bindings: &[(Var, Term)], body: &Term) {
        let are_functions = bindings.iter().all(|it| matches!(it.1, Term::Lambda(..)));
        let (kind, extra) = if are_functions { (Kind::Fix, 1) } else { (Kind::Knot, 0) };
        self.apply(1);
        if let [(var, value)] = bindings {
            self.binding(&[*var], |this| this.term(body));
            self.node(kind, 0);
            return self.binding(&[*var], |this| this.term(value));
        }
        let vars: Vec<Var> = bindings.iter().map(|it| it.0).collect();
        let with_members = |this: &mut Self, inside: &dyn Fn(&mut Self)| {
            this.lambdas(1, |this, group| {
                this.apply(vars.len());
                this.binding(&vars, inside);
                (0..vars.len()).for_each(|index| this.member(group, extra, index, vars.len()));
            });
        };
        with_members(self, &|this| this.term(body));
        self.node(kind, 0);
        with_members(self, &|this| {
            this.lambdas(extra + 1, |this, first| {
                this.apply(bindings.len());
                this.node(Kind::Variable, first + extra);
                for (_, value) in bindings {
                    this.apply(extra);
                    this.term(value);
                    are_functions.then(|| this.node(Kind::Variable, first));
                }
            });
        });
    }

    fn member(&mut self, group: usize, extra: usize, index: usize, count: usize) {
        self.lambdas(extra, |this, argument| {
            this.apply(extra + 1);
            this.node(Kind::Variable, group);
            (extra > 0).then(|| this.node(Kind::Variable, argument));
            this.lambdas(count, |this, first| this.node(Kind::Variable, first + index));
        });
    }
}
