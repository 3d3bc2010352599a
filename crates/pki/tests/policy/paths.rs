use std::time::Duration;

use kemlane_pki::{Chain, Demand, Peer};
use rcgen::ExtendedKeyUsagePurpose::{ClientAuth, CodeSigning, ServerAuth};
use rcgen::{
    BasicConstraints, CustomExtension, GeneralSubtree, IsCa, KeyUsagePurpose, NameConstraints,
    date_time_ymd,
};

use crate::support::{Edit, Holder, case, damaged, year};

const SOUND: Edit = |_| {};

fn three(root: Edit, ca: Edit, leaf: Edit) -> [Vec<u8>; 3] {
    let root = Holder::root("root", root);
    let ca = root.ca("ca", ca);
    [ca.leaf(leaf).der, ca.der, root.der]
}

fn host(name: &'static str) -> impl Fn(&mut Demand) {
    move |demand| demand.host = Some(name.try_into().unwrap())
}

#[test]
fn any_order_will_do_and_positions_are_the_files() {
    let [leaf, ca, root] = &three(SOUND, SOUND, SOUND);
    case(&[root], &[leaf, ca]).accepted();
    case(&[root], &[root, ca, ca, leaf]).accepted();
    case(&[ca], &[leaf]).accepted();
    let bad = "has a bad signature";
    case(&[root], &[ca, &damaged(leaf)]).refused(&format!("certificate 2 (CN=leaf) {bad}"));
    case(&[root], &[&damaged(ca), leaf]).refused(&format!("certificate 1 (CN=ca) {bad}"));
    case(&[root], &[leaf]).refused("(CN=leaf) is not from a trusted CA, or lacks its intermediate");
    let other = Holder::root("other", SOUND).der;
    case(&[&other], &[leaf, ca, root]).refused("3 (CN=root) is not from a trusted CA: it is self");
}

#[test]
fn each_ca_is_held_to_the_same_rules_trusted_or_not() {
    let cases: [(Edit, _); _] = [
        (|ca| ca.not_after = date_time_ymd(2029, 1, 1), "has expired"),
        (
            |ca| ca.not_before = date_time_ymd(2031, 1, 1),
            "is not valid yet",
        ),
        (|ca| ca.is_ca = IsCa::ExplicitNoCa, "is not a CA"),
        (|ca| ca.is_ca = IsCa::NoCa, "is not a CA"),
        (
            |ca| ca.key_usages = vec![KeyUsagePurpose::CrlSign],
            "may not issue",
        ),
    ];
    for (edit, reason) in cases {
        let [leaf, ca, root] = &three(SOUND, edit, SOUND);
        case(&[root], &[ca, leaf]).refused(&format!("certificate 1 (CN=ca) {reason}"));
        let [leaf, ca, root] = &three(edit, SOUND, SOUND);
        case(&[root], &[leaf, ca]).refused(&format!("the trusted certificate (CN=root) {reason}"));
    }
}

#[test]
fn both_ends_of_the_validity_count() {
    let [leaf, ca, root] = &three(SOUND, SOUND, |leaf| {
        (leaf.not_before, leaf.not_after) = (date_time_ymd(2030, 1, 1), date_time_ymd(2031, 1, 1));
    });
    let at = |time| case(&[root], &[leaf, ca]).demanding(|demand| demand.time = time);
    let second = Duration::from_secs(1);
    at(year(2030) - second).refused("(CN=leaf) is not valid yet: it starts at 2030-01-01");
    at(year(2030)).accepted();
    at(year(2031) + second / 2).accepted();
    at(year(2031) + second).refused("(CN=leaf) has expired: it was valid until 2031-01-01");
}

#[test]
fn constraints_bind_trusted_cas_too() {
    let last: Edit = |ca| ca.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    let [leaf, ca, root] = &three(last, SOUND, SOUND);
    case(&[root], &[leaf, ca]).refused("(CN=root) has a path length limit of 0");
    let [leaf, ca, root] = &three(SOUND, last, SOUND);
    case(&[root], &[leaf, ca]).accepted();

    let elsewhere: Edit = |ca| {
        ca.name_constraints = Some(NameConstraints {
            permitted_subtrees: vec![GeneralSubtree::DnsName("b.example".into())],
            excluded_subtrees: Vec::new(),
        });
    };
    let [leaf, ca, root] = &three(elsewhere, SOUND, SOUND);
    case(&[root], &[leaf, ca]).refused("name constraints of the trusted certificate (CN=root)");
    let [leaf, ca, root] = &three(SOUND, elsewhere, SOUND);
    case(&[root], &[leaf, ca]).refused("name constraints of certificate 2 (CN=ca)");
}

