//! Vectors of sixteen integers.

use core::arch::{asm, x86_64::*};

use kemlane_cpu::Avx512;
use kemlane_keccak::lanes::Lane;

use super::pack::Spread;
use super::vector::Vectors;
use super::{CANDIDATES, Kernels, Poly, avx2, vectorised};
use crate::field::{Q, Q_INVERSE};

/// For the methods of [`Avx512`].
macro_rules! proved {
    ($intrinsics:expr) => {
        // SAFETY: `self` proves the features. Each pointer is to a slice that has just been cut to
        // the length of the access, which may be unaligned.
        unsafe { $intrinsics }
    };
}

impl Kernels for Avx512 {
    /// One attempt's hash and the next one's mask fill only half of eight lanes.
    fn attempts_at_once(self) -> usize {
        if self.half_width { 1 } else { 2 }
    }

    /// Gathering the words is most of the work, and wider vectors would not lessen it.
    #[inline(always)]
    fn candidates<const N: usize>(self, block: &Lane<N>, out: &mut [i32; CANDIDATES]) -> bool {
        proved!(avx2::candidates(block, out))
    }

    #[inline(always)]
    fn keep(self, values: &[u8; 16], flags: &[u8; 16], out: &mut [u8], filled: usize) -> usize {
        proved!(avx2::keep(values, flags, out, filled))
    }

    #[inline(always)]
    fn pack_fields<const BITS: usize>(self, fields: &Poly, out: &mut [u8]) {
        proved!(avx2::pack::<BITS>(fields, out));
    }

    fn unpack<const BITS: usize>(self, bytes: &[u8], b: i32, out: &mut Poly) {
        let (bytes, spread) = (&bytes[..32 * BITS], const { &Spread::<16>::new(BITS, 0) });
        vectorised!(self, {
            let (order, shifts) = (
                self.load_bytes(spread.bytes.as_flattened()),
                self.load(&spread.shifts),
            );
            for i in 0..16 {
                let sixteen = &bytes[2 * BITS * i..][..2 * BITS];
                let fields = proved!({
                    let loaded =
                        _mm512_maskz_loadu_epi8((1 << (2 * BITS)) - 1, sixteen.as_ptr().cast());
                    let shifted = _mm512_srlv_epi32(_mm512_permutexvar_epi8(order, loaded), shifts);
                    _mm512_and_si512(shifted, self.splat((1 << BITS) - 1))
                });
                self.store(&mut out[16 * i..], self.subtract(self.splat(b), fields));
            }
        });
    }
}

impl Vectors for Avx512 {
    const COUNT: usize = 16;
    type Vector = __m512i;
    type Sums = [__m512i; 2];

    #[inline(always)]
    fn vectorised<T>(self, f: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512vbmi,popcnt")]
        fn call<T>(f: impl FnOnce() -> T) -> T {
            f()
        }
        proved!(call(f))
    }

    #[inline(always)]
    fn load(self, from: &[i32]) -> __m512i {
        proved!(_mm512_loadu_si512(from[..16].as_ptr().cast()))
    }

    #[inline(always)]
    fn store(self, to: &mut [i32], x: __m512i) {
        proved!(_mm512_storeu_si512(to[..16].as_mut_ptr().cast(), x));
    }

    #[inline(always)]
    fn load_bytes(self, from: &[u8]) -> __m512i {
        proved!(_mm512_loadu_si512(from[..64].as_ptr().cast()))
    }

    #[inline(always)]
    fn store_bytes(self, to: &mut [u8], x: __m512i) {
        proved!(_mm512_storeu_si512(to[..64].as_mut_ptr().cast(), x));
    }

    #[inline(always)]
    fn splat(self, x: i32) -> __m512i {
        proved!(_mm512_set1_epi32(x))
    }

    #[inline(always)]
    fn add(self, x: __m512i, y: __m512i) -> __m512i {
        proved!(_mm512_add_epi32(x, y))
    }

    #[inline(always)]
    fn subtract(self, x: __m512i, y: __m512i) -> __m512i {
        proved!(_mm512_sub_epi32(x, y))
    }

    #[inline(always)]
    fn multiply(self, x: __m512i, y: __m512i) -> __m512i {
        proved!(_mm512_mullo_epi32(x, y))
    }

