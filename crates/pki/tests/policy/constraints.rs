//! Name constraints of every form.

use rcgen::{CertificateParams, DnType};

use crate::support::{Holder, case, extension, name, sequence, tlv};

const OUTSIDE: Option<&str> = Some("is outside the name constraints of certificate 2 (CN=ca)");
const EXCLUDED: Option<&str> = Some("is excluded by the name constraints of certificate 2");
const MALFORMED: Option<&str> = Some("is not well-formed, so it cannot be compared");
const PERMIT: u8 = 0xa0;
const EXCLUDE: u8 = 0xa1;

pub(crate) fn dns(text: &str) -> Vec<u8> {
    tlv(0x82, text)
}

pub(crate) fn limit(list: u8, bases: &[Vec<u8>]) -> impl FnOnce(&mut CertificateParams) + use<> {
    let subtrees = Vec::from_iter(bases.iter().flat_map(|base| tlv(0x30, base)));
    let limits = extension(30, sequence(&[tlv(list, subtrees)]));
    |ca| ca.custom_extensions.push(limits)
}

pub(crate) fn naming(names: &[Vec<u8>]) -> impl FnOnce(&mut CertificateParams) + use<> {
    let names = extension(17, sequence(names));
    |leaf| {
        leaf.subject_alt_names.clear();
        leaf.custom_extensions.push(names);
    }
}

#[track_caller]
fn judge(
    ca: impl FnOnce(&mut CertificateParams),
    leaf: impl FnOnce(&mut CertificateParams),
    refusal: Option<&str>,
) {
    let root = Holder::root("root", |_| {});
    let ca = root.ca("ca", ca);
    let leaf = ca.leaf(leaf).der;
    let case = case(&[&root.der], &[&leaf, &ca.der]);
    match refusal {
        Some(message) => case.refused(message),
        None => drop(case.accepted()),
    }
}

/// A base, a name, and whether that is within it.
fn check_form(tag: u8, rows: &[(&[u8], &[u8], bool)]) {
    for &(base, name, is_within) in rows {
        println!("{} under {}", name.escape_ascii(), base.escape_ascii());
        let (base, name) = ([tlv(tag, base)], [tlv(tag, name)]);
        judge(
            limit(PERMIT, &base),
            naming(&name),
            OUTSIDE.filter(|_| !is_within),
        );
        judge(
            limit(EXCLUDE, &base),
            naming(&name),
            EXCLUDED.filter(|_| is_within),
        );
    }
}

#[test]
fn a_dns_constraint_takes_whole_labels() {
    #[rustfmt::skip]
    check_form(0x82, &[
        (b"a.example", b"A.Example", true),
        (b"a.example", b"x.y.a.example", true),
        (b"a.example", b"*.a.example", true),
        (b"a.example", b"xa.example", false),
        (b"a.example", b"example", false),
        (b".a.example", b"a.example", false),
        (b".a.example", b"x.a.example", true),
        (b"", b"x.example", true),
    ]);
    let (one, all) = ([dns("x.a.example")], [dns("*.a.example")]);
    judge(limit(PERMIT, &one), naming(&all), OUTSIDE);
    judge(limit(EXCLUDE, &one), naming(&all), EXCLUDED);
}

#[test]
fn an_email_constraint_is_a_mailbox_a_host_or_a_domain() {
    #[rustfmt::skip]
    check_form(0x81, &[
        (b"ann@a.example", b"ann@A.example", true),
        (b"ann@a.example", b"Ann@a.example", false),
        (b"a.example", b"bob@a.example", true),
        (b"a.example", b"bob@x.a.example", false),
        (b".a.example", b"bob@x.a.example", true),
        (b".a.example", b"bob@a.example", false),
    ]);
    let in_subject = |leaf: &mut CertificateParams| {
        let email = DnType::CustomDnType(vec![1, 2, 840, 113_549, 1, 9, 1]);
        leaf.distinguished_name.push(email, "bob@a.example");
    };
    judge(limit(PERMIT, &[tlv(0x81, "a.example")]), in_subject, None);
    judge(
        limit(PERMIT, &[tlv(0x81, "b.example")]),
        in_subject,
        OUTSIDE,
    );
}

#[test]
fn a_uri_constraint_binds_its_host() {
    #[rustfmt::skip]
    check_form(0x86, &[
        (b"a.example", b"spiffe://a.example/x", true),
        (b"a.example", b"https://u:p@A.example:8443?q", true),
        (b"a.example", b"https://x.a.example", false),
        (b".a.example", b"https://x.a.example#f", true),
        (b"a.example", b"https://a.example@b.example/", false),
        (b"a.example", b"https://b.example/@a.example", false),
    ]);
}

#[test]
fn an_address_constraint_is_a_network_of_one_family() {
    let network = &[10, 1, 0, 0, 255, 255, 128, 0];
    let v6 = &[[0xfd; 16], [0xff; 16]].concat();
    #[rustfmt::skip]
    check_form(0x87, &[
        (network, &[10, 1, 127, 255], true),
        (network, &[10, 1, 128, 0], false),
        (&[0; 8], &[0; 16], false),
        (v6, &[0xfd; 16], true),
        (v6, &[0xfd; 4], false),
    ]);
}

