//! Every row for signatures at work. `cargo xtask vectors` checks them against public data.

use kemlane_suite::{Kem, Method, Scheme, Signature, SigningKey, is_same_name};
use rustls_pki_types::SignatureVerificationAlgorithm;

fn generate(name: &str) -> SigningKey {
    SigningKey::generate(Signature::by_name(name).unwrap()).unwrap()
}

fn verifies(key: &SigningKey, message: &[u8], signature: &[u8]) -> bool {
    let verified = key
        .algorithm()
        .verify_signature(key.public_key(), message, signature);
    verified.is_ok()
}

/// The small SLH-DSA sets and the large RSA ones take seconds each in a debug build.
#[test]
fn signatures_verify_and_damaged_ones_do_not() {
    let names = "ML-DSA-44 ML-DSA-65 ML-DSA-87 SLH-DSA-SHA2-128f Falcon-512 Falcon-1024 \
                 RSA-2048 ECDSA-P256 ECDSA-P384 ECDSA-P521 Ed25519";
    for name in names.split_whitespace() {
        let key = generate(name);
        let row = key.algorithm();
        assert_eq!(row.name(), name);
        let found = Signature::of_public_key(&row.public_key_alg_id(), key.public_key());
        assert_eq!(found, Some(row));

        let restored = SigningKey::from_pkcs8(key.pkcs8().expose_secret()).unwrap();
        let signature = restored.sign(b"message").unwrap();
        let len = signature.len();
        assert!(len == row.max_signature_len() || name.starts_with("ECDSA"));
        assert!(verifies(&key, b"message", &signature), "{name}");
        assert!(!verifies(&key, b"massage", &signature), "{name}");
        let mut flipped = signature.clone();
        flipped[len / 2] ^= 1;
        let longer = [&signature[..], &[0]].concat();
        for damaged in [&flipped[..], &signature[..len / 2], &longer, &[]] {
            assert!(!verifies(&key, b"message", damaged), "{name}");
        }
        let short_key = row.verify_signature(&key.public_key()[1..], b"message", &signature);
        assert!(short_key.is_err(), "{name}");
    }
}

#[test]
fn a_falcon_signature_is_padded_in_full_or_not_at_all() {
    let key = generate("falcon512");
    let signatures = std::iter::repeat_with(|| key.sign(b"message").unwrap());
    let signature = signatures
        .take(20)
        .find(|signature| signature.ends_with(&[0, 0]))
        .unwrap();
    let bare = signature.iter().rposition(|&byte| byte != 0).unwrap() + 1;
    assert!(verifies(&key, b"message", &signature[..bare]));
    assert!(!verifies(&key, b"message", &signature[..bare + 1]));
}

#[test]
fn a_key_whose_halves_differ_is_refused() {
    for name in ["SLH-DSA-SHA2-128f", "Falcon-512"] {
        let mut der = generate(name).pkcs8().expose_secret().to_vec();
        *der.last_mut().unwrap() ^= 1;
        let error = SigningKey::from_pkcs8(&der).unwrap_err();
        assert!(error.is_invalid_input() && error.to_string().contains("does not match"));
        assert!(
            SigningKey::from_pkcs8(&der[1..])
                .unwrap_err()
                .is_invalid_input()
        );
    }
}

/// The public key does not depend on F, and with F zeroed signing would never end.
#[test]
fn a_falcon_key_that_is_no_basis_is_refused() {
    let mut der = generate("Falcon-512").pkcs8().expose_secret().to_vec();
    let end = der.len() - 897;
    der[end - 512..end].fill(0);
    let error = SigningKey::from_pkcs8(&der).unwrap_err();
    assert!(error.to_string().contains("not a Falcon basis"), "{error}");
}

#[test]
fn an_ml_dsa_key_is_written_as_its_seed() {
    let key = generate("mldsa65");
    let der = key.pkcs8().expose_secret();
    let header =
        b"\x30\x34\x02\x01\x00\x30\x0b\x06\x09\x60\x86\x48\x01\x65\x03\x04\x03\x12\x04\x22\x80\x20";
    assert_eq!((&der[..22], der.len()), (&header[..], 54));
    assert_eq!(
        format!("{key:?}"),
        "SigningKey { algorithm: ML-DSA-65, .. }"
    );

    let bare = [b"\x30\x32", &der[2..18], b"\x04\x20", &der[22..]].concat();
    assert_eq!(SigningKey::from_pkcs8(&bare).unwrap().spki(), key.spki());

    let mut posing_as_expanded = der.to_vec();
    posing_as_expanded[20] = 0x04;
    assert!(SigningKey::from_pkcs8(&posing_as_expanded).is_err());
    let mut of_ml_kem = der.to_vec();
    of_ml_kem[16..18].copy_from_slice(&[4, 2]);
    let error = SigningKey::from_pkcs8(&of_ml_kem).unwrap_err();
    assert!(error.to_string().contains("OID 2.16.840.1.101.3.4.4.2"));
}

