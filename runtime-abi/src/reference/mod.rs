//! The reference runtime: its description, and its sources in the text form.

pub mod source;

use crate::{
    Allocation, Convention, Direction, ForeignCalls, Place, Polls, Raise, Raises, Reg, RegSet,
    Resume, RuntimeAbi, State, Stub, Tables, WriteBarrier, layout,
};

/// The block of words that holds the runtime's variables.
pub const STATE_SYMBOL: &str = "tamarack_state";

/// The variables that generated code uses, in the order of their words at the start of the block.
pub const STATE_WORDS: [State; 5] =
    [State::AllocLimit, State::Handler, State::StackLimit, State::AllocPointer, State::Base];

/// Describes the reference runtime on one target.
///
/// `pinned` lists the variables that have a register, which C's convention must preserve. The rest
/// are words of [`STATE_SYMBOL`], reached through [`State::Base`] if that is pinned. `exception`
/// is the register that carries an exception to its handler.
pub fn reference_abi(
    word_bytes: u32,
    managed: Convention,
    preserving: Convention,
    pinned: &[(State, Reg)],
    exception: Reg,
) -> RuntimeAbi {
    let register = |variable| pinned.iter().find(|pin| pin.0 == variable).map(|pin| pin.1);
    let in_block = |offset| match register(State::Base) {
        Some(base) => Place::Memory { base, offset },
        None => Place::Symbol { name: STATE_SYMBOL.into(), offset },
    };
    let unpinned = STATE_WORDS
        .into_iter()
        .zip((0..).step_by(word_bytes as usize))
        .filter(|&(variable, _)| register(variable).is_none())
        .map(|(variable, offset)| (variable, in_block(offset)));
    let state = pinned.iter().map(|&(variable, reg)| (variable, Place::Register(reg)));
    RuntimeAbi {
        state: state.chain(unpinned).collect(),
        allocation: Some(Allocation {
            direction: Direction::Down,
            value_offset: word_bytes as i32,
            max_bytes: (layout::MAX_INLINE_WORDS + 1) * word_bytes,
            slow_path: Stub {
                symbol: "tamarack_make_room".into(),
                clobbers: RegSet::ALL - preserving.preserved,
            },
            resume: Resume::Retry,
        }),
        polls: Polls::Explicit,
        write_barrier: Some(WriteBarrier {
            symbol: "tamarack_store".into(),
            sees_immediates: false,
        }),
        raises: Some(Raises {
            register: exception,
            raise: Raise::Inline,
            reraise: Raise::Inline,
            untraced: Raise::Inline,
        }),
        stack_overflow: Some("tamarack_stack_overflow".into()),
        foreign_calls: ForeignCalls::Hooks {
            leave: "tamarack_leave".into(),
            resume: "tamarack_resume".into(),
        },
        tables: Tables::Compact,
        ..RuntimeAbi::bare(managed, preserving)
    }
}
