//! Instruction tables, for ISAs whose instructions are bit patterns with fields.
//!
//! One row of [`instruction_table!`](crate::instruction_table) yields an instruction's variant, its
//! encoding and decoding, its text and its time, so that none can drift from the others.

use super::RegRef;
use crate::abi::Reg;
use std::fmt::{self, Formatter};

/// How an assembly language writes operands.
pub struct Syntax {
    /// Writes a register.
    pub register: fn(Reg, &mut Formatter<'_>) -> fmt::Result,
    /// What comes before a number.
    pub number_prefix: &'static str,
}

/// An operand of an instruction.
pub trait Field: Copy {
    /// The bits that stand for it, from the lowest up.
    fn bits(self) -> u32;

    /// The operand that `bits` stand for, if there is one.
    fn from_bits(bits: u32) -> Option<Self>;

    /// Writes it as an assembler reads it.
    fn write(self, f: &mut Formatter<'_>, syntax: &Syntax) -> fmt::Result;
}

/// An operand before register allocation.
pub trait Allocate {
    /// What it becomes.
    type Field;

    /// The operand, given where the allocator put each register.
    fn allocated(self, register: impl Fn(RegRef) -> Reg) -> Self::Field;
}

impl Allocate for RegRef {
    type Field = Reg;

    fn allocated(self, register: impl Fn(RegRef) -> Reg) -> Reg {
        register(self)
    }
}

impl<F: Field> Allocate for F {
    type Field = F;

    fn allocated(self, _: impl Fn(RegRef) -> Reg) -> F {
        self
    }
}

/// Only the number is encoded, so every register decodes as a general-purpose one.
impl Field for Reg {
    fn bits(self) -> u32 {
        self.number().into()
    }

    fn from_bits(bits: u32) -> Option<Reg> {
        Some(Reg::int(bits as u8))
    }

    fn write(self, f: &mut Formatter<'_>, syntax: &Syntax) -> fmt::Result {
        (syntax.register)(self, f)
    }
}

/// A multiple of `STEP` from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Imm<const MIN: i32, const MAX: i32, const STEP: i32 = 1>(i32);

impl<const MIN: i32, const MAX: i32, const STEP: i32> Imm<MIN, MAX, STEP> {
    /// The greatest value.
    pub const MAX: i32 = MAX;

    /// How many numbers the field's bits can tell apart.
    const SPAN: i32 = (((MAX - MIN) / STEP + 1) as u32).next_power_of_two() as i32;

    /// The operand for `value`, if it can hold that.
    pub fn new(value: impl Into<i64>) -> Option<Self> {
        let value = i32::try_from(value.into()).ok()?;
        ((MIN..=MAX).contains(&value) && value % STEP == 0).then_some(Imm(value))
    }

    /// The operand for a value that is known to fit.
    ///
    /// # Panics
    ///
    /// If it does not.
    #[track_caller]
    pub fn of(value: impl Into<i64>) -> Self {
        Self::new(value).expect("the value fits its field")
    }

    /// The number.
    pub fn value(self) -> i32 {
        self.0
    }
}

/// Numbers are held modulo the field's size, so negative ones and a count of 32 need no more.
impl<const MIN: i32, const MAX: i32, const STEP: i32> Field for Imm<MIN, MAX, STEP> {
    fn bits(self) -> u32 {
        (self.0 / STEP).rem_euclid(Self::SPAN) as u32
    }

    fn from_bits(bits: u32) -> Option<Self> {
        Self::new(MIN + (bits as i32 - MIN / STEP).rem_euclid(Self::SPAN) * STEP)
    }

