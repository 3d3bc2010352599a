//! Kemlane's batches at each size, beside as many single calls on the same inputs.

use std::num::NonZero;

use anyhow::Result;
use clap::{Args, value_parser};

use super::{Entry, Level, at_level, kemlane, vectors};
use crate::harness::{Harness, Label, Measurement};
use crate::report::Layout;

const LARGEST: u8 = 70;

pub const LAYOUT: Layout = Layout {
    operations: super::LAYOUT.operations,
    baseline: |label| Label {
        mode: label.mode.replace("batch", "single"),
        ..label.clone()
    },
    notes: "\
Times are per item. In brackets is the speed-up over as many single calls on the same inputs.
batch-N:        N distinct keys, given as bytes.
parsed-batch-N: keygen makes N parsed keys; encaps and decaps use one parsed key N times.
spread:         the widest gap in the row between the slowest and the fastest start.",
};

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// Parameter set
    #[arg(long, default_value = "768")]
    level: Level,
    /// Batch sizes
    #[arg(long, value_delimiter = ',', value_parser = value_parser!(u8).range(1..=LARGEST.into()))]
    #[arg(default_value = "1,2,3,4,5,7,8,9,16,17,32,33,70")]
    sizes: Vec<u8>,
    /// Every size from 1 to 70
    #[arg(long, conflicts_with = "sizes")]
    all_sizes: bool,
}

pub fn measure(options: &Options, rounds: NonZero<usize>) -> Result<Vec<Measurement>> {
    let sizes = match options.all_sizes {
        true => (1..=LARGEST).collect(),
        false => options.sizes.clone(),
    };
    let mut measurements = Vec::new();
    let vectors = &vectors(options.level, LARGEST.into());
    for size in sizes {
        // Each size alone, so that a round is short and both sides of a ratio meet the same noise.
        let mut harness = Harness::default();
        let entry = &mut Entry {
            harness: &mut harness,
            name: "kemlane",
            level: options.level,
            vectors,
            count: size.into(),
        };
        at_level!(kemlane::enter_size, entry)?;
        measurements.extend(harness.run(rounds));
    }
    Ok(measurements)
}
