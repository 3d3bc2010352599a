//! Each side's time for a TLS 1.3 handshake in memory, on our provider and on rustls's own.
//! [`engines`] adds Kemlane's own engine.

mod endpoint;
mod engines;
mod first;
mod parts;

use std::num::NonZero;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use kemlane_suite::Group;
use rustls::crypto::SupportedKxGroup;

use self::endpoint::{Config, DEFAULT_GROUP, Endpoint};
pub use self::first::play as play_first_handshake;
pub use self::parts::{Part, Parts};
use crate::authority::{Authority, Identity};
use crate::chains::{self, Stack};
use crate::harness::{Harness, Label, Measurement, timed};
use crate::parties::{Provider, Side};
use crate::report::Layout;

/// Room for the longest flight, so that the wire never grows on the clock.
const FLIGHT_CAPACITY: usize = 16 << 10;

pub const LAYOUT: Layout = Layout {
    operations: &["client", "server"],
    baseline: |label| Label::new(&label.algorithm, &label.operation, &label.mode, "stock"),
    notes: "\
In brackets is the speed-up over stock, which is rustls's aws-lc-rs provider. It has no MLKEM512.
handshake:       from making the connection to dropping it. One key share, a P-256 certificate
                 that the client verifies, TLS_AES_128_GCM_SHA256, no tickets.
key-exchange:    the group's part of that, randomness included.
default-groups:  a handshake with the provider's own list of groups, so the client sends two
                 shares. Stock's second is a new P-384 key; ours is the hybrid's X25519 part.
first-handshake: the same in a new process, building its configuration included.
spread:          the widest gap in the row between the slowest and the fastest start.",
};

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// Key exchange groups [default: the standard post-quantum ones, and X25519 as their baseline]
    #[arg(long, value_delimiter = ',', value_parser = Group::by_name)]
    pub groups: Vec<&'static Group>,
}

pub fn measure(
    options: &Options,
    parts: &Parts,
    rounds: NonZero<usize>,
) -> Result<Vec<Measurement>> {
    let identity = Authority::of_one(&rcgen::PKCS_ECDSA_P256_SHA256)?.issue()?;
    let mut harness = Harness::default();
    if parts.has(Part::Providers) {
        enter(&mut harness, options, &identity)?;
    }
    if parts.has(Part::Chains) {
        chains::enter(&mut harness, &Rustls)?;
    }
    parts.enter_engines(&mut harness)?;
    let mut measurements = harness.run(rounds);
    if parts.has(Part::Providers) {
        measurements.extend(first::measure(&identity)?);
    }
    Ok(measurements)
}

fn enter(harness: &mut Harness, options: &Options, identity: &Identity) -> Result<()> {
    let groups = match options.groups.as_slice() {
        [] => Group::all()
            .iter()
            .filter(|group| group.is_standard())
            .filter(|group| group.is_post_quantum() || **group == Group::X25519)
            .collect(),
        chosen => chosen.to_vec(),
    };
    for group in groups {
        for provider in Provider::ALL {
            let Some(kx_group) = provider.kx_group(group) else {
                continue;
            };
            let labels = |mode| Side::BOTH.map(|side| label(group, side, mode, provider));
            harness.add_parts(
                labels("handshake"),
                handshakes(provider, Some(group), identity)?,
            );
            harness.add_parts(labels("key-exchange"), move || {
                key_exchange(kx_group).expect("the key exchange failed")
            });
        }
    }
    for provider in Provider::ALL {
        let labels = Side::BOTH.map(|side| label(DEFAULT_GROUP, side, "default-groups", provider));
        harness.add_parts(labels, handshakes(provider, None, identity)?);
    }
    Ok(())
}

fn label(group: &Group, side: Side, mode: &str, provider: Provider) -> Label {
    Label::new(
        group.name(),
        LAYOUT.operations[side as usize],
        mode,
        provider.name(),
    )
}

#[derive(Clone)]
struct Rustls;

impl Stack for Rustls {
    type Config = Config;

    fn configure(
        &self,
        side: Side,
        provider: Provider,
        group: &Group,
        identity: &Identity,
    ) -> Result<Config> {
        Config::new(side, provider, Some(group), identity)
    }

    fn handshake(&self, [client, server]: [&Config; 2], _: &Group) -> Result<[Duration; 2]> {
        handshake(client, server)
    }
}

fn handshakes(
    provider: Provider,
    only: Option<&Group>,
    identity: &Identity,
) -> Result<impl Fn() -> [Duration; 2] + use<>> {
    let client = Config::new(Side::Client, provider, only, identity)?;
    let server = Config::new(Side::Server, provider, only, identity)?;
    Ok(move || handshake(&client, &server).expect("the handshake failed"))
}

fn handshake(client: &Config, server: &Config) -> Result<[Duration; 2]> {
    let (mut client, mut server) = (Endpoint::new(client)?, Endpoint::new(server)?);
    let mut wire = Vec::with_capacity(FLIGHT_CAPACITY);
    while client.is_handshaking() || server.is_handshaking() {
        client.answer(&mut wire)?;
        server.answer(&mut wire)?;
    }
    Ok([client.finish()?, server.finish()?])
}

fn key_exchange(group: &dyn SupportedKxGroup) -> Result<[Duration; 2]> {
    let [mut client, mut server] = [Duration::ZERO; 2];
    let offer = timed(&mut client, || group.start())?;
    let answer = timed(&mut server, || group.start_and_complete(offer.pub_key()))?;
    let secret = timed(&mut client, || offer.complete(&answer.pub_key))?;
    assert_eq!(secret.secret_bytes(), answer.secret.secret_bytes());
    Ok([client, server])
}
