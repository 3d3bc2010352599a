//! Asks `ml-dsa` for the answers, and holds every backend and every way in to them.

use kemlane_mldsa::batch::Claim;
use kemlane_mldsa::{Error, Message, ParameterSet, Seed, hazmat};
use ml_dsa::{ExpandedSigningKey, MlDsaParams};

use crate::common::backends;
use crate::model::Set;

pub(crate) const INVALID: Result<(), Error> = Err(Error::InvalidSignature);

pub(crate) trait Compared: ParameterSet {
    type Theirs: MlDsaParams;

    fn set() -> Set {
        Set::named(Self::NAME)
    }
}

impl Compared for kemlane_mldsa::MlDsa44 {
    type Theirs = ml_dsa::MlDsa44;
}

impl Compared for kemlane_mldsa::MlDsa65 {
    type Theirs = ml_dsa::MlDsa65;
}

impl Compared for kemlane_mldsa::MlDsa87 {
    type Theirs = ml_dsa::MlDsa87;
}

/// A message, and the signature that `ml-dsa` gave it.
pub(crate) struct Case<'a> {
    pub(crate) name: String,
    pub(crate) message: Message<'a>,
    pub(crate) rnd: [u8; 32],
    pub(crate) signature: Vec<u8>,
}

/// A key of `ml-dsa`'s.
pub(crate) struct Oracle<P: Compared> {
    theirs: ExpandedSigningKey<P::Theirs>,
    seed: Option<Seed>,
    pub(crate) public: Vec<u8>,
    pub(crate) expanded: Vec<u8>,
}

impl<P: Compared> Oracle<P> {
    pub(crate) fn from_seed(seed: [u8; 32]) -> Self {
        Self::new(
            ExpandedSigningKey::from_seed(&seed.into()),
            Some(Seed::from_bytes(&seed)),
        )
    }

    pub(crate) fn from_expanded(bytes: &[u8]) -> Self {
        Self::new(
            ExpandedSigningKey::from_expanded(&bytes.try_into().unwrap()),
            None,
        )
    }

    fn new(theirs: ExpandedSigningKey<P::Theirs>, seed: Option<Seed>) -> Self {
        Self {
            public: theirs.verifying_key().encode().to_vec(),
            expanded: theirs.to_expanded().to_vec(),
            theirs,
            seed,
        }
    }

    /// `m_prime` is what `message` should encode to.
    pub(crate) fn case<'a>(
        &self,
        name: &str,
        message: Message<'a>,
        m_prime: &[&[u8]],
        rnd: [u8; 32],
    ) -> Case<'a> {
        let signature = self.theirs.sign_internal(m_prime, &rnd.into());
        Case {
            name: name.to_owned(),
            message,
            rnd,
            signature: signature.encode().to_vec(),
        }
    }

    pub(crate) fn pure<'a>(&self, name: &str, message: &'a [u8], rnd: [u8; 32]) -> Case<'a> {
        self.case(name, message.into(), &[&[0, 0], message], rnd)
    }

    pub(crate) fn deterministic_of_mu<'a>(&self, name: &str, mu: &'a [u8; 64]) -> Case<'a> {
        let signature = self.theirs.sign_mu_deterministic(&(*mu).into());
        Case {
            name: name.to_owned(),
            message: Message::from_mu(mu),
            rnd: [0; 32],
            signature: signature.encode().to_vec(),
        }
    }

    /// Compares the keys in every form, and each signature and verification, singly and as a batch.
    pub(crate) fn compare(&self, cases: &[Case]) {
        for backend in backends() {
            let mut pairs = vec![hazmat::expanded_key::<P>(backend, &self.expanded).unwrap()];
            let mut keys =
                vec![hazmat::signing_key_from_expanded(backend, &self.expanded).unwrap()];
            if let Some(seed) = &self.seed {
                pairs.push(hazmat::key_pair_from_seed::<P>(backend, seed));
                keys.push(hazmat::signing_key_from_seed::<P>(backend, seed));
            }
            for (key, (public, small)) in keys.iter().zip(&pairs) {
                for public in [public, key.verifying_key().as_bytes()] {
                    assert!(public.as_ref() == self.public, "{backend}");
                }
                for expanded in [small, &key.to_expanded()] {
                    assert!(expanded.expose_secret() == self.expanded, "{backend}");
                }
            }

            let items = cases.iter().zip(keys.iter().cycle());
            let items: Vec<_> = items.map(|(case, key)| (key, case.message)).collect();
            let rnds: Vec<_> = cases.iter().map(|case| case.rnd).collect();
            let batch = hazmat::batch::sign(&items, &rnds).unwrap();
            assert_eq!(batch.len(), cases.len());
            for (
                i,
                Case {
                    name,
                    message,
                    rnd,
                    signature,
                },
            ) in cases.iter().enumerate()
            {
                // The key that did not sign this case in the batch, if there are two.
                let other = (i + 1) % keys.len();
                let loaded = hazmat::sign(&keys[other], *message, rnd).unwrap();
                let small = hazmat::sign_expanded(&pairs[other].1, *message, rnd).unwrap();
                for (way, ours) in [("loaded", &loaded), ("small", &small), ("batch", &batch[i])] {
                    assert!(ours[..] == signature[..], "{backend}, {way}: {name}");
                }
                let verdict = keys[other].verifying_key().verify(*message, signature);
                assert_eq!(verdict, Ok(()), "{backend}: {name}");
            }
        }
        let mut trials = Trials::default();
        for case in cases {
            trials.add(&case.name, case.message, &case.signature, Ok(()));
        }
        trials.run::<P>(&self.public);
    }
}

/// Named signatures under one key, each with its verdict.
#[derive(Default)]
pub(crate) struct Trials<'a>(Vec<Trial<'a>>);

struct Trial<'a> {
    name: String,
    message: Message<'a>,
    signature: Vec<u8>,
    verdict: Result<(), Error>,
}

impl<'a> Trials<'a> {
    pub(crate) fn add(
        &mut self,
        name: &str,
        message: impl Into<Message<'a>>,
        signature: &[u8],
        verdict: Result<(), Error>,
    ) {
        self.0.push(Trial {
            name: name.to_owned(),
            message: message.into(),
            signature: signature.to_vec(),
            verdict,
        });
    }

    /// From the key's bytes and parsed, singly and as a batch.
    pub(crate) fn run<P: Compared>(&self, public: &[u8]) {
        for backend in backends() {
            let parsed = hazmat::verifying_key::<P>(backend, public).unwrap();
            let claims = self.0.iter().flat_map(|it| {
                [
                    Claim::new::<P>(public, it.message, &it.signature),
                    Claim::parsed(&parsed, it.message, &it.signature),
                ]
            });
            let batch = hazmat::batch::verify(backend, &Vec::from_iter(claims));
            for (i, it) in self.0.iter().enumerate() {
                let verdicts = [
                    hazmat::verify::<P>(backend, public, it.message, &it.signature),
                    parsed.verify(it.message, &it.signature),
                    batch[2 * i],
                    batch[2 * i + 1],
                ];
                assert_eq!(verdicts, [it.verdict; 4], "{backend}: {}", it.name);
            }
        }
    }
}

/// Whether `ml-dsa` accepts a pure signature with an empty context.
pub(crate) fn they_accept<P: Compared>(public: &[u8], message: &[u8], signature: &[u8]) -> bool {
    let key = ml_dsa::VerifyingKey::<P::Theirs>::decode(&public.try_into().unwrap());
    ml_dsa::Signature::try_from(signature)
        .is_ok_and(|it| key.verify_with_context(message, &[], &it))
}
