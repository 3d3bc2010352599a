//! ACVP's ML-DSA cases, by every way that the crate has to sign and to verify.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use kemlane_mldsa::batch::{self, Claim};
use kemlane_mldsa::{Error, ExpandedKey, Message, MlDsa44, MlDsa65, MlDsa87, MuHasher};
use kemlane_mldsa::{ParameterSet, PreHash, Seed, SigningKey, VerifyingKey, hazmat};
use serde::Deserialize;
use sha2::Digest;
use shake::{ExtendableOutput, Shake128, Shake256};

use super::json::{self, VectorSet};
use super::{at_each_size, report};

/// A field that a case lacks is empty, which no check accepts.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Case {
    tc_id: u32,
    test_passed: Option<bool>,
    hash_alg: String,
    #[serde(with = "hex")]
    seed: Vec<u8>,
    #[serde(with = "hex")]
    pk: Vec<u8>,
    #[serde(with = "hex")]
    sk: Vec<u8>,
    #[serde(with = "hex")]
    message: Vec<u8>,
    #[serde(with = "hex")]
    context: Vec<u8>,
    #[serde(with = "hex")]
    mu: Vec<u8>,
    /// Empty for a deterministic signature.
    #[serde(with = "hex")]
    rnd: Vec<u8>,
    #[serde(with = "hex")]
    signature: Vec<u8>,
    #[serde(skip)]
    parameter_set: String,
    #[serde(skip)]
    interface: Interface,
}

#[derive(Default)]
enum Interface {
    #[default]
    Pure,
    PreHashed(PreHash, Vec<u8>),
    Internal,
    ExternalMu,
}

impl Case {
    fn message(&self) -> Result<Message<'_>> {
        Ok(match &self.interface {
            Interface::Pure => Message::with_context(&self.message, &self.context)?,
            Interface::PreHashed(hash, digest) => {
                Message::pre_hashed(*hash, digest, &self.context)?
            }
            Interface::Internal => hazmat::encoded(&self.message),
            Interface::ExternalMu => Message::from_mu(self.mu[..].try_into()?),
        })
    }

    fn rnd(&self) -> Result<[u8; 32]> {
        match &self.rnd[..] {
            [] => Ok([0; 32]),
            rnd => Ok(rnd.try_into()?),
        }
    }

    fn require_signature(&self, signature: &[u8], way: &str) -> Result<()> {
        let id = self.tc_id;
        ensure!(signature == self.signature, "case {id} is wrong {way}");
        Ok(())
    }

    fn require_verdict(&self, verdict: Result<(), Error>, way: &str) -> Result<()> {
        let expected = match self.test_passed.context("a case has no verdict")? {
            true => Ok(()),
            false => Err(Error::InvalidSignature),
        };
        ensure!(
            verdict == expected,
            "case {}: {verdict:?} {way}",
            self.tc_id
        );
        Ok(())
    }
}

struct Cases {
    key_gen: Vec<Case>,
    sig_gen: Vec<Case>,
    sig_ver: Vec<Case>,
}

pub(super) fn check(dir: &Path) -> Result<()> {
    let all = &Cases {
        key_gen: cases(json::read(dir, "ML-DSA-keyGen")?)?,
        sig_gen: with_answers(&dir.join("ML-DSA-sigGen-FIPS204"))?,
        sig_ver: cases(json::read(dir, "ML-DSA-sigVer")?)?,
    };
    let claims = [
        check_set::<MlDsa44>(all).context(MlDsa44::NAME)?,
        check_set::<MlDsa65>(all).context(MlDsa65::NAME)?,
        check_set::<MlDsa87>(all).context(MlDsa87::NAME)?,
    ];
    report("ML-DSA keyGen, expanded and loaded", all.key_gen.len())?;
    report("ML-DSA sigGen, expanded and loaded", all.sig_gen.len())?;
    report("ML-DSA sigVer, on bytes and parsed", all.sig_ver.len())?;

    let longest = claims.iter().map(Vec::len).max().unwrap_or(0);
    let mixed = (0..longest).flat_map(|i| claims.iter().filter_map(move |set| set.get(i)));
    let passed = at_each_size(&Vec::from_iter(mixed), |items| {
        let claims: Vec<_> = items.iter().map(|(_, claim)| *claim).collect();
        let verdicts = batch::verify(&claims);
        ensure!(verdicts.len() == items.len(), "{} results", verdicts.len());
        let mut pairs = items.iter().zip(verdicts);
        pairs.try_for_each(|((case, _), verdict)| case.require_verdict(verdict, "in a batch"))
    })?;
    report("ML-DSA sigVer items, in batches of mixed sets", passed)
}

