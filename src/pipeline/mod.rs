//! The pipeline, and the driver that takes a module's functions through it.

mod compiler;
mod log;
mod options;
mod routines;
mod target;

pub use compiler::{CompileError, Compiler};
pub(crate) use log::Log;
pub use log::{Dump, Report};
pub use options::{Opt, Options};
pub use target::Target;

use crate::Traits;
use crate::abi::RegClass;
use crate::backend::frame::Frames;
use crate::backend::layout::Layout;
use crate::backend::legalise::{self, Legal, Neighbours};
use crate::backend::mach::Mach;
use crate::backend::regalloc::Allocator;
use crate::backend::roots::Roots;
use crate::backend::save::Saver;
use crate::backend::schedule::Scheduler;
use crate::backend::{Environment, Isa, emit, select};
use crate::ir::{Cfg, Function, Stage, VerifyError};
use crate::opt::{Inlinable, Optimiser};
use crate::output::Atom;
use std::sync::Arc;

/// What all the functions of a module are compiled against.
struct Job<'a> {
    env: &'a Environment,
    traits: Traits,
    neighbours: Neighbours<'a>,
    inlinable: Inlinable,
}

/// Compiles functions for some target, on one thread.
trait Worker: Send {
    /// Compiles a verified function.
    fn compile(&mut self, job: &Job, func: Function, log: &mut Log) -> Result<Atom, VerifyError>;
}

/// The memory of every stage, kept from one function to the next.
struct Pipeline<I: Isa> {
    isa: Arc<I>,
    cfg: Cfg,
    optimiser: Optimiser,
    legal: Legal,
    layout: Layout,
    selection: select::Memory,
    mach: Mach<I::Inst>,
    scheduler: Scheduler,
    saver: Saver,
    allocator: Allocator,
    roots: Roots,
    frames: Frames,
    emission: emit::Memory<I>,
}

impl<I: Isa> Worker for Pipeline<I> {
    fn compile(
        &mut self,
        job: &Job,
        mut func: Function,
        log: &mut Log,
    ) -> Result<Atom, VerifyError> {
        let Pipeline { isa, cfg, legal, layout, mach, roots, frames, .. } = self;
        let Job { env, traits, neighbours, inlinable } = job;
        let (isa, options, opt) = (&**isa, log.options, log.options.opt);

        log.stage = Stage::Source;
        log.pass("input", &mut func, |func| cfg.compute(func));
        self.optimiser.run(&mut func, cfg, traits, inlinable, log);
        let env = env.of(&func, cfg);
        legalise::run(env, neighbours, &mut func, cfg, legal, log, |func, cfg, log| {
            if opt != Opt::Fast {
                self.optimiser.simplify(func, cfg, traits, log);
            }
        })?;
        let func = &func;
        log.time("layout", || layout.compute(func, cfg));

        let input = select::Input { env, neighbours, func, cfg, legal, layout, opt };
        log.time("select", || select::run(isa, input, &mut self.selection, mach));
        log.dump("select", &func.name, || mach.to_string());
        if opt != Opt::Fast && options.wants("schedule") {
            let spare_registers = env.allocatable.in_class(RegClass::Int).len() / 4;
            log.time("schedule", || self.scheduler.run(isa, mach, spare_registers));
            log.dump("schedule", &func.name, || mach.to_string());
        }
        let at_calls = opt != Opt::Fast && options.wants("save");
        log.time("save", || self.saver.run(mach, cfg, layout, at_calls));
        log.dump("save", &func.name, || mach.to_string());
        let allocation = log.time("regalloc", || self.allocator.run(env, mach, options));
        log.time("save", || self.saver.restore(mach, allocation));
        let allocation = &*allocation;
        log.time("roots", || roots.compute(mach, allocation));
        log.time("frame", || frames.compute(env, func, legal, mach, allocation, opt));

        let input = emit::Input {
            isa,
            env,
            neighbours,
            options,
            func,
            legal,
            mach,
            allocation,
            roots,
            frames,
        };
        log.time("emit", || emit::run(input, &mut self.emission))
    }
}

impl<I: Isa> Pipeline<I> {
    fn new(isa: Arc<I>) -> Self {
        Pipeline {
            isa,
            cfg: Cfg::default(),
            optimiser: Optimiser::default(),
            legal: Legal::default(),
            layout: Layout::default(),
            selection: select::Memory::default(),
            mach: Mach::default(),
            scheduler: Scheduler::default(),
            saver: Saver::default(),
            allocator: Allocator::default(),
            roots: Roots::default(),
            frames: Frames::default(),
            emission: emit::Memory::default(),
        }
    }
}
