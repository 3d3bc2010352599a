//! SLH-DSA in every implementation, on one thread. A call takes from a tenth of a millisecond to
//! seconds, so there are no slices: each key and each signature is a sample.

mod kemlane;
mod peers;
mod sets;

use std::num::NonZero;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use kemlane_slhdsa::Backend;

use self::sets::Set;
use crate::harness::{Label, Measurement, median, timed};
use crate::openssl;
use crate::report::Layout;

pub const LAYOUT: Layout = Layout {
    operations: &["keygen", "sign", "verify"],
    baseline: |label| Label {
        implementation: "pqcrypto".into(),
        ..label.clone()
    },
    notes: "\
In brackets is the speed-up over pqcrypto-sphincsplus, on AVX2 where the CPU has it. That is
SPHINCS+ 3.1, which makes as many hashes as SLH-DSA.
keygen: makes a key that is ready to sign. Kemlane's keeps its top tree.
sign:   hedged, on 130 bytes, with a new key and message each time. An `s` set signs once in 8 rounds.
verify: from the bytes of the signature. A sample is the mean over 8 keys' signatures, or all if fewer.
spread: the widest gap in the row between the slowest and the fastest start.
kemlane runs on the backend named above, and kemlane-NAME on each other one.",
};

/// An `s` set takes about 15 times as long to sign as its `f` set.
const ROUNDS_PER_SLOW_SIGNATURE: usize = 8;
/// The digest decides how long the chains are that a verifier walks.
const VERIFICATIONS_PER_SAMPLE: usize = 8;
/// As long as what a TLS 1.3 server signs, with SHA-256.
const MESSAGE_LEN: usize = 130;

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// Parameter sets, by any part of their names, such as sha2-128f, shake or 192s [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = sets::filter)]
    slh_dsa: Vec<String>,
    /// Contenders
    #[arg(long, value_delimiter = ',')]
    #[arg(default_value = "kemlane,pqcrypto,slh-dsa,openssl")]
    contenders: Vec<Implementation>,
}

impl Options {
    pub fn has_openssl(&self) -> bool {
        self.contenders.contains(&Implementation::Openssl)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Implementation {
    Kemlane,
    OtherBackends,
    Pqcrypto,
    SlhDsa,
    Openssl,
}

/// A key pair of one implementation. The context is empty.
trait Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>>;
    fn verifies(&self, message: &[u8], signature: &[u8]) -> bool;
    /// The public key, if the signatures are FIPS 205's.
    fn standard_public_key(&self) -> Result<Option<Vec<u8>>>;
}

type Generate = Box<dyn Fn() -> Result<Box<dyn Key>>>;

pub fn measure(
    options: &Options,
    installation: &openssl::Options,
    rounds: NonZero<usize>,
) -> Result<Vec<Measurement>> {
    if options.has_openssl() {
        openssl::libssl::load(&installation.libssl()?)?;
    }
    let mut measurements = Vec::new();
    for set in sets::matching(&options.slh_dsa) {
        let mut contenders = contenders(set, &options.contenders)?;
        let mut order = Vec::from_iter(&mut contenders);
        let signatures = match set.name.ends_with('s') {
            true => rounds.get().div_ceil(ROUNDS_PER_SLOW_SIGNATURE),
            false => rounds.get(),
        };
        for _ in 0..signatures {
            fastrand::shuffle(&mut order);
            order.iter_mut().try_for_each(|it| it.sign(set))?;
        }
        for round in 0..rounds.get() {
            fastrand::shuffle(&mut order);
            order.iter_mut().try_for_each(|it| it.verify(round))?;
        }
        measurements.extend(contenders.iter().flat_map(|it| it.medians(set)));
    }
    Ok(measurements)
}

fn contenders(set: &'static Set, wanted: &[Implementation]) -> Result<Vec<Contender>> {
    let selected = Backend::selected()?;
    let ours = |backend| -> Generate { Box::new(move || (set.kemlane)(backend)) };
    let mut contenders = Vec::new();
    let mut enter = |name: &str, generate: Generate| {
        contenders.push(Contender {
            name: name.into(),
            generate,
            signed: Vec::new(),
            samples: Default::default(),
        })
    };
    for implementation in wanted {
        match implementation {
            Implementation::Kemlane => enter("kemlane", ours(selected)),
            Implementation::OtherBackends => {
                for backend in Backend::available().filter(|it| *it != selected) {
                    enter(&format!("kemlane-{}", backend.name()), ours(backend));
                }
            }
            Implementation::Pqcrypto => enter("pqcrypto", Box::new(set.pqcrypto)),
            Implementation::SlhDsa => enter("slh-dsa", Box::new(set.rustcrypto)),
            Implementation::Openssl => enter("openssl", Box::new(|| peers::openssl(set.name))),
        }
    }
    Ok(contenders)
}

struct Contender {
    name: String,
    generate: Generate,
    signed: Vec<Signed>,
    /// Nanoseconds, for each of the layout's operations.
    samples: [Vec<f64>; 3],
}

struct Signed {
    key: Box<dyn Key>,
    message: [u8; MESSAGE_LEN],
    signature: Vec<u8>,
}

impl Contender {
    /// Makes a key and a signature, and has the `slh-dsa` crate judge that too if it can.
    fn sign(&mut self, set: &Set) -> Result<()> {
        let message = std::array::from_fn(|_| fastrand::u8(..));
        let [mut generating, mut signing] = [Duration::ZERO; 2];
        let key = timed(&mut generating, &self.generate)?;
        let signature = timed(&mut signing, || key.sign(&message))?;
        self.samples[0].push(generating.as_nanos() as f64);
        self.samples[1].push(signing.as_nanos() as f64);

        let public_key = key.standard_public_key()?;
        let is_right = public_key.is_none_or(|it| (set.judge)(&it, &message, &signature))
            && !key.verifies(&message[1..], &signature);
        ensure!(is_right, "{} is wrong in {}", self.name, set.name);
        self.signed.push(Signed {
            key,
            message,
            signature,
        });
        Ok(())
    }

    fn verify(&mut self, round: usize) -> Result<()> {
        let count = VERIFICATIONS_PER_SAMPLE.min(self.signed.len());
        let signed = self.signed.iter().cycle().skip(round * count);
        let mut verdicts = signed.map(|it| it.key.verifies(&it.message, &it.signature));
        // The contender before this one has evicted our code from the caches.
        let warm_up = verdicts.next();
        let mut spent = Duration::ZERO;
        let are_valid = timed(&mut spent, || verdicts.take(count).all(|it| it));
        let name = &self.name;
        ensure!(
            warm_up == Some(true) && are_valid,
            "{name} refuses its own signature"
        );
        self.samples[2].push(spent.as_nanos() as f64 / count as f64);
        Ok(())
    }

    fn medians(&self, set: &Set) -> impl Iterator<Item = Measurement> {
        (LAYOUT.operations.iter().zip(&self.samples)).map(|(operation, samples)| Measurement {
            label: Label::new(set.name, operation, "parsed", &self.name),
            ns: median(samples),
        })
    }
}
