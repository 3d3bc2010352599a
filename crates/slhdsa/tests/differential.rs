//! Against RustCrypto's `slh-dsa`, through the calls that users make.

mod common;

use kemlane_slhdsa::*;
use sha2::{Digest, Sha512};

use common::{Replay, bytes};

fn their_key<Q: slh_dsa::ParameterSet>(seed: &[u8]) -> slh_dsa::SigningKey<Q> {
    let parts = Vec::from_iter(seed.chunks(seed.len() / 3));
    slh_dsa::SigningKey::slh_keygen_internal(parts[0], parts[1], parts[2])
}

/// Keys and signatures are equal on every backend.
fn fast<P: ParameterSet, Q: slh_dsa::ParameterSet>() {
    let (seed, coins) = (bytes(P::SEED_LEN, 1), bytes(P::SEED_LEN / 3, 2));
    let (text, context, theirs) = (bytes(300, 3), bytes(255, 4), their_key::<Q>(&seed));
    let expected = theirs.try_sign_with_context(&text, &context, Some(&coins));
    let (expected, message) = (
        expected.unwrap().to_vec(),
        Message::with_context(&text, &context),
    );
    for backend in Backend::available() {
        let key = hazmat::signing_key_from_seed::<P>(backend, &seed).unwrap();
        assert_eq!(key.expose_secret(), theirs.to_vec(), "{backend}");
        let signature = key.sign(message.unwrap(), &mut Replay::new(&coins));
        assert!(signature.unwrap()[..] == expected, "{backend}");
        assert_eq!(
            key.verifying_key().verify(message.unwrap(), &expected),
            Ok(())
        );
    }
}

/// The peer takes seconds to sign with these sets, so it only verifies.
fn small<P: ParameterSet, Q: slh_dsa::ParameterSet>() {
    let key = SigningKey::<P>::generate(&mut Replay::new(&bytes(96, 5))).unwrap();
    let (public, signature) = (
        key.verifying_key().as_bytes().as_ref(),
        key.sign_deterministic(b""),
    );
    let signature = &signature.unwrap()[..];
    let theirs = slh_dsa::VerifyingKey::<Q>::try_from(public).unwrap();
    let verdict = theirs.try_verify_with_context(b"", b"", &signature.try_into().unwrap());
    assert!(verdict.is_ok());
    for backend in Backend::available() {
        assert_eq!(
            hazmat::verify::<P>(backend, public, b"".into(), signature),
            Ok(())
        );
    }
}

macro_rules! compare {
    ($($name:ident: $check:ident, $ours:ident, $theirs:ident;)*) => {$(
        #[test]
        fn $name() {
            $check::<$ours, slh_dsa::$theirs>();
        }
    )*};
}

compare! {
    sha2_128s: small, SlhDsaSha2_128s, Sha2_128s;
    sha2_128f: fast, SlhDsaSha2_128f, Sha2_128f;
    sha2_192s: small, SlhDsaSha2_192s, Sha2_192s;
    sha2_192f: fast, SlhDsaSha2_192f, Sha2_192f;
    sha2_256s: small, SlhDsaSha2_256s, Sha2_256s;
    sha2_256f: fast, SlhDsaSha2_256f, Sha2_256f;
    shake_128s: small, SlhDsaShake128s, Shake128s;
    shake_128f: fast, SlhDsaShake128f, Shake128f;
    shake_192s: small, SlhDsaShake192s, Shake192s;
    shake_192f: fast, SlhDsaShake192f, Shake192f;
    shake_256s: small, SlhDsaShake256s, Shake256s;
    shake_256f: fast, SlhDsaShake256f, Shake256f;
}

/// Each message takes other leaves, and other digits on every chain.
#[test]
fn deterministic_signatures_are_equal_for_many_messages() {
    let seed = bytes(48, 6);
    let ours = SigningKey::<SlhDsaSha2_128f>::from_seed(&seed).unwrap();
    let theirs = their_key::<slh_dsa::Sha2_128f>(&seed);
    for text in (0..16).map(|i| bytes(i * 13, i as u64)) {
        let expected = theirs.try_sign_with_context(&text, b"", None).unwrap();
        assert!(ours.sign_deterministic(&text).unwrap()[..] == expected.to_vec());
    }
}

#[test]
fn a_pre_hashed_message_has_the_encoding_of_algorithm_23() {
    let (seed, digest) = (bytes(48, 7), Sha512::digest(b"text"));
    let oid = [6, 9, 0x60, 0x86, 0x48, 1, 0x65, 3, 4, 2, 3];
    let encoded = [&[1, 3][..], b"ctx", &oid, &digest].concat();
    let expected = their_key::<slh_dsa::Sha2_128f>(&seed).slh_sign_internal(&[&encoded], None);
    let key = SigningKey::<SlhDsaSha2_128f>::from_seed(&seed).unwrap();
    let pre_hashed = Message::pre_hashed(PreHash::Sha512, &digest, b"ctx").unwrap();
    for message in [pre_hashed, hazmat::encoded(&encoded)] {
        assert!(key.sign_deterministic(message).unwrap()[..] == expected.to_vec());
    }
}
