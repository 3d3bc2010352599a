//! Writing files so that a reader, or a crash, sees all of one or none of it.
//!
//! A writer takes a lock, fills a [`Draft`], gives it its name, and syncs the folder.
//!
//! ```
//! use kemlane_files::{Draft, Turn};
//!
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("key");
//! let turn = Turn::take(folder.path())?.ok_or("the folder is locked")?;
//! let draft = Draft::beside(&path, 0o600)?;
//! draft.fill(b"secret")?;
//! assert!(!path.exists());
//! draft.create(&path)?;
//! turn.sync()?;
//! assert_eq!(std::fs::read(&path)?, b"secret");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]

mod draft;
mod folder;
mod held;
mod os;
mod tally;

pub use draft::Draft;
pub use folder::{Turn, directory_of, remove_leftover, spare_name, sync_directory};
pub use held::{Held, LOCK_WAIT};
pub use tally::Tally;
