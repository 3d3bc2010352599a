//! The twelve parameter sets, as each implementation names them.

use anyhow::{Result, ensure};
use kemlane_slhdsa::{Backend, ParameterSet};

use super::{Key, kemlane, peers};

pub(super) struct Set {
    /// FIPS 205's, which is OpenSSL's too.
    pub name: &'static str,
    pub kemlane: fn(Backend) -> Result<Box<dyn Key>>,
    pub pqcrypto: fn() -> Result<Box<dyn Key>>,
    pub rustcrypto: fn() -> Result<Box<dyn Key>>,
    /// Takes a public key, a message and a signature.
    pub judge: fn(&[u8], &[u8], &[u8]) -> bool,
}

macro_rules! sets {
    ($($ours:ident $rustcrypto:ident $pqcrypto:ident,)*) => {
        [$(Set {
            name: kemlane_slhdsa::$ours::NAME,
            kemlane: kemlane::generate::<kemlane_slhdsa::$ours>,
            pqcrypto: || {
                use pqcrypto_sphincsplus::$pqcrypto as set;
                peers::pqcrypto(set::keypair(), set::detached_sign, set::verify_detached_signature)
            },
            rustcrypto: peers::rustcrypto::<slh_dsa::$rustcrypto>,
            judge: peers::rustcrypto_verifies::<slh_dsa::$rustcrypto>,
        },)*]
    };
}

static SETS: [Set; 12] = sets![
    SlhDsaSha2_128f Sha2_128f sphincssha2128fsimple,
    SlhDsaSha2_192f Sha2_192f sphincssha2192fsimple,
    SlhDsaSha2_256f Sha2_256f sphincssha2256fsimple,
    SlhDsaShake128f Shake128f sphincsshake128fsimple,
    SlhDsaShake192f Shake192f sphincsshake192fsimple,
    SlhDsaShake256f Shake256f sphincsshake256fsimple,
    SlhDsaSha2_128s Sha2_128s sphincssha2128ssimple,
    SlhDsaSha2_192s Sha2_192s sphincssha2192ssimple,
    SlhDsaSha2_256s Sha2_256s sphincssha2256ssimple,
    SlhDsaShake128s Shake128s sphincsshake128ssimple,
    SlhDsaShake192s Shake192s sphincsshake192ssimple,
    SlhDsaShake256s Shake256s sphincsshake256ssimple,
];

/// Reads a part of a name, which some set must have.
pub(super) fn filter(text: &str) -> Result<String> {
    let filter = [text.to_lowercase()];
    let is_known = matching(&filter).next().is_some();
    ensure!(is_known, "use a part of a name such as SLH-DSA-SHA2-128f");
    let [filter] = filter;
    Ok(filter)
}

/// With no filter, every set.
pub(super) fn matching(filters: &[String]) -> impl Iterator<Item = &'static Set> {
    SETS.iter().filter(|set| {
        let name = set.name.to_lowercase();
        filters.is_empty() || filters.iter().any(|part| name.contains(part))
    })
}
