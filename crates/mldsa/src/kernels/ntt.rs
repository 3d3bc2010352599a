//! The transforms of FIPS 204 §7.5, on eight vectors at a time.
//!
//! A butterfly joins coefficients that are `len` apart. While `len` is a vector or more, those lie
//! in the same place of two vectors. For shorter ones, each zip of two neighbours brings the next
//! layer's pairs face to face, and a last zip restores the standard's order.

use super::Poly;
use super::vector::{Vectors, unrolled};
use crate::field::{Factor, Q, power, zeta};

/// The largest magnitude out of [`forward`]. Below 2²⁷, a layer adds less than `q + q/32`.
pub(super) const NTT_BOUND: i32 = Q + 8 * (Q + Q / 32 + 1);
const _: () = assert!(NTT_BOUND < 1 << 27);

// The inverse reduces no sum: eight layers double an input below q eight times.
const _: () = assert!(256 * Q as i64 <= i32::MAX as i64);

/// 2³² / 256, which ends the inverse and cancels Montgomery's factor.
const SCALE: i64 = power(2, 24);

const FORWARD: bool = false;
const INVERSE: bool = true;

/// The `m` of algorithms 41 and 42, for the butterflies of the block that holds coefficient `j`.
#[inline(always)]
const fn zeta_index(is_inverse: bool, len: usize, j: usize) -> usize {
    let j = if is_inverse { 255 - j } else { j };
    (256 + j) >> (len.ilog2() + 1)
}

static ZETAS: [Factor; 256] = {
    let (mut zetas, mut m) = ([Factor::new(0); 256], 0);
    while m < 256 {
        zetas[m] = Factor::new(zeta(m));
        m += 1;
    }
    zetas
};

/// The factors of a layer's 128 butterflies, in the order in which zipped vectors hold them.
#[repr(align(64))]
struct Zipped(Factor<[i32; 128]>);

impl Zipped {
    // Only constants call it, and inlining leaves no copy for the scan for division to find.
    #[inline(always)]
    const fn new(is_inverse: bool, len: usize, part: usize) -> Self {
        let (mut value, mut quotient, mut i) = ([0; 128], [0; 128], 0);
        while i < 128 && len <= part {
            // Two parts hold `part / len` blocks, and zipping has dealt those out in turn.
            let j = i / part * 2 * part + i % (part / len) * 2 * len;
            let factor = Factor::new(zeta(zeta_index(is_inverse, len, j)));
            (value[i], quotient[i]) = (factor.value, factor.quotient);
            i += 1;
        }
        Self(Factor { value, quotient })
    }
}

/// Eight vectors of a polynomial, `stride` coefficients apart from `first` on.
struct Eight<B: Vectors, const IS_INVERSE: bool> {
    on: B,
    first: usize,
    stride: usize,
    vectors: [B::Vector; 8],
}

impl<B: Vectors, const IS_INVERSE: bool> Eight<B, IS_INVERSE> {
    #[inline(always)]
    fn load(on: B, f: &Poly, first: usize, stride: usize) -> Self {
        let mut vectors = [on.splat(0); 8];
        unrolled!(for i in [0, 1, 2, 3, 4, 5, 6, 7] {
            vectors[i] = on.load(&f[first + i * stride..]);
        });
        Self {
            on,
            first,
            stride,
            vectors,
        }
    }

    #[inline(always)]
    fn store(self, f: &mut Poly) {
        unrolled!(for i in [0, 1, 2, 3, 4, 5, 6, 7] {
            (self.on).store(&mut f[self.first + i * self.stride..], self.vectors[i]);
        });
    }

    /// Lines 12 to 14 of algorithm 41, or 12 to 15 of algorithm 42.
    #[inline(always)]
    fn butterfly(on: B, [x, y]: [B::Vector; 2], zeta: Factor<B::Vector>) -> [B::Vector; 2] {
        if IS_INVERSE {
            return [on.add(x, y), on.times(on.subtract(y, x), zeta)];
        }
        let t = on.times(y, zeta);
        [on.add(x, t), on.subtract(x, t)]
    }

    /// The layer whose butterflies join vectors that are `apart` apart, unless its `len` is over `longest`.
    #[inline(always)]
    fn layer(&mut self, apart: usize, longest: usize) {
        let (on, len, vectors) = (self.on, apart * self.stride, &mut self.vectors);
        if len > longest {
            return;
        }
        unrolled!(for butterfly in [0, 1, 2, 3] {
            let block = 2 * (butterfly & !(apart - 1));
            let i = block + (butterfly & (apart - 1));
            let m = zeta_index(IS_INVERSE, len, self.first + block * self.stride);
            let pair = [vectors[i], vectors[i + apart]];
            [vectors[i], vectors[i + apart]] = Self::butterfly(on, pair, on.splat_factor(ZETAS[m]));
        });
    }

