//! Each file in `cases/` shows a pass doing its work, and declining where it must. After a change,
//! `INSTA_UPDATE=always cargo test --test opt` rewrites the snapshots, to be reviewed as a diff.

use tamarack::Opt;
use tamarack::ir::{WordSize, text};

macro_rules! cases {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let source = include_str!(concat!("cases/", stringify!($name), ".cmm"));
            let module = text::parse(WordSize::Bits64, stringify!($name), source).unwrap();
            let module = crate::optimised(&module, Opt::Speed);
            let functions: Vec<_> = module.functions().iter().map(ToString::to_string).collect();
            insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(functions.join("\n"));
            });
        }
    )*};
}

cases!(tags subexpressions memory conditions control loops inlining);