    fn write(self, f: &mut Formatter<'_>, syntax: &Syntax) -> fmt::Result {
        write!(f, "{}{}", syntax.number_prefix, self.0)
    }
}

/// The bits of an instruction, highest first: `0`, `1`, or the letter of the field that goes there.
/// A capital marks a field's upper bits, where they lie below the others. Spaces mean nothing.
#[derive(Clone, Copy, Debug)]
pub struct Pattern(pub &'static str);

impl Pattern {
    /// The number of bits.
    pub const fn width(self) -> u32 {
        self.0.len() as u32 - self.showing(b' ', true).count_ones()
    }

    /// The bits that no field fills.
    pub const fn fixed(self) -> u32 {
        self.showing(b'0', false) as u32 | self.ones()
    }

    /// The bits that are always set.
    pub const fn ones(self) -> u32 {
        self.showing(b'1', false) as u32
    }

    /// Where the field with this one-letter name goes.
    pub const fn place(self, name: &str) -> Place {
        let letter = name.as_bytes()[0];
        let upper = self.showing(letter.to_ascii_uppercase(), false) as u32;
        Place([self.showing(letter, false) as u32, upper])
    }

    const fn showing(self, mark: u8, counting_spaces: bool) -> u64 {
        let (mut mask, mut rest) = (0, self.0.as_bytes());
        while let [first, tail @ ..] = rest {
            if counting_spaces || *first != b' ' {
                mask = mask << 1 | (*first == mark) as u64;
            }
            rest = tail;
        }
        mask
    }
}

/// The masks of a field's lower and upper bits.
#[derive(Clone, Copy, Debug)]
pub struct Place([u32; 2]);

impl Place {
    /// Spreads the bits of an operand over the place.
    ///
    /// # Panics
    ///
    /// If they do not fit.
    #[inline]
    pub fn fill(self, operand: impl Field) -> u32 {
        let (mut value, mut bits) = (operand.bits(), 0);
        for mut mask in self.0 {
            while mask != 0 {
                let start = mask.trailing_zeros();
                let length = (mask >> start).trailing_ones();
                let run = ((1 << length) - 1) << start;
                (bits, value, mask) = (bits | value << start & run, value >> length, mask & !run);
            }
        }
        assert!(value == 0, "an operand does not fit its field");
        bits
    }

    /// The operand that an instruction's bits have in the place.
    pub fn read<F: Field>(self, bits: u32) -> Option<F> {
        let positions = |mask: u32| (0..32).rev().filter(move |at| mask >> at & 1 != 0);
        let highest_first = self.0.into_iter().rev().flat_map(positions);
        F::from_bits(highest_first.fold(0, |value, at| value << 1 | bits >> at & 1))
    }
}

/// Defines an enum of instructions, given its [`Syntax`](crate::backend::table::Syntax) and one
/// row for each: the variant with its [fields](crate::backend::table::Field), its text, its
/// [pattern](crate::backend::table::Pattern) and its cycles. A field of type `R` is a register.
///
/// ```
/// use tamarack::{abi::Reg, backend::table::{Imm, Syntax}};
///
/// const SYNTAX: Syntax = Syntax { register: |r, f| write!(f, "x{}", r.number()), number_prefix: "" };
/// tamarack::instruction_table! {
///     /// An instruction.
///     Tiny in SYNTAX;
///     Add(d: R, i: Imm<-4, 3>)  "add {d}, {i}"  "01 ddd iii"  1;
/// }
/// let add = Tiny::Add(Reg::int(2), Imm::of(-1));
/// assert_eq!((add.to_string().as_str(), add.bits()), ("add x2, -1", (0b01_010_111, 8)));
/// assert_eq!(Tiny::from_bits(|_| 0b01_010_111), Some(add));
/// ```
#[macro_export]
macro_rules! instruction_table {
    (
        $(#[$doc:meta])* $table:ident in $syntax:expr;
        $($name:ident $(($($field:ident: $ty:ty),*))? $text:literal $pattern:literal $cycles:expr;)*
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $table<R = $crate::abi::Reg> {
            $(#[doc = concat!("`", $text, "`")] $name $(($($ty),*))?,)*
        }

        const _: () = {
            use ::std::fmt;
            use $crate::backend::table::{Allocate, Field, Pattern};
            use $crate::{abi::Reg, backend::RegRef};

            impl $table<RegRef> {
                /// The instruction with the registers that its operands were given.
                pub fn allocated(self, register: impl Fn(RegRef) -> Reg) -> $table {
                    match self {$(
                        $table::$name $(($($field),*))? => {
                            $table::$name $(($(Allocate::allocated($field, &register)),*))?
                        }
                    )*}
                }
            }

            impl $table {
                /// The last column of its row.
                #[allow(unused_variables)]
                pub fn cycles(self) -> u32 {
                    match self {
                        $($table::$name $(($($field),*))? => $cycles,)*
                    }
                }

                /// Its bits, and their number.
                pub fn bits(self) -> (u32, u32) {
                    match self {$(
                        $table::$name $(($($field),*))? => (
                            const { Pattern($pattern).ones() } $($(
                                | const { Pattern($pattern).place(stringify!($field)) }.fill($field)
                            )*)?,
                            const { Pattern($pattern).width() },
                        ),
                    )*}
                }

                /// The instruction at some place, if it is in the table. `fetch` gives the bits
                /// there, as it would for an instruction of that many.
                pub fn from_bits(fetch: impl Fn(u32) -> u32) -> Option<$table> {
                    $(
                        let bits = fetch(const { Pattern($pattern).width() });
                        if bits & const { Pattern($pattern).fixed() } == const { Pattern($pattern).ones() }
                            $($(&& let Some($field) =
                                const { Pattern($pattern).place(stringify!($field)) }.read(bits))*)?
                        {
                            return Some($table::$name $(($($field),*))?);
                        }
                    )*
                    None
                }
            }

            impl fmt::Display for $table {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    match *self {$(
                        $table::$name $(($($field),*))? => write!(
                            f,
                            $text $($(, $field = fmt::from_fn(|f| Field::write($field, f, &$syntax)))*)?
                        ),
                    )*}
                }
            }
        };
    };
}
