//! Products of polynomials: pointwise after the NTT, and by a challenge without one.

use super::ntt::NTT_BOUND;
use super::vector::{Vectors, unrolled};
use super::{Poly, Short};
use crate::field::Q;

// Seven entries of Â and one transform, each times a transform, reduce to less than q.
const _: () = {
    let (q, bound) = (Q as i64, NTT_BOUND as i64);
    assert!((7 * q * bound + bound * bound) / (1 << 32) + q / 2 + 2 < q);
};

/// `Σ a[j] ∘ b[j] / 2³²`, over the shorter of the two. Out: `|out| < q`.
/// In: at most eight terms, `|b| ≤ NTT_BOUND`, and `|a| ≤ q` but for one term's `NTT_BOUND`.
#[inline(always)]
pub(super) fn inner<B: Vectors>(on: B, a: &[Poly], b: &[Poly], out: &mut Poly) {
    for group in 0..64 / B::COUNT {
        let mut sums = [on.no_sums(); 4];
        for (a, b) in a.iter().zip(b) {
            unrolled!(for i in [0, 1, 2, 3] {
                let at = (4 * group + i) * B::COUNT;
                sums[i] = on.multiply_add(sums[i], on.load(&a[at..]), on.load(&b[at..]));
            });
        }
        unrolled!(for i in [0, 1, 2, 3] {
            on.store(&mut out[(4 * group + i) * B::COUNT..], on.reduce(sums[i]));
        });
    }
}

/// Adds `SIGN` times the sum of the [windows](Short::window) of `s` to `f`.
///
/// Each 32-bit addition sums four bytes. None carries, since a run of windows sums to at most 255.
#[inline(always)]
pub(super) fn add_windows<B: Vectors, const SIGN: i32>(
    on: B,
    s: &Short,
    eta: u8,
    windows: &[u16],
    f: &mut Poly,
) {
    debug_assert!(eta == 2 || eta == 4);
    // The bytes in eight vectors.
    let len = 256.min(32 * B::COUNT);
    for run in windows.chunks(if eta == 2 { 255 / 4 } else { 255 / 8 }) {
        let mut bytes = [0; 256];
        for (group, bytes) in bytes.chunks_exact_mut(len).enumerate() {
            let mut sums = [on.splat(0); 8];
            for &window in run {
                let window = &s.0[usize::from(window).min(512) + len * group..][..len];
                unrolled!(for i in [0, 1, 2, 3, 4, 5, 6, 7] {
                    if 4 * B::COUNT * i < len {
                        sums[i] = on.add(sums[i], on.load_bytes(&window[4 * B::COUNT * i..]));
                    }
                });
            }
            for (i, &sum) in sums[..len / (4 * B::COUNT)].iter().enumerate() {
                on.store_bytes(&mut bytes[4 * B::COUNT * i..][..4 * B::COUNT], sum);
            }
        }
        let bias = i32::from(eta) * run.len() as i32;
        for (f, &byte) in f.iter_mut().zip(&bytes) {
            *f += SIGN * (i32::from(byte) - bias);
        }
    }
}
