//! Inlining within a module: of functions that ask for it, and of small ones.
//!
//! A caller gets its callee's body as the front end wrote it, so no function waits for another and
//! the result cannot depend on the order in which they are compiled. Calls in that body are inlined
//! in turn, within a budget.

mod splice;

use super::tail_loops;
use crate::ir::loops::Loops;
use crate::ir::{
    Block, Cfg, Conv, Conversion, Function, Inline, Module, Op, Param, Symbol, Value, limits,
};
use crate::pipeline::{Opt, Options};
use rustc_hash::FxHashMap;

/// The size up to which a function is inlined for speed, and the same for a call in a loop.
const SMALL: usize = 8;
const SMALL_IN_LOOP: usize = 24;

/// The most values, constants and all, in a function that may turn out to be small.
const MAX_VALUES: usize = 4 * SMALL_IN_LOOP;

/// How deep inlined bodies nest.
const MAX_DEPTH: u32 = 8;

/// Copies of the functions of a module that others may inline.
#[derive(Default)]
pub(crate) struct Inlinable(FxHashMap<Symbol, Body>);

struct Body {
    func: Function,
    /// The reachable blocks, each after those that dominate it.
    order: Vec<Block>,
    /// Roughly how many machine instructions it takes.
    size: usize,
    /// Whether it has a loop or a handler.
    is_interrupted: bool,
    has_handler: bool,
    /// Whether it leaves the runtime and other functions alone.
    is_leaf: bool,
}

impl Inlinable {
    /// Collects the candidates of a verified module.
    pub fn new(module: &Module, options: &Options) -> Inlinable {
        let mut bodies = FxHashMap::default();
        if options.opt == Opt::Fast || !options.wants("inline") {
            return Inlinable(bodies);
        }
        let mut cfg = Cfg::default();
        let mut untried: FxHashMap<&Symbol, &Function> = module
            .functions()
            .iter()
            .filter(|func| may_qualify(func))
            .map(|func| (&func.name, func))
            .collect();
        for name in module.functions().iter().flat_map(|func| func.symbols().values()) {
            if untried.is_empty() {
                break;
            }
            let Some(func) = untried.remove(name) else { continue };
            cfg.compute(func);
            if let Some(size) = size(func, &cfg) {
                bodies.insert(name.clone(), Body::new(func.clone(), &mut cfg, size));
            }
        }
        Inlinable(bodies)
    }

    fn callee(&self, func: &Function, inst: Value) -> Option<&Body> {
        let (Op::Call(signature) | Op::TailCall(signature)) = func.op(inst) else { return None };
        let body = self.0.get(&func.symbols()[func.direct_callee(inst)?])?;
        // A call that inlining has made direct was never checked against its callee, and may lie on
        // a path that is never taken.
        func.signatures()[signature].can_call(body.func.signature(), true).then_some(body)
    }
}

fn may_qualify(func: &Function) -> bool {
    let signature = func.signature();
    let wanted = match func.inline {
        Inline::Always => true,
        Inline::Auto => {
            func.value_count() <= MAX_VALUES
                && func.slots().is_empty()
                && !func.is_cold(func.entry())
        }
        Inline::Never => false,
    };
    wanted
        && signature
            .params
            .iter()
            .chain(&signature.results)
            .all(|param| matches!(param, Param::Value(_)))
}

/// The size of a function, unless it is too large or needs a frame of its own.
fn size(func: &Function, cfg: &Cfg) -> Option<usize> {
    if tail_loops::restores_state(func, cfg) {
        return None;
    }
    let insts = cfg.order().iter().flat_map(|&block| func.insts(block));
    let sizes = insts.map(|&inst| match func.op(inst) {
        Op::Frame(_) => None,
        Op::Convert(Conversion::ToInt | Conversion::Immediate) | Op::Jump(_) | Op::Return => {
            Some(0)
        }
        op if op.is_constant() => Some(0),
        Op::Alloc => Some(3 + func.args(inst).len()),
        Op::Call(_) | Op::TailCall(_) => Some(1 + func.args(inst).len()),
        Op::Switch(cases) => Some(2 + func.cases()[cases].entries.len()),
        Op::Try(_) => Some(SMALL_IN_LOOP),
        _ => Some(1),
    });
    sizes
        .sum::<Option<usize>>()
        .filter(|&size| size <= SMALL_IN_LOOP || func.inline == Inline::Always)
}

