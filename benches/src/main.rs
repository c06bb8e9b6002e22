//! `tamarack-bench`: every published figure, beside its peer, in one run.

mod cranelift;
mod kernels;
mod measure;
mod ocaml;
mod programs;
mod report;
mod suites;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use report::Report;
use std::num::NonZeroUsize;
use std::process::ExitCode;
use tempfile::TempDir;

/// Measures tamarack beside its peers. Build the whole workspace with `--release` first.
#[derive(Parser)]
#[command(version)]
struct Args {
    /// What to measure [default: everything]
    suites: Vec<Suite>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Count programs' instructions with cachegrind instead of timing them
    #[arg(long)]
    instructions: bool,
    /// How often to time each figure
    #[arg(long, default_value = "5", value_name = "N")]
    runs: NonZeroUsize,
    /// Measure only the programs whose names contain one of these
    #[arg(long, value_name = "TEXT", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out these optimisations of tamarack's
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    skip: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// Compile time, beside Cranelift
    Compile,
    /// The builder, the parser, writing objects, loading code and a second thread
    Stages,
    /// Run time of OCaml's benchmarks through mini-ML, beside ocamlopt
    Miniml,
    /// The mini-ML toplevel, beside OCaml's bytecode toplevel
    Toplevel,
    /// Back-end time and run time through the OCaml bridge, beside ocamlopt
    Ocaml,
    /// Lazy programs by both of lambda's strategies, beside GHC
    Lambda,
    /// What each of the main optimisations gains, on mini-ML's benchmarks
    Passes,
    /// Run time of kernels without a collector, beside Cranelift and GCC
    Kernels,
    /// Bytes and cycles on the Cortex-M0+, beside GCC
    CortexM,
    /// Bytes of code on Xtensa, beside GCC
    Xtensa,
}

/// What every suite works with.
struct Bench {
    args: Args,
    report: Report,
    scratch: TempDir,
}

impl Bench {
    fn wants(&self, program: &str) -> bool {
        self.args.only.is_empty() || self.args.only.iter().any(|text| program.contains(text))
    }
}

fn run(args: Args) -> Result<()> {
    let suites =
        if args.suites.is_empty() { Suite::value_variants() } else { &args.suites }.to_vec();
    let mut bench = Bench { report: Report::new(args.json), args, scratch: tempfile::tempdir()? };
    for suite in suites {
        bench.report.start(suite.to_possible_value().expect("none is hidden").get_name())?;
        match suite {
            Suite::Compile => suites::compile::run(&mut bench),
            Suite::Stages => suites::stages::run(&mut bench),
            Suite::Miniml => suites::miniml::run(&mut bench),
            Suite::Toplevel => suites::toplevel::run(&mut bench),
            Suite::Ocaml => suites::ocaml::run(&mut bench),
            Suite::Lambda => suites::lambda::run(&mut bench),
            Suite::Passes => suites::miniml::passes(&mut bench),
            Suite::Kernels => suites::kernels::run(&mut bench),
            Suite::CortexM => suites::cortex_m::run(&mut bench),
            Suite::Xtensa => suites::xtensa::run(&mut bench),
        }?;
    }
    bench.report.finish()
}

fn main() -> ExitCode {
    if cfg!(debug_assertions) {
        eprintln!("warning: this is not a release build, so its timings mean little");
    }
    match run(Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
