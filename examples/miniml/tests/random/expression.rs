//! Expressions of a given type. Each is closed by its own brackets, so any can stand anywhere.

use crate::library::Operation;
use crate::scope::{Generator, Integers, Variable};
use crate::types::{Constructor, Container, Shape, Type, construct};

/// One way to get from a value to a part of it, or to its result.
enum Step {
    Apply(Type),
    Field(String),
    Index,
    Through(&'static str),
}

impl Generator {
    pub fn expression(&mut self, ty: &Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            let variable = if self.one_in(5) { None } else { self.calmly(|this| this.path(ty, 0)) };
            return variable.unwrap_or_else(|| self.value(ty, 0));
        };
        let chosen = match self.random.u32(..32) {
            0..=6 => self.path(ty, depth),
            7..=13 => self.operation(ty, depth),
            14..=16 => None,
            17..=19 => Some(self.binding(ty, depth)),
            20 if !self.calm => Some(self.accumulator(ty, depth)),
            21 if !self.calm => {
                let (definition, bound) = self.recursive_functions(depth);
                let body = self.with(&bound, |this| this.call_first(&bound[0], ty, depth));
                Some(format!("({definition} in\n{body})"))
            }
            20..=24 => {
                Some(format!("({};\n{})", self.statement(depth), self.expression(ty, depth)))
            }
            25 | 26 => {
                let [test, yes, no] = [&Type::Bool, ty, ty].map(|ty| self.expression(ty, depth));
                Some(format!("(if {test}\nthen {yes}\nelse {no})"))
            }
            27..=29 => Some(self.matching(ty, depth)),
            30 => {
                let body = self.risky(ty, depth);
                Some(format!("(try {body} with{})", self.cases("", &Type::Exn, ty, depth / 2)))
            }
            _ => self.variable().map(|variable| self.call_first(&variable, ty, depth)),
        };
        chosen.unwrap_or_else(|| self.value(ty, depth))
    }

    fn expressions(&mut self, types: &[Type], depth: u32) -> Vec<String> {
        // Long lists get shallow items.
        let depth = if types.len() > 3 { depth.min(1) } else { depth };
        types.iter().map(|ty| self.expression(ty, depth)).collect()
    }

    /// An expression that builds a value of `ty`. At depth 0 it calls nothing.
    pub fn value(&mut self, ty: &Type, depth: u32) -> String {
        match ty {
            Type::Parameter => "witness".into(),
            // These are no literals, and so no patterns: OCaml 4.13 gets some matches on them wrong.
            Type::Int if self.integers == Integers::Wide && self.one_in(20) => {
                self.pick(&["max_int", "min_int"]).into()
            }
            Type::Float if self.one_in(20) => self.pick(&["nan", "infinity", "max_float"]).into(),
            Type::Bytes => format!("(Bytes.of_string {})", self.expression(&Type::String, depth)),
            Type::Exn => self.constructed(ty, &self.exceptions.clone(), depth),
            Type::Tuple(items) => construct("", &self.expressions(items, depth)),
            Type::Function(..) => self.function(ty, depth),
            Type::Of(container, element) => self.container(*container, element, depth),
            Type::Declared(declaration, _) => match &declaration.shape {
                Shape::Variant(all) if depth == 0 && self.one_in(3) => {
                    self.constructed(ty, &all[..1], depth)
                }
                Shape::Variant(all) => self.constructed(ty, all, depth),
                Shape::Record(fields) => {
                    let mut given: Vec<_> = fields.iter().collect();
                    self.random.shuffle(&mut given);
                    let mut text = String::from("{ ");
                    if depth > 0 && self.one_in(3) {
                        given.truncate(2);
                        text += &format!("({} : {ty}) with ", self.expression(ty, depth));
                    }
                    let types: Vec<_> = given.iter().map(|field| ty.member(&field.ty)).collect();
                    for (field, value) in given.iter().zip(self.expressions(&types, depth)) {
                        text += &format!("{} = {value}; ", field.name);
                    }
                    text + "}"
                }
            },
            _ => self.literal(ty).expect("the other types have literals"),
        }
    }

    fn constructed(&mut self, ty: &Type, constructors: &[Constructor], depth: u32) -> String {
        let Constructor { name, arguments } = self.pick(constructors);
        let types: Vec<_> = arguments.iter().map(|argument| ty.member(argument)).collect();
        construct(&name, &self.expressions(&types, depth))
    }

