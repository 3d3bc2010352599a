//! What the tests, the checks, the chores and the benchmarks share to build and run programs.
#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "it is not published")]

pub mod assertions;
mod output;
pub mod process;
mod scratch;
mod waiting;
pub mod workspace;

pub use scratch::Scratch;
