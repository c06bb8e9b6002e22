//! An allocator of address ranges.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The free parts of a range of addresses. It allocates by best fit and joins free neighbours.
pub(super) struct Pool {
    pub whole: Range<u64>,
    /// The end of each hole, by its start.
    by_start: BTreeMap<u64, u64>,
    /// The size and start of each hole.
    by_size: BTreeSet<(u64, u64)>,
}

impl Pool {
    pub fn new(whole: Range<u64>) -> Pool {
        let mut pool =
            Pool { whole: whole.clone(), by_start: BTreeMap::new(), by_size: BTreeSet::new() };
        pool.insert(whole);
        pool
    }

    /// Takes `size` bytes at a multiple of `align`. An empty range takes nothing.
    pub fn take(&mut self, size: u64, align: u64) -> Option<Range<u64>> {
        if size == 0 {
            return Some(self.whole.start..self.whole.start);
        }
        // If the best fit is misaligned, go straight to the holes that fit however they lie.
        let fit = |least: u64| {
            let &(length, hole) = self.by_size.range((least, 0)..).next()?;
            let start = hole.next_multiple_of(align);
            (start + size <= hole + length).then_some((hole..hole + length, start))
        };
        let (hole, start) = fit(size).or_else(|| fit(size + align - 1))?;
        self.remove(hole.clone());
        self.insert(hole.start..start);
        self.insert(start + size..hole.end);
        Some(start..start + size)
    }

    /// Takes back what [`Pool::take`] gave.
    pub fn give_back(&mut self, mut range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        if let Some((&start, &end)) = self.by_start.range(..range.start).next_back()
            && end == range.start
        {
            self.remove(start..end);
            range.start = start;
        }
        if let Some(&end) = self.by_start.get(&range.end) {
            self.remove(range.end..end);
            range.end = end;
        }
        self.insert(range);
    }

    /// The size of the largest hole.
    pub fn largest(&self) -> u64 {
        self.by_size.last().map_or(0, |&(size, _)| size)
    }

    fn insert(&mut self, hole: Range<u64>) {
        if !hole.is_empty() {
            self.by_start.insert(hole.start, hole.end);
            self.by_size.insert((hole.end - hole.start, hole.start));
        }
    }

    fn remove(&mut self, hole: Range<u64>) {
        self.by_start.remove(&hole.start);
        self.by_size.remove(&(hole.end - hole.start, hole.start));
    }
}
