//! What a function takes and returns, and how.

use super::{Symbol, Type, limits};
use smallvec::SmallVec;
use std::sync::Arc;

/// A calling convention. The runtime-ABI description defines all but C's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Conv {
    /// The language's own.
    #[default]
    Managed,
    /// The platform's C convention.
    C,
    /// For rarely called helpers: the callee keeps nearly every register.
    Preserving,
    /// One of the description's further conventions.
    Custom(u8),
}

/// The type of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The parameters. For a variadic call, these are all its arguments.
    pub params: SmallVec<[Param; 4]>,
    /// The results. A C function has at most one.
    pub results: SmallVec<[Param; 1]>,
    /// The convention.
    pub conv: Conv,
    /// A promise that the function never collects, so a call to it is not a safepoint. A C
    /// function that is `nogc` also neither raises nor calls back into managed code.
    pub nogc: bool,
    /// For a call to a variadic C function, how many parameters come before the ellipsis.
    pub fixed_params: Option<u16>,
}

impl Signature {
    /// A signature in the language's own convention.
    pub fn new(params: &[Type], results: &[Type]) -> Signature {
        Signature {
            params: params.iter().map(|&ty| ty.into()).collect(),
            results: results.iter().map(|&ty| ty.into()).collect(),
            ..Signature::default()
        }
    }

    /// A signature in C's convention.
    pub fn c(params: &[Type], results: &[Type]) -> Signature {
        Signature::new(params, results).with_conv(Conv::C)
    }

    /// This signature in another convention.
    #[must_use]
    pub fn with_conv(self, conv: Conv) -> Signature {
        Signature { conv, ..self }
    }

    /// This signature with the promise never to collect.
    #[must_use]
    pub fn nogc(self) -> Signature {
        Signature { nogc: true, ..self }
    }

    /// This signature for a variadic call with `fixed_params` parameters before the ellipsis.
    #[must_use]
    pub fn variadic(self, fixed_params: u16) -> Signature {
        Signature { fixed_params: Some(fixed_params), ..self }
    }

    /// The struct that the function returns, if any.
    pub fn struct_result(&self) -> Option<&Struct> {
        match &self.results[..] {
            [Param::Struct(layout)] => Some(layout),
            _ => None,
        }
    }

    /// The types of the values that a call passes. A function that returns a struct takes the
    /// address to write it to first.
    pub fn param_types(&self) -> impl Iterator<Item = Type> + Clone {
        let buffer = self.struct_result().map(|_| Type::Word);
        buffer.into_iter().chain(self.params.iter().map(Param::ty))
    }

    /// The types of the values that a call yields. A struct result yields none.
    pub fn result_types(&self) -> impl Iterator<Item = Type> + Clone {
        self.results.iter().filter(|result| !matches!(result, Param::Struct(_))).map(Param::ty)
    }
}

/// A parameter or result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Param {
    /// A value, as it is.
    Value(Type),
    /// A narrow C integer. Its value is an `i32`, which passing cuts down and extends again.
    Narrow(Narrow),
    /// A C struct by value. Its value is a `word`: the address of the struct's bytes.
    Struct(Arc<Struct>),
}

impl Param {
    /// The type of the value that stands for it.
    pub fn ty(&self) -> Type {
        match self {
            Param::Value(ty) => *ty,
            Param::Narrow(_) => Type::I32,
            Param::Struct(_) => Type::Word,
        }
    }
}

impl From<Type> for Param {
    fn from(ty: Type) -> Param {
        Param::Value(ty)
    }
}

impl From<Narrow> for Param {
    fn from(narrow: Narrow) -> Param {
        Param::Narrow(narrow)
    }
}

impl From<Struct> for Param {
    fn from(layout: Struct) -> Param {
        Param::Struct(Arc::new(layout))
    }
}

named_enum! {
    /// A C integer type narrower than `int`.
    Narrow {
        /// `int8_t`.
        I8 = "i8",
        /// `uint8_t` or `bool`.
        U8 = "u8",
        /// `int16_t`.
        I16 = "i16",
        /// `uint16_t`.
        U16 = "u16",
    }
}

named_enum! {
    /// The type of a field in a C struct. A pointer is the integer of its size.
    Scalar {
        /// A byte.
        I8 = "i8",
        /// Two bytes.
        I16 = "i16",
        /// Four bytes.
        I32 = "i32",
        /// Eight bytes.
        I64 = "i64",
        /// `float`.
        F32 = "f32",
        /// `double`.
        F64 = "f64",
    }
}

impl Scalar {
    /// The size in bytes, which is also the natural alignment.
    pub const fn bytes(self) -> u32 {
        match self {
            Scalar::I8 => 1,
            Scalar::I16 => 2,
            Scalar::I32 | Scalar::F32 => 4,
            Scalar::I64 | Scalar::F64 => 8,
        }
    }

    /// Whether it is a float.
    pub const fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }
}

/// The layout of a C struct or union, with nested structs and arrays flattened.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    /// The size in bytes: a multiple of the alignment, and not zero.
    pub size: u32,
    /// The alignment in bytes: 1, 2, 4 or 8.
    pub align: u32,
    /// Each field's offset and type. The fields of a union overlap.
    pub fields: Vec<(u32, Scalar)>,
}

impl Struct {
    /// The struct that C lays out for these fields.
    pub fn new(fields: &[Scalar]) -> Struct {
        let mut layout = Struct { size: 0, align: 1, fields: Vec::new() };
        for &field in fields {
            let offset = layout.size.next_multiple_of(field.bytes());
            layout.fields.push((offset, field));
            layout.size = offset + field.bytes();
            layout.align = layout.align.max(field.bytes());
        }
        layout.size = layout.size.next_multiple_of(layout.align);
        layout
    }

    pub(crate) fn is_valid(&self) -> bool {
        let inside = |&(offset, field): &(u32, Scalar)| {
            offset.checked_add(field.bytes()).is_some_and(|end| end <= self.size)
        };
        matches!(self.align, 1 | 2 | 4 | 8)
            && (1..=limits::STRUCT_BYTES).contains(&self.size)
            && self.size.is_multiple_of(self.align)
            && self.fields.iter().all(inside)
    }
}

/// A function's name and type: all that a direct call needs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    /// Its name.
    pub symbol: Symbol,
    /// Its type.
    pub signature: Signature,
}

impl Callee {
    /// Names a function, which this module, another or the host defines.
    pub fn new(symbol: impl Into<Symbol>, signature: Signature) -> Callee {
        Callee { symbol: symbol.into(), signature }
    }
}
