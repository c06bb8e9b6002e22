//! The `optimised` and `listing` directives. `INSTA_UPDATE=always` writes their snapshots afresh.

use crate::directives::File;
use crate::{parse, root};
use tamarack::ir::WordSize;
use tamarack::{Opt, Options, Target, Traits};
use tamarack_fuzz::testbed;

pub fn check_optimised(file: &File) -> Result<(), String> {
    let mut module = parse(WordSize::Bits64, &file.name, &file.source, "")?;
    let traits = Traits { value_offset: Some(8), ..Traits::default() };
    let optimised = tamarack::optimise(&mut module, &traits, &Options::new(Opt::Speed));
    optimised.map_err(|error| error.to_string())?;
    assert_snapshot(file, "ir", &module.to_string());
    Ok(())
}

pub fn check_listing(file: &File, target: &Target) -> Result<(), String> {
    let module = parse(target.word(), &file.name, &file.source, "")?;
    let object = testbed::compile(target, target.reference_abi(), module, Opt::Speed)?;
    assert_snapshot(file, &target.triple().to_string(), &object.listing().to_string());
    Ok(())
}

fn assert_snapshot(file: &File, variant: &str, text: &str) {
    let (folder, stem) = file.name.split_once('/').expect("each test is in a folder");
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(root().join(folder));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(format!("{stem}.{variant}"), text));
}
