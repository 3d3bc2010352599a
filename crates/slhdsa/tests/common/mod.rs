//! What each test program needs.

// A link to ML-DSA's, which `cargo package` follows.
mod replay;

pub(crate) use replay::Replay;

/// Bytes with no pattern, which differ with `salt`.
pub(crate) fn bytes(len: usize, salt: u64) -> Vec<u8> {
    let next = |x: &u64| Some(x.wrapping_mul(6364136223846793005).wrapping_add(1));
    let states = std::iter::successors(Some(salt), next).skip(2);
    states.map(|x| (x >> 56) as u8).take(len).collect()
}
