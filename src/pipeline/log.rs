//! The one wrapper around every pass, which times it, dumps its result and checks it.

use super::Options;
use crate::ir::{Cfg, Function, Stage, Symbol, Verifier};
use std::convert::Infallible;
use std::time::{Duration, Instant};

/// What the compiler recorded about its own work, as far as the options asked for it.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The total time of each pass, in order of first use.
    pub timings: Vec<(&'static str, Duration)>,
    /// Each function after every pass.
    pub dumps: Vec<Dump>,
}

/// A function after one pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dump {
    /// The function.
    pub function: Symbol,
    /// The pass.
    pub pass: &'static str,
    /// The function as text.
    pub text: String,
}

impl Report {
    pub(crate) fn add_time(&mut self, pass: &'static str, time: Duration) {
        match self.timings.iter_mut().find(|(name, _)| *name == pass) {
            Some((_, total)) => *total += time,
            None => self.timings.push((pass, time)),
        }
    }

    pub(crate) fn append(&mut self, other: Report) {
        for (pass, time) in other.timings {
            self.add_time(pass, time);
        }
        self.dumps.extend(other.dumps);
    }
}

pub(crate) struct Log<'a> {
    pub options: &'a Options,
    pub report: Report,
    /// Which rules a function must keep after a pass.
    pub stage: Stage,
}

impl<'a> Log<'a> {
    pub fn new(options: &'a Options) -> Log<'a> {
        Log { options, report: Report::default(), stage: Stage::Source }
    }

    /// Runs and times a step.
    #[inline]
    pub fn time<T>(&mut self, name: &'static str, step: impl FnOnce() -> T) -> T {
        let start = self.options.time_passes.then(Instant::now);
        let result = step();
        if let Some(start) = start {
            self.report.add_time(name, start.elapsed());
        }
        result
    }

    /// Records the text of a function, if dumps are wanted.
    pub fn dump(&mut self, pass: &'static str, function: &Symbol, text: impl FnOnce() -> String) {
        if self.options.dump_passes {
            self.report.dumps.push(Dump { function: function.clone(), pass, text: text() });
        }
    }

    /// Runs a pass over the IR that is always needed.
    ///
    /// # Panics
    ///
    /// When self-checking, if the pass leaves the function invalid.
    #[inline]
    pub fn pass<T>(
        &mut self,
        name: &'static str,
        func: &mut Function,
        pass: impl FnOnce(&mut Function) -> T,
    ) -> T {
        let Ok(result) = self.try_pass(name, func, |func| Ok::<T, Infallible>(pass(func)));
        result
    }

    /// Like [`Log::pass`], for a pass that may refuse the function and leave it half done.
    #[inline]
    pub fn try_pass<T, E>(
        &mut self,
        name: &'static str,
        func: &mut Function,
        pass: impl FnOnce(&mut Function) -> Result<T, E>,
    ) -> Result<T, E> {
        let result = self.time(name, || pass(func))?;
        if self.options.dump_passes || self.options.self_check {
            self.inspect(name, func);
        }
        Ok(result)
    }

    /// Runs a pass over the IR unless the options leave it out, which gives the default result.
    #[inline]
    pub fn optimisation<T: Default>(
        &mut self,
        name: &'static str,
        func: &mut Function,
        pass: impl FnOnce(&mut Function) -> T,
    ) -> T {
        if self.options.wants(name) { self.pass(name, func, pass) } else { T::default() }
    }

    fn inspect(&mut self, name: &'static str, func: &Function) {
        self.dump(name, &func.name, || func.to_string());
        if self.options.self_check
            && let Err(error) = Verifier::default().check(func, &Cfg::new(func), self.stage)
        {
            panic!("the pass `{name}` left invalid IR: {error}\n{func}");
        }
    }
}
