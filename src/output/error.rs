//! Why objects cannot be linked.

use super::RelocationKind;
use crate::ir::Symbol;

/// Why objects cannot become a file or code in memory.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// There is nothing to link.
    #[error("there are no objects to link")]
    NoObjects,
    /// The objects were not all compiled for one target.
    #[error("code for {found} cannot be linked with code for {expected}")]
    MixedTargets {
        /// The target of the first object.
        expected: String,
        /// The other target.
        found: String,
    },
    /// Something that the program can reach is defined nowhere.
    #[error("`{symbol}` is not defined, but `{user}` uses it")]
    Undefined {
        /// The missing symbol.
        symbol: Symbol,
        /// The first function or data item that uses it.
        user: Symbol,
    },
    /// The entry, or a symbol that was to be kept, is not exported by any object.
    #[error("no module exports `{0}`")]
    MissingRoot(Symbol),
    /// Two definitions have one name.
    #[error("`{0}` is defined twice")]
    Duplicate(Symbol),
    /// An address does not fit the place that refers to it.
    #[error("`{user}` cannot reach `{symbol}` at {address:#x} with its {kind:?} at {place:#x}")]
    OutOfRange {
        /// The function or data item with the relocation.
        user: Symbol,
        /// The kind of relocation.
        kind: RelocationKind,
        /// The relocation's address.
        place: u64,
        /// What it refers to.
        symbol: Symbol,
        /// Where that is.
        address: u64,
    },
    /// A region of memory is too small.
    #[error("the program does not fit in {region} by {excess} bytes ({size} are available)")]
    DoesNotFit {
        /// The region's name.
        region: String,
        /// The region's size.
        size: u64,
        /// How much larger it would have to be.
        excess: u64,
    },
    /// One section was named for both code and writable data.
    #[error("the section {0:?} holds both code and writable data")]
    WritableCode(String),
    /// An atom breaks a rule.
    #[error("`{0}` {1}")]
    BadAtom(Symbol, &'static str),
    /// A layout breaks a rule.
    #[error("the memory layout {0}")]
    BadLayout(String),
    /// The file format cannot hold the program.
    #[error("cannot encode the file: {0}")]
    Format(String),
}
