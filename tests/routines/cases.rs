//! Seeded operands, chosen to reach carries, ties, cancellation and the ends of each range.

use tamarack::ir::Type;

/// The bits in a number, and in the fraction that it has as a float.
fn shape(ty: Type) -> (u32, u32) {
    if matches!(ty, Type::I32 | Type::F32) { (32, 23) } else { (64, 52) }
}

fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// Values at which something changes, each with both signs.
fn edges(ty: Type) -> Vec<u64> {
    let (bits, fraction) = shape(ty);
    let (top, bias) = (1 << (bits - 1), mask(bits - fraction - 2));
    let anchors: Vec<u64> = if ty.is_float() {
        let powers = [31, 32, 63, 64].map(|power| bias + power);
        let exponents = [0, 1, bias - 1, bias, 2 * bias + 1].into_iter().chain(powers);
        exponents.map(|exponent| exponent << fraction).collect()
    } else {
        vec![0, 3, 1 << 24, 1 << 31, 1 << 32, 1 << 53, top]
    };
    let near = anchors.into_iter().flat_map(|x| [x.wrapping_sub(1), x, x + 1]);
    let negate = |x: u64| if ty.is_float() { x ^ top } else { x.wrapping_neg() };
    near.flat_map(|x| [x, negate(x)]).map(|x| x & mask(bits)).collect()
}

/// All pairs of edge values, and then `count` random pairs.
pub fn pairs(ty: Type, count: usize) -> impl Iterator<Item = [u64; 2]> {
    let edges = edges(ty);
    let crossed: Vec<_> = edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y])).collect();
    let mut random = Random { rng: fastrand::Rng::with_seed(754), ty, edges };
    crossed.into_iter().chain(std::iter::repeat_with(move || random.pair()).take(count))
}

struct Random {
    rng: fastrand::Rng,
    ty: Type,
    edges: Vec<u64>,
}

impl Random {
    fn pair(&mut self) -> [u64; 2] {
        let (bits, fraction) = shape(self.ty);
        let x = self.number();
        let y = match self.rng.u8(..8) {
            0 => x ^ self.pattern() >> self.rng.u32(64 - fraction..64),
            1 | 2 if self.ty.is_float() => {
                let exponent = (x >> fraction).wrapping_add_signed(self.rng.i64(-60..=60));
                self.float(exponent)
            }
            _ => self.number(),
        };
        let sign = u64::from(self.rng.bool()) << (bits - 1);
        [x, if self.ty.is_float() { y ^ sign } else { y }].map(|number| number & mask(bits))
    }

    fn number(&mut self) -> u64 {
        let (bits, fraction) = shape(self.ty);
        let bias = mask(bits - fraction - 2);
        let exponent = match self.rng.u8(..16) {
            0 => return self.edges[self.rng.usize(..self.edges.len())],
            _ if self.ty.is_int() => {
                let magnitude = (self.pattern() & mask(bits)) >> self.rng.u32(..bits);
                return if self.rng.u8(..4) == 0 { magnitude.wrapping_neg() } else { magnitude };
            }
            1 | 2 => 0,
            3 | 4 => self.rng.u64(..60),
            5 => 2 * bias - self.rng.u64(..60),
            6..=9 => bias + self.rng.u64(..72) - 6,
            10 => (bias + self.rng.u64(..320)).wrapping_sub(160),
            _ => self.rng.u64(..),
        };
        self.float(exponent)
    }

    fn float(&mut self, exponent: u64) -> u64 {
        let (bits, fraction) = shape(self.ty);
        let sign = u64::from(self.rng.bool()) << (bits - 1);
        sign | (exponent << fraction & mask(bits - 1)) | self.pattern() & mask(fraction)
    }

    /// Random bits, or a few runs of ones and zeros.
    fn pattern(&mut self) -> u64 {
        match self.rng.u8(..4) {
            0 => self.rng.u64(..),
            1 => self.rng.u64(..) << self.rng.u32(..64),
            _ => (0..self.rng.u8(..6)).fold(0, |runs, _| runs ^ u64::MAX << self.rng.u32(..64)),
        }
    }
}
