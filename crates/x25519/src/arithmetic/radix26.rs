//! Ten limbs of 26 and 25 bits in turn, for a 32-bit multiplier. Products are carried, sums are not.
//!
//! Two odd limbs multiply to twice their column's weight, and 2²⁵⁵ is 19.
//!
//! LLVM sees `vpmuludq` as a 64-bit product of masked operands. If it can prove a mask idle, or move
//! it out of a loop, it drops it and then emits three multiplications. So every operand is pinned,
//! or hidden in memory, which leaves the registers to the ten columns. Every sum is pinned too, or
//! all hundred products would be made first, and spilled.

use core::hint::black_box;

use super::field::{Factor, Field, Product, p_times};
use super::lanes::{Multiply32, unrolled, vectors};

#[inline(always)]
const fn bits(limb: usize) -> usize {
    26 - (limb & 1)
}

/// What the last carries can add to a limb.
const SLACK: u64 = 1 << 18;

const fn limbs_up_to(multiple: u64) -> [u64; 10] {
    let (mut limbs, mut i) = ([0; 10], 0);
    while i < 10 {
        limbs[i] = (multiple << bits(i)) + SLACK;
        i += 1;
    }
    limbs
}

const PRODUCT_MAX: [u64; 10] = limbs_up_to(1);
const FACTOR_MAX: [u64; 10] = limbs_up_to(3);
const BIAS: [u64; 10] = p_times(2);

const _: () = {
    let [even, odd, ..] = FACTOR_MAX;
    assert!(19 * even < 1 << 32 && 38 * odd < 1 << 32);
    // Column 0 is the largest. A carry into it at most doubles it.
    let column = (1 + 4 * 19) * even * even + 5 * 38 * odd * odd;
    assert!(column < 1 << 63);
    // Column 9 has no term that wraps. Its carry reaches limb 1, and that of column 4 limb 5.
    let top = 10 * even * odd + (u64::MAX >> 26);
    assert!((19 * (top >> 25) + (1 << 26)) >> 26 <= SLACK);
    assert!(((u64::MAX >> 25) + (1 << 26)) >> 26 <= SLACK);
    let mut i = 0;
    while i < 10 {
        assert!(PRODUCT_MAX[i] <= BIAS[i] && PRODUCT_MAX[i] + BIAS[i] <= FACTOR_MAX[i]);
        i += 1;
    }
};

impl<L: Multiply32> Field<10> for L {
    const FACTOR_MAX: [u64; 10] = FACTOR_MAX;
    const PRODUCT_MAX: [u64; 10] = PRODUCT_MAX;
    const BIAS: [u64; 10] = BIAS;

    #[inline(always)]
    fn product(self, a: &Factor<L, 10>, b: &Factor<L, 10>) -> Product<L, 10> {
        self.large(
            #[inline(always)]
            || {
                let (Factor(a), Factor(b)) = (black_box(a), black_box(b));
                let nineteen = self.pin(self.splat(19));
                // Limbs 1 to 9, times 19.
                let wrapped = vectors!(self, for j in 0..9 => self.multiply(b[j + 1], nineteen));
                let wrapped = black_box(&wrapped);
                let mut columns = [self.splat(0); 10];
                unrolled!(for i in [1, 3, 5, 7, 9, 0, 2, 4, 6, 8] {
                    // So far, the even columns hold just the products of two odd limbs.
                    if i == 0 {
                        unrolled!(for k in [0, 2, 4, 6, 8] {
                            columns[k] = self.add(columns[k], columns[k]);
                        });
                    }
                    let x = self.pin(a[i]);
                    unrolled!(for j in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {
                        let y = if i + j < 10 {
                            b[j]
                        } else {
                            wrapped[(j + 9) % 10]
                        };
                        accumulate(self, &mut columns[(i + j) % 10], x, y);
                    });
                });
                carry(self, columns)
            },
        )
    }