    #[inline(always)]
    fn swap_parts(&mut self) {
        let pairs = self.vectors.as_chunks_mut().0;
        unrolled!(for i in [0, 1, 2, 3] {
            pairs[i] = self.on.swap_parts(pairs[i]);
        });
    }

    /// A layer within neighbouring vectors, with its zip. One of a whole vector has only the zip left to do.
    #[inline(always)]
    fn zipped_layer<const LEN: usize>(&mut self) {
        if LEN > B::PART || B::COUNT == 1 {
            return;
        }
        let (on, pairs) = (self.on, self.vectors.as_chunks_mut().0);
        let Zipped(zetas) = const { &Zipped::new(IS_INVERSE, LEN, B::PART) };
        unrolled!(for i in [0, 1, 2, 3] {
            if IS_INVERSE {
                pairs[i] = on.unzip(pairs[i]);
            }
            if LEN < B::COUNT {
                let at = self.first / 2 + i * B::COUNT;
                let (value, quotient) =
                    (on.load(&zetas.value[at..]), on.load(&zetas.quotient[at..]));
                pairs[i] = Self::butterfly(on, pairs[i], Factor { value, quotient });
            }
            if !IS_INVERSE {
                pairs[i] = on.zip(pairs[i]);
            }
        });
    }
}

/// Layers 16 and 8, which eight neighbouring scalars are too few for.
#[inline(always)]
fn scalar_layers<B: Vectors, const IS_INVERSE: bool>(on: B, f: &mut Poly) {
    for i in 0..if B::COUNT == 1 { 32 } else { 0 } {
        let mut eight = Eight::<B, IS_INVERSE>::load(on, f, i / 4 * 32 + i % 4, 4);
        eight.layer(if IS_INVERSE { 2 } else { 4 }, 16);
        eight.layer(if IS_INVERSE { 4 } else { 2 }, 16);
        eight.store(f);
    }
}

/// NTT (algorithm 41). In: `|f| ≤ q`. Out: `|f| ≤ NTT_BOUND`.
#[inline(always)]
pub(super) fn forward<B: Vectors>(on: B, f: &mut Poly) {
    for i in 0..32 / B::COUNT {
        let mut eight = Eight::<B, FORWARD>::load(on, f, i * B::COUNT, 32);
        eight.layer(4, 128);
        eight.layer(2, 128);
        eight.layer(1, 128);
        eight.store(f);
    }
    scalar_layers::<B, FORWARD>(on, f);
    for i in 0..32 / B::COUNT {
        let mut eight = Eight::<B, FORWARD>::load(on, f, 8 * i * B::COUNT, B::COUNT);
        eight.layer(4, 16);
        eight.layer(2, 16);
        eight.layer(1, 16);
        eight.swap_parts();
        eight.zipped_layer::<16>();
        eight.zipped_layer::<8>();
        eight.zipped_layer::<4>();
        eight.zipped_layer::<2>();
        eight.zipped_layer::<1>();
        eight.swap_parts();
        eight.store(f);
    }
}

/// NTT⁻¹ (algorithm 42) times 2³². In: `|f| < q`. Out: `0 ≤ f < q`.
#[inline(always)]
pub(super) fn inverse<B: Vectors>(on: B, f: &mut Poly) {
    for i in 0..32 / B::COUNT {
        let mut eight = Eight::<B, INVERSE>::load(on, f, 8 * i * B::COUNT, B::COUNT);
        eight.swap_parts();
        eight.zipped_layer::<1>();
        eight.zipped_layer::<2>();
        eight.zipped_layer::<4>();
        eight.zipped_layer::<8>();
        eight.zipped_layer::<16>();
        eight.swap_parts();
        eight.layer(1, 16);
        eight.layer(2, 16);
        eight.layer(4, 16);
        eight.store(f);
    }
    scalar_layers::<B, INVERSE>(on, f);
    // The last layer's factor takes the scale with it.
    let scale = on.splat_factor(const { Factor::new(SCALE) });
    let scaled_zeta = on.splat_factor(const { Factor::new(SCALE * zeta(1)) });
    for i in 0..32 / B::COUNT {
        let mut eight = Eight::<B, INVERSE>::load(on, f, i * B::COUNT, 32);
        eight.layer(1, 64);
        eight.layer(2, 64);
        let vectors = &mut eight.vectors;
        unrolled!(for i in [0, 1, 2, 3] {
            let pair = [vectors[i], vectors[i + 4]];
            let [x, y] = Eight::<B, INVERSE>::butterfly(on, pair, scaled_zeta);
            [vectors[i], vectors[i + 4]] = [on.canonical(on.times(x, scale)), on.canonical(y)];
        });
        eight.store(f);
    }
}
