//! Eight lanes with AVX-512. The permutation is assembly, so that no secret word is ever spilled.
//!
//! With `vprolq` and `vpternlogq` a round is 90 operations. Most CPUs run more 256-bit than
//! 512-bit instructions per cycle, so when only one half of the lanes is busy, only it is permuted.
//! A lone lane is cheaper still, and takes so few registers that it needs no assembly.

mod one_lane;

use core::arch::{naked_asm, x86_64::*};

use kemlane_cpu::{Avx512, Token};

use crate::digest::Digest;
use crate::lockstep::{Lockstep, Work, run_on};
use crate::portable::{ROUND_CONSTANTS, ROUNDS};
use crate::scheduler::{self, Jobs, Lanes, Permutation};
use crate::state::{States, WORDS};

impl Lanes for Avx512 {
    const WIDTH: usize = Self::LANES;

    /// The jobs are not compiled for AVX-512. Their strided accesses would become gathers and
    /// scatters, which are several times slower.
    fn run(mut self, jobs: &mut impl Jobs) {
        scheduler::run(&mut self, jobs);
    }

    /// The state stays in registers from the first block to the last but one.
    fn run_alone(self, digest: &mut Digest) {
        let Some(middle) = digest.middle().filter(|_| self.quick_shuffles) else {
            return self.run(digest);
        };
        let (mut state, last) = (States::<1>::ZERO, middle.len() + 1);
        for (block, following) in [(0, middle), (last, &[])] {
            digest.absorb((), block, &mut state.lane(0));
            // SAFETY: `self` proves the features.
            unsafe { one_lane::permute(&mut state, 0, following) };
        }
        digest.squeeze(&mut (), last, &state.lane(0));
    }
}

impl Lockstep for Avx512 {
    #[inline(always)]
    fn lockstep(self, work: impl Work) {
        #[target_feature(enable = "avx512f")]
        fn run(avx512: Avx512, work: impl Work) {
            run_on(avx512, work);
        }
        // SAFETY: `self` proves the feature.
        unsafe { run(self, work) }
    }
}

#[target_feature(enable = "avx512f")]
fn clear_lanes(states: &mut States<8>, lanes: u32) {
    // SAFETY: the sizes are equal, `States` is 64-byte aligned, and both types are plain bits.
    let words = unsafe { &mut *(&raw mut states.0).cast::<[__m512i; WORDS]>() };
    for word in words {
        *word = _mm512_maskz_mov_epi64(!lanes as u8, *word);
    }
}

impl Permutation<8> for Avx512 {
    /// At half width, one operation's serial hashes would set the number of steps, and leave half the lanes idle.
    #[inline(always)]
    fn lanes_for_one(&self) -> usize {
        if self.half_width { 4 } else { 8 }
    }

    #[inline(always)]
    fn clear(&mut self, states: &mut States<8>, lanes: u32) {
        // SAFETY: `self` proves the features.
        unsafe { clear_lanes(states, lanes) }
    }

    #[inline(always)]
    fn permute(&mut self, states: &mut States<8>, busy: u32) {
        // It waits on three shuffles a round.
        if busy.is_power_of_two() && self.quick_shuffles {
            // SAFETY: `self` proves the features.
            return unsafe { one_lane::permute(states, busy.trailing_zeros() as usize, &[]) };
        }
        let words = states.0.as_mut_ptr().cast::<u64>();
        // SAFETY: `self` proves the features. `states` is 25 aligned vectors, borrowed mutably.
        unsafe {
            match (busy & 0x0f, busy & 0xf0) {
                (_, 0) => permute::<4>(words, &ROUND_CONSTANTS),
                (0, _) => permute::<4>(words.add(4), &ROUND_CONSTANTS),
                _ => permute::<8>(words, &ROUND_CONSTANTS),
            }
        }
    }
}

#[unsafe(naked)]
unsafe extern "sysv64" fn permute<const LANES: usize>(words: *mut u64, constants: &[u64; ROUNDS]) {
    naked_asm!(include_str!("permutation.s"), lanes = const LANES)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lanes::{Lane, Progress};

    /// `cargo xtask emulate` runs this where the CPU cannot.
    #[test]
    fn agrees_with_the_portable_permutation_wherever_it_is_detected() {
        let Some(mut lanes) = Avx512::detect() else {
            return;
        };
        for quick_shuffles in [false, true] {
            lanes.quick_shuffles = quick_shuffles;
            crate::portable::assert_agrees(&mut lanes);
        }
    }

    /// Nine jobs of two steps each. It notes the most that ran at once.
    #[derive(Default)]
    struct Count<const BATCH: bool> {
        started: usize,
        done: usize,
        most: usize,
    }

    impl<const BATCH: bool> Jobs for Count<BATCH> {
        const IS_BATCH: bool = BATCH;
        type Job = ();

        fn start(&mut self) -> Option<()> {
            (self.started < 9).then(|| self.started += 1)
        }

        fn absorb<const N: usize>(&mut self, (): (), _: usize, _: &mut Lane<N>) {
            self.most = self.most.max(self.started - self.done);
        }

        fn squeeze<const N: usize>(&mut self, (): &mut (), block: usize, _: &Lane<N>) -> Progress {
            self.done += block;
            Progress::done_if(block == 1)
        }
    }

    #[test]
    fn at_half_width_only_a_batch_takes_all_lanes() {
        let Some(mut lanes) = Avx512::detect() else {
            return;
        };
        for (half_width, expected) in [(false, 8), (true, 4)] {
            lanes.half_width = half_width;
            let (mut one, mut batch) = (Count::<false>::default(), Count::<true>::default());
            lanes.run(&mut one);
            lanes.run(&mut batch);
            assert_eq!([one.most, batch.most], [expected, 8]);
            assert_eq!([one.done, batch.done], [9, 9]);
        }
    }

    #[test]
    fn a_lone_digest_agrees_with_hash_many_at_every_length() {
        use crate::Function::{Sha3_256, Shake128, Shake256};
        let Some(mut lanes) = Avx512::detect() else {
            return;
        };
        (lanes.quick_shuffles, lanes.half_width) = (true, false);
        let bytes: [u8; 420] = core::array::from_fn(|i| (i * i + 7 * i) as u8);
        let backend = crate::Backend::selected().unwrap();
        for function in [Sha3_256, Shake128, Shake256] {
            for message in (0..bytes.len()).map(|len| &bytes[..len]) {
                let mut expected = [0; 32];
                crate::hash_many(backend, function, &mut [(message, &mut expected)]);
                for parts in [0, 40, 136].map(|head| message.split_at_checked(head)) {
                    let (Some(parts), mut out) = (parts, [0; 32]) else {
                        continue;
                    };
                    lanes.run_alone(&mut Digest::new(function, parts.into(), &mut out));
                    assert_eq!(out, expected, "{function:?} {}", message.len());
                }
            }
        }
    }
}