    #[inline(always)]
    fn square(self, a: &Factor<L, 10>) -> Product<L, 10> {
        self.large(
            #[inline(always)]
            || {
                let Factor(a) = black_box(a);
                let by = [self.pin(self.splat(38)), self.pin(self.splat(19))];
                // Limbs 5 to 9: the odd ones times 38, and the even ones times 19.
                let wrapped = vectors!(self, for j in 0..5 => self.multiply(a[j + 5], by[j % 2]));
                let wrapped = black_box(&wrapped);
                let mut columns = [self.splat(0); 10];
                unrolled!(for i in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {
                    // The limb times 1, 2 and 4, where a term needs it.
                    let mut x = [self.pin(a[i]); 3];
                    if i < 9 {
                        x[1] = self.pin(self.add(x[0], x[0]));
                    }
                    if i == 1 || i == 3 {
                        x[2] = self.pin(self.add(x[1], x[1]));
                    }
                    unrolled!(for j in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {
                        if i <= j {
                            let doublings = usize::from(i != j) + (i & j & 1);
                            let (x, y) = match i + j < 10 {
                                true => (x[doublings], a[j]),
                                false => (x[doublings - (j & 1)], wrapped[j % 5]),
                            };
                            accumulate(self, &mut columns[(i + j) % 10], x, y);
                        }
                    });
                });
                carry(self, columns)
            },
        )
    }

    /// The columns are below 2⁴⁵, so all can carry at once.
    #[inline(always)]
    fn scale_and_add(self, a: &Factor<L, 10>, by: u64, b: &Product<L, 10>) -> Factor<L, 10> {
        let (by, mut columns) = (self.pin(self.splat(by)), b.0);
        unrolled!(for i in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {
            accumulate(self, &mut columns[i], self.pin(a.0[i]), by);
        });
        self.claim_factor(vectors!(self, for i in 0..10 => {
            let kept = self.low_bits(columns[i], bits(i));
            self.add(kept, overflow(self, &columns, (i + 9) % 10))
        }))
    }

    #[inline(always)]
    fn settle(self, limbs: [L::Vector; 10]) -> Factor<L, 10> {
        self.claim_factor(limbs)
    }

    #[inline(always)]
    fn split(self, limbs: [L::Vector; 5]) -> [L::Vector; 10] {
        vectors!(self, for i in 0..10 => match i % 2 {
            0 => self.low_bits(limbs[i / 2], 26),
            _ => self.shift_right(limbs[i / 2], 26),
        })
    }

    #[inline(always)]
    fn join(self, a: &Factor<L, 10>) -> [L::Vector; 5] {
        vectors!(self, for i in 0..5 => self.add(a.0[2 * i], self.shift_left(a.0[2 * i + 1], 26)))
    }
}

#[inline(always)]
fn accumulate<L: Multiply32>(lanes: L, sum: &mut L::Vector, x: L::Vector, y: L::Vector) {
    *sum = lanes.pin(lanes.add(*sum, lanes.multiply(x, y)));
}

/// What column `i` passes to the next.
#[inline(always)]
fn overflow<L: Multiply32>(lanes: L, columns: &[L::Vector; 10], i: usize) -> L::Vector {
    let excess = lanes.shift_right(columns[i], bits(i));
    match i {
        9 => lanes.times_19(excess),
        _ => excess,
    }
}

/// Two chains, side by side.
#[inline(always)]
fn carry<L: Multiply32>(lanes: L, mut columns: [L::Vector; 10]) -> Product<L, 10> {
    unrolled!(for i in [0, 4, 1, 5, 2, 6, 3, 7, 4, 8, 9, 0] {
        let next = (i + 1) % 10;
        columns[next] = lanes.add(columns[next], overflow(lanes, &columns, i));
        columns[i] = lanes.low_bits(columns[i], bits(i));
    });
    lanes.claim_product(columns)
}
