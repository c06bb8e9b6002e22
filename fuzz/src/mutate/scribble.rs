//! Calls to the builder with little regard for its rules.

use crate::dice::Dice;
use crate::generate::ENTRY;
use tamarack::ir::*;

/// Builds a function at random, with handles that may belong to no function or to another. Gives
/// its module if the builder and the verifier both accept it.
pub fn scribble(word: WordSize, dice: &mut Dice) -> Option<Module> {
    let mut module = Module::new(word);
    let mut b = module.builder(ENTRY, signature(dice));
    let mut variables = vec![b.declare(Type::Word)];
    for _ in 0..dice.range(1, 24) {
        let ty = any_type(dice);
        let (x, y, z) =
            (value(&mut b, ty, dice), value(&mut b, ty, dice), value(&mut b, Type::Word, dice));
        let (first, second) = (block(&mut b, dice), block(&mut b, dice));
        let offset = dice.integer(32) as i32;
        match dice.below(20) {
            0 => b.jump(first, &[x][..b.block_params(first).len().min(1)]),
            1 => b.branch(z, first, second),
            2 => b.switch(z, &[(dice.integer(64), first), (dice.integer(64), second)], first),
            3 => {
                let handler = b.begin_try();
                b.set_cold(handler);
            }
            4 => variables.push(b.var(x)),
            5 => b.set(dice.pick(&variables), z),
            6 => _ = b.get(dice.pick(&variables)),
            7 => _ = b.binary(dice.pick(BinaryOp::ALL), x, y),
            8 => _ = b.select(z, x, y),
            9 => _ = b.load(ty, z, Access::at(offset).narrow(dice.pick(Width::ALL))),
            10 => b.store(z, offset, x),
            11 => _ = b.alloc(&[z, x, y][..dice.range(1, 3)]),
            12 => _ = b.offset(z, dice.integer(64)),
            13 => {
                let slot = b.slot(dice.integer(29) as u32, 1 << dice.below(14));
                b.slot_address(slot);
            }
            14 => _ = b.symbol(Type::Word, dice.pick(&[ENTRY, "a \"b\"\n", "\u{e9}"]), offset),
            15 => b.set_state(dice.pick(&[State::Base, State::AllocPointer, State::Handler]), z),
            16 => _ = b.inst(Op::Update(y), Type::Void, &[x]),
            17 => b.check(z, dice.pick(&[ENTRY, "failure"])),
            kind => {
                let signature =
                    if dice.one_in(2) { signature(dice) } else { b.func().signature().clone() };
                let args: Vec<_> =
                    signature.param_types().map(|ty| value(&mut b, ty, dice)).collect();
                if kind == 18 {
                    b.call_indirect(&signature, z, &args);
                } else {
                    b.tail_call_indirect(&signature, z, &args);
                }
            }
        }
        if b.current_block().is_none() {
            let next = dice.pick_among(open_blocks(&b)).unwrap_or_else(|| b.block(&[]));
            b.switch_to(next);
        }
    }
    for block in open_blocks(&b) {
        b.switch_to(block);
        let types: Vec<_> = b.func().signature().result_types().collect();
        let results: Vec<_> = types.into_iter().map(|ty| value(&mut b, ty, dice)).collect();
        b.ret(&results);
    }
    module.add_function(b.finish().ok()?).ok()?;
    verify(&module).is_ok().then_some(module)
}

fn any_type(dice: &mut Dice) -> Type {
    if dice.one_in(4) { dice.pick(&Type::ALL[1..]) } else { Type::Word }
}

fn signature(dice: &mut Dice) -> Signature {
    let params: Vec<_> = (0..dice.skewed(14)).map(|_| any_type(dice)).collect();
    let results: Vec<_> = (0..dice.skewed(4)).map(|_| any_type(dice)).collect();
    let conv =
        dice.pick(&[Conv::Managed, Conv::Managed, Conv::C, Conv::Preserving, Conv::Custom(0)]);
    Signature { nogc: dice.one_in(4), ..Signature::new(&params, &results).with_conv(conv) }
}

/// As a rule a recent value of this type, from any block; now and then any index at all.
fn value(b: &mut Builder, ty: Type, dice: &mut Dice) -> Value {
    let count = b.func().value_count();
    if dice.one_in(256) {
        return Value::new(dice.below(count + 2));
    }
    let recent = (count.saturating_sub(6)..count).map(Value::new).filter(|&it| b.ty(it) == ty);
    match dice.pick_among(recent).filter(|_| dice.one_in(2)) {
        Some(value) => value,
        None if ty == Type::Addr => {
            let pointer = b.word(dice.integer(64));
            b.offset(pointer, 0)
        }
        None => b.constant(ty, dice.integer(64)),
    }
}

fn block(b: &mut Builder, dice: &mut Dice) -> Block {
    match dice.below(8) {
        0..=3 => b.block(&[]),
        4 => b.block(&[any_type(dice)]),
        _ => Block::new(dice.below(b.func().block_count() + 1)),
    }
}

fn open_blocks(b: &Builder) -> Vec<Block> {
    let func = b.func();
    let has_ended =
        |&block: &Block| func.insts(block).last().is_some_and(|&it| func.op(it).is_terminator());
    (0..func.block_count()).map(Block::new).filter(|block| !has_ended(block)).collect()
}
