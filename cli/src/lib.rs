//! What the commands of tamarack's front ends share: options, diagnostics, and building and running
//! a program on any target with the reference runtime.
//!
//! ```no_run
//! use clap::Parser;
//! use tamarack_cli::{CompileArgs, Driver, Error};
//!
//! #[derive(Parser)]
//! struct Run {
//!     #[command(flatten)]
//!     compile: CompileArgs,
//! }
//!
//! fn run(args: Run) -> Result<u8, Error> {
//!     let driver = Driver::new(&args.compile)?;
//!     let module = tamarack::ir::Module::new(driver.target().word());
//!     // Define `tamarack_main`, and any hooks, here.
//!     driver.run(module, &["program".into()])
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     tamarack_cli::finish(run(Run::parse()))
//! }
//! ```

mod diagnostic;
mod driver;
mod error;
mod files;
mod options;
mod process;
mod program;
mod reduce;
mod system;

pub use diagnostic::Diagnostic;
pub use driver::Driver;
pub use error::{Error, finish};
pub use files::{read_bytes, read_source, refuse_overwriting, write_output};
pub use options::{CompileArgs, Memory, OutputArgs, parse_size};
pub use process::{Captured, Stopped};
pub use reduce::{reduce_by_command, reduce_by_interpreter};
