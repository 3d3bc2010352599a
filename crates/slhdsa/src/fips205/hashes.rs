//! PRF, F, H and T (§11), which all hash PK.seed, an address and some values.

use kemlane_hashtree::{Address, Column, Function, Lanes, Message, Prefix, Scheme, Work, groups};
use kemlane_hashtree::{Sha256, Sha512, Shake256};

use crate::Backend;

/// The types of address (§4.2).
pub(super) const WOTS_HASH: u8 = 0;
pub(super) const WOTS_PK: u8 = 1;
const TREE: u8 = 2;
pub(super) const FORS_TREE: u8 = 3;
pub(super) const FORS_ROOTS: u8 = 4;
const WOTS_PRF: u8 = 5;
const FORS_PRF: u8 = 6;

/// One XOR turns the type of either kind of chain into that of its secret.
const TO_PRF: u8 = WOTS_HASH ^ WOTS_PRF;
const _: () = assert!(FORS_TREE ^ TO_PRF == FORS_PRF);

/// The address of a leaf, with another type.
pub(super) fn typed(leaf: Address, kind: u8) -> Address {
    Address { kind, ..leaf }
}

/// The nodes of the tree that holds `leaf`.
pub(super) fn tree_of(leaf: Address) -> Address {
    typed(Address { leaf: 0, ..leaf }, TREE)
}

/// One key's hashes: `F` makes PRF and F, and `H` makes H and T. A value has `LEN` bytes.
pub(super) struct Hashes<F: Layout, H: Layout, const LEN: usize> {
    pub(super) backend: Backend,
    pub(super) f: Tweaked<F, LEN>,
    pub(super) h: Tweaked<H, LEN>,
}

/// Evaluates `$body` with the [`Hashes`] of a set and a PK.seed.
macro_rules! with_hashes {
    ($backend:expr, $set:expr, $public_seed:expr, |$hashes:ident| $body:expr) => {{
        use kemlane_hashtree::{Sha256, Sha512, Shake256};
        use $crate::fips205::Family::{Sha2, Shake};
        macro_rules! with {
            ($f:ty, $h:ty, $n:literal) => {{
                let $hashes = &Hashes::<$f, $h, $n>::new($backend, $public_seed);
                $body
            }};
        }
        match ($set.family, $set.n) {
            (Shake, 16) => with!(Shake256, Shake256, 16),
            (Shake, 24) => with!(Shake256, Shake256, 24),
            (Shake, _) => with!(Shake256, Shake256, 32),
            (Sha2, 16) => with!(Sha256, Sha256, 16),
            (Sha2, 24) => with!(Sha256, Sha512, 24),
            (Sha2, _) => with!(Sha256, Sha512, 32),
        }
    }};
}
pub(super) use with_hashes;

impl<F: Layout, H: Layout, const LEN: usize> Hashes<F, H, LEN> {
    pub(super) fn new(backend: Backend, public_seed: &[u8]) -> Self {
        Self {
            backend,
            f: Tweaked::new(public_seed),
            h: Tweaked::new(public_seed),
        }
    }

    /// T on each `count` of `values`, into `keys`. Their addresses count on from the leaf `at`.
    #[inline(never)]
    pub(super) fn compress(&self, at: Address, count: usize, values: &[u8], keys: &mut [u8]) {
        let (hashes, tweaked) = (keys.len() / LEN, &self.h);
        let work = Compress {
            tweaked,
            at,
            count,
            values,
            keys,
        };
        H::run(self.backend, hashes, work);
    }
}

/// How a hash function's input starts.
pub(super) trait Layout: Function {
    /// SHA-2 pads PK.seed to a block, and compresses addresses to ADRSᶜ (§11.2).
    const IS_SHA2: bool;
    const ADDRESS_LEN: usize = if Self::IS_SHA2 { 22 } else { 32 };
}

impl Layout for Shake256 {
    const IS_SHA2: bool = false;
}

impl Layout for Sha256 {
    const IS_SHA2: bool = true;
}

impl Layout for Sha512 {
    const IS_SHA2: bool = true;
}

/// One hash function, keyed with PK.seed.
pub(super) struct Tweaked<F: Layout, const LEN: usize>(Prefix<F>);

