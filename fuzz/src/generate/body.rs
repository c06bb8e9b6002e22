//! Writing one function: what is in scope, choosing statements, and making values matter.

use super::heap::Shape;
use super::memory::{Area, Place};
use super::plan::{Plan, Planned, Summary};
use super::statics::{self, DIGEST, ROOT_COUNT, ROOTS, SCRATCH, WINDOW};
use crate::dice::Dice;
use std::collections::HashSet;
use tamarack::ir::{
    Block, Builder, Cond, Conv, Conversion, FloatCond, FrameQuery, Function, Inline, Linkage,
    Position, Type, Value, Var,
};

type Statement = fn(&mut Body);

/// Each kind of statement, with its usual weight. One that does not apply where it is chosen
/// does nothing.
pub(super) const STATEMENTS: &[(usize, Statement)] = &[
    (24, |body| body.arithmetic()),
    (5, |body| body.idiom()),
    (4, |body| body.recompute()),
    (8, |body| body.observe_any()),
    (6, |body| body.assign()),
    (7, |body| body.load_any()),
    (6, |body| body.store_any()),
    (2, |body| body.modify_in_place()),
    (2, |body| body.load_across_store()),
    (6, |body| body.allocate()),
    (5, |body| body.use_fields()),
    (3, |body| body.inspect()),
    (2, |body| body.use_root()),
    (2, |body| body.relocate()),
    (1, |body| body.choose_address()),
    (1, |body| body.freeze()),
    (1, |body| body.poll()),
    (5, |body| body.if_else()),
    (2, |body| body.switch()),
    (2, |body| body.counted_loop()),
    (1, |body| body.tangle()),
    (1, |body| body.catch_exits()),
    (3, |body| body.try_catch()),
    (3, |body| body.leave_sometimes()),
    (1, |body| body.check()),
    (7, |body| body.call_any()),
    (2, |body| body.pressure()),
    (1, |body| body.far_branch()),
    (1, |body| body.oddity()),
];

/// How deep statements nest.
const MAX_DEPTH: usize = 5;

/// Something that dominates the code being written.
#[derive(Clone, Copy)]
pub(super) enum Item {
    Number(Value),
    Val(Value, Shape),
    Area(Area),
    Place(Place),
}

pub(super) struct Body<'a, 'd> {
    pub b: Builder,
    pub dice: &'a mut Dice<'d>,
    pub plan: &'a Plan<'a>,
    pub me: &'a Planned,
    pub scope: Vec<Item>,
    /// Blocks that an early exit may jump to.
    pub exits: Vec<Block>,
    /// How often the code being written can run in one call.
    pub repeats: usize,
    pub summary: Summary,
    /// A function with a large frame does not recurse, so that the stack stays small.
    pub has_large_frame: bool,
    /// Floats whose bits are the same on every target, even if they are NaN.
    pub exact: HashSet<Value>,
    variables: Vec<(Type, Var)>,
    /// What has been observed since it was last added to the program's digest.
    digest: Var,
    statements_left: usize,
    depth: usize,
}

impl<'a, 'd> Body<'a, 'd> {
    pub fn function(plan: &'a Plan, index: usize, dice: &'a mut Dice<'d>) -> (Function, Summary) {
        let me = &plan.functions[index];
        let mut b = Builder::new(plan.word(), &me.callee.symbol, me.callee.signature.clone());
        let start = b.word(index as i64);
        let mut body = Body {
            digest: b.var(start),
            statements_left: 1 + dice.skewed(48),
            b,
            dice,
            plan,
            me,
            scope: Vec::new(),
            exits: Vec::new(),
            repeats: 1,
            summary: Summary { cost: 1, recursive: false },
            has_large_frame: false,
            exact: HashSet::new(),
            variables: Vec::new(),
            depth: 0,
        };
        body.declare_statics();
        if index == plan.callees().len() {
            body.entry();
        } else {
            body.b.set_linkage(Linkage::Local);
            body.ordinary();
        }
        // A large frame that is forced into a recursive caller would overflow the stack.
        let keenest = if body.has_large_frame { Inline::Auto } else { Inline::Always };
        body.b.set_inline(body.dice.pick(&[Inline::Never, Inline::Auto, Inline::Auto, keenest]));
        (body.b.finish().expect("the generator uses the builder rightly"), body.summary)
    }

    fn ordinary(&mut self) {
        self.receive_params();
        self.declare_slots();
        for _ in 0..self.dice.skewed(12) {
            let value = self.any_value();
            self.variables.push((self.b.ty(value), self.b.var(value)));
        }
        while self.statements_left > 0 && !self.dice.is_spent() {
            self.statement();
        }
        self.observe_scope(0);
        for index in 0..self.variables.len() {
            let value = self.b.get(self.variables[index].1);
            self.observe(value);
        }
        if !(self.dice.one_in(2) && self.tail_call()) {
            self.ret();
        }
    }

