//! The layout of closures, and the shared functions through which unknown ones are called.
//!
//! A closure of arity 1 is `[code, 1, captured...]`. One of arity n is `[curry, n, code, captured...]`, where
//! `curry` takes one argument and remembers it. Code takes its closure after its arguments.

use std::rc::Rc;

use super::term::{
    CLOSURE_TAG, Callee, Comparison, Const, Definition, Element, Kind, Prim, Symbol, Term, Var,
    fresh_vars, terms,
};

const VALUE: Element = Element::Value(Kind::Any);

/// The fields of a closure that come before what it captures.
pub fn closure_header(code: &Symbol, arity: usize) -> Vec<Const> {
    let (code, count) = (Const::Code(code.clone()), Const::Int(arity as i64));
    if arity == 1 {
        vec![code, count]
    } else {
        vec![Const::Code(curry_symbol(arity, 0)), count, code]
    }
}

pub fn header_length(arity: usize) -> usize {
    if arity == 1 { 2 } else { 3 }
}

fn curry_symbol(arity: usize, given: usize) -> Symbol {
    format!("ml.curry.{arity}.{given}").into()
}

/// How to call a function whose parameters and result may be anything.
pub fn general_callee(symbol: Symbol, params: usize) -> Rc<Callee> {
    Rc::new(Callee { symbol, params: vec![Kind::Any; params], result: Kind::Any })
}

/// Calls the code in field `index` of a closure.
fn enter(closure: Var, index: usize, args: Vec<Term>) -> Term {
    let code = Term::Var(closure).field(index, Element::Raw);
    Term::Prim(
        Prim::CallCode,
        std::iter::once(code).chain(args).chain([Term::Var(closure)]).collect(),
    )
}

/// Applies a function of unknown arity.
pub fn apply(function: Term, args: Vec<Term>) -> Term {
    let (closure, vars) = (Var::fresh(Kind::Any), fresh_vars(args.len()));
    let call = match vars.len() {
        1 => enter(closure, 0, terms(&vars)),
        count => Term::Prim(
            Prim::Call(general_callee(format!("ml.apply.{count}").into(), count + 1)),
            terms(&[&vars[..], &[closure]].concat()),
        ),
    };
    call.with(closure, function).with_all(&vars, args)
}

/// Makes the shared function that `symbol` names, if it names one.
pub fn definition(symbol: &Symbol) -> Option<Definition> {
    let words: Vec<&str> = symbol.as_str().strip_prefix("ml.")?.split('.').collect();
    let closure = Var::fresh(Kind::Any);
    let (mut params, body) = match words[..] {
        ["apply", count] => apply_body(closure, count.parse().ok()?),
        ["curry", arity, given] => curry_body(closure, arity.parse().ok()?, given.parse().ok()?),
        _ => return None,
    };
    params.push(closure);
    Some(Definition::Function {
        callee: general_callee(symbol.clone(), params.len()),
        params,
        body,
        runs_once: false,
    })
}

/// Passes all the arguments at once if the arity is right, and otherwise one at a time.
fn apply_body(closure: Var, count: usize) -> (Vec<Var>, Term) {
    let args = fresh_vars(count);
    let arity = Term::Var(closure).field(1, Element::Value(Kind::Int));
    let one_by_one = args
        .iter()
        .fold(Term::Var(closure), |function, &arg| apply(function, vec![Term::Var(arg)]));
    let body = arity
        .compare(Kind::Int, Comparison::Equal, Term::int(count as i64))
        .choose(enter(closure, 2, terms(&args)), one_by_one);
    (args, body)
}

/// Takes the next argument of a function that has `given` already. They wait in a chain of closures
/// `[code, 1, argument, earlier closure]`.
fn curry_body(closure: Var, arity: usize, given: usize) -> (Vec<Var>, Term) {
    let arg = Var::fresh(Kind::Any);
    if given + 1 < arity {
        let header =
            closure_header(&curry_symbol(arity, given + 1), 1).into_iter().map(Term::Const);
        return (
            vec![arg],
            Term::block(CLOSURE_TAG, header.chain(terms(&[arg, closure])).collect()),
        );
    }
    let chain = [fresh_vars(given), vec![closure]].concat();
    let args = chain[1..]
        .iter()
        .map(|&link| Term::Var(link).field(2, VALUE))
        .chain([Term::Var(arg)])
        .collect();
    let links = chain[1..].iter().map(|&link| Term::Var(link).field(3, VALUE)).collect();
    (vec![arg], enter(chain[0], 2, args).with_all(&chain[..given], links))
}
