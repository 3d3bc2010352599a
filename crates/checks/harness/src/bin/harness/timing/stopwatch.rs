//! Times an operation on two classes of input that differ in nothing but their bytes.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result};
use chacha20::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

use super::statistics::{self, Difference, Sample};

/// Inputs are made this many at a time, so that making one never precedes timing it.
const ROUND: usize = 250;

/// Fills its last argument with an input of the given class.
pub(super) type Inputs<'a> = &'a dyn Fn(bool, &mut ChaCha8Rng, &mut [u8]);

/// The classes come in random order, and every input is read from the same address.
pub(super) fn compare<T>(
    samples: usize,
    inputs: (usize, Inputs),
    operation: impl Fn(&[u8]) -> T,
) -> Result<Difference> {
    compare_using(samples, inputs, |_| (), |(), input| operation(input))
}

/// The same for an operation that uses something up, which `prepare` makes off the clock.
pub(super) fn compare_using<U, T>(
    samples: usize,
    (len, inputs): (usize, Inputs),
    prepare: impl Fn(&[u8]) -> U,
    operation: impl Fn(U, &[u8]) -> T,
) -> Result<Difference> {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let (mut prepared, mut input) = (vec![0; ROUND * len], vec![0; len]);
    let mut timings = Vec::with_capacity(samples + 2 * ROUND);
    while timings.len() < ROUND + samples {
        let classes = [(); ROUND].map(|()| rng.next_u32() & 1 == 1);
        for (class, bytes) in classes.into_iter().zip(prepared.chunks_mut(len)) {
            inputs(class, rng, bytes);
        }
        for (class, bytes) in classes.into_iter().zip(prepared.chunks(len)) {
            input.copy_from_slice(bytes);
            let used = prepare(&input);
            let start = Instant::now();
            black_box(&operation(used, black_box(&input)));
            let ns = start.elapsed().as_nanos() as f64;
            timings.push(Sample { class, ns });
        }
    }
    // The first round only warms the caches.
    statistics::difference(timings.split_off(ROUND)).context("the clock is too coarse")
}
