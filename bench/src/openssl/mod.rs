//! Each side's time for an OpenSSL handshake in memory, with our provider and without it.

mod endpoint;
mod first;
mod installation;
pub mod libssl;
pub mod servers;
mod stack;

use std::fmt::Write;
use std::num::NonZero;

use anyhow::Result;
use kemlane_suite::Group;

pub use self::first::play as play_first_handshake;
use self::installation::Installation;
pub use self::installation::Options;
use self::libssl::Library;
use self::stack::Libssl;
use crate::chains;
use crate::harness::{Harness, Label, Measurement};
use crate::parties::{Provider, Side};
use crate::report::{Layout, Report, Unit};
use crate::tls::{Part, Parts};

const HYBRID: &str = "X25519MLKEM768";
const ML_DSA_MODE: &str = "ml-dsa-65";

pub const LAYOUT: Layout = Layout {
    operations: &["client", "server"],
    baseline,
    notes: "\
In brackets is the speed-up over stock OpenSSL, or for a TRH group over its ML-KEM twin.
Kemlane's rows run under the configuration that `kemlane openssl config` prints.
handshake:       from SSL_new to SSL_free. One key share, a P-256 certificate that the client
                 verifies under its root, TLS_AES_128_GCM_SHA256, no tickets.
ml-dsa-65:       the same with ML-DSA-65 for the certificate and its root.
default-groups:  a handshake with the configuration's own list, so the client sends two shares.
first-handshake: the same in a new process, with loading the configuration, the provider and
                 the certificates.
forked-worker:   the first handshake of a worker forked after that loading.
spread:          the widest gap in the row between the slowest and the fastest start.",
};

/// The ML-KEM group that a single-use one differs from in its KEM alone.
fn twin(group: &str) -> Option<&str> {
    Some(match group.strip_suffix("TRH")? {
        "X25519MLKEM512" => "x25519_mlkem512",
        "SecP256r1MLKEM512" => "p256_mlkem512",
        same_name => same_name,
    })
}

fn baseline(label: &Label) -> Label {
    match twin(&label.algorithm) {
        Some(twin) => Label::new(twin, &label.operation, &label.mode, "kemlane"),
        None => Label::new(&label.algorithm, &label.operation, &label.mode, "stock"),
    }
}

fn label(group: &str, side: Side, mode: &str, provider: Provider) -> Label {
    Label::new(
        group,
        LAYOUT.operations[side as usize],
        mode,
        provider.name(),
    )
}

/// X25519, and then the ML-KEM groups, each single-use one after its twin.
fn default_groups() -> Vec<&'static Group> {
    let mut groups = vec![&Group::X25519];
    for group in Group::all() {
        if group.is_post_quantum() && !group.is_experimental() {
            groups.push(group);
            groups.extend(
                Group::all()
                    .iter()
                    .find(|other| twin(other.name()) == Some(group.name())),
            );
        }
    }
    groups
}

pub fn measure(
    options: &Options,
    groups: &[&'static Group],
    parts: &Parts,
    rounds: NonZero<usize>,
) -> Result<Vec<Measurement>> {
    let openssl = Installation::find(options)?;
    libssl::load(&openssl.libssl()?)?;
    let libssl = Libssl {
        ours: Library::configured_by(&openssl.configuration(Provider::Kemlane)?)?,
        stock: Library::configured_by(&openssl.configuration(Provider::Stock)?)?,
        openssl: openssl.into(),
    };
    let mut harness = Harness::default();
    if parts.has(Part::Providers) {
        enter(&mut harness, &libssl, groups)?;
    }
    if parts.has(Part::Chains) {
        chains::enter(&mut harness, &libssl)?;
    }
    let mut measurements = harness.run(rounds);
    if parts.has(Part::Providers) {
        measurements.extend(first::measure(&libssl.openssl, libssl.stock)?);
    }
    Ok(measurements)
}

fn enter(harness: &mut Harness, libssl: &Libssl, groups: &[&'static Group]) -> Result<()> {
    let groups = if groups.is_empty() {
        &default_groups()
    } else {
        groups
    };
    let mut cases: Vec<_> = groups.iter().map(|group| (*group, "handshake")).collect();
    cases.push((&Group::MLKEM768, ML_DSA_MODE));
    cases.push((&Group::X25519MLKEM768, "default-groups"));

    for (group, mode) in cases {
        let identity = libssl.openssl.identity(if mode == ML_DSA_MODE {
            "ML-DSA-65"
        } else {
            "P-256"
        })?;
        let only = (mode != "default-groups").then_some(group.name());
        for provider in Provider::ALL {
            if provider == Provider::Stock && !group.is_in_stock_openssl() {
                continue;
            }
            let settings = |side: Side| side.settings(libssl.library(provider), only, &identity);
            let (ends, libssl) = (
                [settings(Side::Client)?, settings(Side::Server)?],
                libssl.clone(),
            );
            let kem = provider == Provider::Kemlane && group.is_post_quantum();
            let signs = provider == Provider::Kemlane && mode == ML_DSA_MODE;
            let handshake = move || libssl.checked_handshake(ends, group, [kem, kem, signs]);
            let case = harness.add_parts(
                Side::BOTH.map(|side| label(group.name(), side, mode, provider)),
                move || handshake().expect("the handshake failed"),
            );
            if mode == ML_DSA_MODE {
                case.signs_ml_dsa();
            }
        }
    }
    Ok(())
}

pub fn print(report: &Report, parts: &Parts) {
    if parts.has(Part::Providers) {
        let table = report
            .only(|label| !chains::has(label))
            .table(&LAYOUT, Unit::Nanoseconds);
        println!("{table}\n{}\n{}\n", summary(report), LAYOUT.notes);
    }
    if parts.has(Part::Chains) {
        let table = report
            .only(chains::has)
            .table(&chains::LAYOUT, Unit::Nanoseconds);
        let summary = chains::summary(report, "OpenSSL");
        print!("{table}\n{}\n\n{summary}", chains::LAYOUT.notes);
    }
}

/// The comparisons that cross the table's rows.
fn summary(report: &Report) -> String {
    let pairs = |mode, stock_group, stock_mode| -> Option<[(f64, f64); 2]> {
        let [client, server] = Side::BOTH.map(|side| {
            let ours = report.median(&label(HYBRID, side, mode, Provider::Kemlane));
            ours.zip(report.median(&label(stock_group, side, stock_mode, Provider::Stock)))
        });
        Some([client?, server?])
    };
    let mut text = String::new();
    for mode in ["handshake", "default-groups"] {
        if let Some(pairs) = pairs(mode, "X25519", "handshake") {
            let [client, server] = pairs.map(|(ours, stock)| ours / stock);
            let _ = writeln!(
                text,
                "Our {HYBRID} ({mode}) takes {client:.2} of stock X25519's time on the client, \
                 and {server:.2} on the server."
            );
        }
    }
    for mode in first::MODES {
        if let Some(pairs) = pairs(mode, HYBRID, mode) {
            let [client, server] = pairs.map(|(ours, stock)| (ours - stock) / 1e6);
            let _ = writeln!(
                text,
                "Our {mode} differs from stock's by {client:+.2} ms on the client, \
                 and {server:+.2} ms on the server."
            );
        }
    }
    text
}
