//! Configuring and checking Kemlane's OpenSSL provider, on Linux.
//!
//! This is the inside of `kemlane openssl`. The commands are stable; this API is not.

#![cfg(target_os = "linux")]
#![forbid(unsafe_code)]

mod child;
mod conf;
mod config;
mod error;
mod groups;
mod merge;
mod openssl;
mod properties;
mod settings;

pub use config::{Config, Options};
pub use error::Error;
pub use groups::GroupName;
pub use openssl::Openssl;

/// The provider's name in a configuration, and the value of its `provider` property.
const PROVIDER: &str = "kemlane";
const MODULE_FILE: &str = "libkemlane_openssl.so";
const CONF_VARIABLE: &str = "OPENSSL_CONF";
