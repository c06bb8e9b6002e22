//! An ISA with its type erased.

use super::{Opt, Pipeline, Worker};
use crate::Traits;
use crate::abi::{Polls, RuntimeAbi};
use crate::backend::{Architecture, Isa};
use crate::ir::WordSize;
use crate::output::Machine;
use std::fmt;
use std::sync::Arc;
use target_lexicon::Triple;

/// Something to compile for. [`isa`](crate::isa) has the built-in ones. It is cheap to clone.
#[derive(Clone)]
pub struct Target {
    pub(super) architecture: Arc<dyn Architecture>,
    machine: Arc<dyn Machine>,
    pub(super) new_worker: Arc<dyn Fn() -> Box<dyn Worker> + Send + Sync>,
}

impl Target {
    /// The target of an ISA, which may come from another crate.
    pub fn new<I: Isa>(isa: I) -> Target {
        let isa = Arc::new(isa);
        Target {
            machine: isa.machine(),
            architecture: isa.clone(),
            new_worker: Arc::new(move || Box::new(Pipeline::new(isa.clone()))),
        }
    }

    /// Its name.
    pub fn triple(&self) -> &Triple {
        self.machine.triple()
    }

    /// The width of its addresses.
    pub fn word(&self) -> WordSize {
        self.machine.word()
    }

    /// What the object writer, the linker and code in memory need to know about it.
    pub fn machine(&self) -> &Arc<dyn Machine> {
        &self.machine
    }

    /// Its registers, stack and C convention.
    pub fn architecture(&self) -> &dyn Architecture {
        &*self.architecture
    }

    /// The setting that suits most of its users.
    pub fn default_opt(&self) -> Opt {
        self.architecture.facts().default_opt
    }

    /// What the optimiser may assume about it under `abi`.
    pub fn traits(&self, abi: &RuntimeAbi) -> Traits {
        let value_offset = abi.allocation.as_ref().map(|allocation| allocation.value_offset);
        let polls = abi.polls == Polls::InLoops;
        Traits { value_offset, polls, ..self.architecture.facts().traits }
    }

    /// The description of the [reference runtime](crate::runtime).
    pub fn reference_abi(&self) -> RuntimeAbi {
        self.architecture.reference_abi()
    }

    /// A description with tail calls but no runtime at all: no heap, exceptions or pinned registers.
    pub fn bare_abi(&self) -> RuntimeAbi {
        self.architecture.bare_abi()
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Target({})", self.triple())
    }
}
