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
    /// Compiles the program, and hands it to `then`.
    fn compile(
        &self,
        then: impl FnOnce(&Driver, Module) -> Result<u8, Error>,
    ) -> Result<u8, Error> {
        let driver = Driver::new(&self.compile)?;
        let source = Source::script(&self.file.to_string_lossy(), read_bytes(&self.file)?);
        let program = miniml::compile(&source, driver.target().word(), self.compile.debug_info)?;
        // Warnings that cannot be shown are no reason to stop.
        program.warnings.iter().for_each(|warning| _ = writeln!(io::stderr(), "{warning}"));
        then(&driver, program.module).map_err(|error| program.externals.locate(error, &source))
    }
}

fn execute(Arguments { command, toplevel }: Arguments) -> Result<u8, Error> {
    match command {
        None => Err(miniml::toplevel::run(&toplevel)),
        Some(Command::Check(input)) => input.compile(|_, _| Ok(0)),
        Some(Command::Run { input, arguments }) => {
            let arguments = [vec![input.file.clone().into()], arguments].concat();
            input.compile(|driver, module| driver.run(module, &arguments))
        }
        Some(Command::Build { output, input }) => {
            let sources = [input.file.clone()];
            input.compile(|driver, module| driver.build(module, &sources, &output).map(|()| 0))
        }
    }
}

fn main() -> ExitCode {
    finish(execute(Arguments::parse()))
}
