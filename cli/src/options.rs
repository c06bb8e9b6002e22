//! The options of `run` and `build`.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use tamarack::output::Board;
use tamarack::{Opt, isa};

/// How to compile a program, and for what.
#[derive(Args, Clone, Debug, Default)]
pub struct CompileArgs {
    /// The target to compile for [default: the host, or the board's].
    #[arg(long, value_name = "TRIPLE", long_help = target_help())]
    pub target: Option<String>,

    /// The system to link for [default: the target's first].
    #[arg(long, value_parser = PossibleValuesParser::new(board_names(|board| vec![board.name])))]
    pub board: Option<String>,

    /// What to aim for [default: the target's choice].
    #[arg(long, value_parser = opt_parser())]
    pub opt: Option<Opt>,

    /// Record debug info.
    #[arg(short = 'g')]
    pub debug_info: bool,

    /// The size of a fixed heap, such as 96K [default: all that the system has].
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub heap: Option<u64>,

    /// The size of the stack [default: what suits the board].
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub stack: Option<u64>,

    /// Resize or move one of the board's memories, as in flash=4M or ram=64K@0x20010000.
    #[arg(long, value_name = "NAME=SIZE[@START]")]
    pub memory: Vec<Memory>,

    /// Call the C toolchain's routines for division and floats, where the target needs any.
    #[arg(long)]
    pub platform_routines: bool,

    /// Collect at every allocation, poison old copies and look for missed write barriers.
    #[arg(long)]
    pub gc_stress: bool,

    /// Print the time that each pass takes.
    #[arg(long, help_heading = INSPECT)]
    pub time_passes: bool,

    /// Print one function, or all, after every pass.
    #[arg(long, value_name = "FUNCTION", require_equals = true, help_heading = INSPECT)]
    pub dump: Option<Option<String>>,

    /// Leave out an optimisation.
    #[arg(long, value_name = "PASS", help_heading = INSPECT)]
    pub skip: Vec<String>,

    /// Check the IR after every pass, and the register allocation.
    #[arg(long, help_heading = INSPECT)]
    pub self_check: bool,

    /// The most threads to compile on [default: one for each core].
    #[arg(long, value_name = "COUNT", help_heading = INSPECT)]
    pub threads: Option<NonZeroUsize>,
}

const INSPECT: &str = "Inspecting the compiler";

/// What `build` writes.
#[derive(Args, Clone, Debug, Default)]
pub struct OutputArgs {
    /// The kind of output [default: exe].
    #[arg(long, value_name = "KIND", value_parser = emit_parser())]
    pub emit: Option<String>,

    /// The output file, or - for standard output [default: named after the source; - for text].
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,

    /// In an object, another name for main.
    #[arg(long, value_name = "SYMBOL")]
    pub entry: Option<String>,

    /// Also write a link map, with the size of each symbol.
    #[arg(long, value_name = "PATH")]
    pub map: Option<PathBuf>,
}

/// A change to a region of a board's memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    /// The region's name, in any case.
    pub name: String,
    /// Its new size.
    pub size: u64,
    /// Its new start.
    pub start: Option<u64>,
}

impl FromStr for Memory {
    type Err = String;

    fn from_str(text: &str) -> Result<Memory, String> {
        let (name, range) = text.split_once('=').ok_or("expected NAME=SIZE or NAME=SIZE@START")?;
        let (size, start) = match range.split_once('@') {
            Some((size, start)) => (size, Some(parse_size(start)?)),
            None => (range, None),
        };
        Ok(Memory { name: name.into(), size: parse_size(size)?, start })
    }
}

/// Reads a number of bytes such as `4096`, `0x1000`, `96K`, `2M` or `1GiB`. Units are powers of 1024.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let size = || {
        if let Some(digits) = text.strip_prefix("0x") {
            return u64::from_str_radix(digits, 16).ok();
        }
        let digits = text.trim_end_matches(char::is_alphabetic);
        let unit: u64 = match text[digits.len()..].to_ascii_lowercase().as_str() {
            "" | "b" => 1,
            "k" | "kb" | "kib" => 1 << 10,
            "m" | "mb" | "mib" => 1 << 20,
            "g" | "gb" | "gib" => 1 << 30,
            _ => return None,
        };
        digits.parse::<u64>().ok()?.checked_mul(unit)
    };
    size().ok_or_else(|| "expected a size such as 4096, 0x1000, 96K or 2M".into())
}

fn opt_parser() -> impl TypedValueParser<Value = Opt> {
    PossibleValuesParser::new(Opt::ALL.iter().map(|opt| opt.name()))
        .try_map(|name| Opt::from_name(&name).ok_or("not a setting"))
}

fn emit_parser() -> PossibleValuesParser {
    let images = board_names(|board| board.formats.iter().map(|format| format.name).collect());
    PossibleValuesParser::new(["exe", "obj", "bin", "asm", "ir"].into_iter().chain(images))
}

fn board_names(names: impl Fn(Board) -> Vec<&'static str>) -> BTreeSet<&'static str> {
    isa::all().into_iter().flat_map(|target| target.machine().boards()).flat_map(names).collect()
}

fn target_help() -> String {
    let triples: Vec<_> =
        isa::all().into_iter().map(|target| target.triple().to_string()).collect();
    format!("The target to compile for: {} [default: the host, or the board's]", triples.join(", "))
}
