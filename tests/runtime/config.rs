//! Every configuration gives a valid module, or a clear error.

use tamarack::ir::WordSize::{Bits32, Bits64};
use tamarack::ir::text::Parser;
use tamarack::runtime::{self, Config, Hook, Routine, Startup};

#[test]
fn every_configuration_verifies_and_leaves_out_the_programs_hooks() {
    let kinds = [
        (Bits64, Startup::Program("a \"quoted\" naïve name".into())),
        (Bits64, Startup::Loaded("main".into())),
        (Bits64, Startup::Embedded),
        (Bits64, Startup::Board),
        (Bits32, Startup::Board),
    ];
    for (word, startup) in kinds {
        for (stress, hooks, heap) in [(false, Hook::ALL, None), (true, &[], Some(32 << 10))] {
            let mut config = Config::new(word);
            (config.startup, config.stress, config.heap) = (startup.clone(), stress, heap);
            config.hooks = hooks.to_vec();
            let module = runtime::module(&config).unwrap_or_else(|error| panic!("{error}"));
            for hook in Hook::ALL {
                let signature = module.function(hook.name()).map(|func| func.signature());
                assert_eq!(signature, hooks.is_empty().then_some(&hook.callee().signature));
            }
            assert_eq!(module.function("poison").is_some(), stress);
            if let Startup::Program(name) = &startup {
                assert!(module.function(name.as_str()).is_some());
            }
        }
    }
}

#[test]
fn the_routines_have_the_signatures_that_the_builder_is_told() {
    let module = runtime::module(&Config::new(Bits64)).unwrap();
    for routine in Routine::ALL {
        let function = module.function(routine.name()).expect("it is defined");
        assert_eq!(*function.signature(), routine.callee().signature, "{routine}");
    }
    Parser::new(Bits32).source("declarations", runtime::DECLARATIONS).parse().unwrap();
}

#[test]
fn impossible_configurations_are_refused() {
    let error = |config: &Config| runtime::module(config).expect_err("it is refused").to_string();
    assert!(error(&Config::new(Bits32)).contains("needs a board"));
    let mut config = Config::new(Bits64);
    config.heap = Some(100);
    assert!(error(&config).starts_with("a heap of 100 bytes is not possible"));
    (config.heap, config.stack) = (None, Some(u64::MAX));
    assert!(error(&config).starts_with("a stack of"));
}
