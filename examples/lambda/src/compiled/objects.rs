//! Makes constructors, functions and thunks: as static data where that can be, else on the heap.

use super::emit::{Binding, Emitter, Known, Place, block_tag, force, managed};
use super::stg::{Atom, Closure, Object};
use super::{FUNCTION_TAG, NUMBERED_TAG, THUNK_TAG};
use crate::core::{Con, Program, Var};
use crate::error::Error;
use crate::zenc;
use rustc_hash::FxHashSet;
use std::rc::Rc;
use tamarack::abi::layout;
use tamarack::ir::{Builder, Cond, Data, DataKind, Inline, Linkage, Symbol, Type, Value};
use tamarack::runtime::Routine;

/// The first number of a constructor that does not fit a tag.
const GREAT_NUMBERS: i64 = 256;

/// The sizes up to which a function is inlined: at every call, and at its only one. The back end
/// cannot tell that a call is the only one, since a closure may also lead to the code.
const INLINE_ATOMS: usize = 10;
const INLINE_ONCE_ATOMS: usize = 30;

/// The symbol of a static function's closure. No C function has a dot in its name.
pub(super) fn symbol(program: &Program, var: Var) -> String {
    format!(
        "{}.{}",
        program.names.get(var.0).map_or("anonymous".into(), |it| zenc::encode(it)),
        var.0
    )
}

/// A word of a block.
enum Field {
    Atom(Atom),
    Code(Symbol),
}

