//! The samplers of FIPS 204 §7.3 that read SHAKE256, a block at a time.

use kemlane_cpu::{Zero, declassify};
use kemlane_keccak::Function::Shake256;
use kemlane_keccak::lanes::{Lane, Progress};

use super::set::Set;
use crate::kernels::{Kernels, Poly, Short, vectorised};

pub(super) const RATE: usize = Shake256.rate();

/// Starts `H(seed ‖ IntegerToBytes(nonce, 2))`, as ExpandS and ExpandMask do.
#[inline(always)]
pub(super) fn absorb_seed<const N: usize>(
    seed: &[u8; 64],
    nonce: u16,
    block: usize,
    lane: &mut Lane<N>,
) {
    if block == 0 {
        lane.absorb(Shake256, 0, seed, &nonce.to_le_bytes());
    }
}

/// The five blocks that hold one polynomial of ExpandMask (algorithm 34).
pub(super) type MaskBytes = [[u8; RATE]; 5];

/// One block of RejBoundedPoly (algorithm 31), into the fields of `s`, of which `filled` are there.
#[inline(always)]
pub(super) fn squeeze_short<const N: usize>(
    kernels: impl Kernels,
    eta: u8,
    lane: &Lane<N>,
    s: &mut Short,
    filled: &mut u16,
) -> Progress {
    let mut bytes = [0; RATE];
    lane.squeeze(&mut bytes);
    *filled = vectorised!(
        kernels,
        keep_half_bytes(kernels, eta, &bytes, s, (*filled).into())
    ) as u16;
    Progress::done_if(*filled >= 256)
}

/// CoeffFromHalfByte (algorithm 15). It writes past the fields, where [`Short::complete`] will.
#[inline(always)]
fn keep_half_bytes(
    kernels: impl Kernels,
    eta: u8,
    bytes: &[u8; RATE],
    s: &mut Short,
    mut filled: usize,
) -> usize {
    let mut halves = [[0; 2]; RATE];
    for (halves, byte) in halves.iter_mut().zip(bytes) {
        *halves = [byte & 15, byte >> 4];
    }
    let (halves, mut is_kept) = (halves.as_flattened_mut(), [0; 2 * RATE]);
    let (limit, fives) = if eta == 2 { (15, 5) } else { (9, 0) };
    for (b, is_kept) in halves.iter_mut().zip(&mut is_kept) {
        *is_kept = (b.wrapping_sub(limit) as i8 >> 7) as u8;
        // For η = 2 the field is b mod 5.
        *b -= fives * ((*b * 13) >> 6);
    }
    // Which half-bytes are rejected is independent of those that are kept.
    declassify(&mut is_kept);
    for (fields, is_kept) in halves
        .as_chunks::<16>()
        .0
        .iter()
        .zip(is_kept.as_chunks::<16>().0)
    {
        if filled >= 256 {
            break;
        }
        filled = kernels.keep(fields, is_kept, &mut s.0, filled);
    }
    filled
}

/// SampleInBall (algorithm 29), which keeps only the places of the non-zero coefficients.
/// It branches and indexes on c̃, which must be public.
#[derive(Clone, Copy)]
pub(super) struct Challenge {
    signs: u64,
    count: usize,
    /// The place of each non-zero coefficient, counted from 1 in the order of their signs.
    places: [u8; 64],
    /// For each place, the coefficient that is there, or 0.
    holders: [u8; 256],
}

impl Zero for Challenge {
    const ZERO: Self = Self {
        signs: 0,
        count: 0,
        places: [0; 64],
        holders: [0; 256],
    };
}

impl Challenge {
    #[inline(always)]
    pub(super) fn absorb<const N: usize>(c_tilde: &[u8], block: usize, lane: &mut Lane<N>) {
        if block == 0 {
            lane.absorb(Shake256, 0, c_tilde, &[]);
        }
    }

    #[inline(always)]
    pub(super) fn squeeze<const N: usize>(
        &mut self,
        set: &Set,
        block: usize,
        lane: &Lane<N>,
    ) -> Progress {
        let mut bytes = [0; RATE];
        lane.squeeze(&mut bytes);
        self.read(set.tau, block, &bytes)
    }

    fn read(&mut self, tau: usize, block: usize, mut bytes: &[u8]) -> Progress {
        if let (0, Some((signs, rest))) = (block, bytes.split_first_chunk()) {
            *self = Self::ZERO;
            (self.signs, bytes) = (u64::from_le_bytes(*signs), rest);
        }
        for &j in bytes {
            let i = (256 - tau + self.count) as u8;
            if j > i {
                continue;
            }
            // Lines 11 and 12: cᵢ ← cⱼ, and cⱼ ← ±1.
            self.count += 1;
            for (place, holder) in [(i, self.holders[usize::from(j)]), (j, self.count as u8)] {
                self.holders[usize::from(place)] = holder;
                self.places[usize::from(holder & 63)] = place;
            }
            if self.count == tau {
                return Progress::Done;
            }
        }
        Progress::Continue
    }

    /// Each non-zero coefficient's place, and whether it is -1.
    fn terms(&self) -> impl Iterator<Item = (u8, bool)> {
        let places = self.places[1..=self.count].iter().enumerate();
        places.map(|(i, &place)| (place, self.signs >> i & 1 == 1))
    }

    /// What [`Kernels::add_product`] takes.
    pub(super) fn windows<'a>(&self, room: &'a mut [u16; 64]) -> &'a [u16] {
        for (window, (place, is_negative)) in room.iter_mut().zip(self.terms()) {
            *window = Short::window(place, is_negative);
        }
        &room[..self.count]
    }

    pub(super) fn ntt(&self, kernels: impl Kernels, c_hat: &mut Poly) {
        c_hat.fill(0);
        for (place, is_negative) in self.terms() {
            c_hat[usize::from(place)] = 1 - 2 * i32::from(is_negative);
        }
        kernels.ntt(c_hat);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No hash output is known that rejects this many bytes.
    #[test]
    fn a_challenge_goes_on_into_a_second_block() {
        let (mut first, mut second) = ([255; RATE], [0; RATE]);
        first[..10].copy_from_slice(&[0b0101, 0, 0, 0, 0, 0, 0, 0, 7, 7]);
        second[..3].copy_from_slice(&[255, 253, 255]);
        let mut c = Challenge::ZERO;
        assert_eq!(c.read(4, 0, &first), Progress::Continue);
        assert_eq!(c.read(4, 1, &second), Progress::Done);
        let expected = [(254, true), (7, false), (253, true), (255, false)];
        assert!(c.terms().eq(expected));
    }

    #[test]
    fn every_half_byte_is_kept_or_rejected_as_the_standard_says() {
        let bytes = core::array::from_fn(|i| (2 * i % 16 + 16 * ((2 * i + 1) % 16)) as u8);
        for (eta, kept, modulus) in [(2, 15, 5), (4, 9, 9)] {
            let mut s = Short::ZERO;
            assert_eq!(
                keep_half_bytes(kemlane_cpu::Portable, eta, &bytes, &mut s, 1),
                1 + 17 * kept
            );
            assert!((0..17 * kept).all(|i| usize::from(s.0[1 + i]) == i % kept % modulus));
        }
    }
}
