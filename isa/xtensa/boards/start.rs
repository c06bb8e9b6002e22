//! What start-up needs and the IR cannot say: reset, the exception vectors and the simulator's calls.

use super::super::registers::{A0, SP, a};
use super::super::table::{FieldWidth, LeftCount, Lx, Rotation};
use super::super::{B4Const, Chip, Xtensa};
use tamarack::abi::Reg;
use tamarack::backend::table::Imm;
use tamarack::output::{Atom, AtomKind, RelocationKind};

pub(super) const ENTRY: &str = "tamarack_boot";
pub(super) const VECTORS: &str = "vectors";
const VECTOR_TABLE: &str = "tamarack_vectors";
const ON_FAULT: &str = "tamarack_on_fault";

// Special registers.
const WINDOWBASE: u8 = 72;
const WINDOWSTART: u8 = 73;
const EPC1: u8 = 177;
const EXCSAVE1: u8 = 209;
const CPENABLE: u8 = 224;
const INTENABLE: u8 = 228;
const PS: u8 = 230;
const VECBASE: u8 = 231;
const EXCCAUSE: u8 = 232;
const CCOUNT: u8 = 234;

/// In `PS`: every interrupt is masked.
const PS_MASKED: i32 = 15;
/// In `PS`: exceptions go to the user vector.
const PS_USER: u32 = 1 << 5;
/// In `PS`: the lowest bit of the window that a window exception returns to.
const PS_OLD_WINDOW: i32 = 8;
/// In `PS`: windows overflow.
const PS_WINDOWS: u32 = 1 << 18;

/// `movsp` found its function's caller on the stack.
const ALLOCA_CAUSE: i32 = 5;

pub(super) fn atoms(isa: &Xtensa) -> Vec<Atom> {
    vec![
        vectors(isa),
        restart(isa, ENTRY, "tamarack_reset"),
        restart(isa, ON_FAULT, "tamarack_fault"),
    ]
}

/// C functions for `simcall`, whose result is minus the error number if it fails, and for the
/// cycle counter.
pub(super) fn simulator_atoms(isa: &Xtensa) -> [Atom; 2] {
    let function = |name: &str, body: &[Lx]| {
        let mut code = Code::default();
        code.put(isa.windows.then_some(Lx::Entry(SP, Imm::of(16))));
        code.put(body.iter().copied().chain([if isa.windows { Lx::Retw } else { Lx::Ret }]));
        Atom::new(AtomKind::Code, 4, code.0).exported_as(name)
    };
    let (result, error) = (a(2), a(3));
    let simcall = [Lx::Simcall, Lx::Neg(error, error), Lx::Movltz(result, error, result)];
    [function("tamarack_simcall", &simcall), function("tamarack_cycles", &[read(result, CCOUNT)])]
}

#[derive(Default)]
struct Code(Vec<u8>);

impl Code {
    fn put(&mut self, instructions: impl IntoIterator<Item = Lx>) {
        self.0.extend(instructions.into_iter().flat_map(Lx::encode));
    }

    fn here(&self) -> i32 {
        self.0.len() as i32
    }

    fn skip_to(&mut self, offset: usize) {
        assert!(self.0.len() <= offset, "a vector runs into the next");
        self.0.resize(offset, 0);
    }

    /// Loads one of the words that the code starts with.
    fn load(&mut self, d: Reg, index: i32) {
        self.put([Lx::L32r(d, Imm::of(4 * index - ((self.here() + 3) & !3)))]);
    }

    fn jump(&mut self, offset: usize) {
        self.put([Lx::J(Imm::of(offset as i32 - self.here() - 4))]);
    }

    fn set(&mut self, special: u8, value: i32) {
        self.put([Lx::Movi(A0, Imm::of(value)), write(A0, special), Lx::Rsync]);
    }
}

fn read(d: Reg, special: u8) -> Lx {
    Lx::Rsr(d, Imm::of(special))
}

fn write(x: Reg, special: u8) -> Lx {
    Lx::Wsr(x, Imm::of(special))
}

/// Forgets all frames, and calls a C function with the cause and address of the last exception.
fn restart(isa: &Xtensa, name: &str, function: &str) -> Atom {
    let addresses = [VECTOR_TABLE, "__stop_stack", function];
    let state = if isa.windows { PS_USER | PS_WINDOWS } else { PS_USER };
    let mut code = Code([0, 0, 0, state].map(u32::to_le_bytes).concat());
    let start = code.here() as u32;
    code.set(PS, PS_MASKED);
    code.set(INTENABLE, 0);
    if isa.windows {
        // The boot ROM leaves windows live, which would be saved on a stack that is gone.
        code.set(WINDOWBASE, 0);
        code.set(WINDOWSTART, 1);
    }
    if isa.float {
        code.set(CPENABLE, 1);
    }
    code.load(A0, 0);
    code.put([write(A0, VECBASE)]);
    code.load(SP, 1);
    code.load(A0, 3);
    code.put([write(A0, PS), Lx::Rsync]);
    let rotation = if isa.windows { 4 } else { 0 };
    code.put([read(a(rotation + 2), EXCCAUSE), read(a(rotation + 3), EPC1)]);
    code.load(a(rotation), 2);
    code.put([Lx::Callx(Rotation::of(rotation), a(rotation)), Lx::Ill]);

    let mut atom = Atom::new(AtomKind::Code, 4, code.0).exported_as(name);
    atom.labels[0].offset = start;
    let refer = |atom: Atom, (symbol, at)| atom.referring_to(symbol, RelocationKind::Absolute, at);
    addresses.into_iter().zip([0, 4, 8]).fold(atom, refer)
}

