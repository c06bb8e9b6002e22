//! A target and a runtime-ABI description, checked against each other.

use super::{Architecture, Facts, windows};
use crate::abi::{
    Convention, Direction, ForeignCalls, Place, Polls, Raise, Reg, RegClass, RegSet, Resume,
    RuntimeAbi, State,
};
use crate::ir::{Cfg, Cond, Conv, Function, Symbol, Type, WordSize};
use std::sync::Arc;

/// All that stays the same from one function to the next.
#[derive(Clone)]
pub struct Environment {
    pub(crate) architecture: Arc<dyn Architecture>,
    /// The target's facts.
    pub facts: Facts,
    /// The runtime's description.
    pub abi: RuntimeAbi,
    /// The target's word size.
    pub word: WordSize,
    /// The registers that the allocator uses.
    pub allocatable: RegSet,
    /// How to allocate and poll, if the runtime has a heap.
    pub heap: Option<Heap>,
    /// Whether it is for functions that use [register windows](super::Windows).
    pub windowed: bool,
    variables: Vec<(State, Variable)>,
    /// The one for such functions, if the target has them.
    for_windowed: Option<Box<Environment>>,
}

/// A [`Place`], with its symbol ready for relocations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Variable {
    /// In a pinned register.
    Register(Reg),
    /// At an offset from a pinned register.
    Memory(Reg, i32),
    /// At an offset from a symbol.
    Symbol(Symbol, i32),
}

/// What an ISA needs for allocations and polls.
#[derive(Clone, Debug)]
pub struct Heap {
    /// The allocation pointer.
    pub pointer: Variable,
    /// Its limit.
    pub limit: Variable,
    /// The way the pointer moves.
    pub direction: Direction,
    /// What follows the slow path.
    pub resume: Resume,
    /// The registers that the slow path destroys.
    pub clobbers: RegSet,
    pub(crate) slow_path: Symbol,
}

impl Heap {
    /// What allocating this many bytes adds to the pointer.
    pub fn step(&self, bytes: u32) -> i32 {
        if self.direction == Direction::Down { -(bytes as i32) } else { bytes as i32 }
    }

    /// How the moved pointer compares with the limit if an allocation must take the slow path.
    pub fn exhausted(&self) -> Cond {
        if self.direction == Direction::Down { Cond::ULt } else { Cond::UGt }
    }

    /// How the pointer compares with the limit if a poll must take the slow path.
    pub fn interrupted(&self) -> Cond {
        self.exhausted().swapped().negated()
    }
}

