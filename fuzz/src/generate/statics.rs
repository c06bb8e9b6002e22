//! The data and helper functions that every program has.

use super::heap::{IMMUTABLE_TAG, RAW_TAG, header};
use super::plan::Plan;
use crate::dice::Dice;
use tamarack::abi::layout;
use tamarack::ir::Type::{Val, Word};
use tamarack::ir::{
    Access, BinaryOp, Builder, Callee, Cond, Data, DataKind, Function, Linkage, Module, RaiseKind,
    Signature, Value, Width,
};

/// Writable bytes, of which the program uses [`WINDOW`] at each end.
pub(super) const SCRATCH: &str = "scratch";
/// [`WINDOW`] read-only bytes.
pub(super) const TABLE: &str = "table";
pub(super) const WINDOW: u32 = 128;
/// The word that results are mixed into.
pub(super) const DIGEST: &str = "digest";
/// A word that counts down the calls that might recurse.
pub(super) const FUEL: &str = "fuel";
/// The address of each function but the entry.
pub(super) const CODE: &str = "code";
/// [`ROOT_COUNT`] static roots.
pub(super) const ROOTS: &str = "roots";
pub(super) const ROOT_COUNT: usize = 4;
/// Static records of two fields.
pub(super) const OBJECTS: [&str; 2] = ["leaf", "node"];
/// What failed checks call. It raises.
pub(super) const FAILURE: &str = "failure";

/// `walk(value, depth)` digests the graph that a value reaches in so many steps.
pub(super) fn walk() -> Callee {
    Callee::new("walk", Signature::new(&[Val, Word], &[Word]).nogc())
}

/// One-to-one in each operand, so that a single wrong value always shows.
pub(crate) fn mix(b: &mut Builder, digest: Value, x: Value) -> Value {
    let rotated = b.binary(BinaryOp::Rotl, digest, 7);
    let scaled = b.mul(rotated, 0x65);
    b.add(scaled, x)
}

pub(super) fn define(module: &mut Module, plan: &Plan, dice: &mut Dice) {
    let item = |kind, name: &str| {
        let mut data = Data::new(plan.word(), kind);
        data.label(name, Linkage::Local).pad_to(8);
        data
    };
    let [mut scratch, mut digest, mut roots] =
        [SCRATCH, DIGEST, ROOTS].map(|name| item(DataKind::Writable, name));
    let [mut table, mut code] = [TABLE, CODE].map(|name| item(DataKind::ReadOnly, name));
    for data in [&mut scratch, &mut table] {
        for _ in 0..WINDOW / 8 {
            let ty = plan.any_type(dice);
            let bits = if ty.is_float() { dice.float(ty) } else { dice.integer(64) };
            data.bytes(&bits.to_le_bytes());
        }
    }
    scratch.zeros((plan.scratch_bytes - WINDOW).into());
    digest.word(1).label(FUEL, Linkage::Local).word(dice.range(1, plan.config.recursion) as i64);
    roots.roots(|roots| {
        roots.pointer(OBJECTS[1], 0);
        (1..ROOT_COUNT as i64).for_each(|n| _ = roots.word(2 * n + 1));
    });
    for function in plan.callees() {
        code.pointer(&function.callee.symbol, 0);
    }
    let mut objects = Data::new(plan.word(), DataKind::ReadOnly);
    objects.word(header(2, IMMUTABLE_TAG)).label(OBJECTS[0], Linkage::Local).word(11).word(13);
    objects.word(header(2, IMMUTABLE_TAG)).label(OBJECTS[1], Linkage::Local);
    objects.pointer(OBJECTS[0], 0).word(17);
    for data in [scratch, digest, roots, table, code, objects] {
        module.add_data(data).expect("the data is well formed");
    }
    for function in [define_walk(module), define_failure(module)] {
        module.add_function(function).expect("names are distinct");
    }
}

fn define_failure(module: &Module) -> Function {
    let mut b = module.builder(FAILURE, Signature::default().nogc());
    b.set_linkage(Linkage::Local);
    let exception = b.object(OBJECTS[0]);
    b.raise(RaiseKind::Raise, exception);
    b.finish().expect("the function is well formed")
}

/// It looks at the first few fields of each block, and at the last.
fn define_walk(module: &Module) -> Function {
    let walk = walk();
    let mut b = module.builder(&walk.symbol, walk.signature.clone());
    b.set_linkage(Linkage::Local);
    let (value, depth, word_bytes) = (b.param(0), b.param(1), b.word_bytes());
    let is_immediate = b.tag(value, 1);
    b.if_then(is_immediate, |b| {
        let bits = b.to_int(value);
        b.ret(&[bits]);
    });
    let tag = b.load(Word, value, Access::at(-word_bytes).narrow(Width::U8));
    let header = b.load(Word, value, -word_bytes);
    let size = b.ushr(header, i64::from(layout::SIZE_SHIFT));
    let (first, zero) = (mix(&mut b, size, tag), b.word(0));
    let (digest, index) = (b.var(first), b.var(zero));
    let has_more = |b: &mut Builder| {
        let index = b.get(index);
        let inside = b.compare(Cond::ULt, index, size);
        b.mul(inside, depth)
    };
    b.while_loop(has_more, |b| {
        let current = b.get(index);
        let bytes = b.mul(current, i64::from(word_bytes));
        let (field, is_raw) = (b.offset(value, bytes), b.compare(Cond::Eq, tag, RAW_TAG));
        let follow = |b: &mut Builder| {
            let args = [b.load(Val, field, 0), b.sub(depth, 1)];
            b.call(&walk, &args)
        };
        let part = b.if_else(is_raw, &[Word], |b| [b.load(Word, field, 0)], follow)[0];
        let so_far = b.get(digest);
        let mixed = mix(b, so_far, part);
        b.set(digest, mixed);
        let (next, last) = (b.add(current, 1), b.sub(size, 1));
        let (is_far, is_inside) = (b.compare(Cond::UGt, next, 3), b.compare(Cond::ULt, next, last));
        let skips = b.and(is_far, is_inside);
        let next = b.select(skips, last, next);
        b.set(index, next);
    });
    let result = b.get(digest);
    b.ret(&[result]);
    b.finish().expect("the function is well formed")
}
