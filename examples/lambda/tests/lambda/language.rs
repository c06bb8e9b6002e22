//! What programs compute, on the host.

use crate::{STRATEGIES, lambda, prints, prints_as_noted};

#[test]
fn values() {
    prints_as_noted(&["run", "--opt", "fast"], include_str!("values.lam"));
}

#[test]
fn values_under_stress() {
    prints_as_noted(&["run", "--gc-stress"], &include_str!("values.lam").replace('\n', "\r\n"));
}

#[test]
fn arithmetic_agrees_with_128_bit_integers() {
    let mut random = fastrand::Rng::with_seed(8);
    let mut number = |bits: u32| match random.u8(..4) {
        0 => (1u128 << [30, 62][random.usize(..2)]) - 2 + random.u128(..4),
        1 => 10u128.pow(random.u32(..bits / 4)) - random.u128(..2),
        _ => random.u128(..) >> (128 - random.u32(1..bits)),
    };
    let (mut pairs, mut expected) = (Vec::new(), Vec::new());
    for _ in 0..200 {
        let (a, b, c) = (number(64), number(64), number(127));
        pairs.push(format!("[{a}, {b}, {c}]"));
        let (quotient, remainder) = (c.checked_div(b).unwrap_or(0), c.checked_rem(b).unwrap_or(c));
        let order = u128::from(a < b) + 2 * u128::from(a <= c) + 4 * u128::from(a == b);
        expected.push([
            a + c,
            a.saturating_sub(b),
            c.saturating_sub(a),
            a * b,
            quotient,
            remainder,
            order,
        ]);
    }
    let source = format!(
        "f a b c = [a + c, a - b, c - a, a * b, c / b, c % b, if (a < b) 1 0 + if (a <= c) 2 0 + if (a == b) 4 0]
map (\\xs. f (head xs) (head (drop 1 xs)) (head (drop 2 xs))) [{}]",
        pairs.join(", ")
    );
    prints(&["run", "--opt", "fast"], &source, &format!("{expected:?}\n"));
}

#[test]
fn nothing_leaks_through_thunks_or_top_level_definitions() {
    let source = "
naturals = from 0
evens = filter even naturals
last xs = case xs { Cons x rest -> case rest { Nil -> x; _ -> last rest } }
count n = let rec loop m = if (m == 0) n (loop (m - 1)) in loop n + loop 1
last (take 50000 evens)  --> 99998
count 100000             --> 200000";
    prints_as_noted(&["run", "--opt", "fast", "--heap", "256K", "--stack", "64K"], source);
}

#[test]
fn a_type_may_have_more_constructors_than_there_are_tags() {
    let names: Vec<String> = (0..260).map(|n| format!("C{n}")).collect();
    let source = format!(
        "data T = {} | Wide{}\nf t = case t {{ C259 -> 1; C0 -> 2; _ -> 3 }}\n\
         wide x = Wide{}\nsum (map f [{}, wide 0])  --> 780",
        names.join(" | "),
        " x".repeat(260),
        " x".repeat(260),
        names.join(", "),
    );
    prints_as_noted(&["run", "--opt", "fast"], &source);
}

#[test]
fn failures_at_run_time_are_clear() {
    let cases = [
        ("main = let rec x = x + 1 in Done (seq x 0)", "a value depends on itself"),
        ("f xs = seq xs (f (Cons xs xs))\nmain = f Nil", "the heap is exhausted"),
        ("f n = case f n { Nil -> n }\nmain = f Nil", "the stack is exhausted"),
        ("main = head Nil", "a case in `head` has no arm for its value"),
        ("main = Nil 1", "what is applied is not a function"),
        ("main = error \"no\"", "no"),
        ("pin = 256\nmain = gpioWrite pin True Done", "argument 1 of `gpioWrite` must be u8"),
        ("main = gpioWrite 1 True", "`gpioWrite` takes 2 arguments and a resumption"),
    ];
    for (source, message) in cases {
        for strategy in STRATEGIES {
            let args =
                ["run", "--opt", "fast", "--heap", "1M", "--stack", "8K", "--strategy", strategy];
            let output = lambda(&args, source);
            let errors = String::from_utf8_lossy(&output.stderr);
            assert_eq!(
                (output.status.code(), &*errors),
                (Some(2), &*format!("error: {message}\n"))
            );
        }
    }
}
