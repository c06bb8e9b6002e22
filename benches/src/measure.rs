//! Timing and counting, in this process and in others.

use crate::Bench;
use crate::report::Samples;
use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::time::ClockId;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

/// Does some work, and adds the milliseconds that this process ran for to `total`.
pub fn timed<T>(total: &mut f64, work: impl FnOnce() -> T) -> T {
    let now =
        || Duration::from(ClockId::CLOCK_PROCESS_CPUTIME_ID.now().expect("Linux has this clock"));
    let (start, result) = (now(), work());
    *total += (now() - start).as_secs_f64() * 1e3;
    result
}

/// Measures contenders by turns, so that a busy moment hits them alike.
pub fn by_turns<const N: usize>(
    runs: usize,
    mut measure: impl FnMut(usize) -> Result<f64>,
) -> Result<[Samples; N]> {
    let mut samples = [(); N].map(|()| Samples::default());
    for turn in 0..runs * N {
        samples[turn % N].0.push(measure(turn % N)?);
    }
    Ok(samples)
}

/// A program to run, with its arguments and input.
#[derive(Clone)]
pub struct Process {
    program: PathBuf,
    args: Vec<std::ffi::OsString>,
    input: Option<PathBuf>,
    directory: Option<PathBuf>,
}

impl Process {
    pub fn new(program: impl Into<PathBuf>) -> Process {
        Process { program: program.into(), args: Vec::new(), input: None, directory: None }
    }

    /// One of the workspace's commands, which lie beside this one.
    pub fn sibling(name: &str) -> Result<Process> {
        let path = std::env::current_exe()?.with_file_name(name);
        ensure!(
            path.exists(),
            "{} is missing: run `cargo build --release --workspace`",
            path.display()
        );
        Ok(Process::new(path))
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Process {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Process {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    pub fn input(self, file: &Path) -> Process {
        Process { input: Some(file.into()), ..self }
    }

    pub fn within(self, directory: &Path) -> Process {
        Process { directory: Some(directory.into()), ..self }
    }

    /// Has another program run it, by giving it as that one's last arguments.
    pub fn under(&self, runner: Process) -> Process {
        let Process { program, args, .. } = runner.arg(&self.program).args(&self.args);
        Process { program, args, ..self.clone() }
    }

    /// Runs it, and gives what it printed if it succeeds.
    pub fn output(&self) -> Result<String> {
        let mut command = Command::new(&self.program);
        command.args(&self.args).current_dir(self.directory.as_deref().unwrap_or(Path::new(".")));
        command.stdin(
            self.input.as_ref().map(File::open).transpose()?.map_or(Stdio::null(), Stdio::from),
        );
        let output =
            command.output().with_context(|| format!("cannot run {}", self.program.display()))?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{command:?} ended with {}\n{errors}", output.status);
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }

    /// The milliseconds of user and system time that it and its children take, and what it printed.
    pub fn time(&self) -> Result<(f64, String)> {
        let spent = || {
            getrusage(UsageWho::RUSAGE_CHILDREN)
                .map(|usage| usage.user_time() + usage.system_time())
        };
        let (before, output) = (spent()?, self.output()?);
        Ok(((spent()? - before).num_microseconds() as f64 / 1e3, output))
    }

    /// The millions of instructions that it executes, and what it printed.
    fn count(&self, scratch: &Path) -> Result<(f64, String)> {
        let counts = scratch.join("cachegrind.out");
        let valgrind = Process::new("valgrind").args(["--tool=cachegrind", "--cache-sim=no"]);
        let valgrind = valgrind.arg(format!("--cachegrind-out-file={}", counts.display()));
        let output = self.under(valgrind).output()?;
        let counts = fs::read_to_string(counts)?;
        let total = counts
            .lines()
            .find_map(|line| line.strip_prefix("summary:"))
            .context("cachegrind gave no total")?;
        Ok((total.trim().parse::<f64>()? / 1e6, output))
    }
}

impl Bench {
    /// The unit of [`Bench::race`].
    pub fn unit(&self) -> &'static str {
        if self.args.instructions { "M instrs" } else { "ms" }
    }

    /// Measures programs that must all print the same.
    pub fn race<const N: usize>(
        &self,
        runs: usize,
        programs: [&Process; N],
    ) -> Result<[Samples; N]> {
        let mut agreed = None;
        by_turns(if self.args.instructions { 1 } else { runs }, |index| {
            let program = programs[index];
            let (cost, output) = if self.args.instructions {
                program.count(self.scratch.path())
            } else {
                program.time()
            }?;
            let (first, this) = (programs[0].program.display(), program.program.display());
            ensure!(!output.is_empty(), "{this} printed nothing");
            ensure!(
                *agreed.get_or_insert_with(|| output.clone()) == output,
                "{this} and {first} print different things"
            );
            Ok(cost)
        })
    }
}
