//! The two ends of a handshake, and the two implementations that the TLS suites compare.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Side {
    Client,
    Server,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Client, Self::Server];
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Provider {
    Kemlane,
    Stock,
}

impl Provider {
    pub const ALL: [Self; 2] = [Self::Kemlane, Self::Stock];

    pub fn name(self) -> &'static str {
        match self {
            Self::Kemlane => "kemlane",
            Self::Stock => "stock",
        }
    }
}
