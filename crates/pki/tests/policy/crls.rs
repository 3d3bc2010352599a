use kemlane_crypto::Alert;
use rcgen::{
    CertificateRevocationListParams as Params, CrlDistributionPoint, CrlIssuingDistributionPoint,
    CrlScope, KeyIdMethod, KeyUsagePurpose, RevocationReason, RevokedCertParams, date_time_ymd,
};

use crate::support::{Holder, case, damaged, extension, name, sequence, tlv};

const NONE: [&str; 0] = [];

/// Number 1, from 2029 to 2031. A certificate's serial number is its name.
pub(crate) fn crl(ca: &Holder, revoked: &[&str], edit: fn(&mut Params)) -> Vec<u8> {
    let entry = |name: &&str| RevokedCertParams {
        serial_number: name.as_bytes().to_vec().into(),
        revocation_time: date_time_ymd(2029, 1, 1),
        reason_code: None,
        invalidity_date: None,
    };
    let mut params = Params {
        this_update: date_time_ymd(2029, 1, 1),
        next_update: date_time_ymd(2031, 1, 1),
        crl_number: 1.into(),
        issuing_distribution_point: None,
        revoked_certs: revoked.iter().map(entry).collect(),
        key_identifier_method: KeyIdMethod::Sha256,
    };
    edit(&mut params);
    params.signed_by(&ca.issuer()).unwrap().der().to_vec()
}

pub(crate) fn plain(ca: &Holder, revoked: &[&str]) -> Vec<u8> {
    crl(ca, revoked, |_| {})
}

fn three() -> (Holder, Holder, Vec<u8>) {
    let root = Holder::root("root", |_| {});
    let ca = root.ca("ca", |_| {});
    let leaf = ca.leaf(|_| {}).der;
    (root, ca, leaf)
}

#[test]
fn a_handshake_hears_of_a_revocation_or_a_missing_crl() {
    let (root, ca, leaf) = three();
    let verdict = |crl: &[u8]| {
        case(&[&root.der], &[&leaf, &ca.der])
            .crls(&[crl])
            .in_handshake()
    };
    assert_eq!(verdict(&plain(&root, &[])), Err(Alert::CERTIFICATE_UNKNOWN));
    assert_eq!(
        verdict(&plain(&ca, &["leaf"])),
        Err(Alert::CERTIFICATE_REVOKED)
    );
    assert_eq!(case(&[&root.der], &[&leaf, &ca.der]).in_handshake(), Ok(()));
}

#[test]
fn crls_bind_the_whole_path() {
    let (root, ca, leaf) = three();
    let chain = || case(&[&root.der], &[&leaf, &ca.der]);
    // A serial number means nothing on another CA's list.
    let (upper, lower) = (plain(&root, &["leaf"]), plain(&ca, &["ca"]));
    assert_eq!(chain().crls(&[&upper, &lower]).accepted(), NONE);
    chain().crls(&[&upper]).refused("its issuer, CN=ca");
    chain().crls(&[&lower]).refused("its issuer, CN=root");
    (case(&[&root.der, &ca.der], &[&leaf]).crls(&[&lower])).refused("its issuer, CN=root");
    assert_eq!(
        chain().crls(&[&upper]).exempting("ca").accepted(),
        ["CN=leaf"]
    );
    assert_eq!(
        chain().crls(&[&lower]).exempting("cn = Root").accepted(),
        ["CN=ca"]
    );
    chain()
        .crls(&[&upper])
        .exempting("root")
        .refused("no CRL covers it");

    let (no_leaf, no_ca) = (plain(&ca, &["leaf"]), plain(&root, &["ca"]));
    (chain().crls(&[&upper, &no_leaf])).refused("1 (CN=leaf) was revoked at 2029-01-01");
    (chain().crls(&[&no_ca, &lower])).refused("2 (CN=ca) was revoked");
    (chain().crls(&[&upper, &no_leaf]).exempting("ca")).refused("was revoked");
    let unrelated = plain(&Holder::root("other", |_| {}), &[]);
    chain().crls(&[&unrelated]).refused("no CRL covers it");
}

/// With a namesake of the root in the path, the root's list would pass for a stranger's.
#[test]
fn a_self_made_namesake_does_not_get_round_a_crl() {
    let (root, ca, leaf) = three();
    let namesake = Holder::root("root", |_| {});
    let direct = root.leaf(|_| {}).der;
    (case(&[&root.der], &[&direct, &namesake.der]).crls(&[&plain(&root, &["leaf"])]))
        .refused("1 (CN=leaf) was revoked");
    (case(&[&root.der], &[&leaf, &ca.der, &namesake.der])
        .crls(&[&plain(&root, &["ca"]), &plain(&ca, &[])]))
    .refused("2 (CN=ca) was revoked");
    let unrelated = plain(&Holder::root("other", |_| {}), &[]);
    (case(&[&root.der], &[&direct, &namesake.der]).crls(&[&unrelated, &plain(&namesake, &[])]))
        .refused("is from another key, which");
}

