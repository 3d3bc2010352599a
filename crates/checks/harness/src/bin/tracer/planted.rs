//! Leaks made on purpose, in AVX-512 code.

use std::arch::x86_64::*;
use std::hint::black_box;

use anyhow::{Result, ensure};
use kemlane_harness::taint::{self, SecretRng};
use rand_core::TryRng;

/// Takes the harness's kinds too.
pub(crate) fn leak(kind: &str, rng: &mut SecretRng) -> Result<()> {
    let leak = match kind {
        "vector_branch" => vector_branch,
        "vector_index" => vector_index,
        "gather" => gather,
        "masked_store" => masked_store,
        _ => return taint::leak(kind, rng),
    };
    ensure!(is_x86_feature_detected!("avx512bw"), "this needs AVX-512");
    let mut secret = [0; 64];
    rng.try_fill_bytes(&mut secret)?;
    // SAFETY: the CPU has the feature, and any 64 bytes are a vector.
    unsafe { leak(&std::mem::transmute::<[u8; 64], __m512i>(secret)) };
    Ok(())
}

/// Branches on a comparison of lanes, as a hasty check of a bound would.
#[inline(never)]
#[target_feature(enable = "avx512bw")]
fn vector_branch(secret: &__m512i) {
    for byte in 0..=255u8 {
        if _mm512_cmpeq_epi8_mask(*secret, _mm512_set1_epi8(byte as i8)) != 0 {
            black_box(byte);
        }
    }
}

/// Loads a vector from a table, as rejection sampling does.
#[inline(never)]
#[target_feature(enable = "avx512bw")]
fn vector_index(secret: &__m512i) {
    let table = black_box([_mm512_setzero_si512(); 256]);
    black_box(table[usize::from(_mm512_movepi8_mask(*secret) as u8)]);
}

/// The secret never reaches a general register.
#[inline(never)]
#[target_feature(enable = "avx512bw")]
fn gather(secret: &__m512i) {
    let table = black_box([0; 256]);
    // In the last lane alone, so that the whole vector must be traced.
    let indices = _mm512_maskz_srli_epi32::<24>(1 << 15, *secret);
    // SAFETY: every index is below 256.
    black_box(unsafe { _mm512_i32gather_epi32::<4>(indices, table.as_ptr()) });
}

/// The address is public, but not which bytes are written.
#[inline(never)]
#[target_feature(enable = "avx512bw")]
fn masked_store(secret: &__m512i) {
    let mut out = [0; 64];
    let out = black_box(&mut out);
    // SAFETY: there is room for a vector.
    unsafe { _mm512_mask_storeu_epi8(out.as_mut_ptr(), _mm512_movepi8_mask(*secret), *secret) };
    black_box(out);
}
