//! Two lanes on AArch64, with as many of the SHA-3 instructions as pay.
//!
//! Both permutations are assembly. They need every register, and a compiler would fuse logic into
//! SHA-3 instructions where those are the slower choice.

use core::arch::{asm, naked_asm};

use kemlane_cpu::{Neon, Token};

use crate::lockstep::{Lockstep, Work, run_on};
use crate::portable::ROUND_CONSTANTS;
use crate::scheduler::{self, Jobs, Lanes, Permutation};
use crate::state::States;

/// How to permute. The last two prove that the SHA-3 instructions can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    /// Plain NEON, for cores such as Cortex-A72, where a rotated scalar operand is slow.
    Vector,
    /// Lane after lane, for cores such as Neoverse N1, where it is free and NEON has two pipes.
    Scalar,
    /// RAX1 and XAR, for Neoverse V1, N2 and V2. They run SHA-3 instructions on one pipe, which
    /// these fill, and plain logic on the others. A lone lane is scalar.
    SomeSha3,
    /// EOR3 and BCAX too, for Apple's cores, which run them on every pipe.
    AllSha3,
}

impl Method {
    #[inline]
    fn of(neon: Neon) -> Self {
        // The dot product is not used. It came with the cores whose rotated operands are free.
        match (neon.has_sha3(), neon.has_dot_product()) {
            (true, _) if cfg!(target_vendor = "apple") => Self::AllSha3,
            _ if cfg!(any(windows, target_vendor = "apple")) => Self::Vector,
            (true, _) => Self::SomeSha3,
            (false, true) => Self::Scalar,
            (false, false) => Self::Vector,
        }
    }
}

impl Lanes for Neon {
    const WIDTH: usize = Self::LANES;

    #[inline]
    fn run(self, jobs: &mut impl Jobs) {
        scheduler::run(&mut Method::of(self), jobs);
    }
}

impl Lockstep for Neon {
    #[inline(always)]
    fn lockstep(self, work: impl Work) {
        run_on(Method::of(self), work);
    }
}

impl Permutation<2> for Method {
    #[inline]
    fn permute(&mut self, states: &mut States<2>, busy: u32) {
        match (*self, busy) {
            (Method::Vector, _) => two_lanes(states),
            // SAFETY: the method proves the instructions.
            (Method::AllSha3, _) => unsafe { two_lanes_sha3::<1>(states) },
            // SAFETY: likewise.
            (Method::SomeSha3, 0b11) => unsafe { two_lanes_sha3::<0>(states) },
            (Method::Scalar, 0b11) => (0..2).for_each(|lane| one_lane(states, lane)),
            (Method::Scalar | Method::SomeSha3, _) => one_lane(states, usize::from(busy == 0b10)),
        }
    }
}

macro_rules! two_lanes {
    ($states:expr, some_sha3 = $some:expr, all_sha3 = $all:expr) => {{
        let (states, constants): (&mut States<2>, _) = ($states, ROUND_CONSTANTS.as_ptr_range());
        // SAFETY: it reads the constants and rewrites the 25 vectors of `states`, and changes only
        // registers that a call may. The enclosing function has the features that it assembles with.
        unsafe {
            asm!(
                include_str!("round.s"),
                include_str!("two_lanes.s"),
                some_sha3 = const $some,
                all_sha3 = const $all,
                in("x0") &raw mut states.0,
                in("x1") constants.start,
                in("x2") constants.end,
                clobber_abi("C"),
                options(nostack),
            );
        }
    }};
}

#[inline(never)]
fn two_lanes(states: &mut States<2>) {
    two_lanes!(states, some_sha3 = 0, all_sha3 = 0);
}

#[inline(never)]
#[target_feature(enable = "sha3")]
fn two_lanes_sha3<const ALL: u8>(states: &mut States<2>) {
    two_lanes!(states, some_sha3 = 1, all_sha3 = ALL);
}

fn one_lane(states: &mut States<2>, lane: usize) {
    #[unsafe(naked)]
    unsafe extern "C" fn permute(lane: *mut u64, constants: *const u64, end: *const u64) {
        naked_asm!(include_str!("round.s"), include_str!("one_lane.s"))
    }
    let (words, constants) = (states.0.as_flattened_mut(), ROUND_CONSTANTS.as_ptr_range());
    // SAFETY: it reads the constants, and rewrites every second word from the first or the second.
    unsafe {
        permute(
            words[lane % 2..].as_mut_ptr(),
            constants.start,
            constants.end,
        )
    }
}

#[cfg(test)]
mod tests {
    use std::arch::is_aarch64_feature_detected;

    use super::*;
    use crate::portable::assert_agrees;

    #[test]
    #[cfg(target_os = "linux")]
    fn detection_agrees_with_std() {
        let (method, has_sha3) = (
            Method::of(Neon::detect().unwrap()),
            is_aarch64_feature_detected!("sha3"),
        );
        assert_eq!(
            matches!(method, Method::SomeSha3 | Method::AllSha3),
            has_sha3
        );
        assert_eq!(
            method == Method::Scalar,
            !has_sha3 && is_aarch64_feature_detected!("dotprod")
        );
    }

    #[test]
    fn every_method_that_can_run_agrees_with_the_portable_permutation() {
        assert_agrees(&mut Method::Vector);
        assert_agrees(&mut Method::Scalar);
        if is_aarch64_feature_detected!("sha3") {
            assert_agrees(&mut Method::SomeSha3);
            assert_agrees(&mut Method::AllSha3);
        }
    }
}
