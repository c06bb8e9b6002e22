//! Register allocation, by regalloc2.

use super::Environment;
use super::mach::{Mach, to_allocator};
use crate::abi::{RegClass, RegSet};
use crate::{Opt, Options};
use regalloc2::checker::Checker;
use regalloc2::{Algorithm, Ctx, MachineEnv, Output, PRegSet, RegallocOptions};

#[derive(Default)]
pub(crate) struct Allocator {
    context: Ctx,
}

impl Allocator {
    /// # Panics
    ///
    /// If selection asked for the impossible, or the checker rejects the result.
    pub fn run<T>(
        &mut self,
        env: &Environment,
        mach: &mut Mach<T>,
        options: &Options,
    ) -> &mut Output {
        let machine = machine_env(env);
        let algorithm =
            if options.opt == Opt::Fast { Algorithm::Fastalloc } else { Algorithm::Ion };
        let settings =
            RegallocOptions { algorithm, validate_ssa: options.self_check, verbose_log: false };
        regalloc2::run_with_ctx(mach, &machine, &settings, &mut self.context)
            .unwrap_or_else(|error| panic!("register allocation failed: {error}"));
        let output = &mut self.context.output;
        // With many registers, few moves are left, and they are not worth the time.
        let is_cramped = env.allocatable.in_class(RegClass::Int).len() <= 8;
        let pays = options.opt == Opt::Size || options.opt == Opt::Speed && is_cramped;
        if pays && options.wants("coalesce") {
            super::coalesce::run(mach, output);
        }
        if options.self_check {
            // With the clobbers back, the checker also proves that nothing is live across them.
            mach.hides_sweeps = false;
            let mut checker = Checker::new(mach, &machine);
            checker.prepare(output);
            checker.run().unwrap_or_else(|errors| panic!("wrong register allocation: {errors:?}"));
        }
        output
    }
}

fn machine_env(env: &Environment) -> MachineEnv {
    let by_class = |regs: RegSet| {
        let of = |class| regs.in_class(class).iter().map(to_allocator).collect();
        [of(RegClass::Int), of(RegClass::Float), PRegSet::empty()]
    };
    MachineEnv {
        preferred_regs_by_class: by_class(env.allocatable & env.facts.preferred),
        non_preferred_regs_by_class: by_class(env.allocatable - env.facts.preferred),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}
