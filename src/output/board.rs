//! Systems that executables are linked for, as data.

use super::{Atom, Image, Layout, LinkError};

/// A system that runs executables: an operating system, a microcontroller board or an emulator.
#[derive(Clone, Debug)]
pub struct Board {
    /// What a user calls it.
    pub name: &'static str,
    /// Its memory. With no operating system, that includes [reserved](super::Contents::Reserved)
    /// areas named `stack` and `heap`, at their default sizes.
    pub layout: Layout,
    /// The symbol where execution starts.
    pub entry: &'static str,
    /// The start-up code that the IR cannot say. Start-up ends by calling the C function
    /// `main(argc, argv)`, and stops the program with its result as the status.
    pub atoms: Vec<Atom>,
    /// The rest of its start-up code, as named sources in the text form.
    pub sources: Vec<(&'static str, &'static str)>,
    /// The reference runtime's platform layer, in the text form, unless the system is Linux.
    pub platform: Option<String>,
    /// The files other than ELF that it boots from.
    pub formats: Vec<ImageFormat>,
    /// What runs its executables on another machine.
    pub emulator: Option<Emulator>,
}

/// A kind of file that a board boots from.
#[derive(Clone, Copy, Debug)]
pub struct ImageFormat {
    /// What a user calls it.
    pub name: &'static str,
    /// The usual extension of such a file, without the dot.
    pub extension: &'static str,
    /// Makes the file's contents.
    pub encode: fn(&Image) -> Result<Vec<u8>, LinkError>,
}

/// A program that runs an ELF executable, with that executable's output and exit status.
#[derive(Clone, Debug)]
pub struct Emulator {
    /// The command.
    pub program: &'static str,
    /// The Debian package that has it.
    pub package: &'static str,
    /// Its arguments. [`Emulator::EXECUTABLE`] in one of them stands for the executable's path.
    pub arguments: Vec<String>,
}

impl Emulator {
    /// The placeholder for the executable. The path that replaces it has no comma or space.
    pub const EXECUTABLE: &str = "{executable}";
}
