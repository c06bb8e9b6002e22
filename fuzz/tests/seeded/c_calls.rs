//! Generated signatures pass to and from the code of the host's GCC.

use crate::seeds;
use std::process::Command;
use tamarack::{Opt, isa};

#[test]
fn signatures_agree_with_gcc() {
    for (seed, &opt) in seeds(3).zip(Opt::ALL.iter().cycle()) {
        tamarack_fuzz::c_calls::check(&isa::host().unwrap(), opt, seed, |source, object| {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join("theirs.c"), source).unwrap();
            std::fs::write(folder.path().join("ours.o"), object).unwrap();
            let mut gcc = Command::new("gcc");
            gcc.args(["-O1", "-Wno-psabi", "theirs.c", "ours.o", "-o", "program"]);
            assert!(gcc.current_dir(&folder).status().expect("gcc is installed").success());
            Command::new(folder.path().join("program")).status().unwrap().code().unwrap_or(-1)
        });
    }
}
