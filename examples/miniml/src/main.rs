//! The `miniml` command.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use miniml::Source;
use tamarack::ir::Module;
use tamarack_cli::{CompileArgs, Driver, Error, OutputArgs, finish, read_bytes};

/// Compiles a subset of OCaml. With no command, it is a toplevel that reads standard input.
#[derive(Parser)]
#[command(name = "miniml", version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    toplevel: CompileArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Report errors and warnings.
    Check(Input),
    /// Compile and run: in memory on the host, in an emulator for another target.
    Run {
        #[command(flatten)]
        input: Input,
        /// The program's arguments.
        #[arg(last = true)]
        arguments: Vec<OsString>,
    },
    /// Write an executable, an object, an image or a listing.
    Build {
        #[command(flatten)]
        output: OutputArgs,
        #[command(flatten)]
        input: Input,
    },
}

#[derive(Args)]
struct Input {
    /// The program; - is standard input.
    #[arg(value_name = "FILE.ml")]
    file: PathBuf,
    #[command(flatten)]
    compile: CompileArgs,
}

impl Input {
    fn compile(&self) -> Result<(Driver, Module), Error> {
        let driver = Driver::new(&self.compile)?;
        let source = Source::script(&self.file.to_string_lossy(), read_bytes(&self.file)?);
        let program = miniml::compile(&source, driver.target().word(), self.compile.debug_info)?;
        // Warnings that cannot be shown are no reason to stop.
        program.warnings.iter().for_each(|warning| _ = writeln!(io::stderr(), "{warning}"));
        Ok((driver, program.module))
    }
}

fn execute(Arguments { command, toplevel }: Arguments) -> Result<u8, Error> {
    match command {
        None => Err(miniml::toplevel::run(&toplevel)),
        Some(Command::Check(input)) => input.compile().map(|_| 0),
        Some(Command::Run { input, arguments }) => {
            let (driver, module) = input.compile()?;
            driver.run(module, &[vec![input.file.into()], arguments].concat())
        }
        Some(Command::Build { output, input }) => {
            let (driver, module) = input.compile()?;
            driver.build(module, &[input.file], &output).map(|()| 0)
        }
    }
}

fn main() -> ExitCode {
    finish(execute(Arguments::parse()))
}
