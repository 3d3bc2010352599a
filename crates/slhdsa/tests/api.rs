//! Each refusal, and what the types promise.

mod common;

use kemlane_slhdsa::{Error, Message, ParameterSet, PreHash, Signature, SigningKey, VerifyingKey};
use kemlane_slhdsa::{SlhDsaSha2_128f as Set, SlhDsaShake128f, hazmat};
use rand_core::{TryCryptoRng, TryRng};
use signature::{Keypair, RandomizedSigner, SignatureEncoding, Signer, Verifier};

use common::{Replay, bytes};

fn key() -> SigningKey<Set> {
    SigningKey::from_seed(&bytes(48, 1)).unwrap()
}

#[test]
fn a_change_to_any_value_of_a_signature_or_key_is_refused() {
    let (key, refused) = (key(), Err(Error::InvalidSignature));
    let (public, signature) = (
        key.verifying_key(),
        key.sign_deterministic(b"text").unwrap(),
    );
    assert_eq!(public.verify(b"text", &signature), Ok(()));
    for value in 0..signature.len() / 16 {
        let mut changed = signature.to_vec();
        changed[16 * value + value % 16] ^= 1 << (value % 7);
        assert_eq!(public.verify(b"text", &changed), refused, "value {value}");
    }
    for place in 0..32 {
        let mut changed = *public.as_bytes();
        changed[place] ^= 1;
        assert_eq!(Set::verify(&changed, b"text", &signature), refused);
    }
    assert_eq!(public.verify(b"text.", &signature), refused);
    let other_set = SlhDsaShake128f::verify(public.as_bytes(), b"text", &signature);
    assert_eq!(other_set, refused);
}

#[test]
fn contexts_and_pre_hashing_keep_signatures_apart() {
    let (key, digest) = (key(), [7; 32]);
    let messages = [
        Message::from(&digest),
        Message::with_context(&digest, b"a").unwrap(),
        Message::pre_hashed(PreHash::Sha256, &digest, b"").unwrap(),
        Message::pre_hashed(PreHash::Sha3_256, &digest, b"").unwrap(),
        hazmat::encoded(&digest),
    ];
    for (i, signed) in messages.into_iter().enumerate() {
        let signature = key.sign_deterministic(signed).unwrap();
        for (j, claimed) in messages.into_iter().enumerate() {
            assert_eq!(
                key.verifying_key().verify(claimed, &signature).is_ok(),
                i == j
            );
        }
    }
}

#[test]
fn each_wrong_length_is_named() {
    let (key, zeros) = (key(), &[0; 17089]);
    macro_rules! refuses {
        ($error:ident, $expected:literal, |$input:ident| $call:expr) => {
            for actual in [0, $expected - 1, $expected + 1] {
                let ($input, expected) = (&zeros[..actual], $expected);
                assert_eq!($call.err(), Some(Error::$error { expected, actual }));
            }
        };
    }
    refuses!(
        VerifyingKeyLength,
        32,
        |it| VerifyingKey::<Set>::from_bytes(it)
    );
    refuses!(VerifyingKeyLength, 32, |it| Set::verify(
        it,
        b"",
        &zeros[1..]
    ));
    refuses!(SigningKeyLength, 64, |it| SigningKey::<Set>::from_bytes(it));
    refuses!(SeedLength, 48, |it| SigningKey::<Set>::from_seed(it));
    refuses!(SeedLength, 16, |it| hazmat::sign(&key, b"".into(), it));
    refuses!(SignatureLength, 17088, |it| key
        .verifying_key()
        .verify(b"", it));
    refuses!(SignatureLength, 17088, |it| Signature::<Set>::try_from(it));
    refuses!(DigestLength, 48, |it| Message::pre_hashed(
        PreHash::Sha384,
        it,
        b""
    ));
    let too_long = Message::with_context(b"", &zeros[..256]).err();
    assert_eq!(too_long, Some(Error::ContextLength { actual: 256 }));
}

#[test]
fn a_stored_key_loads_unless_its_root_does_not_follow() {
    let key = key();
    let loaded = SigningKey::<Set>::from_bytes(key.expose_secret()).unwrap();
    assert_eq!(loaded.sign_deterministic(b""), key.sign_deterministic(b""));
    // SK.seed, PK.seed and PK.root. Nothing depends on SK.prf.
    for place in [0, 32, 63] {
        let mut damaged = key.expose_secret().to_vec();
        damaged[place] ^= 1;
        let refusal = SigningKey::<Set>::from_bytes(&damaged).err();
        assert_eq!(refusal, Some(Error::InconsistentKey));
    }
}

struct Broken;

impl TryCryptoRng for Broken {}

impl TryRng for Broken {
    type Error = std::fmt::Error;

    fn try_fill_bytes(&mut self, _: &mut [u8]) -> Result<(), Self::Error> {
        Err(std::fmt::Error)
    }

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        Err(std::fmt::Error)
    }

    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        Err(std::fmt::Error)
    }
}

#[test]
fn signing_is_hedged_and_never_goes_on_without_randomness() {
    let (key, rng) = (key(), &mut getrandom::SysRng);
    assert_ne!(key.sign(b"", rng).unwrap(), key.sign(b"", rng).unwrap());
    assert_eq!(key.sign(b"", &mut Broken).err(), Some(Error::Randomness));
    let generated = SigningKey::<Set>::generate(&mut Broken);
    assert_eq!(generated.err(), Some(Error::Randomness));
}

#[test]
fn a_key_does_not_print() {
    assert_eq!(format!("{:?}", key()), "SigningKey<SLH-DSA-SHA2-128f>");
}

#[test]
fn the_signature_traits_are_the_plain_calls() {
    let (key, coins) = (key(), || Replay::new(&[9]));
    let signature = key.try_sign(b"text").unwrap();
    assert_eq!(
        signature.to_bytes(),
        *key.sign_deterministic(b"text").unwrap()
    );
    let hedged = key.try_sign_with_rng(&mut coins(), b"text").unwrap();
    assert_eq!(hedged, key.sign(b"text", &mut coins()).unwrap());
    let public = Keypair::verifying_key(&key);
    assert!(Verifier::verify(&public, b"text", &hedged).is_ok());
    assert!(Verifier::verify(&public, b"other", &hedged).is_err());
}