/// Returns each sigVer case with its claims: one on bytes, and one with a parsed key.
fn check_set<P: ParameterSet>(all: &Cases) -> Result<Vec<(&Case, Claim<'_>)>> {
    let [key_gen, sig_gen, sig_ver] = [&all.key_gen, &all.sig_gen, &all.sig_ver]
        .map(|cases| Vec::from_iter(cases.iter().filter(|case| case.parameter_set == P::NAME)));
    let has_all = !(key_gen.is_empty() || sig_gen.is_empty() || sig_ver.is_empty());
    ensure!(has_all, "some kind of case is missing");
    for case in key_gen {
        generation::<P>(case).with_context(|| format!("keyGen, case {}", case.tc_id))?;
    }

    let signers = sig_gen.into_iter().map(|case| Ok((case, signing(case)?)));
    let signers: Vec<_> = signers.collect::<Result<_>>().context("sigGen")?;
    let passed = at_each_size(&signers, signing_in_a_batch::<P>).context("sigGen")?;
    report(&format!("{} sigGen items, in batches", P::NAME), passed)?;

    let mut claims = Vec::new();
    for case in sig_ver {
        let key = Box::leak(Box::new(VerifyingKey::<P>::from_bytes(&case.pk)?));
        let (message, signature) = (case.message()?, &case.signature[..]);
        case.require_verdict(P::verify(&case.pk, message, signature), "on bytes")?;
        case.require_verdict(key.verify(message, signature), "with a parsed key")?;
        claims.push((case, Claim::new::<P>(&case.pk, message, signature)));
        claims.push((case, Claim::parsed(key, message, signature)));
    }
    Ok(claims)
}

fn generation<P: ParameterSet>(case: &Case) -> Result<()> {
    let require = |pk: &[u8], sk: ExpandedKey<P>, way: &str| {
        let is_right = pk == case.pk && sk.expose_secret() == case.sk;
        ensure!(is_right, "wrong keys {way}");
        Ok(())
    };
    let seed = Seed::from_bytes(case.seed[..].try_into()?);
    for ((pk, sk), way) in [
        (P::key_pair_from_seed(&seed)?, "from the seed"),
        (ExpandedKey::from_bytes(&case.sk)?, "from sk"),
    ] {
        require(pk.as_ref(), sk, way)?;
    }
    for (key, way) in [
        (SigningKey::<P>::from_seed(&seed)?, "loaded from the seed"),
        (SigningKey::from_expanded(&case.sk)?, "loaded from sk"),
    ] {
        require(
            key.verifying_key().as_bytes().as_ref(),
            key.to_expanded(),
            way,
        )?;
    }
    Ok(())
}

fn signing<P: ParameterSet>(case: &Case) -> Result<SigningKey<P>> {
    let (message, rnd) = (case.message()?, &case.rnd()?);
    let (pk, small) = ExpandedKey::<P>::from_bytes(&case.sk)?;
    let key = SigningKey::<P>::from_expanded(&case.sk)?;
    let [loaded, expanded] = match case.rnd.is_empty() {
        true => [
            key.sign_deterministic(message)?,
            small.sign_deterministic(message)?,
        ],
        false => [
            hazmat::sign(&key, message, rnd)?,
            hazmat::sign_expanded(&small, message, rnd)?,
        ],
    };
    case.require_signature(&loaded, "with a loaded key")?;
    case.require_signature(&expanded, "with an expanded key")?;
    if let Interface::Pure = case.interface {
        let mut hasher = MuHasher::new(pk.as_ref(), &case.context)?;
        case.message
            .chunks(100)
            .for_each(|part| hasher.update(part));
        let signature = hazmat::sign(&key, Message::from_mu(&hasher.finish()), rnd)?;
        case.require_signature(&signature, "from a streamed μ")?;
    }
    P::verify(pk.as_ref(), message, &case.signature)?;
    key.verifying_key().verify(message, &case.signature)?;
    Ok(key)
}

