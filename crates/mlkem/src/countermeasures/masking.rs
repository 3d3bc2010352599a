//! Between layers, each coefficient is held times a random power of ζ: its mask.
//!
//! A butterfly's factors take the old masks off and put the new ones on in one multiplication.
//! The first layer's inputs and the last one's outputs have no mask. The three countermeasures
//! differ only in how many neighbouring coefficients share one.

use core::mem::swap;

use kemlane_cpu::Secret;

use super::layer::{BUTTERFLIES, Direction, Layer, MINUS, load, store, times};
use super::random::Random;
use crate::field::montgomery_reduce;
use crate::kernels::Poly;

/// One mask a layer.
pub(super) fn coarse(f: &mut Poly, direction: Direction, random: &mut Random) {
    transform(f, direction, 8, random);
}

/// 256 masks a layer.
pub(super) fn fine(f: &mut Poly, direction: Direction, random: &mut Random) {
    transform(f, direction, 0, random);
}

/// 2, 4, … or 128 masks a layer, chosen for each transform.
pub(super) fn generic(f: &mut Poly, direction: Direction, random: &mut Random) {
    transform(f, direction, 1 + random.below(7) as u32, random);
}

/// Each block of `2^block_bits` coefficients shares a mask.
#[inline(never)]
fn transform(f: &mut Poly, direction: Direction, block_bits: u32, random: &mut Random) {
    let mut masks = Secret::<[[u8; 256]; 2]>::ZERO;
    let [old, new] = &mut *masks;
    let (mut old, mut new) = (old, new);
    for layer in direction.layers() {
        match layer.is_last {
            true => new.fill(0),
            false => random.fill(&mut new[..256 >> block_bits]),
        }
        // A run of butterflies has one twiddle and the same masks, and so the same factors.
        let run_bits = layer.bit.min(block_bits);
        for run in 0..BUTTERFLIES >> run_bits {
            let first = (run << run_bits) as u8;
            let places = layer.places(first);
            let blocks = places.map(|place| usize::from(place) >> block_bits);
            let run = Run {
                layer,
                places,
                len: 1 << run_bits,
                twiddle: layer.twiddle(first),
            };
            match layer.bit < block_bits {
                true => run.within_a_block(f, new[blocks[0]].wrapping_sub(old[blocks[0]])),
                false => run.across_blocks(f, blocks.map(|i| old[i]), blocks.map(|i| new[i])),
            }
        }
        swap(&mut old, &mut new);
    }
}

struct Run {
    layer: Layer,
    /// Those of its first butterfly.
    places: [u8; 2],
    len: u8,
    twiddle: u8,
}

impl Run {
    /// The inputs share a mask, and the outputs have that times ζ^`change`. Two products.
    #[inline(always)]
    fn within_a_block(&self, f: &mut Poly, change: u8) {
        let plain = self.layer.power(change);
        let twiddled = self.layer.power(change.wrapping_add(self.twiddle));
        match self.layer.direction {
            Direction::Forward => self.apply(f, |[a, b]| {
                let (a, t) = (times(a, plain), times(b, twiddled));
                [a + t, a - t]
            }),
            Direction::Inverse => {
                self.apply(f, |[a, b]| [times(a + b, plain), times(b - a, twiddled)]);
            }
        }
    }

    /// Each input and each output has its own mask. Four products.
    #[inline(always)]
    fn across_blocks(&self, f: &mut Poly, old: [u8; 2], new: [u8; 2]) {
        // The butterfly as a matrix of exponents: a row for each output, a column for each input.
        let (twiddle, negated) = (self.twiddle, self.twiddle ^ MINUS);
        let matrix = match self.layer.direction {
            Direction::Forward => [[0, twiddle], [0, negated]],
            Direction::Inverse => [[0, 0], [negated, twiddle]],
        };
        let factor = |row: usize, column: usize| {
            let change = new[row].wrapping_sub(old[column]);
            self.layer.power(change.wrapping_add(matrix[row][column]))
        };
        let rows = [[factor(0, 0), factor(0, 1)], [factor(1, 0), factor(1, 1)]];
        self.apply(f, |[a, b]| {
            rows.map(|[x, y]| montgomery_reduce(i32::from(a) * x + i32::from(b) * y))
        });
    }

    #[inline(always)]
    fn apply(&self, f: &mut Poly, butterfly: impl Fn([i16; 2]) -> [i16; 2]) {
        for i in 0..self.len {
            let places = [self.places[0] + i, self.places[1] + i];
            store(f, places, butterfly(load(f, places)));
        }
    }
}
