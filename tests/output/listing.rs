//! Objects as text.

use super::*;
use tamarack::abi::{Reg, Root, Safepoint, SafepointKind};
use tamarack::ir::Position;
use tamarack::output::{CodeInfo, ListingLine};

#[test]
fn shows_code_roots_positions_and_data() {
    let lines = [(0..5, "call g"), (5..5, ".L1:"), (5..6, "ret")];
    let mut info = CodeInfo {
        positions: vec![Position::new("a.ml", 3, 7)],
        lines: vec![(0, Some(0))],
        listing: lines.map(|(bytes, text)| ListingLine { bytes, text: text.into() }).into(),
        ..CodeInfo::default()
    };
    info.safepoints.push(Safepoint {
        offset: 5,
        kind: SafepointKind::Call,
        frame_size: 16,
        return_address: 8,
        roots: &[Root::Stack(0), Root::Register(Reg::int(3))],
        blocks: &[],
        position: None,
    });
    let function = code("f", &[0xe8, 0, 0, 0, 0, 0xc3]).referring_to("g", Call, 1);
    let function = Atom { info: Some(info.into()), ..function };
    let expected = r#"; code, 6 bytes, aligned to 16
f:
        ; a.ml:3:7
     0  e8 00 00 00 00           call g
        ; safepoint: call, frame 16, roots [sp+0] rbx
.L1:
     5  c3                       ret

; read-only data, 8 bytes, aligned to 8
"two\nlines":
     0  00 00 00 00 00 00 00 00  ; f

; data, 1000 bytes, aligned to 8
z:
     0  (1000 zero bytes)
"#;
    let object = object([function, pointer("two\nlines", "f"), zeros("z", 1000)]);
    assert_eq!(object.listing().to_string(), expected);
}