fn signing_in_a_batch<P: ParameterSet>(signers: &[&(&Case, SigningKey<P>)]) -> Result<()> {
    let (mut items, mut rnds) = (Vec::new(), Vec::new());
    for (case, key) in signers {
        items.push((key, case.message()?));
        rnds.push(case.rnd()?);
    }
    let signatures = hazmat::batch::sign(&items, &rnds)?;
    ensure!(
        signatures.len() == items.len(),
        "{} results",
        signatures.len()
    );
    let mut pairs = signers.iter().zip(signatures);
    pairs.try_for_each(|((case, _), signature)| case.require_signature(&signature, "in a batch"))
}

fn with_answers(folder: &Path) -> Result<Vec<Case>> {
    let answers = json::read_file::<Case>(&folder.join("expectedResults.json"))?;
    let answers = answers.test_groups.into_iter().flat_map(|it| it.tests);
    let mut answers: HashMap<_, _> = answers.map(|it| (it.tc_id, it.signature)).collect();
    let mut cases = cases(vec![json::read_file(&folder.join("prompt.json"))?])?;
    for case in &mut cases {
        case.signature = answers
            .remove(&case.tc_id)
            .context("an answer is missing")?;
    }
    Ok(cases)
}

/// Gives each case what its group says.
fn cases(sets: Vec<VectorSet<Case>>) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for group in sets.into_iter().flat_map(|set| set.test_groups) {
        let (id, set) = (group.tg_id, group.parameter_set.unwrap_or_default());
        let is_known = [MlDsa44::NAME, MlDsa65::NAME, MlDsa87::NAME].contains(&&*set);
        ensure!(is_known, "group {id} has the unknown parameter set {set:?}");
        let kind = (
            group.signature_interface.as_deref(),
            group.pre_hash.as_deref(),
        );
        for mut case in group.tests {
            case.interface = match kind {
                (None, None) | (Some("external"), Some("pure")) => Interface::Pure,
                (Some("external"), Some("preHash")) => pre_hashed(&case.hash_alg, &case.message)?,
                (Some("internal"), _) if group.external_mu => Interface::ExternalMu,
                (Some("internal"), _) => Interface::Internal,
                _ => bail!("group {id} has the unknown interface {kind:?}"),
            };
            case.parameter_set = set.clone();
            cases.push(case);
        }
    }
    Ok(cases)
}

fn pre_hashed(name: &str, message: &[u8]) -> Result<Interface> {
    fn fixed<H: Digest>(message: &[u8]) -> Vec<u8> {
        H::digest(message).to_vec()
    }
    fn squeezed<H: ExtendableOutput + Default>(message: &[u8], len: usize) -> Vec<u8> {
        let mut digest = vec![0; len];
        H::digest_xof(message, &mut digest);
        digest
    }
    let (hash, digest) = match name {
        "SHA2-224" => (PreHash::Sha224, fixed::<sha2::Sha224>(message)),
        "SHA2-256" => (PreHash::Sha256, fixed::<sha2::Sha256>(message)),
        "SHA2-384" => (PreHash::Sha384, fixed::<sha2::Sha384>(message)),
        "SHA2-512" => (PreHash::Sha512, fixed::<sha2::Sha512>(message)),
        "SHA2-512/224" => (PreHash::Sha512_224, fixed::<sha2::Sha512_224>(message)),
        "SHA2-512/256" => (PreHash::Sha512_256, fixed::<sha2::Sha512_256>(message)),
        "SHA3-224" => (PreHash::Sha3_224, fixed::<sha3::Sha3_224>(message)),
        "SHA3-256" => (PreHash::Sha3_256, fixed::<sha3::Sha3_256>(message)),
        "SHA3-384" => (PreHash::Sha3_384, fixed::<sha3::Sha3_384>(message)),
        "SHA3-512" => (PreHash::Sha3_512, fixed::<sha3::Sha3_512>(message)),
        "SHAKE-128" => (PreHash::Shake128, squeezed::<Shake128>(message, 32)),
        "SHAKE-256" => (PreHash::Shake256, squeezed::<Shake256>(message, 64)),
        _ => bail!("the unknown hash {name:?}"),
    };
    Ok(Interface::PreHashed(hash, digest))
}
