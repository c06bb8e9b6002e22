//! One module for each suite.

pub mod compile;
pub mod cortex_m;
pub mod kernels;
pub mod lambda;
pub mod miniml;
pub mod ocaml;
pub mod stages;
pub mod toplevel;
pub mod xtensa;

use crate::Bench;
use std::num::NonZeroUsize;
use tamarack::{Compiler, Opt};

impl Bench {
    /// The compiler, set to `opt` and one thread.
    fn configured(&self, mut compiler: Compiler, opt: Opt) -> Compiler {
        compiler.options.opt = opt;
        compiler.options.threads = Some(NonZeroUsize::MIN);
        compiler.options.skip.clone_from(&self.args.skip);
        compiler
    }
}
