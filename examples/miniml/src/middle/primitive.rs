//! `external`s: the `%` primitives, specialised by the type at which each is used, and C functions.

use std::rc::Rc;

use super::lower::{Lowering, exception_value, kind_of, raise};
use super::term::{
    CFunction, Comparison, Const, Element, FLOAT_TAG, FLOATS_TAG, FloatOp, Function, IntOp, Kind,
    Prim, Term, Var, fresh_vars, terms,
};
use crate::source::{Complaint, Result, Span};
use crate::typing::typed::{External, Value};
use crate::typing::types::{Builtin, Node, Type};

/// The primitives that are functions of `support.cmm`, with their arities.
#[rustfmt::skip]
const SUPPORT: &[(&str, usize)] = &[
    ("make_array", 2), ("make_floats", 1), ("make_bytes", 1), ("blit_bytes", 5), ("write", 4), ("read", 4), ("exit", 1),
    ("argument_count", 1), ("argument_byte", 2), ("gpio_direction", 2), ("gpio_write", 2), ("gpio_read", 1),
    ("gpio_pins", 1), ("clock_us", 1), ("clock_ms", 1), ("sleep_us", 1),
];

/// How arrays of type `ty` hold their elements, or `None` if they may or may not be flat floats.
pub(super) fn array_element(ty: &Type) -> Option<Element> {
    let element = ty.child(0)?.expanded();
    match (element.node(), kind_of(&element)) {
        (_, Kind::Float) => Some(Element::FlatFloat),
        (Node::Var(_), _) => None,
        (Node::Named(decl, _), _) if decl.builtin.is_none() && decl.shape.get().is_none() => None,
        (_, kind) => Some(Element::Value(kind)),
    }
}

fn has_tag(block: Var, tag: u8) -> Term {
    Term::Prim(Prim::Tag, vec![Term::Var(block)]).compare(
        Kind::Int,
        Comparison::Equal,
        Term::int(tag.into()),
    )
}

/// Makes an operation for the layout of `array`, or for both with a test between them.
pub(super) fn with_layout(
    element: Option<Element>,
    array: Var,
    make: impl Fn(Element) -> Term,
) -> Term {
    element.map_or_else(
        || {
            has_tag(array, FLOATS_TAG)
                .choose(make(Element::FlatFloat), make(Element::Value(Kind::Any)))
        },
        &make,
    )
}

pub(super) fn array_literal(ty: &Type, elements: Vec<Term>) -> Term {
    let make = |tag, elements| Term::Prim(Prim::Block { tag, mutable: true }, elements);
    match array_element(ty) {
        _ if elements.is_empty() => Term::block(0, elements),
        Some(Element::FlatFloat) => make(FLOATS_TAG, elements),
        Some(_) => make(0, elements),
        None => {
            let vars = fresh_vars(elements.len());
            let is_float = Term::Prim(Prim::IsInt, terms(&vars[..1]))
                .choose(Term::int(0), has_tag(vars[0], FLOAT_TAG));
            is_float
                .choose(make(FLOATS_TAG, terms(&vars)), make(0, terms(&vars)))
                .with_all(&vars, elements)
        }
    }
}

/// The types of a function's first `count` parameters, and then that of its result.
fn signature(ty: &Type, count: usize) -> Vec<Type> {
    let (mut types, mut rest) = (Vec::new(), ty.clone());
    while let Some((from, to)) = rest.child(0).zip(rest.child(1)).filter(|_| types.len() < count) {
        types.push(from);
        rest = to;
    }
    types.push(rest);
    types
}

/// Applies an operation of `arity` operands and type `ty` to `args`, which may be too few or too many.
pub(super) fn saturate<E>(
    arity: usize,
    ty: &Type,
    mut args: Vec<Term>,
    operation: impl FnOnce(Vec<Term>, &[Type]) -> std::result::Result<Term, E>,
) -> std::result::Result<Term, E> {
    let types = signature(ty, arity);
    let function = if args.len() >= arity {
        operation(args.drain(..arity).collect(), &types)?
    } else {
        let params: Vec<Var> = types[..arity].iter().map(|ty| Var::fresh(kind_of(ty))).collect();
        let body = operation(terms(&params), &types)?;
        Term::function(Function {
            name: None,
            params,
            tupled: false,
            result: kind_of(&types[arity]),
            body,
        })
    };
    Ok(if args.is_empty() { function } else { function.apply(args) })
}

