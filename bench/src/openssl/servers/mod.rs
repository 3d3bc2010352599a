//! Handshakes over loopback between real programs, by the wall clock.

mod clients;
mod programs;
mod session;

use std::num::NonZero;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use self::programs::Run;
use super::installation::{self, Installation};
use super::{HYBRID, twin};
use crate::harness::{Label, Measurement};
use crate::parties::Provider;
use crate::programs::Nginx;
use crate::report::Layout;

/// A table's cases take turns this long, so that a noisy neighbour touches all of them alike.
const SLICE: Duration = Duration::from_millis(20);

pub const LAYOUT: Layout = Layout {
    operations: &["wall-clock", "server-cpu"],
    baseline: |label| match label.mode.starts_with("nginx") {
        true => Label::new("X25519", &label.operation, &label.mode, "stock"),
        false => super::baseline(label),
    },
    notes: "\
In brackets is the speed-up over stock OpenSSL, over stock X25519 for nginx, and over its ML-KEM
twin for a TRH group. A mode is the pair of programs, and then the certificate.
wall-clock:    full handshakes in a second of elapsed time, each on a new TCP connection.
server-cpu:    the same in a second of the server's CPU time, the kernel's share included.
s_server:      from s_time, one at a time. Both have the provider, or neither has.
rustls-client: from rustls on our provider to s_server, one at a time.
rustls-server: from s_time to `kemlane serve`, one at a time.
nginx:         one nginx process on the OpenSSL that it was built with. Four rustls clients
               on this machine each make a request per connection.
spread:        the widest gap in the row between the slowest and the fastest start.",
};

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// What to measure [default: all]
    #[arg(long, value_delimiter = ',')]
    tables: Vec<Table>,
    /// How long each case is timed in one start, in slices of 20 ms
    #[arg(long, default_value = "300")]
    milliseconds: NonZero<u64>,
}

/// The first three follow tables 3, 4 and 6 of Zheng et al.
#[derive(Clone, Copy, ValueEnum)]
enum Table {
    /// ML-KEM alone, with each certificate
    Pure,
    /// The hybrids, with RSA-2048
    Hybrid,
    /// The TRH groups beside their twins, between rustls and OpenSSL
    SingleUse,
    /// nginx under load
    Nginx,
}

#[derive(Clone, Copy, PartialEq)]
enum Pair {
    OpenSsl,
    RustlsClient,
    RustlsServer,
    Nginx,
}

#[derive(Clone, Copy)]
struct Case {
    pair: Pair,
    group: &'static str,
    certificate: &'static str,
    provider: Provider,
}

impl Case {
    /// Also the stem of its files.
    fn name(&self) -> String {
        let Label {
            algorithm,
            mode,
            implementation,
            ..
        } = self.label("");
        format!("{algorithm}-{mode}-{implementation}").replace('/', "-")
    }

    fn label(&self, operation: &str) -> Label {
        let pair = match self.pair {
            Pair::OpenSsl => "s_server",
            Pair::RustlsClient => "rustls-client",
            Pair::RustlsServer => "rustls-server",
            Pair::Nginx => "nginx",
        };
        let mode = format!("{pair}/{}", self.certificate);
        Label::new(self.group, operation, &mode, self.provider.name())
    }
}

impl Table {
    fn cases(self) -> Vec<Case> {
        const BOTH: &[Provider] = &Provider::ALL;
        const OURS: &[Provider] = &[Provider::Kemlane];
        const STOCK: &[Provider] = &[Provider::Stock];
        let mut cases = Vec::new();
        let mut add = |pair, group, certificate, providers: &[Provider]| {
            cases.extend((providers.iter()).map(|&provider| Case {
                pair,
                group,
                certificate,
                provider,
            }));
        };
        match self {
            Self::Pure => {
                add(Pair::OpenSsl, "MLKEM512", "ML-DSA-44", BOTH);
                add(Pair::OpenSsl, "MLKEM512", "Falcon-512", OURS);
                add(Pair::OpenSsl, "MLKEM512", "RSA-2048", BOTH);
                add(Pair::OpenSsl, "MLKEM768", "ML-DSA-65", BOTH);
                add(Pair::OpenSsl, "MLKEM1024", "ML-DSA-87", BOTH);
                add(Pair::OpenSsl, "MLKEM1024", "Falcon-1024", OURS);
            }
            Self::Hybrid => {
                for (group, providers) in [
                    ("X25519", STOCK),
                    (HYBRID, BOTH),
                    ("p256_mlkem512", OURS),
                    ("x25519_mlkem512", OURS),
                    ("p384_mlkem768", OURS),
                    ("x448_mlkem768", OURS),
                    ("p521_mlkem1024", OURS),
                    ("SecP384r1MLKEM1024", BOTH),
                ] {
                    add(Pair::OpenSsl, group, "RSA-2048", providers);
                }
            }
            Self::SingleUse => {
                for pair in [Pair::RustlsClient, Pair::RustlsServer] {
                    for (group, certificate) in [
                        ("MLKEM512TRH", "ML-DSA-44"),
                        ("SecP256r1MLKEM512TRH", "ML-DSA-44"),
                        ("X25519MLKEM512TRH", "ML-DSA-44"),
                        ("MLKEM768TRH", "ML-DSA-65"),
                        ("X25519MLKEM768TRH", "ML-DSA-65"),
                        ("SecP256r1MLKEM768TRH", "ML-DSA-65"),
                    ] {
                        for group in twin(group).into_iter().chain([group]) {
                            add(pair, group, certificate, OURS);
                        }
                    }
                }
            }
            Self::Nginx => {
                add(Pair::Nginx, "X25519", "P-256", STOCK);
                add(Pair::Nginx, HYBRID, "P-256", OURS);
            }
        }
        cases
    }
}

pub fn measure(
    options: &Options,
    openssl: &installation::Options,
    nginx: &Nginx,
) -> Result<Vec<Measurement>> {
    let openssl = &Installation::find(openssl)?;
    let tables = match options.tables.as_slice() {
        [] => Table::value_variants(),
        chosen => chosen,
    };
    let mut measurements = Vec::new();
    for table in tables {
        let mut sessions = Vec::new();
        for case in table.cases() {
            let run = Run {
                case,
                openssl,
                nginx,
            };
            let session = (run.prove().and_then(|()| run.start(None)))
                .with_context(|| format!("cannot start {}", case.name()))?;
            sessions.push((case, session));
        }
        let mut order: Vec<_> = sessions.iter_mut().collect();
        for _ in 0..options
            .milliseconds
            .get()
            .div_ceil(SLICE.as_millis() as u64)
        {
            fastrand::shuffle(&mut order);
            for (case, session) in &mut order {
                session.run_for(SLICE).with_context(|| case.name())?;
            }
        }
        for (case, session) in sessions {
            for (operation, time) in LAYOUT.operations.iter().zip(session.per_handshake()?) {
                let (label, ns) = (case.label(operation), time.as_nanos() as f64);
                measurements.push(Measurement { label, ns });
            }
        }
    }
    Ok(measurements)
}
