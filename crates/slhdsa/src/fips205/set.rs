//! The parameters of §11, table 2.

use kemlane_hashtree::Winternitz;

/// The largest `n`.
pub(crate) const MAX_N: usize = 32;
/// The most chains in a one-time key.
pub(super) const MAX_CHAINS: usize = Set::FAST_256.wots.chains();
/// The largest `k`.
pub(super) const MAX_K: usize = Set::FAST_256.k;

/// The hash functions of §11.1 or of §11.2.
#[derive(Clone, Copy)]
pub(crate) enum Family {
    Shake,
    Sha2,
}

pub struct Set {
    pub(crate) family: Family,
    /// The bytes in a hash value.
    pub(crate) n: usize,
    /// The layers of the hypertree.
    pub(crate) d: u32,
    /// h′: the height of each of its trees.
    pub(crate) h_prime: usize,
    /// The height of a FORS tree.
    pub(crate) a: usize,
    /// The FORS trees in a key.
    pub(crate) k: usize,
    pub(crate) wots: Winternitz,
}

impl Set {
    pub(crate) const SMALL_128: Self = Self::new(16, 7, 9, 12, 14);
    pub(crate) const FAST_128: Self = Self::new(16, 22, 3, 6, 33);
    pub(crate) const SMALL_192: Self = Self::new(24, 7, 9, 14, 17);
    pub(crate) const FAST_192: Self = Self::new(24, 22, 3, 8, 33);
    pub(crate) const SMALL_256: Self = Self::new(32, 8, 8, 14, 22);
    pub(crate) const FAST_256: Self = Self::new(32, 17, 4, 9, 35);

    const fn new(n: usize, d: u32, h_prime: usize, a: usize, k: usize) -> Self {
        Self {
            family: Family::Shake,
            n,
            d,
            h_prime,
            a,
            k,
            wots: Winternitz::new(n, 4),
        }
    }

    /// Each tree's secret value and authentication path.
    pub(super) const fn fors_len(&self) -> usize {
        self.k * (1 + self.a) * self.n
    }

    pub(super) const fn wots_len(&self) -> usize {
        self.wots.chains() * self.n
    }

    /// A one-time signature and its authentication path.
    pub(super) const fn xmss_len(&self) -> usize {
        self.wots_len() + self.h_prime * self.n
    }

    /// R, the FORS signature, and an XMSS signature for each layer.
    pub(crate) const fn signature_len(&self) -> usize {
        self.n + self.fors_len() + self.d as usize * self.xmss_len()
    }
}