/// The offset of the vector that saves a window of this many registers. The next reloads it.
fn overflow_vector(size: u8) -> usize {
    usize::from(size / 4 - 1) * 0x80
}

fn underflow_vector(size: u8) -> usize {
    overflow_vector(size) + 0x40
}

fn vectors(isa: &Xtensa) -> Atom {
    let mut code = Code::default();
    let [kernel, user, double] = match isa.chip {
        Chip::Esp32 => [0x300, 0x340, 0x3c0],
        Chip::Esp8266 => [0x30, 0x50, 0x70],
    };
    let has_windows = isa.windows && isa.chip == Chip::Esp32;
    if has_windows {
        [4, 8, 12].into_iter().for_each(|size| window_vectors(&mut code, size));
    }
    let faults = [kernel, user, double].map(|vector| {
        code.skip_to(vector);
        if has_windows && vector == user {
            reload_for_movsp(&mut code);
        }
        code.put([Lx::J(Imm::of(0))]);
        code.here() as u32 - 3
    });
    let atom = Atom { section: Some(VECTORS.into()), ..Atom::new(AtomKind::Code, 0x400, code.0) };
    let refer = |atom: Atom, at| atom.referring_to(ON_FAULT, RelocationKind::Call, at);
    faults.into_iter().fold(atom.exported_as(VECTOR_TABLE), refer)
}

/// Both vectors run in the window that they save or reload. Its first four registers lie below its
/// callee's stack pointer, and the others end 16 bytes below its caller's.
fn window_vectors(code: &mut Code, size: u8) {
    let base = (0..4).map(|n| (a(n), Imm::of(4 * i32::from(n) - 16)));
    let extra = (4..size).map(|n| (a(n), Imm::of(4 * (i32::from(n) - i32::from(size)) - 16)));
    let callee_stack = a(size + 1);
    let find_caller_stack = |d| (size > 4).then_some(Lx::L32e(d, SP, Imm::of(-12)));

    code.skip_to(overflow_vector(size));
    code.put(base.clone().map(|(x, at)| Lx::S32e(x, callee_stack, at)));
    code.put(find_caller_stack(A0));
    code.put(extra.clone().map(|(x, at)| Lx::S32e(x, A0, at)).chain([Lx::Rfwo]));

    let last = a(size - 1);
    code.skip_to(underflow_vector(size));
    code.put(base.map(|(d, at)| Lx::L32e(d, callee_stack, at)));
    code.put(find_caller_stack(last));
    code.put(extra.map(|(d, at)| Lx::L32e(d, last, at)).chain([Lx::Rfwu]));
}

/// Serves the exception of `movsp` by posing as an underflow, after which `movsp` runs again. Any
/// other cause falls through.
fn reload_for_movsp(code: &mut Code) {
    let cause = B4Const::new(ALLOCA_CAUSE).expect("the cause is in the table");
    code.put([write(A0, EXCSAVE1), read(A0, EXCCAUSE)]);
    let test = code.0.len();
    code.put([Lx::Ill]);

    // One window down, `a0` to `a3` are free, and the interrupted `a0` is called `a4`.
    let (state, change, link) = (a(2), a(3), a(4));
    let four_bits = FieldWidth::new(4).expect("a field can have four bits");
    let position = LeftCount::new(PS_OLD_WINDOW).expect("the count is in range");
    code.put([read(A0, WINDOWBASE), Lx::Rotw(Imm::of(-1)), read(state, PS)]);
    code.put([
        Lx::Extui(change, state, Imm::of(PS_OLD_WINDOW), four_bits),
        Lx::Xor(change, change, link),
    ]);
    code.put([Lx::Slli(change, change, position), Lx::Xor(state, state, change)]);
    code.put([write(state, PS), Lx::Rsync, read(link, EXCSAVE1)]);
    // The top two bits of the return address are the size of the caller's window, over four.
    for (size, bit) in [(4, 31), (8, 30)] {
        code.put([Lx::Bbsi(a(size), Imm::of(bit), Imm::of(2))]);
        code.jump(underflow_vector(size));
        code.put([Lx::Rotw(Imm::of(-1))]);
    }
    code.jump(underflow_vector(12));

    let other_cause = Lx::Bnei(A0, cause, Imm::of(code.here() - test as i32 - 4));
    code.0.splice(test..test + 3, other_cause.encode());
}
