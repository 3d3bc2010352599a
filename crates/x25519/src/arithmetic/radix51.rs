//! Five limbs of 51 bits, for a 52-bit multiplier. Sums are carried, products are not.
//!
//! The high half of a product of limbs has twice the next column's weight, and 2²⁵⁵ is 19.

use super::field::{Factor, Field, Product, p_times};
use super::lanes::{Multiply52, unrolled, vectors};

const FACTOR_MAX: u64 = (1 << 52) - 1;
/// Limb 0 is the largest: one low half, and 19 times four low halves and five high ones.
const PRODUCT_MAX: u64 = (1 + 19 * (4 + 2 * 5)) * FACTOR_MAX;
const BIAS: [u64; 5] = p_times(1 << 10);

const _: () = {
    assert!(PRODUCT_MAX <= BIAS[0] && PRODUCT_MAX.checked_add(BIAS[1]).is_some());
    // So any limbs settle, even when scaled.
    assert!((1 << 51) + 19 * (((u64::MAX >> 51) + 1) << 17) <= FACTOR_MAX);
};

impl<L: Multiply52> Field<5> for L {
    const FACTOR_MAX: [u64; 5] = [FACTOR_MAX; 5];
    const PRODUCT_MAX: [u64; 5] = [PRODUCT_MAX; 5];
    const BIAS: [u64; 5] = BIAS;

    #[inline(always)]
    fn product(self, a: &Factor<L, 5>, b: &Factor<L, 5>) -> Product<L, 5> {
        self.large(
            #[inline(always)]
            || {
                let [mut low, mut high] = [[self.splat(0); 10]; 2];
                // The upper columns come first, since they have further to go.
                unrolled!(for i in [4, 3, 2, 1, 0] {
                    unrolled!(for j in [4, 3, 2, 1, 0] {
                        low[i + j] = self.add_low(low[i + j], a.0[i], b.0[j]);
                        high[i + j + 1] = self.add_high(high[i + j + 1], a.0[i], b.0[j]);
                    });
                });
                let columns = vectors!(self, for i in 0..10 => plus_twice(self, low[i], high[i]));
                fold(self, columns)
            },
        )
    }

    #[inline(always)]
    fn square(self, Factor(a): &Factor<L, 5>) -> Product<L, 5> {
        self.large(
            #[inline(always)]
            || {
                // The halves, by how many times each counts.
                let [mut once, mut twice, mut four_times] = [[self.splat(0); 10]; 3];
                unrolled!(for i in [4, 3, 2, 1, 0] {
                    unrolled!(for j in [4, 3, 2, 1, 0] {
                        let (low, high) = match i == j {
                            true => (&mut once, &mut twice),
                            false => (&mut twice, &mut four_times),
                        };
                        if i <= j {
                            low[i + j] = self.add_low(low[i + j], a[i], a[j]);
                            high[i + j + 1] = self.add_high(high[i + j + 1], a[i], a[j]);
                        }
                    });
                });
                let columns = vectors!(self, for i in 0..10 => {
                    plus_twice(self, once[i], plus_twice(self, twice[i], four_times[i]))
                });
                fold(self, columns)
            },
        )
    }

    #[inline(always)]
    fn scale_and_add(self, a: &Factor<L, 5>, by: u64, b: &Product<L, 5>) -> Factor<L, 5> {
        self.settle(vectors!(self, for i in 0..5 => {
            let high = self.add_high(self.splat(0), a.0[(i + 4) % 5], self.splat(by));
            let sum = self.add_low(b.0[i], a.0[i], self.splat(by));
            match i {
                0 => self.add_low(sum, high, self.splat(2 * 19)),
                _ => plus_twice(self, sum, high),
            }
        }))
    }

    #[inline(always)]
    fn settle(self, limbs: [L::Vector; 5]) -> Factor<L, 5> {
        self.claim_factor(vectors!(self, for i in 0..5 => {
            let excess = self.shift_right(limbs[(i + 4) % 5], 51);
            add_carry(self, i, self.low_bits(limbs[i], 51), excess)
        }))
    }

    #[inline(always)]
    fn split(self, limbs: [L::Vector; 5]) -> [L::Vector; 5] {
        limbs
    }

    #[inline(always)]
    fn join(self, a: &Factor<L, 5>) -> [L::Vector; 5] {
        a.0
    }
}

/// [`Field::settle`], which also multiplies each lane by its own `by < 2¹⁷`.
#[inline(always)]
pub(crate) fn settle_scaled<L: Multiply52>(
    lanes: L,
    limbs: [L::Vector; 5],
    by: L::Vector,
) -> Factor<L, 5> {
    let (zero, twice) = (lanes.splat(0), lanes.add(by, by));
    let kept = vectors!(lanes, for i in 0..5 => lanes.low_bits(limbs[i], 51));
    // ⌊limb · by / 2⁵¹⌋.
    let excess = vectors!(lanes, for i in 0..5 => {
        let of_top = lanes.add_low(zero, lanes.shift_right(limbs[i], 51), by);
        lanes.add_high(of_top, kept[i], twice)
    });
    lanes.claim_factor(vectors!(lanes, for i in 0..5 => {
        let low = lanes.low_bits(lanes.add_low(zero, kept[i], by), 51);
        add_carry(lanes, i, low, excess[(i + 4) % 5])
    }))
}

/// Adds to limb `i` the excess of the one before it, which is below 2⁴⁷.
#[inline(always)]
fn add_carry<L: Multiply52>(lanes: L, i: usize, limb: L::Vector, excess: L::Vector) -> L::Vector {
    match i {
        0 => lanes.add_low(limb, excess, lanes.splat(19)),
        _ => lanes.add(limb, excess),
    }
}

#[inline(always)]
fn plus_twice<L: Multiply52>(lanes: L, x: L::Vector, y: L::Vector) -> L::Vector {
    lanes.add(x, lanes.add(y, y))
}

#[inline(always)]
fn fold<L: Multiply52>(lanes: L, columns: [L::Vector; 10]) -> Product<L, 5> {
    let limbs = vectors!(lanes, for i in 0..5 => {
        lanes.add(columns[i], lanes.times_19(columns[i + 5]))
    });
    lanes.claim_product(limbs)
}
