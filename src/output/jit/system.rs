//! The memory that loaded code lives in, and the symbols of the process.
//!
//! The arena is one range of addresses, so that all modules reach each other directly:
//!
//! ```text
//! | code: read, execute | constants: read | data: read, write |
//! ```
//!
//! Code and constants are shared memory, and are written through a second view elsewhere. No
//! protection changes after start-up, so a thread that runs in a page never notices a load.
#![allow(unsafe_code)]

use super::pool::Pool;
use super::{Capacity, Jit};
use crate::output::AtomKind;
use libc::{MAP_ANONYMOUS, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, MAP_SHARED};
use libc::{PROT_EXEC, PROT_READ, PROT_WRITE};
use std::ffi::CString;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::ptr;

/// A multiple of any system's page size. Freed memory goes back to the system in such units.
pub(super) const CHUNK: u64 = 64 << 10;

/// Memory that is not given out holds zeros.
pub(super) struct Arena {
    memory: File,
    running: Mapping,
    writing: Mapping,
    /// By [`AtomKind`].
    pools: [Pool; 3],
}

/// A part of the arena. Only [`Arena::take`] makes one, and no two overlap.
pub(super) struct Extent {
    kind: AtomKind,
    range: Range<u64>,
    /// Whether its pages are mapped privately.
    is_patchable: bool,
}

/// Addresses that this process has mapped, and that nothing else owns.
struct Mapping(Range<u64>);

pub(super) fn page_size() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

