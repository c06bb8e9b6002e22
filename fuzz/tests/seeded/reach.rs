//! Functions that grow a few bytes at a time past the reach of short branches and literal loads.

use tamarack::ir::{Module, WordSize, text};
use tamarack::isa;
use tamarack_fuzz::differential::{Case, Checker, Setup};
use tamarack_fuzz::testbed;

/// The distances in bytes at which some target needs a longer form.
const REACHES: [u32; 4] = [128, 256, 1024, 2048];

/// More bytes than lie between the loop's head and its stores.
const OVERHEAD: u32 = 48;

/// A leaf whose loop skips `stores` stores in some rounds. The first `longer` of them have an offset,
/// which on some targets takes another byte.
fn program(word: WordSize, entry: &str, stores: u32, longer: u32) -> Module {
    let store = |n| format!("word[p + {}, volatile] = sum\n", if n < longer { 64 } else { 0 });
    let source = format!(
        "local data scratch {{ zeros 72 }}
        func {entry}() -> word {{ return leaf(opaque(scratch)) + word[scratch] }}
        local func leaf(p: word) -> word nogc noinline {{
            var sum = 0
            var round = opaque(word(3))
            while round {{
                if round & 1 {{
                    sum ^= 0x12345678
                    {}
                }}
                sum += round
                round -= 1
            }}
            return sum
        }}",
        String::from_iter((0..stores).map(store))
    );
    text::parse(word, entry, &source).unwrap()
}

#[test]
fn branches_and_literals_stay_in_reach() {
    for target in isa::all() {
        let (word, opt) = (target.word(), target.default_opt());
        let size = |stores| {
            let object =
                testbed::compile(&target, target.bare_abi(), program(word, "f", stores, 0), opt);
            object.unwrap().atoms.iter().map(|atom| atom.size).sum::<u32>()
        };
        let store_bytes = (size(400) - size(300) + 50) / 100;
        let mut cases = Vec::new();
        for reach in REACHES {
            for stores in (reach - OVERHEAD) / store_bytes..=reach / store_bytes + 1 {
                for longer in 0..if reach <= 256 { store_bytes } else { 1 } {
                    let entry = format!("stores_{stores}_{longer}");
                    cases.push(Case::new(program(word, &entry, stores, longer), entry));
                }
            }
        }
        let checker = Checker::new(&target, Setup { variation: 0, stress: false }).unwrap();
        checker.assert_passes(&cases, opt);
    }
}
