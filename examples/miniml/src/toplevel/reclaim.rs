//! Frees the code of phrases that have left nothing behind.
//!
//! A phrase that defines nothing may still have stored one of its closures or constants in an older
//! reference. So such phrases wait, and now and then one walk from the global variables finds those that
//! something still points into. The walks are spaced in proportion to their cost.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::engine::{Engine, Loaded};
use super::heap::Raw;

const FEWEST_PER_WALK: usize = 64;

/// How many values a walk may visit for each phrase since the last one.
const VISITS_PER_PHRASE: usize = 64;

#[derive(Default)]
pub struct Modules {
    /// Those that later phrases may name.
    lasting: Vec<Loaded>,
    passing: Vec<Loaded>,
    /// How many must be passing before the next walk.
    threshold: usize,
}

impl Modules {
    pub fn keep(&mut self, loaded: Loaded) {
        self.lasting.push(loaded);
    }

    /// Frees the module, in time, once nothing points into it.
    pub fn release(&mut self, loaded: Loaded, engine: &mut Engine) {
        self.passing.push(loaded);
        if self.passing.len() < self.threshold.max(FEWEST_PER_WALK) {
            return;
        }
        let (reached, visits) = self.walk(engine);
        for (loaded, is_reached) in std::mem::take(&mut self.passing).into_iter().zip(reached) {
            if is_reached { self.passing.push(loaded) } else { engine.free(loaded) }
        }
        self.threshold = 2 * self.passing.len() + (visits + self.lasting.len()) / VISITS_PER_PHRASE;
    }

    /// Says of each passing module whether a live value points into it, and counts the values visited.
    fn walk(&self, engine: &Engine) -> (Vec<bool>, usize) {
        let owned = self
            .passing
            .iter()
            .enumerate()
            .flat_map(|(index, loaded)| engine.ranges(loaded).map(move |range| (range, index)));
        let mut ranges: Vec<(Range<usize>, usize)> =
            owned.filter(|(range, _)| !range.is_empty()).collect();
        ranges.sort_unstable_by_key(|(range, _)| range.start);
        let owner = |address: usize| {
            let (range, index) =
                ranges.get(ranges.partition_point(|(range, _)| range.end <= address))?;
            range.contains(&address).then_some(*index)
        };

        let (mut reached, mut seen, mut visits) =
            (vec![false; self.passing.len()], FxHashSet::default(), 0);
        let mut work: Vec<Raw> = self.lasting.iter().flat_map(Loaded::values).collect();
        while let Some(value) = work.pop() {
            visits += 1;
            if value.is_int() || !seen.insert(value) {
                continue;
            }
            // An empty block has no byte but its header's.
            for index in value.code().chain([value.address() - 1]).filter_map(owner) {
                if !std::mem::replace(&mut reached[index], true) {
                    work.extend(self.passing[index].values());
                }
            }
            work.extend(value.fields());
        }
        (reached, visits)
    }
}
