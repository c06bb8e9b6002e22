//! The runtime inside this process, as a toplevel has it.
#![allow(unsafe_code)]

use tamarack::abi::tables::{self, ModuleTables};
use tamarack::ir::text::Parser;
use tamarack::output::{Jit, ModuleId, Object};
use tamarack::runtime::{self, Config, Hook, Startup};
use tamarack::{Compiler, isa};

type Loaded = (ModuleId, Box<ModuleTables>);

const HOOKS: &str = "
    func tamarack_interrupted() nogc { raise val(99) }
    func spin(unit: val) -> val { loop { poll() } }
    func collect(unit: val) -> val { tamarack_collect(1); return immediate(2 * tamarack_heap_used() + 1) }";

struct Session {
    jit: Jit,
    compiler: Compiler,
    resident: Vec<Loaded>,
}

impl Session {
    fn new() -> Session {
        let target = isa::host().unwrap();
        let mut config = Config::new(target.word());
        (config.startup, config.stack) = (Startup::Embedded, Some(256 << 10));
        config.hooks = vec![Hook::Interrupted];
        let compiler = Compiler::new(&target, target.reference_abi()).unwrap();
        let jit = Jit::new(target.machine()).unwrap();
        let mut session = Session { jit, compiler, resident: Vec::new() };

        let machine = target.machine().clone();
        let stubs = Object { atoms: machine.system_atoms(), machine };
        let objects = [
            session.compiler.compile(runtime::module(&config).unwrap()).unwrap(),
            session.compile(HOOKS),
            stubs,
        ];
        let id = session.jit.link(&tamarack::output::Linker::new(&objects).keep_exports()).unwrap();
        let loaded = session.register(id);
        session.resident.push(loaded);
        assert_eq!(session.c("tamarack_init", [0; 3]), 0);
        session
    }

    fn compile(&mut self, source: &str) -> Object {
        let mut parser = Parser::new(tamarack::ir::WordSize::Bits64);
        parser.source("declarations", runtime::DECLARATIONS).source("test", source);
        self.compiler.compile(parser.parse().unwrap()).unwrap()
    }

    /// Calls one of the runtime's functions for C.
    fn c(&self, name: &str, [a, b, c]: [usize; 3]) -> i32 {
        // SAFETY: each takes at most three words, and the tests pass what docs/runtime.md asks for.
        let function: extern "C" fn(usize, usize, usize) -> i32 =
            unsafe { self.jit.function(name).unwrap() };
        function(a, b, c)
    }

    fn register(&mut self, id: ModuleId) -> Loaded {
        let [frames, roots] = [tables::FRAMES_SECTION, tables::ROOTS_SECTION]
            .map(|name| self.jit.section(id, name))
            .map(|range| range.start as usize..range.end as usize);
        let tables = Box::new(ModuleTables::new(frames, roots));
        assert_eq!(self.c("tamarack_add_module", [&raw const *tables as usize, 0, 0]), 0);
        (id, tables)
    }

    fn load(&mut self, object: &Object) -> Loaded {
        let id = self.jit.load(object).unwrap();
        self.register(id)
    }

    fn free(&mut self, (id, tables): Loaded) {
        self.c("tamarack_remove_module", [&raw const *tables as usize, 0, 0]);
        self.jit.free(id).unwrap();
    }

    /// The integer that a managed function returns or raises.
    fn call(&self, name: &str, argument: usize) -> Result<usize, usize> {
        let (code, mut result) = (self.jit.address(name).unwrap() as usize, 0usize);
        let raised = self.c("tamarack_call", [code, 2 * argument + 1, &raw mut result as usize]);
        if raised == 0 { Ok(result >> 1) } else { Err(result >> 1) }
    }
}

#[test]
fn modules_come_and_go_in_any_order() {
    let mut session = Session::new();
    let mut random = fastrand::Rng::with_seed(1);
    let source = "data global { roots { word 1 } }
        func set(n: val) -> val { store_ref(global, alloc(1 << 10, n)); return n }
        func get(full: val) -> val {
            let held = val[global]
            tamarack_collect(to_int(full) >> 1)
            return select(held == val[global], val[held], val(1))
        }";
    let template = session.compile(source);
    let mut live: Vec<(usize, Loaded)> = Vec::new();
    for n in 1..3000 {
        let mut object = template.clone();
        ["global", "set", "get"]
            .iter()
            .for_each(|name| object.rename(name, &*format!("{name}{n}")));
        live.push((n, session.load(&object)));
        assert_eq!(session.call(&format!("set{n}"), n), Ok(n));
        if random.usize(..5) < 2 {
            let (_, loaded) = live.swap_remove(random.usize(..live.len()));
            session.free(loaded);
        }
        if let Some((n, _)) = random.choice(&live).filter(|_| random.usize(..10) == 0) {
            assert_eq!(session.call(&format!("get{n}"), random.usize(..2)), Ok(*n));
        }
    }
    assert_eq!(session.call("collect", 0), Ok(live.len() * 16));
    for (n, loaded) in live {
        assert_eq!(session.call(&format!("get{n}"), 0), Ok(n));
        session.free(loaded);
    }
    assert_eq!(session.call("collect", 0), Ok(0));
}

#[test]
fn an_interrupt_stops_an_endless_loop() {
    let session = Session::new();
    // SAFETY: it takes nothing, and may be called at any time.
    let interrupt: extern "C" fn() = unsafe { session.jit.function("tamarack_interrupt").unwrap() };
    let interrupter = std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(20));
        interrupt();
    });
    assert_eq!(session.call("spin", 0), Err(49));
    interrupter.join().unwrap();
    assert_eq!(session.call("collect", 0), Ok(0));
}
