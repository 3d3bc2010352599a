//! The `kemlane` binary, driven as users drive it. All traffic stays on loopback.

#![cfg(unix)]

mod bad_clients;
mod certificates;
mod connect;
mod groups;
mod kem;
mod lifecycle;
mod openssl;
mod page;
mod proxy;
mod slow_peers;
mod support;
mod trust;
mod usage;
