//! tamarack's test oracles. `docs/testing.md` says how they fit together.

pub mod c_calls;
pub mod dice;
pub mod differential;
pub mod edges;
pub mod generate;
pub mod mutate;
pub mod oracle;
pub mod renode;
pub mod testbed;
pub mod variation;
