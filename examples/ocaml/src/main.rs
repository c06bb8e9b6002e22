//! `tamarack-ocamlopt`: ocamlopt's arguments, ocamlopt's front end, and tamarack's code.
//!
//! This process becomes the front end, which runs it again with `--back-end` for each unit.

use clap::Parser;
use std::error::Error;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};
use tamarack::Opt;
use tamarack_cli::write_output;
use tamarack_ocaml::{Runtime, Unit, front_end};

/// Compiles exported Cmm to an object.
#[derive(Parser)]
#[command(bin_name = "tamarack-ocamlopt --back-end")]
struct BackEnd {
    /// A file that -save-cmm wrote.
    cmm: PathBuf,
    /// The object to write.
    #[arg(long)]
    output: PathBuf,
    /// A listing to write.
    #[arg(long)]
    listing: Option<PathBuf>,
    /// What to aim for: fast, speed or size.
    #[arg(long, default_value = "speed", value_parser = |name: &str| Opt::from_name(name).ok_or("unknown"))]
    opt: Opt,
    /// Check the IR after every pass, and the register allocation.
    #[arg(long)]
    self_check: bool,
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("tamarack-ocamlopt: {error}");
    // ocamlopt fails with this status.
    ExitCode::from(2)
}

fn run() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = env::args_os().skip(1).collect();
    if args.first().is_none_or(|first| first != "--back-end") {
        return Err(front_end(&env::current_exe()?)?
            .arg0("tamarack-ocamlopt")
            .args(args)
            .exec()
            .into());
    }
    let args = BackEnd::parse_from(args);
    let bytes = fs::read(&args.cmm).map_err(|cause| format!("{}: {cause}", args.cmm.display()))?;
    let runtime = Runtime::amd64();
    let mut compiler = runtime.compiler()?;
    compiler.options.opt = args.opt;
    compiler.options.self_check = args.self_check;
    compiler.options.listing = args.listing.is_some();
    let object = runtime.compile(&mut compiler, &Unit::read(&bytes)?)?;
    if let Some(path) = &args.listing {
        write_output(path, object.listing().to_string().as_bytes(), false)?;
    }
    Ok(write_output(&args.output, &object.to_elf()?, false)?)
}
