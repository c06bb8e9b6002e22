//! The `tamarack` command, for programs in the text form.

use clap::{Args, Parser};
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use tamarack::ir::interpret::reference::{self, ProgramError, Streams};
use tamarack::ir::{Module, text};
use tamarack::runtime;
use tamarack_cli::{
    CompileArgs, Diagnostic, Driver, Error, OutputArgs, finish, read_source, reduce_by_command,
    reduce_by_interpreter, refuse_overwriting, write_output,
};

/// Checks, runs and builds programs in tamarack's text form.
#[derive(Parser)]
#[command(name = "tamarack", version)]
enum Command {
    /// Parse and verify.
    Check(Input),
    /// Compile and run: in memory on the host, in an emulator for another target.
    Run {
        #[command(flatten)]
        input: Input,
        /// Use the interpreter, which stops at anything that the IR does not define.
        #[arg(long, conflicts_with_all = ["opt", "dump", "time_passes", "stack", "memory"])]
        interpret: bool,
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
    /// Shrink a program that the compiler fails on, or that does not do what the interpreter does.
    Reduce {
        #[command(flatten)]
        input: Input,
        /// Where to write the small program.
        #[arg(short, value_name = "FILE", default_value = "-")]
        output: PathBuf,
        /// A test to use instead. It gets the path of a candidate, and exits with 0 to keep it.
        #[arg(last = true)]
        command: Vec<OsString>,
    },
}

#[derive(Args)]
struct Input {
    /// The sources of one module; - is standard input.
    #[arg(required = true, value_name = "FILE.cmm")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    compile: CompileArgs,
}

/// Each file's name and text.
struct Sources(Vec<(String, String)>);

fn main() -> ExitCode {
    finish(execute(Command::parse()))
}

fn execute(command: Command) -> Result<u8, Error> {
    let (Command::Check(input)
    | Command::Run { input, .. }
    | Command::Build { input, .. }
    | Command::Reduce { input, .. }) = &command;
    let driver = Driver::new(&input.compile)?;
    let sources = Sources::read(&input.files)?;
    let interprets = matches!(command, Command::Run { interpret: true, .. });
    let module = sources.parse(&driver, interprets || input.compile.debug_info)?;
    match &command {
        Command::Check(_) => Ok(0),
        Command::Build { output, .. } => driver.build(module, &input.files, output).map(|()| 0),
        Command::Reduce { output, command, .. } => {
            refuse_overwriting(&input.files, output)?;
            let text = if command.is_empty() {
                let (small, finding) = reduce_by_interpreter(module, &driver)?;
                format!("// {}\n\n{small}", finding.replace('\n', "\n// "))
            } else {
                reduce_by_command(module, command)?.to_string()
            };
            write_output(output, text.as_bytes(), false).map(|()| 0)
        }
        Command::Run { arguments, .. } => {
            let arguments = [&[input.files[0].clone().into()], &arguments[..]].concat();
            if interprets {
                interpret(module, &input.compile, &arguments, &sources)
            } else {
                driver.run(module, &arguments)
            }
        }
    }
}

fn interpret(
    module: Module,
    args: &CompileArgs,
    arguments: &[OsString],
    sources: &Sources,
) -> Result<u8, Error> {
    let entry = runtime::main().symbol;
    if module.function(entry.as_str()).is_none() {
        return Err(Error::Refused(format!("the interpreter needs a program with `{entry}`")));
    }
    let mut options = reference::options();
    options.heap_bytes = args.heap.unwrap_or(options.heap_bytes);
    let arguments: Vec<_> = arguments.iter().map(|argument| argument.as_encoded_bytes()).collect();
    let (input, output, errors) = (&mut io::stdin(), &mut io::stdout(), &mut io::stderr());
    let error = match reference::run(module, options, &arguments, Streams { input, output, errors })
    {
        Ok(status) => return Ok(status as u8),
        Err(error) => error,
    };
    if let ProgramError::Run(stop) = &error
        && let Some(at) = &stop.position
        && let Some(source) = sources.text(&at.file)
    {
        let message = format!("in `{}`: {}", stop.function, stop.fault);
        return Err(Diagnostic::error_at(&at.file, source, (at.line, at.column), message).into());
    }
    Err(Error::Refused(error.to_string()))
}

impl Sources {
    fn read(files: &[PathBuf]) -> Result<Sources, Error> {
        let runtime = Ok(("(the runtime)".to_owned(), runtime::DECLARATIONS.to_owned()));
        let files = files.iter().map(|file| Ok((file.display().to_string(), read_source(file)?)));
        std::iter::once(runtime).chain(files).collect::<Result<_, _>>().map(Sources)
    }

    fn text(&self, file: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| name == file).map(|(_, text)| text.as_str())
    }

    fn parse(&self, driver: &Driver, positions: bool) -> Result<Module, Error> {
        let mut parser = text::Parser::new(driver.target().word());
        for (name, text) in &self.0 {
            parser.source(name, text);
        }
        parser.record_positions(positions).parse().map_err(|error| {
            let source = self.text(&error.file).unwrap_or_default();
            Diagnostic::error(&error.file, source, error.span, error.cause).into()
        })
    }
}
