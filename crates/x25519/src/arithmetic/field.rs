//! One element of the field in each lane, as `N` limbs of about `255 / N` bits.
//!
//! The curves' formulas alternate between multiplying and adding, so two bounds serve them all, and
//! each is a type: [`Factor`]s multiply to a [`Product`], and two of those add up to a factor. A
//! radix carries on whichever of the two ways it must.

use super::lanes::{Lanes, MAX_LANES, vectors};
use super::residue::Residue;

/// Limbs of at most [`Field::FACTOR_MAX`].
#[derive(Clone, Copy)]
pub(crate) struct Factor<L: Lanes, const N: usize>(pub(crate) [L::Vector; N]);

/// Limbs of at most [`Field::PRODUCT_MAX`].
#[derive(Clone, Copy)]
pub(crate) struct Product<L: Lanes, const N: usize>(pub(crate) [L::Vector; N]);

/// The bits between limb `i` of `N` and the next.
pub(crate) const fn width<const N: usize>(i: usize) -> usize {
    (255 * (i + 1)).div_ceil(N) - (255 * i).div_ceil(N)
}

/// The limbs of p, each multiplied by `by`.
pub(crate) const fn p_times<const N: usize>(by: u64) -> [u64; N] {
    let (mut limbs, mut i) = ([0; N], 0);
    while i < N {
        limbs[i] = by * ((1 << width::<N>(i)) - if i == 0 { 19 } else { 1 });
        i += 1;
    }
    limbs
}

pub(crate) trait Field<const N: usize>: Lanes {
    const FACTOR_MAX: [u64; N];
    const PRODUCT_MAX: [u64; N];
    /// A multiple of p, no limb of which is below a product's.
    const BIAS: [u64; N];

    fn product(self, a: &Factor<Self, N>, b: &Factor<Self, N>) -> Product<Self, N>;
    fn square(self, a: &Factor<Self, N>) -> Product<Self, N>;
    /// `a · by + b`, for `by < 2¹⁷`.
    fn scale_and_add(self, a: &Factor<Self, N>, by: u64, b: &Product<Self, N>) -> Factor<Self, N>;
    /// Takes limbs of at most `PRODUCT_MAX + BIAS`.
    fn settle(self, limbs: [Self::Vector; N]) -> Factor<Self, N>;
    /// From radix 2⁵¹. Limbs below 2⁵¹ make a product, and limbs below 2⁵² a factor.
    fn split(self, limbs: [Self::Vector; 5]) -> [Self::Vector; N];
    /// To radix 2⁵¹, with limbs below 2⁵⁴.
    fn join(self, a: &Factor<Self, N>) -> [Self::Vector; 5];

    #[inline(always)]
    fn claim_factor(self, limbs: [Self::Vector; N]) -> Factor<Self, N> {
        for (limb, bound) in limbs.iter().zip(&Self::FACTOR_MAX) {
            self.claim_at_most(*limb, *bound);
        }
        Factor(limbs)
    }

    #[inline(always)]
    fn claim_product(self, limbs: [Self::Vector; N]) -> Product<Self, N> {
        for (limb, bound) in limbs.iter().zip(&Self::PRODUCT_MAX) {
            self.claim_at_most(*limb, *bound);
        }
        Product(limbs)
    }

    #[inline(always)]
    fn factor(self, a: &Product<Self, N>) -> Factor<Self, N> {
        self.settle(a.0)
    }

    #[inline(always)]
    fn sum(self, a: &Product<Self, N>, b: &Product<Self, N>) -> Factor<Self, N> {
        self.settle(vectors!(self, for i in 0..N => self.add(a.0[i], b.0[i])))
    }

    #[inline(always)]
    fn difference(self, a: &Product<Self, N>, b: &Product<Self, N>) -> Factor<Self, N> {
        self.settle(vectors!(self, for i in 0..N => {
            self.subtract(self.add(a.0[i], self.splat(Self::BIAS[i])), b.0[i])
        }))
    }

    /// Compiled once, for the code outside the inner loops.
    #[inline(never)]
    fn times(self, a: &Factor<Self, N>, b: &Factor<Self, N>) -> Factor<Self, N> {
        self.vectorised(
            #[inline(always)]
            || self.factor(&self.product(a, b)),
        )
    }

    /// The same in every lane. Its limbs are below 2⁵¹.
    #[inline(always)]
    fn constant(self, value: Residue) -> Product<Self, N> {
        self.claim_product(self.split(vectors!(self, for i in 0..5 => self.splat(value.0[i]))))
    }

    /// One to a lane. Their limbs are below 2⁵¹.
    #[inline(always)]
    fn gather(self, values: &[Residue; MAX_LANES]) -> Product<Self, N> {
        let limbs = vectors!(self, for i in 0..5 => self.load(&values.map(|value| value.0[i])));
        self.claim_product(self.split(limbs))
    }

    #[inline(always)]
    fn residues(self, a: &Factor<Self, N>) -> [Residue; MAX_LANES] {
        let mut residues = [Residue::small(0); MAX_LANES];
        for (i, limb) in self.join(a).into_iter().enumerate() {
            for (residue, value) in residues.iter_mut().zip(self.store(limb)) {
                residue.0[i] = value;
            }
        }
        residues
    }
}

impl<L: Lanes, const N: usize> Factor<L, N> {
    #[inline(always)]
    pub(crate) fn select(lanes: L, mask: L::Mask, yes: &Self, no: &Self) -> Self {
        Self(vectors!(lanes, for i in 0..N => lanes.select(mask, yes.0[i], no.0[i])))
    }

    #[inline(always)]
    pub(crate) fn permute(&self, lanes: L, index: L::Vector) -> Self {
        Self(vectors!(lanes, for i in 0..N => lanes.permute(self.0[i], index)))
    }
}

impl<L: Lanes, const N: usize> Product<L, N> {
    #[inline(always)]
    pub(crate) fn permute(&self, lanes: L, index: L::Vector) -> Self {
        Self(Factor::<L, N>(self.0).permute(lanes, index).0)
    }
}
