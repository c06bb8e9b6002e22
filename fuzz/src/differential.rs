//! Compiled programs against the interpreter, many to an image.

use crate::dice::{Dice, seeded_bytes};
use crate::generate::{self, Config};
use crate::oracle::{self, Finding};
use crate::testbed::{Room, Testbed};
use crate::variation;
use std::fmt;
use tamarack::ir::{Data, DataKind, Linkage, Module};
use tamarack::output::Object;
use tamarack::{Opt, Target};

const FRAME: &str = include_str!("cmm/batch.cmm");

/// The stack that one level of recursion can take, with the frames that `fast` makes.
const LARGE_FRAME: u64 = 8 << 10;

/// A program with a `() -> word` entry, and the result that the interpreter gives.
#[derive(Clone)]
pub struct Case {
    /// The program.
    pub module: Module,
    /// Its entry. Those of one batch differ.
    pub entry: String,
    /// The right result.
    pub expected: u64,
}

impl Case {
    /// Interprets a program, which must be valid and end.
    pub fn new(module: Module, entry: String) -> Case {
        match oracle::digest(&module, &entry, 0) {
            Ok(expected) => Case { module, entry, expected },
            Err(finding) => panic!("the interpreter refuses `{entry}`: {finding}"),
        }
    }
}

/// What, besides the program and the setting, decides a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Setup {
    /// Which [variation](variation::abi) on the reference description to use.
    pub variation: u64,
    /// Whether every allocation collects.
    pub stress: bool,
}

/// Checks programs on one target with one setup.
pub struct Checker {
    testbed: Testbed,
    setup: Setup,
}

impl Checker {
    /// Compiles the runtime.
    pub fn new(target: &Target, setup: Setup) -> Result<Checker, Finding> {
        let abi = variation::abi(target, setup.variation);
        Ok(Checker { testbed: Testbed::new(target, abi, setup.stress, FRAME)?, setup })
    }

    /// How many generated programs to check at once.
    pub fn batch(&self) -> usize {
        Room::of(self.testbed.target()).batch
    }

    /// The program that some bytes stand for.
    pub fn case(&self, entry: String, dice: &mut Dice) -> Case {
        let (target, room) = (self.testbed.target(), Room::of(self.testbed.target()));
        let mut config = Config::for_abi(target.word(), &self.testbed.abi, room.c_tail_words);
        (config.entry, config.largest_object) = (entry.as_str().into(), room.largest_object);
        config.recursion = config.recursion.min((room.stack / LARGE_FRAME) as usize);
        Case::new(generate::program(&config, dice), entry)
    }

    /// The program that a seed stands for.
    pub fn seeded_case(&self, seed: u64) -> Case {
        self.case(format!("seed{seed}"), &mut Dice::new(&seeded_bytes(seed)))
    }

    /// The cases that go wrong at a setting, each with what was found.
    pub fn failures<'c>(&self, cases: &'c [Case], opt: Opt) -> Vec<(&'c Case, Finding)> {
        let (mut failures, mut compiled) = (Vec::new(), Vec::new());
        for case in cases {
            match self.testbed.compile(case.module.clone(), opt) {
                Ok(object) => compiled.push((case, object)),
                Err(finding) => failures.push((case, finding)),
            }
        }
        // One program can spoil the next, so each of a batch that fails gets a run of its own.
        if let Err(together) = self.run(&compiled) {
            let before = failures.len();
            let alone = compiled.chunks(1).filter_map(|one| Some((one[0].0, self.run(one).err()?)));
            failures.extend(alone);
            if failures.len() == before && !together.starts_with("link") {
                failures.push((compiled[0].0, format!("only in its batch: {together}")));
            }
        }
        failures
    }

    /// Makes a small file test of a case that goes wrong.
    pub fn shrink(&self, case: &Case, opt: Opt) -> String {
        let setting = format!("{self}, {opt}");
        oracle::shrink(case.module.clone(), &case.entry, &setting, |module, expected| {
            let object = self.testbed.compile(module.clone(), opt)?;
            self.run(&[(
                &Case { expected, module: Module::new(module.word()), entry: case.entry.clone() },
                object,
            )])
        })
    }

    /// Panics, with a shrunk program, if a case goes wrong at a setting.
    pub fn assert_passes(&self, cases: &[Case], opt: Opt) {
        if let Some((case, finding)) = self.failures(cases, opt).first() {
            panic!("{}: {finding}\n{}", case.entry, self.shrink(case, opt));
        }
    }

    fn run(&self, compiled: &[(&Case, Object)]) -> Result<(), Finding> {
        let word = self.testbed.target().word();
        let (mut index, mut table) = (Module::new(word), Data::new(word, DataKind::ReadOnly));
        table.label("batch", Linkage::Export);
        for (case, _) in compiled {
            table.pointer(case.entry.as_str(), 0);
        }
        table.word(0);
        index.add_data(table).map_err(|error| error.to_string())?;
        let index = self.testbed.compile(index, Opt::Fast)?;
        let run = self.testbed.run(compiled.iter().map(|pair| &pair.1).chain([&index]))?;
        if run.status != Ok(0) {
            return Err(format!("crash: {run}"));
        }
        let output = String::from_utf8_lossy(&run.output);
        let mut results = output.lines().map(|line| u64::from_str_radix(line.trim(), 16).ok());
        compiled.iter().try_for_each(|(case, _)| {
            oracle::agree(case.expected, results.next().flatten().ok_or("no result")?)
        })
    }
}

impl fmt::Display for Checker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Setup { variation, stress } = self.setup;
        let stress = if stress { ", stress" } else { "" };
        write!(f, "{}, variation {variation}{stress}", self.testbed.target().triple())
    }
}
