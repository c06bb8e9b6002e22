//! The verifier. Whatever it accepts, the interpreter can run and the back end can compile.

mod error;
mod flow;
mod typing;

pub(crate) use error::write_site;
pub use error::{Rule, VerifyError};
pub(crate) use flow::check_control_flow;

use super::variables::is_handler;
use super::{
    Block, Cfg, Definition, Effects, Function, Module, Op, Signature, Type, Value, limits,
};
use crate::entity::Table;
use rustc_hash::FxHashSet;

/// Checks every function of a module.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    Verifier::default().check_module(module, &mut Cfg::default())
}

/// How far a function has come through the pipeline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// It could have come from a front end.
    Source,
    /// It may have lowered operations, and signatures that are already split into words.
    Lowered,
}

/// Reusable memory for checking functions.
#[derive(Default)]
pub(crate) struct Verifier {
    /// The block and era of each value that the walk has passed.
    definitions: Table<Value, Option<(Block, Era)>>,
    final_eras: Table<Block, Era>,
    eras: Era,
    /// The immediate dominators of cycles that have several entries, once they are needed.
    above_irreducible: Option<FxHashSet<Block>>,
}

/// Names a stretch of control flow without a safepoint. An `addr` is good only in its own.
type Era = u32;

impl Verifier {
    /// Checks every function, using `cfg` for its memory.
    pub fn check_module(&mut self, module: &Module, cfg: &mut Cfg) -> Result<(), VerifyError> {
        module.functions().iter().try_for_each(|func| {
            cfg.compute(func);
            self.check(func, cfg, Stage::Source)?;
            Verifier::check_callees(func, cfg, module)
        })
    }

    /// Checks all that does not depend on other functions.
    pub fn check(&mut self, func: &Function, cfg: &Cfg, stage: Stage) -> Result<(), VerifyError> {
        if stage == Stage::Source {
            check_declarations(func).map_err(|rule| VerifyError::in_function(func, None, rule))?;
        }
        check_control_flow(func, cfg)?;
        self.definitions.reset(func.value_count(), None);
        self.final_eras.reset(func.block_count(), 0);
        (self.eras, self.above_irreducible) = (0, None);
        cfg.order().iter().try_for_each(|&block| self.check_block(func, cfg, block, stage))
    }

    /// Checks that direct calls agree with what `module` defines.
    pub fn check_callees(func: &Function, cfg: &Cfg, module: &Module) -> Result<(), VerifyError> {
        let handler = Signature::default();
        for &inst in cfg.order().iter().flat_map(|&block| func.insts(block)) {
            let (symbol, called_as) = match func.op(inst) {
                Op::Check(symbol) => (symbol, &handler),
                Op::Call(signature) | Op::TailCall(signature) => match func.direct_callee(inst) {
                    Some(symbol) => (symbol, &func.signatures()[signature]),
                    None => continue,
                },
                _ => continue,
            };
            let name = &func.symbols()[symbol];
            let broken = match module.definition(name.as_str()) {
                Some(Definition::Data { .. }) => Rule::CallsData(name.clone()),
                Some(Definition::Function(index)) => {
                    let defined = module.functions()[index].signature();
                    let returns = !matches!(func.op(inst), Op::Check(_));
                    if !called_as.can_call(defined, returns) {
                        Rule::CalleeSignature(name.clone())
                    } else if func.signature().nogc && !defined.nogc {
                        // A check's failure would collect with callers that have no safepoint.
                        Rule::CollectsInNogc
                    } else {
                        continue;
                    }
                }
                None => continue,
            };
            return Err(VerifyError::at(func, inst, broken));
        }
        Ok(())
    }

