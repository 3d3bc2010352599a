//! WOTS+: from a digest to a place on each chain (RFC 8391 §3.1, FIPS 205 §5).

use core::mem;

use crate::Walk;

/// Which part of each chain to walk.
#[derive(Clone, Copy)]
pub enum Part {
    /// From its secret to its digit.
    Signer,
    /// From its digit to its end.
    Verifier,
}

/// The shape of a one-time key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Winternitz {
    log_w: usize,
    /// `len₁`.
    message_digits: usize,
    chains: usize,
}

impl Winternitz {
    /// For `n`-byte digests, in digits of 1, 2, 4 or 8 bits. It has at most 255 chains.
    #[inline]
    pub const fn new(n: usize, log_w: u32) -> Self {
        let message_digits = 8 * n / log_w as usize;
        let largest_checksum = message_digits * ((1 << log_w) - 1);
        let chains = message_digits + (largest_checksum.ilog2() / log_w) as usize + 1;
        assert!(chains <= 255);
        Self {
            log_w: log_w as usize,
            message_digits,
            chains,
        }
    }

    /// `len`: a chain for each digit of the digest and of its checksum.
    #[inline]
    pub const fn chains(self) -> usize {
        self.chains
    }

    /// w − 1: the steps in a chain.
    #[inline]
    pub const fn last_digit(self) -> u8 {
        u8::MAX >> (8 - self.log_w)
    }

    /// The digest in base w, and then its checksum.
    ///
    /// The standards shift the checksum to the top of its bytes, and read digits from there. With
    /// w = 256 RFC 8391's formula would shift the top byte out, so this takes the digits directly.
    #[inline]
    pub fn digits(self, digest: &[u8]) -> impl Iterator<Item = u8> {
        let (bits, last) = (self.log_w, self.last_digit());
        let digit = move |i: usize| digest[i * bits / 8] >> (8 - bits - i * bits % 8) & last;
        let message = (0..self.message_digits).map(digit);
        let checksum: u32 = message.clone().map(|digit| u32::from(last - digit)).sum();
        let places = (0..self.chains - self.message_digits).rev();
        message.chain(places.map(move |place| (checksum >> (place * bits)) as u8 & last))
    }

    /// A walk for each chain. The longest come first, so that the short ones fill the lanes that
    /// would idle at the end.
    pub fn walks<'a>(self, digest: &[u8], part: Part, room: &'a mut [Walk]) -> &'a [Walk] {
        let last = self.last_digit();
        let walk = |(chain, digit)| {
            let (from, to) = match part {
                Part::Signer => (0, digit),
                Part::Verifier => (digit, last),
            };
            (Walk { chain, from, to }, usize::from(last - (to - from)))
        };
        // A counting sort, which has no branch to mispredict.
        let places = &mut [0u8; 256][..=last.into()];
        let walks = || (0..=u8::MAX).zip(self.digits(digest)).map(walk);
        walks().for_each(|(_, rank)| places[rank] += 1);
        (places.iter_mut()).fold(0, |before, place| before + mem::replace(place, before));
        walks().for_each(|(walk, rank)| {
            room[usize::from(places[rank])] = walk;
            places[rank] += 1;
        });
        &room[..self.chains]
    }
}
