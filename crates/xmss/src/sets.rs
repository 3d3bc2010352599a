//! The table of parameter sets.

use kemlane_hashtree::Winternitz;

use crate::params::Family::{self, Xmss, XmssMt};

/// With `n`, this fixes every keyed hash function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum HashFunction {
    Sha256,
    Sha512,
    Shake128,
    Shake256,
}

use HashFunction::{Sha256, Sha512, Shake128, Shake256};

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Set {
    pub(crate) name: &'static str,
    pub(crate) family: Family,
    pub(crate) id: u32,
    pub(crate) function: HashFunction,
    /// The bytes in a hash value.
    pub(crate) n: usize,
    pub(crate) wots: Winternitz,
    /// Of all the layers together.
    pub(crate) height: u32,
    pub(crate) layers: u32,
    /// The height of the one row of each tree that a signer keeps. It is part of the file format.
    pub(crate) kept_height: u32,
}

/// A kept row has at most 2^12 nodes.
const LOG_LONGEST_ROW: u32 = 12;

/// RFC 8391 §8 leaves the ids from here up to private use.
pub(crate) const FIRST_PRIVATE_ID: u32 = 0xdddd_dddd;

const fn set(
    (name, family, id): (&'static str, Family, u32),
    (function, bits): (HashFunction, usize),
    (log_w, height, layers): (u32, u32, u32),
) -> Set {
    Set {
        name,
        family,
        id,
        function,
        n: bits / 8,
        wots: Winternitz::new(bits / 8, log_w),
        height,
        layers,
        kept_height: (height / layers).saturating_sub(LOG_LONGEST_ROW),
    }
}

/// Each hash has the same shapes of tree, under consecutive ids.
macro_rules! standard {
    ($($hash:literal, $function:ident, $bits:literal, $id:literal, $mt_id:literal;)*) => {
        [
            $(
                standard!(single $hash, $function, $bits, $id, 10),
                standard!(single $hash, $function, $bits, $id + 1, 16),
                standard!(single $hash, $function, $bits, $id + 2, 20),
            )*
            $(
                standard!(multi $hash, $function, $bits, $mt_id, 20, 2),
                standard!(multi $hash, $function, $bits, $mt_id + 1, 20, 4),
                standard!(multi $hash, $function, $bits, $mt_id + 2, 40, 2),
                standard!(multi $hash, $function, $bits, $mt_id + 3, 40, 4),
                standard!(multi $hash, $function, $bits, $mt_id + 4, 40, 8),
                standard!(multi $hash, $function, $bits, $mt_id + 5, 60, 3),
                standard!(multi $hash, $function, $bits, $mt_id + 6, 60, 6),
                standard!(multi $hash, $function, $bits, $mt_id + 7, 60, 12),
            )*
        ]
    };
    (single $hash:literal, $function:ident, $bits:literal, $id:expr, $h:literal) => {{
        let name = concat!("XMSS-", $hash, "_", $h, "_", $bits);
        set((name, Xmss, $id), ($function, $bits), (4, $h, 1))
    }};
    (multi $hash:literal, $function:ident, $bits:literal, $id:expr, $h:literal, $d:literal) => {{
        let name = concat!("XMSSMT-", $hash, "_", $h, "/", $d, "_", $bits);
        set((name, XmssMt, $id), ($function, $bits), (4, $h, $d))
    }};
}

/// RFC 8391 §5.3 and §5.4 have the first four hashes, and SP 800-208 §5 adds the rest.
static STANDARD: [Set; 77] = standard! {
    // The name, the function, the bits, the first XMSS id and the first XMSS^MT id.
    "SHA2", Sha256, 256, 0x01, 0x01;
    "SHA2", Sha512, 512, 0x04, 0x09;
    "SHAKE", Shake128, 256, 0x07, 0x11;
    "SHAKE", Shake256, 512, 0x0a, 0x19;
    "SHA2", Sha256, 192, 0x0d, 0x21;
    "SHAKE256", Shake256, 256, 0x10, 0x29;
    "SHAKE256", Shake256, 192, 0x13, 0x31;
};

const fn compact(name: &'static str, id: u32, hash: (HashFunction, usize)) -> Set {
    set((name, XmssMt, id), hash, (8, 24, 2))
}

/// For NIST's levels 1, 3 and 5, with w = 256 for the shortest signatures.
#[rustfmt::skip]
pub(crate) static EXPERIMENTAL: [Set; 3] = [
    compact("XMSSMT-SHAKE128_24/2_128_W256", 0xeeee_0001, (Shake128, 128)),
    compact("XMSSMT-SHAKE256_24/2_192_W256", 0xeeee_0003, (Shake256, 192)),
    compact("XMSSMT-SHAKE256_24/2_256_W256", 0xeeee_0005, (Shake256, 256)),
];

/// Trees that the unit tests can exhaust.
#[cfg(test)]
#[rustfmt::skip]
static TINY: [Set; 3] = [
    set(("tiny-6/3", XmssMt, 0xffff_0001), (Shake128, 128), (4, 6, 3)),
    Set { kept_height: 4, ..set(("tiny-5", Xmss, 0xffff_0002), (Sha256, 192), (4, 5, 1)) },
    Set { kept_height: 1, ..set(("tiny-4/2", XmssMt, 0xffff_0003), (Shake128, 128), (8, 4, 2)) },
];
#[cfg(not(test))]
static TINY: [Set; 0] = [];

pub(crate) fn all() -> impl Iterator<Item = &'static Set> + Clone {
    STANDARD.iter().chain(&EXPERIMENTAL).chain(&TINY)
}
