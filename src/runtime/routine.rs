//! The functions that a program and the reference runtime call in each other.

use crate::ir::Type::{I64, Val, Word};
use crate::ir::{Callee, Signature};

named_enum! {
    /// A function of the reference runtime that managed code can call.
    Routine {
        /// `(words, tag, fill: val) -> val`: a scanned block of any size.
        Alloc = "tamarack_alloc",
        /// `(words, tag) -> val`: a block of raw bytes, not initialised.
        AllocRaw = "tamarack_alloc_raw",
        /// `(bytes) -> word`: memory that never moves and is never freed.
        Reserve = "tamarack_reserve",
        /// `(full)`: a minor collection, and a full one unless `full` is 0.
        Collect = "tamarack_collect",
        /// `() -> word`: the bytes in use.
        HeapUsed = "tamarack_heap_used",
        /// `(descriptor, bytes, count) -> word`: the count written, or minus an error number.
        Write = "tamarack_write",
        /// `(descriptor, bytes, count) -> word`: the count read, or minus an error number.
        Read = "tamarack_read",
        /// `(status)`: ends the program.
        Exit = "tamarack_exit",
        /// `() -> word`: the length of the command line.
        ArgumentCount = "tamarack_argument_count",
        /// `(index) -> word`: the address of a NUL-terminated argument.
        Argument = "tamarack_argument",
        /// `() -> i64`: a monotonic clock, in microseconds.
        ClockUs = "tamarack_clock_us",
        /// `(microseconds)`: waits.
        SleepUs = "tamarack_sleep_us",
        /// `() -> word`: the set of usable pins.
        GpioPins = "tamarack_gpio_pins",
        /// `(pin, output)`: makes a pin an input or an output.
        GpioDirection = "tamarack_gpio_direction",
        /// `(pin, level)`: drives a pin.
        GpioWrite = "tamarack_gpio_write",
        /// `(pin) -> word`: a pin's level.
        GpioRead = "tamarack_gpio_read",
    }
}

impl Routine {
    /// Its name and signature.
    pub fn callee(self) -> Callee {
        let signature = match self {
            Routine::Alloc => Signature::new(&[Word, Word, Val], &[Val]),
            Routine::AllocRaw => Signature::new(&[Word, Word], &[Val]),
            Routine::Reserve => Signature::new(&[Word], &[Word]),
            Routine::Collect => Signature::new(&[Word], &[]),
            Routine::HeapUsed | Routine::ArgumentCount | Routine::GpioPins => {
                Signature::new(&[], &[Word]).nogc()
            }
            Routine::Write | Routine::Read => Signature::new(&[Word; 3], &[Word]).nogc(),
            Routine::Exit | Routine::SleepUs => Signature::new(&[Word], &[]).nogc(),
            Routine::Argument | Routine::GpioRead => Signature::new(&[Word], &[Word]).nogc(),
            Routine::ClockUs => Signature::new(&[], &[I64]).nogc(),
            Routine::GpioDirection | Routine::GpioWrite => Signature::new(&[Word; 2], &[]).nogc(),
        };
        Callee::new(self.name(), signature)
    }
}

named_enum! {
    /// A function that a program may define, in place of one that prints a message and exits.
    Hook {
        /// A full collection left too little room. It must not return or allocate.
        OutOfMemory = "tamarack_out_of_memory",
        /// A stack check failed. It must not return or allocate.
        StackOverflow = "tamarack_stack_overflow",
        /// `tamarack_interrupt` was called. It must not allocate.
        Interrupted = "tamarack_interrupted",
        /// `(exception: val) -> word`: [`main`] raised. It returns the exit status.
        Uncaught = "tamarack_uncaught",
    }
}

impl Hook {
    /// Its name and signature.
    pub fn callee(self) -> Callee {
        let signature = match self {
            Hook::Uncaught => Signature::new(&[Val], &[Word]),
            _ => Signature::new(&[], &[]).nogc(),
        };
        Callee::new(self.name(), signature)
    }
}

/// The function that a whole program defines. It returns the exit status.
pub fn main() -> Callee {
    Callee::new("tamarack_main", Signature::new(&[], &[Word]))
}
