//! The generator's state: what is in scope, and the choices that depend on it.

use std::rc::Rc;

use crate::library::{self, Operation};
use crate::types::{Constructor, Container, Declaration, Type};

/// Whether a program's output may depend on integers having 63 bits.
#[derive(Clone, Copy, PartialEq)]
pub enum Integers {
    Wide,
    Narrow,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// Whether each use may choose the type that the parameter stands for.
    pub generic: bool,
}

impl Variable {
    pub fn new(name: &str, ty: &Type) -> Self {
        Self { name: name.into(), ty: ty.clone(), generic: false }
    }
}

pub struct Generator {
    pub random: fastrand::Rng,
    pub integers: Integers,
    pub operations: Rc<[Operation]>,
    pub declarations: Vec<Rc<Declaration>>,
    pub exceptions: Vec<Constructor>,
    /// Innermost last.
    pub variables: Vec<Variable>,
    /// Whether [`Type::Parameter`] may be used. In an expression, `witness` is then a value of it.
    pub has_parameter: bool,
    /// Forbids calls and assignments: in a guard, which OCaml does not let change the value being
    /// matched, and in a function that burns no fuel.
    pub calm: bool,
    names: usize,
}

impl Generator {
    pub fn new(seed: u64, integers: Integers) -> Self {
        let standard = |name: &str, arguments| Constructor { name: name.into(), arguments };
        Self {
            random: fastrand::Rng::with_seed(seed),
            integers,
            operations: library::operations(integers).into(),
            declarations: Vec::new(),
            exceptions: vec![
                standard("Not_found", vec![]),
                standard("Division_by_zero", vec![]),
                standard("Failure", vec![Type::String]),
            ],
            variables: Vec::new(),
            has_parameter: false,
            calm: false,
            names: 0,
        }
    }

    pub fn one_in(&mut self, n: u32) -> bool {
        self.random.u32(..n) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// Between `least` and `most` results of `make`.
    pub fn several<T>(
        &mut self,
        least: usize,
        most: usize,
        mut make: impl FnMut(&mut Self) -> T,
    ) -> Vec<T> {
        (0..self.random.usize(least..=most)).map(|_| make(self)).collect()
    }

    pub fn unique_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Local names come round again, so that some shadow others.
    pub fn local_name(&mut self) -> String {
        self.names += 1;
        format!("x{}", self.names % 17)
    }

    pub fn with<T>(&mut self, bound: &[Variable], inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variables.len();
        self.variables.extend_from_slice(bound);
        let result = inside(self);
        self.variables.truncate(outer);
        result
    }

    pub fn calmly<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.calm, true);
        let result = inside(self);
        self.calm = outer;
        result
    }

    /// A variable that is not shadowed, more likely an inner one.
    pub fn variable(&mut self) -> Option<Variable> {
        let count = self.variables.len();
        let reach = if self.one_in(3) { count } else { count.min(8) };
        let name = &self.random.choice(&self.variables[count - reach..])?.name;
        self.variables.iter().rfind(|variable| variable.name == *name).cloned()
    }

    pub fn any_type(&mut self, depth: u32) -> Type {
        use Container::{Array, Lazy, List, Option, Ref};
        match self.random.u32(..if depth == 0 { 10 } else { 20 }) {
            0 | 1 if self.has_parameter => Type::Parameter,
            0..=4 => Type::Int,
            5..=7 => Type::Float,
            8 => self.pick(&[Type::Bool, Type::String]),
            9 => self.pick(&[Type::Bool, Type::Char, Type::Unit, Type::String, Type::Bytes]),
            10 | 11 => Type::Tuple(self.several(2, 3, |this| this.any_type(depth - 1))),
            12 | 13 => self.function_type(depth - 1),
            14..=16 if !self.declarations.is_empty() => {
                let declaration = self.pick(&self.declarations.clone());
                Type::Declared(declaration, Box::new(self.comparable_type(0)))
            }
            _ => self
                .pick(&[List, List, Array, Array, Ref, Ref, Option, Lazy])
                .of(self.any_type(depth - 1)),
        }
    }

    /// Now and then with more parameters than any target has argument registers.
    pub fn function_type(&mut self, depth: u32) -> Type {
        let parameters = if self.one_in(8) {
            self.several(5, 13, |this| this.any_type(0))
        } else {
            self.several(1, 3, |this| this.any_type(depth))
        };
        Type::function(&parameters, self.any_type(depth))
    }

    pub fn comparable_type(&mut self, depth: u32) -> Type {
        loop {
            let ty = self.variable_type_or_any(depth);
            if ty.is_comparable() {
                return ty;
            }
        }
    }

    /// Types that are in scope already make for expressions that use variables.
    pub fn variable_type_or_any(&mut self, depth: u32) -> Type {
        match self.variable() {
            Some(variable) if depth > 0 && !variable.generic && self.one_in(2) => variable.ty,
            _ => self.any_type(depth),
        }
    }

    /// What the parameter must stand for to make `generic` into `wanted`, if anything does.
    pub fn instance(&mut self, generic: &Type, wanted: &Type) -> Option<Type> {
        let forced = generic.opposite_parameter(wanted).cloned();
        let argument = forced.unwrap_or_else(|| self.comparable_type(1));
        (argument.is_comparable() && generic.substitute(&argument) == *wanted).then_some(argument)
    }
}
