//! `kemlane hsm run` as a process, under a host that speaks the link's protocol by itself.
#![cfg(unix)]

mod commands;
#[path = "../../../device/tests/host/mod.rs"]
mod host;
#[cfg(target_os = "linux")]
mod memory;
mod socket;
mod store;
mod support;
mod tries;
#[cfg(target_os = "linux")]
mod users;
