//! The built-in targets, each behind a cargo feature of its name, and their lookup by triple.

#[cfg(feature = "armv6m")]
pub mod armv6m;
#[cfg(feature = "x86_64")]
pub mod x86_64;
#[cfg(feature = "xtensa")]
pub mod xtensa;

use crate::Target;
use target_lexicon::Triple;

/// Why a name gives no target.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no target `{name}`; the targets are: {}", .known.join(", "))]
pub struct LookupError {
    /// The name that was asked for.
    pub name: String,
    /// The names of the targets in this build.
    pub known: Vec<String>,
}

/// Every target in this build.
pub fn all() -> Vec<Target> {
    vec![
        #[cfg(feature = "x86_64")]
        Target::new(x86_64::X86_64::default()),
        #[cfg(feature = "armv6m")]
        Target::new(armv6m::Armv6m),
        #[cfg(feature = "xtensa")]
        Target::new(xtensa::Xtensa::ESP32),
        #[cfg(feature = "xtensa")]
        Target::new(xtensa::Xtensa::ESP8266),
    ]
}

/// The target with this triple.
pub fn lookup(name: &str) -> Result<Target, LookupError> {
    let (triple, targets) = (name.parse::<Triple>().ok(), all());
    let found = targets.iter().find(|target| Some(target.triple()) == triple.as_ref());
    found.cloned().ok_or_else(|| LookupError {
        name: name.to_owned(),
        known: targets.iter().map(|target| target.triple().to_string()).collect(),
    })
}

/// The target for the machine that this program runs on.
pub fn host() -> Result<Target, LookupError> {
    let host = Triple::host();
    let runs_here = |target: &Target| {
        let triple = target.triple();
        (triple.architecture, triple.operating_system) == (host.architecture, host.operating_system)
    };
    all().into_iter().find(runs_here).map_or_else(|| lookup(&host.to_string()), Ok)
}
