//! The examples of RFC 9881, ML-DSA in X.509. `cargo xtask certificates` parses them properly:
//! here each value is cut from the end of its DER.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use kemlane_mldsa::batch::{self, Claim};
use kemlane_mldsa::{Error, ExpandedKey, MlDsa44, MlDsa65, MlDsa87, ParameterSet};
use kemlane_mldsa::{Seed, SigningKey, VerifyingKey};

use crate::acvp::report;

/// A tag, and a length in two bytes after its own.
const HEADER_LEN: usize = 4;

/// `dir` is `lamps/ml-dsa`.
pub(crate) fn check(dir: &Path) -> Result<()> {
    let passed = [
        good::<MlDsa44>(dir).context(MlDsa44::NAME)?,
        good::<MlDsa65>(dir).context(MlDsa65::NAME)?,
        good::<MlDsa87>(dir).context(MlDsa87::NAME)?,
        bad(dir)?,
    ];
    report("LAMPS's ML-DSA files", passed.iter().sum())
}

/// Counts the files.
fn good<P: ParameterSet>(dir: &Path) -> Result<usize> {
    let ends = [".pub", "-seed.priv", "-expanded.priv", "-both.priv", ".crt"];
    let [public, seed, expanded, both, certificate] =
        ends.map(|end| der(dir, &format!("{}{end}", P::NAME)));
    let (_, public) = cut(&public?, P::VERIFYING_KEY_LEN)?;
    let (_, expanded) = cut(&expanded?, P::EXPANDED_KEY_LEN)?;
    let (seed_of_both, expanded_of_both) = split::<P>(&both?)?;
    let keys = [
        SigningKey::<P>::from_seed(&last_seed(&seed?)?)?,
        SigningKey::from_seed(&seed_of_both)?,
        SigningKey::from_expanded(&expanded)?,
        SigningKey::from_expanded(&expanded_of_both)?,
    ];
    for key in &keys {
        let is_right = key.verifying_key().as_bytes().as_ref() == public
            && key.to_expanded().expose_secret() == expanded;
        ensure!(is_right, "a private key gives other keys");
    }

    let (rest, signature) = cut(&certificate?, P::SIGNATURE_LEN)?;
    let signed = rest.get(HEADER_LEN..).and_then(|tbs| {
        let &[_, _, high, low] = tbs.first_chunk()?;
        tbs.get(..HEADER_LEN + usize::from(u16::from_be_bytes([high, low])))
    });
    let signed = signed.context("the certificate is cut short")?;
    let parsed = VerifyingKey::<P>::from_bytes(&public)?;
    for (message, expected) in [
        (signed, Ok(())),
        (&signed[1..], Err(Error::InvalidSignature)),
    ] {
        let mut verdicts = batch::verify(&[
            Claim::new::<P>(&public, message, &signature),
            Claim::parsed(&parsed, message, &signature),
        ]);
        verdicts.push(P::verify(&public, message, &signature));
        verdicts.push(parsed.verify(message, &signature));
        ensure!(verdicts == [expected; 4], "the certificate: {verdicts:?}");
    }
    Ok(ends.len())
}

/// The first has the seed of another key. The others have a wrong tr, and a wrong t₀.
fn bad(dir: &Path) -> Result<usize> {
    let [first, others @ ..] = [1, 2, 3].map(|n| der(dir, &format!("bad-ML-DSA-44-{n}.priv")));
    let (seed, expanded) = split::<MlDsa44>(&first?)?;
    let (_, from_seed) = MlDsa44::key_pair_from_seed(&seed)?;
    ensure!(from_seed.expose_secret() != expanded, "a bad seed fits");
    let count = 1 + others.len();
    for file in others {
        let (_, key) = cut(&file?, MlDsa44::EXPANDED_KEY_LEN)?;
        let errors = [
            SigningKey::<MlDsa44>::from_expanded(&key).err(),
            ExpandedKey::<MlDsa44>::from_bytes(&key).err(),
        ];
        let is_refused = errors == [Some(Error::InconsistentKey); 2];
        ensure!(is_refused, "a bad key gave {errors:?}");
    }
    Ok(count)
}

fn der(dir: &Path, name: &str) -> Result<Vec<u8>> {
    let path = dir.join(name);
    let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(pem::parse(text)?.into_contents())
}

/// What comes before the last `len` bytes, and those.
fn cut(der: &[u8], len: usize) -> Result<(Vec<u8>, Vec<u8>)> {
    let start = der.len().checked_sub(len).context("a file is too short")?;
    Ok((der[..start].into(), der[start..].into()))
}

fn last_seed(der: &[u8]) -> Result<Seed> {
    Ok(Seed::from_bytes(der.last_chunk().context("no seed")?))
}

/// The seed and the expanded key of a file that has both.
fn split<P: ParameterSet>(both: &[u8]) -> Result<(Seed, Vec<u8>)> {
    let (rest, expanded) = cut(both, P::EXPANDED_KEY_LEN)?;
    Ok((last_seed(&cut(&rest, HEADER_LEN)?.0)?, expanded))
}
