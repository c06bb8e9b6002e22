//! Running compiled code on any target, and collecting its output.
//!
//! A target needs nothing here if its first board has an emulator, or is the host. [`Room::of`] and
//! [`execute`] are the places to say that it has other memory, or a quicker way to run.

use crate::oracle::{Finding, guarded};
use std::time::Duration;
use tamarack::abi::RuntimeAbi;
use tamarack::ir::{Module, WordSize, text};
use tamarack::output::{Image, Linker, Object};
use tamarack::{Compiler, Opt, Target, runtime};
use tamarack_armv6m_emulator as armv6m;
pub use tamarack_cli::{Captured, Stopped};
use tamarack_cli::{CompileArgs, Driver};

/// Defines `report_bits(i64)`, `report_byte(word)` and `report_end()`.
const REPORT: &str = include_str!("cmm/report.cmm");

/// How long a run may take, on a busy machine.
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// How many instructions a run in this process may take.
const INSTRUCTION_LIMIT: u64 = 2_000_000_000;

/// What tests may use of a target.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// The bytes of stack.
    pub stack: u64,
    /// The bytes of heap, or `None` for what the board has left.
    pub heap: Option<u64>,
    /// The most bytes in a slot or data item of a generated program.
    pub largest_object: u32,
    /// How many generated programs fit in one image.
    pub batch: usize,
    /// How many words of arguments a tail call in C's convention may pass, if it has such calls.
    pub c_tail_words: Option<usize>,
}

impl Room {
    /// That of a target's first board.
    pub fn of(target: &Target) -> Room {
        match target.word() {
            WordSize::Bits64 => Room {
                stack: 1 << 20,
                heap: Some(256 << 10),
                largest_object: 1 << 17,
                batch: 16,
                c_tail_words: Some(6),
            },
            WordSize::Bits32 => Room {
                stack: 40 << 10,
                heap: None,
                largest_object: 2 << 10,
                batch: 16,
                c_tail_words: None,
            },
        }
    }
}

/// Runs an image: as a process on the host, in this process, or in its board's emulator.
fn execute(driver: &Driver, image: &Image) -> Result<Captured, Finding> {
    if driver.target().triple().to_string().starts_with("thumbv6m") {
        return emulate_cortex_m(image);
    }
    if driver.board().name == "esp32" {
        return crate::renode::run(image);
    }
    driver.capture(image, TIME_LIMIT).map_err(|error| error.to_string())
}

fn emulate_cortex_m(image: &Image) -> Result<Captured, Finding> {
    let elf = image.to_elf().map_err(|error| error.to_string())?;
    let mut emulator = armv6m::Emulator::new(&elf).map_err(|error| error.to_string())?;
    emulator.fuel = INSTRUCTION_LIMIT;
    let status = match emulator.run() {
        Ok(status) => Ok(status as u8),
        Err(armv6m::Error::OutOfFuel(_)) => Err(Stopped::TimedOut),
        Err(error) => Err(Stopped::Crashed(error.to_string())),
    };
    Ok(Captured { output: emulator.output, errors: emulator.errors, status })
}

/// A target with the reference runtime compiled for it, ready to run one image after another.
pub struct Testbed {
    /// The description that the runtime and all programs are compiled with.
    pub abi: RuntimeAbi,
    driver: Driver,
    /// The frame, the runtime and the start-up code.
    fixed: Vec<Object>,
}

impl Testbed {
    /// `frame` is the source that defines `tamarack_main` and any hooks. It can use `report.cmm`.
    pub fn new(
        target: &Target,
        abi: RuntimeAbi,
        stress: bool,
        frame: &str,
    ) -> Result<Testbed, Finding> {
        Testbed::on_board(target, None, abi, stress, frame)
    }

    /// The same on a board other than the target's first.
    pub fn on_board(
        target: &Target,
        board: Option<&str>,
        abi: RuntimeAbi,
        stress: bool,
        frame: &str,
    ) -> Result<Testbed, Finding> {
        let room = Room::of(target);
        let args = CompileArgs {
            target: Some(target.triple().to_string()),
            board: board.map(String::from),
            heap: room.heap,
            stack: Some(room.stack),
            gc_stress: stress,
            self_check: true,
            threads: Some(std::num::NonZeroUsize::MIN),
            ..CompileArgs::default()
        };
        guarded(|| {
            let frame = frame_module(target.word(), frame)?;
            let driver =
                Driver::new(&args).map_err(|error| error.to_string())?.with_abi(abi.clone());
            let fixed = driver.objects(frame).map_err(|error| format!("the runtime: {error}"))?;
            Ok(Testbed { abi, driver, fixed })
        })
    }

    /// The target.
    pub fn target(&self) -> &Target {
        self.driver.target()
    }

    /// Compiles a module, with all the compiler's checks on itself.
    pub fn compile(&self, module: Module, opt: Opt) -> Result<Object, Finding> {
        compile(self.target(), self.abi.clone(), module, opt)
    }

    /// Links objects with the frame, and runs them.
    pub fn run<'a>(
        &'a self,
        objects: impl IntoIterator<Item = &'a Object>,
    ) -> Result<Captured, Finding> {
        let board = self.driver.board();
        let linker = Linker::new(objects.into_iter().chain(&self.fixed));
        let image =
            linker.link(&board.layout, board.entry).map_err(|error| format!("link: {error}"))?;
        execute(&self.driver, &image)
    }
}

/// Compiles a module on one thread, with all the compiler's checks on itself.
pub fn compile(
    target: &Target,
    abi: RuntimeAbi,
    module: Module,
    opt: Opt,
) -> Result<Object, Finding> {
    guarded(|| {
        let mut compiler = Compiler::new(target, abi).map_err(|error| error.to_string())?;
        compiler.options.opt = opt;
        compiler.options.self_check = true;
        compiler.options.threads = Some(std::num::NonZeroUsize::MIN);
        compiler.compile(module).map_err(|error| format!("refused: {error}"))
    })
}

/// A frame, with the functions that it can report results with.
pub fn frame_module(word: WordSize, frame: &str) -> Result<Module, Finding> {
    let mut parser = text::Parser::new(word);
    parser.source("the runtime", runtime::DECLARATIONS).source("report.cmm", REPORT);
    parser.source("the frame", frame).parse().map_err(|error| error.to_string())
}
