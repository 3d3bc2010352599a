//! Key and certificate files.
//!
//! Every file that a user gives to Kemlane is read here, as PEM or DER, and every file that
//! Kemlane makes is written here, atomically. An [`Error`] names the file and the cause.

#![forbid(unsafe_code)]

mod certificate;
mod document;
mod error;
mod identity;
mod input;
mod kem;
mod localhost;
mod name;
mod output;
mod roots;

pub use certificate::Certificate;
pub use error::Error;
pub use identity::IdentityFiles;
pub use kem::{KemPrivateKey, KemPublicKey, write_kem_key_pair};
pub use localhost::{Localhost, default_state_dir};
pub use name::{InvalidName, Name};
pub use output::{Existing, Output, write_files};
pub use roots::Roots;
