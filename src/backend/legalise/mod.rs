//! Legalisation: from what front ends say to what selection understands.
//!
//! Afterwards the runtime ABI is spelt out as loads, stores and calls, every call passes only
//! registers, and nothing is live into a handler.

mod allocations;
mod calls;
mod constants;
mod handlers;
mod pieces;
mod polls;
mod routines;
mod services;
mod switches;
mod wide;

pub use routines::{Operation, PlatformRoutine};
pub(crate) use routines::{is_routine, library};
pub(crate) use services::raise_manner;

use super::Environment;
use super::foreign::{self, Wrappers};
use super::placement::CallLayout;
use crate::Opt;
use crate::ir::params::Aliases;
use crate::ir::{
    Block, Builder, Cfg, Definition, Function, Op, SigId, Slot, Stage, Symbol, Table, Value,
    VerifyError, WordSize,
};
use crate::pipeline::Log;
use rustc_hash::FxHashMap;

/// What a function may know of its module.
pub(crate) struct Neighbours<'a> {
    pub definitions: &'a FxHashMap<Symbol, Definition>,
    pub wrappers: &'a Wrappers,
}

/// What legalisation tells the later passes.
#[derive(Default)]
pub(crate) struct Legal {
    /// How the function itself is called.
    pub own: CallLayout,
    pub calls: Table<SigId, CallLayout>,
    /// The slots that are roots while each handler is open.
    pub handler_roots: FxHashMap<Block, Vec<Slot>>,
}

type Editor<'f> = Builder<&'f mut Function>;

/// Legalises `func`. `cfg` describes it before and after. `simplify` cleans up after values are split.
pub(crate) fn run(
    env: &Environment,
    neighbours: &Neighbours<'_>,
    func: &mut Function,
    cfg: &mut Cfg,
    legal: &mut Legal,
    log: &mut Log<'_>,
    simplify: impl FnOnce(&mut Function, &mut Cfg, &mut Log<'_>),
) -> Result<(), VerifyError> {
    if polls::are_wanted(env, func) {
        log.pass("polls", func, |func| polls::run(neighbours, func, cfg));
    }
    let (architecture, wants_platform) = (&env.architecture, log.options.platform_routines);
    let target = routines::Capabilities {
        supports: &|operation| architecture.supports(operation),
        platform: &|operation| wants_platform.then(|| architecture.platform_routine(operation))?,
    };
    let has = log.time("survey", || Survey::of(target, func, cfg));
    if has.unsupported {
        log.pass("routines", func, |func| routines::run(func, cfg, target));
    }
    log.stage = Stage::Lowered;
    if has.services {
        log.try_pass("services", func, |func| services::run(env, neighbours, func, cfg))?;
    }
    log.try_pass("calls", func, |func| calls::run(env, func, cfg, legal))?;
    if env.word == WordSize::Bits32 {
        let has_split = log.pass("wide", func, |func| wide::run(func, cfg));
        if has_split || has.unsupported {
            simplify(func, cfg, log);
        }
    }
    if has.switches {
        let opt = log.options.opt;
        log.pass("switches", func, |func| switches::run(func, cfg, opt));
    }
    if has.allocations {
        let combine = log.options.wants("combine-allocations");
        log.try_pass("combine-allocations", func, |func| {
            allocations::run(env, func, cfg, combine)
        })?;
    }
    legal.handler_roots.clear();
    if has.handlers {
        log.try_pass("handlers", func, |func| handlers::run(env, func, cfg, legal))?;
    }
    if log.options.opt == Opt::Speed {
        log.optimisation("constants", func, |func| constants::run(env, func, cfg));
    }
    Ok(())
}

/// Which passes have anything to do.
#[derive(Default)]
struct Survey {
    unsupported: bool,
    switches: bool,
    services: bool,
    allocations: bool,
    handlers: bool,
}

impl Survey {
    fn of(target: routines::Capabilities, func: &Function, cfg: &Cfg) -> Survey {
        let mut has = Survey::default();
        for &inst in cfg.order().iter().flat_map(|&block| func.insts(block)) {
            match func.op(inst) {
                Op::Switch(_) => has.switches = true,
                Op::Alloc => has.allocations = true,
                Op::Try(_) => has.handlers = true,
                _ if services::concerns(func, inst) => has.services = true,
                op => has.unsupported |= !target.handles(func, op, func.ty(inst), func.args(inst)),
            }
        }
        has
    }
}

/// Hands `lower` each instruction that is `concerned`, to emit what replaces it. Blocks without
/// any are not touched.
fn lower_each(
    func: &mut Function,
    cfg: &Cfg,
    concerned: impl Fn(&Function, Value) -> bool,
    mut lower: impl FnMut(&mut Editor<'_>, Value) -> Result<(), crate::ir::Rule>,
) -> Result<(), VerifyError> {
    let mut b = Builder::edit(func);
    for &block in cfg.order() {
        if b.func().insts(block).iter().any(|&inst| concerned(b.func(), inst)) {
            b.rewrite(block, |b, inst| {
                if concerned(b.func(), inst) {
                    lower(b, inst).map_err(|rule| VerifyError::at(b.func(), inst, rule))
                } else {
                    b.keep(inst);
                    Ok(())
                }
            })?;
        }
    }
    Ok(())
}

fn is_transition(func: &Function, signature: SigId) -> bool {
    foreign::is_transition(func.signature(), &func.signatures()[signature])
}

/// Makes the users of each first value use the second.
fn replace_uses(func: &mut Function, replaced: Vec<(Value, Value)>) {
    let mut aliases = Aliases::new(func);
    for (old, new) in replaced {
        aliases.set(old, new);
    }
    aliases.apply(func);
}
