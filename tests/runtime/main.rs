//! The reference runtime.

mod config;
