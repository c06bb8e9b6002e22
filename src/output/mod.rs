//! What the compiler yields, and what can be made of it.

mod atom;
mod machine;

pub use atom::{
    Atom, AtomKind, CodeInfo, ListingLine, Object, Referent, Relocation, RelocationKind, Retention,
};
pub use machine::Machine;