    fn entry(&mut self) {
        for &variable in &self.plan.config.variables {
            self.b.set_state(variable, 0);
        }
        for callee in self.plan.callees() {
            for _ in 0..self.dice.range(1, 2) {
                self.guarded(|body| body.call(callee), |_| {});
            }
        }
        let (roots, depth) = (self.b.address(ROOTS), self.b.word(3));
        let word_bytes = self.b.word_bytes();
        let mut previous = self.b.val(1);
        for index in 0..ROOT_COUNT as i32 {
            let root = self.b.load(Type::Val, roots, index * word_bytes);
            let graph = self.b.call(&statics::walk(), &[root, depth])[0];
            let is_shared = self.b.compare(Cond::Eq, root, previous);
            self.absorb(graph);
            self.absorb(is_shared);
            previous = root;
        }
        for start in [0, self.plan.scratch_bytes - WINDOW] {
            let window = self.b.symbol(Type::Word, SCRATCH, start as i32);
            self.count_up(i64::from(WINDOW) / i64::from(word_bytes), |body, index| {
                let bytes = body.b.mul(index, i64::from(word_bytes));
                let address = body.b.add(window, bytes);
                let contents = body.b.load(Type::Word, address, 0);
                body.absorb(contents);
            });
        }
        let digest = self.flush();
        self.b.ret(&[digest]);
    }

    pub fn statement(&mut self) {
        self.statements_left = self.statements_left.saturating_sub(1);
        self.summary.cost += self.repeats;
        STATEMENTS[self.dice.weighted(&self.plan.statements)].1(self);
    }

    /// Writes a few statements, unless they would nest too deeply.
    pub fn statements(&mut self) {
        let count = if self.depth < MAX_DEPTH { self.dice.range(0, 5) } else { 0 };
        for _ in 0..count.min(self.statements_left) {
            self.statement();
        }
    }

