//! The provider in whole handshakes, in memory.

#[cfg(debug_assertions)]
mod ahead;
mod alerts;
#[cfg(debug_assertions)]
mod faults;
mod interop;
mod key_pool;
mod key_schedule;
mod pair;
mod signatures;