    fn check_block(
        &mut self,
        func: &Function,
        cfg: &Cfg,
        block: Block,
        stage: Stage,
    ) -> Result<(), VerifyError> {
        let may_collect = !func.signature().nogc;
        let mut era = if may_collect { self.first_era(func, cfg, block) } else { 0 };
        // A poll may be put on any back edge, and a handler runs after any safepoint under it.
        let interrupted =
            may_collect && (cfg.is_loop_header(block) || is_handler(func, cfg, block));
        for &param in func.params(block) {
            match func.ty(param) {
                Type::Void => Err(Rule::ResultType { expected: "a value", found: Type::Void }),
                Type::Addr if interrupted || (may_collect && self.may_head_loop(cfg, block)) => {
                    Err(Rule::AddrAcrossSafepoint(param))
                }
                _ => Ok(()),
            }
            .map_err(|rule| VerifyError::at(func, param, rule))?;
            self.definitions[param] = Some((block, era));
        }
        let mut previous = None;
        for &inst in func.insts(block) {
            let fail = |rule| VerifyError::at(func, inst, rule);
            for &arg in func.args(inst) {
                match self.definitions[arg] {
                    Some((home, born)) if home == block || cfg.dominates(home, block) => {
                        if born != era && func.ty(arg) == Type::Addr {
                            return Err(fail(Rule::AddrAcrossSafepoint(arg)));
                        }
                    }
                    _ => return Err(fail(Rule::NotDominated(arg))),
                }
            }
            typing::check(func, block, inst, previous, stage).map_err(fail)?;
            if func.effects(inst).any(Effects::COLLECTS) {
                if !may_collect {
                    return Err(fail(Rule::CollectsInNogc));
                }
                era = self.new_era();
            }
            self.definitions[inst] = Some((block, era));
            previous = Some(inst);
        }
        self.final_eras[block] = era;
        Ok(())
    }

    /// Which entry of an irreducible cycle is its header depends on the order of successors, which
    /// passes change. All its entries have one immediate dominator.
    fn may_head_loop(&mut self, cfg: &Cfg, block: Block) -> bool {
        let dominators = self.above_irreducible.get_or_insert_with(|| {
            let headers = cfg.order().iter().filter(|&&header| cfg.is_entered_sideways(header));
            headers.map(|&header| cfg.immediate_dominator(header)).collect()
        });
        cfg.predecessors(block).len() > 1 && dominators.contains(&cfg.immediate_dominator(block))
    }

    fn first_era(&mut self, func: &Function, cfg: &Cfg, block: Block) -> Era {
        let mut inherited = cfg.predecessors(block).iter().map(|&from| self.final_eras[from]);
        match inherited.next() {
            _ if cfg.is_loop_header(block) || is_handler(func, cfg, block) => self.new_era(),
            Some(era) if inherited.all(|other| other == era) => era,
            _ => self.new_era(),
        }
    }

    fn new_era(&mut self) -> Era {
        self.eras += 1;
        self.eras
    }
}

impl Signature {
    /// Whether a call with this signature suits a function that is defined with `defined`.
    pub(crate) fn can_call(&self, defined: &Signature, returns: bool) -> bool {
        self.conv == defined.conv
            && self.params == defined.params
            && self.fixed_params.is_none()
            && (self.results == defined.results || !returns)
            && (defined.nogc || !self.nogc)
    }
}

fn check_declarations(func: &Function) -> Result<(), Rule> {
    if func.signature().fixed_params.is_some() {
        return Err(Rule::Signature("only calls can be variadic, not definitions"));
    }
    typing::check_signature(func.signature())?;
    func.signatures().values().iter().try_for_each(typing::check_signature)?;
    let slots = func.slots().values();
    if slots.iter().any(|slot| !slot.align.is_power_of_two() || slot.align > limits::ALIGNMENT) {
        return Err(Rule::SlotAlignment);
    }
    let bytes: u64 = slots.iter().map(|slot| u64::from(slot.bytes) + u64::from(slot.align)).sum();
    if bytes > limits::SLOT_BYTES { Err(Rule::SlotsTooLarge) } else { Ok(()) }
}
