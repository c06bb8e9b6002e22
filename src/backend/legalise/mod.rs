//! Reducing the IR to what instruction selection handles.

mod routines;
mod wide;