#[test]
fn the_name_and_the_purpose_are_checked() {
    let as_server = |demand: &mut Demand| demand.peer = Some(Peer::Server);
    let [leaf, ca, root] = &three(SOUND, SOUND, |it| it.extended_key_usages = vec![ClientAuth]);
    let chain = || case(&[root], &[leaf, ca]);
    chain().demanding(host("A.example")).accepted();
    (chain().demanding(host("b.example"))).refused("b.example; its names are DNS:a.example");
    (chain().demanding(as_server)).refused("(CN=leaf) is not for a TLS server");

    let [leaf, ca, root] = &three(SOUND, |it| it.extended_key_usages = vec![ServerAuth], SOUND);
    (case(&[root], &[leaf, ca]).demanding(|demand| demand.peer = Some(Peer::Client)))
        .refused("(CN=ca) is not for a TLS client");
    (case(&[ca], &[leaf]).demanding(|demand| demand.peer = Some(Peer::Client)))
        .refused("(CN=ca) is not for a TLS client");
    let any: Edit = |it| it.extended_key_usages = vec![rcgen::ExtendedKeyUsagePurpose::Any];
    let [leaf, ca, root] = &three(any, SOUND, SOUND);
    case(&[root], &[leaf, ca]).demanding(as_server).accepted();
    let [leaf, ca, root] = &three(SOUND, SOUND, |it| {
        it.extended_key_usages = vec![CodeSigning]
    });
    case(&[root], &[leaf, ca]).refused("not for a TLS server or client");
    let [leaf, ca, root] = &three(SOUND, SOUND, |leaf| leaf.subject_alt_names.clear());
    (case(&[root], &[leaf, ca]).demanding(host("leaf"))).refused("has no subjectAltName");

    case(&[root], &[ca]).accepted();
    case(&[root], &[&damaged(ca)]).refused("bad signature");
    (case(&[root], &[ca]).demanding(as_server)).refused("(CN=ca) is a CA");
    (case(&[root], &[ca]).demanding(host("a.example"))).refused("(CN=ca) is a CA");
}

#[test]
fn a_self_signed_pin_must_have_signed_itself() {
    let [leaf, _, root] = &three(SOUND, SOUND, SOUND);
    case(&[root], &[root]).accepted();
    case(&[leaf], &[leaf]).accepted();
    let broken = &damaged(root);
    case(&[broken], &[broken]).refused("certificate 1 (CN=root) has a bad signature");
    case(&[root], &[broken]).refused("certificate 1 (CN=root) has a bad signature");
}

#[test]
fn a_namesake_neither_vouches_nor_hides_the_reason() {
    let [leaf, ca, root] = &three(SOUND, SOUND, SOUND);
    let [_, other_ca, other] = &three(|it| it.not_after = date_time_ymd(2001, 1, 1), SOUND, SOUND);
    case(&[other, root], &[leaf, other_ca, ca]).accepted();
    case(&[other], &[leaf, ca]).refused("(CN=ca) has a bad signature");
    (case(&[other, root], &[leaf, other_ca, ca]).demanding(host("b.example")))
        .refused("not valid for the name");
}

#[test]
fn what_cannot_be_understood_is_refused() {
    let critical: Edit = |params| {
        let mut extension = CustomExtension::from_oid_content(&[1, 2, 3], vec![5, 0]);
        extension.set_criticality(true);
        params.custom_extensions.push(extension);
    };
    let [leaf, ca, root] = &three(SOUND, critical, SOUND);
    case(&[root], &[leaf, ca]).refused("(CN=ca) has a critical extension");
    case(&[root], &[ca]).refused("(CN=ca) has a critical extension");

    let [leaf, ca, root] = &three(SOUND, SOUND, |leaf| {
        let padding = CustomExtension::from_oid_content(&[1, 2, 3], vec![0; 1 << 16]);
        leaf.custom_extensions.push(padding);
    });
    case(&[root], &[leaf, ca]).refused("bytes, and the limit is 65539");

    let [leaf, ca, root] = &three(SOUND, SOUND, |leaf| {
        let usage = CustomExtension::from_oid_content(&[2, 5, 29, 15], vec![5, 0]);
        leaf.custom_extensions.push(usage);
    });
    case(&[root], &[leaf, ca]).refused("malformed or repeated key usage");

    // ecdsa-with-SHA256 becomes ecdsa-with-SHA224, in both places.
    let [mut leaf, issuer, root] = three(SOUND, SOUND, SOUND);
    let oid = [0x2a, 0x86, 0x48, 0xce, 0x3d, 4, 3, 2];
    while let Some(start) = leaf.windows(oid.len()).position(|bytes| bytes == oid) {
        leaf[start + oid.len() - 1] = 1;
    }
    case(&[&root], &[&leaf, &issuer]).refused("ecdsa-with-SHA224, which is not supported");

    let refusal = Chain::from_peer(b"junk", &[ca]).unwrap_err();
    assert_eq!(refusal.to_string(), "certificate 1 is malformed");
    assert_eq!(Chain::from_peer(ca, &[b"junk"]).unwrap().links().count(), 1);
}

#[test]
fn the_search_is_bounded() {
    let mut line = vec![Holder::root("0", SOUND)];
    for depth in 1..=7 {
        line.push(line[depth - 1].ca(&depth.to_string(), SOUND));
    }
    let (fits, too_deep) = (line[6].leaf(SOUND), line[7].leaf(SOUND));
    let cas: Vec<_> = line.iter().map(|ca| &ca.der[..]).collect();
    case(&cas[..1], &[&cas[1..7], &[&fits.der]].concat()).accepted();
    case(&cas[..1], &[&cas[1..], &[&too_deep.der]].concat()).refused("limit of 8 certificates");

    let namesakes: Vec<_> = (0..32).map(|_| Holder::root("ca", SOUND)).collect();
    let leaf = namesakes[0].leaf(SOUND).der;
    let mut chain = vec![&leaf[..]];
    chain.extend(namesakes.iter().map(|ca| &ca.der[..]));
    case(&cas[..1], &chain[..32]).refused("too many possible issuers");
    case(&cas[..1], &chain).refused("holds 33 certificates, and the limit for a chain is 32");
    let refusal = Chain::from_peer(&leaf, &chain[1..]).unwrap_err();
    assert!(refusal.to_string().contains("beyond the limit of 32"));
}
