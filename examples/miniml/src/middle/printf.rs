//! Expands a format into calls of the library, so a program links only the conversions that it uses.

use std::convert::Infallible;

use super::lower::{Lowering, var_of};
use super::primitive::{saturate, sharing};
use super::term::{Prim, Term, Var};
use crate::typing::format::{Conversion, Count, Destination, Format, Piece};
use crate::typing::types::{Builtin, Type};

impl Lowering<'_> {
    /// `printf "..."`, of type `ty`, applied to any number of arguments.
    pub(super) fn format(&self, format: &Format, ty: &Type, args: Vec<Term>) -> Term {
        let expand = |operands, types: &[Type]| {
            Ok::<_, Infallible>(sharing(operands, types, |vars| self.output(format, vars)))
        };
        let Ok(term) = saturate(format.parameters().len(), ty, args, expand);
        term
    }

    fn output(&self, format: &Format, vars: &[Var]) -> Term {
        let mut args = vars.iter().copied().map(Term::Var);
        let texts = format.pieces.iter().map(|piece| match piece {
            Piece::Text(bytes) => Some(Term::string(bytes)),
            Piece::Conversion(conversion) => self.convert(conversion, &mut args),
            Piece::Flush => None,
        });
        let channel = match format.destination {
            Destination::Stdout => "stdout",
            Destination::Stderr => "stderr",
            Destination::String => {
                return self.call(
                    "Text",
                    "concat",
                    vec![Term::string(b""), Term::Prim(Prim::List, texts.flatten().collect())],
                );
            }
        };
        let channel = || Term::Var(var_of(&self.library.value("Channel", channel)));
        let steps = texts.map(|text| match text {
            Some(text) => self.call("Channel", "output_string", vec![channel(), text]),
            None => self.call("Channel", "flush", vec![channel()]),
        });
        Term::Sequence(steps.chain([Term::UNIT]).collect())
    }

    fn convert(
        &self,
        conversion: &Conversion,
        args: &mut impl Iterator<Item = Term>,
    ) -> Option<Term> {
        let &Conversion { letter, ty, flags, width, precision } = conversion;
        let mut count = |count, absent| match count {
            None => Some(Term::int(absent)),
            Some(Count::Fixed(count)) => Some(Term::int(count.into())),
            Some(Count::Argument) => args.next(),
        };
        let (least, mut digits) = (count(width, 0)?, count(precision, -1)?);
        if precision == Some(Count::Argument) {
            digits = self.call("Stdlib", "abs", vec![digits]);
        }
        let (value, is_plain) =
            (args.next()?, flags == 0 && width.is_none() && precision.is_none());
        let function = match ty {
            Builtin::String if is_plain && letter == b's' => return Some(value),
            Builtin::Int if is_plain && b"di".contains(&letter) => {
                return Some(self.call("Int_text", "decimal", vec![value]));
            }
            _ => Builtin::NAMES[ty as usize].0,
        };
        Some(self.call(
            "Conversion",
            function,
            vec![Term::int(letter.into()), Term::int(flags.into()), least, digits, value],
        ))
    }
}
