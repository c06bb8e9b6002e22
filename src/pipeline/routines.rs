//! Giving a module the routines that legalisation made it call, and no others.

use super::{Job, Log, Worker};
use crate::backend::legalise::{is_routine, library};
use crate::ir::{Module, Symbol, VerifyError};
use crate::opt::Inlinable;
use crate::output::{Atom, Referent};
use std::collections::BTreeSet;

/// The library of routines, read when a module first needs one.
#[derive(Default)]
pub(super) struct Routines(Option<Module>);

impl Routines {
    /// Compiles and appends each routine that `atoms` refer to and their module does not define.
    /// Routines are legalised like any function, so they may need others.
    pub fn complete(
        &mut self,
        atoms: &mut Vec<Atom>,
        worker: &mut dyn Worker,
        job: Job,
        log: &mut Log,
    ) -> Result<(), VerifyError> {
        let definitions = job.neighbours.definitions;
        let is_missing = |symbol: &&Symbol| !definitions.contains_key(*symbol);
        let referents = atoms.iter().flat_map(referents);
        let mut wanted: BTreeSet<Symbol> = referents
            .filter(|symbol| is_routine(symbol.as_str()))
            .filter(is_missing)
            .cloned()
            .collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let library = self.0.get_or_insert_with(|| library(job.env.word));
        let job = Job { inlinable: Inlinable::new(library, log.options), ..job };
        let mut added = BTreeSet::new();
        while let Some(symbol) = wanted.pop_first() {
            if let Some(routine) = library.function(symbol.as_str())
                && added.insert(symbol)
            {
                let atom = worker.compile(&job, routine.clone(), log)?;
                wanted.extend(self::referents(&atom).filter(is_missing).cloned());
                atoms.push(atom);
            }
        }
        Ok(())
    }
}

fn referents(atom: &Atom) -> impl Iterator<Item = &Symbol> {
    atom.relocations.iter().filter_map(|relocation| match &relocation.referent {
        Referent::Symbol(symbol) => Some(symbol),
        Referent::This | Referent::Owner => None,
    })
}
