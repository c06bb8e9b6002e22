//! Wrappers for C calls under [`ForeignCalls::Hooks`].
//!
//! A stack walk must start from the managed caller's return address and stack pointer. A managed
//! wrapper can ask for both, so no ISA needs a trampoline, and all calls with one signature share it.

use super::Environment;
use crate::abi::ForeignCalls;
use crate::ir::{
    Callee, Conv, FrameQuery, Function, Inline, Linkage, Module, Signature, Type, Values,
};
use rustc_hash::FxHashMap;

/// For the signature of each C call, the function that takes its callee and arguments.
pub(crate) type Wrappers = FxHashMap<Signature, Callee>;

/// Whether such a call from such a function leaves managed code in a way that the runtime must see.
pub(crate) fn is_transition(caller: &Signature, callee: &Signature) -> bool {
    callee.conv == Conv::C && !callee.nogc && caller.conv != Conv::C
}

/// Adds to `module` the wrappers that its functions may need.
pub(crate) fn add_wrappers(env: &Environment, module: &mut Module) -> Wrappers {
    let mut wrappers = Wrappers::default();
    let ForeignCalls::Hooks { leave, resume } = &env.abi.foreign_calls else { return wrappers };
    let mut names = (0..).map(|number| format!("tamarack.call_c.{number}"));
    let mut made = Vec::new();
    for func in module.functions() {
        for callee in func.signatures().values() {
            if is_transition(func.signature(), callee) && !wrappers.contains_key(callee) {
                let name = names.find(|name| module.definition(name).is_none());
                let wrapper =
                    wrap(module, &name.expect("numbers do not run out"), callee, leave, resume);
                wrappers.insert(callee.clone(), wrapper.callee());
                made.push(wrapper);
            }
        }
    }
    for wrapper in made {
        module.add_function(wrapper).expect("its name is fresh, and the hooks' names are valid");
    }
    wrappers
}

fn wrap(module: &Module, name: &str, callee: &Signature, leave: &str, resume: &str) -> Function {
    let params: Vec<_> = std::iter::once(Type::Word).chain(callee.param_types()).collect();
    let results: Vec<_> = callee.result_types().collect();
    let mut b = module.builder(name, Signature::new(&params, &results));
    b.set_linkage(Linkage::Local);
    b.set_inline(Inline::Never);
    let caller = [b.frame(FrameQuery::ReturnAddress), b.frame(FrameQuery::CallerStack)];
    b.call(&Callee::new(leave, Signature::new(&[Type::Word; 2], &[]).nogc()), &caller);
    // The walk skips this frame, so the call needs no safepoint.
    let values: Values = b.block_params(b.func().entry()).into();
    let results = b.call_indirect(&callee.clone().nogc(), values[0], &values[1..]);
    b.call(&Callee::new(resume, Signature::default().nogc()), &[]);
    b.ret(&results);
    b.finish().expect("a wrapper is one straight block")
}
