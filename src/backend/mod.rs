//! From optimised IR to bytes, and all that an ISA module needs in order to take part.
//!
//! A target implements [`Architecture`], which states facts, and [`Isa`], which selects and encodes
//! instructions. Everything else is shared, and an ISA in another crate can use all of it.

mod architecture;
mod coalesce;
pub(crate) mod emit;
mod environment;
pub(crate) mod foreign;
pub(crate) mod frame;
mod isa;
pub(crate) mod layout;
pub(crate) mod legalise;
pub(crate) mod mach;
mod placement;
pub(crate) mod regalloc;
pub(crate) mod roots;
pub(crate) mod save;
pub(crate) mod schedule;
pub(crate) mod select;
pub mod table;
mod windows;

pub use crate::opt::Traits;
pub use architecture::{Architecture, CAbi, Facts, Leftovers, LiteralPools, ReturnAddress};
pub use emit::{Assembly, CallTarget, Emitter, Label, Literal, Location, Reach, SlowPath};
pub use environment::{AbiError, Environment, Heap, Variable};
pub use frame::Frame;
pub use isa::Isa;
pub use legalise::{Operation, PlatformRoutine};
pub use mach::RegRef;
pub use select::Selector;
pub use windows::Windows;