    /// Runs `write` in a scope of its own.
    pub fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        self.depth += 1;
        let result = write(self);
        if self.dice.one_in(2) {
            self.observe_scope(outer);
        }
        self.depth -= 1;
        self.scope.truncate(outer);
        result
    }

    pub fn may_collect(&self) -> bool {
        !self.me.callee.signature.nogc
    }

    /// C functions do not raise, use the runtime, or call any but each other.
    pub fn is_managed(&self) -> bool {
        self.me.callee.signature.conv != Conv::C
    }

    /// Brings a value into scope.
    pub fn remember(&mut self, value: Value) -> Value {
        let is_val = self.b.ty(value) == Type::Val;
        self.scope.push(if is_val {
            Item::Val(value, Shape::Unknown)
        } else {
            Item::Number(value)
        });
        value
    }

    /// One of the items in scope that `select` accepts, more often a recent one.
    pub fn recall<T: Copy>(&mut self, select: impl Fn(&Builder, Item) -> Option<T>) -> Option<T> {
        let items: Vec<T> = self.scope.iter().rev().filter_map(|&it| select(&self.b, it)).collect();
        Some(items[self.dice.skewed(items.len().checked_sub(1)?)])
    }

    pub fn any_type(&mut self) -> Type {
        self.plan.any_type(self.dice)
    }

    pub fn any_value(&mut self) -> Value {
        let ty = self.any_type();
        self.value(ty)
    }

    /// A value of this type that is seldom a constant.
    pub fn value(&mut self, ty: Type) -> Value {
        let found = match self.dice.below(12) {
            0 => return self.constant(ty),
            1 => None,
            2..=4 => {
                let variables = self.variables.iter().filter(|variable| variable.0 == ty);
                self.dice.pick_among(variables).map(|variable| self.b.get(variable.1))
            }
            _ => self.recall(|b, item| match item {
                Item::Number(value) | Item::Val(value, _) => (b.ty(value) == ty).then_some(value),
                _ => None,
            }),
        };
        found.unwrap_or_else(|| if ty == Type::Val { self.new_val() } else { self.load(ty) })
    }

    /// A value of this type that is often a constant.
    pub fn operand(&mut self, ty: Type) -> Value {
        if self.dice.one_in(3) { self.constant(ty) } else { self.value(ty) }
    }

    pub fn constant(&mut self, ty: Type) -> Value {
        let bits = match ty {
            Type::F32 | Type::F64 => self.dice.float(ty),
            Type::Val => self.dice.integer(self.plan.word().bits()) | 1,
            _ => self.dice.integer(ty.bits(self.plan.word())),
        };
        let constant = self.b.constant(ty, bits);
        self.exact.insert(constant);
        constant
    }

    /// `x`, but with one NaN in place of all that arithmetic may give.
    pub fn settled(&mut self, x: Value) -> Value {
        let ty = self.b.ty(x);
        if !ty.is_float() || self.exact.contains(&x) {
            return x;
        }
        let (is_nan, stand_in) =
            (self.b.float_compare(FloatCond::Ne, x, x), self.b.constant(ty, 77));
        self.b.select(is_nan, stand_in, x)
    }

    /// Makes the program's result depend on all the bits of `x`.
    pub fn observe(&mut self, x: Value) {
        let ty = self.b.ty(x);
        match ty {
            Type::Val => self.observe_val(x),
            Type::F32 | Type::F64 => {
                let (x, to) =
                    (self.settled(x), if ty == Type::F32 { Type::I32 } else { Type::I64 });
                let bits = self.b.convert(Conversion::Bitcast, to, x);
                self.observe(bits);
            }
            _ => {
                let low = self.b.resize(Type::Word, self.dice.one_in(2), x);
                self.absorb(low);
                if ty.bytes(self.plan.word()) > self.plan.word().bytes() {
                    let high = self.b.ushr(x, 32);
                    let high = self.b.resize(Type::Word, false, high);
                    self.absorb(high);
                }
            }
        }
    }

    pub fn absorb(&mut self, word: Value) {
        let so_far = self.b.get(self.digest);
        let mixed = statics::mix(&mut self.b, so_far, word);
        self.b.set(self.digest, mixed);
    }

    /// Adds what has been observed to the program's digest, and gives that.
    pub fn flush(&mut self) -> Value {
        let (address, observed) = (self.b.address(DIGEST), self.b.get(self.digest));
        let before = self.b.load(Type::Word, address, 0);
        let after = statics::mix(&mut self.b, before, observed);
        self.b.store(address, 0, after);
        after
    }

    /// Observes some of the values in scope from this index on.
    fn observe_scope(&mut self, first: usize) {
        let sparseness = self.dice.pick(&[4, 2, 1]);
        for index in first..self.scope.len() {
            if let Item::Number(value) | Item::Val(value, _) = self.scope[index]
                && self.dice.one_in(sparseness)
            {
                self.observe(value);
            }
        }
    }

    fn observe_any(&mut self) {
        let value = self.any_value();
        self.observe(value);
        if self.dice.one_in(4) {
            self.flush();
        }
    }

    /// Assigns to one variable, or to several at once so that their values may trade places.
    fn assign(&mut self) {
        let count = self.dice.pick(&[1, 1, 2, 4]);
        let targets: Vec<_> =
            (0..count).flat_map(|_| self.dice.pick_among(&self.variables)).copied().collect();
        let values: Vec<_> = targets.iter().map(|&(ty, _)| self.value(ty)).collect();
        for ((_, variable), value) in targets.into_iter().zip(values) {
            self.b.set(variable, value);
        }
    }

    /// Keeps more values live than there are registers.
    fn pressure(&mut self) {
        let (fixed, count) = (self.dice.one_in(2).then(|| self.any_type()), self.dice.range(4, 24));
        let fresh = |body: &mut Self| match fixed.unwrap_or_else(|| body.any_type()) {
            Type::Val => body.new_val(),
            ty => body.load(ty),
        };
        let values: Vec<_> = (0..count).map(|_| fresh(self)).collect();
        self.summary.cost += count * self.repeats;
        self.nested(Self::statements);
        values.into_iter().for_each(|value| self.observe(value));
    }

    /// The operations that have no better home.
    fn oddity(&mut self) {
        match self.dice.below(6) {
            0 => {
                let value = self.any_value();
                let hidden = self.b.opaque(value);
                self.remember(hidden);
            }
            1 => {
                let value = self.value(Type::Val);
                self.b.keep_alive(value);
            }
            2 => {
                let zero = self.b.word(0);
                let never = self.b.opaque(zero);
                self.b.if_then(never, Builder::trap);
            }
            3 => {
                let answer = self.b.frame(self.dice.pick(FrameQuery::ALL));
                self.b.opaque(answer);
            }
            4 => {
                let (line, column) = (self.dice.range(1, 999), self.dice.below(80));
                let mut position = Position::new("generated.ml", line as u32, column as u32);
                position.inlined_at = self.b.set_position(None).filter(|_| self.dice.one_in(2));
                let position = self.b.add_position(position);
                self.b.set_position(Some(position));
            }
            _ => {
                let variable = self.dice.pick_among(&self.plan.config.variables);
                if let Some(&variable) = variable.filter(|_| self.is_managed()) {
                    let (old, new) = (self.b.state(variable), self.value(Type::Word));
                    self.b.set_state(variable, new);
                    self.remember(old);
                }
            }
        }
    }
}
