//! A fully post-quantum handshake beside a classical one, on chains of three certificates.
//! The suites `tls` and `openssl` both measure it.

use std::fmt::Write;
use std::time::Duration;

use anyhow::Result;
use kemlane_suite::Group;
use rcgen::SignatureAlgorithm;

use crate::authority::{Authority, Identity};
use crate::harness::{Harness, Label};
use crate::parties::{Provider, Side};
use crate::report::{Layout, Report};

const SAME_SERVER: &str = "same-server";
const NEW_LEAF: &str = "new-leaf";

pub const LAYOUT: Layout = Layout {
    operations: &["client", "server"],
    baseline: |label| Label::new(CLASSICAL.name, &label.operation, &label.mode, "stock"),
    notes: "\
In brackets is the speed-up over stock on X25519 with P-256. One key share, TLS_AES_128_GCM_SHA256, no tickets.
The server sends its certificate and an intermediate, and the client verifies both under the root.
same-server: the client has met every key of the chain before.
new-leaf:    each handshake has a new server with a new key, under the same two CAs. That server is stock.
spread:      the widest gap in the row between the slowest and the fastest start.",
};

#[derive(Clone, Copy)]
pub struct Algorithms {
    name: &'static str,
    pub group: &'static Group,
    signature: &'static SignatureAlgorithm,
}

const CLASSICAL: Algorithms = Algorithms {
    name: "X25519 P-256",
    group: &Group::X25519,
    signature: &rcgen::PKCS_ECDSA_P256_SHA256,
};

const POST_QUANTUM: Algorithms = Algorithms {
    name: "X25519MLKEM768 ML-DSA-44",
    group: &Group::X25519MLKEM768,
    signature: &rcgen::PKCS_ML_DSA_44,
};

/// A TLS library, on either provider.
pub trait Stack: Clone + 'static {
    type Config;

    fn configure(
        &self,
        side: Side,
        provider: Provider,
        group: &Group,
        identity: &Identity,
    ) -> Result<Self::Config>;

    /// Returns the client's time and the server's.
    fn handshake(&self, ends: [&Self::Config; 2], group: &Group) -> Result<[Duration; 2]>;
}

pub fn enter(harness: &mut Harness, stack: &impl Stack) -> Result<()> {
    for (algorithms, provider) in [
        (CLASSICAL, Provider::Stock),
        (POST_QUANTUM, Provider::Stock),
        (POST_QUANTUM, Provider::Kemlane),
    ] {
        let (group, authority) = (algorithms.group, Authority::of_two(algorithms.signature)?);
        let identity = authority.issue()?;
        let configure = |side| stack.configure(side, provider, group, &identity);

        let (it, client, server) = (
            stack.clone(),
            configure(Side::Client)?,
            configure(Side::Server)?,
        );
        let labels = Side::BOTH.map(|side| label(algorithms, side, SAME_SERVER, provider));
        let handshake = move || it.handshake([&client, &server], group);
        // The classical row too, so that every row's slices are equally warm.
        (harness.add_parts(labels, move || handshake().expect("the handshake failed")))
            .signs_ml_dsa();

        let (it, client) = (stack.clone(), configure(Side::Client)?);
        let handshake = move || {
            // One of ours would share the client's process, and so its cache of keys.
            let server = it.configure(Side::Server, Provider::Stock, group, &authority.issue()?)?;
            it.handshake([&client, &server], group)
        };
        harness.add_self_timed(
            label(algorithms, Side::Client, NEW_LEAF, provider),
            1,
            move || handshake().expect("the handshake failed")[Side::Client as usize],
        );
    }
    Ok(())
}

fn label(algorithms: Algorithms, side: Side, mode: &str, provider: Provider) -> Label {
    let operation = LAYOUT.operations[side as usize];
    Label::new(algorithms.name, operation, mode, provider.name())
}

pub fn has(label: &Label) -> bool {
    [SAME_SERVER, NEW_LEAF].contains(&label.mode.as_str())
}

/// Our speed-up over each stock row, in words.
pub fn summary(report: &Report, stack: &str) -> String {
    let mut text = format!("{stack} with Kemlane, on X25519MLKEM768 with ML-DSA-44:\n");
    for (side, mode, who) in [
        (Side::Server, SAME_SERVER, "server:"),
        (Side::Client, SAME_SERVER, "client, same server again:"),
        (Side::Client, NEW_LEAF, "client, new leaf each time:"),
    ] {
        let ns = |algorithms, provider| report.median(&label(algorithms, side, mode, provider));
        if let Some(ours) = ns(POST_QUANTUM, Provider::Kemlane)
            && let Some(classical) = ns(CLASSICAL, Provider::Stock)
            && let Some(alike) = ns(POST_QUANTUM, Provider::Stock)
        {
            let _ = writeln!(
                text,
                "  {who:<27} {:.2}× over stock X25519 with P-256, {:.2}× over stock on the same algorithms",
                classical / ours,
                alike / ours
            );
        }
    }
    text
}
