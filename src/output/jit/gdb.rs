//! Tells GDB about code in memory, through the list of symbol files that it watches.
//!
//! The protocol fixes the names of one variable and one function for the whole process, which
//! another JIT may define too. That is why this is behind a feature.
#![allow(unsafe_code)]

use crate::output::link::graph::Graph;
use crate::output::link::placement::Placement;
use crate::output::{AtomKind, Image, LinkError, Section, dwarf};
use std::ptr::{self, null_mut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Arc, Mutex, PoisonError};

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[repr(C)]
struct Entry {
    next: AtomicPtr<Entry>,
    previous: AtomicPtr<Entry>,
    /// Only the debugger reads these.
    file_address: usize,
    file_size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: AtomicU32,
    relevant: AtomicPtr<Entry>,
    first: AtomicPtr<Entry>,
}

#[unsafe(export_name = "__jit_debug_descriptor")]
static DESCRIPTOR: Descriptor = Descriptor {
    version: 1,
    action: AtomicU32::new(0),
    relevant: AtomicPtr::new(null_mut()),
    first: AtomicPtr::new(null_mut()),
};

/// Held while the list changes.
static LIST: Mutex<()> = Mutex::new(());

/// The debugger keeps a breakpoint here.
#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn notify() {
    std::hint::black_box(&DESCRIPTOR);
}

/// A symbol file that stays on the list until this is dropped.
pub(super) struct Registration {
    /// Shared, since its neighbours on the list point at it.
    entry: Arc<Entry>,
    _file: Vec<u8>,
}

/// An ELF file that describes the placed code, and holds none of it.
pub(super) fn symbol_file(
    graph: &Graph<'_>,
    placement: &Placement<'_, '_>,
) -> Result<Vec<u8>, LinkError> {
    let atoms = graph.kept().map(|(index, node)| (node.atom, placement.node_address(index)));
    let debug_sections = dwarf::linked(&**graph.machine, atoms)?;
    let code = placement.blocks.iter().filter(|block| block.kind == AtomKind::Code);
    let sections =
        code.map(|block| Section::describing(".text", block, graph, placement)).collect();
    let machine = graph.machine.clone();
    Image { machine, entry: 0, page: 1, sections, usage: vec![], debug_sections }.to_elf()
}

impl Registration {
    /// The debugger sets its breakpoints at once, so the code must be in place.
    pub fn new(file: Vec<u8>) -> Registration {
        let _list = LIST.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = Arc::new(Entry {
            next: AtomicPtr::new(DESCRIPTOR.first.load(Relaxed)),
            previous: AtomicPtr::new(null_mut()),
            file_address: file.as_ptr().expose_provenance(),
            file_size: file.len() as u64,
        });
        let own = ptr::from_ref(&*entry).cast_mut();
        entry.relink(own, own, REGISTER);
        Registration { entry, _file: file }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let (_list, entry) = (LIST.lock().unwrap_or_else(PoisonError::into_inner), &self.entry);
        entry.relink(entry.next.load(Relaxed), entry.previous.load(Relaxed), UNREGISTER);
    }
}

impl Entry {
    /// Points this entry's neighbours forwards and backwards at these, and tells the debugger. The
    /// caller holds `LIST`.
    fn relink(&self, forwards: *mut Entry, backwards: *mut Entry, action: u32) {
        // SAFETY: an entry leaves the list before it is freed, and both happen under `LIST`.
        let (previous, next) =
            unsafe { (self.previous.load(Relaxed).as_ref(), self.next.load(Relaxed).as_ref()) };
        previous.map_or(&DESCRIPTOR.first, |previous| &previous.next).store(forwards, Relaxed);
        next.inspect(|next| next.previous.store(backwards, Relaxed));
        DESCRIPTOR.relevant.store(ptr::from_ref(self).cast_mut(), Relaxed);
        DESCRIPTOR.action.store(action, Relaxed);
        notify();
    }
}