fn pointer(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

impl Mapping {
    fn new(size: u64, flags: i32, fd: i32) -> io::Result<Mapping> {
        let protection = PROT_READ | PROT_WRITE;
        // SAFETY: without `MAP_FIXED`, the system picks addresses that are not in use.
        let start = unsafe { libc::mmap(ptr::null_mut(), size as usize, protection, flags, fd, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let start = start.expose_provenance() as u64;
        Ok(Mapping(start..start + size))
    }

    /// Replaces a part, given by offsets, with the same part of `memory`.
    fn overlay(
        &mut self,
        part: Range<u64>,
        protection: i32,
        sharing: i32,
        memory: &File,
    ) -> io::Result<()> {
        assert!(part.end <= self.0.end - self.0.start);
        let start = pointer(self.0.start + part.start).cast();
        let (size, offset) = ((part.end - part.start) as usize, part.start as libc::off_t);
        let flags = sharing | MAP_FIXED;
        // SAFETY: the part lies inside this mapping, to which no reference exists.
        match unsafe { libc::mmap(start, size, protection, flags, memory.as_raw_fd(), offset) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this value's own, and only raw pointers into it were handed out.
        unsafe { libc::munmap(pointer(self.0.start).cast(), (self.0.end - self.0.start) as usize) };
    }
}

impl Extent {
    pub fn start(&self) -> u64 {
        self.range.start
    }

    pub fn end(&self) -> u64 {
        self.range.end
    }
}

impl Arena {
    /// The capacities must be positive multiples of [`CHUNK`].
    pub fn new(Capacity { code, constants, data }: Capacity) -> io::Result<Arena> {
        // SAFETY: the name is a C string.
        let fd = unsafe { libc::memfd_create(c"tamarack".as_ptr(), libc::MFD_CLOEXEC) };
        if fd < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is open, and nothing else owns it.
        let memory = unsafe { File::from_raw_fd(fd) };
        let shared = code + constants;
        memory.set_len(shared)?;
        let writing = Mapping::new(shared, MAP_SHARED, fd)?;
        let private = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        let mut running = Mapping::new(shared + data, private, -1)?;
        running.overlay(0..code, PROT_READ | PROT_EXEC, MAP_SHARED, &memory)?;
        running.overlay(code..shared, PROT_READ, MAP_SHARED, &memory)?;
        let start = running.0.start;
        let parts = [0..code, code..shared, shared..shared + data];
        let pools = parts.map(|part| Pool::new(start + part.start..start + part.end));
        Ok(Arena { memory, running, writing, pools })
    }

    /// Takes zeroed memory, or else gives the size of the largest piece that is free.
    pub fn take(&mut self, kind: AtomKind, size: u64, align: u64) -> Result<Extent, u64> {
        let pool = &mut self.pools[kind as usize];
        pool.take(size, align)
            .map(|range| Extent { kind, range, is_patchable: false })
            .ok_or_else(|| pool.largest())
    }

    /// Lets a debugger put breakpoints in code that is already written, which it cannot do to
    /// shared memory. The extent is whole pages. If the system refuses, the code still runs.
    pub fn make_patchable(&mut self, extent: &mut Extent) {
        extent.is_patchable = self.remap_code(extent, MAP_PRIVATE).is_ok();
    }

    fn remap_code(&mut self, extent: &Extent, sharing: i32) -> io::Result<()> {
        let part = extent.start() - self.running.0.start..extent.end() - self.running.0.start;
        self.running.overlay(part, PROT_READ | PROT_EXEC, sharing, &self.memory)
    }

    /// The addresses through which an extent is written.
    fn writable(&self, Extent { kind, range, .. }: &Extent) -> Range<u64> {
        let whole = &self.pools[*kind as usize].whole;
        assert!(whole.start <= range.start && range.end <= whole.end);
        let view = if *kind == AtomKind::Writable { &self.running } else { &self.writing };
        let translate = |address: u64| address - self.running.0.start + view.0.start;
        translate(range.start)..translate(range.end)
    }

    /// Copies `bytes` to the start of an extent.
    pub fn write(&mut self, extent: &Extent, bytes: &[u8]) {
        let range = self.writable(extent);
        assert!(bytes.len() as u64 <= range.end - range.start);
        // SAFETY: the destination is mapped, writable and this extent's alone.
        unsafe { pointer(range.start).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }

    /// Takes back an extent that was never written.
    pub fn give_back(&mut self, extent: Extent) {
        self.pools[extent.kind as usize].give_back(extent.range);
    }

    /// Clears an extent and takes it back.
    pub fn release(&mut self, extent: Extent) {
        // Private pages would not show what is loaded there next, so they are never reused.
        if extent.is_patchable && self.remap_code(&extent, MAP_SHARED).is_err() {
            return;
        }
        let range = self.writable(&extent);
        let chunks = range.start.next_multiple_of(CHUNK)..range.end / CHUNK * CHUNK;
        let private = extent.kind == AtomKind::Writable;
        let advice = if private { libc::MADV_DONTNEED } else { libc::MADV_REMOVE };
        let length = |part: &Range<u64>| (part.end - part.start) as usize;
        // SAFETY: all that is cleared is mapped, writable and this extent's alone. Pages that the
        // system takes back read as zeros.
        unsafe {
            let clear = |part: Range<u64>| pointer(part.start).write_bytes(0, length(&part));
            if !chunks.is_empty()
                && libc::madvise(pointer(chunks.start).cast(), length(&chunks), advice) == 0
            {
                clear(range.start..chunks.start);
                clear(chunks.end..range.end);
            } else {
                clear(range);
            }
        }
        self.give_back(extent);
    }
}

/// The address of a symbol that the process exports, or that the C maths library has.
pub(super) fn process_symbol(name: &str) -> Option<u64> {
    let name = CString::new(name).ok()?;
    // SAFETY: the names are C strings and the handles are valid. Loading the maths library runs
    // no code of a user's, and it stays loaded.
    let address = unsafe {
        let mut address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        if address.is_null() {
            let maths = libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_NOW);
            if !maths.is_null() {
                address = libc::dlsym(maths, name.as_ptr());
            }
        }
        address
    };
    (!address.is_null()).then(|| address.expose_provenance() as u64)
}

impl Jit {
    /// An exported function as a pointer of the type `F`, such as `extern "C" fn(i64) -> i64`.
    ///
    /// # Safety
    ///
    /// `F` must be a function pointer type with the function's convention and signature, and the
    /// function must be sound to call as that type allows. It must not run once its module is
    /// freed or this `Jit` is dropped.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<*const u8>(), "not a function pointer") };
        // SAFETY: the sizes are equal, and the caller vouches for the type.
        self.address(name).map(|address| unsafe { std::mem::transmute_copy(&address) })
    }
}