    fn container(&mut self, container: Container, element: &Type, depth: u32) -> String {
        let mut items = |least, most| {
            self.several(least, most, |this| this.expression(element, depth)).join("; ")
        };
        match container {
            Container::List => format!("[{}]", items(0, 3)),
            Container::Array => format!("[|{}|]", items(2, 3)),
            Container::Ref => format!("(ref {})", items(1, 1)),
            Container::Option => match items(0, 1).as_str() {
                "" => "None".into(),
                item => format!("(Some {item})"),
            },
            Container::Lazy => format!("(lazy {})", self.fuelled(element, depth)),
        }
    }

    /// A function of `ty` that takes some or all of its arguments at once.
    pub fn function(&mut self, ty: &Type, depth: u32) -> String {
        let (mut parameters, mut bound, mut result) = (Vec::new(), Vec::new(), ty);
        while let Type::Function(parameter, rest) = result {
            if !parameters.is_empty() && self.one_in(8) {
                break;
            }
            if depth > 0 && self.one_in(10) {
                let cases = self.calmly(|this| {
                    this.with(&bound, |this| this.cases("", parameter, rest, depth - 1))
                });
                let prefix: String = parameters.iter().map(|p| format!("fun {p} -> ")).collect();
                return format!("({prefix}function{cases})");
            }
            let (pattern, variables) = self.pattern(parameter, false);
            parameters.push(pattern);
            bound.extend(variables);
            result = rest;
        }
        let body = self.with(&bound, |this| this.fuelled(result, depth));
        format!("(fun {} ->\n{body})", parameters.join(" "))
    }

    /// The body of a function or a suspension: either it burns fuel, or it calls nothing.
    fn fuelled(&mut self, ty: &Type, depth: u32) -> String {
        if depth == 0 || self.calm || self.one_in(5) {
            return self.calmly(|this| this.expression(ty, depth));
        }
        format!(
            "(if spent () then {} else\n{})",
            self.expression(ty, 0),
            self.expression(ty, depth)
        )
    }

    /// `let rec` with up to three functions of one result type, which may end in calls to each other.
    pub fn recursive_functions(&mut self, depth: u32) -> (String, Vec<Variable>) {
        let result = self.any_type(1);
        let signatures = self.several(1, 3, |this| {
            let most = if this.one_in(3) { 13 } else { 3 };
            (this.unique_name("f"), this.several(1, most, |this| this.any_type(0)))
        });
        let variable = |(name, types): &(String, Vec<Type>)| {
            Variable::new(name, &Type::function(types, result.clone()))
        };
        let bound: Vec<_> = signatures.iter().map(variable).collect();
        let define = |this: &mut Self, (name, types): &(String, Vec<Type>)| {
            let (patterns, parameters): (Vec<_>, Vec<_>) =
                types.iter().map(|ty| this.pattern(ty, false)).unzip();
            let (callee, types) = this.pick(&signatures);
            this.with(&parameters.concat(), |this| {
                let (test, last) = (this.expression(&Type::Bool, 1), this.fuelled(&result, depth));
                let (effect, arguments) = (this.statement(1), this.expressions(&types, 2).join(" "));
                format!(
                    "{name} {} : {result} =\nif spent () || (!fuel land 3 = 0 && {test}) then {last}\n\
                     else begin {effect}; {callee} {arguments} end",
                    patterns.join(" ")
                )
            })
        };
        let definitions: Vec<_> =
            self.with(&bound, |this| signatures.iter().map(|each| define(this, each)).collect());
        (format!("let rec {}", definitions.join("\nand ")), bound)
    }

    /// Applies `variable` to all or some of its arguments, if it takes any. Gives the text and its type.
    pub fn call(&mut self, variable: &Variable, depth: u32) -> (String, Type) {
        let mut ty = variable.ty.clone();
        if variable.generic {
            ty = ty.substitute(&self.comparable_type(1));
        }
        let mut arguments = Vec::new();
        while let Type::Function(parameter, result) = ty.clone() {
            if self.calm || (!arguments.is_empty() && self.one_in(12)) {
                break;
            }
            arguments.push(*parameter);
            ty = *result;
        }
        (format!("({} {})", variable.name, self.expressions(&arguments, depth).join(" ")), ty)
    }

