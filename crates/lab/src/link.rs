//! A network between a client and a server.

use std::ops::RangeInclusive;
use std::str::FromStr;

use kemlane_pki::tcp;
pub(crate) use kemlane_pki::tcp::HEADER_BYTES;
use serde::{Deserialize, Serialize};

const MAX_SPEC_BYTES: usize = 100;

/// A network between a client and a server. It is the same in both directions.
///
/// It is parsed from `fast`, `slow`, or settings joined by colons, such as `slow:initcwnd=30` or
/// `rtt=80ms:rate=5mbit:loss=1%:mtu=1400`. What is not given is as in `fast`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Link {
    /// What a row calls it.
    pub name: String,
    /// The round trip of an empty packet.
    pub rtt_ms: f64,
    /// The bottleneck's rate.
    pub rate_mbit: f64,
    /// The share of packets that are lost, in each direction.
    pub loss_percent: f64,
    /// The largest IP packet.
    pub mtu: usize,
    /// The segments that TCP sends before its first acknowledgement.
    pub initcwnd: usize,
}

/// Why a text is not a [`Link`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LinkError(String);

impl Link {
    /// The bytes that TCP sends before it must wait for an acknowledgement.
    pub fn first_flight_limit(&self) -> usize {
        tcp::first_flight_limit(self.mtu, self.initcwnd)
    }

    /// The payload of a full segment.
    pub(crate) fn mss(&self) -> usize {
        self.mtu - HEADER_BYTES
    }

    /// How long an IP packet occupies the bottleneck.
    pub(crate) fn serialisation_ms(&self, packet_bytes: usize) -> f64 {
        (packet_bytes * 8) as f64 / (self.rate_mbit * 1e3)
    }

    fn set(&mut self, key: &str, value: &str) -> Option<Result<(), &'static str>> {
        let time = [("ms", 1.0), ("s", 1e3)];
        let rate = [("kbit", 1e-3), ("mbit", 1.0), ("gbit", 1e3)];
        let count = |range: RangeInclusive<usize>| value.parse().ok().filter(|n| range.contains(n));
        Some(match key {
            "rtt" => quantity(value, &time, 1.0..=2000.0)
                .map(|ms| self.rtt_ms = ms)
                .ok_or("a round trip from 1ms to 2s, with its unit"),
            "rate" => quantity(value, &rate, 0.01..=1e5)
                .map(|mbit| self.rate_mbit = mbit)
                .ok_or("a rate from 10kbit to 100gbit, in kbit, mbit or gbit"),
            "loss" => quantity(value, &[("%", 1.0)], 0.0..=20.0)
                .map(|percent| self.loss_percent = percent)
                .ok_or("a share from 0% to 20%, with its % sign"),
            "mtu" => count(576..=9000)
                .map(|bytes| self.mtu = bytes)
                .ok_or("a number of bytes from 576 to 9000"),
            "initcwnd" => count(1..=1000)
                .map(|segments| self.initcwnd = segments)
                .ok_or("a number of segments from 1 to 1000"),
            _ => return None,
        })
    }
}

impl FromStr for Link {
    type Err = LinkError;

    fn from_str(spec: &str) -> Result<Self, LinkError> {
        if spec.len() > MAX_SPEC_BYTES {
            let problem = format!("a link's description has at most {MAX_SPEC_BYTES} bytes");
            return Err(LinkError(problem));
        }
        let name = spec.trim().to_ascii_lowercase();
        let mut parts = name.split(':').peekable();
        let (rtt_ms, rate_mbit) = match parts.next_if(|part| ["fast", "slow"].contains(part)) {
            Some("slow") => (195.5, 10.0),
            _ => (30.9, 1000.0),
        };
        let mut link = Self {
            name: name.clone(),
            rtt_ms,
            rate_mbit,
            loss_percent: 0.0,
            mtu: tcp::MTU,
            initcwnd: tcp::INITCWND,
        };
        let mut keys = Vec::new();
        for part in parts {
            let (key, value) = part.split_once('=').unwrap_or((part, ""));
            let problem = match link.set(key, value) {
                _ if keys.contains(&key) => format!("{key} is given twice; keep one"),
                Some(Ok(())) => {
                    keys.push(key);
                    continue;
                }
                Some(Err(wanted)) => format!("{part:?} is not valid: {key} takes {wanted}"),
                None => format!(
                    "{part:?} is not a link or a setting; use fast, slow, or settings such as \
                     slow:initcwnd=30 or rtt=80ms:rate=5mbit:loss=1%:mtu=1400"
                ),
            };
            return Err(LinkError(problem));
        }
        Ok(link)
    }
}

/// A number that ends in one of `units`, scaled by it.
fn quantity(text: &str, units: &[(&str, f64)], range: RangeInclusive<f64>) -> Option<f64> {
    let scaled =
        |(unit, scale): &(&str, f64)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * scale);
    let value = units.iter().find_map(scaled)?;
    range.contains(&value).then_some(value)
}
