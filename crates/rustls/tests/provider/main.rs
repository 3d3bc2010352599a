//! The provider in whole handshakes, in memory.

mod alerts;
#[cfg(debug_assertions)]
mod faults;
mod interop;
mod key_pool;
mod key_schedule;
mod pair;
mod signatures;
