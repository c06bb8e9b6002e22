//! What a module needs around it to become a program.

use crate::{CompileArgs, Error};
use tamarack::Target;
use tamarack::ir::text::Parser;
use tamarack::ir::{Conv, Function, Linkage, Module, Op, Symbol, Type};
use tamarack::output::Board;
use tamarack::runtime::{self, Config, Hook, Startup};

/// The C function that every start-up sequence calls.
pub(crate) const MAIN: &str = "main";

/// The sizes for an object that is linked into someone else's firmware. Where the target cannot
/// switch stacks, the program has what such systems give their main thread.
const GUEST_HEAP: u64 = 32 << 10;
const GUEST_STACK: u64 = 16 << 10;
const BORROWED_STACK: u64 = 2 << 10;
/// The least stack that leaves the runtime its margin on a board.
const LEAST_BOARD_STACK: u64 = 1 << 10;

/// How a module starts, and whether it needs the reference runtime.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// It defines `tamarack_main`.
    Managed,
    /// It defines C's `main`, and uses no service of a runtime.
    Plain,
    /// It has no entry.
    Library { managed: bool },
}

/// What starts a program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Starter {
    /// The board's own start-up code.
    Board,
    /// A C library: another linker's, or this process's.
    CLibrary,
}

impl Shape {
    pub fn of(module: &Module) -> Result<Shape, Error> {
        let refuse = |message: String| Err(Error::Refused(message));
        let entry = runtime::main();
        let hooks = Hook::ALL.iter().map(|hook| hook.callee());
        for expected in hooks.chain([entry.clone()]) {
            let Some(function) = module.function(expected.symbol.as_str()) else { continue };
            let mut signature = function.signature().clone();
            signature.nogc &= expected.signature.nogc;
            if signature != expected.signature || function.linkage == Linkage::Local {
                let (name, signature) = (expected.symbol, expected.signature);
                return refuse(format!(
                    "`{name}` must be exported, with the signature {signature}"
                ));
            }
        }
        if module.function(entry.symbol.as_str()).is_some() {
            return Ok(Shape::Managed);
        }
        let user = module.functions().iter().find(|function| uses_runtime(module, function));
        match (module.function(MAIN), user) {
            (None, _) => Ok(Shape::Library { managed: user.is_some() }),
            (Some(main), _) if !is_c_main(main) => refuse(format!(
                "`main` must be `(i32, word) -> i32 c`; or define `{}`",
                entry.symbol
            )),
            (Some(_), Some(Function { name, .. })) => refuse(format!(
                "`{name}` needs the runtime, so the program must define `{}` in place of `main`",
                entry.symbol
            )),
            (Some(_), None) => Ok(Shape::Plain),
        }
    }

    pub fn is_managed(self) -> bool {
        matches!(self, Shape::Managed | Shape::Library { managed: true })
    }

    pub fn require_entry(self) -> Result<(), Error> {
        let Shape::Library { .. } = self else { return Ok(()) };
        let message =
            "the program has no entry: define `func tamarack_main() -> word`, or C's `main`";
        Err(Error::Refused(message.into()))
    }
}

fn is_c_main(main: &Function) -> bool {
    let signature = main.signature();
    let params: Vec<_> = signature.param_types().collect();
    signature.conv == Conv::C
        && [Type::I32, Type::Word].starts_with(&params)
        && signature.result_types().eq([Type::I32])
}

fn uses_runtime(module: &Module, function: &Function) -> bool {
    let is_routine = |symbol: &Symbol| {
        let name = symbol.as_str();
        name.starts_with("tamarack_")
            && module.definition(name).is_none()
            && runtime::DECLARATIONS.contains(&format!(" {name}("))
    };
    let is_service = |op| {
        matches!(op, Op::Alloc | Op::StoreRef(_) | Op::Poll | Op::Raise(_) | Op::Try(_))
            || matches!(op, Op::State(_) | Op::SetState(_))
    };
    let cfg = tamarack::ir::Cfg::new(function);
    let mut insts = cfg.order().iter().flat_map(|&block| function.insts(block));
    function.symbols().values().iter().any(is_routine)
        || insts.any(|&inst| is_service(function.op(inst)))
}

/// The modules of the runtime and the start-up code that go with a module.
pub(crate) fn support(
    module: &Module,
    shape: Shape,
    starter: Starter,
    (target, board): (&Target, &Board),
    args: &CompileArgs,
) -> Result<Vec<Module>, Error> {
    let mut config = Config::new(target.word());
    (config.heap, config.stack, config.stress) = (args.heap, args.stack, args.gc_stress);
    let defined = |hook: &&Hook| module.function(hook.name()).is_some();
    config.hooks = Hook::ALL.iter().filter(defined).copied().collect();

    let Some(platform) = &board.platform else {
        if let Shape::Library { .. } = shape {
            config.startup = Startup::Embedded;
        }
        return Ok(if shape.is_managed() { vec![runtime::module(&config)?] } else { Vec::new() });
    };
    if args.stack.is_some_and(|stack| stack < LEAST_BOARD_STACK) {
        return Err(Error::Refused("the stack must have at least 1K".into()));
    }
    config.startup = Startup::Board;
    let mut start = Parser::new(target.word());
    match (starter, shape) {
        (Starter::Board, _) => {
            config.board.clone_from(platform);
            for (name, source) in &board.sources {
                start.source(name, source);
            }
        }
        (Starter::CLibrary, Shape::Managed) => config.board = include_str!("cmm/libc.cmm").into(),
        (Starter::CLibrary, _) => return Ok(Vec::new()),
    }
    let mut modules = vec![runtime::module(&config)?, start.parse()?];
    if shape == Shape::Managed {
        modules.push(main(starter, target, args)?);
    }
    Ok(modules)
}

/// The `main` that gives the runtime its memory where there is no operating system.
fn main(starter: Starter, target: &Target, args: &CompileArgs) -> Result<Module, Error> {
    let mut parser = Parser::new(target.word());
    if starter == Starter::Board {
        return Ok(parser.source("board.cmm", include_str!("cmm/board.cmm")).parse()?);
    }
    let mut labels = target.machine().system_atoms().into_iter().flat_map(|atom| atom.labels);
    let switches = labels.any(|label| label.symbol.as_str() == "tamarack_on_stack");
    let stack = args.stack.unwrap_or(if switches { GUEST_STACK } else { BORROWED_STACK });
    parser.define("HEAP_BYTES", args.heap.unwrap_or(GUEST_HEAP).cast_signed());
    parser.define("STACK_BYTES", stack.cast_signed()).define("OWN_STACK", switches.into());
    Ok(parser.source("guest.cmm", include_str!("cmm/guest.cmm")).parse()?)
}
