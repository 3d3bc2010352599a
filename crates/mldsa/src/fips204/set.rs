//! The parameters of FIPS 204 table 1, and the sizes that follow from them.

use crate::field::{D, Q, Rounding};

/// The bytes of one polynomial of t₁, and of t₀.
pub(super) const T1_LEN: usize = 32 * (23 - D as usize);
pub(super) const T0_LEN: usize = 32 * D as usize;

/// `ρ ‖ K ‖ tr`, with which a private key starts.
pub(super) const SEEDS_LEN: usize = 32 + 32 + 64;

/// The most bytes in `μ ‖ w1Encode(w₁)`.
pub(super) const TRANSCRIPT_LEN: usize = Set::ML_DSA_87.transcript_len();

/// A parameter set.
pub struct Set {
    pub(crate) k: usize,
    pub(crate) l: usize,
    pub(super) eta: u8,
    pub(super) tau: usize,
    pub(super) lambda: usize,
    pub(super) gamma1: i32,
    pub(super) rounding: Rounding,
    pub(super) omega: usize,
}

impl Set {
    pub(crate) const ML_DSA_44: Self = Self {
        k: 4,
        l: 4,
        eta: 2,
        tau: 39,
        lambda: 128,
        gamma1: 1 << 17,
        rounding: Rounding::new((Q - 1) / 88),
        omega: 80,
    };

    pub(crate) const ML_DSA_65: Self = Self {
        k: 6,
        l: 5,
        eta: 4,
        tau: 49,
        lambda: 192,
        gamma1: 1 << 19,
        rounding: Rounding::new((Q - 1) / 32),
        omega: 55,
    };

    pub(crate) const ML_DSA_87: Self = Self {
        k: 8,
        l: 7,
        eta: 2,
        tau: 60,
        lambda: 256,
        gamma1: 1 << 19,
        rounding: Rounding::new((Q - 1) / 32),
        omega: 75,
    };

    pub(super) const fn beta(&self) -> i32 {
        self.tau as i32 * self.eta as i32
    }

    /// The polynomials in a row of the matrix: ℓ of Â, and then `NTT(-t₁ · 2ᵈ)`.
    pub(crate) const fn row_len(&self) -> usize {
        self.l + 1
    }

    pub(super) const fn c_tilde_len(&self) -> usize {
        self.lambda / 4
    }

    /// The bytes of one polynomial of s₁ or s₂.
    pub(super) const fn s_len(&self) -> usize {
        32 * bit_len(2 * self.eta as i32)
    }

    /// The bytes of one polynomial of y or z.
    pub(super) const fn z_len(&self) -> usize {
        32 * bit_len(2 * self.gamma1 - 1)
    }

    /// The bytes of one polynomial of w₁.
    pub(super) const fn w1_len(&self) -> usize {
        32 * bit_len(self.rounding.m - 1)
    }

    pub(super) const fn transcript_len(&self) -> usize {
        64 + self.k * self.w1_len()
    }

    pub(crate) const fn public_len(&self) -> usize {
        32 + self.k * T1_LEN
    }

    pub(crate) const fn private_len(&self) -> usize {
        SEEDS_LEN + (self.l + self.k) * self.s_len() + self.k * T0_LEN
    }

    pub(crate) const fn signature_len(&self) -> usize {
        self.c_tilde_len() + self.l * self.z_len() + self.omega + self.k
    }
}

const fn bit_len(x: i32) -> usize {
    (i32::BITS - x.leading_zeros()) as usize
}
