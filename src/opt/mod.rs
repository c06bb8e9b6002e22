//! Target-independent optimisation. Each pass takes valid IR and leaves valid IR, so any can be
//! left out.

mod blocks;
mod dead_code;
mod divide;
mod simplify;

use crate::ir::{Cfg, Function, Module, VerifyError};
use crate::pipeline::{Log, Opt, Options, Report};

/// What the optimiser needs to know about a target and its runtime. The default suits the least
/// capable target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits {
    /// Whether the high half of a product of words takes an instruction or two.
    pub multiply_high: bool,
    /// Whether an instruction divides words.
    pub divide: bool,
    /// Whether a `select` of words costs less than a branch.
    pub select: bool,
    /// Whether instructions do float arithmetic.
    pub floats: bool,
    /// The runtime's [`Allocation::value_offset`](crate::abi::Allocation::value_offset), if it
    /// allocates. The compiler fills this in.
    pub value_offset: Option<i32>,
}

/// Verifies a module and optimises its functions, as compiling it would.
pub fn optimise(
    module: &mut Module,
    traits: &Traits,
    options: &Options,
) -> Result<Report, VerifyError> {
    crate::ir::verify(module)?;
    let (mut optimiser, mut cfg, mut log) =
        (Optimiser::default(), Cfg::default(), Log::new(options));
    for func in &mut module.functions {
        cfg.compute(func);
        optimiser.run(func, &mut cfg, traits, &mut log);
    }
    Ok(log.report)
}

/// Reusable memory for optimising functions.
#[derive(Default)]
pub(crate) struct Optimiser {
    simplifier: simplify::Simplifier,
    sweeper: dead_code::Sweeper,
    merger: blocks::Merger,
}

impl Optimiser {
    /// Optimises a verified function. `cfg` is valid before and after.
    pub fn run(&mut self, func: &mut Function, cfg: &mut Cfg, traits: &Traits, log: &mut Log) {
        let opt = log.options.opt;
        if opt == Opt::Fast {
            log.optimisation("divide", func, |func| divide::run(func, cfg, traits, opt));
            return;
        }
        self.simplify(func, cfg, traits, log);
        if log.optimisation("divide", func, |func| divide::run(func, cfg, traits, opt)) {
            self.simplify(func, cfg, traits, log);
        }
    }

    fn simplify(&mut self, func: &mut Function, cfg: &mut Cfg, traits: &Traits, log: &mut Log) {
        log.optimisation("simplify", func, |func| self.simplifier.run(func, cfg, traits));
        log.optimisation("dead-code", func, |func| self.sweeper.run(func, cfg));
        log.optimisation("blocks", func, |func| self.merger.run(func, cfg));
    }
}
