//! Bindings and control flow. Each term is told where its value must go, so a condition becomes a branch
//! and a call in tail position a tail call, with no value in between.

use rustc_hash::FxHashMap;
use tamarack::abi::layout::immediate;
use tamarack::ir::{self, Block, Builder, Cond, Function, Op, RaiseKind, Type, Value, VerifyError};

use super::{type_of, types_of};
use crate::middle::term::{Const, Handler, Kind, Position, Prim, Term, Var};
use crate::typing::typed::Id;

#[derive(Clone, Copy)]
enum Destination {
    Return,
    /// A block with one parameter of this type, or with none if that is `Void`.
    Jump(Block, Type),
    /// The value is a boolean, and chooses the first block if it is true.
    Branch(Block, Block),
}

pub struct Emitter {
    pub b: Builder,
    pub values: FxHashMap<Id, Value>,
    pub variables: FxHashMap<Id, ir::Var>,
    labels: FxHashMap<Id, Block>,
    position: Option<ir::Pos>,
}

impl Emitter {
    pub fn new(b: Builder) -> Emitter {
        Emitter {
            b,
            values: FxHashMap::default(),
            variables: FxHashMap::default(),
            labels: FxHashMap::default(),
            position: None,
        }
    }

    pub fn function(mut self, params: &[Var], body: &Term) -> Result<Function, VerifyError> {
        if let Term::At(position, _) = body {
            let position = self.add_position(position);
            self.b.set_definition_position(position);
        }
        self.bind_params(self.b.func().entry(), params);
        self.deliver(body, Destination::Return);
        self.b.finish()
    }

    fn add_position(&mut self, &Position { ref file, line, column }: &Position) -> ir::Pos {
        self.b.add_position(ir::Position {
            file: file.clone(),
            line,
            column,
            end_column: 0,
            function: None,
            inlined_at: None,
        })
    }

    fn set_position(&mut self, position: Option<ir::Pos>) {
        self.position = position;
        self.b.set_position(position);
    }

    /// An integer is made a word at once, so that it is no root. A float stays as it came.
    fn bind(&mut self, var: Var, value: Value) {
        let value = if var.kind == Kind::Int { self.coerce(value, Type::Word) } else { value };
        self.values.insert(var.id, value);
    }

    fn bind_params(&mut self, block: Block, params: &[Var]) {
        params
            .iter()
            .enumerate()
            .for_each(|(index, &param)| self.bind(param, self.b.block_param(block, index)));
    }

