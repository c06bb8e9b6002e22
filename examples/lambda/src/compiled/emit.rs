//! Turns bodies into tamarack's IR: evaluation, calls and cases.

use super::stg::{Atom, Body, Case, Last, Lowered, Step};
use super::strictness::Strictness;
use super::{THUNK_TAG, calls};
use crate::core::{Con, FAIL, FALSE, MAX_ARITY, Program, TRUE, Var};
use crate::error::Error;
use crate::output::{Output, entry_symbol};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use tamarack::abi::layout;
use tamarack::ir::{
    Access, Block, Builder, Callee, Cond, Linkage, Signature, Symbol, Type, Value, Width,
};

/// What is known about a variable at the current point.
#[derive(Clone)]
pub(super) struct Binding {
    pub place: Place,
    pub is_evaluated: bool,
    pub function: Option<Rc<Known>>,
}

#[derive(Clone)]
pub(super) enum Place {
    Static(Symbol),
    Value(Value),
}

/// A function whose code is known. Its callers evaluate its strict arguments.
pub(super) struct Known {
    /// It takes the arguments, and then the closure if it has one parameter more.
    pub code: Callee,
    pub strict: Vec<bool>,
}

pub(super) struct Emitter<'a> {
    pub program: &'a Program,
    pub strictness: &'a Strictness,
    pub uses: &'a [usize],
    pub output: &'a mut Output,
    /// The number of each live constructor. Those of a type are consecutive.
    pub numbers: FxHashMap<Con, i64>,
    pub has_great_numbers: bool,
    /// The index of the current entry. Entries may bind the same variables.
    pub entry: usize,
    pub greatest_arity: usize,
    bindings: Vec<Option<Binding>>,
    /// The bindings that have been replaced, to be restored when their scope is left.
    undo: Vec<(Var, Option<Binding>)>,
}

/// Adds a program to the output. Returns the greatest arity of its functions and calls.
pub(super) fn program(
    program: &Program,
    lowered: &Lowered,
    strictness: &Strictness,
    output: &mut Output,
) -> Result<usize, Error> {
    let mut emitter = Emitter {
        program,
        strictness,
        uses: &lowered.uses,
        output,
        numbers: FxHashMap::default(),
        has_great_numbers: false,
        entry: 0,
        greatest_arity: 1,
        bindings: vec![None; lowered.uses.len()],
        undo: Vec::new(),
    };
    emitter.number_constructors()?;
    emitter.define_static(&lowered.statics)?;
    for (index, body) in lowered.entries.iter().enumerate() {
        emitter.entry = index;
        emitter.function(&managed(entry_symbol(index), 1), |this, b| {
            this.body(b, body, true).map(drop)
        })?;
    }
    Ok(emitter.greatest_arity)
}

/// A function from `params` values to one.
pub(super) fn managed(symbol: impl Into<Symbol>, params: usize) -> Callee {
    Callee::new(symbol, Signature::new(&vec![Type::Val; params], &[Type::Val]))
}

/// Calls a function. In tail position there is no value.
fn call(b: &mut Builder, callee: &Callee, args: &[Value], tail: bool) -> Option<Value> {
    if tail {
        b.tail_call(callee, args);
        return None;
    }
    Some(b.call(callee, args)[0])
}

fn give(b: &mut Builder, value: Value, tail: bool) -> Option<Value> {
    if tail {
        b.ret(&[value]);
        return None;
    }
    Some(value)
}

pub(super) fn block_tag(b: &mut Builder, block: Value) -> Value {
    b.load(Type::Word, block, Access::at(-b.word_bytes()).narrow(Width::U8))
}

/// Goes to `immediate` if the value is one, and otherwise on in a new block.
pub(super) fn leave_if_immediate(b: &mut Builder, value: Value, immediate: Block) {
    let (test, block) = (b.tag(value, 1), b.block(&[]));
    b.branch(test, immediate, block);
    b.switch_to(block);
}