#[test]
fn a_directory_constraint_binds_the_subject_and_the_alternative_names() {
    let (org, other) = (|| (10, tlv(0x13, "ACME  inc")), || (10, tlv(0x13, "ACME")));
    let (base, deeper) = (name(&[org()]), name(&[org(), other()]));
    let beside = name(&[other(), org()]);
    let of = |org: &'static str| {
        move |leaf: &mut CertificateParams| {
            leaf.distinguished_name.remove(DnType::CommonName);
            leaf.distinguished_name.push(DnType::OrganizationName, org);
            leaf.distinguished_name.push(DnType::CommonName, "leaf");
        }
    };
    let base = [tlv(0xa4, base)];
    judge(limit(PERMIT, &base), of("Acme Inc"), None);
    judge(limit(PERMIT, &base), of("Acme Inc 2"), OUTSIDE);
    judge(limit(EXCLUDE, &base), of("Acme Inc"), EXCLUDED);
    judge(
        limit(EXCLUDE, &base),
        naming(&[tlv(0xa4, deeper)]),
        EXCLUDED,
    );
    judge(limit(EXCLUDE, &base), naming(&[tlv(0xa4, beside)]), None);
    judge(
        limit(PERMIT, &base),
        |it| it.distinguished_name = rcgen::DistinguishedName::new(),
        None,
    );
}

#[test]
fn what_cannot_be_compared_is_refused_under_a_constraint_of_its_form() {
    for (tag, text) in [
        (0x82, "b.example."),
        (0x82, "b.example\0.c"),
        (0x81, "b.example"),
        (0x81, "x@c@b.example"),
        (0x81, "\"x\"@b.example"),
        (0x86, "urn:b.example"),
        (0x86, "//b.example/x://c.example"),
        (0x86, "https://10.0.0.1/"),
        (0x86, "https://b%2eexample/"),
        (0x86, "https://b.example\\@c.example/"),
        (0x87, "12345"),
    ] {
        let name = [tlv(tag, text)];
        judge(
            limit(EXCLUDE, &[tlv(tag, "b.exampl")]),
            naming(&name),
            MALFORMED,
        );
        judge(limit(EXCLUDE, &[tlv(0x88, [42, 3])]), naming(&name), None);
    }

    let other = |id: &[u8]| [tlv(0xa0, [tlv(6, id), tlv(0xa0, tlv(0x0c, "x"))].concat())];
    let form = Some("is of a form that is not supported under the name constraints of");
    judge(
        limit(PERMIT, &other(&[42, 3])),
        naming(&other(&[42, 3])),
        form,
    );
    judge(
        limit(PERMIT, &other(&[42, 3])),
        naming(&other(&[42, 4])),
        None,
    );
    let mailbox = other(&[43, 6, 1, 5, 5, 7, 8, 9]);
    judge(
        limit(PERMIT, &[tlv(0x81, "a.example")]),
        naming(&mailbox),
        form,
    );

    let entry = Some("cannot be compared with a malformed entry");
    judge(limit(EXCLUDE, &[dns("*.example")]), |_| {}, entry);
    let (holed, address) = (tlv(0x87, [1, 1, 1, 1, 255, 0, 255, 0]), tlv(0x87, [2; 4]));
    judge(limit(EXCLUDE, &[holed]), naming(&[address]), entry);
    let bounded = [dns("example"), tlv(0x81, [1])].concat();
    judge(
        limit(PERMIT, &[bounded]),
        |_| {},
        Some("maximum depth, which is not supported"),
    );
    for bases in [&[][..], &[dns("example"), tlv(5, [])]] {
        judge(
            limit(PERMIT, bases),
            |_| {},
            Some("malformed or repeated name constraints"),
        );
    }
}

#[test]
fn every_ca_above_binds_every_certificate_below_but_a_rollover() {
    let root = Holder::root("root", limit(PERMIT, &[dns("b.example")]));
    let ca = root.ca("ca", limit(PERMIT, &[dns("example")]));
    let outside = "that is outside the name constraints of the trusted certificate (CN=root)";
    let leaf = ca.leaf(|_| {}).der;
    case(&[&root.der], &[&leaf, &ca.der]).refused(&format!("DNS:a.example, {outside}"));
    let named = root.ca("named", naming(&[dns("c.example")])).der;
    case(&[&root.der], &[&named]).refused(outside);

    let root = Holder::root(
        "root",
        limit(PERMIT, &[tlv(0xa4, name(&[(3, tlv(0x0c, "leaf"))]))]),
    );
    let (rolled, ca) = (root.ca("root", |_| {}), root.ca("ca", |_| {}));
    case(&[&root.der], &[&rolled.leaf(|_| {}).der, &rolled.der]).accepted();
    case(&[&root.der], &[&ca.leaf(|_| {}).der, &ca.der]).refused(&format!("CN=ca, {outside}"));
}
