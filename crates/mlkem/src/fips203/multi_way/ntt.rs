//! The transforms and products. A butterfly joins two whole vectors, so the NTT has no shuffle.
//!
//! Each layer joins the coefficients whose indices differ in one bit. A block of 8 vectors stays in
//! registers for 3 + 2 + 2 layers on AVX2, and a block of 16 for 4 + 3 on AVX-512. The arithmetic
//! is that of `kernels::constants`, and has the ranges of the [`Kernels`](crate::kernels::Kernels).

use kemlane_cpu::Secret;

use super::Wide;
use super::transpose::pairs;
use super::vector::{Vector, Ways};
use crate::field::{Factor, INVERSE_OF_128, Q, Q_INVERSE, R, bit_rev7, centred, table, zeta_to};
use crate::kernels::Poly;

/// A [`Factor`] with each half doubled, since a 32-bit broadcast is only a load.
pub(super) type Twiddle = [[i16; 2]; 2];

pub(super) const fn twiddle(constant: i32) -> Twiddle {
    let Factor { scaled, companion } = Factor::new(constant);
    [[scaled; 2], [companion; 2]]
}

/// Algorithm 9's zetas.
static FORWARD: [Twiddle; 128] = table![|i| twiddle(zeta_to(bit_rev7(i))); 128];
/// Algorithm 11's gammas.
static GAMMAS: [Twiddle; 128] = table![|i| twiddle(zeta_to(2 * bit_rev7(i) + 1)); 128];
/// The layer that joins pairs `p` and `p + distance` uses entry `distance + p % distance`.
static INVERSE: [Twiddle; 128] = table![|i| {
    let bit = (i | 1).ilog2();
    twiddle(zeta_to(-(((i % (1 << bit)) << (7 - bit)) as i32)))
}; 128];
/// The inverse's last factor, ζ⁻ᵖ R / 128.
static SCALES: [Twiddle; 128] =
    table![|p| twiddle(zeta_to(-(p as i32)) * centred(INVERSE_OF_128 * R) as i32); 128];

/// NTT. With `NOISE`, `|f| ≤ 3`.
pub(super) fn forward<B: Ways, const NOISE: bool>(b: B, f: &mut Wide<B>) {
    vectorised!(b, {
        let sixteen = B::WAYS == 32;
        for n in 0..Block::<B>::COUNT {
            let mut block = Block::load(b, f, if sixteen { 4 } else { 5 }, n);
            match NOISE {
                true => block.first_layers_of_noise(),
                false => block.forward::<2>(7),
            }
            match sixteen {
                true => block.forward::<2>(5),
                false => block.forward::<1>(5),
            }
            block.store(f);
        }
        for n in 0..if sixteen { 0 } else { Block::<B>::COUNT } {
            let mut block = Block::load(b, f, 2, n);
            block.forward::<2>(4);
            block.store(f);
        }
        for n in 0..Block::<B>::COUNT {
            let mut block = Block::load(b, f, 0, n);
            match sixteen {
                true => block.forward::<3>(3),
                false => block.forward::<2>(2),
            }
            block.store(f);
        }
    });
}

/// NTT⁻¹ times R.
pub(super) fn inverse<B: Ways>(b: B, f: &mut Wide<B>) {
    vectorised!(b, {
        let sixteen = B::WAYS == 32;
        for n in 0..Block::<B>::COUNT {
            let mut block = Block::load(b, f, if sixteen { 0 } else { 1 }, n);
            block.inverse::<3>(1);
            block.store(f);
        }
        for n in 0..if sixteen { 0 } else { Block::<B>::COUNT } {
            let mut block = Block::load(b, f, 3, n);
            block.inverse::<2>(4);
            block.store(f);
        }
        for n in 0..Block::<B>::COUNT {
            let mut block = Block::load(b, f, if sixteen { 4 } else { 5 }, n);
            match sixteen {
                true => block.inverse::<4>(4),
                false => block.inverse::<2>(6),
            }
            unrolled!(j < min(16, Block::<B>::LEN), {
                block.v[j] = times(b, block.v[j], &SCALES[block.index(j) / 2]);
            });
            block.store(f);
        }
    });
}

/// Coefficients in registers, `2^low` apart.
struct Block<B: Ways> {
    b: B,
    v: [B::Vector; 16],
    first: usize,
    low: usize,
}

impl<B: Ways> Block<B> {
    /// Half the registers.
    const LEN: usize = B::WAYS / 2;
    const COUNT: usize = 256 / Self::LEN;

