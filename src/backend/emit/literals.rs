//! Literal pools, with islands where a load cannot reach the end or start of its function.
//!
//! Distances are judged as if every branch so far took its longest form, so relaxation can only
//! bring a literal closer.

use super::buffer::{Binding, CodeBuffer, SpanKind};
use super::{Assembly, Label};
use crate::backend::{Frame, Isa, LiteralPools};
use crate::ir::Symbol;
use crate::output::{Referent, RelocationKind};
use rustc_hash::FxHashMap;

/// The most bytes, literals included, that an ISA emits for one instruction without calling
/// [`Emitter::keep_literals_in_reach`](super::Emitter::keep_literals_in_reach) itself.
pub(super) const LONGEST_INSTRUCTION: u32 = 96;

/// Room for the jump around an island, and for aligning it.
const ISLAND_OVERHEAD: u32 = 16;

/// A constant that lies among the code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    /// Four bytes.
    Bits32(u32),
    /// Eight bytes.
    Bits64(u64),
    /// The four-byte address of a symbol, plus an addend.
    Address(Symbol, i32),
    /// The four-byte address of a label of this function, plus an addend.
    Label(Label, i32),
}

impl Literal {
    fn bytes(&self) -> u32 {
        if matches!(self, Literal::Bits64(_)) { 8 } else { 4 }
    }
}

#[derive(Default)]
struct Pool {
    span: usize,
    bytes: u32,
    literals: Vec<(Label, Literal)>,
}

pub(super) struct Pools {
    placement: LiteralPools,
    /// The last is open: new literals go there.
    pools: Vec<Pool>,
    known: FxHashMap<Literal, Label>,
    /// Where the open pool is, or where its first literal is first used.
    anchor: u32,
}

impl Default for Pools {
    fn default() -> Pools {
        Pools { placement: LiteralPools::Anywhere, pools: vec![], known: <_>::default(), anchor: 0 }
    }
}

impl Pools {
    pub fn have_short_reach(&self) -> bool {
        self.placement != LiteralPools::Anywhere
    }

    pub fn span(&self, pool: u32) -> usize {
        self.pools[pool as usize].span
    }

    pub fn bytes(&self, pool: usize) -> u32 {
        self.pools[pool].bytes
    }

    /// Whether the function needs the alignment of a literal.
    pub fn are_used(&self) -> bool {
        self.pools.iter().any(|pool| pool.bytes > 0)
    }

    fn open(&mut self) -> &mut Pool {
        self.pools.last_mut().expect("a pool is always open")
    }
}

impl<R: Copy> CodeBuffer<R> {
    pub(super) fn start_pools(&mut self, placement: LiteralPools) {
        self.pools.placement = placement;
        self.pools.pools.clear();
        self.open_pool();
    }

    pub(super) fn literal(&mut self, literal: Literal) -> Label {
        if let Some(&label) = self.pools.known.get(&literal) {
            return label;
        }
        if self.pools.known.is_empty() && matches!(self.pools.placement, LiteralPools::After(_)) {
            self.pools.anchor = self.farthest_offset();
        }
        let (index, pool) = (self.pools.pools.len() as u32 - 1, self.pools.open());
        let label = self.labels.push(Binding::Pool { pool: index, offset: pool.bytes });
        pool.bytes += literal.bytes();
        pool.literals.push((label, literal.clone()));
        self.pools.known.insert(literal, label);
        label
    }

    /// Makes an island now if, after `upcoming` more bytes, it would be too late. Where control
    /// does not fall through, an island needs no jump around it, so one is made more readily.
    pub(super) fn keep_literals_in_reach<I: Isa<Reference = R>>(
        &mut self,
        isa: &I,
        upcoming: u32,
        falls_through: bool,
    ) {
        let reach = match self.pools.placement {
            LiteralPools::Anywhere => return,
            LiteralPools::After(_) if self.pools.known.is_empty() => return,
            LiteralPools::After(reach) | LiteralPools::Before(reach) => reach,
        };
        let distance = self.farthest_offset() - self.pools.anchor + self.pools.open().bytes;
        let reach = if falls_through { reach } else { reach / 4 * 3 };
        if distance + upcoming + ISLAND_OVERHEAD <= reach {
            return;
        }
        let beyond = falls_through.then(|| self.label());
        // The jump is short, so any frame's will do.
        beyond.inspect(|&beyond| self.refer(isa, isa.jump(&Frame::default()), beyond));
        self.close_pool();
        self.open_pool();
        beyond.inspect(|&beyond| self.bind(beyond));
    }

    /// Ends the open pool. One that follows its loads is placed here.
    pub(super) fn close_pool(&mut self) {
        if !matches!(self.pools.placement, LiteralPools::Before(_)) && self.pools.open().bytes > 0 {
            self.place_pool();
        }
        self.most_growth += self.pools.open().bytes;
    }

    fn open_pool(&mut self) {
        self.pools.pools.push(Pool::default());
        self.pools.known.clear();
        if matches!(self.pools.placement, LiteralPools::Before(_)) {
            self.place_pool();
            self.pools.anchor = self.farthest_offset();
        }
    }

    fn place_pool(&mut self) {
        self.align(4, 3);
        self.pools.open().span = self.add_span(SpanKind::Pool(self.pools.pools.len() - 1));
    }

    fn farthest_offset(&self) -> u32 {
        self.raw.offset() + self.most_growth
    }

    pub(super) fn write_pool(&self, index: usize, out: &mut Assembly) {
        for (label, literal) in &self.pools.pools[index].literals {
            out.inst(&[], || format!("{label}:"));
            let mut address = |name: &dyn std::fmt::Display, referent, shown: i32, addend| {
                let suffix = if shown == 0 { String::new() } else { format!("{shown:+}") };
                out.data(&[0; 4], || format!(".long {name}{suffix}"));
                out.relocate(4, RelocationKind::Absolute, referent, addend);
            };
            match *literal {
                Literal::Address(ref symbol, addend) => {
                    address(symbol, Referent::Symbol(symbol.clone()), addend, addend);
                }
                Literal::Label(target, addend) => {
                    address(
                        &target,
                        Referent::This,
                        addend,
                        self.label_offset(target) as i32 + addend,
                    );
                }
                Literal::Bits32(bits) => {
                    out.data(&bits.to_le_bytes(), || format!(".long {bits:#x}"))
                }
                Literal::Bits64(bits) => {
                    out.data(&bits.to_le_bytes(), || format!(".quad {bits:#x}"))
                }
            }
        }
    }
}