    #[inline(always)]
    fn multiply_high(self, x: __m512i, even: __m512i) -> __m512i {
        proved!(high_halves(products(x, even)))
    }

    #[inline(always)]
    fn shift_right(self, x: __m512i, bits: u32) -> __m512i {
        proved!(_mm512_srlv_epi32(x, self.splat(bits as i32)))
    }

    #[inline(always)]
    fn lift(self, x: __m512i, modulus: __m512i) -> __m512i {
        proved!(_mm512_min_epu32(x, self.add(x, modulus)))
    }

    #[inline(always)]
    fn narrow(self, [a, b, c, d]: [__m512i; 4]) -> __m512i {
        // Packing stays within 128 bits.
        let bytes = proved!(_mm512_packs_epi16(
            _mm512_packs_epi32(a, b),
            _mm512_packs_epi32(c, d)
        ));
        proved!(_mm512_permutexvar_epi32(
            self.load(&[0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]),
            bytes
        ))
    }

    #[inline(always)]
    fn no_sums(self) -> [__m512i; 2] {
        [self.splat(0); 2]
    }

    #[inline(always)]
    fn multiply_add(self, sums: [__m512i; 2], x: __m512i, y: __m512i) -> [__m512i; 2] {
        let [even, odd] = proved!(products(x, y));
        proved!([
            _mm512_add_epi64(sums[0], even),
            _mm512_add_epi64(sums[1], odd)
        ])
    }

    #[inline(always)]
    fn reduce(self, [even, odd]: [__m512i; 2]) -> __m512i {
        proved!(high_halves([clear_low_half(even), clear_low_half(odd)]))
    }

    #[inline(always)]
    fn zip(self, pair: [__m512i; 2]) -> [__m512i; 2] {
        let order = [0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23];
        proved!(choose(pair, self.load(&order), 8))
    }

    #[inline(always)]
    fn unzip(self, pair: [__m512i; 2]) -> [__m512i; 2] {
        let order = [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30];
        proved!(choose(pair, self.load(&order), 1))
    }
}

/// The integers of a pair at the places in `order`, and those `step` further on.
#[inline]
#[target_feature(enable = "avx512f")]
fn choose([x, y]: [__m512i; 2], order: __m512i, step: i32) -> [__m512i; 2] {
    let further = _mm512_add_epi32(order, _mm512_set1_epi32(step));
    [
        _mm512_permutex2var_epi32(x, order, y),
        _mm512_permutex2var_epi32(x, further, y),
    ]
}

/// The whole products of the even lanes, and those of the odd ones.
#[inline]
#[target_feature(enable = "avx512f")]
fn products(x: __m512i, y: __m512i) -> [__m512i; 2] {
    let odd = |x| _mm512_castps_si512(_mm512_movehdup_ps(_mm512_castsi512_ps(x)));
    [multiply_wide(x, y), multiply_wide(odd(x), odd(y))]
}

/// Subtracts the multiple of q that has the same low 32 bits.
#[inline]
#[target_feature(enable = "avx512f")]
fn clear_low_half(sums: __m512i) -> __m512i {
    let multiple = multiply_wide(sums, _mm512_set1_epi32(Q_INVERSE));
    _mm512_sub_epi64(sums, multiply_wide(multiple, _mm512_set1_epi32(Q)))
}

/// The compiler sees the intrinsic as a 64-bit product of extensions, and when it has moved those
/// apart it emits three multiplications.
#[inline]
#[target_feature(enable = "avx512f")]
fn multiply_wide(x: __m512i, y: __m512i) -> __m512i {
    let product;
    // SAFETY: it touches only these registers.
    unsafe {
        asm!("vpmuldq {}, {}, {}", lateout(zmm_reg) product, in(zmm_reg) x, in(zmm_reg) y, options(pure, nomem, nostack, preserves_flags));
    }
    product
}

#[inline]
#[target_feature(enable = "avx512f")]
fn high_halves([even, odd]: [__m512i; 2]) -> __m512i {
    _mm512_mask_shuffle_epi32::<0b11_11_01_01>(odd, 0x5555, even)
}
