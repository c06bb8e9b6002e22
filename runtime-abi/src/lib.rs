//! The contract between generated code and a runtime.
#![no_std]
