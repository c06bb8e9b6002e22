//! What names mean.

use super::tokens::Name;
use crate::entity::{Entity, Table};

/// A table from names to what they mean.
pub(super) struct Meanings<T>(Table<Name, Option<T>>);

impl<T> Default for Meanings<T> {
    fn default() -> Self {
        Meanings(Table::default())
    }
}

impl<T: Clone> Meanings<T> {
    #[inline]
    pub fn get(&self, name: Name) -> Option<&T> {
        self.0.get(name)?.as_ref()
    }

    #[inline]
    pub fn replace(&mut self, name: Name, meaning: Option<T>) -> Option<T> {
        self.0.grow(name.index() + 1, None);
        std::mem::replace(&mut self.0[name], meaning)
    }
}

/// Meanings that last until the end of some braces, and hide earlier ones meanwhile.
pub(super) struct Scope<T> {
    current: Meanings<T>,
    hidden: Vec<(Name, Option<T>)>,
}

impl<T> Default for Scope<T> {
    fn default() -> Self {
        Scope { current: Meanings::default(), hidden: Vec::new() }
    }
}

impl<T: Copy> Scope<T> {
    #[inline]
    pub fn get(&self, name: Name) -> Option<T> {
        self.current.get(name).copied()
    }

    /// Gives a name a meaning, and says whether it had one.
    #[inline]
    pub fn bind(&mut self, name: Name, meaning: T) -> bool {
        let hidden = self.current.replace(name, Some(meaning));
        self.hidden.push((name, hidden));
        hidden.is_some()
    }

    pub fn mark(&self) -> usize {
        self.hidden.len()
    }

    /// Undoes all that was bound since `mark`.
    pub fn restore(&mut self, mark: usize) {
        for (name, hidden) in self.hidden.drain(mark..).rev() {
            self.current.replace(name, hidden);
        }
    }
}
