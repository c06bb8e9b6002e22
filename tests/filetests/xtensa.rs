//! Further runs on the ESP32: with the file's functions windowed, and in Renode.

use crate::directives::File;
use crate::{parse, runs};
use libtest_mimic::Trial;
use std::sync::Arc;
use tamarack::Target;
use tamarack::ir::{Conv, Function, WordSize};
use tamarack::isa::xtensa::Xtensa;

pub fn trials(file: &Arc<File>) -> Vec<Trial> {
    let target = Target::new(Xtensa::ESP32);
    let trial = |variant, vary: fn(&File) -> Result<File, String>| {
        let (file, target) = (Arc::clone(file), target.clone());
        let name = format!("{}::{}::{variant}", file.name, target.triple());
        Trial::test(name, move || Ok(runs::compile_and_run(&vary(&file)?, &target)?))
    };
    let runs = file.runs.iter().any(|run| run.is_compiled(&target));
    let windowed = (runs && suits_windows(file)).then(|| trial("windowed", with_windows));
    let renode = (runs && !file.source.contains("f32")).then(|| trial("renode", in_renode));
    windowed.into_iter().chain(renode.map(|trial| trial.with_ignored_flag(true))).collect()
}

/// A board has one console, on which the report of a trap would pass for output.
fn in_renode(file: &File) -> Result<File, String> {
    let runs = file.runs.iter().filter(|run| !run.is_fatal()).cloned().collect();
    Ok(File { runs, stress: false, board: Some("esp32"), ..file.clone() })
}

/// Whether the file needs nothing that a window lacks, and names no convention in a call.
fn suits_windows(file: &File) -> bool {
    let code = || file.source.lines().filter(|line| !line.starts_with("//"));
    let flat = ["tail_call", "raise", "alloc", "poll", "state(", "call["];
    file.errors.is_empty() && !code().any(|line| flat.iter().any(|word| line.contains(word)))
}

/// Gives each function C's convention. That has one result at most, so a function with more is
/// inlined in one that stores them.
fn with_windows(file: &File) -> Result<File, String> {
    let mut file = file.clone();
    let module = parse(WordSize::Bits32, &file.name, &file.source, "")?;
    for function in module.functions() {
        let (name, signature) = (function.name.as_str(), function.signature());
        let start = file.source.find(&format!("func {name}(")).ok_or("a function has no header")?;
        let end = start + file.source[start..].find('{').ok_or("a function has no body")?;
        let has_many = signature.results.len() > 1;
        let mut header = file.source[start..end].replace(" nogc", "") + "nogc ";
        if has_many {
            header = header.replace(" noinline", "").replace(" inline", "") + "inline ";
            file.source += &wrappers(function);
            let runs = file.runs.iter_mut().filter(|run| run.function == name);
            runs.for_each(|run| run.function += "_by_window");
        } else if signature.conv == Conv::Managed {
            header += "c ";
        }
        file.source.replace_range(start..end, &header);
    }
    Ok(file)
}

fn wrappers(function: &Function) -> String {
    let (name, signature) = (&function.name, function.signature());
    let params = |form: fn(usize, &str) -> String| -> String {
        signature.param_types().enumerate().map(|(n, ty)| form(n, ty.name())).collect()
    };
    let results = |form: fn(usize, &str) -> String, separator| {
        let each = signature.result_types().enumerate().map(|(n, ty)| form(n, ty.name()));
        each.collect::<Vec<_>>().join(separator)
    };
    let (typed, args) = (params(|n, ty| format!("p{n}: {ty}, ")), params(|n, _| format!("p{n}, ")));
    let (names, types) = (results(|n, _| format!("r{n}"), ", "), results(|_, ty| ty.into(), ", "));
    let stores = results(|n, ty| format!("{ty}[out + 8 * {n}] = r{n}"), "; ");
    let loads = results(|n, ty| format!("{ty}[out + 8 * {n}]"), ", ");
    format!(
        "\nfunc {name}_in_window({typed}out: word) c nogc noinline {{
             let {names} = @{name}({args}); {stores}
         }}
         func {name}_by_window({typed}) -> ({types}) {{
             slot out[8 * {}]; {name}_in_window({args}out); return {loads}
         }}\n",
        signature.results.len()
    )
}
