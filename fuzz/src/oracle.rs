//! The interpreter as a judge, and the checks that need no target.

use crate::dice::Dice;
use crate::generate::ENTRY;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};
use tamarack::ir::interpret::{self, Interpreter, Outcome, reference};
use tamarack::ir::{Module, Type, WordSize, text};
use tamarack::{Opt, Options, Traits};

/// Far more instructions than a generated program runs.
const FUEL: u64 = 3_000_000;

/// After this long, a program is left as small as it has become.
const SHRINKING_TIME: Duration = Duration::from_secs(120);

/// The optimisations that can be left out.
pub const PASSES: &[&str] = &[
    "blocks",
    "cse",
    "dead-code",
    "divide",
    "hoist",
    "inline",
    "rotate",
    "selects",
    "simplify",
    "tail-loops",
    "thread",
];

/// What was found wrong, in words.
pub type Finding = String;

/// How the finding for a panic starts.
pub const PANIC: &str = "panic";

/// Runs `check`, and makes a finding of a panic.
pub fn guarded<T>(check: impl FnOnce() -> Result<T, Finding>) -> Result<T, Finding> {
    catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        Err(format!(
            "{PANIC}: {}",
            message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("?")
        ))
    })
}

/// The word that a program's entry returns, zero-extended, under the strictest rules.
pub fn digest(module: &Module, entry: &str, seed: u8) -> Result<u64, Finding> {
    digest_within(module, entry, seed, FUEL)
}

pub(crate) fn digest_within(
    module: &Module,
    entry: &str,
    seed: u8,
    fuel: u64,
) -> Result<u64, Finding> {
    let mut options: interpret::Options = reference::options();
    (options.fuel, options.seed, options.polls_in_loops) = (Some(fuel), seed, true);
    (options.stack_overflow, options.max_depth) = (None, 500);
    let mut interpreter = Interpreter::new(module, options).map_err(|error| error.to_string())?;
    match interpreter.call(entry, &[]).map_err(|error| error.to_string())? {
        Outcome::Returned(results) if results.len() == 1 => {
            Ok(Type::Word.unsigned(module.word(), results[0].bits()))
        }
        outcome => Err(format!("the entry ended with {outcome:?}")),
    }
}

/// The same, unless it depends on an address or on the bits of a NaN.
pub fn sole_digest(module: &Module, entry: &str) -> Result<u64, Finding> {
    let first = digest(module, entry, 0)?;
    for seed in [77, 254] {
        if digest(module, entry, seed)? != first {
            return Err("the program has more than one right result".into());
        }
    }
    Ok(first)
}

/// Compares a digest with the right one.
pub fn agree(expected: u64, found: u64) -> Result<(), Finding> {
    if expected == found { Ok(()) } else { Err(format!("mismatch: {found:#x}, not {expected:#x}")) }
}

/// One way to optimise.
#[derive(Clone, Debug)]
pub struct Optimisation {
    traits: Traits,
    options: Options,
}

impl Optimisation {
    /// For a target of any traits: one pass alone, all but one, or all.
    pub fn choose(word: WordSize, dice: &mut Dice) -> Optimisation {
        let mut traits = Traits::default();
        let flags =
            [&mut traits.multiply_high, &mut traits.divide, &mut traits.select, &mut traits.floats];
        flags.into_iter().for_each(|flag| *flag = dice.one_in(2));
        // The interpreter takes every loop to poll.
        traits.polls = true;
        traits.scaled_index = dice.one_in(2);
        traits.value_offset = (!dice.one_in(8)).then_some(word.bytes() as i32);
        let mut options = Options::new(dice.pick(&[Opt::Speed, Opt::Speed, Opt::Size, Opt::Fast]));
        let (manner, chosen) = (dice.below(3), dice.pick(PASSES));
        let skipped =
            PASSES.iter().filter(|&&pass| [false, pass != chosen, pass == chosen][manner]);
        options.skip = skipped.map(|&pass| pass.into()).collect();
        options.self_check = true;
        Optimisation { traits, options }
    }

    /// Checks that it keeps the program's result, which is `expected`.
    pub fn check(&self, module: &Module, expected: u64) -> Result<(), Finding> {
        guarded(|| {
            let mut module = module.clone();
            let optimised = tamarack::optimise(&mut module, &self.traits, &self.options);
            optimised.map_err(|error| error.to_string())?;
            agree(expected, digest(&module, ENTRY, 1)?)
        })
    }
}

/// Checks that a program's text parses back to a program with the same text and result.
pub fn check_round_trip(module: &Module, expected: u64) -> Result<(), Finding> {
    guarded(|| {
        let printed = module.to_string();
        let parsed = text::parse(module.word(), "printed.cmm", &printed);
        let parsed = parsed.map_err(|error| error.to_string())?;
        let again = parsed.to_string();
        if let Some((was, is)) = printed.lines().zip(again.lines()).find(|(was, is)| was != is) {
            return Err(format!("text changed: `{was}` became `{is}`"));
        }
        agree(expected, digest(&parsed, ENTRY, 0)?)
    })
}

/// Panics, with a shrunk program, unless `check` accepts a generated program and its right result.
pub fn assert_holds(
    module: &Module,
    setting: &str,
    check: impl Fn(&Module, u64) -> Result<(), Finding>,
) {
    let expected = digest(module, ENTRY, 0).expect("the program is valid");
    if check(module, expected).is_err() {
        panic!("{}", shrink(module.clone(), ENTRY, setting, check));
    }
}

/// Shrinks a program that `check` finds fault with, to one with one right result and a fault of the
/// same kind. Gives a file test, whose first lines say `setting` and what was found.
pub fn shrink(
    module: Module,
    entry: &str,
    setting: &str,
    mut check: impl FnMut(&Module, u64) -> Result<(), Finding>,
) -> String {
    let mut judge = |module: &Module| {
        let expected = sole_digest(module, entry).ok()?;
        Some((expected, check(module, expected).err()?))
    };
    let kind =
        |finding: &str| finding.chars().filter(|c| c.is_alphabetic()).take(8).collect::<String>();
    let Some((_, original)) = judge(&module) else {
        return format!("// {setting}\n// The fault did not show again.\n\n{module}");
    };
    let start = Instant::now();
    let module = tamarack::ir::reduce(module, |candidate| {
        start.elapsed() < SHRINKING_TIME
            && judge(candidate).is_some_and(|(_, finding)| kind(&finding) == kind(&original))
    });
    let (expected, finding) = judge(&module).unwrap_or((0, original));
    let (finding, bits) = (finding.replace('\n', "\n// "), module.word().bits());
    format!("// {setting}\n// {finding}\n// run {bits}: {entry}() == {expected:#x}\n\n{module}")
}
