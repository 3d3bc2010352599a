//! Kemlane's own engine in each protocol, and rustls beside it.

mod meter;
mod native;
mod on_rustls;
mod pair;
pub mod protocols;
mod rustls_meter;
mod scenario;
mod summary;
pub mod versus;

pub use scenario::Store;
pub use summary::Summary;

/// It evens out ML-DSA's signing, whose time is random, and the key pool's batches if that is on.
const HANDSHAKES_PER_SLICE: u32 = 16;
