//! Choices, made from a fuzzer's bytes or from a seed.

use arbitrary::Unstructured;
use tamarack::ir::Type;

/// More bytes than a generator is likely to use.
const SEEDED_BYTES: usize = 1 << 15;

/// The bytes that stand for a seed.
pub fn seeded_bytes(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; SEEDED_BYTES];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// Makes choices that never fail. When the bytes run out every choice is the first, which callers
/// make the simplest.
pub struct Dice<'a>(Unstructured<'a>);

impl<'a> Dice<'a> {
    /// Dice that use up these bytes.
    pub fn new(bytes: &'a [u8]) -> Dice<'a> {
        Dice(Unstructured::new(bytes))
    }

    /// Whether the bytes have run out.
    pub fn is_spent(&self) -> bool {
        self.0.is_empty()
    }

    /// A number from `low` to `high`, both included.
    pub fn range(&mut self, low: usize, high: usize) -> usize {
        self.0.int_in_range(low..=high).unwrap_or(low)
    }

    /// A number below `count`, which is not zero.
    pub fn below(&mut self, count: usize) -> usize {
        self.range(0, count - 1)
    }

    /// True about once in `count` times.
    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    /// A number up to `high`, more often small than large.
    pub fn skewed(&mut self, high: usize) -> usize {
        let high = high >> self.below(4);
        self.range(0, high)
    }

    /// One of `items`, which is not empty.
    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// One of `items`, if there is any.
    pub fn pick_among<T: Copy>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| self.pick(&items))
    }

    /// An index, with a chance in proportion to its weight. Not all weights are zero.
    pub fn weighted(&mut self, weights: &[usize]) -> usize {
        let mut roll = self.below(weights.iter().sum());
        let lands = |&weight: &usize| roll.checked_sub(weight).map(|rest| roll = rest).is_none();
        weights.iter().position(lands).expect("the roll is below the sum")
    }

    /// Any bits.
    pub fn bits(&mut self) -> i64 {
        self.0.arbitrary().unwrap_or(0)
    }

    /// An integer of this many bits, usually at an edge of arithmetic or of some encoding.
    pub fn integer(&mut self, width: u32) -> i64 {
        let magnitude = match self.below(8) {
            0 | 1 => self.below(10) as i64,
            2 => self.below(260) as i64,
            3 | 4 => (1i64 << self.below(width as usize)).wrapping_add(self.pick(&[0, -1, 1])),
            5 => self.pick(&[i64::MIN, i64::MAX]) >> (64 - self.pick(&[width, 32, 16, 12, 8])),
            6 => (self.below(256) as i64) << self.below(width as usize),
            _ => self.bits(),
        };
        if self.one_in(4) { magnitude.wrapping_neg() } else { magnitude }
    }

    /// The bits of a float of this type, usually special or at the edge of a conversion.
    pub fn float(&mut self, ty: Type) -> i64 {
        const SPECIAL: [f64; 10] = [
            0.0,
            f64::NAN,
            f64::INFINITY,
            f64::MAX,
            f64::MIN_POSITIVE,
            5e-324,
            f32::MAX as f64,
            f32::MIN_POSITIVE as f64,
            1e-45,
            0.1,
        ];
        let magnitude = match self.below(6) {
            0 | 1 => self.below(64) as f64 / 4.0,
            2 => self.pick(&SPECIAL),
            3 => 2f64.powi(self.pick(&[23, 24, 31, 32, 52, 53, 63, 64])),
            4 => self.integer(64) as f64 / self.pick(&[1.0, 3.0, 1e9]),
            _ => return self.bits(),
        };
        let value = if self.one_in(3) { -magnitude } else { magnitude };
        let bits = match ty {
            Type::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits() as i64,
        };
        bits.wrapping_add(self.pick(&[0, 0, 0, 0, 0, 0, 1, -1]))
    }
}
