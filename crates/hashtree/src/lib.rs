//! The chains and trees that XMSS and SLH-DSA share, in any number of lanes.
//!
//! A hash-based signature is thousands of independent hashes of one shape. A [`Task`] walks a row of
//! them, and a [`Scheme`] says what each one hashes, by writing a [`Message`] for some [`Function`].
//! Every size is a constant and all of it is inlined, so a block takes a few vector moves, and a value
//! stays in its lane from the start of its chain to the end.
#![no_std]
#![forbid(unsafe_code)]

mod chains;
mod column;
mod function;
mod message;
mod scheme;
mod trees;
mod wots;

pub use chains::{Grow, Reveal, Steps, Walk, Walks};
pub use column::Column;
pub use function::{Function, Lanes, Sha2, Sha256, Sha512, Shake, Shake128, Shake256, Work};
pub use message::{Message, Prefix};
pub use scheme::{Address, Scheme, Task, groups};
pub use trees::{Climb, Parents};
pub use wots::{Part, Winternitz};
