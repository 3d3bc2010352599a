//! Arithmetic modulo q, on signed 16-bit representatives. Nothing here divides at run time.

/// The modulus.
pub(crate) const Q: i16 = 3329;

/// q⁻¹ mod 2¹⁶.
pub(crate) const Q_INVERSE: i16 = -3327;
const _: () = assert!(Q.wrapping_mul(Q_INVERSE) == 1);

/// The Montgomery factor R = 2¹⁶, mod q.
pub(crate) const R: i32 = (1 << 16) % Q as i32;

/// 128⁻¹ mod q, which ends FIPS 203 algorithm 10.
pub(crate) const INVERSE_OF_128: i32 = 3303;
const _: () = assert!(128 * INVERSE_OF_128 % Q as i32 == 1);

/// The high half of a product. Compilers turn loops of this into SIMD multiplies.
#[inline(always)]
pub(crate) const fn mul_high(a: i16, b: i16) -> i16 {
    ((a as i32 * b as i32) >> 16) as i16
}

/// `x / R` mod q, of magnitude at most `|x| / 2¹⁶ + (q + 1) / 2`. Needs `|x| < 2³⁰`.
#[inline(always)]
pub(crate) const fn montgomery_reduce(x: i32) -> i16 {
    (x >> 16) as i16 - mul_high((x as i16).wrapping_mul(Q_INVERSE), Q)
}

/// A constant, prepared for Montgomery multiplication.
#[derive(Clone, Copy)]
pub(crate) struct Factor {
    /// The constant times R, centred.
    pub(crate) scaled: i16,
    /// `scaled` times q⁻¹ mod 2¹⁶.
    pub(crate) companion: i16,
}

impl Factor {
    /// For compile time only: it divides.
    pub(crate) const fn new(constant: i32) -> Self {
        let scaled = centred(constant % Q as i32 * R);
        Self {
            scaled,
            companion: scaled.wrapping_mul(Q_INVERSE),
        }
    }

    /// `x` times the constant mod q, of magnitude at most [`product_bound`]`(|x|)`, which is below q.
    #[inline(always)]
    pub(crate) const fn times(self, x: i16) -> i16 {
        mul_high(x, self.scaled) - mul_high(x.wrapping_mul(self.companion), Q)
    }
}

/// The largest magnitude that [`Factor::times`] returns for `|x| ≤ bound`.
pub(crate) const fn product_bound(bound: i32) -> i32 {
    bound * (Q as i32 / 2) / (1 << 16) + Q as i32 / 2 + 2
}

/// The bound after `layers` Cooley–Tukey butterflies on inputs of magnitude at most `bound`.
pub(crate) const fn bound_after(layers: u32, bound: i32) -> i32 {
    match layers {
        0 => bound,
        _ => bound_after(layers - 1, bound + product_bound(bound)),
    }
}

/// `x` mod q in `0..q`, for any `x`.
#[inline(always)]
pub(crate) const fn canonical(x: i16) -> i16 {
    // 20159 ≈ 2²⁶ / q. The quotient is right, or one too small when q divides a negative x.
    let x = x.wrapping_sub((mul_high(x, 20159) >> 10).wrapping_mul(Q));
    reduce_once(x)
}

/// `x` mod q, for `x` in `0..2q`.
#[inline(always)]
pub(crate) const fn reduce_once(x: i16) -> i16 {
    (x - Q) + ((x - Q) >> 15 & Q)
}

/// `x` mod q in `-(q - 1)/2..=(q - 1)/2`. For compile time only: it divides.
pub(crate) const fn centred(x: i32) -> i16 {
    ((x + Q as i32 / 2).rem_euclid(Q as i32) - Q as i32 / 2) as i16
}

/// ζ^`exponent` mod q, where ζ = 17 has order 256. For compile time only: it divides.
pub(crate) const fn zeta_to(exponent: i32) -> i32 {
    let (mut power, mut left) = (1, exponent.rem_euclid(256));
    while left > 0 {
        (power, left) = (power * 17 % Q as i32, left - 1);
    }
    power
}

/// FIPS 203's BitRev₇.
pub(crate) const fn bit_rev7(i: usize) -> i32 {
    ((i as u8).reverse_bits() >> 1) as i32
}

/// Builds an array at compile time: `table![|i| element; length]`.
macro_rules! table {
    (|$i:ident| $element:expr; $length:expr) => {{
        let mut $i = 0usize;
        let mut table = [$element; $length];
        while $i < $length {
            table[$i] = $element;
            $i += 1;
        }
        table
    }};
}
pub(crate) use table;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn canonical_is_right_for_every_input() {
        for x in i16::MIN..=i16::MAX {
            assert_eq!(canonical(x), x.rem_euclid(Q), "{x}");
        }
    }

    #[test]
    fn factors_multiply_within_their_bound() {
        // 169 = 1/R: these constants are stored as 0, ±1, ±1664 and an ordinary value.
        for constant in [0, 169, -169, 169 * 1664, -169 * 1664, 17] {
            let factor = Factor::new(constant);
            for x in i16::MIN..=i16::MAX {
                let product = i32::from(factor.times(x));
                assert_eq!(centred(product), centred(constant % 3329 * i32::from(x)));
                assert!(product.abs() <= product_bound(i32::from(x).abs()));
            }
        }
    }

    #[test]
    fn zetas_match_appendix_a() {
        let first: [_; 4] = core::array::from_fn(|i| zeta_to(bit_rev7(i)));
        assert_eq!(first, [1, 1729, 2580, 3289]);
        assert_eq!(zeta_to(bit_rev7(127)), 2154);
        assert_eq!(zeta_to(-1) * 17 % 3329, 1);
    }
}