    #[inline(always)]
    fn load(b: B, f: &Wide<B>, low: usize, n: usize) -> Self {
        let first = ((n >> low << low) * Self::LEN + n % (1 << low)) % 256;
        let v = [b.splat(0); 16];
        let mut block = Self { b, v, first, low };
        unrolled!(
            j < min(16, Self::LEN),
            block.v[j] = b.load(&f[block.index(j)])
        );
        block
    }

    #[inline(always)]
    fn store(&self, f: &mut Wide<B>) {
        unrolled!(j < min(16, Self::LEN), f[self.index(j)] = self.v[j].row());
    }

    #[inline(always)]
    fn index(&self, j: usize) -> usize {
        self.first | j << self.low
    }

    /// The two registers of butterfly `n` in the layer on `bit`.
    #[inline(always)]
    fn operands(&self, bit: usize, n: usize) -> (usize, usize) {
        let distance = 1 << (bit - self.low);
        let j = n + n / distance * distance;
        (j, j + distance)
    }

    #[inline(always)]
    fn butterfly(&mut self, (j, k): (usize, usize), product: B::Vector) {
        (self.v[j], self.v[k]) = (self.v[j] + product, self.v[j] - product);
    }

    /// The layers from bit `top` down.
    #[inline(always)]
    fn forward<const LAYERS: usize>(&mut self, top: usize) {
        unrolled!(layer < min(4, LAYERS), {
            let bit = top - layer;
            unrolled!(n < min(8, Self::LEN / 2), {
                let (j, k) = self.operands(bit, n);
                let first = (256 + self.first) >> (bit + 1);
                let zeta = &FORWARD[first + (j << self.low >> (bit + 1))];
                self.butterfly((j, k), times(self.b, self.v[k], zeta).opaque());
            });
        });
    }

    /// The layers on bits 7 and 6, multiplied out.
    #[inline(always)]
    fn first_layers_of_noise(&mut self) {
        const Z: [i16; 4] = table![|i| centred(zeta_to(bit_rev7(i))); 4];
        let mut z = [self.b.splat(0); 4];
        unrolled!(i < 4, z[i] = self.b.splat(Z[i]).opaque());
        let quarter = Self::LEN / 4;
        unrolled!(a < min(4, quarter), {
            let [b, c, d] = [a + quarter, a + 2 * quarter, a + 3 * quarter];
            let v = self.v;
            self.butterfly((a, c), v[c].mul_low(z[1]));
            self.butterfly((a, b), v[b].mul_low(z[2]) + v[d].mul_low(z[3]));
            self.butterfly((c, d), v[b].mul_low(z[3]) + v[d].mul_low(z[2]));
        });
    }

    /// The layers from bit `bottom` up.
    #[inline(always)]
    fn inverse<const LAYERS: usize>(&mut self, bottom: usize) {
        unrolled!(layer < min(4, LAYERS), {
            let bit = bottom + layer;
            unrolled!(n < min(8, Self::LEN / 2), {
                let ((j, k), distance) = (self.operands(bit, n), 1 << (bit - 1));
                let (x, offset) = (self.v[k], self.index(j) / 2 % distance);
                let product = match (bit, offset) {
                    (1, _) => x,
                    // The twiddle is 1 in every element, as it never is within one polynomial.
                    (2 | 3, 0) => shrink(self.b, x),
                    _ => times(self.b, x, &INVERSE[distance + offset]),
                };
                self.butterfly((j, k), product.opaque());
            });
        });
    }
}

/// For each of four pairs `(b₀, b₁)`: `(b₀, γb₁)` and `(b₁, b₀)`, each as the halves of a zip.
pub(super) type Twisted<B> = [[[<B as Ways>::Row; 2]; 2]; 4];

/// `f[i] ← Σⱼ entry(key, i, j) × f[j] / R`, for `i < rows()` and `j < K`.
///
/// There is a key for each way, whose entries are transposed as they are used, or else one for
/// all, whose entries are broadcast. `rows` is a closure so that it stays a constant.
pub(super) fn multiply<B: Ways, T, const K: usize>(
    b: B,
    (keys, rows): (&[T], impl Fn() -> usize),
    entry: impl Fn(&T, usize, usize) -> &Poly,
    f: &mut [Secret<Wide<B>>],
    twisted: &mut [Twisted<B>; K],
) {
    match keys {
        [key] => vectorised!(b, {
            multiply_by(
                b,
                (f, rows()),
                twisted,
                #[inline(always)]
                |i, j, (block, _)| {
                    let (mut v, pairs) = ([b.splat(0); 4], entry(key, i, j).as_chunks().0);
                    unrolled!(p < 4, v[p] = b.splat_pair(pairs[4 * block + p]).opaque());
                    v
                },
            );
        }),
        _ => vectorised!(b, {
            let keys = &keys[..B::WAYS];
            multiply_by(
                b,
                (f, rows()),
                twisted,
                #[inline(always)]
                |i, j, at| pairs(b, at, |way| entry(&keys[way], i, j)),
            );
        }),
    }
}

