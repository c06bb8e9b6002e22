//! From the typed tree to first-order functions and static data, by way of [`term::Term`].
//!
//! `lower` compiles patterns and uses types for the last time; `refs` turns local references into
//! variables; `closure` makes closures explicit and finds the calls whose target is known.

pub mod closure;
pub mod curry;
mod decision;
mod fold;
pub mod lower;
mod matching;
mod primitive;
mod printf;
mod recursive;
pub mod refs;
pub mod term;