/// Why a runtime-ABI description does not suit a target.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum AbiError {
    #[error("the runtime ABI pins {0:?}, which this target cannot set aside")]
    NotPinnable(Reg),
    #[error("the runtime ABI uses {0:?} for {1}, but it is pinned, reserved or of the wrong class")]
    NotAllocatable(Reg, &'static str),
    #[error("the runtime ABI uses {0:?} twice")]
    Repeated(Reg),
    #[error("the runtime ABI needs a place for {0:?}")]
    MissingState(State),
    #[error("the runtime ABI has two places for {0:?}")]
    RepeatedState(State),
    #[error("the runtime ABI names the symbol {0}, which is empty or has a NUL character")]
    BadSymbol(Symbol),
    #[error("the runtime ABI {0}")]
    Unworkable(&'static str),
}

/// The most registers that one selected instruction may need.
const FEWEST_REGISTERS: u32 = 5;

impl Environment {
    pub(crate) fn new(
        architecture: Arc<dyn Architecture>,
        abi: RuntimeAbi,
    ) -> Result<Environment, AbiError> {
        let facts = architecture.facts();
        let variable = |place: &Place| match place {
            Place::Register(reg) => Variable::Register(*reg),
            Place::Memory { base, offset } => Variable::Memory(*base, *offset),
            Place::Symbol { name, offset } => Variable::Symbol(name.as_str().into(), *offset),
        };
        let mut env = Environment {
            word: architecture.machine().word(),
            allocatable: facts.allocatable - abi.pinned(),
            variables: abi.state.iter().map(|(state, place)| (*state, variable(place))).collect(),
            heap: None,
            windowed: false,
            for_windowed: None,
            architecture,
            facts,
            abi,
        };
        if let Some(allocation) = &env.abi.allocation {
            env.heap = Some(Heap {
                pointer: env.required(State::AllocPointer)?.clone(),
                limit: env.required(State::AllocLimit)?.clone(),
                direction: allocation.direction,
                resume: allocation.resume,
                clobbers: allocation.slow_path.clobbers,
                slow_path: allocation.slow_path.symbol.as_str().into(),
            });
        }
        env.check_registers()?;
        env.check_services()?;
        env.for_windowed = env.facts.c.windows.as_ref().map(|windows| {
            Box::new(Environment {
                allocatable: windows.allocatable,
                windowed: true,
                ..env.clone()
            })
        });
        Ok(env)
    }

    /// The environment that a function is compiled in.
    pub(crate) fn of(&self, func: &Function, cfg: &Cfg) -> &Environment {
        self.for_windowed.as_deref().filter(|_| windows::suit(self, func, cfg)).unwrap_or(self)
    }

    /// The heap, for an allocation or poll.
    ///
    /// # Panics
    ///
    /// If there is none. Legalisation refuses those operations then.
    pub fn heap(&self) -> &Heap {
        self.heap.as_ref().expect("legalisation found a heap in the ABI")
    }

    /// Where a runtime variable lives.
    pub fn variable(&self, state: State) -> Option<&Variable> {
        self.variables.iter().find(|(name, _)| *name == state).map(|(_, variable)| variable)
    }

    /// The definition of a convention.
    pub fn convention(&self, conv: Conv) -> Option<&Convention> {
        match conv {
            Conv::Managed => Some(&self.abi.managed),
            Conv::C => Some(&self.facts.c.convention),
            Conv::Preserving => Some(&self.abi.preserving),
            Conv::Custom(index) => self.abi.custom.get(usize::from(index)),
        }
    }

    /// C's convention, as a caller sees it.
    pub(crate) fn c_call(&self) -> &Convention {
        match &self.facts.c.windows {
            Some(windows) if self.windowed => &windows.from_windowed,
            Some(windows) => &windows.from_flat,
            None => &self.facts.c.convention,
        }
    }

    /// The class of register that holds a type.
    #[inline]
    pub fn class(&self, ty: Type) -> RegClass {
        let fits = ty.is_float() && ty.bytes(self.word) <= self.facts.float_bytes;
        if fits { RegClass::Float } else { RegClass::Int }
    }

    /// The registers that `saved_registers` covers in the `preserving` convention.
    pub(crate) fn slow_path_registers(&self) -> RegSet {
        (self.abi.preserving.preserved & self.allocatable).in_class(RegClass::Int)
    }

    fn required(&self, state: State) -> Result<&Variable, AbiError> {
        self.variable(state).ok_or(AbiError::MissingState(state))
    }

    fn check_registers(&self) -> Result<(), AbiError> {
        if let Some(reg) = (self.abi.pinned() - self.facts.pinnable).iter().next() {
            return Err(AbiError::NotPinnable(reg));
        }
        if self.allocatable.in_class(RegClass::Int).len() < FEWEST_REGISTERS {
            return Err(AbiError::Unworkable("leaves too few registers to allocate"));
        }
        for (index, (state, place)) in self.abi.state.iter().enumerate() {
            for (earlier_state, earlier_place) in &self.abi.state[..index] {
                match place {
                    _ if earlier_state == state => return Err(AbiError::RepeatedState(*state)),
                    Place::Register(reg) if earlier_place == place => {
                        return Err(AbiError::Repeated(*reg));
                    }
                    _ => {}
                }
            }
        }
        let conventions = [&self.abi.managed, &self.abi.preserving].into_iter();
        for convention in conventions.chain(&self.abi.custom) {
            self.check_list(&convention.int_args, RegClass::Int, "an argument")?;
            self.check_list(&convention.float_args, RegClass::Float, "an argument")?;
            self.check_list(&convention.int_results, RegClass::Int, "a result")?;
            self.check_list(&convention.float_results, RegClass::Float, "a result")?;
            let args = RegSet::of(&convention.int_args);
            if (self.allocatable.in_class(RegClass::Int) - args).is_empty() {
                return Err(AbiError::Unworkable("leaves no register for an indirect callee"));
            }
        }
        Ok(())
    }

    fn check_list(
        &self,
        regs: &[Reg],
        class: RegClass,
        role: &'static str,
    ) -> Result<(), AbiError> {
        regs.iter().enumerate().try_for_each(|(index, &reg)| match reg {
            _ if !self.allocatable.in_class(class).contains(reg) => {
                Err(AbiError::NotAllocatable(reg, role))
            }
            _ if regs[..index].contains(&reg) => Err(AbiError::Repeated(reg)),
            _ => Ok(()),
        })
    }

    fn check_services(&self) -> Result<(), AbiError> {
        let abi = &self.abi;
        let mut symbols: Vec<&String> = abi.stack_overflow.iter().collect();
        if abi.stack_overflow.is_some() {
            self.required(State::StackLimit)?;
        }
        if let Some(allocation) = &abi.allocation {
            symbols.push(&allocation.slow_path.symbol);
            if allocation.max_bytes > 1 << 18 || allocation.value_offset.unsigned_abs() > 1 << 18 {
                return Err(AbiError::Unworkable("has an allocation size or offset over 256 KiB"));
            }
            if (self.allocatable.in_class(RegClass::Int) - allocation.slow_path.clobbers).len() < 2
            {
                return Err(AbiError::Unworkable("has a slow path that keeps too few registers"));
            }
        } else if abi.polls == Polls::InLoops {
            return Err(AbiError::Unworkable(
                "polls, but has no allocation slow path to poll with",
            ));
        }
        symbols.extend(abi.write_barrier.iter().map(|barrier| &barrier.symbol));
        if let Some(raises) = &abi.raises {
            self.required(State::Handler)?;
            self.check_list(&[raises.register], RegClass::Int, "the exception")?;
            for raise in [&raises.raise, &raises.reraise, &raises.untraced] {
                if let Raise::Stub { symbol, clear } = raise {
                    symbols.push(symbol);
                    clear.map(|state| self.required(state)).transpose()?;
                }
            }
        }
        match &abi.foreign_calls {
            ForeignCalls::Direct => {}
            ForeignCalls::Hooks { leave, resume } => symbols.extend([leave, resume]),
            ForeignCalls::Trampoline { symbol, callee, reload } => {
                symbols.push(symbol);
                let args = [&self.c_call().int_args[..], &[*callee]].concat();
                self.check_list(&args, RegClass::Int, "a C call")?;
                for &(to, from) in reload {
                    self.required(to).and(self.required(from))?;
                }
            }
        }
        symbols.extend(abi.state.iter().filter_map(|(_, place)| match place {
            Place::Symbol { name, .. } => Some(name),
            _ => None,
        }));
        let mut symbols = symbols.into_iter().map(|name| Symbol::from(name.as_str()));
        symbols
            .find(|symbol| !symbol.is_valid())
            .map_or(Ok(()), |bad| Err(AbiError::BadSymbol(bad)))
    }
}
