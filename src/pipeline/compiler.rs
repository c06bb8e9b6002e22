//! Compiling a module: verifying it, sharing its functions among threads, and adding its tables.

use super::routines::Routines;
use super::{Job, Log, Options, Report, Target, Worker};
use crate::Traits;
use crate::abi::{RuntimeAbi, Tables};
use crate::backend::legalise::Neighbours;
use crate::backend::{AbiError, Environment, foreign};
use crate::ir::{Cfg, Function, Module, Verifier, VerifyError};
use crate::opt::Inlinable;
use crate::output::{Atom, Object};
use std::sync::Mutex;

/// A thread is worth starting for about this many instructions.
const INSTRUCTIONS_PER_THREAD: usize = 2000;

/// Compiles modules for one target and runtime. It keeps its memory, so reuse it.
pub struct Compiler {
    /// How to compile. They may change between modules.
    pub options: Options,
    target: Target,
    env: Environment,
    traits: Traits,
    verifier: (Verifier, Cfg),
    workers: Vec<Box<dyn Worker>>,
    routines: Routines,
    report: Report,
}

/// Why a module cannot be compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CompileError {
    /// A function breaks a rule of the IR, or asks for what the target or runtime lacks.
    #[error(transparent)]
    Invalid(#[from] VerifyError),
    /// The runtime's description does not suit the target.
    #[error(transparent)]
    Abi(#[from] AbiError),
    /// The options leave out an optimisation that does not exist.
    #[error("there is no optimisation `{0}` to skip; they are: {all}", all = Options::OPTIMISATIONS.join(", "))]
    UnknownPass(String),
    /// The module and the target differ in word size.
    #[error("the module was built for {module}-bit words, but the target has {target}-bit words")]
    WordSize {
        /// The bits in the module's words.
        module: u32,
        /// The bits in the target's words.
        target: u32,
    },
}

impl Compiler {
    /// A compiler with the target's default options.
    pub fn new(target: &Target, abi: RuntimeAbi) -> Result<Compiler, CompileError> {
        Ok(Compiler {
            options: Options::new(target.default_opt()),
            target: target.clone(),
            traits: target.traits(&abi),
            env: Environment::new(target.architecture.clone(), abi)?,
            verifier: Default::default(),
            workers: Vec::new(),
            routines: Routines::default(),
            report: Report::default(),
        })
    }

    /// What it compiles for.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Verifies and compiles a module. If several functions are at fault, the error is the first's.
    pub fn compile(&mut self, mut module: Module) -> Result<Object, CompileError> {
        if module.word() != self.env.word {
            let (module, target) = (module.word().bits(), self.env.word.bits());
            return Err(CompileError::WordSize { module, target });
        }
        let is_unknown = |name: &&String| !Options::OPTIMISATIONS.contains(&name.as_str());
        if let Some(name) = self.options.skip.iter().find(is_unknown) {
            return Err(CompileError::UnknownPass(name.clone()));
        }
        let mut log = Log::new(&self.options);
        let (verifier, cfg) = &mut self.verifier;
        log.time("verify", || verifier.check_module(&module, cfg))?;
        let inlinable = log.time("inline", || Inlinable::new(&module, &self.options));
        let wrappers = foreign::add_wrappers(&self.env, &mut module);

        let Module { functions, data, definitions, .. } = module;
        let threads = thread_count(&self.options, &functions);
        self.workers.resize_with(self.workers.len().max(threads), &*self.target.new_worker);
        let neighbours = Neighbours { definitions: &definitions, wrappers: &wrappers };
        let job = Job { env: &self.env, traits: self.traits, neighbours, inlinable };
        let compiled = match &mut self.workers[..threads] {
            [worker] => functions.into_iter().map(|f| worker.compile(&job, f, &mut log)).collect(),
            workers => compile_in_parallel(workers, &job, functions, &mut log),
        };
        let mut atoms: Vec<Atom> = compiled?;
        self.routines.complete(&mut atoms, &mut *self.workers[0], job, &mut log)?;
        self.report.append(log.report);
        atoms.extend(data.iter().map(Atom::from));
        if self.env.abi.tables == Tables::Compact {
            crate::runtime::add_tables(&mut atoms, self.env.word, self.env.slow_path_registers());
        }
        Ok(Object { machine: self.target.machine().clone(), atoms })
    }

    /// The timings and dumps that the options asked for, since the last call.
    pub fn take_report(&mut self) -> Report {
        std::mem::take(&mut self.report)
    }
}

fn thread_count(options: &Options, functions: &[Function]) -> usize {
    let instructions: usize = functions.iter().map(Function::value_count).sum();
    let worthwhile = functions.len().min(instructions / INSTRUCTIONS_PER_THREAD);
    // Dumps must come out in order.
    if worthwhile < 2 || options.dump_passes {
        return 1;
    }
    let allowed = options.threads.or_else(|| std::thread::available_parallelism().ok());
    allowed.map_or(1, |allowed| worthwhile.min(allowed.get()))
}

fn compile_in_parallel(
    workers: &mut [Box<dyn Worker>],
    job: &Job,
    functions: Vec<Function>,
    log: &mut Log,
) -> Result<Vec<Atom>, VerifyError> {
    let mut queue: Vec<_> = functions.into_iter().enumerate().collect();
    // Largest first, so that no thread is left with a big function at the end.
    queue.sort_by_key(|(_, func)| func.value_count());
    let (queue, options) = (Mutex::new(queue), log.options);
    let work = |worker: &mut Box<dyn Worker>| {
        let mut log = Log::new(options);
        let next = || queue.lock().expect("nothing panics under the lock").pop();
        let compile = |(index, func)| (index, worker.compile(job, func, &mut log));
        (std::iter::from_fn(next).map(compile).collect::<Vec<_>>(), log.report)
    };
    let mut results = std::thread::scope(|scope| {
        let (own, others) = workers.split_first_mut().expect("there are several workers");
        let threads: Vec<_> =
            others.iter_mut().map(|worker| scope.spawn(|| work(worker))).collect();
        let (mut results, report) = work(own);
        log.report.append(report);
        for thread in threads {
            let (more, report) =
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            results.extend(more);
            log.report.append(report);
        }
        results
    });
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, atom)| atom).collect()
}