    /// An expression of `ty` that starts by calling `variable` and printing the result.
    fn call_first(&mut self, variable: &Variable, ty: &Type, depth: u32) -> String {
        let (call, result) = self.call(variable, depth);
        let name = self.local_name();
        let body = self.with(&[Variable::new(&name, &result)], |this| this.expression(ty, depth));
        format!("(let {name} = {call} in {} {name};\n{body})", result.printer())
    }

    /// Reaches a value of `wanted` from some variable.
    fn path(&mut self, wanted: &Type, depth: u32) -> Option<String> {
        let (mut text, steps) = (0..12).find_map(|_| {
            let Variable { name, mut ty, generic } = self.variable()?;
            if generic {
                let mut result = &ty;
                while let Type::Function(_, rest) = result {
                    result = rest;
                }
                ty = ty.substitute(&self.instance(result, wanted)?);
            }
            Some((name, self.steps(ty, wanted)?))
        })?;
        let depth = if steps.len() > 3 { depth.min(1) } else { depth };
        let mut applied = false;
        for step in steps {
            // Mostly `(f a b)`, but sometimes `((f a) b)`.
            let extends_call = applied && !self.one_in(6);
            applied = matches!(step, Step::Apply(_));
            text = match step {
                Step::Apply(ty) if extends_call => {
                    format!("{} {})", &text[..text.len() - 1], self.expression(&ty, depth))
                }
                Step::Apply(ty) => format!("({text} {})", self.expression(&ty, depth)),
                Step::Field(name) => format!("({text}.{name})"),
                Step::Index => format!("({text}.({} land 1))", self.expression(&Type::Int, depth)),
                Step::Through(function) => format!("({function} {text})"),
            };
        }
        Some(text)
    }

