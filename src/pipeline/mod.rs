//! The pipeline.

mod log;
mod options;

pub(crate) use log::Log;
pub use log::{Dump, Report};
pub use options::{Opt, Options};
