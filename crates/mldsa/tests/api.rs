//! What the API refuses, what it hides, and the RustCrypto traits.

#[allow(dead_code, reason = "these tests run on the selected backend")]
mod common;

use std::collections::HashSet;

use getrandom::SysRng;
use kemlane_mldsa::{
    Backend, BackendError, Error, ExpandedKey, Message, MlDsa44, MlDsa65, MlDsa87, MuHasher,
    ParameterSet, PreHash, Seed, Signature, SigningKey, VerifyingKey, batch,
};
use rand_core::{TryCryptoRng, TryRng};

use common::{Replay, for_every_set};

for_every_set!(
    wrong_lengths_are_refused,
    a_context_may_have_255_bytes,
    a_failing_generator_is_an_error,
    keys_and_hedged_signatures_are_fresh,
    secrets_never_print,
    the_signature_traits_interoperate,
);

fn key<P: ParameterSet>() -> SigningKey<P> {
    SigningKey::from_seed(&Seed::from_bytes(&[7; 32])).unwrap()
}

/// `(pk, sk, signature)`, of the empty message.
fn sample<P: ParameterSet>() -> [Vec<u8>; 3] {
    let (public, key) = P::key_pair_from_seed(&Seed::from_bytes(&[7; 32])).unwrap();
    let signature = key.sign_deterministic(b"").unwrap();
    [public.as_ref(), key.expose_secret(), &signature].map(<[u8]>::to_vec)
}

#[test]
fn sizes_match_table_2() {
    fn check<P: ParameterSet>(sizes: [usize; 3]) {
        assert_eq!(sample::<P>().map(|it| it.len()), sizes);
        assert_eq!(
            [P::VERIFYING_KEY_LEN, P::EXPANDED_KEY_LEN, P::SIGNATURE_LEN],
            sizes
        );
    }
    check::<MlDsa44>([1312, 2560, 2420]);
    check::<MlDsa65>([1952, 4032, 3309]);
    check::<MlDsa87>([2592, 4896, 4627]);
}

fn wrong_lengths_are_refused<P: ParameterSet>() {
    let [public, expanded, signature] = sample::<P>();
    let parsed = VerifyingKey::<P>::from_bytes(&public).unwrap();
    // Sound bytes, cut short or followed by zeros.
    let around = |sound: &[u8]| {
        let n = sound.len();
        [0, 31, n - 1, n + 1, 2 * n]
            .map(|len| (n, len, [sound, &vec![0; n]].concat()[..len].to_vec()))
    };
    for (expected, actual, public) in around(&public) {
        let error = Some(Error::VerifyingKeyLength { expected, actual });
        assert_eq!(P::verify(&public, b"", &signature).err(), error);
        assert_eq!(VerifyingKey::<P>::from_bytes(&public).err(), error);
    }
    for (expected, actual, expanded) in around(&expanded) {
        let error = Some(Error::ExpandedKeyLength { expected, actual });
        assert_eq!(SigningKey::<P>::from_expanded(&expanded).err(), error);
        assert_eq!(ExpandedKey::<P>::from_bytes(&expanded).err(), error);
    }
    for (expected, actual, signature) in around(&signature) {
        let error = Some(Error::SignatureLength { expected, actual });
        assert_eq!(P::verify(&public, b"", &signature).err(), error);
        assert_eq!(parsed.verify(b"", &signature).err(), error);
        assert_eq!(Signature::<P>::try_from(&signature[..]).err(), error);
    }
}

fn a_context_may_have_255_bytes<P: ParameterSet>() {
    let key = key::<P>();
    let public = key.verifying_key();
    for actual in [255, 256, 65_536] {
        let context = &vec![0; actual][..];
        let errors = [
            Message::with_context(b"", context).err(),
            Message::pre_hashed(PreHash::Sha256, &[0; 32], context).err(),
            MuHasher::new(public.as_bytes().as_ref(), context).err(),
            public.mu_hasher(context).err(),
        ];
        assert_eq!(
            errors,
            [(actual > 255).then_some(Error::ContextLength { actual }); 4]
        );
    }
}

struct BrokenRng;

impl TryRng for BrokenRng {
    type Error = std::fmt::Error;

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        Err(std::fmt::Error)
    }

    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        Err(std::fmt::Error)
    }

    fn try_fill_bytes(&mut self, _: &mut [u8]) -> Result<(), Self::Error> {
        Err(std::fmt::Error)
    }
}

impl TryCryptoRng for BrokenRng {}

fn a_failing_generator_is_an_error<P: ParameterSet>() {
    let key = key::<P>();
    let errors = [
        Seed::generate(&mut BrokenRng).err(),
        SigningKey::<P>::generate(&mut BrokenRng).err(),
        key.sign(b"", &mut BrokenRng).err(),
        key.to_expanded().sign(b"", &mut BrokenRng).err(),
        batch::sign(&[(&key, b"".into()); 2], &mut BrokenRng).err(),
    ];
    assert_eq!(errors, [Some(Error::Randomness); 5]);
}

