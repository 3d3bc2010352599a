//! Signing and verifying, beside the model.

use kemlane_xmss::{Backend, Error, Family, ParameterSet, hazmat, verify};

use crate::model::{Model, noise};
use crate::sets::{id_of, named};

/// The model's public key and signature.
fn signed(set: ParameterSet, index: u64, message: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let model = Model::new(set);
    let (key, signature) = model.sign(index, message, &noise("paths", 60 * model.n));
    ([&id_of(set).to_be_bytes()[..], &key].concat(), signature)
}

fn any_index(set: ParameterSet) -> u64 {
    u64::from_le_bytes(noise(set.name(), 8).try_into().unwrap()) % set.max_signatures()
}

/// `cargo xtask emulate` runs the two tests against the model, on fewer sets.
fn is_emulated() -> bool {
    std::env::var_os("KEMLANE_TEST_EMULATED").is_some()
}

#[test]
fn the_models_signatures_verify_for_every_set() {
    for set in ParameterSet::all().filter(|set| !is_emulated() || set.name().contains("_10_")) {
        let (key, signature) = signed(set, any_index(set), b"message");
        for backend in Backend::available() {
            let result = hazmat::verify(backend, set.family(), &key, b"message", &signature);
            assert_eq!(result, Ok(()), "{set} on {backend}");
        }
    }
}

#[test]
fn our_signatures_are_the_models_for_every_standard_hash() {
    let backend = Backend::selected().unwrap();
    let shape = if is_emulated() {
        "SHA2_20/4_"
    } else {
        "_20/4_"
    };
    for set in ParameterSet::all().filter(|set| set.name().contains(shape)) {
        // Only the lowest tree must be grown again, which keeps this quick.
        let (model, index) = (Model::new(set), 32 + any_index(set) % 32);
        let made = hazmat::generate_and_sign(backend, set, &model.seeds, index, b"message");
        let (key, signature) = made.unwrap();
        let expected = model.sign(index, b"message", &model.paths_in(&signature));
        assert!((key[4..].to_vec(), signature) == expected, "{set}");
    }
}

#[test]
fn messages_may_end_anywhere_in_a_block() {
    // 76 and 128 bytes go before the message, and blocks have 136 and 168.
    for (name, to_end_of_block) in [("XMSS-SHAKE256_10_192", 60), ("XMSS-SHAKE_10_256", 40)] {
        for len in [
            0,
            to_end_of_block - 1,
            to_end_of_block,
            to_end_of_block + 1,
            5000,
        ] {
            let message = noise("message", len);
            let (key, signature) = signed(named(name), 1023, &message);
            assert_eq!(verify(Family::Xmss, &key, &message, &signature), Ok(()));
        }
    }
}

#[test]
fn a_change_to_any_value_is_refused() {
    for set in [
        ParameterSet::for_level(1).unwrap(),
        named("XMSS-SHA2_10_192"),
    ] {
        let (key, signature) = signed(set, 700, b"message");
        let good = [key, b"message".to_vec(), signature];
        let check = |[key, message, signature]: &[Vec<u8>; 3]| {
            verify(set.family(), key, message, signature)
        };
        assert_eq!(check(&good), Ok(()));
        // No value is shorter than 16 bytes. The first three bytes are ids and high indices.
        for (part, first) in [(0, 4), (1, 0), (2, 3)] {
            for byte in (first..good[part].len()).step_by(15) {
                let mut bad = good.clone();
                bad[part][byte] ^= 1 << (byte % 8);
                assert_eq!(
                    check(&bad),
                    Err(Error::InvalidSignature),
                    "{set} {part} {byte}"
                );
            }
        }
    }
}

#[test]
fn a_wrong_length_index_or_family_is_refused_by_name() {
    for (set, other, beyond) in [
        (named("XMSS-SHA2_10_256"), Family::XmssMt, [0, 0, 4]),
        (named("XMSSMT-SHA2_20/2_256"), Family::Xmss, [0x10, 0, 0]),
    ] {
        let (key, mut signature) = signed(set, 0, b"");
        let expected = signature.len();
        for actual in [0, expected - 1, expected + 1] {
            let result = verify(set.family(), &key, b"", &vec![0; actual]);
            assert_eq!(result, Err(Error::SignatureLength { expected, actual }));
        }
        let result = verify(other, &key, b"", &signature);
        assert!(matches!(result, Err(Error::SignatureLength { .. })));
        signature[..3].copy_from_slice(&beyond);
        assert_eq!(
            verify(set.family(), &key, b"", &signature),
            Err(Error::IndexOutOfRange)
        );
    }
}

#[test]
fn no_index_beyond_the_last_is_signed() {
    let (set, backend) = (named("XMSSMT-SHA2_20/4_192"), Backend::selected().unwrap());
    let result = hazmat::generate_and_sign(backend, set, &[0; 72], 1 << 20, b"");
    assert_eq!(result, Err(Error::IndexOutOfRange));
}
