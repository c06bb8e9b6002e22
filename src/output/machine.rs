//! What the object writer and the linker need to know about a target.

use crate::ir::WordSize;
use target_lexicon::Triple;

/// The facts about a target that matter once its code is bytes.
pub trait Machine: Send + Sync {
    /// The target's name.
    fn triple(&self) -> &Triple;

    /// The width of its addresses.
    fn word(&self) -> WordSize;
}
