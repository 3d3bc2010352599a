//! Every operation on secrets, and the leaks that each check must catch.
//!
//! The scan for division reads all of this library, because Kemlane's generic functions are
//! compiled here. So code that has reason to divide belongs in the program beside it.

#[allow(unsafe_code)]
mod memcheck;
pub mod planted;
pub mod taint;
pub mod tracker;
