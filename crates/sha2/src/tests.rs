//! Every kernel against the `sha2` crate.

use core::fmt::Debug;

use kemlane_cpu::Backend;
use sha2::{Digest, Sha256, Sha512};

use crate::{Lanes, Word, Work};

/// Compresses seeded words, with each lane alone, each run of lanes from the first, and scattered sets.
struct Compare<W>(fn(u64) -> W);

impl<W: Word + PartialEq + Debug> Work<W> for Compare<W> {
    fn run<const N: usize>(self, lanes: &mut impl Lanes<W, N>) {
        let mut seed = 1u64;
        let mut next = || {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
            self.0(seed.rotate_left(32))
        };
        let all = (1 << N) - 1;
        let masks = (0..N).flat_map(|i| [1 << i, all >> i, (0x6b59 >> i & all) | 1]);
        for busy in masks {
            lanes.state().as_flattened_mut().fill_with(&mut next);
            lanes.block().as_flattened_mut().fill_with(&mut next);
            let (before, block) = (*lanes.state(), *lanes.block());
            lanes.compress(busy);
            for lane in (0..N).filter(|lane| busy >> lane & 1 == 1) {
                let mut expected = before.map(|words| words[lane]);
                W::compress(&mut expected, &block.map(|words| words[lane]));
                let actual = lanes.state().map(|words| words[lane]);
                assert_eq!(actual, expected, "lane {lane} of {busy:#x}");
            }
        }
    }
}

/// `cargo xtask emulate` runs this with AVX-512 too.
#[test]
fn every_backend_compresses_as_the_sha2_crate_does() {
    for backend in Backend::available() {
        u32::run(backend, 16, Compare(|bits| bits as u32));
        u64::run(backend, 16, Compare(|bits| bits));
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn so_does_avx2_without_the_sha_extensions() {
    use crate::x86::Vectors;
    for backend in Backend::available() {
        if let Some(Vectors::Avx2(mut narrow)) = Vectors::of(backend) {
            narrow.sha_ni = None;
            Vectors::Avx2(narrow).run_256(Compare(|bits| bits as u32));
        }
    }
}

#[test]
fn the_initial_values_give_the_hashes_of_nothing() {
    let (mut short, mut block) = (u32::INITIAL, [0; 16]);
    block[0] = 1 << 31;
    u32::compress(&mut short, &block);
    let digest = short.map(u32::to_be_bytes);
    assert_eq!(digest.as_flattened(), &Sha256::digest([])[..]);

    let mut long = u64::INITIAL;
    u64::compress(&mut long, &block.map(|word| u64::from(word) << 32));
    let digest = long.map(u64::to_be_bytes);
    assert_eq!(digest.as_flattened(), &Sha512::digest([])[..]);
}
