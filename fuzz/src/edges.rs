//! Programs that apply one pure operation to all pairs of edge values: as unknown operands, and
//! with a constant on either side.

use crate::differential::Case;
use crate::generate::mix;
use tamarack::ir::Type::{F32, F64, I32, I64, Word};
use tamarack::ir::*;

const NUMBERS: [Type; 5] = [I32, I64, Word, F32, F64];

/// One program for each operation at each type that the verifier allows.
pub fn cases(word: WordSize) -> Vec<Case> {
    let unary = UnaryOp::ALL.iter().map(|&op| Op::Unary(op));
    let unary = unary.chain(Conversion::ALL.iter().map(|&op| Op::Convert(op)));
    let binary = (BinaryOp::ALL.iter().map(|&op| Op::Binary(op)))
        .chain(Cond::ALL.iter().map(|&op| Op::Compare(op)))
        .chain(FloatCond::ALL.iter().map(|&op| Op::FloatCompare(op)))
        .chain(Overflow::ALL.iter().map(|&op| Op::Overflows(op)));
    let mut cases = Vec::new();
    for (op, arity) in unary.map(|op| (op, 1)).chain(binary.map(|op| (op, 2))) {
        for (from, to) in NUMBERS.into_iter().flat_map(|from| NUMBERS.map(|to| (from, to))) {
            // Arithmetic on a `word` is that of the integer of its size.
            let is_repeat = arity == 2 && from == Word;
            let subject = Subject { op, arity, from, to };
            if !is_repeat && subject.is_valid(word) {
                let entry = format!("{}_{from}_{to}", op.name());
                cases.push(Case::new(subject.program(word, &entry), entry));
            }
        }
    }
    cases
}

fn edge_values(word: WordSize, ty: Type) -> Vec<i64> {
    let mut values: Vec<i64> = if ty.is_float() {
        let powers = [31, 32, 63, 64].map(|exponent| 2f64.powi(exponent));
        let magnitudes = [0.0, 0.75, 1.0, f64::INFINITY, f64::NAN].into_iter().chain(powers);
        let bits =
            |x: f64| if ty == F32 { (x as f32).to_bits().into() } else { x.to_bits() as i64 };
        let exact = magnitudes.clone().flat_map(|x| [bits(x), bits(-x)]);
        exact.chain(magnitudes.skip(1).map(|x| bits(x) - 1)).chain([1, bits(3.0)]).collect()
    } else {
        let powers = [0, 3, 5, 6, 7, 8, 31, 32, 63].map(|exponent| 1i64 << exponent);
        let around = powers.into_iter().flat_map(|x| [x, x.wrapping_sub(1)]);
        around.chain([2, 3, 10, 33, -1, -2, -128, -129, -1 << 31, 0x1234_5678_9abc_def1]).collect()
    };
    values.iter_mut().for_each(|value| *value = ty.wrap(word, *value));
    values.sort_unstable();
    values.dedup();
    values
}

struct Subject {
    op: Op,
    arity: usize,
    from: Type,
    to: Type,
}

impl Subject {
    fn is_valid(&self, word: WordSize) -> bool {
        let mut module = Module::new(word);
        let mut b = module.builder("probe", Signature::new(&[self.from], &[]));
        b.inst(self.op, self.to, &[b.param(0); 2][..self.arity]);
        b.ret(&[]);
        module.add_function(b.finish().expect("it is well formed")).expect("the module is empty");
        verify(&module).is_ok()
    }

    fn program(&self, word: WordSize, entry: &str) -> Module {
        let (mut module, values) = (Module::new(word), edge_values(word, self.from));
        let mut table = Data::new(word, DataKind::ReadOnly);
        table.label("values", Linkage::Local);
        values.iter().for_each(|value| _ = table.bytes(&value.to_le_bytes()));
        module.add_data(table).expect("the table is well formed");

        let mut b = module.builder(entry, Signature::new(&[], &[Word]));
        let zero = b.word(0);
        let digest = b.var(zero);
        self.for_each_value(&mut b, values.len(), |b, x| {
            if self.arity == 1 {
                return self.apply(b, digest, &[x]);
            }
            self.for_each_value(b, values.len(), |b, y| self.apply(b, digest, &[x, y]));
            for (index, &bits) in values.iter().enumerate() {
                let constant = b.constant(self.from, bits);
                self.apply(b, digest, &[x, constant]);
                if index % 3 == 0 {
                    self.apply(b, digest, &[constant, x]);
                }
            }
        });
        let result = b.get(digest);
        b.ret(&[result]);
        module.add_function(b.finish().expect("it is well formed")).expect("its name is new");
        module
    }

    fn for_each_value(
        &self,
        b: &mut Builder,
        count: usize,
        body: impl FnOnce(&mut Builder, Value),
    ) {
        let start = b.address("values");
        let start = b.opaque(start);
        let (end, next) = (b.add(start, 8 * count as i64), b.var(start));
        b.repeat(|b, again, done| {
            let address = b.get(next);
            let value = b.load(self.from, address, 0);
            body(b, value);
            let following = b.add(address, 8);
            b.set(next, following);
            let more = b.compare(Cond::Ne, following, end);
            b.branch(more, again, done);
        });
    }

    fn apply(&self, b: &mut Builder, digest: Var, args: &[Value]) {
        let mut result = b.inst(self.op, self.to, args);
        if self.to.is_float() {
            let (is_nan, stand_in) =
                (b.float_compare(FloatCond::Ne, result, result), b.constant(self.to, 77));
            let settled = b.select(is_nan, stand_in, result);
            result =
                b.convert(Conversion::Bitcast, if self.to == F32 { I32 } else { I64 }, settled);
        }
        let high = (b.ty(result) == I64).then(|| b.ushr(result, 32));
        for part in high.into_iter().chain([result]) {
            let (so_far, part) = (b.get(digest), b.resize(Word, false, part));
            let mixed = mix(b, so_far, part);
            b.set(digest, mixed);
        }
    }
}
