//! Paths with ML-DSA signatures, which are verified as a batch. AWS-LC makes them.

use std::process::Command;

use kemlane_crypto::Alert;
use rcgen::{
    PKCS_ECDSA_P256_SHA256, PKCS_ML_DSA_44, PKCS_ML_DSA_65, PKCS_ML_DSA_87, SignatureAlgorithm,
};

use crate::support::{Holder, case};

/// From the root down. Each is named by its depth, and the last is a leaf.
fn line(algorithms: &[&'static SignatureAlgorithm]) -> Vec<Holder> {
    let mut line: Vec<Holder> = Vec::new();
    for (depth, algorithm) in algorithms.iter().enumerate() {
        let (name, is_ca) = (depth.to_string(), depth + 1 < algorithms.len());
        line.push(Holder::with_key(
            algorithm,
            &name,
            is_ca,
            line.last(),
            |_| {},
        ));
    }
    line
}

/// Leaf first, without the root.
fn sent(line: &[Holder]) -> Vec<&[u8]> {
    line[1..].iter().rev().map(|it| &it.der[..]).collect()
}

#[test]
fn a_bad_signature_is_found_at_each_position() {
    let (small, middle, large) = (&PKCS_ML_DSA_44, &PKCS_ML_DSA_65, &PKCS_ML_DSA_87);
    let mixed = [large, middle, &PKCS_ECDSA_P256_SHA256, small, middle, small];
    for algorithms in [&[small; 3][..], &[middle; 8], &mixed] {
        let line = line(algorithms);
        let (root, chain) = ([&line[0].der[..]], sent(&line));
        // The keys are new in the first round, and parsed by the last.
        for _ in 0..2 {
            for position in 0..chain.len() {
                let mut bad = chain[position].to_vec();
                // In ML-DSA this is z, so that the signature still decodes.
                let back = if bad.len() > 2420 { 999 } else { 0 };
                *bad.iter_mut().nth_back(back).unwrap() ^= 1;
                let mut chain = chain.clone();
                chain[position] = &bad;
                let culprit = format!("{} (CN={})", position + 1, chain.len() - position);
                case(&root, &chain).refused(&format!("certificate {culprit} has a bad signature"));
                assert_eq!(
                    case(&root, &chain).in_handshake(),
                    Err(Alert::BAD_CERTIFICATE)
                );
            }
            case(&root, &chain).accepted();
            assert_eq!(case(&root, &chain).in_handshake(), Ok(()));
        }
    }
}

#[test]
fn a_namesake_in_the_batch_neither_vouches_nor_condemns() {
    let [own, other] = [(); 2].map(|()| line(&[&PKCS_ML_DSA_44; 3]));
    let (leaf, ca, namesake) = (&own[2].der, &own[1].der, &other[1].der);
    case(&[&other[0].der, &own[0].der], &[leaf, namesake, ca]).accepted();
    case(&[&other[0].der], &[leaf, namesake, ca]).refused("(CN=2) has a bad signature");
    case(&[&other[0].der], &[leaf, ca]).refused("(CN=1) has a bad signature");
}

#[test]
#[cfg(debug_assertions)]
fn the_verdicts_are_a_batchs_unless_the_chain_has_many_paths() {
    let line = line(&[&PKCS_ML_DSA_44; 3]);
    let namesakes = [(); 8].map(|()| line[0].ca("1", |_| {}));
    let with_namesakes = |count| {
        let mut chain = sent(&line);
        chain.extend(namesakes[..count].iter().map(|it| &it.der[..]));
        case(&[&line[0].der], &chain).in_handshake()
    };
    kemlane_suite::faults::with("verify-batch ML-DSA-44", || {
        assert_eq!(with_namesakes(0), Err(Alert::BAD_CERTIFICATE));
        assert_eq!(with_namesakes(7), Err(Alert::BAD_CERTIFICATE));
        assert_eq!(with_namesakes(8), Ok(()));
    });
}

/// The variable is read once per process, so this test runs itself again with it set.
#[test]
fn a_bad_backend_is_not_called_a_bad_signature() {
    if std::env::var("KEMLANE_BACKEND").is_ok_and(|name| name == "abacus") {
        let line = line(&[&PKCS_ML_DSA_44; 3]);
        let cause = "KEMLANE_BACKEND names no backend";
        case(&[&line[0].der], &sent(&line)).refused(&format!("cannot be checked: {cause}"));
        let error =
            kemlane_suite::SigningKey::from_pkcs8(line[0].key.serialized_der()).unwrap_err();
        return assert!(!error.is_invalid_input() && error.to_string().starts_with(cause));
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.arg("a_bad_backend").env("KEMLANE_BACKEND", "abacus");
    let output = String::from_utf8(again.output().unwrap().stdout).unwrap();
    assert!(output.contains("ok. 1 passed"), "{output}");
}
