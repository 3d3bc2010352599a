//! One lane, on the `sha2` crate, which finds the CPU's SHA instructions itself. The oracle for the others.

use sha2::block_api::{compress256, compress512};

use crate::lanes::{Kernel, Word};

#[derive(Clone, Copy)]
pub(crate) struct Single;

impl<W: Word> Kernel<W, 1> for Single {
    #[inline(always)]
    fn compress(self, state: &mut [[W; 1]; 8], block: &[[W; 1]; 16], _busy: u32) {
        let state = state.as_flattened_mut().try_into().expect("eight words");
        W::compress(state, &block.map(|[word]| word));
    }
}

#[inline]
pub(crate) fn compress_256(state: &mut [u32; 8], block: &[u32; 16]) {
    let bytes = block.map(u32::to_be_bytes);
    compress256(state, bytes.as_flattened().as_chunks().0);
}

#[inline]
pub(crate) fn compress_512(state: &mut [u64; 8], block: &[u64; 16]) {
    let bytes = block.map(u64::to_be_bytes);
    compress512(state, bytes.as_flattened().as_chunks().0);
}
