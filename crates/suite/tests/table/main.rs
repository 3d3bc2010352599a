//! The table against the specifications, and every row at work.

mod batch;
mod composed;
mod foreign;
mod host;
#[cfg(target_os = "linux")]
mod stack;

use std::collections::HashSet;

use kemlane_suite::{Error, Group, Kem, ReusableKey};

#[test]
fn groups_have_the_specified_code_points_and_sizes() {
    let mut specified = vec![
        ("X25519MLKEM768", 0x11EC, 1216, 1120, 64),
        ("SecP256r1MLKEM768", 0x11EB, 1249, 1153, 64),
        ("SecP384r1MLKEM1024", 0x11ED, 1665, 1665, 80),
        ("MLKEM512X25519", 0x11EA, 832, 800, 64),
        ("SecP256r1MLKEM512", 0x11E9, 865, 833, 64),
        ("MLKEM512", 0x0200, 800, 768, 32),
        ("MLKEM768", 0x0201, 1184, 1088, 32),
        ("MLKEM1024", 0x0202, 1568, 1568, 32),
        ("X25519", 29, 32, 32, 32),
        ("secp256r1", 23, 65, 65, 32),
        ("secp384r1", 24, 97, 97, 48),
        ("secp521r1", 25, 133, 133, 66),
        ("p256_mlkem512", 0x2F4B, 865, 833, 64),
        ("x25519_mlkem512", 0x2FB6, 832, 800, 64),
        ("p384_mlkem768", 0x2F4C, 1281, 1185, 80),
        ("x448_mlkem768", 0x2FB7, 1240, 1144, 88),
        ("p521_mlkem1024", 0x2F4D, 1701, 1701, 98),
        ("MLKEM512TRH", 0xFEA0, 800, 768, 32),
        ("MLKEM768TRH", 0xFEA1, 1184, 1088, 32),
        ("MLKEM1024TRH", 0xFEA2, 1568, 1568, 32),
        ("X25519MLKEM512TRH", 0xFEA3, 832, 800, 64),
        ("X25519MLKEM768TRH", 0xFEA4, 1216, 1120, 64),
        ("SecP256r1MLKEM512TRH", 0xFEA5, 865, 833, 64),
        ("SecP256r1MLKEM768TRH", 0xFEA6, 1249, 1153, 64),
        ("hqc1", 0xFE33, 2241, 4433, 32),
        ("hqc3", 0xFE36, 4514, 8978, 32),
        ("hqc5", 0xFE39, 7237, 14421, 32),
        ("p256_hqc1", 0xFE34, 2306, 4498, 64),
        ("x25519_hqc1", 0xFE35, 2273, 4465, 64),
        ("p384_hqc3", 0xFE37, 4611, 9075, 80),
        ("x448_hqc3", 0xFE38, 4570, 9034, 88),
        ("p521_hqc5", 0xFE3A, 7370, 14554, 98),
    ];
    if cfg!(feature = "legacy-kems") {
        specified.extend([
            ("ntruhps2048509", 0xFEB0, 699, 699, 32),
            ("ntruhps2048677", 0xFEB1, 930, 930, 32),
            ("ntruhps4096821", 0xFEB2, 1230, 1230, 32),
            ("LightSaber", 0xFEB3, 672, 736, 32),
            ("Saber", 0xFEB4, 992, 1088, 32),
            ("FireSaber", 0xFEB5, 1312, 1472, 32),
        ]);
    }
    assert_eq!(Group::all().len(), specified.len());
    for (name, code_point, client_len, server_len, secret_len) in specified {
        let group = Group::by_code_point(code_point).unwrap();
        assert_eq!(group.name(), name);
        assert_eq!(group.is_post_quantum(), code_point >= 0x0200);
        assert_eq!(group.is_standard(), code_point < 0x2000);
        assert_eq!(group.is_experimental(), code_point >= 0xFE00);
        assert_eq!(group.secret_len(), secret_len);

        let offer = group.offer().unwrap();
        assert_eq!(offer.share().len(), client_len, "{group}");
        let (server_share, server_secret) = group.answer(offer.share()).unwrap();
        assert_eq!(server_share.len(), server_len, "{group}");
        let secret = offer.finish(&server_share).unwrap();
        assert_eq!(secret.expose_secret(), server_secret.expose_secret());
        assert_eq!(secret.expose_secret().len(), secret_len, "{group}");
    }
    assert_eq!(Group::by_code_point(0x6399), None, "a draft of Kyber");
}

#[test]
fn every_part_of_every_share_is_fresh() {
    for group in Group::all() {
        let offers = [(); 2].map(|()| group.offer().unwrap());
        let answers = [(); 2].map(|()| group.answer(offers[0].share()).unwrap().0);
        let mut seen = HashSet::new();
        for share in [
            offers[0].share(),
            offers[1].share(),
            &answers[0],
            &answers[1],
        ] {
            assert!(share.windows(16).all(|run| seen.insert(run)), "{group}");
        }
    }
}

