//! Target-independent optimisation. Each pass takes valid IR and leaves valid IR, so any can be
//! left out.

mod blocks;
mod dead_code;
mod divide;
mod hoist;
mod inline;
mod rotate;
mod selects;
mod simplify;
mod tail_loops;
mod thread;

pub(crate) use inline::Inlinable;

use crate::ir::loops::Loops;
use crate::ir::{BinaryOp, Block, Cfg, Function, Module, Op, Table, Value, VerifyError};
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
    /// Whether an access can add a scaled index to its pointer for nothing.
    pub scaled_index: bool,
    /// The runtime's [`Allocation::value_offset`](crate::abi::Allocation::value_offset), if it
    /// allocates. The compiler fills this in.
    pub value_offset: Option<i32>,
    /// Whether the runtime has loops poll, so that memory may change in any round. The compiler
    /// fills this in too.
    pub polls: bool,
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
    let inlinable = Inlinable::new(module, options);
    for func in &mut module.functions {
        cfg.compute(func);
        optimiser.run(func, &mut cfg, traits, &inlinable, &mut log);
    }
    Ok(log.report)
}

/// Reusable memory for optimising functions.
#[derive(Default)]
pub(crate) struct Optimiser {
    simplifier: simplify::Simplifier,
    sweeper: dead_code::Sweeper,
    merger: blocks::Merger,
    loops: Loops,
}

impl Optimiser {
    /// Optimises a verified function. `cfg` is valid before and after.
    pub fn run(
        &mut self,
        func: &mut Function,
        cfg: &mut Cfg,
        traits: &Traits,
        inlinable: &Inlinable,
        log: &mut Log,
    ) {
        let opt = log.options.opt;
        if opt == Opt::Fast {
            log.optimisation("divide", func, |func| divide::run(func, cfg, traits, opt));
            return;
        }
        log.optimisation("tail-loops", func, |func| tail_loops::run(func, cfg));
        log.optimisation("inline", func, |func| {
            inline::run(func, cfg, &mut self.loops, inlinable, opt)
        });
        self.simplify(func, cfg, traits, log);
        // What a test of a join's parameter was threaded through may now be a choice of values.
        if log.optimisation("thread", func, |func| thread::run(func, cfg)) {
            self.simplify(func, cfg, traits, log);
        }
        let mut changed =
            log.optimisation("divide", func, |func| divide::run(func, cfg, traits, opt));
        changed |=
            traits.select && log.optimisation("selects", func, |func| selects::run(func, cfg));
        let loops = &mut self.loops;
        changed |= opt == Opt::Speed
            && log.optimisation("rotate", func, |func| {
                loops.compute(func, cfg) && rotate::run(func, cfg, loops)
            });
        if changed {
            self.simplify(func, cfg, traits, log);
        }
        if opt == Opt::Speed {
            log.optimisation("hoist", func, |func| hoist::run(func, cfg, &mut self.loops, traits));
        }
    }

    /// Folds, merges and drops what it can. It also takes lowered operations.
    pub fn simplify(&mut self, func: &mut Function, cfg: &mut Cfg, traits: &Traits, log: &mut Log) {
        let reuse = log.options.wants("cse");
        log.optimisation("simplify", func, |func| self.simplifier.run(func, cfg, traits, reuse));
        log.optimisation("dead-code", func, |func| self.sweeper.run(func, cfg));
        log.optimisation("blocks", func, |func| self.merger.run(func, cfg));
    }
}

/// The block that defines each value.
fn homes(func: &Function, cfg: &Cfg) -> Table<Value, Block> {
    let mut homes = Table::filled(func.value_count(), func.entry());
    for &block in cfg.order() {
        func.params(block).iter().chain(func.insts(block)).for_each(|&value| homes[value] = block);
    }
    homes
}

impl Traits {
    /// Whether an instruction is part of an address mode, so that each access repeats it for free.
    fn folds(&self, func: &Function, inst: Value) -> bool {
        self.scaled_index
            && match (func.op(inst), func.args(inst)) {
                (Op::Offset, _) => true,
                (Op::Binary(BinaryOp::Shl), &[_, count]) => {
                    matches!(func.constant(count), Some(1..=3))
                }
                _ => false,
            }
    }
}
