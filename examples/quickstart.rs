//! Builds a function, compiles it into memory and calls it.
#![allow(unsafe_code)]

use tamarack::ir::{Cond, Module, Signature, Type::I64};
use tamarack::{Compiler, isa, output::Jit};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let target = isa::host()?;
    let mut module = Module::new(target.word());

    // gcd(a, b) = if b == 0 then a else gcd(b, a % b), which runs in constant stack.
    let mut b = module.builder("gcd", Signature::c(&[I64, I64], &[I64]));
    let (gcd, x, y) = (b.func().callee(), b.param(0), b.param(1));
    let done = b.compare(Cond::Eq, y, 0);
    b.if_then(done, |b| b.ret(&[x]));
    let remainder = b.urem(x, y);
    b.tail_call(&gcd, &[y, remainder]);
    module.add_function(b.finish()?)?;

    let mut compiler = Compiler::new(&target, target.bare_abi())?;
    compiler.options.listing = true;
    let object = compiler.compile(module)?;
    println!("{}", object.listing());

    let mut jit = Jit::new(target.machine())?;
    jit.load(&object)?;
    // SAFETY: this is the signature that `gcd` was built with, and `jit` outlives the call.
    let gcd: extern "C" fn(u64, u64) -> u64 = unsafe { jit.function("gcd") }.ok_or("no gcd")?;
    println!("gcd(1071, 462) = {}", gcd(1071, 462));
    Ok(())
}
