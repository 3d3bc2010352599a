//! Plain hashes, with one copy of the scheduler for all of them.

pub(super) use kemlane_keccak::lanes::Digest;
use kemlane_keccak::lanes::Together;

use crate::kernels::Kernels;

/// Runs the hashes side by side.
#[inline(never)]
pub(super) fn digest(kernels: impl Kernels, digests: &mut [Digest]) {
    match digests {
        [digest] => kernels.run_alone(digest),
        _ => kernels.run(&mut Together::new(digests)),
    }
}
