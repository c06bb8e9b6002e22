//! Whole programs: declarations, then definitions, each of which prints one numbered line.

use std::rc::Rc;

use crate::scope::{Generator, Integers, Variable};
use crate::types::{Constructor, Declaration, Field, Shape, Type, printing_case};

const DEFINITIONS: usize = 16;
const DEPTH: u32 = 3;
/// How many calls a definition may make. It also bounds the depth of the stack.
const FUEL: u32 = 40;

/// A program that OCaml accepts and that ends with status 0.
pub fn generate(seed: u64, integers: Integers) -> String {
    let mut generator = Generator::new(seed, integers);
    let mut phrases = vec![include_str!("prelude.ml").to_owned()];
    phrases.extend(generator.several(3, 6, Generator::type_declaration));
    phrases.push(generator.exception_declarations());
    phrases.extend((0..DEFINITIONS).map(|_| generator.item()));
    // What the definitions did to each other's mutable values shows here.
    for variable in generator.variables.clone().iter().filter(|variable| !variable.generic) {
        phrases.push(generator.report(&format!("{} {}", variable.ty.printer(), variable.name)));
    }
    phrases.join("\n\n") + "\n"
}

fn declare(constructor: &Constructor, owner: &Type) -> String {
    let types: Vec<_> =
        constructor.arguments.iter().map(|ty| owner.member(ty).to_string()).collect();
    let of = if types.is_empty() { "" } else { " of " };
    format!("{}{of}{}", constructor.name, types.join(" * "))
}

fn printing_cases(constructors: &[Constructor]) -> String {
    let case = |each: &Constructor| format!("\n| {}", printing_case(&each.name, &each.arguments));
    constructors.iter().map(case).collect()
}

impl Generator {
    fn constructor(&mut self) -> Constructor {
        let most = if self.one_in(3) { 0 } else { 3 };
        let arguments = self.several(0, most, |this| this.any_type(1));
        Constructor { name: self.unique_name("C"), arguments }
    }

    fn shape(&mut self) -> Shape {
        if self.one_in(2) {
            let flat = self.one_in(3);
            return Shape::Record(self.several(1, 5, |this| Field {
                name: this.unique_name("l"),
                mutable: this.one_in(2),
                ty: if flat { Type::Float } else { this.any_type(1) },
            }));
        }
        let mut constructors = self.several(1, 7, Self::constructor);
        for constructor in &mut constructors[1..] {
            if self.one_in(3) {
                let place = self.random.usize(..=constructor.arguments.len());
                constructor.arguments.insert(place, Type::Itself);
            }
        }
        Shape::Variant(constructors)
    }

    /// A type and the function that prints it.
    fn type_declaration(&mut self) -> String {
        self.has_parameter = true;
        let declaration = Rc::new(Declaration { name: self.unique_name("t"), shape: self.shape() });
        self.has_parameter = false;
        self.declarations.push(declaration.clone());

        let ty = Type::Declared(declaration.clone(), Box::new(Type::Parameter));
        let (definition, printer) = match &declaration.shape {
            Shape::Variant(constructors) => {
                let cases = constructors.iter().map(|each| format!("\n| {}", declare(each, &ty)));
                (cases.collect(), format!("function{}", printing_cases(constructors)))
            }
            Shape::Record(fields) => {
                let (mut members, mut names, mut calls) =
                    (String::new(), String::new(), String::new());
                for Field { name, mutable, ty } in fields {
                    members +=
                        &format!("{}{name} : {ty}; ", if *mutable { "mutable " } else { "" });
                    names += &format!("{name}; ");
                    calls += &format!("{} {name}; ", ty.printer());
                }
                (format!("{{ {members}}}"), format!("fun {{ {names}}} -> {calls}()"))
            }
        };
        let name = &declaration.name;
        format!(
            "type {ty} = {definition}\n\
             let show_{name} show_parameter = let rec show_itself = {printer} in show_itself"
        )
    }

    fn exception_declarations(&mut self) -> String {
        let new = self.several(2, 4, Self::constructor);
        self.exceptions.extend_from_slice(&new);
        let declarations =
            new.iter().map(|each| format!("exception {}\n", declare(each, &Type::Exn)));
        format!(
            "{}let show_exn = function{}\n| other -> show_standard_exn other",
            declarations.collect::<String>(),
            printing_cases(&new)
        )
    }

    /// A definition, or a module of them.
    fn item(&mut self) -> String {
        if !self.one_in(8) {
            return self.definition();
        }
        let (name, outer) = (self.unique_name("M"), self.variables.len());
        let inside = self.several(1, 3, Self::definition).join("\n");
        let text = format!("module {name} = struct\n{inside}\nend");
        if self.one_in(2) {
            return format!("{text}\nopen {name}");
        }
        for variable in &mut self.variables[outer..] {
            variable.name = format!("{name}.{}", variable.name);
        }
        text
    }

    /// A definition and a few uses of it.
    fn definition(&mut self) -> String {
        let (definition, bound) = match self.random.u32(..8) {
            0 => self.recursive_functions(DEPTH),
            1 | 2 => self.generic_function(),
            3 | 4 => {
                let (name, ty) = (self.unique_name("f"), self.function_type(1));
                (
                    format!("let {name} = {}", self.function(&ty, DEPTH)),
                    vec![Variable::new(&name, &ty)],
                )
            }
            _ => {
                let (name, ty) = (self.unique_name("v"), self.any_type(2));
                let (value, fallback) = (self.expression(&ty, DEPTH + 1), self.constant(&ty));
                let text = format!(
                    "let {name} : {ty} = fuel := {FUEL};\ntry {value} with e -> show_exn e; {fallback}"
                );
                (text, vec![Variable::new(&name, &ty)])
            }
        };
        self.variables.extend_from_slice(&bound);
        let uses = self.several(1, 2, |this| {
            let (call, result) = this.call(&bound[0], 1);
            this.report(&format!("{} {call}", result.printer()))
        });
        format!("{definition}\n{}", uses.join("\n"))
    }

    fn generic_function(&mut self) -> (String, Vec<Variable>) {
        let name = self.unique_name("g");
        self.has_parameter = true;
        let ty = self.function_type(1);
        let witness = Variable::new("witness", &Type::Parameter);
        let function = self.with(&[witness], |this| this.function(&ty, DEPTH));
        self.has_parameter = false;
        let text = format!(
            "let {name} (witness : 'a) : {ty} =\nlet show_parameter (x : 'a) = show_int (compare x witness) in\n{function}"
        );
        let ty = Type::function(&[Type::Parameter], ty);
        (text, vec![Variable { name, ty, generic: true }])
    }

    /// An expression that cannot raise, since it has no variable to index.
    fn constant(&mut self, ty: &Type) -> String {
        let variables = std::mem::take(&mut self.variables);
        let text = self.value(ty, 0);
        self.variables = variables;
        text
    }

    fn report(&mut self, printing: &str) -> String {
        let label = self.unique_name("#");
        format!(
            "let () = fuel := {FUEL}; (try {printing} with e -> show_exn e); print_endline \"{label}\""
        )
    }
}