#[test]
fn only_a_hybrid_has_a_classical_part() {
    let mut parts = Vec::new();
    for group in Group::all().iter().filter(|group| group.is_standard()) {
        let offer = group.offer().unwrap();
        let Some((classical, share)) = offer.classical_part() else {
            assert!(offer.into_classical_part().is_none());
            continue;
        };
        let (server_share, server_secret) = classical.answer(share).unwrap();
        let secret = offer
            .into_classical_part()
            .unwrap()
            .finish(&server_share)
            .unwrap();
        assert_eq!(secret.expose_secret(), server_secret.expose_secret());
        parts.push(classical.name());
    }
    let curves = ["X25519", "secp256r1", "secp384r1", "X25519", "secp256r1"];
    assert_eq!(parts, curves);
}

#[test]
fn names_match_loosely_and_a_wrong_one_gets_the_list() {
    assert_eq!(
        Group::by_name("x25519-ML_KEM-768").unwrap(),
        &Group::X25519MLKEM768
    );
    assert_eq!(Kem::by_name("mlkem1024").unwrap(), &Kem::ML_KEM_1024);
    assert!(Group::by_name("").is_err());
    assert!(Group::by_name("MLKEM76").is_err());
    let unknown = Kem::by_name("kyber\x1b").unwrap_err().to_string();
    assert!(unknown.starts_with(
        r#"unknown KEM "kyber\u{1b}"; choose one of ML-KEM-512, ML-KEM-768, ML-KEM-1024"#
    ));
}

#[test]
fn kems_round_trip_on_bytes() {
    let families = [("2.16.840.1.101.3.4.4", 0xFE40), ("1.3.9999.75", 0xFE50)];
    assert_eq!(
        Kem::all().len(),
        3 << u8::from(cfg!(feature = "legacy-kems"))
    );
    for (kem, index) in Kem::all().iter().zip(0u16..) {
        let ((arc, first_scheme), set) = (families[usize::from(index / 3)], index % 3);
        assert_eq!(Kem::by_oid(&format!("{arc}.{}", set + 1)), Some(kem));
        assert_eq!(kem.scheme().unwrap().0, first_scheme + set);
        assert_eq!(kem.is_experimental(), index >= 3);
        let seed = kem.generate_seed().unwrap();
        assert_ne!(
            seed.expose_secret(),
            kem.generate_seed().unwrap().expose_secret()
        );
        let (ek, dk) = kem.key_pair_from_seed(seed.expose_secret()).unwrap();
        assert_eq!(kem.encapsulation_key(dk.expose_secret()).unwrap(), ek);
        let (ciphertext, sent) = kem.encapsulate(&ek).unwrap();
        let received = kem.decapsulate(dk.expose_secret(), &ciphertext).unwrap();
        assert_eq!(sent.expose_secret(), received.expose_secret());
        assert_eq!(dk.expose_secret().len(), kem.decapsulation_key_len());
        assert_eq!(format!("{sent:?}"), "Secret { .. }");
    }
}

#[test]
fn bad_bytes_are_the_senders_fault() {
    let kem = &Kem::ML_KEM_768;
    let (ek, dk) = kem.key_pair_from_seed(&[1; 64]).unwrap();
    let (ciphertext, _) = kem.encapsulate(&ek).unwrap();
    let dk = dk.expose_secret();
    let mut wrong_hash = dk.to_vec();
    wrong_hash[dk.len() - 64] ^= 1;

    let errors: [Error; 8] = [
        kem.key_pair_from_seed(&[1; 63]).unwrap_err(),
        kem.encapsulate(&ek[1..]).unwrap_err(),
        kem.encapsulate(&vec![0xFF; ek.len()]).unwrap_err(),
        kem.decapsulate(&dk[1..], &ciphertext).unwrap_err(),
        kem.decapsulate(dk, &ciphertext[1..]).unwrap_err(),
        kem.decapsulate(&wrong_hash, &ciphertext).unwrap_err(),
        kem.encapsulation_key(&wrong_hash).unwrap_err(),
        Group::X25519.answer(&[0; 32]).unwrap_err(),
    ];
    for error in errors {
        assert!(error.is_invalid_input(), "{error}");
    }
    assert_eq!(
        Group::X25519MLKEM768.answer(&[]).unwrap_err().to_string(),
        "the X25519MLKEM768 key share has 0 bytes, but must have 1216"
    );
}

