//! The unit of compilation.

use super::{Builder, Data, DataKind, Function, Signature, Symbol, WordSize, limits};
use rustc_hash::FxHashMap;

/// Functions and data that are compiled together, for one word size.
#[derive(Clone, Debug)]
pub struct Module {
    word: WordSize,
    pub(crate) functions: Vec<Function>,
    pub(crate) data: Vec<Data>,
    pub(crate) definitions: FxHashMap<Symbol, Definition>,
}

/// What a symbol names in a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// The function with this index.
    Function(usize),
    /// A place in a data item.
    Data {
        /// The item's index.
        item: usize,
        /// The label's index in the item.
        label: usize,
    },
}

/// Why a module refuses a definition.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModuleError {
    /// The name is taken.
    #[error("`{0}` is defined twice")]
    Duplicate(Symbol),
    /// No object file can hold the name.
    #[error("the name {0} is empty or has a NUL character")]
    BadName(Symbol),
    /// The definition and the module differ in word size.
    #[error("`{name}` was built for {built}-bit words, but its module has {module}-bit words")]
    WordSize {
        /// The definition.
        name: Symbol,
        /// The bits in its words.
        built: u32,
        /// The bits in the module's words.
        module: u32,
    },
    /// A data item breaks a rule.
    #[error("data `{0}` {1}")]
    BadData(Symbol, &'static str),
    /// Nothing could refer to a data item.
    #[error("a data item has no label")]
    Unlabelled,
}

impl Module {
    /// An empty module.
    pub fn new(word: WordSize) -> Module {
        Module { word, functions: Vec::new(), data: Vec::new(), definitions: FxHashMap::default() }
    }

    /// Its word size.
    pub fn word(&self) -> WordSize {
        self.word
    }

    /// Starts a function for this module. Several can be under construction at once.
    pub fn builder(&self, name: impl Into<Symbol>, signature: Signature) -> Builder {
        Builder::new(self.word, name, signature)
    }

    /// Adds a function.
    pub fn add_function(&mut self, function: Function) -> Result<(), ModuleError> {
        self.check_word(&function.name, function.word())?;
        check_names(function.symbols().values())?;
        check_section(&function.section)?;
        self.define(&function.name, Definition::Function(self.functions.len()))?;
        self.functions.push(function);
        Ok(())
    }

    /// Adds a data item.
    pub fn add_data(&mut self, data: Data) -> Result<(), ModuleError> {
        let name = &data.labels().first().ok_or(ModuleError::Unlabelled)?.symbol;
        self.check_word(name, data.word_size())?;
        check_names(data.pointers().iter().map(|pointer| &pointer.target))?;
        check_section(&data.section)?;
        if let Some(fault) = data_fault(&data) {
            return Err(ModuleError::BadData(name.clone(), fault));
        }
        let item = self.data.len();
        for (label, name) in data.labels().iter().enumerate() {
            if let Err(error) = self.define(&name.symbol, Definition::Data { item, label }) {
                for defined in &data.labels()[..label] {
                    self.definitions.remove(&defined.symbol);
                }
                return Err(error);
            }
        }
        self.data.push(data);
        Ok(())
    }

    /// Adds all the definitions of another module, whose local names become this module's.
    pub fn append(&mut self, other: Module) -> Result<(), ModuleError> {
        other.functions.into_iter().try_for_each(|function| self.add_function(function))?;
        other.data.into_iter().try_for_each(|data| self.add_data(data))
    }

    /// The functions, in the order they were added.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The data items, in the order they were added.
    pub fn data(&self) -> &[Data] {
        &self.data
    }

    /// What `name` stands for, unless it is imported.
    pub fn definition(&self, name: &str) -> Option<Definition> {
        self.definitions.get(name).copied()
    }

    /// The function with this name.
    pub fn function(&self, name: &str) -> Option<&Function> {
        match self.definition(name)? {
            Definition::Function(index) => Some(&self.functions[index]),
            Definition::Data { .. } => None,
        }
    }

    fn define(&mut self, name: &Symbol, definition: Definition) -> Result<(), ModuleError> {
        check_names([name])?;
        if self.definitions.contains_key(name) {
            return Err(ModuleError::Duplicate(name.clone()));
        }
        self.definitions.insert(name.clone(), definition);
        Ok(())
    }

    fn check_word(&self, name: &Symbol, built: WordSize) -> Result<(), ModuleError> {
        if built == self.word {
            return Ok(());
        }
        let (built, module) = (built.bits(), self.word.bits());
        Err(ModuleError::WordSize { name: name.clone(), built, module })
    }
}

fn check_names<'a>(names: impl IntoIterator<Item = &'a Symbol>) -> Result<(), ModuleError> {
    let bad = names.into_iter().find(|name| !name.is_valid());
    bad.map_or(Ok(()), |name| Err(ModuleError::BadName(name.clone())))
}

fn check_section(section: &Option<std::sync::Arc<str>>) -> Result<(), ModuleError> {
    check_names(&section.as_deref().map(Symbol::from))
}

fn data_fault(data: &Data) -> Option<&'static str> {
    let word = data.word_size().bytes();
    let aligned = |offset: u32| data.align >= word && offset.is_multiple_of(word);
    if data.size() > limits::DATA_BYTES {
        Some("is larger than 1 GiB")
    } else if !data.align.is_power_of_two() || data.align > limits::ALIGNMENT {
        Some("has an alignment that is not a power of two up to 4096")
    } else if !data.pointers().iter().all(|pointer| aligned(pointer.offset)) {
        Some("has a pointer that is not word-aligned")
    } else if !data.root_ranges().iter().all(|roots| aligned(roots.start) && aligned(roots.end)) {
        Some("has roots that are not whole, aligned words")
    } else if data.kind == DataKind::ReadOnly && !data.root_ranges().is_empty() {
        Some("has roots but is read-only")
    } else {
        None
    }
}
