//! From a module to a file or a running program.

use crate::error::tell;
use crate::files::{STANDARD, refuse_overwriting};
use crate::program::{self, MAIN, Shape, Starter};
use crate::{Captured, CompileArgs, Error, OutputArgs, process, system, write_output};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tamarack::abi::{RuntimeAbi, tables};
use tamarack::ir::{Conv, Linkage, Module, Symbol};
use tamarack::output::{
    AtomKind, Board, Capacity, Image, ImageFormat, Jit, LinkError, Linker, Object,
};
use tamarack::{Compiler, Opt, Report, Target, isa};

/// Builds and runs programs for the target and board that the options choose.
///
/// A program defines `tamarack_main` and any of the runtime's hooks, and gets the reference
/// runtime. One that needs no runtime may define C's `main` instead.
#[derive(Clone)]
pub struct Driver {
    args: CompileArgs,
    /// The target as its board has it.
    target: Target,
    /// The target in full, for objects, which run on no board of ours.
    chip: Target,
    board: Board,
    abi: RuntimeAbi,
}

/// A module and all that goes with it.
struct Compiled {
    /// Its object, then those of the runtime, the start-up code and the target's stubs.
    objects: Vec<Object>,
    /// What the others export for C code to call.
    for_c: Vec<Symbol>,
}

/// A kind of output.
enum Emit {
    Executable,
    Blob,
    Image(ImageFormat),
    Object,
    Listing,
    Ir,
}

impl Driver {
    /// A driver for these options.
    pub fn new(args: &CompileArgs) -> Result<Driver, Error> {
        let (chip, board) = system::choose(args)?;
        let target = chip.architecture().on_board(board.name).unwrap_or_else(|| chip.clone());
        Ok(Driver { args: args.clone(), abi: target.reference_abi(), target, chip, board })
    }

    /// This driver with a variation on the target's description of the reference runtime, for
    /// both the program and the runtime.
    #[must_use]
    pub fn with_abi(self, abi: RuntimeAbi) -> Driver {
        Driver { abi, ..self }
    }

    /// The target, less anything that the board lacks.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The board, with its memory as the options have it.
    pub fn board(&self) -> &Board {
        &self.board
    }

    /// Runs a program and returns its exit status. On the host it runs in this process, which
    /// keeps its code; elsewhere in an emulator. The first argument is the program's name.
    pub fn run(&self, module: Module, arguments: &[OsString]) -> Result<u8, Error> {
        let board = self.board.name;
        if let Some(emulator) = &self.board.emulator {
            if arguments.len() > 1 {
                return Err(Error::Refused(format!("a program on {board} takes no arguments")));
            }
            return process::emulate(emulator, &self.link(module)?.to_elf()?);
        }
        self.require_runnable()?;
        let shape = Shape::of(&module)?;
        shape.require_entry()?;
        let objects = self.compile_all(module, shape, Starter::CLibrary)?.objects;
        let mut jit = Jit::with_capacity(self.target.machine(), capacity(&objects))?;
        jit.link(&Linker::new(&objects).keep(MAIN))?;
        drop(objects);
        process::call_main(jit, arguments)
    }

    /// Runs an image in a process of its own, with no input, for at most this long.
    pub fn capture(&self, image: &Image, limit: Duration) -> Result<Captured, Error> {
        self.require_runnable()?;
        process::capture(self.board.emulator.as_ref(), &image.to_elf()?, limit)
    }

    fn require_runnable(&self) -> Result<(), Error> {
        if self.board.platform.is_none() || self.board.emulator.is_some() {
            return Ok(());
        }
        let board = self.board.name;
        Err(Error::Refused(format!("{board} has no emulator: use `build`, or leave out `--board`")))
    }

    /// Compiles a program, and all that it is linked with for the board.
    pub fn objects(&self, module: Module) -> Result<Vec<Object>, Error> {
        let shape = Shape::of(&module)?;
        shape.require_entry()?;
        Ok(self.compile_all(module, shape, Starter::Board)?.objects)
    }

    /// Compiles a program and links it for the board.
    pub fn link(&self, module: Module) -> Result<Image, Error> {
        let objects = self.objects(module)?;
        let image = Linker::new(&objects).link(&self.board.layout, self.board.entry);
        image.map_err(|error| match error {
            LinkError::Undefined { .. } => Error::NoCLibrary(error),
            _ => error.into(),
        })
    }

