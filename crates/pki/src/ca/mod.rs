//! Making keys, requests, certificates and revocation lists.
//!
//! [`write_chain`] makes a whole set of certificates from a [`Profile`]. A private CA takes the
//! steps one by one: [`generate_key`], a [`Request`], and an [`Issuer`] that fills in a
//! [`Template`].

mod algorithm;
mod chain;
mod crl;
mod distinguished;
mod error;
mod issuer;
mod keygen;
mod profile;
mod public_key;
mod request;
mod revocation;
mod serial;
mod signer;
mod subject;
mod template;

pub use algorithm::KeyAlgorithm;
pub use chain::{write_chain, write_chain_under};
pub use crl::CrlUpdate;
pub use error::Error;
pub use issuer::{Issued, Issuer};
pub(crate) use keygen::signing_key;
pub use keygen::{NewKey, Progress, generate_key};
pub use profile::{Level, Profile};
pub use public_key::PublicKey;
pub use request::Request;
pub use revocation::{Reason, Revocations};
pub use serial::Serial;
pub use signer::Signer;
pub use subject::Subject;
pub use template::{Purpose, Template};
