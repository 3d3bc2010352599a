//! F, H, PRF and PRF_keygen in lanes (RFC 8391 §5.1, SP 800-208 §5).

use kemlane_hashtree::{Address, Column, Function, Lanes, Message, Prefix, Scheme};

use super::{Domain, domain_len};
use crate::params::MAX_N;

const ADDRESS_LEN: usize = 32;
/// The last bytes of an address's step, and of its `keyAndMask`.
const STEP_AT: usize = 27;
const MASK_AT: usize = 31;

/// One hash function with `LEN` bytes of output, and what every PRF call starts with.
pub(super) struct Keyed<'a, F: Function, const LEN: usize> {
    public_seed: &'a [u8; LEN],
    prf: Prefix<F>,
}

impl<'a, F: Function, const LEN: usize> Keyed<'a, F, LEN> {
    const DOMAIN_LEN: usize = domain_len(LEN);

    pub(super) fn new(public_seed: &'a [u8]) -> Self {
        let domain = (Self::DOMAIN_LEN - 1, &[Domain::Prf as u8][..]);
        let parts = [domain, (Self::DOMAIN_LEN, public_seed)];
        Self {
            public_seed: public_seed.try_into().expect("a seed has n bytes"),
            prf: Prefix::new(Self::DOMAIN_LEN + LEN, &parts),
        }
    }

    #[inline(always)]
    fn start<L: Lanes<F, N>, const N: usize>(
        (lanes, busy): (&mut L, u32),
        domain: Domain,
    ) -> Message<'_, F, L, N> {
        let mut message = Message::new(lanes, busy);
        message.repeat(&domain.padded()[MAX_N - Self::DOMAIN_LEN..]);
        message
    }

    /// PRF(SEED, ADRS), with this `keyAndMask`.
    #[inline(always)]
    fn prf<const N: usize>(
        &self,
        (lanes, busy): (&mut impl Lanes<F, N>, u32),
        address: &Column<F, N>,
        key_and_mask: u8,
    ) -> Column<F, N> {
        let (mut address, mut out) = (address.clone(), Column::ZERO);
        address.xor_byte(MASK_AT, key_and_mask);
        let mut message = Message::after(lanes, busy, &self.prf, Self::DOMAIN_LEN + LEN);
        message.append(&address, ADDRESS_LEN);
        message.finish(&mut out, LEN);
        out
    }
}

impl<F: Function, const LEN: usize> Scheme for Keyed<'_, F, LEN> {
    type Function = F;
    const LEN: usize = LEN;

    /// §2.5, in 64-bit words.
    #[inline(always)]
    fn aim<const N: usize>(addresses: &mut Column<F, N>, lane: usize, at: Address) {
        let [layer, leaf, major, minor] = [at.layer, at.leaf, at.major, at.minor].map(u64::from);
        let words = [
            layer << 32 | at.tree >> 32,
            at.tree << 32 | u64::from(at.kind),
            leaf << 32 | major,
            minor << 32,
        ];
        addresses.load_big_endian(lane, &words);
    }

    /// SP 800-208 §7.2.1.
    #[inline(always)]
    fn secret<const N: usize>(
        &self,
        lanes: (&mut impl Lanes<F, N>, u32),
        address: &Column<F, N>,
        secret_seed: &[u8],
        value: &mut Column<F, N>,
    ) {
        let mut message = Self::start(lanes, Domain::PrfKeygen);
        message.repeat(secret_seed);
        message.repeat(self.public_seed);
        message.append(address, ADDRESS_LEN);
        message.finish(value, LEN);
    }

    /// Algorithm 2.
    #[inline(always)]
    fn step<const N: usize>(
        &self,
        (lanes, busy): (&mut impl Lanes<F, N>, u32),
        address: &mut Column<F, N>,
        value: &mut Column<F, N>,
    ) {
        let key = self.prf((lanes, busy), address, 0);
        value.xor(&self.prf((lanes, busy), address, 1), LEN);
        let mut message = Self::start((lanes, busy), Domain::F);
        message.append(&key, LEN);
        message.append(value, LEN);
        message.finish(value, LEN);
        address.increment_byte(STEP_AT);
    }

    /// Algorithm 7.
    #[inline(always)]
    fn parent<const N: usize>(
        &self,
        (lanes, busy): (&mut impl Lanes<F, N>, u32),
        address: &Column<F, N>,
        left: &mut Column<F, N>,
        right: &mut Column<F, N>,
    ) {
        let key = self.prf((lanes, busy), address, 0);
        left.xor(&self.prf((lanes, busy), address, 1), LEN);
        right.xor(&self.prf((lanes, busy), address, 2), LEN);
        let mut message = Self::start((lanes, busy), Domain::H);
        message.append(&key, LEN);
        message.append(left, LEN);
        message.append(right, LEN);
        message.finish(left, LEN);
    }
}
