//! XMSS on each backend, through a real key file.

use std::num::NonZero;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Args;
use kemlane_xmss::{Backend, KeyFile, ParameterSet, hazmat};

use crate::harness::{Label, Measurement, median};
use crate::report::Layout;

pub const LAYOUT: Layout = Layout {
    operations: &["verify", "sign", "keygen"],
    baseline: |label| Label {
        mode: "portable".into(),
        ..label.clone()
    },
    notes: "\
The mode is the backend. In brackets is the speed-up over the portable one.
verify: every backend gets the same signatures, a new one in each round.
sign:   locks and reads the key file, signs, verifies, and syncs the file and its folder (in TMPDIR).
keygen: once per start, on all cores, on the selected backend alone.
spread: the widest gap in the row between the slowest and the fastest start.",
};

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// Parameter sets, by name, or 1, 3 and 5 for the experimental ones
    #[arg(long, value_delimiter = ',', value_parser = parse_set, default_value = "1,3,5")]
    sets: Vec<ParameterSet>,
}

fn parse_set(name: &str) -> Result<ParameterSet> {
    let by_level = name.parse().ok().and_then(ParameterSet::for_level);
    let set = by_level.or_else(|| ParameterSet::by_name(name));
    set.context("use 1, 3, 5, or a name such as XMSS-SHA2_10_256")
}

pub fn measure(options: &Options, rounds: NonZero<usize>) -> Result<Vec<Measurement>> {
    let mut measurements = Vec::new();
    for &set in &options.sets {
        measurements.extend(measure_set(set, rounds)?);
    }
    Ok(measurements)
}

/// A call takes milliseconds, so each is a sample of its own.
fn measure_set(set: ParameterSet, rounds: NonZero<usize>) -> Result<Vec<Measurement>> {
    let folder = tempfile::tempdir()?;
    let (key, keygen) = timed(|| KeyFile::create(folder.path().join("key"), set, |_, _| ()));
    let key = key?;

    let samples = |backend| (backend, Vec::new(), Vec::new());
    let mut backends: Vec<_> = Backend::available().map(samples).collect();
    for round in 0..rounds.get() {
        let message = &round.to_le_bytes().repeat(128);
        let signature = key.sign(message)?;
        ensure!(signature.len() == set.signature_len(), "{set}: wrong size");
        fastrand::shuffle(&mut backends);
        for (backend, verifying, signing) in &mut backends {
            let (family, public_key) = (set.family(), key.public_key());
            let (verified, ns) =
                timed(|| hazmat::verify(*backend, family, public_key, message, &signature));
            verified?;
            verifying.push(ns);
            let (signed, ns) = timed(|| hazmat::sign(*backend, &key, message));
            signed?;
            signing.push(ns);
        }
    }

    let figure = |operation, backend: Backend, ns| Measurement {
        label: Label::new(set.name(), operation, backend.name(), "kemlane"),
        ns,
    };
    let mut figures = Vec::new();
    backends.sort_by_key(|(backend, ..)| backend.lanes());
    for (backend, verifying, signing) in backends {
        figures.push(figure("verify", backend, median(&verifying)));
        figures.push(figure("sign", backend, median(&signing)));
    }
    figures.push(figure("keygen", Backend::selected()?, keygen));
    Ok(figures)
}

/// With the nanoseconds that it took.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_nanos() as f64)
}
