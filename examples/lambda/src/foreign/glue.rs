//! Generates the half of the glue that is in the text form: it moves values between the cells and
//! C's arguments, checking their ranges, and gives the program its ways in.

use super::{CType, Declaration, Interface, drivers};
use crate::output::{Output, entry_symbol};

/// The glue for the imports that the program calls, and for all its entries.
pub(crate) fn source(interface: &Interface, output: &mut Output) -> String {
    let functions = interface.imports.iter().chain(&interface.exports);
    let cells = functions.map(|function| function.params.len()).fold(1, usize::max);
    let mut source = format!("const CELLS = {cells}\n");
    for (index, import) in interface.imports.iter().enumerate() {
        if output.uses(&drivers::invoker(index)) {
            // Only the program's own imports can call back, and only if there is something to call.
            let calls_back = index >= interface.builtin_imports && !interface.exports.is_empty();
            source += &invoker(index, import, calls_back, output);
        }
    }
    let is_library = interface.is_library();
    if !is_library {
        let entry = entry_symbol(0);
        source += &format!(
            "func tamarack_main() -> word {{ call[(val) -> val](@{entry}, 1); return 0 }}\n"
        );
    }
    for (export, index) in interface.exports.iter().zip(usize::from(!is_library)..) {
        source += &exported(export, &entry_symbol(index), is_library, output);
    }
    source
}

fn invoker(index: usize, import: &Declaration, calls_back: bool, output: &mut Output) -> String {
    let take = |(cell, ty): (usize, &CType)| {
        format!(", {}", take(*ty, cell, output.text(&import.wrong_argument(cell))))
    };
    let args: String = import.params.iter().enumerate().map(take).collect();
    // A narrow argument that is in range is already extended as C wants it.
    let widened = |ty: &CType| match ty {
        CType::Bool | CType::Unsigned(8 | 16) | CType::Signed(8 | 16) => CType::Signed(32),
        _ => *ty,
    };
    let params: Vec<String> = import.params.iter().map(widened).map(in_text).collect();
    let (result, nogc) = (result(import.result), if calls_back { "" } else { "nogc" });
    let call = format!("call[({}){result} c {nogc}](@{}{args})", params.join(", "), import.symbol);
    // What the program has written comes before whatever the call does.
    let flush =
        if import.is_pure || import.symbol == "lambda_put_char" { "" } else { "lambda_flush()" };
    let (name, statement) = (drivers::invoker(index), put(import.result, 0, &call));
    format!(
        "local func {name}(_: word, _: word) -> word inline {{\n{flush}\n{statement}\nreturn 0\n}}\n"
    )
}

fn exported(export: &Declaration, entry: &str, is_library: bool, output: &mut Output) -> String {
    let params = export.params.iter().enumerate();
    let puts: String = params.clone().map(|(n, ty)| put(*ty, n, &format!("x{n}")) + "\n").collect();
    let params: Vec<String> = params.map(|(n, ty)| format!("x{n}: {}", in_text(*ty))).collect();
    let message = format!("`{}` must return {}", export.name.text, export.result.name());
    let returned = match export.result {
        CType::Void => String::new(),
        ty => take(ty, 0, output.text(&message)),
    };
    let start = if is_library { "lambda_start()" } else { "" };
    format!(
        "func @{}({}){} c {{\nslot out[WORD]\n{start}\n{puts}tamarack_call(@{entry}, 1, out)\n\
         lambda_flush()\nreturn {returned}\n}}\n",
        export.symbol,
        params.join(", "),
        result(export.result),
    )
}

/// The type in a C signature of the text form.
fn in_text(ty: CType) -> String {
    match ty {
        CType::Bool => "u8".into(),
        CType::Char | CType::Unsigned(32) => "i32".into(),
        CType::Unsigned(64) => "i64".into(),
        CType::Pointer => "word".into(),
        _ => ty.name(),
    }
}

fn result(ty: CType) -> String {
    if ty == CType::Void { String::new() } else { format!(" -> {}", in_text(ty)) }
}

/// The expression for a cell's value. `message` is the text for one that is not of the type.
fn take(ty: CType, cell: usize, message: u64) -> String {
    let sign = if matches!(ty, CType::Signed(_)) { "signed" } else { "unsigned" };
    let bits = format!("lambda_take_{sign}({cell}, {}, {message})", ty.greatest());
    match ty {
        CType::Unsigned(64) | CType::Signed(64) => bits,
        CType::Float(32) => format!("fconv.f32(bitcast.f64({bits}))"),
        CType::Float(_) => format!("bitcast.f64({bits})"),
        CType::Pointer => format!("trunc.word({bits})"),
        _ => format!("trunc.i32({bits})"),
    }
}

/// The statement that puts `value` in a cell.
fn put(ty: CType, cell: usize, value: &str) -> String {
    match ty {
        CType::Void => value.into(),
        CType::Signed(64) => format!("lambda_put_signed({cell}, {value})"),
        CType::Signed(_) => format!("lambda_put_signed({cell}, sext.i64({value}))"),
        CType::Unsigned(64) => format!("lambda_put_unsigned({cell}, {value})"),
        CType::Float(32) => put(CType::Float(64), cell, &format!("fconv.f64({value})")),
        CType::Float(_) => format!("lambda_put_unsigned({cell}, bitcast.i64({value}))"),
        _ => format!("lambda_put_unsigned({cell}, zext.i64({value}))"),
    }
}
