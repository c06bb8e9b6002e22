//! Compiles modules into this process, beside one instance of the reference runtime, and runs them.

#![allow(unsafe_code)]

use std::ffi::c_char;
use std::ops::Range;

use tamarack::abi::Polls;
use tamarack::abi::tables::{FRAMES_SECTION, ModuleTables, ROOTS_SECTION};
use tamarack::ir::{Module, Symbol};
use tamarack::output::{Jit, Linker, ModuleId, Object};
use tamarack::runtime::{self, Config, Hook, Startup};
use tamarack::{Compiler, Opt, Target};
use tamarack_cli::{CompileArgs, Error};

use super::heap::Raw;

/// The hooks that the toplevel defines, each by raising an exception.
pub const HOOKS: [Hook; 3] = [Hook::OutOfMemory, Hook::StackOverflow, Hook::Interrupted];

/// A module in memory. The runtime holds the address of its tables until it is freed.
pub struct Loaded {
    id: ModuleId,
    tables: Box<ModuleTables>,
    /// The addresses of its global variables that may hold references.
    globals: Vec<usize>,
}

pub struct Engine {
    pub compiler: Compiler,
    jit: Jit,
}

impl Engine {
    /// Starts the runtime, with `hooks` as the module that defines [`HOOKS`].
    pub fn start(target: &Target, args: &CompileArgs, hooks: Module) -> Result<Engine, Error> {
        let mut config = Config::new(target.word());
        (config.startup, config.hooks) = (Startup::Embedded, HOOKS.into());
        (config.heap, config.stack, config.stress) = (args.heap, args.stack, args.gc_stress);
        let compiler_with = |polls| -> Result<Compiler, Error> {
            let mut abi = target.reference_abi();
            abi.polls = polls;
            let mut compiler = Compiler::new(target, abi)?;
            let options = &mut compiler.options;
            (options.opt, options.threads) = (args.opt.unwrap_or(Opt::Fast), args.threads);
            (options.self_check, options.skip) = (args.self_check, args.skip.clone());
            Ok(compiler)
        };
        // Ctrl-C must reach a phrase's loop even if that does not allocate. The runtime's own loops hold
        // raw addresses, and must not poll.
        let runtime = compiler_with(Polls::Explicit)?.compile(runtime::module(&config)?)?;
        let mut engine =
            Engine { compiler: compiler_with(Polls::InLoops)?, jit: Jit::new(target.machine())? };

        let globals = roots_of(&hooks);
        let system =
            Object { machine: target.machine().clone(), atoms: target.machine().system_atoms() };
        let objects = [runtime, system, engine.compiler.compile(hooks)?];
        let id = engine.jit.link(&Linker::new(&objects).keep_exports())?;
        engine.register(id, &globals)?.keep();

        let arguments: &[*const c_char] =
            Box::leak(Box::new([c"miniml".as_ptr(), std::ptr::null()]));
        // SAFETY: these are the signatures that the runtime documents. `tamarack_interrupt` may be a signal
        // handler, and the runtime is never freed while the process lives.
        unsafe {
            if engine
                .routine::<unsafe extern "C" fn(i32, *const *const c_char) -> i32>("tamarack_init")(
                1,
                arguments.as_ptr(),
            ) != 0
            {
                return Err(no_memory());
            }
            libc::signal(libc::SIGINT, engine.address("tamarack_interrupt"));
        }
        Ok(engine)
    }

    /// # Safety
    ///
    /// `F` must be the type of the runtime's function called `name`.
    unsafe fn routine<F: Copy>(&self, name: &str) -> F {
        // SAFETY: the caller vouches for the type.
        unsafe { self.jit.function(name) }.expect("the runtime defines it")
    }

    fn address(&self, name: &str) -> usize {
        self.jit.address(name).unwrap_or_else(|| panic!("{name} is not loaded")).expose_provenance()
    }

    pub fn has(&self, name: &Symbol) -> bool {
        self.jit.address(name.as_str()).is_some()
    }

    /// Compiles and loads a module. `inspect` sees its machine code first.
    pub fn load(&mut self, module: Module, inspect: impl FnOnce(&Object)) -> Result<Loaded, Error> {
        let globals = roots_of(&module);
        let object = self.compiler.compile(module)?;
        inspect(&object);
        let id = self.jit.load(&object)?;
        self.register(id, &globals)
    }

