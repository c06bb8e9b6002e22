//! What a user can choose about compilation.

named_enum! {
    /// What the compiler aims for.
    Opt {
        /// The least compile time, for toplevels.
        Fast = "fast",
        /// The fastest code.
        Speed = "speed",
        /// The smallest code.
        Size = "size",
    }
}

/// How to compile.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// What to aim for.
    pub opt: Opt,
    /// Whether to record source lines and unwind tables.
    pub debug_info: bool,
    /// Whether to record listings.
    pub listing: bool,
    /// Whether the division and float arithmetic that a target lacks call the C toolchain's
    /// routines, such as `__aeabi_dmul`. If not, each module gets those of tamarack's that it needs.
    pub platform_routines: bool,
    /// The most threads to use, or `None` for one per core. The result does not depend on it.
    pub threads: Option<std::num::NonZeroUsize>,
    /// Whether the compiler checks itself: the IR after every pass, and the register allocation.
    pub self_check: bool,
    /// Whether to record the time that each pass takes, in the [`Report`](super::Report).
    pub time_passes: bool,
    /// Whether to record each function after every pass, in the [`Report`](super::Report).
    pub dump_passes: bool,
    /// The [optimisations](Options::OPTIMISATIONS) to leave out.
    pub skip: Vec<String>,
}

impl Options {
    /// The names that [`Options::skip`] takes, in the order that they run.
    pub const OPTIMISATIONS: &[&str] = &[
        "tail-loops",
        "inline",
        "simplify",
        "cse",
        "dead-code",
        "blocks",
        "thread",
        "divide",
        "selects",
        "rotate",
        "hoist",
        "combine-allocations",
        "constants",
        "schedule",
        "save",
        "coalesce",
    ];

    /// The defaults for a setting.
    pub fn new(opt: Opt) -> Options {
        Options {
            opt,
            debug_info: false,
            listing: false,
            platform_routines: false,
            threads: None,
            self_check: false,
            time_passes: false,
            dump_passes: false,
            skip: Vec::new(),
        }
    }

    /// Whether the optimisation with this name should run.
    pub(crate) fn wants(&self, pass: &str) -> bool {
        debug_assert!(Self::OPTIMISATIONS.contains(&pass), "`{pass}` is not listed");
        !self.skip.iter().any(|skipped| skipped == pass)
    }
}
