//! The reference runtime in the text form. `tamarack::runtime` picks the parts that a
//! configuration needs, and defines the constants that `state.cmm` lists.

/// A source file: its name and its text.
pub type Source = (&'static str, &'static str);

macro_rules! source {
    ($name:literal) => {
        (concat!("runtime/", $name), include_str!($name))
    };
}

/// Declares what a program can call.
pub const DECLARATIONS: Source = source!("declarations.cmm");

/// The collector and the entry from C, which every configuration has.
pub const CORE: &[Source] = &[
    DECLARATIONS,
    source!("optional.cmm"),
    source!("state.cmm"),
    source!("heap.cmm"),
    source!("minor.cmm"),
    source!("major.cmm"),
    source!("roots.cmm"),
    source!("entry.cmm"),
    source!("report.cmm"),
];

/// The platform layer and the registry of modules, for every configuration on Linux.
pub const LINUX: &[Source] = &[source!("linux.cmm"), source!("modules.cmm")];
/// Start-up and exit of a whole program on Linux.
pub const PROCESS: &[Source] = &[source!("program.cmm"), source!("process.cmm")];
/// Start-up and exit inside a host program on Linux.
pub const EMBEDDED: &[Source] = &[source!("embedded.cmm")];
/// Start-up on a board, which supplies the platform layer.
pub const BOARD: &[Source] = &[source!("program.cmm"), source!("board.cmm")];
/// Stress mode.
pub const STRESS: Source = source!("stress.cmm");

/// The default `tamarack_out_of_memory`.
pub const OUT_OF_MEMORY: Source = source!("hooks/out_of_memory.cmm");
/// The default `tamarack_stack_overflow`.
pub const STACK_OVERFLOW: Source = source!("hooks/stack_overflow.cmm");
/// The default `tamarack_interrupted`.
pub const INTERRUPTED: Source = source!("hooks/interrupted.cmm");
/// The default `tamarack_uncaught`.
pub const UNCAUGHT: Source = source!("hooks/uncaught.cmm");
