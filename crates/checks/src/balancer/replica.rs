//! One copy of `serve`, and its metrics.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpStream};

use anyhow::{Result, ensure};

use super::manual::Manual;
use crate::process::{PATIENCE, Process, Signal, wait_for};

pub(super) struct Replica {
    pub(super) process: Process,
    metrics: SocketAddr,
}

impl Replica {
    pub(super) fn start(manual: &Manual, index: usize) -> Result<Self> {
        let process = Process::start(&mut manual.command("serve", index)?)?;
        let metrics = process.wait_for_line("its metrics' address", |line| {
            let url = line.strip_prefix("Metrics are at http://")?;
            url.strip_suffix("/metrics")?.parse().ok()
        })?;
        Ok(Self { process, metrics })
    }

    pub(super) fn scrape(&self) -> Result<Scrape> {
        let mut tcp = TcpStream::connect(self.metrics)?;
        tcp.set_read_timeout(Some(PATIENCE))?;
        tcp.write_all(b"GET /metrics HTTP/1.0\r\n\r\n")?;
        Ok(Scrape(io::read_to_string(tcp)?))
    }

    pub(super) fn scrape_when_open(&self, connections: f64) -> Result<Scrape> {
        wait_for("connections to end", || {
            Ok((self.scrape()?.sum("open_connections", "") == connections).then_some(()))
        })?;
        // A scrape is no snapshot, but now nothing changes during one.
        self.scrape()
    }

    /// Stops the copy once it is idle, and requires that its counts of bytes match its log.
    pub(super) fn last_scrape(self) -> Result<Scrape> {
        let scrape = self.scrape_when_open(0.0)?;
        self.process.signal(Signal::TERM)?;
        self.process.signal(Signal::INT)?;
        let log = self.process.succeed()?.stderr;
        for field in ["received", "sent"] {
            let bytes = |word: &str| {
                word.strip_prefix(field)?
                    .strip_prefix('=')?
                    .parse::<f64>()
                    .ok()
            };
            let logged: f64 = log.split_whitespace().filter_map(bytes).sum();
            let counted = scrape.sum(&format!("{field}_bytes_total"), "");
            ensure!(
                counted == logged && counted > 0.0,
                "{counted} bytes {field} by the metrics, and {logged} by the log"
            );
        }
        Ok(scrape)
    }
}

pub(super) struct Scrape(String);

impl Scrape {
    /// Over the series of `kemlane_NAME` that have `label`.
    pub(super) fn sum(&self, name: &str, label: &str) -> f64 {
        let value = |line: &str| {
            let (series, value) = line.strip_prefix("kemlane_")?.rsplit_once(' ')?;
            let matches = series.split('{').next() == Some(name) && series.contains(label);
            value.parse::<f64>().ok().filter(|_| matches)
        };
        self.0.lines().filter_map(value).sum()
    }

    pub(super) fn resumed(&self) -> f64 {
        self.sum("resumed_handshakes_total", "")
    }

    pub(super) fn handshakes(&self) -> f64 {
        self.sum("handshakes_total", "")
    }
}