    fn register(&mut self, id: ModuleId, globals: &[Symbol]) -> Result<Loaded, Error> {
        let [frames, roots] =
            [FRAMES_SECTION, ROOTS_SECTION].map(|name| addresses(self.jit.section(id, name)));
        let globals = globals.iter().map(|name| self.address(name.as_str())).collect();
        let loaded = Loaded { id, tables: Box::new(ModuleTables::new(frames, roots)), globals };
        // SAFETY: the tables are boxed, so they stay put, and only `free` drops them.
        match unsafe {
            self.routine::<unsafe extern "C" fn(&ModuleTables) -> i32>("tamarack_add_module")(
                &loaded.tables,
            )
        } {
            0 => Ok(loaded),
            _ => Err(no_memory()),
        }
    }

    /// Frees a module that no live value points into.
    pub fn free(&mut self, loaded: Loaded) {
        // SAFETY: `register` added these tables, and no mini-ML frame is on the stack between phrases.
        unsafe {
            self.routine::<unsafe extern "C" fn(&ModuleTables)>("tamarack_remove_module")(
                &loaded.tables,
            )
        };
        self.jit
            .free(loaded.id)
            .expect("later phrases import only from those that define something");
    }

    /// Where a module's code and data are.
    pub fn ranges(&self, loaded: &Loaded) -> impl Iterator<Item = Range<usize>> {
        self.jit.ranges(loaded.id).map(addresses)
    }

    /// Runs the mini-ML function of one argument called `name`, and gives its result or its exception.
    pub fn run(&mut self, name: &Symbol) -> Result<Raw, Raw> {
        let mut result = 0;
        // SAFETY: the code was generated from a well-typed phrase, with the signature that `tamarack_call`
        // wants, so what it returns or raises is a value. A program can break this only through `external`.
        unsafe {
            self.routine::<unsafe extern "C" fn()>("tamarack_cancel_interrupt")();
            let call = self
                .routine::<unsafe extern "C" fn(usize, usize, &mut usize) -> i32>("tamarack_call");
            let raised =
                call(self.address(name.as_str()), Raw::from_int(0).address(), &mut result) != 0;
            if raised { Err(Raw::new(result)) } else { Ok(Raw::new(result)) }
        }
    }

    /// The static block called `name`.
    pub fn block(&self, name: &Symbol) -> Raw {
        // SAFETY: callers have the name from a `Const::Block`, whose label follows its header.
        unsafe { Raw::new(self.address(name.as_str())) }
    }

    /// The value of a global variable that is not an unboxed float.
    pub fn global(&self, name: &Symbol) -> Raw {
        // SAFETY: callers have the name from a `Location::Global`, and ask after its phrase has set it.
        unsafe { value_at(self.address(name.as_str())) }
    }

    pub fn float_global(&self, name: &Symbol) -> f64 {
        // SAFETY: as for `global`; a variable of kind `Float` has eight bytes.
        unsafe {
            std::ptr::with_exposed_provenance::<f64>(self.address(name.as_str())).read_unaligned()
        }
    }
}

impl Loaded {
    /// The values of its global variables.
    pub fn values(&self) -> impl Iterator<Item = Raw> {
        // SAFETY: the module is loaded as long as this exists, and a root always holds a value.
        self.globals.iter().map(|&address| unsafe { value_at(address) })
    }

    /// Leaves the module loaded for good.
    fn keep(self) {
        Box::leak(self.tables);
    }
}

/// # Safety
///
/// The word at `address` must hold a value.
unsafe fn value_at(address: usize) -> Raw {
    // SAFETY: the caller vouches for it.
    unsafe { Raw::new(std::ptr::with_exposed_provenance::<usize>(address).read()) }
}

fn no_memory() -> Error {
    Error::Refused("there is no memory for the runtime".into())
}

fn roots_of(module: &Module) -> Vec<Symbol> {
    module
        .data()
        .iter()
        .filter(|data| !data.root_ranges().is_empty())
        .map(|data| data.labels()[0].symbol.clone())
        .collect()
}

fn addresses(range: Range<*const u8>) -> Range<usize> {
    range.start.expose_provenance()..range.end.expose_provenance()
}