impl Body {
    fn new(mut func: Function, cfg: &mut Cfg, size: usize) -> Body {
        tail_loops::run(&mut func, cfg);
        let order = cfg.order().to_vec();
        let has_handler = order.iter().any(|&block| func.handler(block).is_some());
        let is_interrupted = has_handler || order.iter().any(|&block| cfg.is_loop_header(block));
        let is_leaf = !has_handler
            && order.iter().flat_map(|&block| func.insts(block)).all(|&inst| {
                use Op::*;
                !matches!(
                    func.op(inst),
                    Call(_)
                        | TailCall(_)
                        | Check(_)
                        | Raise(_)
                        | State(_)
                        | SetState(_)
                        | StoreRef(_)
                )
            });
        Body { func, order, size, is_interrupted, has_handler, is_leaf }
    }

    /// Whether the body means the same in this block of `caller` as in its own frame.
    fn suits(&self, caller: &Function, block: Block) -> bool {
        let (inner, outer) = (self.func.signature(), caller.signature());
        // A loop or handler ends the life of an `addr`, unless its function is `nogc`.
        !(inner.nogc && !outer.nogc && self.is_interrupted)
            && (inner.conv == outer.conv
                || (inner.nogc && self.is_leaf && inner.conv != Conv::Preserving))
            && self.func.section == caller.section
            && !(self.has_handler && caller.handler(block).is_some())
            && slot_bytes(&self.func)
                .is_none_or(|bytes| bytes + slot_bytes(caller).unwrap_or(0) <= limits::SLOT_BYTES)
    }
}

fn slot_bytes(func: &Function) -> Option<u64> {
    let slots = func.slots().values().iter();
    slots.map(|slot| u64::from(slot.bytes) + u64::from(slot.align)).reduce(|a, b| a + b)
}

/// A block whose calls are yet to be looked at.
#[derive(Clone, Copy)]
struct Site {
    block: Block,
    depth: u32,
    in_loop: bool,
}

/// Keeps `cfg` valid.
pub(super) fn run(
    func: &mut Function,
    cfg: &mut Cfg,
    loops: &mut Loops,
    inlinable: &Inlinable,
    opt: Opt,
) {
    if inlinable.0.is_empty() {
        return;
    }
    let has_site = |block: &&Block| {
        func.insts(**block).iter().any(|&inst| inlinable.callee(func, inst).is_some())
    };
    let blocks: Vec<Block> = cfg.order().iter().filter(has_site).copied().collect();
    if blocks.is_empty() {
        return;
    }
    loops.compute(func, cfg);
    let site = |block| Site { block, depth: 0, in_loop: loops.innermost(block).is_some() };
    let pending = blocks.into_iter().map(site).collect();
    let mut inliner = Inliner { inlinable, opt, pending, first_count: func.value_count() };
    while let Some(site) = inliner.pending.pop_front() {
        inliner.visit(func, site);
    }
    if func.value_count() > inliner.first_count {
        cfg.compute(func);
    }
}

struct Inliner<'a> {
    inlinable: &'a Inlinable,
    opt: Opt,
    pending: std::collections::VecDeque<Site>,
    /// The number of values that the function came with.
    first_count: usize,
}

impl Inliner<'_> {
    fn visit(&mut self, func: &mut Function, mut site: Site) {
        let insts = std::mem::take(&mut func.blocks[site.block].insts);
        let mut rest = &insts[..];
        while let Some((&inst, after)) = rest.split_first() {
            rest = after;
            let Some(body) =
                self.inlinable.callee(func, inst).filter(|body| self.pays(func, inst, body, site))
            else {
                func.blocks[site.block].insts.push(inst);
                continue;
            };
            let results =
                rest.iter().take_while(|&&next| matches!(func.op(next), Op::Result(_))).count();
            let copy = splice::splice(func, site.block, inst, &rest[..results], body);
            if site.depth + 1 < MAX_DEPTH && !body.is_leaf {
                self.pending.extend(copy.blocks.iter().map(|&block| Site {
                    block,
                    depth: site.depth + 1,
                    ..site
                }));
            }
            (site.block, rest) = (copy.after.unwrap_or(site.block), &rest[results..]);
        }
    }

    fn pays(&self, func: &Function, call: Value, body: &Body, site: Site) -> bool {
        let growth = func.value_count() + body.func.value_count() - self.first_count;
        let recurs = body.func.name == func.name;
        let pays = if body.func.inline == Inline::Always {
            let room = (16 * self.first_count + 4096).min(limits::INSTRUCTIONS / 2);
            growth <= room.max(body.func.value_count()) && !(recurs && site.depth > 0)
        } else {
            // The call itself takes an instruction for each operand.
            let most = match self.opt {
                _ if recurs && site.depth > 0 => 0,
                Opt::Speed if !func.is_cold(site.block) && (site.in_loop || recurs) => {
                    SMALL_IN_LOOP
                }
                Opt::Speed if !func.is_cold(site.block) => SMALL,
                _ => func.args(call).len(),
            };
            body.size <= most && growth <= self.first_count + 2 * MAX_VALUES
        };
        pays && body.suits(func, site.block)
    }
}
