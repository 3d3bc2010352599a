//! Vectors of eight integers, in two parts.

use core::arch::{asm, x86_64::*};

use kemlane_cpu::Avx2;
use kemlane_keccak::lanes::Lane;

use super::pack::Spread;
use super::vector::Vectors;
use super::{CANDIDATES, Kernels, Poly, vectorised};
use crate::field::{Q, Q_INVERSE};

/// For the methods of [`Avx2`].
macro_rules! proved {
    ($intrinsics:expr) => {
        // SAFETY: `self` proves the features. Each pointer is to a slice that has just been cut to
        // the length of the access, which may be unaligned.
        unsafe { $intrinsics }
    };
}

impl Kernels for Avx2 {
    #[inline(always)]
    fn candidates<const N: usize>(self, block: &Lane<N>, out: &mut [i32; CANDIDATES]) -> bool {
        proved!(candidates(block, out))
    }

    #[inline(always)]
    fn keep(self, values: &[u8; 16], flags: &[u8; 16], out: &mut [u8], filled: usize) -> usize {
        proved!(keep(values, flags, out, filled))
    }

    #[inline(always)]
    fn pack_fields<const BITS: usize>(self, fields: &Poly, out: &mut [u8]) {
        proved!(pack::<BITS>(fields, out));
    }

    fn unpack<const BITS: usize>(self, bytes: &[u8], b: i32, out: &mut Poly) {
        let bytes = &bytes[..32 * BITS];
        vectorised!(self, {
            for i in 0..31 {
                let fields = fields::<BITS, false>(self, &bytes[i * BITS..]);
                self.store(&mut out[8 * i..], self.subtract(self.splat(b), fields));
            }
            let fields = fields::<BITS, true>(self, bytes);
            self.store(&mut out[248..], self.subtract(self.splat(b), fields));
        });
    }
}

/// The first eight fields of `bytes`, or the last. Each part loads 16 bytes that hold its four.
#[inline(always)]
fn fields<const BITS: usize, const LAST: bool>(avx2: Avx2, bytes: &[u8]) -> __m256i {
    // Where the loads start, from the first byte of the fields. None passes the last of `bytes`.
    const fn starts(bits: usize, is_last: bool) -> [isize; 2] {
        let latest = bits as isize - 16;
        [
            if is_last && latest < 0 { latest } else { 0 },
            if is_last || latest > 0 { latest } else { 0 },
        ]
    }
    let first = if LAST { bytes.len() - BITS } else { 0 };
    let [low, high] =
        const { starts(BITS, LAST) }.map(|start| &bytes[first.wrapping_add_signed(start)..][..16]);
    let (order, shifts) = const {
        let [low, high] = starts(BITS, LAST);
        let low = Spread::<4>::new(BITS, (-8 * low) as usize);
        let high = Spread::<4>::new(BITS, (4 * BITS as isize - 8 * high) as usize);
        &([low.bytes, high.bytes], [low.shifts, high.shifts])
    };
    let order = avx2.load_bytes(order.as_flattened().as_flattened());
    proved!({
        let loaded = _mm256_loadu2_m128i(high.as_ptr().cast(), low.as_ptr().cast());
        let shifted = _mm256_srlv_epi32(
            _mm256_shuffle_epi8(loaded, order),
            avx2.load(shifts.as_flattened()),
        );
        _mm256_and_si256(shifted, avx2.splat((1 << BITS) - 1))
    })
}

/// Joins the fields in pairs, shifts each pair to its bit, and shuffles it to its byte.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn pack<const BITS: usize>(fields: &Poly, out: &mut [u8]) {
    // Up to 16 bits, eight fields fit one part. Wider ones must end each part on a byte.
    let (shifts, [even, odd]) = const {
        assert!(BITS <= 16 || (BITS <= 20 && BITS.is_multiple_of(2)));
        let (mut shifts, mut orders, mut i) = ([0u64; 4], [[0x80u8; 32]; 2], 0);
        while i < 32 {
            let (pair, byte) = (i / 8, i % 8);
            let bit = 2 * BITS * if BITS <= 16 { pair } else { pair % 2 };
            shifts[pair] = bit as u64 % 8;
            if bit / 8 + byte < 16 {
                orders[pair % 2][pair / 2 * 16 + bit / 8 + byte] = i as u8 % 16;
            }
            i += 1;
        }
        &(shifts, orders)
    };
    // Each store runs past its bytes, and the next one overwrites the excess.
    let mut bytes = [0u8; 32 * 20 + 16];
    for (i, eight) in fields.as_chunks::<8>().0.iter().enumerate() {
        // SAFETY: each load is of an array of 32 bytes, and each store to a slice of 16. Both may be unaligned.
        unsafe {
            let eight = _mm256_loadu_si256(eight.as_ptr().cast());
            let firsts = _mm256_blend_epi32::<0b1010_1010>(eight, _mm256_setzero_si256());
            let seconds = _mm256_sllv_epi64(
                _mm256_srli_epi64::<32>(eight),
                _mm256_set1_epi64x(BITS as i64),
            );
            let pairs = _mm256_sllv_epi64(
                _mm256_or_si256(firsts, seconds),
                _mm256_loadu_si256(shifts.as_ptr().cast()),
            );
            let place = |order: &[u8; 32]| {
                _mm256_shuffle_epi8(pairs, _mm256_loadu_si256(order.as_ptr().cast()))
            };
            let parts = opaque(_mm256_or_si256(place(even), place(odd)));
            let (low, high) = (
                _mm256_castsi256_si128(parts),
                _mm256_extracti128_si256::<1>(parts),
            );
            let mut store =
                |at: usize, part| _mm_storeu_si128(bytes[at..][..16].as_mut_ptr().cast(), part);
            if BITS <= 16 {
                store(i * BITS, _mm_or_si128(low, high));
            } else {
                store(i * BITS, low);
                store(i * BITS + BITS / 2, high);
            }
        }
    }
    out[..32 * BITS].copy_from_slice(&bytes[..32 * BITS]);
}

