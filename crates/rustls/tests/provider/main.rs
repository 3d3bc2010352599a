//! The provider in whole handshakes, in memory.

mod alerts;
mod interop;
mod key_pool;
mod pair;
mod signatures;
