//! The `lambda` command.

use clap::{Args, Parser};
use lambda::{Options, Strategy};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use tamarack::ir::Module;
use tamarack_cli::{CompileArgs, Diagnostic, Driver, Error, OutputArgs, read_source, write_output};

/// Lazy evaluation recurses deeply, and a stack on the host takes memory only as it is used.
const HOST_STACK: u64 = 256 << 20;
/// An export runs on its caller's stack, and Linux gives a thread twice this.
const BORROWED_STACK: u64 = 4 << 20;

/// A lazy lambda calculus, compiled by tamarack.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Print the value of each term in a file, and then perform its `main`.
    Run(Source),
    /// Write an executable, an image or an object that does what `run` does.
    Build {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Print the full normal form of each term in a file.
    Normalize(Source),
    /// Print the C header for a file's imports and exports.
    Header {
        /// The source, or - for standard input.
        file: PathBuf,
    },
}

#[derive(Args)]
struct Source {
    /// The source, or - for standard input.
    file: PathBuf,
    /// How to evaluate it.
    #[arg(long, value_enum, default_value_t)]
    strategy: Strategy,
    #[command(flatten)]
    compile: CompileArgs,
}

impl Source {
    /// The program, its driver, and whether it has an entry of its own.
    fn compile(&self, normalize: bool) -> Result<(Module, Driver, bool), Error> {
        let driver = Driver::new(&self.compile)?;
        let options = Options { strategy: self.strategy, normalize };
        let module =
            with_source(&self.file, |it| lambda::compile(it, driver.target().word(), options))?;
        let has_entry = module.function(tamarack::runtime::main().symbol.as_str()).is_some();
        if driver.board().platform.is_some() {
            return Ok((module, driver, has_entry));
        }
        let stack =
            self.compile.stack.or(Some(if has_entry { HOST_STACK } else { BORROWED_STACK }));
        Ok((module, Driver::new(&CompileArgs { stack, ..self.compile.clone() })?, has_entry))
    }

    fn run(&self, normalize: bool) -> Result<u8, Error> {
        match self.compile(normalize)? {
            (module, driver, true) => driver.run(module, &[self.file.clone().into()]),
            _ => Err(only_exports()),
        }
    }

    fn build(&self, output: &OutputArgs) -> Result<u8, Error> {
        let (module, driver, has_entry) = self.compile(false)?;
        let is_unlinked = matches!(output.emit.as_deref(), Some("obj" | "asm" | "ir"));
        if !has_entry && (!is_unlinked || driver.board().platform.is_some()) {
            return Err(only_exports());
        }
        driver.build(module, &[&self.file], output).map(|()| 0)
    }
}

fn only_exports() -> Error {
    Error::Refused(
        "a file with exports and no `main` can only be built with `--emit obj`, for Linux".into(),
    )
}

fn with_source<T>(
    path: &Path,
    work: impl FnOnce(&str) -> Result<T, lambda::Error>,
) -> Result<T, Error> {
    let source = read_source(path)?;
    work(&source).map_err(|error| match error {
        lambda::Error::Source { span, message } => {
            Diagnostic::error(path.display(), &source, span, message).into()
        }
        other => Error::Refused(other.to_string()),
    })
}

fn main() -> ExitCode {
    tamarack_cli::finish(match Command::parse() {
        Command::Run(source) => source.run(false),
        Command::Normalize(source) => source.run(true),
        Command::Build { source, output } => source.build(&output),
        Command::Header { file } => with_source(&file, lambda::header)
            .and_then(|header| write_output("-".as_ref(), header.as_bytes(), false))
            .map(|()| 0),
    })
}
