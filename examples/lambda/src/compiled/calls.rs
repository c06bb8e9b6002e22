//! Generates, in the text form, the calls to functions that are not known: eval/apply.
//!
//! A function's code takes its arguments and then its closure. A partial application is a function
//! like any other, which holds the function and the first arguments.

use std::ops::Range;

pub(super) const FORCE: &str = "lambda_force";
pub(super) const EVALUATE: &str = "lambda_evaluate";

/// The function that applies its last parameter, which may be a thunk, to the `count` before.
pub(super) fn apply(count: usize) -> String {
    format!("lambda_apply_{count}")
}

/// `item(n)` for each `n` in a range, each followed by a comma.
fn list(range: Range<usize>, item: impl Fn(usize) -> String) -> String {
    range.map(|n| item(n) + ", ").collect()
}

fn arguments(range: Range<usize>) -> String {
    list(range, |n| format!("x{n}"))
}

fn parameters(count: usize) -> String {
    list(0..count, |n| format!("x{n}: val"))
}

/// The rest of a call to the code of `f`.
fn code(arity: usize, args: &str) -> String {
    format!("[({}f: val) -> val](word[f], {args}f)", parameters(arity))
}

/// The support for functions of up to `greatest` parameters. `apply_data` is the symbol of the
/// closure that takes over when something else is applied.
pub(super) fn source(greatest: usize, apply_data: &str) -> String {
    let mut source = String::from(include_str!("../../lib/thunks.cmm"));
    for count in 1..=greatest {
        let (name, params, args) = (apply(count), parameters(count), arguments(0..count));
        // Makes a call that takes some of the arguments, and applies its result to the rest.
        let then = |used, call: String| match count - used {
            0 => format!("tail_call{call}"),
            left => format!("tail_call {}({}call{call})", apply(left), arguments(used..count)),
        };
        let mut arms = String::new();
        for arity in (1..=greatest).filter(|arity| *arity != count) {
            let action = if arity < count {
                then(arity, code(arity, &arguments(0..arity)))
            } else {
                let missing = arity - count;
                source += &partial(count, missing);
                let header = format!("{} << SIZE_SHIFT | FUNCTION_TAG", count + 3);
                format!(
                    "return alloc({header}, lambda_partial_{count}_{missing}, 2 * {missing} + 1, f, {args})"
                )
            };
            arms += &format!("case 2 * {arity} + 1 {{ {action} }}\n");
        }
        let exact = then(count, code(count, &args));
        let data = then(1, format!("[(val, val, val) -> val](@{apply_data}.code, f, x0, 1)"));
        source += &format!(
            "// The usual case needs no frame.
            local func {name}({params}f: val) -> val noinline {{
                if tag(f, 1) == 0 && u8[f - WORD] == FUNCTION_TAG && word[f + WORD] == 2 * {count} + 1 {{
                    {exact}
                }}
                tail_call {name}_otherwise({args}f)
            }}
            local func {name}_otherwise({params}f: val) -> val noinline {{
                if tag(f, 1) == 0 {{
                    if u8[f - WORD] == FUNCTION_TAG {{
                        switch word[f + WORD] {{ {arms} }}
                    }} else if u8[f - WORD] == FORWARD_TAG {{
                        tail_call {name}({args}val[f])
                    }} else if u8[f - WORD] == THUNK_TAG {{
                        tail_call {name}({args}{FORCE}(f))
                    }}
                }}
                {data}
            }}\n"
        );
    }
    source
}

/// The code of a partial application that holds some arguments and lacks the rest.
fn partial(held: usize, missing: usize) -> String {
    let args =
        list(0..held, |n| format!("val[partial + (3 + {n}) * WORD]")) + &arguments(0..missing);
    format!(
        "local func lambda_partial_{held}_{missing}({}partial: val) -> val {{
            let f = val[partial + 2 * WORD]
            tail_call{}
        }}\n",
        parameters(missing),
        code(held + missing, &args)
    )
}