/// Reads the block straight from the interleaved state, three words at a time.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn candidates<const N: usize>(block: &Lane<N>, out: &mut [i32; CANDIDATES]) -> bool {
    // The parts hold words (0, 1) and (2, 1).
    #[rustfmt::skip]
    let order = _mm256_setr_epi8(
        0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1,
        12, 13, 14, -1, 15, 0, 1, -1, 2, 3, 4, -1, 5, 6, 7, -1,
    );
    let mut largest = _mm256_setzero_si256();
    for (i, out) in out.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        let word = |j: usize| opaque(_mm256_set1_epi64x(block.word(3 * i + j) as i64));
        let words = _mm256_blend_epi32::<0b0000_0011>(word(1), word(0));
        let words = opaque(_mm256_blend_epi32::<0b0011_0000>(words, word(2)));
        let eight = _mm256_and_si256(
            _mm256_shuffle_epi8(words, order),
            _mm256_set1_epi32(0x7f_ffff),
        );
        largest = _mm256_max_epi32(largest, eight);
        // SAFETY: `out` is 32 bytes, and the store may be unaligned.
        unsafe { _mm256_storeu_si256(out.as_mut_ptr().cast(), eight) };
    }
    _mm256_movemask_epi8(_mm256_cmpgt_epi32(largest, _mm256_set1_epi32(Q - 1))) == 0
}

