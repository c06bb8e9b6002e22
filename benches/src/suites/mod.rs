//! One module for each suite.

pub mod compile;
pub mod cortex_m;
pub mod kernels;
pub mod miniml;
pub mod stages;
pub mod toplevel;

use crate::Bench;
use anyhow::Result;
use std::num::NonZeroUsize;
use tamarack::abi::RuntimeAbi;
use tamarack::{Compiler, Opt, Target};

impl Bench {
    /// A compiler with the default options but for `opt`, on one thread.
    fn compiler(&self, target: &Target, abi: RuntimeAbi, opt: Opt) -> Result<Compiler> {
        let mut compiler = Compiler::new(target, abi)?;
        compiler.options.opt = opt;
        compiler.options.threads = Some(NonZeroUsize::MIN);
        compiler.options.skip.clone_from(&self.args.skip);
        Ok(compiler)
    }

    /// The options that have a command leave out what this one does.
    fn skip_options(&self) -> impl Iterator<Item = String> {
        self.args.skip.iter().map(|pass| format!("--skip={pass}"))
    }
}
