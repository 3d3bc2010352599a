//! The Montgomery ladder (RFC 7748, 5), with an exchange in each lane or one across eight.
//!
//! A step adds its two points, for which their order is of no account, and doubles one. So neither
//! ladder swaps: each picks the point to double.

use crate::arithmetic::field::{Factor, Field, Product};
use crate::arithmetic::lanes::{MAX_LANES, Multiply52, vectors};
use crate::arithmetic::radix51::settle_scaled;
use crate::arithmetic::residue::Residue;
use crate::fraction::Fraction;
use crate::scalar::Scalar;

const A24: u64 = 121_665;
const ZERO: Residue = Residue::small(0);
const ONE: Residue = Residue::small(1);

/// Each lane's scalar times its point.
#[inline(never)]
pub(crate) fn in_lanes<F: Field<N>, const N: usize>(
    field: F,
    scalars: &[Scalar; MAX_LANES],
    points: &[Residue; MAX_LANES],
) -> Fraction<F, N> {
    let swaps = scalars.map(Scalar::swaps);
    field.vectorised(
        #[inline(always)]
        || {
            let swaps = vectors!(field, for i in 0..4 => field.load(&swaps.map(|all| all[i])));
            let (mut x2, mut z2) = (field.constant(ONE), field.constant(ZERO));
            let (mut x3, mut z3) = (field.gather(points), field.constant(ONE));
            let x1 = field.factor(&x3);
            for t in (0..255).rev() {
                let swap = field.has_bit(swaps[t / 64], t % 64);
                let (a, b) = (field.sum(&x2, &z2), field.difference(&x2, &z2));
                let (c, d) = (field.sum(&x3, &z3), field.difference(&x3, &z3));
                let (da, cb) = (field.product(&d, &a), field.product(&c, &b));
                let aa = field.square(&Factor::select(field, swap, &c, &a));
                let bb = field.square(&Factor::select(field, swap, &d, &b));
                let gap_squared = field.square(&field.difference(&da, &cb));
                x3 = field.square(&field.sum(&da, &cb));
                let e = field.difference(&aa, &bb);
                z2 = field.product(&field.scale_and_add(&e, A24, &aa), &e);
                x2 = field.product(&field.factor(&aa), &field.factor(&bb));
                z3 = field.product(&field.factor(&gap_squared), &x1);
            }
            Fraction {
                numerator: field.factor(&x2),
                denominator: field.factor(&z2),
            }
        },
    )
}

/// One scalar times one point u, in all of eight lanes.
///
/// A step is two multiplications deep, not three, because the sum's coordinates are also kept times
/// u. The products by a24 ride in a carry. When the step doubles (x₂, z₂), the lanes hold:
///
/// | | 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 |
/// |---|---|---|---|---|---|---|---|---|
/// | `state` | x₂ | z₂ | x₃ | z₃ | u x₃ | u z₃ | | |
/// | `first` | A | B | C | D | u C | u D | (a24 + 1) A | a24 B |
/// | times | A | B | B | A | B | A | A | B |
/// | `second` | AA | E | CB + DA | CB - DA | u (CB + DA) | u (CB - DA) | AA + a24 E | BB |
/// | times lane | 7 | 6 | 2 | 5 | 2 | 5 | | |
///
/// To double (x₃, z₃), A and B change places with C and D, but for their products with u C and u D.
#[inline(never)]
pub(crate) fn spread<F: Multiply52>(field: F, scalar: Scalar, u: Residue) -> Fraction<F, 5> {
    let swaps = scalar.swaps();
    field.vectorised(
        #[inline(always)]
        || {
            let scales = field.load(&[1, 1, 1, 1, 1, 1, A24 + 1, A24]);
            let (odd, all) = (field.mask_of(0b1010_1010), field.mask_of(0xff));
            let (minus, paired) = (field.mask_of(0b0110_1010), field.mask_of(0b0111_1110));
            let mut state: Product<F, 5> = field.product(
                &field.factor(&field.gather(&[ONE, ZERO, u, ONE, u, ONE, ZERO, ZERO])),
                &field.factor(&field.gather(&[ONE, ONE, ONE, ONE, u, u, ONE, ONE])),
            );
            for t in (0..255).rev() {
                let swap = field.has_bit(field.splat(swaps[t / 64]), t % 64);
                macro_rules! lanes {
                    ($straight:expr, $swapped:expr) => {
                        field.select(swap, field.load(&$swapped), field.load(&$straight))
                    };
                }
                let xs = lanes!([0, 0, 2, 2, 4, 4, 0, 0], [2, 2, 0, 0, 4, 4, 2, 2]);
                let zs = field.xor(xs, field.splat(1));
                let first = combine(field, &state, [xs, zs], all, odd);
                let first = settle_scaled(field, first, scales);
                let by = lanes!([0, 1, 1, 0, 1, 0, 0, 1], [0, 1, 1, 0, 3, 2, 0, 1]);
                let products = field.product(&first, &first.permute(field, by));

                let left = lanes!([0, 0, 2, 2, 4, 4, 6, 1], [0, 0, 3, 3, 4, 4, 6, 1]);
                let right = field.xor(left, field.splat(1));
                let second = field.settle(combine(field, &products, [left, right], paired, minus));
                let by = field.load(&[7, 6, 2, 5, 2, 5, 6, 7]);
                state = field.product(&second, &second.permute(field, by));
            }
            let state = field.factor(&state);
            Fraction {
                numerator: state.permute(field, field.splat(0)),
                denominator: state.permute(field, field.splat(1)),
            }
        },
    )
}

/// The lanes `left` of `a`, plus or minus its lanes `right` where they are `paired`.
#[inline(always)]
fn combine<F: Field<5>>(
    field: F,
    a: &Product<F, 5>,
    [left, right]: [F::Vector; 2],
    paired: F::Mask,
    minus: F::Mask,
) -> [F::Vector; 5] {
    let (left, right) = (a.permute(field, left), a.permute(field, right));
    vectors!(field, for i in 0..5 => {
        let (left, right) = (left.0[i], right.0[i]);
        let term = field.select_public(minus, field.subtract(field.splat(F::BIAS[i]), right), right);
        field.select_public(paired, field.add(left, term), left)
    })
}
