//! FIPS 180-4 §6.2.2 and §6.4.2, once for both sizes of word and of vector.

use core::mem::transmute_copy;

use super::vectors::Vector;
use crate::constants::{fractions, upper_halves};

const K_512: [u64; 80] = fractions(3);
pub(super) const K_256: [u32; 64] = upper_halves(&K_512);

/// What sets SHA-256 and SHA-512 apart (§4.1.2, §4.1.3 and §4.2).
pub(super) trait Shape: Copy + 'static {
    /// The constants of each sixteen rounds.
    const K: &[[Self; 16]];
    /// Σ₀'s and Σ₁'s rotations.
    const SUMS: [[u32; 3]; 2];
    /// σ₀'s and σ₁'s two rotations and their shift.
    const SIGMAS: [[u32; 3]; 2];
}

impl Shape for u32 {
    const K: &[[Self; 16]] = K_256.as_chunks().0;
    const SUMS: [[u32; 3]; 2] = [[2, 13, 22], [6, 11, 25]];
    const SIGMAS: [[u32; 3]; 2] = [[7, 18, 3], [17, 19, 10]];
}

impl Shape for u64 {
    const K: &[[Self; 16]] = K_512.as_chunks().0;
    const SUMS: [[u32; 3]; 2] = [[28, 34, 39], [14, 18, 41]];
    const SIGMAS: [[u32; 3]; 2] = [[1, 8, 7], [19, 61, 6]];
}

/// Unrolled, so that every index is a constant and the words stay in registers.
macro_rules! sixteen {
    (|$t:ident| $body:expr) => {
        sixteen!($t, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($t:ident, $body:expr, $($value:literal)*) => {{
        $(let $t: usize = $value; $body;)*
    }};
}

/// # Safety
/// The CPU must have `V`'s instructions.
#[inline(always)]
pub(super) unsafe fn compress<V: Vector<W>, W: Shape, const N: usize>(
    state: &mut [[W; N]; 8],
    block: &[[W; N]; 16],
) {
    const { assert!(size_of::<V>() == size_of::<[W; N]>()) };
    // SAFETY: the sizes are equal, and both types are plain bits.
    let (before, mut w): ([V; 8], [V; 16]) =
        unsafe { (transmute_copy(state), transmute_copy(block)) };
    let mut working = before;
    sixteen!(|t| round(&mut working, w[t], W::K[0][t]));
    for k in &W::K[1..] {
        sixteen!(|t| round(&mut working, schedule(&mut w, t), k[t]));
    }
    for ((out, before), after) in state.iter_mut().zip(before).zip(working) {
        // SAFETY: as above.
        *out = unsafe { transmute_copy(&before.add(after)) };
    }
}

/// Step 1: the word that follows the last sixteen, in place of the oldest.
#[inline(always)]
fn schedule<V: Vector<W>, W: Shape>(w: &mut [V; 16], t: usize) -> V {
    let sigma_0 = sigma(w[(t + 1) % 16], W::SIGMAS[0]);
    let sigma_1 = sigma(w[(t + 14) % 16], W::SIGMAS[1]);
    w[t] = w[t].add(sigma_0).add(w[(t + 9) % 16]).add(sigma_1);
    w[t]
}

/// Step 3.
#[inline(always)]
fn round<V: Vector<W>, W: Shape>(working: &mut [V; 8], w: V, k: W) {
    let [a, b, c, d, e, f, g, h] = *working;
    let early = h.add(w.add(a.splat(k)));
    let t1 = early.add(e.choose(f, g)).add(sum(e, W::SUMS[1]));
    let t2 = sum(a, W::SUMS[0]).add(a.majority(b, c));
    *working = [t1.add(t2), a, b, c, d.add(t1), e, f, g];
}

#[inline(always)]
fn sum<V: Vector<W>, W>(x: V, [first, second, third]: [u32; 3]) -> V {
    x.rotate(first).parity(x.rotate(second), x.rotate(third))
}

#[inline(always)]
fn sigma<V: Vector<W>, W>(x: V, [first, second, shift]: [u32; 3]) -> V {
    x.rotate(first).parity(x.rotate(second), x.shift(shift))
}
