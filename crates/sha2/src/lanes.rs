//! What a caller sees of the lanes, and the choice among them.

use kemlane_cpu::{Backend, Zero};

use crate::constants::{INITIAL_256, INITIAL_512};
use crate::single::{self, Single};

/// `u32` for SHA-256, and `u64` for SHA-512.
pub trait Word: Zero + From<u32> {
    /// H⁽⁰⁾.
    const INITIAL: [Self; 8];

    /// Compresses one block into one state.
    fn compress(state: &mut [Self; 8], block: &[Self; 16]);

    /// Runs `work`, which has up to `hashes` independent hashes at a time, in the lanes that suit it.
    /// The caller wipes the stack, if secrets may be spilled there.
    fn run(backend: Backend, hashes: usize, work: impl Work<Self>);
}

/// `N` states, each with a block. They are wiped at the end.
pub trait Lanes<W, const N: usize> {
    /// The eight words of the intermediate hash value.
    fn state(&mut self) -> &mut [[W; N]; 8];

    /// The next sixteen words of the message.
    fn block(&mut self) -> &mut [[W; N]; 16];

    /// Compresses the lanes whose bits are set in `busy`. The other states may change.
    fn compress(&mut self, busy: u32);
}

/// Work for any number of lanes.
pub trait Work<W> {
    /// Mark it `#[inline(always)]`, so that it is compiled with the backend's instructions.
    fn run<const N: usize>(self, lanes: &mut impl Lanes<W, N>);
}

macro_rules! word {
    ($word:ty, $initial:ident, $compress:ident, $on_x86:ident) => {
        impl Word for $word {
            const INITIAL: [Self; 8] = $initial;

            #[inline(always)]
            fn compress(state: &mut [Self; 8], block: &[Self; 16]) {
                single::$compress(state, block);
            }

            #[inline(always)]
            #[allow(unused_variables, reason = "only x86-64 has a choice")]
            fn run(backend: Backend, hashes: usize, work: impl Work<Self>) {
                #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
                if let Some(vectors) = crate::x86::Vectors::of(backend).filter(|_| hashes > 1) {
                    return vectors.$on_x86(work);
                }
                run_single(work);
            }
        }
    };
}

word!(u32, INITIAL_256, compress_256, run_256);
word!(u64, INITIAL_512, compress_512, run_512);

#[inline(never)]
fn run_single<W: Word>(work: impl Work<W>) {
    run_on(Single, work);
}

/// A compression function in `N` lanes.
pub(crate) trait Kernel<W, const N: usize>: Copy {
    fn compress(self, state: &mut [[W; N]; 8], block: &[[W; N]; 16], busy: u32);
}

#[inline(always)]
pub(crate) fn run_on<W: Word, const N: usize>(kernel: impl Kernel<W, N>, work: impl Work<W>) {
    work.run(&mut Running {
        state: Zero::ZERO,
        block: Zero::ZERO,
        kernel,
    });
}

#[repr(C, align(64))]
struct Running<W: Word, K, const N: usize> {
    state: [[W; N]; 8],
    block: [[W; N]; 16],
    kernel: K,
}

impl<W: Word, K: Kernel<W, N>, const N: usize> Lanes<W, N> for Running<W, K, N> {
    #[inline(always)]
    fn state(&mut self) -> &mut [[W; N]; 8] {
        &mut self.state
    }

    #[inline(always)]
    fn block(&mut self) -> &mut [[W; N]; 16] {
        &mut self.block
    }

    #[inline(always)]
    fn compress(&mut self, busy: u32) {
        self.kernel.compress(&mut self.state, &self.block, busy);
    }
}

impl<W: Word, K, const N: usize> Drop for Running<W, K, N> {
    #[inline(always)]
    fn drop(&mut self) {
        kemlane_cpu::wipe(&mut self.state);
        kemlane_cpu::wipe(&mut self.block);
    }
}
