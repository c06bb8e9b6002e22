//! The interpreter's heap. Blocks stay put, and are reused once nothing refers to them.

use super::datum::{BlockId, Epoch, Origin};
use super::region::Region;
use super::{Fault, WordSize};
use crate::entity::Table;
use rustc_hash::FxHashMap;

/// The least that is allocated between two collections, in bytes.
const COLLECTION_INTERVAL: u64 = 1 << 20;

pub(super) struct HeapBlock {
    pub region: Region,
    /// The epoch in which stores to it need no barrier, if there is one.
    pub fresh_in: Option<Epoch>,
}

pub(super) struct Heap {
    pub blocks: Table<BlockId, HeapBlock>,
    /// Unreachable blocks by size.
    free: FxHashMap<usize, Vec<BlockId>>,
    unused: std::ops::Range<u64>,
    bytes_until_collection: u64,
    /// The most bytes that may be live.
    limit: u64,
}

impl Heap {
    pub fn new(addresses: std::ops::Range<u64>, limit: u64) -> Heap {
        Heap {
            blocks: Table::default(),
            free: FxHashMap::default(),
            unused: addresses,
            bytes_until_collection: COLLECTION_INTERVAL.min(limit),
            limit,
        }
    }

    /// A block of zeros.
    pub fn allocate(
        &mut self,
        word: WordSize,
        bytes: u64,
        fresh_in: Option<Epoch>,
    ) -> Result<BlockId, Fault> {
        let size = usize::try_from(bytes).ok().filter(|_| bytes <= self.limit);
        let size = size.ok_or(Fault::OutOfMemory)?;
        let at = |start| HeapBlock { region: Region::zeroed(word, start, size), fresh_in };
        self.bytes_until_collection = self.bytes_until_collection.saturating_sub(bytes);
        if let Some(id) = self.free.get_mut(&size).and_then(Vec::pop) {
            self.blocks[id] = at(self.blocks[id].region.start);
            return Ok(id);
        }
        let start = self.unused.start;
        if bytes >= self.unused.end - start {
            return Err(Fault::OutOfMemory);
        }
        self.unused.start += bytes.max(1).next_multiple_of(word.bytes().into());
        Ok(self.blocks.push(at(start)))
    }

    /// The bytes in blocks that are not known to be free.
    pub fn used(&self) -> u64 {
        let all: usize = self.blocks.values().iter().map(|block| block.region.size()).sum();
        (all - self.free.iter().map(|(size, blocks)| size * blocks.len()).sum::<usize>()) as u64
    }

    pub fn request_collection(&mut self) {
        self.bytes_until_collection = 0;
    }

    pub fn wants_collection(&self) -> bool {
        self.bytes_until_collection == 0
    }

    /// Frees the blocks that `roots` do not reach. It is an error if too much remains.
    pub fn collect(
        &mut self,
        word: WordSize,
        roots: impl Iterator<Item = Origin>,
    ) -> Result<(), Fault> {
        let block = |origin| match origin {
            Origin::Reference(id) | Origin::Located(id, _) => Some(id),
            _ => None,
        };
        let mut work = 0;
        let mut pending: Vec<_> = roots.inspect(|_| work += 1).filter_map(block).collect();
        let mut reached = Table::filled(self.blocks.len(), false);
        while let Some(id) = pending.pop() {
            // A host can hand in a datum of another interpreter's.
            if reached.get(id) == Some(&false) {
                reached[id] = true;
                let region = &self.blocks[id].region;
                work += region.size() as u64;
                pending.extend(region.origins().iter().copied().filter_map(block));
            }
        }
        self.free.clear();
        for (id, block) in self.blocks.iter().filter(|&(id, _)| !reached[id]) {
            self.free.entry(block.region.size()).or_default().push(id);
        }
        let sweep = self.blocks.len() as u64 * u64::from(word.bytes());
        let room = self.limit.checked_sub(self.used()).ok_or(Fault::OutOfMemory)?;
        let interval = COLLECTION_INTERVAL.max(work).max(sweep);
        self.bytes_until_collection = interval.min(room + self.limit / 8);
        Ok(())
    }
}