    /// Emits the bindings and statements at the start of `term`, and gives the rest.
    fn lead_in<'t>(&mut self, mut term: &'t Term) -> &'t Term {
        loop {
            term = match term {
                Term::Let(var, value, body) => {
                    let value = self.natural(value, var.kind);
                    self.bind(*var, value);
                    body
                }
                Term::LetMutable(var, initial, body) => {
                    let initial = self.value(initial, type_of(var.kind));
                    self.variables.insert(var.id, self.b.var(initial));
                    body
                }
                Term::Sequence(steps) if let [steps @ .., last] = &steps[..] => {
                    steps.iter().for_each(|step| self.effect(step));
                    last
                }
                Term::At(position, inner) => {
                    let position = self.add_position(position);
                    self.set_position(Some(position));
                    inner
                }
                _ => return term,
            }
        }
    }

    fn effect(&mut self, term: &Term) {
        self.evaluate(term, |_, _| Type::Void);
    }

    /// The value of `term`, as a value of type `ty`.
    pub fn value(&mut self, term: &Term, ty: Type) -> Value {
        if let Term::Const(constant) = term {
            return self.constant(constant, ty);
        }
        let value = self.evaluate(term, |_, _| ty);
        self.coerce(value, ty)
    }

    /// The value of `term`, in whatever form costs least. A float is unboxed if some branch computes it.
    pub fn natural(&mut self, term: &Term, kind: Kind) -> Value {
        self.evaluate(term, |this, term| match kind {
            Kind::Float if !term.any_tail(&mut |tail| this.is_unboxed(tail)) => Type::Val,
            kind => type_of(kind),
        })
    }

    /// `join_type` chooses the type in which branches meet, if there are any.
    fn evaluate(&mut self, term: &Term, join_type: impl FnOnce(&Emitter, &Term) -> Type) -> Value {
        let position = self.position;
        let value = match self.lead_in(term) {
            Term::Var(var) => self.values[&var.id],
            Term::Const(constant) => self.constant(constant, Type::Void),
            Term::Prim(prim, operands) if !matches!(prim, Prim::Exit(_) | Prim::Raise) => {
                self.primitive(prim, operands)
            }
            Term::While(terms) => self.while_loop(&terms[0], &terms[1]),
            Term::For { counter, upward, terms } => self.for_loop(*counter, *upward, terms),
            term => {
                let ty = join_type(self, term);
                let join =
                    self.b.block(if ty == Type::Void { &[] } else { std::slice::from_ref(&ty) });
                self.deliver(term, Destination::Jump(join, ty));
                self.b.switch_to(join);
                self.b.block_param(join, 0)
            }
        };
        self.set_position(position);
        value
    }

    fn deliver(&mut self, term: &Term, destination: Destination) {
        let position = self.position;
        match (self.lead_in(term), destination) {
            (Term::If(terms), _) => {
                let arms = [&terms[1], &terms[2]].map(|arm| (arm, self.start_of(arm, destination)));
                self.deliver(&terms[0], Destination::Branch(arms[0].1.0, arms[1].1.0));
                self.arms(&arms, destination);
            }
            (Term::Switch { subject, arms: cases, default }, _) => {
                self.switch(subject, cases, default, destination)
            }
            (Term::Catch(body, handlers), _) => self.catch(body, handlers, destination),
            (Term::Try(body, exception, handler), _) => {
                self.try_with(body, *exception, handler, destination)
            }
            (Term::Prim(Prim::Exit(label), args), _) => {
                let block = self.labels[label];
                let types: Vec<Type> =
                    self.b.block_params(block).iter().map(|&param| self.b.ty(param)).collect();
                let args = self.operands(args, &types);
                self.b.jump(block, &args);
            }
            (Term::Prim(Prim::Raise, operands), _) => {
                let exception = self.value(&operands[0], Type::Val);
                self.b.raise(RaiseKind::Raise, exception);
            }
            (Term::Prim(prim, operands), Destination::Return)
                if self.result_of_call(prim) == Some(self.result_type()) =>
            {
                let (signature, code, args) = self.call_parts(prim, operands);
                args.iter().for_each(|&arg| self.accumulate(arg));
                self.b.tail_call_indirect(&signature, code, &args);
            }
            (term, Destination::Return) => {
                let result = self.value(term, self.result_type());
                self.b.ret(&[result]);
            }
            (term, Destination::Jump(block, Type::Void)) => {
                self.effect(term);
                self.b.jump(block, &[]);
            }
            (term, Destination::Jump(block, ty)) => {
                let value = self.value(term, ty);
                self.b.jump(block, &[value]);
            }
            (term, Destination::Branch(yes, no)) => self.branch(term, yes, no),
        }
        self.set_position(position);
    }

    /// Notes a value that a loop may carry round. If it is a new block, the optimiser must not drop it even if
    /// nothing reads it: a list that grows for ever ends in `Out_of_memory`, not in an empty loop.
    pub fn accumulate(&mut self, value: Value) {
        if self.b.func().op(value) == Op::Alloc {
            self.b.keep_alive(value);
        }
    }

    fn result_type(&self) -> Type {
        self.b.func().signature().result_types().next().unwrap_or(Type::Val)
    }

    fn branch(&mut self, term: &Term, yes: Block, no: Block) {
        let condition = match term {
            Term::Prim(prim @ (Prim::Compare(..) | Prim::IsInt), operands) => {
                self.test(prim, operands)
            }
            _ => {
                let boolean = self.value(term, Type::Word);
                self.b.compare(Cond::Ne, boolean, immediate(0))
            }
        };
        self.b.branch(condition, yes, no);
    }

    /// The block at which an arm starts, and whether that is a new one, which has yet to be filled.
    fn start_of(&mut self, arm: &Term, destination: Destination) -> (Block, bool) {
        match (arm, destination) {
            (Term::Prim(Prim::Exit(label), args), _) if args.is_empty() => {
                (self.labels[label], false)
            }
            (Term::Const(Const::Int(value)), Destination::Branch(yes, no)) => {
                (if *value == 0 { no } else { yes }, false)
            }
            _ => (self.b.block(&[]), true),
        }
    }

    fn arms(&mut self, arms: &[(&Term, (Block, bool))], destination: Destination) {
        for &(arm, (block, _)) in arms.iter().filter(|(_, (_, is_new))| *is_new) {
            self.b.switch_to(block);
            self.deliver(arm, destination);
        }
    }

    fn switch(
        &mut self,
        subject: &Term,
        cases: &[(Vec<i64>, Term)],
        default: &Term,
        destination: Destination,
    ) {
        let subject = self.value(subject, Type::Word);
        let arms: Vec<_> = cases
            .iter()
            .map(|(_, arm)| arm)
            .chain([default])
            .map(|arm| (arm, self.start_of(arm, destination)))
            .collect();
        let entries: Vec<(i64, Block)> = cases
            .iter()
            .zip(&arms)
            .flat_map(|((keys, _), (_, (block, _)))| keys.iter().map(|&key| (key, *block)))
            .collect();
        let (otherwise, _) = arms[cases.len()].1;
        if let [(key, block)] = entries[..] {
            let equal = self.b.compare(Cond::Eq, subject, immediate(key));
            self.b.branch(equal, block, otherwise);
        } else {
            let untagged = self.b.sshr(subject, 1);
            self.b.switch(untagged, &entries, otherwise);
        }
        self.arms(&arms, destination);
    }

    fn catch(&mut self, body: &Term, handlers: &[Handler], destination: Destination) {
        for handler in handlers {
            let block = self.b.block(&types_of(handler.params.iter().map(|param| param.kind)));
            self.labels.insert(handler.label, block);
        }
        self.deliver(body, destination);
        for handler in handlers {
            let block = self.labels[&handler.label];
            self.b.switch_to(block);
            self.bind_params(block, &handler.params);
            self.deliver(&handler.body, destination);
        }
    }

    fn try_with(&mut self, body: &Term, exception: Var, handler: &Term, destination: Destination) {
        // A call in the body is no tail call: the handler has to be closed after it.
        let ty = self.result_type();
        let exit = matches!(destination, Destination::Return).then(|| self.b.block(&[ty]));
        let landing = self.b.begin_try();
        self.deliver(body, exit.map_or(destination, |exit| Destination::Jump(exit, ty)));
        if let Some(exit) = exit {
            self.b.switch_to(exit);
            self.b.ret(&[self.b.block_param(exit, 0)]);
        }
        self.b.switch_to(landing);
        self.bind_params(landing, &[exception]);
        self.deliver(handler, destination);
    }

    fn while_loop(&mut self, condition: &Term, body: &Term) -> Value {
        let [test, inside, done] = [(); 3].map(|()| self.b.block(&[]));
        self.b.jump(test, &[]);
        self.b.switch_to(test);
        self.deliver(condition, Destination::Branch(inside, done));
        self.b.switch_to(inside);
        self.deliver(body, Destination::Jump(test, Type::Void));
        self.b.switch_to(done);
        self.unit()
    }

    /// The test is at the bottom, and is for equality, so that a last value of `max_int` ends the loop.
    fn for_loop(&mut self, counter: Var, upward: bool, [first, last, body]: &[Term; 3]) -> Value {
        let (first, last) = (self.value(first, Type::Word), self.value(last, Type::Word));
        let (step, in_order) = if upward { (2, Cond::Le) } else { (-2, Cond::Ge) };
        let (current, end) = (self.b.var(first), self.b.add(last, step));
        let [inside, done] = [(); 2].map(|()| self.b.block(&[]));
        let runs = self.b.compare(in_order, first, last);
        self.b.branch(runs, inside, done);
        self.b.switch_to(inside);
        let value = self.b.get(current);
        self.bind(counter, value);
        self.effect(body);
        let next = self.b.add(value, step);
        self.b.set(current, next);
        let again = self.b.compare(Cond::Ne, next, end);
        self.b.branch(again, inside, done);
        self.b.switch_to(done);
        self.unit()
    }
}
