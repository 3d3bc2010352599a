//! Addition on edwards25519, in extended coordinates (RFC 8032, 5.1.4). It has no exceptions.

use super::field::{Factor, Field, Product};
use super::lanes::Lanes;
use super::residue::Residue;

/// The point (x / z, y / z), with t = x · y / z.
#[derive(Clone, Copy)]
pub(crate) struct Point<L: Lanes, const N: usize> {
    pub(crate) x: Product<L, N>,
    pub(crate) y: Product<L, N>,
    pub(crate) z: Product<L, N>,
    pub(crate) t: Product<L, N>,
}

/// The point (x, y) as (y + x) / 2, (y - x) / 2 and d · x · y. The halves spare doubling z.
pub(crate) struct Entry<L: Lanes, const N: usize> {
    pub(crate) sum: Factor<L, N>,
    pub(crate) difference: Factor<L, N>,
    pub(crate) dxy: Factor<L, N>,
}

impl<F: Field<N>, const N: usize> Point<F, N> {
    #[inline(always)]
    pub(crate) fn identity(field: F) -> Self {
        let x = field.constant(Residue::small(0));
        let y = field.constant(Residue::small(1));
        Self { x, y, z: y, t: x }
    }

    #[inline(always)]
    pub(crate) fn plus_entry(&self, field: F, entry: &Entry<F, N>) -> Self {
        let a = field.product(&field.difference(&self.y, &self.x), &entry.difference);
        let b = field.product(&field.sum(&self.y, &self.x), &entry.sum);
        let c = field.product(&field.factor(&self.t), &entry.dxy);
        Self::finish_sum(field, [&a, &b, &c, &self.z])
    }

    #[inline(always)]
    pub(crate) fn plus(&self, field: F, other: &Self, two_d: Residue) -> Self {
        let (p, q) = (self, other);
        let tt = field.product(&field.factor(&p.t), &field.factor(&q.t));
        let a = field.product(&field.difference(&p.y, &p.x), &field.difference(&q.y, &q.x));
        let b = field.product(&field.sum(&p.y, &p.x), &field.sum(&q.y, &q.x));
        let d = field.product(&field.sum(&p.z, &p.z), &field.factor(&q.z));
        let c = field.product(&field.factor(&tt), &field.factor(&field.constant(two_d)));
        Self::finish_sum(field, [&a, &b, &c, &d])
    }

    #[inline(always)]
    fn finish_sum(field: F, [a, b, c, d]: [&Product<F, N>; 4]) -> Self {
        let (e, h) = (field.difference(b, a), field.sum(b, a));
        let (f, g) = (field.difference(d, c), field.sum(d, c));
        Self {
            x: field.product(&e, &f),
            y: field.product(&g, &h),
            t: field.product(&e, &h),
            z: field.product(&g, &f),
        }
    }
}