#[test]
fn trusting_a_certificate_does_not_shield_it() {
    let (root, ca, leaf) = three();
    let (no_leaf, no_ca) = (plain(&ca, &["leaf"]), plain(&root, &["ca"]));
    let pinned = || case(&[&leaf], &[&leaf]);
    pinned().crls(&[&no_leaf]).refused("was revoked");
    assert_eq!(pinned().crls(&[&no_ca]).accepted(), ["CN=leaf"]);
    let clean = plain(&ca, &[]);
    for trusted in [&[&ca.der[..]][..], &[&root.der, &ca.der], &[&leaf, &ca.der]] {
        (case(trusted, &[&leaf]).crls(&[&clean, &no_ca])).refused("(CN=ca) was revoked");
    }
    let no_root = plain(&root, &["root"]);
    (case(&[&root.der], &[&root.der]).crls(&[&no_root])).refused("(CN=root) was revoked");
}

#[test]
fn a_doubtful_crl_is_a_refusal_even_beside_a_good_one() {
    let (root, ca, leaf) = three();
    let good = plain(&root, &[]);
    let cases = [
        (damaged(&plain(&ca, &[])), "1.crl has a bad signature"),
        (
            plain(&Holder::root("ca", |_| {}), &[]),
            "is from another key, which",
        ),
        (
            crl(&ca, &[], |crl| crl.next_update = date_time_ymd(2029, 6, 1)),
            "has expired: a new one was due at 2029-06-01",
        ),
        (
            crl(&ca, &[], |crl| crl.this_update = date_time_ymd(2030, 6, 1)),
            "is not valid yet",
        ),
    ];
    for (bad, message) in &cases {
        (case(&[&root.der], &[&leaf, &ca.der]).crls(&[&good, bad])).refused(message);
    }

    let mut ca = root.ca("ca", |ca| {
        ca.key_usages = vec![KeyUsagePurpose::KeyCertSign]
    });
    ca.params.key_usages.clear();
    (case(&[&root.der], &[&ca.leaf(|_| {}).der, &ca.der]).crls(&[&plain(&ca, &[])]))
        .refused("lacks cRLSign");
}

#[test]
fn the_newest_crl_counts_in_any_order() {
    let (_, ca, leaf) = three();
    let with = |crls: [&[u8]; 2], check: &dyn Fn(crate::support::Case<'_>)| {
        check(case(&[&ca.der], &[&leaf]).crls(&crls));
        check(case(&[&ca.der], &[&leaf]).crls(&[crls[1], crls[0]]));
    };
    let second: fn(&mut Params) = |crl| crl.crl_number = 256.into();
    let stale = crl(&ca, &["leaf"], |crl| {
        (crl.crl_number, crl.next_update) = (2.into(), date_time_ymd(2029, 6, 1));
        crl.revoked_certs[0].reason_code = Some(RevocationReason::CertificateHold);
    });
    let (clean, revoking) = (plain(&ca, &[]), plain(&ca, &["leaf"]));
    with([&stale, &crl(&ca, &[], second)], &|it| drop(it.accepted()));
    with([&clean, &crl(&ca, &["leaf"], second)], &|it| {
        it.refused("was revoked")
    });
    with([&clean, &revoking], &|it| it.refused("was revoked"));
    // Only a hold can be lifted, and only by a newer list.
    with([&revoking, &crl(&ca, &[], second)], &|it| {
        it.refused("was revoked")
    });
    with([&stale, &clean], &|it| it.refused("was revoked"));
}

#[test]
fn a_trusted_namesake_has_a_crl_of_its_own() {
    let (old, new) = (Holder::root("ca", |_| {}), Holder::root("ca", |_| {}));
    let (leaf, old_crl) = (new.leaf(|_| {}).der, plain(&old, &["leaf"]));
    let chain = || case(&[&old.der, &new.der], &[&leaf]);
    chain().crls(&[&old_crl, &plain(&new, &[])]).accepted();
    chain().crls(&[&old_crl]).refused("no CRL covers it");
}

#[test]
fn a_partial_crl_covers_only_its_part() {
    fn shard(scope: CrlScope) -> Option<CrlIssuingDistributionPoint> {
        Some(CrlIssuingDistributionPoint {
            distribution_point: point(),
            scope: Some(scope),
        })
    }
    fn point() -> CrlDistributionPoint {
        let uris = vec!["http://ca.example/1.crl".into()];
        CrlDistributionPoint { uris }
    }
    let (_, ca, outside) = three();
    let inside = ca.leaf(|leaf| leaf.crl_distribution_points = vec![point()]);
    let users = crl(&ca, &[], |crl| {
        crl.issuing_distribution_point = shard(CrlScope::UserCertsOnly)
    });
    let cas = crl(&ca, &[], |crl| {
        crl.issuing_distribution_point = shard(CrlScope::CaCertsOnly)
    });
    case(&[&ca.der], &[&inside.der]).crls(&[&users]).accepted();
    (case(&[&ca.der], &[&inside.der]).crls(&[&cas])).refused("no CRL covers it");
    (case(&[&ca.der], &[&outside]).crls(&[&users])).refused("no CRL covers it");
    let listing = crl(&ca, &["leaf"], |crl| {
        crl.issuing_distribution_point = shard(CrlScope::UserCertsOnly)
    });
    (case(&[&ca.der], &[&outside]).crls(&[&plain(&ca, &[]), &listing])).refused("was revoked");
}

