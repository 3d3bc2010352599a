//! Arithmetic modulo q, and the rounding of FIPS 204 §7.4. Nothing here branches or divides at run time.

/// The modulus.
pub(crate) const Q: i32 = 8_380_417;

/// q⁻¹ mod 2³².
pub(crate) const Q_INVERSE: i32 = 58_728_449;
const _: () = assert!(Q.wrapping_mul(Q_INVERSE) == 1);

/// The bits that Power2Round drops from t.
pub(crate) const D: u32 = 13;

/// `base` to the power of `exponent`, mod q. For compile time only.
pub(crate) const fn power(base: i64, exponent: u32) -> i64 {
    if exponent == 0 {
        return 1;
    }
    let rest = power(base * base % Q as i64, exponent / 2);
    rest * if exponent % 2 == 1 { base } else { 1 } % Q as i64
}

/// Appendix B's `zetas[m]`. For compile time only.
pub(crate) const fn zeta(m: usize) -> i64 {
    power(1753, (m as u8).reverse_bits() as u32)
}

/// A constant prepared for Barrett multiplication, or a vector of them.
#[derive(Clone, Copy)]
pub(crate) struct Factor<T = i32> {
    /// The constant, centred.
    pub(crate) value: T,
    /// The even number nearest to `value · 2³² / q`.
    pub(crate) quotient: T,
}

impl Factor {
    /// For compile time only. Inlining leaves no copy for the scan for division to find.
    #[inline(always)]
    pub(crate) const fn new(constant: i64) -> Self {
        let q = Q as i64;
        let value = (constant + q / 2).rem_euclid(q) - q / 2;
        Self {
            value: value as i32,
            quotient: 2 * ((value << 31) + q / 2).div_euclid(q) as i32,
        }
    }
}

/// Adds q if `x` is negative.
#[inline(always)]
pub(crate) const fn lift(x: i32) -> i32 {
    x + (x >> 31 & Q)
}

/// `x` mod q, for `-q ≤ x < 2q`.
#[inline(always)]
pub(crate) const fn canonical(x: i32) -> i32 {
    lift(lift(x) - Q)
}

/// `x` mod± q, for `0 ≤ x < q`.
#[inline(always)]
pub(crate) const fn centred(x: i32) -> i32 {
    x - ((Q / 2 - x) >> 31 & Q)
}

/// Negative if `|x| ≥ bound`. Both must be under 2³⁰ in magnitude.
#[inline(always)]
pub(crate) const fn margin(x: i32, bound: i32) -> i32 {
    (bound - 1 - x) | (bound - 1 + x)
}

/// Power2Round (algorithm 35), for `0 ≤ r < q`.
#[inline(always)]
pub(crate) const fn power2round(r: i32) -> (i32, i32) {
    let r1 = (r + (1 << (D - 1)) - 1) >> D;
    (r1, r - (r1 << D))
}

/// γ₂, and what follows from it.
#[derive(Clone, Copy)]
pub(crate) struct Rounding {
    pub(crate) gamma2: i32,
    /// The values that HighBits takes: `(q - 1) / 2γ₂`.
    pub(crate) m: i32,
    /// `2³⁵ / 2γ₂`, rounded up.
    pub(crate) reciprocal: u32,
}

impl Rounding {
    /// For compile time only. Inlining leaves no copy for the scan for division to find.
    #[inline(always)]
    pub(crate) const fn new(gamma2: i32) -> Self {
        Self {
            gamma2,
            m: (Q - 1) / (2 * gamma2),
            reciprocal: (1u64 << 35).div_ceil(2 * gamma2 as u64) as u32,
        }
    }

    /// Decompose (algorithm 36). `r` need not be reduced: `-γ₂ < r < q - 1 + γ₂` will do.
    #[inline(always)]
    pub(crate) const fn decompose(self, r: i32) -> (i32, i32) {
        // 2⁹ divides 2γ₂, and taking it out first keeps the product within 32 bits.
        let r1 = ((((r + self.gamma2 - 1) as u32 >> 9) * self.reciprocal) >> 26) as i32;
        let wraps = (self.m - 1 - r1) >> 31;
        (r1 & !wraps, r - r1 * (2 * self.gamma2) + wraps)
    }

    /// UseHint (algorithm 40) with the hint set. It branches: a verifier has no secrets.
    pub(crate) const fn use_hint(self, r: i32) -> i32 {
        match self.decompose(r) {
            (r1, 1..) if r1 == self.m - 1 => 0,
            (r1, 1..) => r1 + 1,
            (0, _) => self.m - 1,
            (r1, _) => r1 - 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signed_mod(r: i32, modulus: i32) -> i32 {
        let r = r.rem_euclid(modulus);
        if r > modulus / 2 { r - modulus } else { r }
    }

    /// An emulator adds nothing to a test of scalar code.
    fn residues() -> impl Iterator<Item = i32> {
        let emulated = std::env::var_os("KEMLANE_TEST_EMULATED").is_some();
        (0..Q).step_by(if emulated { 4099 } else { 1 })
    }

    #[test]
    fn reductions_match_their_definitions_on_every_residue() {
        for r in residues() {
            assert_eq!([r - Q, r, r + Q].map(canonical), [r; 3]);
            assert_eq!(centred(r), signed_mod(r, Q));
            let r0 = signed_mod(r, 1 << D);
            assert_eq!(power2round(r), ((r - r0) >> D, r0));
        }
    }

    #[test]
    fn decompose_and_use_hint_match_their_definitions_on_every_residue() {
        for gamma2 in [(Q - 1) / 88, (Q - 1) / 32] {
            let rounding = Rounding::new(gamma2);
            for r in residues() {
                let (r1, r0) = match signed_mod(r, 2 * gamma2) {
                    r0 if r - r0 == Q - 1 => (0, r0 - 1),
                    r0 => ((r - r0) / (2 * gamma2), r0),
                };
                for r in [r - Q, r, r + Q] {
                    assert!(
                        r <= -gamma2 || r >= Q - 1 + gamma2 || rounding.decompose(r) == (r1, r0)
                    );
                }
                let hinted = if r0 > 0 { r1 + 1 } else { r1 - 1 };
                assert_eq!(rounding.use_hint(r), hinted.rem_euclid(rounding.m));
            }
        }
    }

    #[test]
    fn a_margin_turns_negative_at_the_bound() {
        let refused = [-10, -9, 0, 9, 10].map(|x| margin(x, 10) < 0);
        assert_eq!(refused, [true, false, false, false, true]);
    }
}
