//! Shrinking a module while it still shows some fault.

mod edit;
mod tidy;

use super::{Module, verify};
use edit::Edit;

/// Makes `module` as small as it can while `is_interesting` still holds. That should hold for the
/// module itself, and is asked only about modules that verify.
///
/// The edits do not keep a program's meaning, so they can make it loop for ever or do what the IR
/// does not define. A test for wrong code should first run the candidate in the
/// [interpreter](super::interpret), with fuel.
pub fn reduce(mut module: Module, mut is_interesting: impl FnMut(&Module) -> bool) -> Module {
    loop {
        let mut shrank = false;
        for &edit in Edit::ALL {
            shrank |= apply_all(&mut module, edit, &mut is_interesting);
        }
        if !shrank {
            return module;
        }
    }
}

/// Tries an edit at all its sites at once, then at half of them, and so on down to one at a time.
fn apply_all(
    module: &mut Module,
    edit: Edit,
    is_interesting: &mut impl FnMut(&Module) -> bool,
) -> bool {
    let mut sites = edit.sites(module);
    let (mut shrank, mut chunk) = (false, sites.len());
    while chunk > 0 {
        let mut start = 0;
        while start < sites.len() {
            let mut candidate = module.clone();
            // Later sites first, so that an edit never disturbs one that is still to come.
            for site in sites[start..].iter().take(chunk).rev() {
                edit.apply(&mut candidate, site);
            }
            tidy::drop_unused(&mut candidate);
            if tidy::size(&candidate) < tidy::size(module)
                && verify(&candidate).is_ok()
                && is_interesting(&candidate)
            {
                (sites, shrank) = (edit.sites(&candidate), true);
                *module = candidate;
            } else {
                start += chunk;
            }
        }
        chunk = if chunk == 1 { 0 } else { chunk.min(sites.len()).div_ceil(2) };
    }
    shrank
}