    /// Walks into `ty` at random, and succeeds if that meets `wanted`.
    fn steps(&mut self, mut ty: Type, wanted: &Type) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        while ty != *wanted {
            let (step, inner) = match &ty {
                Type::Function(parameter, result) if !self.calm => {
                    (Step::Apply((**parameter).clone()), (**result).clone())
                }
                Type::Of(container, inner) => {
                    let step = match container {
                        Container::Ref => Step::Through("!"),
                        // An index is an expression too, so most walks must stop short of one.
                        Container::Array if !self.calm || self.one_in(4) => Step::Index,
                        Container::Lazy if !self.calm => Step::Through("Lazy.force"),
                        _ => return None,
                    };
                    (step, (**inner).clone())
                }
                Type::Tuple(pair) if pair.len() == 2 => {
                    let side = self.random.usize(..2);
                    (Step::Through(["fst", "snd"][side]), pair[side].clone())
                }
                Type::Declared(declaration, _) => {
                    let Shape::Record(fields) = &declaration.shape else { return None };
                    let field = self.random.choice(fields)?;
                    (Step::Field(field.name.clone()), ty.member(&field.ty))
                }
                _ => return None,
            };
            steps.push(step);
            ty = inner;
        }
        Some(steps)
    }

    fn operation(&mut self, wanted: &Type, depth: u32) -> Option<String> {
        let operations = self.operations.clone();
        let (Operation { template, operands, .. }, argument) = (0..200).find_map(|_| {
            let operation = self.random.choice(operations.iter())?;
            let allowed = !self.calm || operation.is_calm();
            Some((operation, self.instance(&operation.result, wanted).filter(|_| allowed)?))
        })?;
        let types: Vec<_> = operands.iter().map(|ty| ty.substitute(&argument)).collect();
        let operands = self.expressions(&types, depth).into_iter().chain([String::new()]);
        let text: String =
            template.split('$').zip(operands).map(|(a, b)| format!("{a}{b}")).collect();
        Some(format!("({text})"))
    }

    fn binding(&mut self, ty: &Type, depth: u32) -> String {
        let types = self.several(1, 2, |this| this.any_type(2));
        let (patterns, bound): (Vec<_>, Vec<_>) =
            types.iter().map(|ty| self.pattern(ty, false)).unzip();
        let values = self.expressions(&types, depth);
        let bindings: Vec<_> =
            patterns.iter().zip(values).map(|(p, e)| format!("{p} = {e}")).collect();
        let body = self.with(&bound.concat(), |this| this.expression(ty, depth));
        format!("(let {} in\n{body})", bindings.join("\nand "))
    }

    /// A local reference, which a loop updates inside a handler.
    fn accumulator(&mut self, ty: &Type, depth: u32) -> String {
        let (name, start) = (self.unique_name("r"), self.expression(ty, depth / 2));
        // Known only by its contents, the reference does not escape unless a closure captures it.
        let contents = Variable::new(&format!("(!{name})"), ty);
        let updates = self.with(&[contents], |this| {
            this.looping(depth, |this| format!("{name} := {}", this.risky(ty, depth)))
        });
        format!("(let {name} = ref {start} in\n(try {updates} with e -> show_exn e); !{name})")
    }

    /// An expression that may well raise.
    fn risky(&mut self, ty: &Type, depth: u32) -> String {
        let (test, error) = (self.expression(&Type::Bool, 1), self.value(&Type::Exn, 1));
        match self.random.u32(..3) {
            0 => format!("(if {test} then raise {error} else {})", self.expression(ty, depth)),
            1 => format!(
                "(let v = {} in if {test} then raise {error}; v)",
                self.expression(ty, depth)
            ),
            _ => self.expression(ty, depth),
        }
    }

    fn matching(&mut self, ty: &Type, depth: u32) -> String {
        let subject = if self.one_in(3) {
            Type::Tuple(self.several(2, 3, |this| this.variable_type_or_any(1)))
        } else {
            self.variable_type_or_any(2)
        };
        let cases = self.cases("", &subject, ty, depth.saturating_sub(1));
        if self.one_in(5) {
            let handlers = self.cases("exception ", &Type::Exn, ty, depth / 2);
            format!("(match {} with{cases}{handlers})", self.risky(&subject, depth))
        } else {
            format!("(match {} with{cases})", self.expression(&subject, depth))
        }
    }

    fn looping(&mut self, depth: u32, body: impl FnOnce(&mut Self) -> String) -> String {
        if self.one_in(3) {
            let test = self.expression(&Type::Bool, depth.min(2));
            return format!(
                "(while not (spent ()) && !fuel land 7 > 0 && {test} do\n{}\ndone)",
                body(self)
            );
        }
        let [first, last] = [(); 2].map(|()| self.expression(&Type::Int, 1));
        let range = if self.one_in(2) {
            format!("{first} land 1 to {last} land 3")
        } else {
            format!("{first} land 3 downto {last} land 1")
        };
        let index = self.local_name();
        format!(
            "(for {index} = {range} do\n{}\ndone)",
            self.with(&[Variable::new(&index, &Type::Int)], body)
        )
    }

    /// An expression of type `unit` with an effect.
    pub fn statement(&mut self, depth: u32) -> String {
        let chosen = match self.random.u32(..10) {
            _ if self.calm => None,
            0..=3 => (0..8).find_map(|_| self.assignment(depth)),
            4 => self.operation(&Type::Unit, depth),
            5 if depth > 0 => Some(self.looping(depth, |this| this.statement(depth - 1))),
            6 if depth > 0 => {
                let test = self.expression(&Type::Bool, depth);
                Some(format!("(if {test} then {})", self.statement(depth - 1)))
            }
            _ => None,
        };
        chosen.unwrap_or_else(|| {
            let ty = self.variable_type_or_any(1);
            format!("({} {})", ty.printer(), self.expression(&ty, depth))
        })
    }

    fn assignment(&mut self, depth: u32) -> Option<String> {
        let ty = self.variable().filter(|variable| !variable.generic)?.ty;
        let (place, content) = match &ty {
            Type::Of(Container::Ref, inner) => (" :=".into(), (**inner).clone()),
            Type::Of(Container::Array, inner) => {
                (format!(".({} land 1) <-", self.expression(&Type::Int, depth)), (**inner).clone())
            }
            Type::Declared(declaration, _) => {
                let Shape::Record(fields) = &declaration.shape else { return None };
                let field = self.random.choice(fields).filter(|field| field.mutable)?;
                (format!(".{} <-", field.name), ty.member(&field.ty))
            }
            _ => return None,
        };
        Some(format!("({}{place} {})", self.path(&ty, depth)?, self.expression(&content, depth)))
    }
}
