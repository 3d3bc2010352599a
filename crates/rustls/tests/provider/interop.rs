//! Against rustls's own provider, which shares no ML-KEM code and no share layout with ours.

use aws_lc_rs::kem::{DecapsulationKey, EncapsulationKey, ML_KEM_512};
use kemlane_rustls::{ALL_KX_GROUPS, kx_group, provider};
use kemlane_suite::Group;
use rustls::HandshakeKind::{Full, FullWithHelloRetryRequest};
use rustls::crypto::aws_lc_rs::{self as theirs, default_provider};
use rustls::version::TLS12;
use rustls::{Error, NamedGroup, PeerIncompatible, ProtocolVersion};

use crate::pair::{Pair, ours, stock};

#[test]
fn every_stock_group_works_in_both_roles() {
    for &their_group in theirs::ALL_KX_GROUPS {
        let name = their_group.name();
        let our_group = kx_group::find(Group::by_code_point(name.into()).unwrap()).unwrap();
        let as_client = Pair::new(ours(&[our_group]), stock(&[their_group]));
        assert_eq!(as_client.handshake().unwrap(), (name, Full));
        let as_server = Pair::new(stock(&[their_group]), ours(&[our_group]));
        assert_eq!(as_server.handshake().unwrap(), (name, Full));
    }
}

/// rustls has no group for ML-KEM-512, but AWS-LC has the KEM.
#[test]
fn mlkem512_agrees_with_aws_lc_in_both_roles() {
    let offer = kx_group::MLKEM512.start().unwrap();
    let key = EncapsulationKey::new(&ML_KEM_512, offer.pub_key()).unwrap();
    let (ciphertext, secret) = key.encapsulate().unwrap();
    assert_eq!(
        offer.complete(ciphertext.as_ref()).unwrap().secret_bytes(),
        secret.as_ref()
    );

    let key = DecapsulationKey::generate(&ML_KEM_512).unwrap();
    let share = key.encapsulation_key().unwrap().key_bytes().unwrap();
    let answer = kx_group::MLKEM512
        .start_and_complete(share.as_ref())
        .unwrap();
    let secret = key.decapsulate(answer.pub_key[..].into()).unwrap();
    assert_eq!(answer.secret.secret_bytes(), secret.as_ref());
}

#[test]
fn every_row_of_the_table_is_a_group_with_its_code_point() {
    for row in Group::all() {
        let group = kx_group::find(row).unwrap();
        let pair = Pair::new(ours(&[group]), ours(&[kx_group::X25519, group]));
        assert_eq!(u16::from(pair.handshake().unwrap().0), row.code_point());
        let unasked = Pair::new(ours(&[group]), ours(ALL_KX_GROUPS)).handshake();
        assert_eq!(unasked.is_ok(), row.is_standard(), "{row}");
    }
    let named = [
        (kx_group::X25519MLKEM768, NamedGroup::X25519MLKEM768),
        (kx_group::SECP256R1MLKEM768, NamedGroup::secp256r1MLKEM768),
        (kx_group::SECP384R1MLKEM1024, NamedGroup::secp384r1MLKEM1024),
        (kx_group::MLKEM512X25519, NamedGroup::from(0x11EA)),
        (kx_group::SECP256R1MLKEM512, NamedGroup::from(0x11E9)),
        (kx_group::MLKEM512, NamedGroup::MLKEM512),
        (kx_group::MLKEM768, NamedGroup::MLKEM768),
        (kx_group::MLKEM1024, NamedGroup::MLKEM1024),
        (kx_group::X25519, NamedGroup::X25519),
    ];
    for (group, name) in named {
        assert_eq!(group.name(), name);
    }
}

#[test]
fn the_default_providers_agree_on_the_hybrid_at_once() {
    for (client, server) in [
        (provider(), default_provider()),
        (default_provider(), provider()),
    ] {
        let agreed = Pair::new(client, server).handshake().unwrap();
        assert_eq!(agreed, (NamedGroup::X25519MLKEM768, Full));
    }
}

#[test]
fn the_default_hello_has_the_hybrid_share_and_its_x25519_part() {
    let hello = Pair::new(provider(), provider()).client_hello();
    // Extension 51 of 1258 bytes: a list of 1256, which starts with 1216 for group 0x11EC.
    let header = [0, 51, 0x04, 0xEA, 0x04, 0xE8, 0x11, 0xEC, 0x04, 0xC0];
    let start = hello.windows(header.len()).position(|run| run == header);
    let (hybrid, rest) = hello[start.unwrap() + header.len()..].split_at(1216);
    assert_eq!(rest[..4], [0, 0x1D, 0, 32]);
    assert_eq!(rest[4..36], hybrid[1184..]);
}

#[test]
fn a_classical_server_takes_the_hybrids_curve_without_a_retry() {
    for (hybrid, curve, their_curve) in [
        (
            kx_group::X25519MLKEM768,
            kx_group::X25519,
            theirs::kx_group::X25519,
        ),
        (
            kx_group::SECP256R1MLKEM768,
            kx_group::SECP256R1,
            theirs::kx_group::SECP256R1,
        ),
    ] {
        let pair = Pair::new(ours(&[hybrid, curve]), stock(&[their_curve]));
        assert_eq!(pair.handshake().unwrap(), (curve.name(), Full));
    }
}

#[test]
fn a_retry_reaches_the_other_hybrids() {
    for group in [
        theirs::kx_group::SECP256R1MLKEM768,
        theirs::kx_group::SECP384R1MLKEM1024,
    ] {
        let agreed = Pair::new(provider(), stock(&[group])).handshake().unwrap();
        assert_eq!(agreed, (group.name(), FullWithHelloRetryRequest));
    }
}

#[test]
fn ml_kem_alone_and_the_small_hybrids_are_off_by_default() {
    for group in [
        kx_group::MLKEM512,
        kx_group::MLKEM768,
        kx_group::MLKEM1024,
        kx_group::MLKEM512X25519,
        kx_group::SECP256R1MLKEM512,
    ] {
        let refusal = Pair::new(ours(&[group]), provider())
            .handshake()
            .unwrap_err();
        assert_eq!(
            refusal.error,
            Error::from(PeerIncompatible::NoKxGroupsInCommon)
        );
    }
}

#[test]
fn tls12_has_the_curves_and_no_kem() {
    for row in Group::all() {
        let usable = kx_group::find(row)
            .unwrap()
            .usable_for_version(ProtocolVersion::TLSv1_2);
        assert_eq!(usable, !row.is_post_quantum(), "{row}");
    }
    let x25519 = || stock(&[theirs::kx_group::X25519]);
    for (client, server) in [(provider(), x25519()), (x25519(), provider())] {
        let pair = Pair::with_client_versions(&[&TLS12], client, server);
        assert_eq!(pair.handshake().unwrap().0, NamedGroup::X25519);
    }
}