impl Emitter<'_> {
    pub fn number_constructors(&mut self) -> Result<(), Error> {
        let mut next = 0;
        for ty in 0..self.program.types.len() {
            if next + self.program.live(ty).count() as i64 > NUMBERED_TAG.into() {
                (next, self.has_great_numbers) = (next.max(GREAT_NUMBERS), true);
            }
            for con in self.program.live(ty) {
                self.numbers.insert(con, next);
                next += 1;
                if self.program.types[ty][con.index].arity == 0 {
                    let (tag, fields) = self.constructed(con, &[]);
                    self.static_block(self.nullary(con), tag, &fields)?;
                }
            }
        }
        Ok(())
    }

    pub fn nullary(&self, con: Con) -> Symbol {
        let name = zenc::encode(&self.program.types[con.ty][con.index].name);
        format!("{name}.constructor.{}", self.numbers[&con]).into()
    }

    /// The number of a block's constructor. A function has one that no constructor has.
    pub fn constructor_number(&self, b: &mut Builder, block: Value) -> Value {
        let tag = block_tag(b, block);
        if !self.has_great_numbers {
            return tag;
        }
        let is_great = b.compare(Cond::Eq, tag, i64::from(NUMBERED_TAG));
        let stored = |b: &mut Builder| {
            let number = b.load(Type::Word, block, 0);
            [b.ushr(number, 1)]
        };
        b.if_else(is_great, &[Type::Word], stored, |_| [tag])[0]
    }

    pub fn bind_fields(&mut self, b: &mut Builder, block: Value, con: Con, fields: &[Var]) {
        let first = i32::from(self.numbers[&con] >= GREAT_NUMBERS);
        for (var, index) in fields.iter().zip(first..) {
            let value = b.load(Type::Val, block, index * b.word_bytes());
            self.bind_value(*var, value, false);
        }
    }

    fn constructed(&self, con: Con, fields: &[Atom]) -> (u8, Vec<Field>) {
        let number = self.numbers[&con];
        let stored = (number >= GREAT_NUMBERS).then_some(Atom::Small(number.cast_unsigned()));
        let fields = stored.into_iter().chain(fields.iter().cloned()).map(Field::Atom);
        (u8::try_from(number).unwrap_or(NUMBERED_TAG), fields.collect())
    }

    fn symbol(&self, var: Var, suffix: &str) -> Symbol {
        let entry = if self.entry > 0 { format!(".{}", self.entry) } else { String::new() };
        format!("{}{entry}{suffix}", symbol(self.program, var)).into()
    }

    fn is_static(&self, var: Var) -> bool {
        matches!(self.binding(var).place, Place::Static(_))
    }

    /// The free variables that a closure holds. It reaches itself, and static objects, otherwise.
    fn held(&self, var: Var, closure: &Closure) -> Vec<Var> {
        closure.captures.iter().copied().filter(|it| *it != var && !self.is_static(*it)).collect()
    }

    fn layout(&self, var: Var, object: &Object) -> (u8, Vec<Field>) {
        let closure = match object {
            Object::Construct(con, fields) => return self.constructed(*con, fields),
            Object::Closure(closure) => closure,
        };
        let arity = closure.params.len() as u64;
        let mut fields = vec![Field::Code(self.symbol(var, ".code"))];
        fields.extend((arity > 0).then_some(Field::Atom(Atom::Small(arity))));
        fields.extend(self.held(var, closure).into_iter().map(|it| Field::Atom(Atom::Var(it))));
        (if arity > 0 { FUNCTION_TAG } else { THUNK_TAG }, fields)
    }

    fn declare(&mut self, var: Var, object: &Object, place: Place) {
        let function = match object {
            Object::Closure(Closure { params, .. }) if !params.is_empty() => {
                self.greatest_arity = self.greatest_arity.max(params.len());
                let strict: Vec<bool> =
                    params.iter().map(|it| self.strictness.is_strict(*it)).collect();
                let code = match (strict.contains(&true), &place) {
                    (false, _) => managed(self.symbol(var, ".code"), params.len() + 1),
                    (true, Place::Static(_)) => managed(self.symbol(var, ".strict"), params.len()),
                    (true, Place::Value(_)) => {
                        managed(self.symbol(var, ".strict"), params.len() + 1)
                    }
                };
                Some(Rc::new(Known { code, strict }))
            }
            _ => None,
        };
        let is_evaluated = function.is_some() || matches!(object, Object::Construct(..));
        self.bind(var, Binding { place, is_evaluated, function });
    }

    pub fn define_static(&mut self, objects: &[(Var, Object)]) -> Result<(), Error> {
        for (var, object) in objects {
            self.declare(*var, object, Place::Static(self.symbol(*var, "")));
        }
        for (var, object) in objects {
            let (tag, fields) = self.layout(*var, object);
            self.static_block(self.symbol(*var, ""), tag, &fields)?;
        }
        self.define_code(objects)
    }

    fn static_block(&mut self, symbol: Symbol, tag: u8, fields: &[Field]) -> Result<(), Error> {
        let mut data = Data::new(self.output.module.word(), DataKind::ReadOnly);
        data.word(layout::header(fields.len() as u64, tag)).label(symbol, Linkage::Local);
        for field in fields {
            match field {
                Field::Code(code) => data.pointer(code.clone(), 0),
                Field::Atom(Atom::Nullary(con)) => data.pointer(self.nullary(*con), 0),
                Field::Atom(Atom::Small(n)) => data.word(layout::immediate(n.cast_signed())),
                Field::Atom(Atom::Text(it)) => {
                    data.word(layout::immediate(self.output.text(it).cast_signed()))
                }
                Field::Atom(Atom::Var(var)) => match &self.binding(*var).place {
                    Place::Static(symbol) => data.pointer(symbol.clone(), 0),
                    Place::Value(_) => unreachable!("a static object holds only static ones"),
                },
            };
        }
        Ok(self.output.module.add_data(data)?)
    }

    /// Makes objects that may refer to each other.
    pub fn allocate(&mut self, b: &mut Builder, objects: &[(Var, Object)]) -> Result<(), Error> {
        let mut pending: FxHashSet<Var> = objects.iter().map(|it| it.0).collect();
        let is_fixed = |var: &Var| pending.contains(var) || self.is_static(*var);
        let is_constant = |(_, object): &(Var, Object)| match object {
            Object::Construct(_, fields) => {
                fields.iter().all(|it| !matches!(it, Atom::Var(var) if !is_fixed(var)))
            }
            Object::Closure(it) => !it.params.is_empty() && it.captures.iter().all(is_fixed),
        };
        if objects.iter().all(is_constant) {
            return self.define_static(objects);
        }

        // A field that refers to an object that is yet to be made is filled in afterwards.
        let blank = b.val(1);
        objects.iter().for_each(|(var, object)| self.declare(*var, object, Place::Value(blank)));
        let mut blanks = Vec::new();
        for (var, object) in objects {
            let (tag, fields) = self.layout(*var, object);
            let values: Vec<Value> = fields.iter().map(|field| self.field(b, field)).collect();
            let block = new_block(b, tag, &values);
            for (field, index) in fields.into_iter().zip(0..) {
                if let Field::Atom(Atom::Var(held)) = field
                    && pending.contains(&held)
                {
                    blanks.push((block, index, held));
                }
            }
            pending.remove(var);
            self.declare(*var, object, Place::Value(block));
        }
        for (block, index, held) in blanks {
            let value = self.atom(b, &Atom::Var(held));
            b.store_ref(block, index * b.word_bytes(), value);
        }
        self.define_code(objects)
    }

    fn field(&mut self, b: &mut Builder, field: &Field) -> Value {
        match field {
            Field::Atom(atom) => self.atom(b, atom),
            Field::Code(code) => b.object(code.clone()),
        }
    }

    fn define_code(&mut self, objects: &[(Var, Object)]) -> Result<(), Error> {
        for (var, object) in objects {
            let Object::Closure(closure) = object else { continue };
            let entry = managed(self.symbol(*var, ".code"), closure.params.len() + 1);
            let known = self.binding(*var).function.clone();
            let code = known.as_ref().map_or(&entry, |known| &known.code);
            self.function(code, |this, b| {
                let limit = if this.uses[var.0] == 1 { INLINE_ONCE_ATOMS } else { INLINE_ATOMS };
                if known.is_some() && closure.size <= limit {
                    b.set_inline(Inline::Always);
                }
                this.enter(b, *var, closure);
                this.body(b, &closure.body, true).map(drop)
            })?;
            if let Some(known) = known.as_ref().filter(|known| known.code != entry) {
                self.function(&entry, |_, b| {
                    let argument = |(index, strict): (usize, &bool)| {
                        let value = b.param(index);
                        if *strict { force(b, value) } else { value }
                    };
                    let args = known.strict.iter().enumerate().map(argument).collect();
                    known.call(b, args, b.param(known.strict.len()), true);
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    /// Binds a closure's variables. A thunk lets go of them, so that it keeps nothing alive.
    fn enter(&mut self, b: &mut Builder, var: Var, closure: &Closure) {
        for (index, param) in closure.params.iter().enumerate() {
            self.bind_value(*param, b.param(index), self.strictness.is_strict(*param));
        }
        if self.is_static(var) {
            return;
        }
        let (own, is_thunk) = (b.param(closure.params.len()), closure.params.is_empty());
        for (held, index) in self.held(var, closure).into_iter().zip(if is_thunk { 1 } else { 2 }..)
        {
            let offset = index * b.word_bytes();
            let place = Place::Value(b.load(Type::Val, own, offset));
            self.bind(held, Binding { place, ..self.binding(held).clone() });
            if is_thunk {
                let nothing = b.val(1);
                b.store(own, offset, nothing);
            }
        }
        self.bind(var, Binding { place: Place::Value(own), ..self.binding(var).clone() });
    }
}

fn new_block(b: &mut Builder, tag: u8, fields: &[Value]) -> Value {
    if fields.len() <= layout::MAX_INLINE_WORDS as usize {
        let header = b.word(layout::header(fields.len() as u64, tag));
        return b.alloc(&[&[header], fields].concat());
    }
    let args = [b.word(fields.len() as i64), b.word(tag.into()), b.val(1)];
    let block = b.call(&Routine::Alloc.callee(), &args)[0];
    for (field, index) in fields.iter().zip(0..) {
        b.store_ref(block, index * b.word_bytes(), *field);
    }
    block
}