/// Names the operands, so that `make` can use each of them several times.
pub(super) fn sharing(
    operands: Vec<Term>,
    types: &[Type],
    make: impl FnOnce(&[Var]) -> Term,
) -> Term {
    let vars: Vec<Var> = types[..operands.len()].iter().map(|ty| Var::fresh(kind_of(ty))).collect();
    make(&vars).with_all(&vars, operands)
}

/// The operation and arity of a primitive that is one [`Prim`] whatever its type.
fn plain(name: &str) -> Option<(Prim, usize)> {
    let (int, float) = (|op| (Prim::Int(op), 2), |op, arity| (Prim::Float(op), arity));
    Some(match name {
        "addint" => int(IntOp::Add),
        "subint" => int(IntOp::Sub),
        "mulint" => int(IntOp::Mul),
        "andint" => int(IntOp::And),
        "orint" => int(IntOp::Or),
        "xorint" => int(IntOp::Xor),
        "lslint" => int(IntOp::Lsl),
        "lsrint" => int(IntOp::Lsr),
        "asrint" => int(IntOp::Asr),
        "addfloat" => float(FloatOp::Add, 2),
        "subfloat" => float(FloatOp::Sub, 2),
        "mulfloat" => float(FloatOp::Mul, 2),
        "divfloat" => float(FloatOp::Div, 2),
        "negfloat" => float(FloatOp::Neg, 1),
        "absfloat" => float(FloatOp::Abs, 1),
        "sqrtfloat" => float(FloatOp::Sqrt, 1),
        "floatofint" => float(FloatOp::OfInt, 1),
        "intoffloat" => float(FloatOp::ToInt, 1),
        "float_piece" => float(FloatOp::Piece, 2),
        "float_of_pieces" => float(FloatOp::OfPieces, 4),
        "raise" | "raise_notrace" | "reraise" => (Prim::Raise, 1),
        "string_length" | "bytes_length" => (Prim::Length(Element::Byte), 1),
        "obj_is_int" => (Prim::IsInt, 1),
        "obj_tag" => (Prim::Tag, 1),
        "obj_size" => (Prim::Length(Element::Value(Kind::Any)), 1),
        "obj_field" => (Prim::Load { element: Element::Value(Kind::Any), mutable: true }, 2),
        "obj_set_field" => (Prim::Store(Element::Value(Kind::Any)), 3),
        _ => {
            return SUPPORT
                .iter()
                .find(|support| support.0 == name)
                .map(|&(name, arity)| (Prim::Support(name), arity));
        }
    })
}

/// A comparison's primitive, and the library function for operands of any type.
fn comparison(name: &str) -> Option<(Comparison, &'static str)> {
    Some(match name {
        "equal" => (Comparison::Equal, "equal"),
        "notequal" => (Comparison::NotEqual, "not_equal"),
        "lessthan" => (Comparison::Less, "less"),
        "lessequal" => (Comparison::LessEqual, "less_equal"),
        "greaterthan" => (Comparison::Greater, "greater"),
        "greaterequal" => (Comparison::GreaterEqual, "greater_equal"),
        _ => return None,
    })
}

fn int(op: IntOp, left: Term, right: Term) -> Term {
    Term::Prim(Prim::Int(op), vec![left, right])
}

fn not(condition: Term) -> Term {
    condition.choose(Term::int(0), Term::int(1))
}

/// `a.(i)`, `a.(i) <- x` and their kin for strings, with or without a bounds check.
fn access(element: Option<Element>, checked: bool, vars: &[Var]) -> Term {
    with_layout(element, vars[0], |element| {
        let operation = Term::Prim(
            if vars.len() == 2 {
                Prim::Load { element, mutable: true }
            } else {
                Prim::Store(element)
            },
            terms(vars),
        );
        if checked {
            Term::Sequence(vec![
                Term::Prim(Prim::CheckIndex(element), terms(&vars[..2])),
                operation,
            ])
        } else {
            operation
        }
    })
}

fn is_text(ty: &Type) -> bool {
    matches!(ty.builtin(), Some(Builtin::String | Builtin::Bytes))
}

