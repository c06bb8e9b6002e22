//! Code in memory.
#![allow(unsafe_code)]

use super::*;
use std::sync::atomic::{AtomicBool, Ordering};
use tamarack::output::{Capacity, Jit, JitError};

fn jit() -> Jit {
    Jit::new(&machine()).unwrap()
}

fn function(jit: &Jit, name: &str) -> extern "C" fn() -> u64 {
    // SAFETY: the tests' functions have this type, and are not called once freed.
    unsafe { jit.function(name) }.unwrap()
}

fn call(jit: &Jit, name: &str) -> u64 {
    function(jit, name)()
}

/// The permissions of the mapping that holds an address.
fn permissions(address: *const u8) -> String {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    assert!(!maps.contains(" rwx"));
    let found = maps.lines().find_map(|line| {
        let fields: Vec<_> = line.splitn(3, ['-', ' ']).collect();
        let [start, end] = [0, 1].map(|at| usize::from_str_radix(fields[at], 16).unwrap());
        (start..end).contains(&address.addr()).then(|| fields[2][..3].to_string())
    });
    found.unwrap()
}

#[test]
fn later_modules_use_earlier_ones() {
    let mut jit = jit();
    let first =
        jit.load(&object([counter("next", "n"), variable("n", 4), pointer("p", "n")])).unwrap();
    let second = jit.load(&object([jump("f", "next"), address_of("place", "n")])).unwrap();
    assert_eq!([call(&jit, "f"), call(&jit, "next")], [5, 6]);
    let address = |name| jit.address(name).unwrap();
    assert_eq!(call(&jit, "place"), address("n").addr() as u64);
    assert_eq!(address("f").addr() - address("next").addr(), 16, "small modules share a page");
    assert_eq!(["f", "p", "n"].map(|name| permissions(address(name))), ["r-x", "r--", "rw-"]);

    assert!(matches!(jit.free(first), Err(JitError::InUse(1))));
    jit.free(second).unwrap();
    jit.free(first).unwrap();
    assert!(matches!(jit.free(first), Err(JitError::NotLoaded)));
    assert_eq!(jit.address("next"), None);
}

#[test]
fn reaches_the_host_at_any_distance() {
    extern "C" fn seven() -> u64 {
        7
    }
    let mut jit = jit();
    jit.define("seven", seven as *const u8).unwrap();
    jit.define("low", std::ptr::without_provenance(8)).unwrap();
    jit.load(&object([jump("f", "seven"), address_of("g", "low"), jump("root", "cbrt")])).unwrap();
    assert_eq!([call(&jit, "f"), call(&jit, "g")], [7, 8]);
    // SAFETY: this is the type of `cbrt`.
    let root: extern "C" fn(f64) -> f64 = unsafe { jit.function("root") }.unwrap();
    assert_eq!(root(8.0), 2.0);
}

#[test]
fn a_refused_module_leaves_nothing_behind() {
    let mut jit =
        Jit::with_capacity(&machine(), Capacity { code: 1, constants: 1, data: 1 }).unwrap();
    jit.load(&object([constant("taken", 1)])).unwrap();
    let mut refusal =
        |atom| jit.load(&object([zeros("room", 60_000), atom])).unwrap_err().to_string();
    assert_eq!(
        refusal(jump("f", "no_such_symbol")),
        "`no_such_symbol` is not defined, but `f` uses it"
    );
    assert_eq!(refusal(constant("taken", 2)), "`taken` is defined twice");
    assert!(refusal(zeros("more", 6_000)).contains("by 464 bytes"));
    jit.load(&object([zeros("room", 65_536)])).unwrap();
    let foreign = Arc::new(Elf64::new("riscv64gc-unknown-linux-gnu".parse().unwrap())) as _;
    assert!(matches!(Jit::new(&foreign), Err(JitError::ForeignTarget(_))));
}

#[test]
fn each_module_has_its_own_sections() {
    let mut jit = jit();
    let first = jit.load(&object([section_size("f", "table"), entry(0), entry(0)])).unwrap();
    let second = jit.load(&object([section_size("g", "table")])).unwrap();
    assert_eq!([call(&jit, "f"), call(&jit, "g")], [8, 0]);
    let table = jit.section(first, "table");
    assert_eq!(table.end.addr() - table.start.addr(), 8);
    assert!(jit.section(second, "table").is_empty());
    let holds = |module| jit.ranges(module).any(|range| range.contains(&table.start));
    assert!(holds(first) && !holds(second));
}

/// The arena holds 64 KiB of code and 1 MiB of data, so a leak of one byte a cycle would fill it.
#[test]
fn freed_memory_is_cleared_and_reused() {
    let capacity = Capacity { code: 1, constants: 1, data: 1 << 20 };
    let mut jit = Jit::with_capacity(&machine(), capacity).unwrap();
    let module = |slot: usize, size| {
        let (function, variable) = (format!("f{slot}"), format!("n{slot}"));
        object([counter(&function, &variable), local(zeros(&variable, size)), entry(0)])
    };
    let modules = [module(0, 8), module(1, 200), module(2, 24), module(3, 200_000)];
    let mut loaded = [None; 4];
    for cycle in 0..100_000_usize {
        let slot = if cycle % 1000 == 0 { 3 } else { cycle.count_ones() as usize % 3 };
        if let Some(old) = loaded[slot].take() {
            jit.free(old).unwrap();
        }
        loaded[slot] = Some(jit.load(&modules[slot]).unwrap());
        assert_eq!(call(&jit, ["f0", "f1", "f2", "f3"][slot]), 1);
    }
    loaded.into_iter().flatten().for_each(|module| jit.free(module).unwrap());
    let all_code = Atom { size: 64 << 10, ..constant("all", 0) };
    jit.load(&object([all_code, zeros("data", 1 << 20)])).unwrap();
}

#[test]
fn loading_does_not_disturb_a_thread_in_the_same_page() {
    let mut jit = jit();
    jit.load(&object([counter("next", "n"), zeros("n", 8)])).unwrap();
    let (next, done) = (function(&jit, "next"), AtomicBool::new(false));
    std::thread::scope(|scope| {
        let running = |_: &u64| !done.load(Ordering::Relaxed);
        let counts = scope.spawn(move || (1..).take_while(running).all(|count| next() == count));
        let loads = (0..5_000).all(|value| {
            let module = jit.load(&object([constant("f", value)])).unwrap();
            call(&jit, "f") == u64::from(value) && jit.free(module).is_ok()
        });
        done.store(true, Ordering::Relaxed);
        assert!(loads && counts.join().unwrap());
    });
}