#[test]
fn version_1_is_read_and_what_is_not_understood_is_refused() {
    let (_, ca, leaf) = three();
    let refused = |crl: &[u8], message| case(&[&ca.der], &[&leaf]).crls(&[crl]).refused(message);
    let revoking = plain(&ca, &["leaf"]);
    let version_1 = ca.resign(&revoking, |body| *body = body[1..6].into());
    refused(&version_1, "was revoked");
    refused(
        &ca.resign(&revoking, |body| drop(body.remove(4))),
        "has no nextUpdate",
    );
    refused(
        &ca.resign(&revoking, |body| body[1] = vec![0x30, 0]),
        "CRL is malformed",
    );
    refused(
        &ca.der,
        "holds a certificate, but a revocation list is needed",
    );

    // One critical extension of 2.5.29, whose value has five bytes.
    let extensions = |arc, value: [u8; 5]| {
        let head = [
            0xa0, 19, 0x30, 17, 0x30, 15, 6, 3, 0x55, 0x1d, arc, 1, 1, 0xff, 4, 5,
        ];
        ca.resign(&revoking, |body| body[6] = [&head[..], &value].concat())
    };
    refused(
        &extensions(27, [2, 3, 1, 0, 0]),
        "is a delta CRL without a number",
    );
    refused(
        &extensions(28, [0x30, 3, 0x86, 1, 0xff]),
        "CRL is malformed",
    );
    refused(&extensions(99, [2, 3, 1, 0, 0]), "has a critical extension");
}

#[test]
fn a_crl_may_spell_its_issuer_in_another_string_type_or_case() {
    use rcgen::{DnType::CommonName, DnValue};

    let (_, mut ca, leaf) = three();
    for name in [
        DnValue::PrintableString("ca".try_into().unwrap()),
        DnValue::BmpString("ca".try_into().unwrap()),
        DnValue::TeletexString(" CA ".try_into().unwrap()),
    ] {
        ca.params.distinguished_name.push(CommonName, name);
        let chain = || case(&[&ca.der], &[&leaf]);
        assert_eq!(chain().crls(&[&plain(&ca, &[])]).accepted(), ["CN=ca"]);
        (chain().crls(&[&plain(&ca, &["leaf"])]).exempting("ca")).refused("was revoked");
    }
}

#[test]
fn an_intermediate_that_has_changed_its_key_has_a_crl_for_each() {
    let (root, old, leaf) = three();
    let new = root.ca("ca", |_| {});
    let (upper, new_crl) = (plain(&root, &[]), plain(&new, &["other"]));
    let chain = || case(&[&root.der], &[&leaf, &old.der]);
    chain()
        .crls(&[&upper, &new_crl, &plain(&old, &[])])
        .accepted();
    chain()
        .crls(&[&upper, &new_crl])
        .refused("is from another key, which");
}

#[test]
fn a_distribution_point_may_be_relative_to_its_issuer() {
    let (_, ca, _) = three();
    let common = |text| (3, tlv(0x0c, text));
    let relative = tlv(0xa0, tlv(0xa1, &name(&[common("one")])[4..]));
    let full = |last| {
        tlv(
            0xa0,
            tlv(0xa0, tlv(0xa4, name(&[common("CA"), common(last)]))),
        )
    };
    let scope = [tlv(6, [0x55, 0x1d, 28]), tlv(4, tlv(0x30, &relative))];
    let shard = ca.resign(&plain(&ca, &[]), |body| {
        body[5] = tlv(0xa0, sequence(&[sequence(&scope)]));
    });
    for (point, is_covered) in [
        (relative.clone(), true),
        (full("one"), true),
        (full("two"), false),
        // The certificate names that point for key compromise alone.
        ([full("one"), tlv(0x81, [6, 0x40])].concat(), false),
    ] {
        let points = extension(31, sequence(&[tlv(0x30, point)]));
        let leaf = ca.leaf(|leaf| leaf.custom_extensions.push(points)).der;
        let case = case(&[&ca.der], &[&leaf]).crls(&[&shard]);
        match is_covered {
            true => assert_eq!(case.accepted(), ["CN=ca"]),
            false => case.refused("no CRL covers it"),
        }
    }
}