/// Takes eight coefficients at a time through every row, so that `f` is read and twisted once.
#[inline(always)]
fn multiply_by<B: Ways, const K: usize>(
    b: B,
    (f, rows): (&mut [Secret<Wide<B>>], usize),
    twisted: &mut [Twisted<B>; K],
    pairs: impl Fn(usize, usize, (usize, usize)) -> [B::Vector; 4],
) {
    for block in 0..32 {
        for (f, twisted) in f[..K].iter().zip(&mut *twisted) {
            unrolled!(p < 4, {
                let pair = 4 * block + p;
                let (b0, b1) = (b.load(&f[2 * pair]), b.load(&f[2 * pair + 1]));
                let (first, second) = (b0.zip::<16>(times(b, b1, &GAMMAS[pair])), b1.zip::<16>(b0));
                unrolled!(half < 2, {
                    twisted[p][half] = [first[half].row(), second[half].row()];
                });
            });
        }
        for (i, out) in f[..rows.min(K)].iter_mut().enumerate() {
            multiply_row(b, (i, block), &pairs, twisted, out);
        }
        // Apart from the loop, so that `entry` does not choose its source at each load.
        if rows > K {
            multiply_row(b, (K, block), &pairs, twisted, &mut f[K]);
        }
    }
}

#[inline(always)]
fn multiply_row<B: Ways, const K: usize>(
    b: B,
    (i, block): (usize, usize),
    pairs: &impl Fn(usize, usize, (usize, usize)) -> [B::Vector; 4],
    twisted: &[Twisted<B>; K],
    out: &mut Wide<B>,
) {
    let mut reduced = [[b.splat(0); 2]; 4];
    unrolled!(half < 2, {
        let mut sums = [[b.splat(0); 2]; 4];
        unrolled!(j < min(4, K), {
            let a = pairs(i, j, (block, half));
            for p in 0..4 {
                let [first, second] = &twisted[j][p][half];
                sums[p][0] = sums[p][0].add_32(a[p].dot_pairs(b.load(first)));
                sums[p][1] = sums[p][1].add_32(a[p].dot_pairs(b.load(second)));
            }
        });
        unrolled!(p < 4, reduced[p][half] = montgomery_reduce(b, sums[p]));
    });
    unrolled!(p < 4, {
        let [c0, c1] = reduced[p][0].zip::<64>(reduced[p][1]);
        (out[8 * block + 2 * p], out[8 * block + 2 * p + 1]) = (c0.row(), c1.row());
    });
}

/// In each part, the four 32-bit elements of `x` and then those of `y`, divided by R.
#[inline(always)]
fn montgomery_reduce<B: Ways>(b: B, [x, y]: [B::Vector; 2]) -> B::Vector {
    let low_then_high = b.gather(|_| &[0u8, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15]);
    let [low, high] = x.look_up(low_then_high).zip::<64>(y.look_up(low_then_high));
    let quotient = low.mul_low(b.splat(Q_INVERSE).opaque());
    high - quotient.mul_high(b.splat(Q).opaque())
}

/// [`Factor::times`].
#[inline(always)]
pub(super) fn times<B: Ways>(b: B, x: B::Vector, [scaled, companion]: &Twiddle) -> B::Vector {
    let quotient = x.mul_low(b.splat_pair(*companion).opaque());
    x.mul_high(b.splat_pair(*scaled).opaque()) - quotient.mul_high(b.splat(Q).opaque())
}

/// `x` mod q in two multiplies. 10 ≈ 2¹⁵ / q, so the result is within `|x| / 62 + (q + 1) / 2`,
/// which is below q and below the bound of a product.
#[inline(always)]
pub(super) fn shrink<B: Ways>(b: B, x: B::Vector) -> B::Vector {
    x - x.mul_rounded(b.splat(10)).mul_low(b.splat(Q).opaque())
}
