//! The target-independent part of code generation.

mod legalise;
