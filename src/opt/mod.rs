//! Target-independent optimisation.
