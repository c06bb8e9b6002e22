//! From Cmm to tamarack's IR, for either word size.
//!
//! [`control`] walks a function, [`operations`] translates its operators, and [`terms`] turns
//! Cmm's loose GC classes into the IR's types.

mod control;
mod operations;
mod terms;

use crate::cmm::{self, DataItem, PositionId, Unit};
use crate::{CODE_SECTION, Error, on_deep_stack};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tamarack::ir::{
    Block, Builder, Data, DataKind, Function, Inline, Linkage, Module, Pos, Position, Signature,
    Type, Var,
};
use terms::Terms;

impl Unit {
    /// The unit as a module, for a runtime whose functions take `register_args` arguments in
    /// registers and leave their callers to pop the rest.
    pub fn to_module(&self, register_args: usize) -> Result<Module, Error> {
        on_deep_stack(|| {
            let mut module = Module::new(self.word);
            for function in &self.functions {
                module.add_function(Translator::translate(self, function, register_args)?)?;
            }
            module.add_data(self.data())?;
            Ok(module)
        })
    }

    /// All the data as one item, because the runtime takes only what lies between the two marks
    /// for OCaml values.
    fn data(&self) -> Data {
        let exports = self.data.iter().flatten().filter_map(|item| match item {
            DataItem::Export(symbol) => Some(symbol),
            _ => None,
        });
        let exports: FxHashSet<_> = exports.collect();
        let (mut data, word) = (Data::new(self.word, DataKind::Writable), self.word.bytes());
        data.section = Some(".data".into());
        data.label(self.mark("data_begin"), Linkage::Export);
        for phrase in &self.data {
            for item in phrase {
                match item {
                    DataItem::Label(name) if exports.contains(name) => {
                        data.label(name, Linkage::Export)
                    }
                    DataItem::Label(name) => data.label(name, Linkage::Local),
                    DataItem::Export(_) => continue,
                    DataItem::Bytes(bytes) => data.bytes(bytes),
                    DataItem::Pointer(target) => data.pointer(target, 0),
                    DataItem::Zeros(count) => data.zeros((*count).into()),
                    DataItem::Align(align) => data.pad_to(*align),
                };
            }
            data.pad_to(word);
        }
        // A last block with no fields must still lie before the end, and the end before the next unit.
        data.word(0).label(self.mark("data_end"), Linkage::Export).word(0);
        data
    }
}

/// Why an expression yields nothing.
enum Stop {
    /// Control has gone elsewhere, so what would follow is dead.
    Diverged,
    Malformed(&'static str),
}

type Flow<T = Terms> = Result<T, Stop>;

#[derive(Clone)]
enum Binding {
    Unbound,
    Fixed(Terms),
    Mutable(SmallVec<[(Var, Type); 2]>),
}

/// The handler of a `catch`.
#[derive(Clone, Copy)]
struct Landing {
    block: Block,
    reached: bool,
}

struct Translator<'a> {
    unit: &'a Unit,
    b: Builder,
    variables: Vec<Binding>,
    landings: Vec<Option<Landing>>,
    positions: FxHashMap<PositionId, Option<Pos>>,
    /// The most arguments that a tail call has room for.
    tail_args: usize,
}

/// The signature of an OCaml function. Cmm does not say what one returns, but it is always a value.
fn signature(params: &[Type]) -> Signature {
    Signature::new(params, &[Type::Val])
}

impl<'a> Translator<'a> {
    fn translate(
        unit: &'a Unit,
        function: &cmm::Function,
        register_args: usize,
    ) -> Result<Function, Error> {
        let params: Vec<_> = function.params.iter().flat_map(|(_, ty)| ty).copied().collect();
        let mut it = Translator {
            unit,
            b: Builder::new(unit.word, &function.name, signature(&params)),
            variables: vec![Binding::Unbound; function.variables],
            landings: vec![None; function.labels],
            positions: FxHashMap::default(),
            tail_args: register_args.max(params.len()),
        };
        // OCaml has made its own decisions, which `[@inline never]` and backtraces depend on.
        it.b.set_inline(Inline::Never);
        if let Some(position) = it.position(function.position.filter(|_| unit.debug)) {
            it.b.set_definition_position(position);
        }
        it.bind_parameters(&function.params, it.b.func().entry());
        if let Err(Stop::Malformed(cause)) = it.expression(function.body, true) {
            return Err(Error::Malformed(cause));
        }
        let mut function = it.b.finish()?;
        function.section = Some(CODE_SECTION.into());
        Ok(function)
    }

    fn position(&mut self, id: Option<PositionId>) -> Option<Pos> {
        let chain = &self.unit.positions[id?];
        *self.positions.entry(id?).or_insert_with(|| {
            chain.iter().fold(None, |inlined_at, position| {
                Some(self.b.add_position(Position { inlined_at, ..position.clone() }))
            })
        })
    }
}