#[test]
fn the_check_of_a_share_agrees_with_the_answer() {
    let has_ml_kem = |group: &&Group| group.name().to_uppercase().contains("MLKEM");
    for group in Group::all().iter().filter(has_ml_kem) {
        let offer = group.offer().unwrap();
        let share = offer.share();
        assert!(group.check_client_share(share).is_ok());
        assert!(group.check_client_share(&share[1..]).is_err());
        let mut refused = 0;
        for position in [0, 1, 200, 201, 202, share.len() - 34, share.len() - 2] {
            let mut damaged = share.to_vec();
            damaged[position..][..2].fill(0xFF);
            let is_valid = group.check_client_share(&damaged).is_ok();
            assert_eq!(is_valid, group.answer(&damaged).is_ok(), "{group}");
            refused += usize::from(!is_valid);
        }
        assert!(refused >= 3, "{group}");
    }
}

#[test]
fn the_modulus_check_stops_exactly_at_q() {
    for (pair, is_valid) in [(3328_u32, true), (3329, false)] {
        for shift in [0, 12] {
            let mut ek = [0; 800];
            ek[765..768].copy_from_slice(&(pair << shift).to_le_bytes()[..3]);
            ek[768..].fill(0xFF);
            assert_eq!(Group::MLKEM512.check_client_share(&ek).is_ok(), is_valid);
        }
    }
}

/// The values are OpenSSL's. The scalar needs clamping at both ends, and the point is above p.
#[test]
fn x448_gives_the_known_key_and_secret() {
    let hex = |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
    let ml_kem = ReusableKey::generate(&Group::MLKEM768).unwrap();
    let private = [ml_kem.to_bytes().expose_secret(), &[0x7F; 56]].concat();
    let key = ReusableKey::from_bytes(&Group::X448_MLKEM768, &private).unwrap();
    assert_eq!(
        hex(&key.share()[1184..]),
        "c2e4081c9050316930921bfefd328828048d67d344a38f6e0514d638\
         0dc653279cbd23d1b99bf94823d21340cf9605f7af33dbce7c98f3df"
    );
    let secret = key.finish(&[0xFF; 1088 + 56]).unwrap();
    assert_eq!(
        hex(&secret.expose_secret()[32..]),
        "e5d8bd281d97abc3774fbf3d4a98358a1b7dea46fd1dfbf24f6cf1ff\
         8b0aa5316dd9d680e1c6d983139e110c2652eb60fe4bf9034df51e45"
    );
}

/// 0, 1 and p - 1 have small order, and p and p + 1 are other spellings of the first two.
#[test]
fn x448_points_of_small_order_are_refused() {
    let group = &Group::X448_MLKEM768;
    let mut points = [[0; 56], [0; 56], [0xFF; 56], [0xFF; 56], [0xFF; 56]];
    points[1][0] = 1;
    (points[2][0], points[2][28], points[3][28]) = (0xFE, 0xFE, 0xFE);
    points[4][..28].fill(0);
    for point in points {
        let share = [&group.offer().unwrap().share()[..1184], &point].concat();
        assert!(group.answer(&share).unwrap_err().is_invalid_input());
    }
}

#[test]
fn a_reusable_key_survives_being_stored() {
    for group in Group::all().iter().filter(|group| !group.is_single_use()) {
        let key = ReusableKey::generate(group).unwrap();
        let stored = key.to_bytes().expose_secret();
        let restored = ReusableKey::from_bytes(group, stored).unwrap();
        assert_eq!(restored.share(), key.share());
        for key in [&key, &restored, &restored] {
            let (server_share, sent) = group.answer(key.share()).unwrap();
            let received = key.finish(&server_share).unwrap();
            assert_eq!(sent.expose_secret(), received.expose_secret());
        }
        let short = ReusableKey::from_bytes(group, &stored[1..]);
        assert!(short.unwrap_err().is_invalid_input());
    }
    let zero = ReusableKey::from_bytes(&Group::SECP256R1, &[0; 32]);
    assert!(zero.unwrap_err().is_invalid_input());
}

#[test]
fn a_single_use_key_is_never_stored_and_is_not_ml_kem() {
    for name in ["MLKEM768TRH", "X25519MLKEM768TRH"] {
        let group = Group::by_name(name).unwrap();
        let twin = Group::by_name(name.trim_end_matches("TRH")).unwrap();
        assert!(group.is_single_use() && !twin.is_single_use());
        let stored = ReusableKey::generate(twin).unwrap();
        for refused in [
            ReusableKey::generate(group),
            ReusableKey::from_bytes(group, stored.to_bytes().expose_secret()),
        ] {
            assert!(
                refused
                    .unwrap_err()
                    .to_string()
                    .contains("decapsulates once")
            );
        }
        let offer = group.offer().unwrap();
        let (server_share, sent) = twin.answer(offer.share()).unwrap();
        let received = offer.finish(&server_share).unwrap();
        assert_ne!(sent.expose_secret(), received.expose_secret());
    }
    assert!(Kem::by_name("ML-KEM-768-TRH").is_err() && Kem::by_oid("").is_none());
}
