//! The largest input that tamarack accepts. Anything larger is refused with an error.

/// Instructions and block parameters in one function.
pub const INSTRUCTIONS: usize = 2_000_000;

/// Parameters of a function, and arguments of a call.
pub const PARAMS: usize = 4096;

/// Results of a function. They always travel in registers.
pub const RESULTS: usize = 4;

/// Bytes in all the stack slots of one function.
pub const SLOT_BYTES: u64 = 1 << 28;

/// The alignment of a stack slot or data item, in bytes.
pub const ALIGNMENT: u32 = 4096;

/// Bytes in a struct passed by value.
pub const STRUCT_BYTES: u32 = 1 << 14;

/// Bytes in one data item.
pub const DATA_BYTES: u64 = 1 << 30;

/// Handlers open at once in one function.
pub const TRY_DEPTH: u32 = 1000;

/// Bytes in one source of the text form.
pub const SOURCE_BYTES: usize = 1 << 30;

/// Braces and expressions inside one another, in the text form.
pub const NESTING: u32 = 200;
