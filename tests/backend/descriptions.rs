//! A runtime-ABI description that cannot work is refused before any code is compiled.

use crate::x86_64;
use tamarack::abi::{Place, Polls, RuntimeAbi, State};
use tamarack::backend::AbiError;
use tamarack::isa::x86_64::registers::{R14, R15, RAX, RBX, RSP};
use tamarack::{CompileError, Compiler};

fn refusal(change: impl FnOnce(&mut RuntimeAbi)) -> AbiError {
    let mut abi = x86_64().reference_abi();
    change(&mut abi);
    match Compiler::new(&x86_64(), abi).err() {
        Some(CompileError::Abi(error)) => error,
        other => panic!("expected a refusal of the description, but got {other:?}"),
    }
}

fn pin(abi: &mut RuntimeAbi, reg: tamarack::abi::Reg) {
    abi.state.push((State::User(0), Place::Register(reg)));
}

#[test]
fn registers_must_be_free_for_their_roles() {
    assert_eq!(refusal(|abi| pin(abi, RSP)), AbiError::NotPinnable(RSP));
    assert_eq!(refusal(|abi| pin(abi, R15)), AbiError::Repeated(R15));
    assert_eq!(refusal(|abi| pin(abi, RBX)), AbiError::NotAllocatable(RBX, "an argument"));
    assert_eq!(refusal(|abi| abi.managed.int_results.push(RAX)), AbiError::Repeated(RAX));
    assert_eq!(
        refusal(|abi| abi.raises.as_mut().unwrap().register = R14),
        AbiError::NotAllocatable(R14, "the exception")
    );
}

#[test]
fn each_service_needs_its_variables() {
    for state in [State::AllocPointer, State::AllocLimit, State::Handler, State::StackLimit] {
        let error = refusal(|abi| abi.state.retain(|(name, _)| *name != state));
        assert_eq!(error, AbiError::MissingState(state));
    }
    let error = refusal(|abi| (abi.allocation, abi.polls) = (None, Polls::InLoops));
    assert!(error.to_string().contains("polls"), "{error}");
}

#[test]
fn symbols_must_suit_an_object_file() {
    let error = refusal(|abi| abi.stack_overflow = Some(String::new()));
    assert_eq!(error, AbiError::BadSymbol("".into()));
}
