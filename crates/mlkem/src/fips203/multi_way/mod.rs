//! The multi-way format of Yu, Zhang, Huang, Chen and Zhou, "Multi-way High-throughput
//! Implementation of Kyber": one instance in each 16-bit element, 16 on AVX2 and 32 on AVX-512.
//!
//! It is here to be measured against [`super::batch`], whose hashing it shares. Only the benchmark
//! turns its feature on. To test it: `cargo test -p kemlane-mlkem --features multi-way`.

/// Runs `$body` with the backend's instructions. It captures by value, so that pointers stay in
/// registers.
macro_rules! vectorised {
    ($backend:expr, $body:block) => {
        $backend.vectorised(
            #[inline(always)]
            move || $body,
        )
    };
}

/// A loop with no loop left, so that its indices and shifts are constants. Its end is 2, 4, 8 or
/// 16, or the `min` of one of those and a constant.
macro_rules! unrolled {
    ($i:ident < min($most:tt, $end:expr), $body:expr) => {
        unrolled!($i < $most, if $i < $end { $body; })
    };
    ($i:ident < 2, $body:expr) => { unrolled!($i in 0 1, $body) };
    ($i:ident < 4, $body:expr) => { unrolled!($i in 0 1 2 3, $body) };
    ($i:ident < 8, $body:expr) => { unrolled!($i in 0 1 2 3 4 5 6 7, $body) };
    ($i:ident < 16, $body:expr) => {
        unrolled!($i in 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15, $body)
    };
    ($i:ident in $($turn:literal)*, $body:expr) => {{
        $({
            let $i: usize = $turn;
            $body;
        })*
    }};
}

mod api;
mod generation;
mod kem;
mod ntt;
mod pack;
mod pke;
mod transpose;
#[allow(unsafe_code)]
mod vector;

use kemlane_keccak::lanes::{Jobs, Together};

pub use api::{MultiWay, MultiWaySet};
use vector::Ways;

use super::batch::filled;
use crate::batch::Outcomes;

/// A polynomial of each instance. Row `i` holds their coefficients `i`.
type Wide<B> = [<B as Ways>::Row; 256];

/// Public only so that [`MultiWaySet`] can name it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Keys<'a, Parsed> {
    Each(&'a [&'a [u8]]),
    One(Parsed),
}

impl<Parsed> Keys<'_, Parsed> {
    /// How many keys of a group need room to be parsed in.
    fn to_parse<B: Ways>(&self) -> usize {
        match self {
            Self::Each(_) => B::WAYS,
            Self::One(_) => 0,
        }
    }
}

/// As many sets at a time as there are lanes, like [`super::batch`].
fn hash_together<B: Ways>(b: B, sets: &mut [impl Jobs]) {
    for sets in sets.chunks_mut(B::WIDTH) {
        b.run(&mut Together::new(sets));
    }
}
