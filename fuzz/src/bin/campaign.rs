//! Checks generated programs on a target until the time is up, and shrinks those that fail.

use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use tamarack::{Opt, isa};
use tamarack_fuzz::differential::{Checker, Setup};

/// How many seeds in a row share a setup, and so a build of the runtime.
const SEEDS_PER_SETUP: u64 = 256;

/// Compares compiled programs with the interpreter. A seed alone decides its program and setup.
#[derive(Parser)]
struct Args {
    /// The target [default: the host].
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// The most programs to check.
    #[arg(long, default_value_t = u64::MAX, hide_default_value = true)]
    count: u64,
    /// The most seconds to take.
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// Stop after this many failures.
    #[arg(long, default_value_t = 3)]
    failures: usize,
    /// Where to write the shrunk failures, as file tests.
    #[arg(long, default_value = "target/failures")]
    output: PathBuf,
}

/// Half of all programs run with the reference description itself, and three in four under stress.
fn setup(seed: u64) -> Setup {
    let round = seed / SEEDS_PER_SETUP;
    Setup { variation: round % 2 * round, stress: round / 2 % 4 != 3 }
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let args = Args::parse();
    let target = args.target.as_deref().map_or_else(isa::host, isa::lookup)?;
    // A panic in the compiler is a finding, and shrinking repeats it many times.
    std::panic::set_hook(Box::new(|panic| {
        static LAST: std::sync::Mutex<String> = std::sync::Mutex::new(String::new());
        let place = panic.location().map_or(String::new(), ToString::to_string);
        if LAST.lock().is_ok_and(|mut last| std::mem::replace(&mut *last, place.clone()) != place) {
            eprintln!("{panic}");
        }
    }));
    let (deadline, end) =
        (Instant::now() + Duration::from_secs(args.seconds), args.from.saturating_add(args.count));
    let (mut seed, mut failures) = (args.from, 0);
    let goes_on =
        |seed, failures| seed < end && failures < args.failures && Instant::now() < deadline;
    while goes_on(seed, failures) {
        let checker = Checker::new(&target, setup(seed))
            .map_err(|e| format!("seed {seed}, {:?}: {e}", setup(seed)))?;
        let round_end = end.min((seed + 1).next_multiple_of(SEEDS_PER_SETUP));
        while seed < round_end && goes_on(seed, failures) {
            let seeds = seed..round_end.min(seed + checker.batch() as u64);
            seed = seeds.end;
            let cases: Vec<_> = seeds.map(|seed| checker.seeded_case(seed)).collect();
            for &opt in Opt::ALL {
                for (case, finding) in
                    checker.failures(&cases, opt).into_iter().take(args.failures - failures)
                {
                    let path = args.output.join(format!("{}_{opt}.cmm", case.entry));
                    eprintln!("{}: {checker}: {finding}", path.display());
                    std::fs::create_dir_all(&args.output)?;
                    // Shrinking can take minutes, so the whole program stands there meanwhile.
                    std::fs::write(&path, case.module.to_string())?;
                    std::fs::write(path, checker.shrink(case, opt))?;
                    failures += 1;
                }
            }
        }
    }
    println!(
        "seeds {}..{seed}: {} programs at every setting, {failures} failures",
        args.from,
        seed - args.from
    );
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
