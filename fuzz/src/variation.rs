//! Variations on a target's description of the reference runtime, which still runs with each.

use crate::dice::{Dice, seeded_bytes};
use tamarack::Target;
use tamarack::abi::{self, Convention, Place, Polls, Reg, RegSet, RuntimeAbi, State};

/// The variation with this number. Number 0 is the description itself.
pub fn abi(target: &Target, number: u64) -> RuntimeAbi {
    let reference = target.reference_abi();
    if number == 0 {
        return reference;
    }
    let bytes = seeded_bytes(number);
    let dice = &mut Dice::new(&bytes);

    let pinned = reference.state.iter().filter_map(|(variable, place)| match place {
        Place::Register(reg) => Some((*variable, *reg)),
        _ => None,
    });
    let mut registers: Vec<_> = pinned.map(|pin| pin.1).collect();
    shuffle(&mut registers, dice);
    let mut variables = [&abi::reference::STATE_WORDS[..], &[State::User(1)]].concat();
    shuffle(&mut variables, dice);
    let pinned: Vec<_> = variables.into_iter().zip(registers).filter(|_| !dice.one_in(4)).collect();

    let exception = reference.raises.as_ref().expect("the runtime has exceptions").register;
    let mut preserving = reference.preserving.clone();
    // The slow path of an allocation must keep any register that has become allocatable.
    preserving.preserved |= reference.pinned();
    let managed = convention(&reference.managed, &preserving, exception, dice);
    let mut custom = convention(&reference.managed, &preserving, exception, dice);
    custom.callee_pops &= dice.one_in(2);

    let word_bytes = target.word().bytes();
    let mut varied = abi::reference_abi(word_bytes, managed, preserving, &pinned, exception);
    varied.custom.push(custom);
    varied.state.push((State::User(0), Place::Symbol { name: "user_variable".into(), offset: 0 }));
    varied.polls = dice.pick(&[Polls::Explicit, Polls::InLoops]);
    if let Some(barrier) = &mut varied.write_barrier {
        barrier.sees_immediates = dice.one_in(2);
    }
    varied
}

fn convention(
    model: &Convention,
    most: &Convention,
    exception: Reg,
    dice: &mut Dice,
) -> Convention {
    let mut varied = model.clone();
    for list in [&mut varied.int_args, &mut varied.float_args] {
        shuffle(list, dice);
        if dice.one_in(2) && !list.is_empty() {
            list.truncate(dice.range(1, list.len()));
        }
    }
    for list in [&mut varied.int_results, &mut varied.float_results] {
        shuffle(list, dice);
    }
    if dice.one_in(2) {
        let lists = [&model.int_args, &model.float_args, &model.int_results, &model.float_results];
        let unused: RegSet =
            lists.into_iter().flatten().fold(most.preserved, |set, &reg| set.without(reg));
        varied.preserved = unused.without(exception).iter().filter(|_| dice.one_in(2)).collect();
    }
    varied
}

fn shuffle<T>(items: &mut [T], dice: &mut Dice) {
    for last in 1..items.len() {
        items.swap(last, dice.range(0, last));
    }
}