impl<F: Layout, const LEN: usize> Tweaked<F, LEN> {
    const PREFIX_LEN: usize = if F::IS_SHA2 { F::BLOCK } else { LEN };
    /// An address ends with its type and three 32-bit words.
    const KIND_AT: usize = F::ADDRESS_LEN - 13;

    fn new(public_seed: &[u8]) -> Self {
        Self(Prefix::new(Self::PREFIX_LEN, &[(0, public_seed)]))
    }

    #[inline(always)]
    fn start<'a, L: Lanes<F, N>, const N: usize>(
        &self,
        (lanes, busy): (&'a mut L, u32),
        address: &Column<F, N>,
    ) -> Message<'a, F, L, N> {
        let mut message = Message::after(lanes, busy, &self.0, Self::PREFIX_LEN);
        message.append(address, F::ADDRESS_LEN);
        message
    }
}

impl<F: Layout, const LEN: usize> Scheme for Tweaked<F, LEN> {
    type Function = F;
    const LEN: usize = LEN;

    /// In 64-bit words, of which the last in ADRSᶜ ends with two zero bytes.
    #[inline(always)]
    fn aim<const N: usize>(addresses: &mut Column<F, N>, lane: usize, at: Address) {
        let [layer, leaf, major, minor] = [at.layer, at.leaf, at.major, at.minor].map(u64::from);
        let (tree, kind) = (at.tree, u64::from(at.kind));
        if F::IS_SHA2 {
            let middle = tree << 56 | kind << 48 | leaf << 16 | major >> 16;
            let words = [layer << 56 | tree >> 8, middle, major << 48 | minor << 16];
            addresses.load_big_endian(lane, &words);
        } else {
            let words = [layer << 32, tree, kind << 32 | leaf, major << 32 | minor];
            addresses.load_big_endian(lane, &words);
        }
    }

    /// PRF.
    #[inline(always)]
    fn secret<const N: usize>(
        &self,
        lanes: (&mut impl Lanes<F, N>, u32),
        address: &Column<F, N>,
        secret_seed: &[u8],
        value: &mut Column<F, N>,
    ) {
        let mut address = address.clone();
        address.xor_byte(Self::KIND_AT, TO_PRF);
        let mut message = self.start(lanes, &address);
        message.repeat(secret_seed);
        message.finish(value, LEN);
    }

    /// F.
    #[inline(always)]
    fn step<const N: usize>(
        &self,
        lanes: (&mut impl Lanes<F, N>, u32),
        address: &mut Column<F, N>,
        value: &mut Column<F, N>,
    ) {
        let mut message = self.start(lanes, address);
        message.append(value, LEN);
        message.finish(value, LEN);
        address.increment_byte(F::ADDRESS_LEN - 1);
    }

    /// H.
    #[inline(always)]
    fn parent<const N: usize>(
        &self,
        lanes: (&mut impl Lanes<F, N>, u32),
        address: &Column<F, N>,
        left: &mut Column<F, N>,
        right: &mut Column<F, N>,
    ) {
        let mut message = self.start(lanes, address);
        message.append(left, LEN);
        message.append(right, LEN);
        message.finish(left, LEN);
    }
}

/// T, with one key to a lane.
struct Compress<'a, F: Layout, const LEN: usize> {
    tweaked: &'a Tweaked<F, LEN>,
    at: Address,
    count: usize,
    values: &'a [u8],
    keys: &'a mut [u8],
}

impl<F: Layout, const LEN: usize> Work<F> for Compress<'_, F, LEN> {
    #[inline(always)]
    fn run<const N: usize>(self, lanes: &mut impl Lanes<F, N>) {
        let (mut value, mut address) = (Column::ZERO, Column::ZERO);
        for (keys, busy) in groups::<N>(self.keys.len() / LEN) {
            for (lane, key) in keys.clone().enumerate() {
                let leaf = self.at.leaf + key as u32;
                Tweaked::<F, LEN>::aim(&mut address, lane, Address { leaf, ..self.at });
            }
            let mut message = self.tweaked.start((&mut *lanes, busy), &address);
            for i in 0..self.count {
                for (lane, key) in keys.clone().enumerate() {
                    value.load(lane, &self.values[(key * self.count + i) * LEN..][..LEN]);
                }
                message.append(&value, LEN);
            }
            message.finish(&mut value, LEN);
            value.store_run(keys, LEN, self.keys);
        }
    }
}