impl Lowering<'_> {
    /// An `external`, used at type `ty`, applied to any number of arguments.
    pub(super) fn external(
        &self,
        value: &Value,
        ty: &Type,
        args: Vec<Term>,
        span: Span,
    ) -> Result<Term> {
        let Some(external) = &value.external else { unreachable!("{} is an external", value.name) };
        let (symbol, arity) = (&external.symbols[0], external.unboxed.len() - 1);
        saturate(arity, ty, args, |operands, types| match symbol.strip_prefix('%') {
            Some(name) => self.primitive(name, operands, types, span).ok_or_else(|| {
                Complaint::new(
                    span,
                    format!("there is no primitive {symbol} of {arity} argument(s)"),
                )
            }),
            None => Ok(Term::Prim(Prim::C(c_function(external, types, span)?), operands)),
        })
    }

    /// `types` has the type of each operand, and then that of the result.
    fn primitive(
        &self,
        name: &str,
        mut operands: Vec<Term>,
        types: &[Type],
        span: Span,
    ) -> Option<Term> {
        let arity = operands.len();
        if let Some((prim, wanted)) = plain(name) {
            return (arity == wanted).then_some(Term::Prim(prim, operands));
        }
        let element = |index: usize| Element::Value(kind_of(&types[index]));
        let mut next = || operands.remove(0);
        Some(match (name, arity) {
            ("identity" | "opaque", 1) => next(),
            ("ignore", 1) => Term::Sequence(vec![next(), Term::UNIT]),
            ("apply", 2) => next().apply(vec![next()]),
            ("revapply", 2) => {
                sharing(operands, types, |vars| Term::Var(vars[1]).apply(terms(&vars[..1])))
            }
            ("boolnot", 1) => not(next()),
            ("sequand", 2) => next().choose(next(), Term::int(0)),
            ("sequor", 2) => next().choose(Term::int(1), next()),
            ("negint", 1) => int(IntOp::Sub, Term::int(0), next()),
            ("succint", 1) => int(IntOp::Add, next(), Term::int(1)),
            ("predint", 1) => int(IntOp::Sub, next(), Term::int(1)),
            ("divint", 2) => self.division(IntOp::Div, operands, types),
            ("modint", 2) => self.division(IntOp::Mod, operands, types),
            ("eq" | "noteq", 2) => {
                let kind = if kind_of(&types[0]) == Kind::Int { Kind::Int } else { Kind::Any };
                next().compare(
                    kind,
                    if name == "eq" { Comparison::Equal } else { Comparison::NotEqual },
                    next(),
                )
            }
            ("compare", 2) => self.three_way(operands, types),
            (_, 2) if let Some((comparison, general)) = comparison(name) => {
                self.comparison(comparison, general, operands, &types[0])
            }
            ("makemutable", 1) => Term::Prim(Prim::Ref(kind_of(&types[0])), operands),
            ("field0" | "field1", 1) => {
                let mutable = !matches!(types[0].expanded().node(), Node::Tuple(_));
                Term::Prim(
                    Prim::Load { element: element(1), mutable },
                    vec![next(), Term::int((name == "field1").into())],
                )
            }
            ("setfield0", 2) => {
                Term::Prim(Prim::Store(element(1)), vec![next(), Term::int(0), next()])
            }
            ("incr" | "decr", 1) => {
                let step = |cell: Var| {
                    let element = Element::Value(Kind::Int);
                    let old = Term::Prim(
                        Prim::Load { element, mutable: true },
                        vec![Term::Var(cell), Term::int(0)],
                    );
                    let new = int(
                        if name == "incr" { IntOp::Add } else { IntOp::Sub },
                        old,
                        Term::int(1),
                    );
                    Term::Prim(Prim::Store(element), vec![Term::Var(cell), Term::int(0), new])
                };
                // A second name for the reference would keep it from becoming a variable.
                if let Term::Var(cell) = operands[0] {
                    step(cell)
                } else {
                    sharing(operands, types, |vars| step(vars[0]))
                }
            }
            ("array_length", 1) => sharing(operands, types, |vars| {
                // With 64-bit words, both layouts have one element a word.
                let element = array_element(&types[0])
                    .or((self.library.word_bits == 64).then_some(Element::Raw));
                with_layout(element, vars[0], |element| {
                    Term::Prim(Prim::Length(element), terms(vars))
                })
            }),
            ("array_safe_get" | "array_unsafe_get", 2)
            | ("array_safe_set" | "array_unsafe_set", 3) => sharing(operands, types, |vars| {
                access(array_element(&types[0]), name.contains("_safe"), vars)
            }),
            (
                "string_safe_get" | "string_unsafe_get" | "bytes_safe_get" | "bytes_unsafe_get",
                2,
            )
            | ("bytes_safe_set" | "bytes_unsafe_set", 3) => sharing(operands, types, |vars| {
                access(Some(Element::Byte), name.contains("_safe"), vars)
            }),
            ("same_word", 3) => sharing(operands, types, |vars| {
                let word = |text: Var| access(Some(Element::Raw), false, &[text, vars[2]]);
                word(vars[0]).compare(Kind::Int, Comparison::Equal, word(vars[1]))
            }),
            ("word_size", 1) => {
                Term::Sequence(vec![next(), Term::int(self.library.word_bits.into())])
            }
            // Each use of these has been expanded with its format.
            ("printf" | "eprintf" | "sprintf", 1) => Term::UNIT,
            (_, 0) => self.location(name, span)?,
            (_, 1) => Term::block(0, vec![self.location(name, span)?, next()]),
            _ => return None,
        })
    }

    fn division(&self, op: IntOp, operands: Vec<Term>, types: &[Type]) -> Term {
        sharing(operands, types, |vars| {
            let failure = raise(exception_value(self.library.exception("Division_by_zero")));
            Term::Var(vars[1])
                .compare(Kind::Int, Comparison::Equal, Term::int(0))
                .choose(failure, Term::Prim(Prim::Int(op), terms(vars)))
        })
    }

    fn comparison(
        &self,
        comparison: Comparison,
        general: &str,
        operands: Vec<Term>,
        ty: &Type,
    ) -> Term {
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let has_constant =
            operands.iter().any(|operand| matches!(operand, Term::Const(Const::Int(_))));
        match kind_of(ty) {
            Kind::Any if is_text(ty) && is_equality => self
                .call("Compare", "equal_strings", operands)
                .compare(Kind::Int, comparison, Term::int(1)),
            Kind::Any if is_text(ty) => self.call("Compare", "strings", operands).compare(
                Kind::Int,
                comparison,
                Term::int(0),
            ),
            Kind::Any if !(is_equality && has_constant) => self.call("Compare", general, operands),
            kind => Term::Prim(Prim::Compare(kind, comparison), operands),
        }
    }

    fn three_way(&self, operands: Vec<Term>, types: &[Type]) -> Term {
        match kind_of(&types[0]) {
            Kind::Int => sharing(operands, types, |vars| {
                let test =
                    |comparison| Term::Prim(Prim::Compare(Kind::Int, comparison), terms(vars));
                int(IntOp::Sub, test(Comparison::Greater), test(Comparison::Less))
            }),
            Kind::Float => self.call("Compare", "floats", operands),
            Kind::Any => {
                self.call("Compare", if is_text(&types[0]) { "strings" } else { "total" }, operands)
            }
        }
    }

    /// `__FILE__` and its kin.
    fn location(&self, name: &str, span: Span) -> Option<Term> {
        let (file, (line, start)) =
            (self.source.name_at_run_time(), self.source.line_and_column(span.start));
        let end = start + span.end - span.start;
        Some(match name {
            "loc_FILE" => Term::string(file.as_bytes()),
            "loc_LINE" => Term::int(line as i64),
            "loc_LOC" => Term::string(
                format!("File {file:?}, line {line}, characters {start}-{end}").as_bytes(),
            ),
            "loc_POS" => Term::block(
                0,
                vec![
                    Term::string(file.as_bytes()),
                    Term::int(line as i64),
                    Term::int(start as i64),
                    Term::int(end as i64),
                ],
            ),
            "loc_MODULE" => {
                let mut module = std::path::Path::new(&file)
                    .file_stem()
                    .unwrap_or_default()
                    .as_encoded_bytes()
                    .to_vec();
                module.iter_mut().take(1).for_each(u8::make_ascii_uppercase);
                Term::string(&module)
            }
            _ => return None,
        })
    }
}

fn c_function(external: &External, types: &[Type], span: Span) -> Result<Rc<CFunction>> {
    let kinds = types.iter().zip(&external.unboxed).map(|(ty, unboxed)| match ty.builtin() {
        _ if !unboxed => Ok(Kind::Any),
        Some(Builtin::Int) => Ok(Kind::Int),
        Some(Builtin::Float) => Ok(Kind::Float),
        _ => Err(Complaint::new(span, "only a float can be unboxed, and only an int untagged")),
    });
    let mut params = kinds.collect::<Result<Vec<Kind>>>()?;
    let result = params
        .pop()
        .filter(|_| !params.is_empty())
        .ok_or_else(|| Complaint::new(span, "an external must be a function"))?;
    // The first name is the bytecode interpreter's, if there are two.
    let symbol = external.symbols[1..]
        .iter()
        .find(|symbol| !["noalloc", "float"].contains(&&***symbol))
        .unwrap_or(&external.symbols[0]);
    Ok(Rc::new(CFunction { symbol: (**symbol).into(), params, result }))
}
