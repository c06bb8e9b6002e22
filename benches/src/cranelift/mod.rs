//! Cranelift as a peer, set up as someone who cares about compile time would: no verifier, no
//! unwind tables, and one context for all functions.

mod arithmetic;
mod translate;

use crate::measure::timed;
use anyhow::{Result, anyhow, bail};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedRelocTarget};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use tamarack::ir::{Entity, Function, Module, SymbolId};
use tamarack::output::{Atom, AtomKind, Object, Referent, Relocation, RelocationKind};
use tamarack::{Opt, Target};

pub struct Cranelift {
    isa: OwnedTargetIsa,
    fast: bool,
    context: Context,
    builder: FunctionBuilderContext,
}

impl Cranelift {
    pub const TRIPLE: &str = "x86_64-unknown-linux-gnu";

    /// The settings that are most like tamarack's `opt`. Both keep to baseline x86-64.
    pub fn new(opt: Opt) -> Result<Cranelift> {
        let (fast, mut flags) = (opt == Opt::Fast, settings::builder());
        flags.set("opt_level", if fast { "none" } else { "speed" })?;
        flags.set("regalloc_algorithm", if fast { "single_pass" } else { "backtracking" })?;
        flags.set("enable_verifier", "false")?;
        flags.set("unwind_info", "false")?;
        flags.enable("enable_pinned_reg")?;
        // Its tail calls need them.
        flags.enable("preserve_frame_pointers")?;
        let isa = cranelift_codegen::isa::lookup_by_name(Self::TRIPLE)?
            .finish(settings::Flags::new(flags))?;
        Ok(Cranelift { isa, fast, context: Context::new(), builder: FunctionBuilderContext::new() })
    }

    pub fn name(&self) -> &'static str {
        if self.fast { "Cranelift none, single_pass" } else { "Cranelift speed, backtracking" }
    }

    /// Checks that the translation of a module is valid.
    pub fn verify(&mut self, module: &Module) -> Result<()> {
        module.functions().iter().try_for_each(|func| {
            self.compile_function(func, &mut 0.0, true)
                .map_err(|error| error.context(func.name.clone()))
        })
    }

    /// Compiles a module's functions, and adds the milliseconds that Cranelift takes to `time`.
    pub fn compile(&mut self, module: &Module, time: &mut f64) -> Result<()> {
        module.functions().iter().try_for_each(|func| self.compile_function(func, time, false))
    }

    /// The code and data of a module that needs no runtime.
    pub fn object(&mut self, module: &Module, target: &Target) -> Result<Object> {
        let mut atoms = Vec::new();
        for func in module.functions() {
            self.compile_function(func, &mut 0.0, true)?;
            atoms.push(self.atom(func)?);
        }
        atoms.extend(module.data().iter().map(Atom::from));
        Ok(Object { machine: target.machine().clone(), atoms })
    }

    /// Building the IR is not timed, for either compiler. `finalize` is where Cranelift finds the
    /// roots for its stack maps, so that is.
    fn compile_function(&mut self, func: &Function, time: &mut f64, verify: bool) -> Result<()> {
        self.context.clear();
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder);
        translate::function(func, &mut builder)?;
        timed(time, || builder.finalize(self.isa.frontend_config()));
        if verify {
            cranelift_codegen::verify_function(&self.context.func, &*self.isa)?;
        }
        let compiled =
            timed(time, || self.context.compile(&*self.isa, &mut ControlPlane::default()));
        compiled.map(|_| ()).map_err(|error| anyhow!(error.inner))
    }

    /// The function that was compiled last.
    fn atom(&self, func: &Function) -> Result<Atom> {
        let code = self.context.compiled_code().expect("a function was compiled");
        let mut atom =
            Atom::new(AtomKind::Code, 32, code.code_buffer().to_vec()).exported_as(&func.name);
        for at in code.buffer.relocs() {
            let (
                Reloc::X86PCRel4 | Reloc::X86CallPCRel4,
                &FinalizedRelocTarget::ExternalName(ExternalName::User(name)),
            ) = (at.kind, &at.target)
            else {
                bail!("`{}` has a relocation of kind {}", func.name, at.kind);
            };
            let name = &self.context.func.params.user_named_funcs()[name];
            anyhow::ensure!(
                name.namespace == translate::PROGRAM,
                "`{}` needs a runtime",
                func.name
            );
            let referent =
                Referent::Symbol(func.symbols()[SymbolId::new(name.index as usize)].clone());
            atom.relocations.push(Relocation {
                offset: at.offset,
                kind: RelocationKind::Relative32,
                referent,
                addend: at.addend as i32,
            });
        }
        Ok(atom)
    }
}