/// AWS-LC makes the keys.
#[test]
fn each_form_of_an_ml_dsa_key_is_read_and_checked() {
    use aws_lc_rs::encoding::AsRawBytes;
    use aws_lc_rs::signature::{self as aws, KeyPair, PqdsaKeyPair, VerificationAlgorithm};
    use der::Tag::{OctetString, Sequence};
    use der::{Encode, asn1::AnyRef};

    let wrap = |tag, contents: &[u8]| AnyRef::new(tag, contents).unwrap().to_der().unwrap();
    for (name, algorithm) in [
        ("ML-DSA-44", &aws::ML_DSA_44_SIGNING),
        ("ML-DSA-65", &aws::ML_DSA_65_SIGNING),
        ("ML-DSA-87", &aws::ML_DSA_87_SIGNING),
    ] {
        let id = wrap(
            Sequence,
            &Signature::by_name(name).unwrap().public_key_alg_id(),
        );
        let load = |form: &[u8]| {
            let fields = [b"\x02\x01\x00", &id[..], &wrap(OctetString, form)].concat();
            SigningKey::from_pkcs8(&wrap(Sequence, &fields))
        };
        let seed = |seed: &[u8]| [&[0x80, seed.len() as u8], seed].concat();
        let alone = |expanded: &[u8]| wrap(OctetString, expanded);
        let both = |expanded: &[u8]| wrap(Sequence, &[alone(&[7; 32]), alone(expanded)].concat());

        let theirs = PqdsaKeyPair::from_seed(algorithm, &[7; 32]).unwrap();
        let expanded = theirs.private_key().as_raw_bytes().unwrap();
        let (public, expanded) = (theirs.public_key().as_ref(), expanded.as_ref());
        for form in [seed(&[7; 32]), alone(expanded), both(expanded)] {
            let key = load(&form).unwrap();
            assert_eq!(key.public_key(), public);
            let (peer, signature) = (algorithm.verification_algorithm(), key.sign(b"message"));
            peer.verify_sig(public, b"message", &signature.unwrap())
                .unwrap();
        }

        let flipped =
            |at: usize| [&expanded[..at], &[expanded[at] ^ 1], &expanded[at + 1..]].concat();
        for (form, cause) in [
            (seed(&[7; 33]), "its seed has the wrong length"),
            (
                alone(&expanded[1..]),
                "its expanded key has the wrong length",
            ),
            // In tr, and in t₀.
            (alone(&flipped(64)), "its parts do not belong together"),
            (alone(&flipped(2559)), "its parts do not belong together"),
            // In K, which only the seed determines.
            (
                both(&flipped(32)),
                "its seed does not expand to its expanded key",
            ),
            (
                both(&expanded[1..]),
                "its seed does not expand to its expanded key",
            ),
        ] {
            let error = load(&form).unwrap_err();
            assert!(
                error.is_invalid_input() && error.to_string().ends_with(cause),
                "{name}: {error}"
            );
        }
    }
}

#[test]
fn xmss_rows_serve_only_to_verify_certificates() {
    use kemlane_xmss::{Family, ParameterSet};
    for (name, family) in [("XMSS", Family::Xmss), ("XMSSMT", Family::XmssMt)] {
        let row = Signature::by_name(name).unwrap();
        let sets = ParameterSet::all().filter(|set| set.family() == family);
        let longest = sets.map(ParameterSet::signature_len).max();
        assert_eq!(longest, Some(row.max_signature_len()));
        assert_eq!(row.code_point(), None);
        let error = SigningKey::generate(row).unwrap_err();
        assert!(error.to_string().contains("has state"));
        assert!(row.verify_signature(&[0, 0, 0, 1], b"", &[]).is_err());
    }
}

/// A main thread on Windows has 1 MiB, and an overflow aborts the test.
#[test]
fn the_largest_key_of_each_family_works_on_a_small_stack() {
    for name in ["ML-DSA-87", "SLH-DSA-SHA2-256f", "Falcon-1024"] {
        let work = move || {
            let key = SigningKey::from_pkcs8(generate(name).pkcs8().expose_secret()).unwrap();
            verifies(&key, b"message", &key.sign(b"message").unwrap())
        };
        let small = std::thread::Builder::new().stack_size(1 << 20);
        assert!(small.spawn(work).unwrap().join().unwrap(), "{name}");
    }
}

#[test]
fn every_scheme_has_its_name() {
    let name = |code_point| Scheme::by_code_point(code_point).map(|scheme| scheme.name);
    for row in Signature::all().iter().filter(|row| row.is_post_quantum()) {
        let own = row.code_point().map(|it| name(it).unwrap());
        assert!(own.is_none_or(|it| is_same_name(it, row.name())), "{row}");
        assert_eq!(row.signs_slowly(), row.name().starts_with("SLH-DSA"));
    }
    for scheme in Method::all().iter().filter_map(Method::scheme) {
        assert_eq!(name(scheme.code_point), Some(scheme.name));
    }
    use kemlane_crypto::Scheme as Id;
    for (bits, id) in [
        (512, Id::ML_KEM_512),
        (768, Id::ML_KEM_768),
        (1024, Id::ML_KEM_1024),
    ] {
        assert_eq!(
            Kem::by_name(&format!("ML-KEM-{bits}")).unwrap().scheme(),
            Some(id)
        );
        assert_eq!(name(id.0), Some(&*format!("mlkem{bits}")));
    }
    assert_eq!(name(0x0A0A), None);
}
