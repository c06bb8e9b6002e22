//! The native toplevel: each phrase is compiled into memory and run at once.

mod engine;
mod heap;
mod input;
mod reclaim;
mod session;
mod values;

use std::fmt::Display;
use std::io::{self, Write};

use tamarack_cli::{CompileArgs, Error, read_bytes};

use crate::source::{Complaint, Source, Span};
use crate::syntax::ast::{Expr, ExprKind, Literal, Phrase};
use crate::syntax::parse_phrases;
use input::Input;
use session::Session;

const HELP: &str = "\
End each phrase with ;;
#use \"file.ml\";;    Runs the phrases of a file
#ir true;;          Shows the IR of each phrase, until #ir false;;
#asm true;;         Shows its machine code, until #asm false;;
#quit;;             Leaves, as Ctrl-D does
";

/// How many files can be in use at once; one that uses itself stops here.
const MAX_USE_DEPTH: usize = 100;

/// Reads phrases from standard input until it ends, and then ends the process as `exit 0` does.
/// It returns only if it cannot go on.
pub fn run(args: &CompileArgs) -> Error {
    let CompileArgs { target, board, memory, dump, debug_info, time_passes, .. } = args;
    if target.is_some()
        || board.is_some()
        || !memory.is_empty()
        || dump.is_some()
        || *debug_info
        || *time_passes
    {
        return Error::Refused("the toplevel takes only --opt, --heap, --stack, --gc-stress, --skip, --self-check and --threads".into());
    }
    let Err(error) = crate::on_compiler_stack(|| {
        let (mut input, mut session) = (Input::new().map_err(stream("read"))?, Session::new(args)?);
        if input.is_interactive() {
            say(format_args!("mini-ML {}. Type #help;; for help.\n\n", env!("CARGO_PKG_VERSION")))?;
        }
        while let Some(text) = input.phrase().map_err(stream("read"))? {
            match run_source(&mut session, &Source::new("//toplevel//", text), 0) {
                Ok(_) => {}
                Err(broken @ Error::File { .. }) => return Err(broken),
                Err(Error::Source(diagnostic)) => complain(diagnostic),
                Err(error) => complain(format_args!("error: {error}")),
            }
        }
        session.exit()
    });
    error
}

fn stream(action: &'static str) -> impl Fn(io::Error) -> Error {
    move |cause| Error::File { action, path: "the toplevel's terminal or pipe".into(), cause }
}

fn say(text: impl Display) -> Result<(), Error> {
    io::stdout().write_all(text.to_string().as_bytes()).map_err(stream("write to"))
}

/// If standard error is closed, there is nobody to tell.
fn complain(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Runs a typed phrase (at `depth` 0) or a file, as far as the first exception. Says whether it got through.
fn run_source(session: &mut Session, source: &Source, depth: usize) -> Result<bool, Error> {
    for phrase in parse_phrases(source.text()).map_err(|error| error.report(source))? {
        let finished = match phrase {
            Phrase::Directive { name, argument, span } => {
                directive(session, &name, argument, span, source, depth)?
            }
            Phrase::Items(items) if depth == 0 => session.phrase(&items, source)?,
            Phrase::Items(items) => items
                .chunks(1)
                .map(|item| session.phrase(item, source))
                .find(|done| !matches!(done, Ok(true)))
                .unwrap_or(Ok(true))?,
        };
        if !finished {
            return Ok(false);
        }
    }
    Ok(true)
}

fn directive(
    session: &mut Session,
    name: &str,
    argument: Option<Expr>,
    span: Span,
    source: &Source,
    depth: usize,
) -> Result<bool, Error> {
    let refuse = |message: String| Complaint::new(span, message).report(source);
    match (name, argument.map(|argument| argument.kind)) {
        ("quit", None) => match session.exit()? {},
        ("help", None) => say(HELP)?,
        ("use", Some(ExprKind::Literal(Literal::String(path)))) => {
            if depth == MAX_USE_DEPTH {
                return Err(
                    refuse(format!("files use each other more than {MAX_USE_DEPTH} deep")).into()
                );
            }
            let path = &*String::from_utf8_lossy(&path);
            let text = read_bytes(path.as_ref()).map_err(|error| refuse(error.to_string()))?;
            return run_source(session, &Source::new(path, text), depth + 1);
        }
        ("ir" | "asm", Some(ExprKind::Construct(flag, None)))
            if let Ok(shown) = flag.name.parse() =>
        {
            *if name == "ir" { &mut session.shows_ir } else { &mut session.shows_code } = shown;
        }
        _ => {
            return Err(refuse(format!(
                "#{name} is no directive, or has the wrong argument; try #help;;"
            ))
            .into());
        }
    }
    Ok(true)
}