    /// Writes what `output` asks for. The default file is named after the first of `sources`, and
    /// none of them is ever overwritten.
    pub fn build(
        &self,
        module: Module,
        sources: &[impl AsRef<Path>],
        output: &OutputArgs,
    ) -> Result<(), Error> {
        let emit = self.emit(output)?;
        let sources: Vec<&Path> = sources.iter().map(AsRef::as_ref).collect();
        let path = output.output.clone().unwrap_or_else(|| emit.default_path(sources.first()));
        for written in output.map.iter().chain([&path]) {
            refuse_overwriting(&sources, written)?;
        }
        let mut usage = Vec::new();
        let bytes = match &emit {
            Emit::Ir => module.to_string().into(),
            Emit::Listing => {
                let shape = Shape::of(&module)?;
                self.off_board().compile(module, shape, true)?.listing().to_string().into()
            }
            Emit::Object => self.off_board().relocatable(module, output.entry.as_deref())?,
            Emit::Executable | Emit::Blob | Emit::Image(_) => {
                let image = self.link(module)?;
                let bytes = match &emit {
                    Emit::Image(format) => (format.encode)(&image)?,
                    Emit::Blob => image.to_blob()?.1,
                    _ => image.to_elf()?,
                };
                if let Some(map) = &output.map {
                    write_output(map, image.map().to_string().as_bytes(), false)?;
                }
                usage = image.usage;
                bytes
            }
        };
        write_output(&path, &bytes, matches!(emit, Emit::Executable))?;
        if self.board.platform.is_some() {
            usage.iter().for_each(tell);
        }
        Ok(())
    }

    fn off_board(&self) -> Driver {
        Driver { target: self.chip.clone(), ..self.clone() }
    }

    fn emit(&self, output: &OutputArgs) -> Result<Emit, Error> {
        let emit = match output.emit.as_deref().unwrap_or("exe") {
            "exe" => Emit::Executable,
            "bin" => Emit::Blob,
            "obj" => Emit::Object,
            "asm" => Emit::Listing,
            "ir" => Emit::Ir,
            name => {
                let format =
                    |board: &Board| board.formats.iter().find(|it| it.name == name).copied();
                Emit::Image(format(&self.board).ok_or_else(|| {
                    let boards = isa::all().into_iter().flat_map(|it| it.machine().boards());
                    let able = boards.filter(|board| format(board).is_some()).map(|it| it.name);
                    Error::Refused(format!(
                        "`--emit {name}` needs `--board` {}",
                        system::list(able)
                    ))
                })?)
            }
        };
        if output.entry.is_some() && !matches!(emit, Emit::Object) {
            Err(Error::Refused("`--entry` needs `--emit obj`".into()))
        } else if output.map.is_some() && matches!(emit, Emit::Object | Emit::Listing | Emit::Ir) {
            Err(Error::Refused("`--map` needs an output that is linked".into()))
        } else {
            Ok(emit)
        }
    }

    /// One object with all that the module exports, and what that needs of the runtime.
    fn relocatable(&self, module: Module, entry: Option<&str>) -> Result<Vec<u8>, Error> {
        let shape = Shape::of(&module)?;
        let Compiled { mut objects, mut for_c } =
            self.compile_all(module, shape, Starter::CLibrary)?;
        if let Some(entry) = entry {
            shape.require_entry()?;
            objects.iter_mut().for_each(|object| object.rename(MAIN, entry));
            for_c
                .iter_mut()
                .filter(|name| name.as_str() == MAIN)
                .for_each(|main| *main = entry.into());
        }
        let kept = objects[0].exports().chain(&for_c);
        let mut linker = kept.fold(Linker::new(&objects), Linker::keep);
        if entry.is_some() && self.board.platform.is_some() {
            // Such firmware as ESP-IDF refuses sections that its linker script does not name.
            linker = linker.seal(tables::FRAMES_SECTION).seal(tables::ROOTS_SECTION);
        }
        Ok(linker.relocatable()?)
    }

