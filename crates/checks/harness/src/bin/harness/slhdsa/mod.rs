//! Every SLH-DSA case in the public test data, through `kemlane-slhdsa`'s own interface.

mod acvp;
mod x509;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use kemlane_slhdsa::{Error, Message, ParameterSet, SigningKey, VerifyingKey, hazmat};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    All,
    /// What an emulator can do in half a minute: see [`Case::suits_an_emulator`].
    Sample,
}

struct Case {
    /// Which count it belongs to.
    kind: &'static str,
    /// Where to find it.
    place: String,
    set: String,
    task: Task,
}

enum Task {
    Generate {
        seed: Vec<u8>,
        private: Vec<u8>,
        public: Vec<u8>,
    },
    Load {
        private: Vec<u8>,
        public: Vec<u8>,
    },
    /// By the internal interface, whose message is M′. Without a hedge it is deterministic.
    Sign {
        private: Vec<u8>,
        encoded: Vec<u8>,
        hedge: Option<Vec<u8>>,
        signature: Vec<u8>,
    },
    /// Likewise.
    Verify {
        public: Vec<u8>,
        encoded: Vec<u8>,
        signature: Vec<u8>,
        is_valid: bool,
    },
    /// By the external interface, with an empty context.
    VerifyCertificate {
        public: Vec<u8>,
        signed: Vec<u8>,
        signature: Vec<u8>,
    },
}

type Perform = fn(&Task) -> Result<()>;

macro_rules! sets {
    ($($set:ident)*) => { [$((kemlane_slhdsa::$set::NAME, perform::<kemlane_slhdsa::$set>),)*] };
}

/// In the order of their object identifiers.
const SETS: [(&str, Perform); 12] = sets![
    SlhDsaSha2_128s SlhDsaSha2_128f SlhDsaSha2_192s SlhDsaSha2_192f SlhDsaSha2_256s SlhDsaSha2_256f
    SlhDsaShake128s SlhDsaShake128f SlhDsaShake192s SlhDsaShake192f SlhDsaShake256s SlhDsaShake256f
];

/// `dir` holds acvp/, lamps/ and hackathon/.
pub(crate) fn check(dir: &Path, extent: Extent) -> Result<()> {
    let mut cases = acvp::cases(&dir.join("acvp"))?;
    cases.extend(x509::lamps(&dir.join("lamps/slh-dsa"))?);
    cases.extend(x509::hackathon(&dir.join("hackathon"))?);

    let (mut counts, mut seen) = (BTreeMap::<_, (usize, usize)>::new(), HashSet::new());
    for case in &cases {
        let (passed, all) = counts.entry(case.kind).or_default();
        *all += 1;
        let is_first = seen.insert((case.kind, &case.set));
        if extent == Extent::All || case.suits_an_emulator(is_first) {
            let set = SETS.iter().find(|(name, _)| *name == case.set);
            let (_, perform) = set.with_context(|| format!("the unknown set {:?}", case.set))?;
            perform(&case.task).with_context(|| format!("{}, {}", case.kind, case.place))?;
            *passed += 1;
        }
    }
    for (kind, (passed, all)) in counts {
        println!("{passed:>6} passed  {kind}, of {all}");
    }
    Ok(())
}

impl Case {
    /// An `s` set's key takes 300,000 hashes and its signature millions, so those only verify.
    /// The two signatures cover Keccak, SHA-256 and SHA-512.
    fn suits_an_emulator(&self, is_first_of_its_set: bool) -> bool {
        let is_among = |sets: &[&str]| sets.iter().any(|end| self.set.ends_with(end));
        match self.task {
            Task::Generate { .. } => is_first_of_its_set && is_among(&["f"]),
            Task::Load { .. } => is_first_of_its_set && is_among(&["128f"]),
            Task::Sign { .. } => is_first_of_its_set && is_among(&["SHAKE-128f", "SHA2-256f"]),
            Task::Verify { .. } => is_among(&["SHAKE-128f"]),
            Task::VerifyCertificate { .. } => is_first_of_its_set,
        }
    }
}

fn perform<P: ParameterSet>(task: &Task) -> Result<()> {
    let require_keys = |key: SigningKey<P>, private: &[u8], public: &[u8]| {
        let is_right =
            key.expose_secret() == private && key.verifying_key().as_bytes().as_ref() == public;
        ensure!(is_right, "wrong keys");
        Ok(())
    };
    match task {
        Task::Generate {
            seed,
            private,
            public,
        } => require_keys(SigningKey::from_seed(seed)?, private, public),
        Task::Load { private, public } => {
            require_keys(SigningKey::from_bytes(private)?, private, public)
        }
        Task::Sign {
            private,
            encoded,
            hedge,
            signature,
        } => {
            let (key, message) = (
                SigningKey::<P>::from_bytes(private)?,
                hazmat::encoded(encoded),
            );
            let ours = match hedge {
                Some(hedge) => hazmat::sign(&key, message, hedge)?,
                None => key.sign_deterministic(message)?,
            };
            ensure!(*ours == **signature, "the signature differs");
            Ok(key.verifying_key().verify(message, signature)?)
        }
        Task::Verify {
            public,
            encoded,
            signature,
            is_valid,
        } => require_verdict::<P>(public, hazmat::encoded(encoded), signature, *is_valid),
        Task::VerifyCertificate {
            public,
            signed,
            signature,
        } => {
            require_verdict::<P>(public, signed.into(), signature, true)?;
            let elsewhere = P::verify(public, Message::with_context(signed, b"x")?, signature);
            ensure!(
                elsewhere == Err(Error::InvalidSignature),
                "{elsewhere:?} in a context"
            );
            Ok(())
        }
    }
}

/// On bytes, and with a parsed key.
fn require_verdict<P: ParameterSet>(
    public: &[u8],
    message: Message,
    signature: &[u8],
    is_valid: bool,
) -> Result<()> {
    let (expected, actual) = (P::SIGNATURE_LEN, signature.len());
    let right = match is_valid {
        true => Ok(()),
        false if actual == expected => Err(Error::InvalidSignature),
        false => Err(Error::SignatureLength { expected, actual }),
    };
    let verdicts = [
        P::verify(public, message, signature),
        VerifyingKey::<P>::from_bytes(public)?.verify(message, signature),
    ];
    ensure!(verdicts == [right; 2], "{verdicts:?}");
    Ok(())
}

/// A folder's entries, sorted. There must be one.
fn entries(dir: &Path) -> Result<Vec<PathBuf>> {
    let listing = dir.read_dir();
    let listing = listing.with_context(|| format!("cannot list {}", dir.display()))?;
    let mut paths = listing
        .map(|it| Ok(it?.path()))
        .collect::<Result<Vec<_>>>()?;
    ensure!(!paths.is_empty(), "{} is empty", dir.display());
    paths.sort();
    Ok(paths)
}
