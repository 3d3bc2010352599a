//! Into the format and out of it. Part `p` of a vector holds instances `8p..8p + 8`, so the loads
//! and stores do all the moving between parts.

use super::vector::{Vector, Ways};
use crate::kernels::Poly;

/// Row `i` gets 16-bit word `i` of each instance's `bytes`.
pub(super) fn read<'a, B: Ways>(b: B, rows: &mut [B::Row], bytes: impl Fn(usize) -> &'a [u8]) {
    let mut sources: [&[[u8; 16]]; 32] = [&[]; 32];
    let blocks = rows.as_chunks_mut::<8>().0;
    for (way, source) in sources[..B::WAYS].iter_mut().enumerate() {
        *source = &bytes(way).as_chunks().0[..blocks.len()];
    }
    read_blocks(b, blocks, &sources);
}

fn read_blocks<B: Ways>(b: B, blocks: &mut [[B::Row; 8]], sources: &[&[[u8; 16]]; 32]) {
    vectorised!(b, {
        for (i, rows) in blocks.iter_mut().enumerate() {
            let mut v = [b.splat(0); 8];
            unrolled!(j < 8, v[j] = b.gather(|part| &sources[8 * part + j][i]));
            v = transpose::<_, 16, 8>(v);
            unrolled!(j < 8, rows[j] = v[j].row());
        }
    });
}

/// Undoes [`read`], from byte `at` of each output. There may be fewer outputs than ways.
pub(super) fn write<B: Ways>(b: B, rows: &[B::Row], outputs: &mut [&mut [u8]], at: usize) {
    vectorised!(b, {
        for (i, rows) in rows.as_chunks::<8>().0.iter().enumerate() {
            let mut v = [b.splat(0); 8];
            unrolled!(j < 8, v[j] = b.load(&rows[j]));
            v = transpose::<_, 16, 8>(v);
            let range = at + 16 * i..at + 16 * i + 16;
            unrolled!(part < min(4, B::WAYS / 8), {
                unrolled!(j < 8, {
                    if let Some(out) = outputs.get_mut(8 * part + j) {
                        out[range.clone()].copy_from_slice(&v[j].part(part));
                    }
                });
            });
        }
    });
}

/// Pairs `4 × block..4 × block + 4` of each instance's polynomial, in the order of the given
/// `half` of a 16-bit [`Vector::zip`]. Products take pairs, which saves a round of shuffles.
#[inline(always)]
pub(super) fn pairs<'a, B: Ways>(
    b: B,
    (block, half): (usize, usize),
    poly: impl Fn(usize) -> &'a Poly,
) -> [B::Vector; 4] {
    let mut v = [b.splat(0); 4];
    unrolled!(j < 4, {
        v[j] = b.gather(
            #[inline(always)]
            |part| &poly(8 * part + 4 * half + j)[8 * block..],
        );
    });
    transpose::<_, 32, 4>(v)
}

/// Transposes N × N elements in each part, by log₂ N perfect shuffles.
#[inline(always)]
fn transpose<V: Vector, const BITS: usize, const N: usize>(mut v: [V; N]) -> [V; N] {
    unrolled!(round < min(4, N.ilog2() as usize), {
        let old = v;
        unrolled!(j < min(4, N / 2), {
            [v[2 * j], v[2 * j + 1]] = old[j].zip::<BITS>(old[j + N / 2]);
        });
    });
    v
}
