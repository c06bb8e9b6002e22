//! The code of one function while its branches are still of unknown size.
//!
//! Anything whose bytes depend on final offsets is a *span*, and stands in the raw code as one
//! placeholder byte. Each reference starts in its shortest form and grows until it reaches. Forms
//! never shrink, so this ends; and sizes come from running the encoder, so none is misjudged.

use super::Assembly;
use super::literals::Pools;
use crate::backend::Isa;
use crate::entity::Table;

entity! {
    /// A place in the code of a function.
    pub Label ".L"
}

/// Whether one form of a reference reaches its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// It does.
    Fits,
    /// It does not, and the next form may.
    TryLonger,
    /// It does not, and there is no other form.
    TooFar,
}

#[derive(Clone, Copy)]
pub(super) enum SpanKind<R> {
    Reference {
        reference: R,
        label: Label,
        form: u8,
    },
    /// Pads to this alignment, if that takes at most so many bytes.
    Align {
        to: u32,
        at_most: u32,
    },
    /// The literal pool with this index.
    Pool(usize),
}

#[derive(Clone, Copy)]
struct Span<R> {
    kind: SpanKind<R>,
    raw_offset: u32,
    /// The final offset and size, as far as they are known.
    offset: u32,
    size: u32,
    /// The size in the next layout. Offsets stay consistent while a round is under way.
    next_size: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Binding {
    Unbound,
    /// At a raw offset, after so many spans.
    Code {
        raw_offset: u32,
        spans: u32,
    },
    /// So many bytes into the pool with this index.
    Pool {
        pool: u32,
        offset: u32,
    },
}

pub(crate) struct CodeBuffer<R> {
    pub(super) raw: Assembly,
    pub(super) labels: Table<Label, Binding>,
    pub(super) pools: Pools,
    /// How much the spans so far could add to the raw size. Only kept up for pools of short reach.
    pub(super) most_growth: u32,
    spans: Vec<Span<R>>,
    trial: Assembly,
}

impl<R> Default for CodeBuffer<R> {
    fn default() -> Self {
        CodeBuffer {
            raw: Assembly::default(),
            labels: Table::default(),
            pools: Pools::default(),
            most_growth: 0,
            spans: Vec::new(),
            trial: Assembly::default(),
        }
    }
}

/// A function is too large for one of its references.
pub(crate) struct OutOfReach;

impl<R: Copy> CodeBuffer<R> {
    pub(super) fn reset(&mut self, listing: bool) {
        self.raw.clear();
        self.raw.listing = listing.then(Vec::new);
        self.labels.clear();
        self.spans.clear();
        self.most_growth = 0;
    }

    pub(super) fn label(&mut self) -> Label {
        self.labels.push(Binding::Unbound)
    }

    pub(super) fn bind(&mut self, label: Label) {
        let (raw_offset, spans) = (self.raw.offset(), self.spans.len() as u32);
        self.labels[label] = Binding::Code { raw_offset, spans };
        self.raw.seal();
        self.raw.inst(&[], || format!("{label}:"));
    }

    /// Returns the span's index.
    pub(super) fn add_span(&mut self, kind: SpanKind<R>) -> usize {
        let raw_offset = self.raw.offset();
        self.spans.push(Span { kind, raw_offset, offset: raw_offset, size: 0, next_size: 0 });
        self.raw.bytes.push(0);
        self.raw.seal();
        self.spans.len() - 1
    }

    pub(super) fn refer<I: Isa<Reference = R>>(&mut self, isa: &I, reference: R, label: Label) {
        self.try_form(isa, reference, 0, label, 0, 0);
        let index = self.add_span(SpanKind::Reference { reference, label, form: 0 });
        self.spans[index].next_size = self.trial.bytes.len() as u32;
        if self.pools.have_short_reach() {
            self.most_growth += self.longest(isa, reference, label) - 1;
        }
    }

    pub(super) fn align(&mut self, to: u32, at_most: u32) {
        self.add_span(SpanKind::Align { to, at_most });
        self.most_growth += at_most;
    }

    /// The size of the longest form of a reference.
    fn longest<I: Isa<Reference = R>>(&mut self, isa: &I, reference: R, label: Label) -> u32 {
        const FAR: u32 = 1 << 30;
        let mut form = 0;
        while self.try_form(isa, reference, form, label, 0, FAR) == Reach::TryLonger {
            form += 1;
        }
        self.trial.bytes.len() as u32
    }

    /// The final offset of a raw one, once the code is relaxed.
    pub(super) fn final_offset(&self, raw_offset: u32) -> u32 {
        self.shifted(raw_offset, self.spans.partition_point(|span| span.raw_offset < raw_offset))
    }

