//! One attempt of ML-DSA.Sign_internal (algorithm 7), in the standard's order. `signer` runs its hashes.
//!
//! What may affect time is what section 5.5 of the Dilithium specification (round 3) and its
//! reference code allow: each attempt's challenge, which polynomial failed which bound, and the
//! hints of an attempt that passes the bounds on r₀ and z.

use kemlane_cpu::{Zero, declassify};

use super::declassified;
use super::encoding::{HintWriter, decode_s, decode_z, encode_w1, encode_z};
use super::matrix::for_each_row;
use super::sampling::{Challenge, MaskBytes};
use super::set::Set;
use crate::field::D;
use crate::kernels::{Kernels, Poly, Short};

/// Lines 2 to 5, done when the key was loaded.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "alloc"), allow(dead_code))]
pub(crate) struct Loaded<'a> {
    pub(crate) rows: &'a [Poly],
    /// `s₁ ‖ s₂`. They are multiplied with no transform.
    pub(crate) s: &'a [Short],
    pub(crate) t0_hat: &'a [Poly],
}

/// A private key, and room to sign with it.
pub(super) struct Attempt<'a, B> {
    pub(super) kernels: B,
    pub(super) set: &'static Set,
    pub(super) private: &'a [u8],
    /// Without it, each part of the key is expanded into `ring` when it is needed.
    pub(super) loaded: Option<Loaded<'a>>,
    pub(super) ring: &'a mut [Poly],
    /// ℓ polynomials, which hold nothing from one step to the next.
    pub(super) work: &'a mut [Poly],
    /// Line 11: the mask y.
    pub(super) mask: &'a [MaskBytes],
    /// The k polynomials of w.
    pub(super) w: &'a mut [Poly],
}

impl<B: Kernels> Attempt<'_, B> {
    /// Lines 12 and 13, and the `w1Encode(w₁)` that line 15 hashes after μ.
    #[inline(never)]
    pub(super) fn commit(self, transcript: &mut [u8]) {
        let Self {
            kernels,
            set,
            work: y_hat,
            w,
            ..
        } = self;
        for (y, bytes) in y_hat.iter_mut().zip(self.mask) {
            decode_z(kernels, set, bytes.as_flattened(), y);
            kernels.ntt(y);
        }
        let mut w1 = [0; 256];
        let mut commit_row = |i: usize, row: &[Poly]| {
            kernels.inverse_ntt_of_product(row, y_hat, &mut w[i]);
            kernels.high_bits(&w[i], set.rounding, &mut w1);
            encode_w1(kernels, set, i, &w1, transcript);
        };
        match self.loaded {
            Some(key) => (0..set.k).for_each(|i| commit_row(i, &key.rows[i * set.row_len()..])),
            None => for_each_row(
                kernels,
                set,
                self.private,
                self.ring,
                None,
                &mut |i, row| commit_row(i, row),
            ),
        }
    }

    /// Lines 17 to 33. Returns whether the attempt is accepted, and has then written the signature.
    #[inline(never)]
    pub(super) fn respond(self, c_tilde: &[u8], c: &Challenge, signature: &mut [u8]) -> bool {
        let Self {
            kernels,
            set,
            private,
            loaded,
            work,
            w: r,
            ..
        } = self;
        let (gamma1, gamma2, beta) = (set.gamma1, set.rounding.gamma2, set.beta());
        let (mut windows, mut decoded) = ([0; 64], None);
        let windows = c.windows(&mut windows);
        let mut add_cs = |i: usize, f: &mut Poly| {
            let s = match loaded {
                Some(key) => &key.s[i],
                None => {
                    let s = decoded.insert(Short::ZERO);
                    decode_s(kernels, set, &private[set.s_at(i)], s);
                    s
                }
            };
            match i < set.l {
                true => kernels.add_product::<1>(windows, s, set.eta, f),
                false => kernels.add_product::<-1>(windows, s, set.eta, f),
            }
        };

        // Lines 19, 21 and 23: r₀ = LowBits(w - cs₂), first because it fails most often.
        for (i, r) in r.iter_mut().enumerate() {
            add_cs(set.l + i, r);
            // A coefficient is as likely to fail whatever cs₂ is, since w is as good as uniform.
            if !declassified(kernels.low_bits_are_within(r, set.rounding, gamma2 - beta)) {
                return false;
            }
        }

        // Lines 18, 20 and 23: z = y + cs₁.
        for (i, (z, bytes)) in work.iter_mut().zip(self.mask).enumerate() {
            decode_z(kernels, set, bytes.as_flattened(), z);
            add_cs(i, z);
            // Likewise, since y is uniform. Which way it failed stays secret.
            if !declassified(kernels.is_within(z, gamma1 - beta)) {
                return false;
            }
        }
        let (head, rest) = signature.split_at_mut(c_tilde.len());
        let (z_bytes, hint_bytes) = rest.split_at_mut(set.l * set.z_len());
        head.copy_from_slice(c_tilde);
        for (i, z) in work.iter().enumerate() {
            encode_z(kernels, set, z, &mut z_bytes[i * set.z_len()..]);
        }

        // Lines 25 to 28: the hints. From here on, all is a function of (z, c) and t, which the
        // security proof gives away: w - cs₂ = Az - ct.
        let [c_hat, ct0, t0_hat, ..] = work else {
            unreachable!("ℓ is at least 4");
        };
        c.ntt(kernels, c_hat);
        let (mut hints, mut writer) = ([0; 256], HintWriter::new(set, hint_bytes));
        for (i, r) in r.iter().enumerate() {
            let t0_hat = match loaded {
                Some(key) => &key.t0_hat[i],
                None => {
                    kernels.unpack::<13>(&private[set.t0_at(i)], 1 << (D - 1), t0_hat);
                    kernels.ntt(t0_hat);
                    &*t0_hat
                }
            };
            kernels.inverse_ntt_of_product(
                core::slice::from_ref(t0_hat),
                core::slice::from_ref(c_hat),
                ct0,
            );
            let ct0_is_within = kernels.make_hints(r, ct0, set.rounding, &mut hints);
            declassify(&mut hints);
            if !(declassified(ct0_is_within) && writer.push(i, &hints)) {
                return false;
            }
        }
        // The signature is the result.
        declassify(z_bytes);
        true
    }
}
