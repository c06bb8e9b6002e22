//! tamarack's test oracles. `docs/testing.md` says how they fit together.

pub mod dice;
pub mod generate;
pub mod mutate;
pub mod oracle;
