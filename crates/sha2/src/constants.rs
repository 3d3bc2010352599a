//! The constants of FIPS 180-4 §4.2 and §5.3, from their definitions.

/// The fractional parts of the square roots of the first primes.
pub(crate) const INITIAL_512: [u64; 8] = fractions(2);
pub(crate) const INITIAL_256: [u32; 8] = upper_halves(&INITIAL_512);

/// The first 64 bits after the point, in the roots of the first `COUNT` primes.
pub(crate) const fn fractions<const COUNT: usize>(degree: usize) -> [u64; COUNT] {
    let (mut fractions, mut found, mut number) = ([0; COUNT], 0, 2);
    while found < COUNT {
        let mut divisor = 2;
        while number % divisor != 0 {
            divisor += 1;
        }
        if divisor == number {
            fractions[found] = root(number, degree) as u64;
            found += 1;
        }
        number += 1;
    }
    fractions
}

/// SHA-256's constants are the starts of SHA-512's.
pub(crate) const fn upper_halves<const COUNT: usize>(words: &[u64]) -> [u32; COUNT] {
    let (mut halves, mut i) = ([0; COUNT], 0);
    while i < COUNT {
        halves[i] = (words[i] >> 32) as u32;
        i += 1;
    }
    halves
}

/// A root below 8, times 2⁶⁴, found bit by bit.
const fn root(prime: u32, degree: usize) -> u128 {
    let (mut root, mut bit) = (0, 1 << 66);
    while bit != 0 {
        if power(root | bit, degree)[2 * degree] < prime {
            root |= bit;
        }
        bit >>= 1;
    }
    root
}

/// In limbs of 32 bits, the lowest first.
const fn power(base: u128, degree: usize) -> [u32; 7] {
    let (mut limbs, mut carry, mut i) = ([1, 0, 0, 0, 0, 0, 0], 0, 0);
    while i < 7 * degree {
        carry += limbs[i % 7] as u128 * base;
        limbs[i % 7] = carry as u32;
        carry >>= 32;
        i += 1;
    }
    limbs
}
