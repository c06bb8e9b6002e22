//! Static data. Constants are read-only, so on a microcontroller they stay in flash.

use tamarack::abi::layout::{header, immediate};
use tamarack::ir::{Data, DataKind, Linkage, Symbol, WordSize};

use crate::middle::term::{Const, FLOAT_TAG, FLOATS_TAG, Kind, STRING_TAG, Static};

/// The name of a boxed float constant spells its bits, so each module has one copy of each that it uses.
pub fn boxed_float(value: f64) -> Symbol {
    format!("ml.float.{:x}", value.to_bits()).into()
}

pub fn boxed_float_named(word: WordSize, symbol: &Symbol) -> Option<Data> {
    let bits = u64::from_str_radix(symbol.as_str().strip_prefix("ml.float.")?, 16).ok()?;
    Some(item(
        word,
        symbol,
        Linkage::Local,
        &Static::Block(FLOAT_TAG, vec![Const::Float(f64::from_bits(bits))]),
    ))
}

pub fn item(word: WordSize, symbol: &Symbol, linkage: Linkage, contents: &Static) -> Data {
    let word_bytes = word.bytes() as usize;
    let mut data = Data::new(
        word,
        if let Static::Global(_) = contents { DataKind::Writable } else { DataKind::ReadOnly },
    );
    match contents {
        Static::Global(Kind::Any) => {
            data.label(symbol, linkage).roots(|data| _ = data.word(immediate(0)))
        }
        Static::Global(Kind::Int) => data.label(symbol, linkage).word(0),
        Static::Global(Kind::Float) => data.label(symbol, linkage).zeros(8),
        Static::String(bytes) => {
            let words = bytes.len() / word_bytes + 1;
            let padding = words * word_bytes - bytes.len() - 1;
            data.word(header(words as u64, STRING_TAG))
                .label(symbol, linkage)
                .bytes(bytes)
                .zeros(padding as u64)
                .bytes(&[padding as u8])
        }
        Static::Block(tag, fields) => {
            let flat = [FLOAT_TAG, FLOATS_TAG].contains(tag);
            data.word(header((fields.len() * if flat { 8 / word_bytes } else { 1 }) as u64, *tag))
                .label(symbol, linkage);
            fields.iter().fold(&mut data, |data, field| match *field {
                Const::Int(value) => data.word(immediate(value)),
                Const::Float(value) if flat => data.bytes(&value.to_le_bytes()),
                Const::Float(value) => data.pointer(boxed_float(value), 0),
                Const::Block(ref symbol) | Const::Code(ref symbol) => data.pointer(symbol, 0),
            })
        }
    };
    data
}