fn keys_and_hedged_signatures_are_fresh<P: ParameterSet>() {
    let [key, other] = [(); 2].map(|()| SigningKey::<P>::generate(&mut SysRng).unwrap());
    let mut signatures = batch::sign(&[(&key, b"".into()); 9], &mut SysRng).unwrap();
    for _ in 0..2 {
        signatures.push(key.sign(b"", &mut SysRng).unwrap());
        signatures.push(key.to_expanded().sign(b"", &mut SysRng).unwrap());
    }
    signatures.push(key.sign_deterministic(b"").unwrap());
    for signature in &signatures {
        assert_eq!(key.verifying_key().verify(b"", signature), Ok(()));
        assert_eq!(
            other.verifying_key().verify(b"", signature),
            Err(Error::InvalidSignature)
        );
    }
    let distinct: HashSet<_> = signatures.iter().map(|it| &it[..]).collect();
    assert_eq!(distinct.len(), 9 + 4 + 1);
}

fn secrets_never_print<P: ParameterSet>() {
    let (seed, key) = (Seed::from_bytes(&[7; 32]), key::<P>());
    assert_eq!(
        format!("{seed:?} {key:?} {:?}", key.to_expanded()),
        format!("Seed(<redacted>) SigningKey<{0}> ExpandedKey<{0}>", P::NAME)
    );
}

fn the_signature_traits_interoperate<P: ParameterSet<SignatureBytes: From<Signature<P>>>>() {
    use signature::{Keypair, MultipartSigner, MultipartVerifier, RandomizedMultipartSigner};
    use signature::{RandomizedSigner, SignatureEncoding, Signer, Verifier};

    fn cause(error: signature::Error) -> Error {
        *std::error::Error::source(&error)
            .unwrap()
            .downcast_ref()
            .unwrap()
    }

    let (key, parts): (_, &[&[u8]]) = (key::<P>(), &[b"te", b"", b"xt"]);
    let (small, coins) = (key.to_expanded(), || Replay::new(&[1]));
    let fixed = key.sign_deterministic(b"text").unwrap();
    let hedged = key.sign(b"text", &mut coins()).unwrap();
    assert_eq!(Signer::sign(&key, b"text"), fixed);
    assert_eq!(Signer::sign(&small, b"text"), fixed);
    assert_eq!(key.multipart_sign(parts), fixed);
    assert_eq!(key.sign_with_rng(&mut coins(), b"text"), hedged);
    assert_eq!(small.sign_with_rng(&mut coins(), b"text"), hedged);
    assert_eq!(key.multipart_sign_with_rng(&mut coins(), parts), hedged);
    assert_eq!(
        key.try_sign_with_rng(&mut BrokenRng, b"").map_err(cause),
        Err(Error::Randomness)
    );

    let public: VerifyingKey<P> = Keypair::verifying_key(&key);
    assert_eq!(hedged.to_bytes().as_ref(), &hedged[..]);
    assert_eq!(hedged.encoded_len(), P::SIGNATURE_LEN);
    let decoded = Signature::<P>::try_from(hedged.to_bytes().as_ref()).unwrap();
    let verdicts = [
        Verifier::verify(&public, b"text", &decoded),
        public.multipart_verify(parts, &decoded),
        Verifier::verify(&public, b"next", &decoded),
        public.multipart_verify(&parts[1..], &decoded),
    ];
    let invalid = Err(Error::InvalidSignature);
    assert_eq!(
        verdicts.map(|it| it.map_err(cause)),
        [Ok(()), Ok(()), invalid, invalid]
    );
}

/// The variable is read once per process, so this test runs itself again with it set.
#[test]
fn the_environment_forces_a_backend_or_fails() {
    if let Ok(expected) = std::env::var("EXPECTED_BACKEND") {
        let seed = Seed::from_bytes(&[7; 32]);
        let (public, expanded, signature) = ([0; 1312], [0; 2560], [0; 2420]);
        let errors = [
            SigningKey::<MlDsa44>::generate(&mut SysRng).err(),
            SigningKey::<MlDsa44>::from_seed(&seed).err(),
            SigningKey::<MlDsa44>::from_expanded(&expanded).err(),
            ExpandedKey::<MlDsa44>::from_bytes(&expanded).err(),
            VerifyingKey::<MlDsa44>::from_bytes(&public).err(),
            MuHasher::new(&public, b"").err(),
            MlDsa44::key_pair_from_seed(&seed).err(),
            MlDsa44::verify(&public, b"", &signature).err(),
            batch::verify(&[batch::Claim::new::<MlDsa44>(&public, b"", &signature)])[0].err(),
        ];
        let refused = errors.map(|it| it == Some(Error::Backend(BackendError::Unknown)));
        assert_eq!(refused, [expected == "unknown"; 9]);
        return assert_eq!(
            Backend::selected().map_or("unknown", Backend::name),
            expected
        );
    }
    for (name, expected) in [("portable", "portable"), ("mmx", "unknown")] {
        let output = std::process::Command::new(std::env::current_exe().unwrap())
            .arg("the_environment_forces")
            .envs([("KEMLANE_BACKEND", name), ("EXPECTED_BACKEND", expected)])
            .output()
            .unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout);
        assert!(stdout.contains("ok. 1 passed"), "{stdout}");
    }
}
