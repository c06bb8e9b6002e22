//! Start-up code and parts of the platform layer that many boards share, as named sources in the
//! text form.

/// `tamarack_reset`, a C function that initialises memory, calls the board's `board_init` and runs
/// `main`; the functions for a command line that is empty; and the constant `FAULT_STATUS`.
pub const START_UP: (&str, &str) = ("start.cmm", include_str!("start.cmm"));

/// The GPIO functions of a board that has no pins.
pub const NO_PINS: (&str, &str) = ("no_pins.cmm", include_str!("no_pins.cmm"));

/// A `tamarack_sleep_us` that watches the clock.
pub const POLLED_SLEEP: (&str, &str) = ("sleep.cmm", include_str!("sleep.cmm"));