pub(super) fn force(b: &mut Builder, value: Value) -> Value {
    let (ready, thunk, done) = (b.block(&[]), b.block(&[]), b.block(&[Type::Val]));
    leave_if_immediate(b, value, ready);
    let tag = block_tag(b, value);
    let is_value = b.compare(Cond::ULt, tag, i64::from(THUNK_TAG));
    b.branch(is_value, ready, thunk);
    b.switch_to(thunk);
    let forced = b.call(&managed(calls::FORCE, 1), &[value]);
    b.jump(done, &forced);
    b.switch_to(ready);
    b.jump(done, &[value]);
    b.switch_to(done);
    b.block_param(done, 0)
}

impl Emitter<'_> {
    pub fn binding(&self, var: Var) -> &Binding {
        self.bindings[var.0].as_ref().expect("a variable is bound before it is used")
    }

    pub fn bind(&mut self, var: Var, binding: Binding) {
        self.undo.push((var, self.bindings[var.0].replace(binding)));
    }

    pub fn bind_value(&mut self, var: Var, value: Value, is_evaluated: bool) {
        self.bind(var, Binding { place: Place::Value(value), is_evaluated, function: None });
    }

    /// Forgets afterwards what `inside` binds or learns.
    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.undo.len();
        let result = inside(self);
        for (var, binding) in self.undo.drain(mark..).rev() {
            self.bindings[var.0] = binding;
        }
        result
    }

    pub fn function(
        &mut self,
        callee: &Callee,
        fill: impl FnOnce(&mut Self, &mut Builder) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut b = self.output.module.builder(callee.symbol.clone(), callee.signature.clone());
        b.set_linkage(Linkage::Local);
        self.scoped(|this| fill(this, &mut b))?;
        Ok(self.output.module.add_function(b.finish()?)?)
    }

    /// The atom as it is, which may be a thunk.
    pub fn atom(&mut self, b: &mut Builder, atom: &Atom) -> Value {
        match atom {
            Atom::Var(var) => match &self.binding(*var).place {
                Place::Static(symbol) => b.object(symbol.clone()),
                Place::Value(value) => *value,
            },
            Atom::Small(n) => b.val(layout::immediate(n.cast_signed())),
            Atom::Text(text) => b.val(layout::immediate(self.output.text(text).cast_signed())),
            Atom::Nullary(con) => b.object(self.nullary(*con)),
        }
    }

    pub fn evaluate(&mut self, b: &mut Builder, atom: &Atom) -> Value {
        let mut value = self.atom(b, atom);
        if let Atom::Var(var) = *atom
            && !self.binding(var).is_evaluated
        {
            value = force(b, value);
            self.bind_value(var, value, true);
        }
        value
    }

    /// In `tail` position the body returns its value. Elsewhere this gives it.
    pub fn body(
        &mut self,
        b: &mut Builder,
        body: &Body,
        tail: bool,
    ) -> Result<Option<Value>, Error> {
        for step in &body.steps {
            match step {
                Step::Allocate(objects) => self.allocate(b, objects)?,
                Step::Force(var, last) => {
                    let value = self.value(b, last)?;
                    self.bind_value(*var, value, true);
                }
            }
        }
        self.last(b, &body.last, tail)
    }

    fn value(&mut self, b: &mut Builder, last: &Last) -> Result<Value, Error> {
        Ok(self.last(b, last, false)?.expect("only tail position has no value"))
    }

    fn last(&mut self, b: &mut Builder, last: &Last, tail: bool) -> Result<Option<Value>, Error> {
        Ok(match last {
            Last::Evaluate(atom @ Atom::Var(var)) if tail && !self.binding(*var).is_evaluated => {
                let value = self.atom(b, atom);
                call(b, &managed(calls::EVALUATE, 1), &[value], true)
            }
            Last::Evaluate(atom) => {
                let value = self.evaluate(b, atom);
                give(b, value, tail)
            }
            Last::Apply(head, args) => self.apply(b, head, args, tail),
            Last::Primitive(primitive, args) => {
                let value = self.primitive(b, primitive, args);
                give(b, value, tail)
            }
            Last::Case(case) => return self.case(b, case, tail),
        })
    }

    fn apply(&mut self, b: &mut Builder, head: &Atom, args: &[Atom], tail: bool) -> Option<Value> {
        let known = match head {
            Atom::Var(var) => self.binding(*var).function.clone(),
            _ => None,
        };
        let (mut function, mut rest) = (self.atom(b, head), args);
        if let Some(known) = known.filter(|known| known.strict.len() <= args.len()) {
            let now;
            (now, rest) = args.split_at(known.strict.len());
            now.iter()
                .zip(&known.strict)
                .filter(|it| *it.1)
                .for_each(|it| _ = self.evaluate(b, it.0));
            let values = now.iter().map(|arg| self.atom(b, arg)).collect();
            function = known.call(b, values, function, tail && rest.is_empty())?;
        }
        let mut chunks = rest.chunks(MAX_ARITY).peekable();
        while let Some(chunk) = chunks.next() {
            self.greatest_arity = self.greatest_arity.max(chunk.len());
            let values: Vec<Value> =
                chunk.iter().map(|arg| self.atom(b, arg)).chain([function]).collect();
            let apply = managed(calls::apply(chunk.len()), values.len());
            function = call(b, &apply, &values, tail && chunks.peek().is_none())?;
        }
        Some(function)
    }

    fn case(&mut self, b: &mut Builder, case: &Case, tail: bool) -> Result<Option<Value>, Error> {
        let (default, wrong) = (b.block(&[]), b.block(&[]));
        let arms: FxHashMap<Con, Block> =
            case.arms.iter().map(|arm| (arm.0, b.block(&[]))).collect();
        let otherwise = if case.default.is_some() { default } else { wrong };
        let target = |con: Con| arms.get(&con).copied().unwrap_or(otherwise);
        let scrutinee = match &case.scrutinee {
            Last::Primitive(primitive, args) if case.ty == TRUE.ty && primitive.is_test() => {
                self.test(b, primitive, args, [target(TRUE), target(FALSE)]);
                None
            }
            scrutinee => {
                let value = self.value(b, scrutinee)?;
                self.dispatch(b, value, case, target, wrong);
                Some(value)
            }
        };

        let join = (!tail).then(|| b.block(&[Type::Val]));
        let arms =
            case.arms.iter().map(|(con, fields, body)| (arms[con], Some((*con, fields)), body));
        for (block, pattern, body) in
            arms.chain(case.default.iter().map(|body| (default, None, body)))
        {
            b.switch_to(block);
            let value = self.scoped(|this| {
                if let Some(((con, fields), block)) = pattern.zip(scrutinee) {
                    this.bind_fields(b, block, con, fields);
                }
                this.body(b, body, tail)
            })?;
            if let Some((join, value)) = join.zip(value) {
                b.jump(join, &[value]);
            }
        }
        b.set_cold(wrong);
        b.switch_to(wrong);
        if let Some(failure) = &case.failure {
            let place = b.word(self.output.text(failure).cast_signed());
            b.call(&self.output.service(FAIL), &[place, place]);
        }
        b.trap();
        Ok(join.map(|join| {
            b.switch_to(join);
            b.block_param(join, 0)
        }))
    }

    /// Goes to the `target` of the value's constructor, or to `wrong` if it is of another type.
    fn dispatch(
        &mut self,
        b: &mut Builder,
        value: Value,
        case: &Case,
        target: impl Fn(Con) -> Block,
        wrong: Block,
    ) {
        let live = self.program.live(case.ty).map(|con| (self.numbers[&con], target(con)));
        let mut targets: Vec<(i64, Block)> = live.filter(|it| it.1 != wrong).collect();
        let mut default = wrong;
        if case.failure.is_some() {
            leave_if_immediate(b, value, wrong);
        } else if let Some((_, last)) = targets.pop() {
            default = last;
        }
        let number = self.constructor_number(b, value);
        b.switch(number, &targets, default);
    }
}

impl Known {
    pub fn call(
        &self,
        b: &mut Builder,
        mut args: Vec<Value>,
        closure: Value,
        tail: bool,
    ) -> Option<Value> {
        args.extend((self.code.signature.params.len() > args.len()).then_some(closure));
        call(b, &self.code, &args, tail)
    }
}