#[inline]
#[target_feature(enable = "avx2,popcnt")]
pub(super) fn keep(
    values: &[u8; 16],
    flags: &[u8; 16],
    out: &mut [u8],
    mut filled: usize,
) -> usize {
    /// For each byte, the places of its set bits.
    static PLACES: [[u8; 8]; 256] = {
        let (mut places, mut i) = ([[0; 8]; 256], 0);
        while i < 256 * 8 {
            let (byte, bit) = (i / 8, i % 8);
            places[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
            i += 1;
        }
        places
    };
    let vector = |eight: &[u8; 8]| _mm_cvtsi64_si128(i64::from_le_bytes(*eight));
    for (values, flags) in values.as_chunks().0.iter().zip(flags.as_chunks().0) {
        let mask = _mm_movemask_epi8(vector(flags)) as u8;
        let kept = _mm_shuffle_epi8(vector(values), vector(&PLACES[usize::from(mask)]));
        out[filled..][..8].copy_from_slice(&_mm_cvtsi128_si64(kept).to_le_bytes());
        filled += mask.count_ones() as usize;
    }
    filled
}

/// Hides where a vector came from, so that the compiler keeps the cheap instructions that made it.
#[inline]
#[target_feature(enable = "avx2")]
fn opaque(mut x: __m256i) -> __m256i {
    // SAFETY: the template is a comment.
    unsafe { asm!("/* {0} */", inout(ymm_reg) x, options(pure, nomem, nostack, preserves_flags)) };
    x
}

impl Vectors for Avx2 {
    const COUNT: usize = 8;
    const PART: usize = 4;
    type Vector = __m256i;
    type Sums = [__m256i; 2];

    #[inline(always)]
    fn vectorised<T>(self, f: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn call<T>(f: impl FnOnce() -> T) -> T {
            f()
        }
        proved!(call(f))
    }

    #[inline(always)]
    fn load(self, from: &[i32]) -> __m256i {
        proved!(_mm256_loadu_si256(from[..8].as_ptr().cast()))
    }

    #[inline(always)]
    fn store(self, to: &mut [i32], x: __m256i) {
        proved!(_mm256_storeu_si256(to[..8].as_mut_ptr().cast(), x));
    }

    #[inline(always)]
    fn load_bytes(self, from: &[u8]) -> __m256i {
        proved!(_mm256_loadu_si256(from[..32].as_ptr().cast()))
    }

    #[inline(always)]
    fn store_bytes(self, to: &mut [u8], x: __m256i) {
        proved!(_mm256_storeu_si256(to[..32].as_mut_ptr().cast(), x));
    }

    #[inline(always)]
    fn splat(self, x: i32) -> __m256i {
        proved!(_mm256_set1_epi32(x))
    }

    #[inline(always)]
    fn add(self, x: __m256i, y: __m256i) -> __m256i {
        proved!(_mm256_add_epi32(x, y))
    }

    #[inline(always)]
    fn subtract(self, x: __m256i, y: __m256i) -> __m256i {
        proved!(_mm256_sub_epi32(x, y))
    }

    #[inline(always)]
    fn multiply(self, x: __m256i, y: __m256i) -> __m256i {
        proved!(_mm256_mullo_epi32(x, y))
    }

    #[inline(always)]
    fn multiply_high(self, x: __m256i, even: __m256i) -> __m256i {
        proved!(high_halves(products(x, even)))
    }

    #[inline(always)]
    fn shift_right(self, x: __m256i, bits: u32) -> __m256i {
        proved!(_mm256_srlv_epi32(x, self.splat(bits as i32)))
    }

    #[inline(always)]
    fn lift(self, x: __m256i, modulus: __m256i) -> __m256i {
        proved!(_mm256_min_epu32(x, self.add(x, modulus)))
    }

    #[inline(always)]
    fn narrow(self, [a, b, c, d]: [__m256i; 4]) -> __m256i {
        // Packing stays within 128 bits.
        let bytes = proved!(_mm256_packs_epi16(
            _mm256_packs_epi32(a, b),
            _mm256_packs_epi32(c, d)
        ));
        proved!(_mm256_permutevar8x32_epi32(
            bytes,
            self.load(&[0, 4, 1, 5, 2, 6, 3, 7])
        ))
    }

    #[inline(always)]
    fn no_sums(self) -> [__m256i; 2] {
        [self.splat(0); 2]
    }

    #[inline(always)]
    fn multiply_add(self, sums: [__m256i; 2], x: __m256i, y: __m256i) -> [__m256i; 2] {
        let [even, odd] = proved!(products(x, y));
        proved!([
            _mm256_add_epi64(sums[0], even),
            _mm256_add_epi64(sums[1], odd)
        ])
    }

    #[inline(always)]
    fn reduce(self, [even, odd]: [__m256i; 2]) -> __m256i {
        proved!(high_halves([clear_low_half(even), clear_low_half(odd)]))
    }

    #[inline(always)]
    fn zip(self, [x, y]: [__m256i; 2]) -> [__m256i; 2] {
        proved!([_mm256_unpacklo_epi32(x, y), _mm256_unpackhi_epi32(x, y)])
    }

    #[inline(always)]
    fn unzip(self, [x, y]: [__m256i; 2]) -> [__m256i; 2] {
        proved!({
            let (x, y) = (_mm256_castsi256_ps(x), _mm256_castsi256_ps(y));
            let even = _mm256_shuffle_ps::<0b10_00_10_00>(x, y);
            let odd = _mm256_shuffle_ps::<0b11_01_11_01>(x, y);
            [opaque(_mm256_castps_si256(even)), _mm256_castps_si256(odd)]
        })
    }

    #[inline(always)]
    fn swap_parts(self, [x, y]: [__m256i; 2]) -> [__m256i; 2] {
        proved!([
            _mm256_permute2x128_si256::<0x20>(x, y),
            _mm256_permute2x128_si256::<0x31>(x, y)
        ])
    }
}

/// The whole products of the even lanes, and those of the odd ones.
#[inline]
#[target_feature(enable = "avx2")]
fn products(x: __m256i, y: __m256i) -> [__m256i; 2] {
    let odd = |x| _mm256_castps_si256(_mm256_movehdup_ps(_mm256_castsi256_ps(x)));
    [multiply_wide(x, y), multiply_wide(odd(x), odd(y))]
}

/// Subtracts the multiple of q that has the same low 32 bits.
#[inline]
#[target_feature(enable = "avx2")]
fn clear_low_half(sums: __m256i) -> __m256i {
    let multiple = multiply_wide(sums, _mm256_set1_epi32(Q_INVERSE));
    _mm256_sub_epi64(sums, multiply_wide(multiple, _mm256_set1_epi32(Q)))
}

/// The compiler sees the intrinsic as a 64-bit product of extensions, and when it has moved those
/// apart it emits three multiplications.
#[inline]
#[target_feature(enable = "avx2")]
fn multiply_wide(x: __m256i, y: __m256i) -> __m256i {
    let product;
    // SAFETY: it touches only these registers.
    unsafe {
        asm!("vpmuldq {}, {}, {}", lateout(ymm_reg) product, in(ymm_reg) x, in(ymm_reg) y, options(pure, nomem, nostack, preserves_flags));
    }
    product
}

#[inline]
#[target_feature(enable = "avx2")]
fn high_halves([even, odd]: [__m256i; 2]) -> __m256i {
    _mm256_blend_epi32::<0b1010_1010>(_mm256_shuffle_epi32::<0b11_11_01_01>(even), odd)
}
