//! ML-DSA in every implementation, on the same keys, messages and random generator.

mod aws_lc;
mod coins;
mod entry;
mod kemlane;
mod libcrux;
mod rustcrypto;

use std::num::NonZero;

use anyhow::Result;
use clap::{Args, ValueEnum};
use kemlane_mldsa::Backend;

use self::entry::{Entry, Vectors};
use crate::harness::{Harness, Label, Measurement};
use crate::report::Layout;

pub const LAYOUT: Layout = Layout {
    operations: &["keygen", "sign", "verify"],
    baseline: |label| {
        let singly = match label.mode.as_str() {
            "batch" => "bytes",
            "batch-parsed" => "parsed",
            "batch-parsed-one" => "parsed-one",
            single => single,
        };
        Label::new(&label.algorithm, &label.operation, singly, "aws-lc")
    },
    notes: "\
In brackets is the speed-up over aws-lc-rs's single calls on the same keys.
Messages have 130 bytes, as TLS signs. Signing is hedged, and its figure is a mean over fresh randomness.
Everybody draws from AWS-LC's generator, on the clock, since aws-lc-rs takes no other.
bytes:      keygen makes the encoded keys. verify starts from the bytes of 32 keys in turn.
parsed:     keygen makes a key that is ready to sign. The others take 32 keys in turn, loaded beforehand.
            aws-lc and libcrux keep only a key's bytes.
parsed-one: the same on one key, which stays in the cache.
batch:      per operation, in one call for 32. The rest of the mode's name says which keys, as above.
spread:     the widest gap in the row between the slowest and the fastest start.
kemlane runs on the backend named above, and kemlane-NAME on each other one.",
};

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// Parameter sets
    #[arg(long, value_delimiter = ',', default_value = "44,65,87")]
    ml_dsa: Vec<Set>,
    /// Contenders
    #[arg(long, value_delimiter = ',')]
    #[arg(default_value = "kemlane,other-backends,aws-lc,libcrux,ml-dsa")]
    signers: Vec<Signer>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Set {
    #[value(name = "44")]
    MlDsa44 = 44,
    #[value(name = "65")]
    MlDsa65 = 65,
    #[value(name = "87")]
    MlDsa87 = 87,
}

#[derive(Clone, Copy, ValueEnum)]
enum Signer {
    Kemlane,
    OtherBackends,
    AwsLc,
    Libcrux,
    MlDsa,
}

pub fn measure(options: &Options, rounds: NonZero<usize>) -> Result<Vec<Measurement>> {
    let selected = Backend::selected()?;
    let mut harness = Harness::default();
    for &set in &options.ml_dsa {
        let vectors = &Vectors::new(set);
        for signer in &options.signers {
            let mut enter = |name: &str, operations: &dyn Fn(&mut Entry)| {
                operations(&mut Entry::new(&mut harness, name, set, vectors));
            };
            match signer {
                Signer::Kemlane => enter("kemlane", &|entry| kemlane::enter(entry, selected)),
                Signer::OtherBackends => {
                    for backend in Backend::available().filter(|it| *it != selected) {
                        let name = format!("kemlane-{}", backend.name());
                        enter(&name, &|entry| kemlane::enter(entry, backend));
                    }
                }
                Signer::AwsLc => enter("aws-lc", &aws_lc::enter),
                Signer::Libcrux => enter("libcrux", &libcrux::enter),
                Signer::MlDsa => enter("ml-dsa", &rustcrypto::enter),
            }
        }
    }
    Ok(harness.run(rounds))
}
