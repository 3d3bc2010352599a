//! How the names of CAs, and of hosts, are compared.

use kemlane_pki::Certificate;

use crate::constraints::{dns, naming};
use crate::support::{Holder, case, field, name, sequence, tlv};

#[test]
fn an_issuer_matches_in_any_string_type_case_composition_or_spacing() {
    let root = Holder::root("Café Straße", |_| {});
    let text = "café straße";
    let bmp = Vec::from_iter(text.encode_utf16().flat_map(u16::to_be_bytes));
    let universal = Vec::from_iter(text.chars().flat_map(|c| u32::from(c).to_be_bytes()));
    for (value, matches) in [
        (tlv(0x0c, "  CAFÉ \u{a0} STRASSE "), true),
        (tlv(0x0c, "Cafe\u{301} Stra\u{ad}ße"), true),
        (tlv(0x14, b"Caf\xe9 Stra\xdfe"), true),
        (tlv(0x1e, bmp), true),
        (tlv(0x1c, universal), true),
        (tlv(0x0c, "Cafe Straße"), false),
        (tlv(0x0c, "CaféStraße"), false),
        (tlv(0x04, "café strasse"), false),
    ] {
        let issuer = name(&[(3, value)]);
        let leaf = root.resign(&root.leaf(|_| {}).der, |body| body[field::ISSUER] = issuer);
        match matches {
            true => {
                case(&[&root.der], &[&leaf]).accepted();
                let shown = Certificate::from_der(&leaf).unwrap().issuer();
                assert!(shown.to_lowercase().contains("stra"), "{shown}");
            }
            false => case(&[&root.der], &[&leaf]).refused("nothing is known of its issuer"),
        }
    }
}

#[test]
fn levels_keep_their_order_and_attributes_within_one_do_not() {
    let root = Holder::root("root", |_| {});
    let [a, b] = [3, 10].map(|arc| sequence(&[tlv(6, [0x55, 4, arc]), tlv(0x0c, "x")]));
    let level = |attributes: &[&[u8]]| tlv(0x31, attributes.concat());
    let joint = sequence(&[level(&[&a, &b])]);
    let trusted = root.resign(&root.der, |body| body[field::SUBJECT] = joint);
    let under = |levels: &[Vec<u8>]| {
        root.resign(&root.leaf(|_| {}).der, |body| {
            body[field::ISSUER] = sequence(levels)
        })
    };
    case(&[&trusted], &[&under(&[level(&[&b, &a])])]).accepted();
    case(&[&trusted], &[&under(&[level(&[&a]), level(&[&b])])]).refused("issuer, O=x,CN=x");
    assert_eq!(
        Certificate::from_der(&under(&[level(&[&a, &b]), level(&[])])),
        None
    );
}

#[test]
fn a_wildcard_stands_for_one_whole_label() {
    let root = Holder::root("root", |_| {});
    for (name, host, matches) in [
        (dns("*.a.example"), "X.A.example", true),
        (dns("*.a.example"), "x.a.example.", true),
        (dns("*.a.example"), "a.example", false),
        (dns("*.a.example"), "y.x.a.example", false),
        (dns("x*.a.example"), "xy.a.example", false),
        (dns("*.example"), "a.example", false),
        (dns("a.example."), "a.example.", false),
        (dns("a.example\0.b"), "a.example", false),
        (dns("10.0.0.1"), "10.0.0.1", false),
        (tlv(0x86, "a.example"), "a.example", false),
        (tlv(0x87, [10, 0, 0, 1]), "10.0.0.1", true),
        (tlv(0x87, [10, 0, 0, 1]), "::ffff:10.0.0.1", false),
    ] {
        let leaf = root.leaf(naming(&[name])).der;
        let case = case(&[&root.der], &[&leaf]).demanding(|it| it.host = host.try_into().ok());
        match matches {
            true => drop(case.accepted()),
            false => case.refused("is not valid for the name"),
        }
    }
}