    pub(super) fn label_offset(&self, label: Label) -> u32 {
        match self.labels[label] {
            Binding::Code { raw_offset, spans } => self.shifted(raw_offset, spans as usize),
            Binding::Pool { pool, offset } => self.spans[self.pools.span(pool)].offset + offset,
            Binding::Unbound => panic!("{label} is used but never bound"),
        }
    }

    #[inline]
    fn shifted(&self, raw_offset: u32, spans_before: usize) -> u32 {
        match self.spans[..spans_before].last() {
            Some(span) => span.offset + span.size + (raw_offset - span.raw_offset - 1),
            None => raw_offset,
        }
    }

    #[inline]
    fn try_form<I: Isa<Reference = R>>(
        &mut self,
        isa: &I,
        reference: R,
        form: u8,
        label: Label,
        offset: u32,
        target: u32,
    ) -> Reach {
        self.trial.clear();
        self.trial.origin = offset;
        isa.encode_reference(&mut self.trial, reference, form, label, target)
    }

    /// Settles the size of every span.
    pub(super) fn relax<I: Isa<Reference = R>>(&mut self, isa: &I) -> Result<(), OutOfReach> {
        loop {
            self.lay_out();
            let (mut changed, mut stuck) = (false, false);
            for index in 0..self.spans.len() {
                let Span { kind, offset, size, .. } = self.spans[index];
                let SpanKind::Reference { reference, label, mut form } = kind else { continue };
                let target = self.label_offset(label);
                let reach = self.try_form(isa, reference, form, label, offset, target);
                if reach == Reach::TryLonger {
                    form += 1;
                    self.try_form(isa, reference, form, label, offset, target);
                }
                let span = &mut self.spans[index];
                span.kind = SpanKind::Reference { reference, label, form };
                span.next_size = self.trial.bytes.len() as u32;
                changed |= reach == Reach::TryLonger || span.next_size != size;
                stuck |= reach == Reach::TooFar;
            }
            if !changed {
                return if stuck { Err(OutOfReach) } else { Ok(()) };
            }
        }
    }

    fn lay_out(&mut self) {
        let mut shift = 0u32;
        for span in &mut self.spans {
            span.offset = span.raw_offset.wrapping_add(shift);
            match span.kind {
                SpanKind::Reference { .. } => span.size = span.next_size,
                SpanKind::Pool(index) => span.size = self.pools.bytes(index),
                SpanKind::Align { to, at_most } => {
                    let padding = span.offset.next_multiple_of(to) - span.offset;
                    span.size = if padding <= at_most { padding } else { 0 };
                }
            }
            shift = shift.wrapping_add(span.size).wrapping_sub(1);
        }
    }

    /// The relaxed code.
    pub(super) fn assemble<I: Isa<Reference = R>>(&mut self, isa: &I) -> Assembly {
        let mut out = Assembly::new(self.raw.listing.is_some());
        out.bytes.reserve_exact(self.final_offset(self.raw.offset()) as usize);
        out.relocations.reserve_exact(self.raw.relocations.len());
        let mut relocations = std::mem::take(&mut self.raw.relocations);
        let mut pending = relocations.drain(..).peekable();
        let mut lines = self.raw.listing.take().into_iter().flatten().peekable();
        let mut islands = self.raw.islands.iter().peekable();
        let mut start = 0;
        for span in self.spans.iter().map(Some).chain([None]) {
            let end = span.map_or(self.raw.offset(), |span| span.raw_offset);
            let base = out.offset();
            let moved = |raw_offset: u32| base + (raw_offset - start);
            out.bytes.extend_from_slice(&self.raw.bytes[start as usize..end as usize]);
            while let Some(mut relocation) = pending.next_if(|next| next.offset < end) {
                relocation.offset = moved(relocation.offset);
                out.relocations.push(relocation);
            }
            while let Some(island) = islands.next_if(|next| next.start < end) {
                out.add_island(moved(island.start)..moved(island.end));
            }
            while let Some(mut line) = lines.next_if(|next| next.bytes.start <= end) {
                line.bytes = moved(line.bytes.start)..moved(line.bytes.end);
                out.listing.get_or_insert_default().push(line);
            }
            match span.map(|span| (span.kind, span.size)) {
                Some((SpanKind::Reference { reference, label, form }, _)) => {
                    isa.encode_reference(
                        &mut out,
                        reference,
                        form,
                        label,
                        self.label_offset(label),
                    );
                }
                Some((SpanKind::Align { .. }, size)) if size > 0 => {
                    isa.encode_padding(&mut out, size)
                }
                Some((SpanKind::Pool(index), _)) => self.write_pool(index, &mut out),
                _ => {}
            }
            start = end + 1;
        }
        drop(pending);
        self.raw.relocations = relocations;
        out
    }
}
