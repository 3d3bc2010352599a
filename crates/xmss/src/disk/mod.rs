//! Writing and locking files, for the key file and for `kemlane-pki`. It may change in any release.

mod draft;
mod held;
mod os;
mod tally;

pub use draft::Draft;
pub use held::Held;
pub use tally::Tally;