    fn compile_all(
        &self,
        module: Module,
        shape: Shape,
        starter: Starter,
    ) -> Result<Compiled, Error> {
        let system = (&self.target, &self.board);
        let support = program::support(&module, shape, starter, system, &self.args)?;
        let functions = support.iter().flat_map(Module::functions);
        let for_c =
            functions.filter(|it| (it.linkage, it.signature().conv) == (Linkage::Export, Conv::C));
        let for_c = for_c.map(|function| function.name.clone()).collect();
        let mut objects = vec![self.compile(module, shape, false)?];

        let mut compiler = Compiler::new(&self.target, self.abi.clone())?;
        // A program that is compiled in a hurry still wants a good collector.
        compiler.options.opt = self.opt(|opt| *opt != Opt::Fast);
        compiler.options.platform_routines = self.args.platform_routines;
        compiler.options.self_check = self.args.self_check;
        compiler.options.threads = self.args.threads;
        for module in support {
            objects.push(compiler.compile(module)?);
        }
        let machine = self.target.machine().clone();
        let mut atoms = machine.system_atoms();
        if starter == Starter::Board {
            atoms.extend_from_slice(&self.board.atoms);
        }
        objects.push(Object { machine, atoms });
        Ok(Compiled { objects, for_c })
    }

    fn opt(&self, allowed: impl FnOnce(&Opt) -> bool) -> Opt {
        self.args.opt.filter(allowed).unwrap_or(self.target.default_opt())
    }

    fn compile(&self, module: Module, shape: Shape, listing: bool) -> Result<Object, Error> {
        let (args, target) = (&self.args, &self.target);
        if let Some(Some(name)) = &args.dump
            && module.function(name).is_none()
        {
            return Err(Error::Refused(format!("there is no function {name:?} to dump")));
        }
        let abi = if shape.is_managed() { self.abi.clone() } else { target.bare_abi() };
        let mut compiler = Compiler::new(target, abi)?;
        let options = &mut compiler.options;
        options.opt = self.opt(|_| true);
        options.debug_info = args.debug_info;
        options.listing = listing;
        options.platform_routines = args.platform_routines;
        options.threads = args.threads;
        options.self_check = args.self_check;
        options.time_passes = args.time_passes;
        options.dump_passes = args.dump.is_some();
        options.skip.clone_from(&args.skip);
        let object = compiler.compile(module);
        self.print(&compiler.take_report());
        Ok(object?)
    }

    fn print(&self, report: &Report) {
        let only = self.args.dump.clone().flatten();
        for dump in &report.dumps {
            if only.as_ref().is_none_or(|name| name == dump.function.as_str()) {
                tell(format_args!("// {} after {}\n{}", dump.function, dump.pass, dump.text));
            }
        }
        let total: std::time::Duration = report.timings.iter().map(|timing| timing.1).sum();
        let sum = self.args.time_passes.then_some(("total", total));
        for (pass, time) in report.timings.iter().chain(&sum) {
            let (millis, share) = (time.as_secs_f64() * 1e3, 100.0 * time.div_duration_f64(total));
            tell(format_args!("{millis:10.3} ms {share:5.1}%  {pass}"));
        }
    }
}

impl Emit {
    fn default_path(&self, source: Option<&&Path>) -> PathBuf {
        let extension = match self {
            Emit::Listing | Emit::Ir => return STANDARD.into(),
            Emit::Executable => "",
            Emit::Blob => "bin",
            Emit::Image(format) => format.extension,
            Emit::Object => "o",
        };
        let name = source.and_then(|source| source.file_name()).filter(|name| *name != STANDARD);
        Path::new(name.unwrap_or("a".as_ref())).with_extension(extension)
    }
}

/// Room for these objects in memory, however they are padded.
fn capacity(objects: &[Object]) -> Capacity {
    /// More than a veneer and its padding take.
    const DETOUR: u64 = 64;
    let mut capacity = Capacity { code: 0, constants: 0, data: 0 };
    for atom in objects.iter().flat_map(|object| &object.atoms) {
        let size = u64::from(atom.size) + 2 * u64::from(atom.align) + DETOUR;
        match atom.kind {
            AtomKind::Code => capacity.code += size + DETOUR * atom.relocations.len() as u64,
            AtomKind::Writable => capacity.data += size,
            AtomKind::ReadOnly => capacity.constants += size,
        }
        // A constant goes wherever the rest of its section does.
        if atom.kind == AtomKind::ReadOnly && atom.section.is_some() {
            capacity.code += size;
            capacity.data += size;
        }
    }
    capacity
}
