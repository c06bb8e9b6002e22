//! The types of generated programs.

use std::fmt;
use std::rc::Rc;

#[derive(Clone, PartialEq)]
pub enum Type {
    Int,
    Float,
    Bool,
    Char,
    Unit,
    String,
    Bytes,
    Exn,
    /// `'a`, the one type variable of a declaration, a generic function or a library function.
    Parameter,
    Tuple(Vec<Type>),
    Of(Container, Box<Type>),
    Function(Box<Type>, Box<Type>),
    /// A variant or a record, with the type that its parameter stands for.
    Declared(Rc<Declaration>, Box<Type>),
    /// Inside a variant's declaration, that variant.
    Itself,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    List,
    Array,
    Option,
    Ref,
    Lazy,
}

/// A declaration names only earlier ones, and a constructor holds [`Type::Itself`] at most once.
/// So no value is cyclic, and none takes exponential time to print or compare.
#[derive(PartialEq)]
pub struct Declaration {
    pub name: String,
    pub shape: Shape,
}

#[derive(PartialEq)]
pub enum Shape {
    /// The first constructor is not recursive.
    Variant(Vec<Constructor>),
    Record(Vec<Field>),
}

#[derive(Clone, PartialEq)]
pub struct Constructor {
    pub name: String,
    pub arguments: Vec<Type>,
}

#[derive(PartialEq)]
pub struct Field {
    pub name: String,
    pub mutable: bool,
    pub ty: Type,
}

impl Container {
    pub fn of(self, element: Type) -> Type {
        Type::Of(self, Box::new(element))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Array => "array",
            Self::Option => "option",
            Self::Ref => "ref",
            Self::Lazy => "Lazy.t",
        }
    }
}

impl Type {
    pub fn function(parameters: &[Type], result: Type) -> Type {
        let curry = |result, ty: &Type| Type::Function(Box::new(ty.clone()), Box::new(result));
        parameters.iter().rev().fold(result, curry)
    }

    /// The types that this one is written with.
    fn parts(&self) -> Vec<&Type> {
        match self {
            Type::Tuple(items) => items.iter().collect(),
            Type::Of(_, inner) | Type::Declared(_, inner) => vec![inner],
            Type::Function(parameter, result) => vec![parameter, result],
            _ => Vec::new(),
        }
    }

    pub fn substitute(&self, argument: &Type) -> Type {
        let inside = |ty: &Type| Box::new(ty.substitute(argument));
        match self {
            Type::Parameter => argument.clone(),
            Type::Tuple(items) => Type::Tuple(items.iter().map(|ty| *inside(ty)).collect()),
            Type::Of(container, element) => Type::Of(*container, inside(element)),
            Type::Function(parameter, result) => Type::Function(inside(parameter), inside(result)),
            Type::Declared(declaration, inner) => {
                Type::Declared(declaration.clone(), inside(inner))
            }
            _ => self.clone(),
        }
    }

    /// The part of `other` that lies where this type has its parameter.
    pub fn opposite_parameter<'a>(&self, other: &'a Type) -> Option<&'a Type> {
        if *self == Type::Parameter {
            return Some(other);
        }
        self.parts().into_iter().zip(other.parts()).find_map(|(a, b)| a.opposite_parameter(b))
    }

    /// The type of a field or of a constructor's argument, declared as `member`, in a value of this type.
    pub fn member(&self, member: &Type) -> Type {
        match (self, member) {
            (_, Type::Itself) => self.clone(),
            (Type::Declared(_, argument), _) => member.substitute(argument),
            _ => member.clone(),
        }
    }

    /// Whether OCaml specifies how values of this type compare. A parameter stands only for such types.
    pub fn is_comparable(&self) -> bool {
        let members_are = match self {
            Type::Function(..) | Type::Of(Container::Lazy, _) | Type::Exn => false,
            Type::Declared(declaration, _) => match &declaration.shape {
                Shape::Record(fields) => fields.iter().all(|field| field.ty.is_comparable()),
                Shape::Variant(cases) => {
                    cases.iter().flat_map(|case| &case.arguments).all(Type::is_comparable)
                }
            },
            _ => true,
        };
        members_are && self.parts().into_iter().all(Type::is_comparable)
    }

    /// The text of a function that prints values of this type.
    pub fn printer(&self) -> String {
        match self {
            Type::Function(..) | Type::Of(Container::Lazy, _) => "show_opaque".into(),
            Type::Parameter => "show_parameter".into(),
            Type::Itself => "show_itself".into(),
            Type::Tuple(items) => format!("(fun {})", printing_case("", items)),
            Type::Of(container, inner) => {
                format!("(show_{} {})", container.name(), inner.printer())
            }
            Type::Declared(declaration, inner) => {
                format!("(show_{} {})", declaration.name, inner.printer())
            }
            _ => format!("show_{self}"),
        }
    }
}

/// `name (a, b)`, or `name` alone.
pub fn construct(name: &str, arguments: &[String]) -> String {
    if arguments.is_empty() { name.into() } else { format!("({name} ({}))", arguments.join(", ")) }
}

/// A case that matches the constructor `name` and prints it with its arguments.
pub fn printing_case(name: &str, arguments: &[Type]) -> String {
    let names: Vec<_> = (0..arguments.len()).map(|i| format!("p{i}")).collect();
    let calls = arguments.iter().zip(&names).map(|(ty, name)| format!("; {} {name}", ty.printer()));
    format!("{} -> print_string \"{name}:\"{}", construct(name, &names), calls.collect::<String>())
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Int => f.write_str("int"),
            Type::Float => f.write_str("float"),
            Type::Bool => f.write_str("bool"),
            Type::Char => f.write_str("char"),
            Type::Unit => f.write_str("unit"),
            Type::String => f.write_str("string"),
            Type::Bytes => f.write_str("bytes"),
            Type::Exn => f.write_str("exn"),
            Type::Parameter => f.write_str("'a"),
            Type::Tuple(items) => {
                write!(f, "({})", items.iter().map(Type::to_string).collect::<Vec<_>>().join(" * "))
            }
            Type::Of(container, element) => write!(f, "{element} {}", container.name()),
            Type::Function(parameter, result) => write!(f, "({parameter} -> {result})"),
            Type::Declared(declaration, argument) => write!(f, "{argument} {}", declaration.name),
            Type::Itself => unreachable!("`Type::member` replaces it"),
        }
    }
}
