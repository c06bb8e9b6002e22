//! A map whose entries hold only in the blocks that their own block dominates.

use crate::ir::{Block, Cfg};
use rustc_hash::FxHashMap;
use std::hash::Hash;

const NONE: u32 = u32::MAX;

/// Blocks must use it in the dominator tree's preorder. An entry that is out of scope then never
/// comes back, so lookups drop it, and leaving a block costs nothing.
pub(super) struct Scoped<K, V> {
    latest: FxHashMap<K, u32>,
    entries: Vec<Entry<V>>,
}

struct Entry<V> {
    value: V,
    block: Block,
    /// The index of the entry that this one hides.
    hidden: u32,
}

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Scoped { latest: FxHashMap::default(), entries: Vec::new() }
    }
}

impl<K: Hash + Eq, V: Copy> Scoped<K, V> {
    pub fn clear(&mut self) {
        clear(&mut self.latest);
        self.entries.clear();
    }

    /// The value of `key` in `block`.
    pub fn get(&mut self, key: &K, cfg: &Cfg, block: Block) -> Option<V> {
        visible(&self.entries, self.latest.get_mut(key)?, cfg, block)
    }

    /// Shows `update` the value of `key` in `block`, hides that behind the value that it returns,
    /// if any, and returns the earlier one.
    #[inline]
    pub fn update(
        &mut self,
        key: K,
        cfg: &Cfg,
        block: Block,
        update: impl FnOnce(Option<V>) -> Option<V>,
    ) -> Option<V> {
        let latest = self.latest.entry(key).or_insert(NONE);
        let earlier = visible(&self.entries, latest, cfg, block);
        if let Some(value) = update(earlier) {
            let hidden = std::mem::replace(latest, self.entries.len() as u32);
            self.entries.push(Entry { value, block, hidden });
        }
        earlier
    }
}

#[inline]
fn visible<V: Copy>(entries: &[Entry<V>], latest: &mut u32, cfg: &Cfg, block: Block) -> Option<V> {
    loop {
        let entry = entries.get(*latest as usize)?;
        if cfg.dominates(entry.block, block) {
            return Some(entry.value);
        }
        *latest = entry.hidden;
    }
}

/// Empties a map. That takes time in proportion to its capacity, which one huge function must not
/// leave behind for all the small ones after it.
pub(super) fn clear<K: Hash + Eq, V>(map: &mut FxHashMap<K, V>) {
    let used = map.len();
    map.clear();
    if map.capacity() > 2048 + 16 * used {
        map.shrink_to(1024);
    }
}
