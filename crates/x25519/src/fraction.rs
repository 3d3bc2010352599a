//! Many divisions for the price of one inversion, by Montgomery's trick.

use crate::arithmetic::field::{Factor, Field};
use crate::arithmetic::lanes::{Lanes, MAX_LANES};
use crate::arithmetic::residue::Residue;

/// A u-coordinate in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Fraction<L: Lanes, const N: usize> {
    pub(crate) numerator: Factor<L, N>,
    pub(crate) denominator: Factor<L, N>,
}

/// Leaves each quotient in its numerator, in the first `used` lanes: a power of two.
/// A division by zero gives zero, as in RFC 7748.
#[inline(always)]
pub(crate) fn divide<F: Field<N>, const N: usize>(
    field: F,
    fractions: &mut [Fraction<F, N>],
    used: usize,
) {
    for fraction in fractions.iter_mut() {
        avoid_zero(field, fraction, used);
    }
    let Some((first, rest)) = fractions.split_first_mut() else {
        return;
    };
    let mut so_far = first.denominator;
    for fraction in rest.iter_mut() {
        fraction.numerator = field.times(&fraction.numerator, &so_far);
        so_far = field.times(&so_far, &fraction.denominator);
    }
    let mut inverse = invert_lanes(field, so_far, used);
    for fraction in rest.iter_mut().rev() {
        fraction.numerator = field.times(&fraction.numerator, &inverse);
        inverse = field.times(&inverse, &fraction.denominator);
    }
    first.numerator = field.times(&first.numerator, &inverse);
}

/// Turns x / 0 into 0 / 1. A point of low order has that denominator, which would zero them all.
#[inline(always)]
fn avoid_zero<F: Field<N>, const N: usize>(field: F, fraction: &mut Fraction<F, N>, used: usize) {
    let (denominators, mut flags) = (field.residues(&fraction.denominator), [0; MAX_LANES]);
    for (flag, denominator) in flags.iter_mut().zip(&denominators[..used]) {
        *flag = denominator.is_zero();
    }
    let is_zero = field.has_bit(field.load(&flags), 0);
    for (part, value) in [(&mut fraction.numerator, 0), (&mut fraction.denominator, 1)] {
        let value = field.factor(&field.constant(Residue::small(value)));
        *part = Factor::select(field, is_zero, &value, part);
    }
}

/// Each lane's inverse is the product of the other lanes, over that of them all.
#[inline(always)]
fn invert_lanes<F: Field<N>, const N: usize>(
    field: F,
    mut all: Factor<F, N>,
    used: usize,
) -> Factor<F, N> {
    let mut others = field.factor(&field.constant(Residue::small(1)));
    for level in 0..used.ilog2() {
        let partner = all.permute(field, field.partners(1 << level));
        (all, others) = (field.times(&all, &partner), field.times(&others, &partner));
    }
    let inverse = field.constant(field.residues(&all)[0].inverse());
    field.times(&others, &field.factor(&inverse))
}
