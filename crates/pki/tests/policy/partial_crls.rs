//! CRLs that tell only a part: deltas, those for some reasons, and those of a delegate.

use der::Encode;
use rcgen::date_time_ymd;

use crate::crls::{crl, plain};
use crate::support::{Case, Holder, case, extension, name, sequence, tlv};

const KEY_COMPROMISE: u8 = 1;
const HOLD: u8 = 6;
const REMOVE: u8 = 8;

/// An extension of 2.5.29.
fn stated(arc: u8, is_critical: bool, value: Vec<u8>) -> Vec<u8> {
    sequence(&[
        tlv(6, [0x55, 0x1d, arc]),
        is_critical.to_der().unwrap(),
        tlv(4, value),
    ])
}

fn entry(serial: &str, extensions: &[Vec<u8>]) -> Vec<u8> {
    sequence(&[
        tlv(2, serial),
        tlv(0x17, "290101000000Z"),
        sequence(extensions),
    ])
}

fn leaf_for(reason: u8) -> Vec<u8> {
    entry("leaf", &[stated(21, false, tlv(0x0a, [reason]))])
}

/// `template`, an empty CRL, with these entries and extensions.
fn filled(ca: &Holder, template: &[u8], entries: &[Vec<u8>], extensions: &[Vec<u8>]) -> Vec<u8> {
    ca.resign(template, |body| {
        body[5] = sequence(entries);
        body.push(tlv(0xa0, sequence(extensions)));
    })
}

fn scoped(ca: &Holder, scope: Vec<u8>, entries: &[Vec<u8>]) -> Vec<u8> {
    filled(
        ca,
        &plain(ca, &[]),
        entries,
        &[stated(28, true, sequence(&[scope]))],
    )
}

#[track_caller]
fn expect(case: Case<'_>, refusal: Option<&str>) {
    match refusal {
        Some(message) => case.refused(message),
        None => assert!(case.accepted().is_empty()),
    }
}

#[test]
fn a_delta_adds_to_its_base_and_lifts_only_a_hold() {
    let ca = Holder::root("ca", |_| {});
    let (leaf, fresh) = (ca.leaf(|_| {}).der, plain(&ca, &[]));
    let stale = crl(&ca, &[], |it| it.next_update = date_time_ymd(2029, 6, 1));
    let list = |template: &[u8], number, base: Option<u8>, reason: Option<u8>| {
        let mut extensions = vec![stated(20, false, tlv(2, [number]))];
        extensions.extend(base.map(|base| stated(27, true, tlv(2, [base]))));
        filled(
            &ca,
            template,
            &Vec::from_iter(reason.map(leaf_for)),
            &extensions,
        )
    };
    let base = |reason| list(&fresh, 5, None, reason);
    let delta = |reason| list(&fresh, 7, Some(5), reason);
    let revoked = Some("was revoked");
    #[rustfmt::skip]
    let cases = [
        (vec![base(None), delta(None)], None),
        (vec![base(None), delta(Some(KEY_COMPROMISE))], revoked),
        (vec![base(None), delta(Some(HOLD))], revoked),
        (vec![base(Some(HOLD)), delta(None)], revoked),
        (vec![base(Some(HOLD)), delta(Some(REMOVE))], None),
        (vec![base(Some(KEY_COMPROMISE)), delta(Some(REMOVE))], revoked),
        (vec![base(Some(REMOVE))], revoked),
        (vec![list(&fresh, 8, None, Some(HOLD)), delta(Some(REMOVE))], revoked),
        (vec![list(&fresh, 8, None, None), delta(Some(HOLD))], None),
        (vec![base(None), list(&fresh, 6, Some(5), Some(HOLD)), delta(Some(REMOVE))], None),
        (vec![delta(None)], Some("no CRL covers it")),
        (vec![delta(Some(HOLD))], revoked),
        (vec![list(&fresh, 4, None, None), delta(None)], Some("is a delta to a later complete CRL")),
        (vec![base(None), list(&stale, 7, Some(5), None)], Some("1.crl has expired")),
        (vec![list(&stale, 5, None, None), delta(None)], Some("0.crl has expired")),
    ];
    for (lists, refusal) in cases {
        let lists = Vec::from_iter(lists.iter().map(Vec::as_slice));
        expect(case(&[&ca.der], &[&leaf]).crls(&lists), refusal);
    }
}

#[test]
fn lists_for_some_reasons_must_together_cover_all() {
    let ca = Holder::root("ca", |_| {});
    let leaf = ca.leaf(|_| {}).der;
    let compromise = scoped(&ca, tlv(0x83, [5, 0x60]), &[]);
    let rest = |entries: &[_]| scoped(&ca, tlv(0x83, [7, 0x1f, 0x80]), entries);
    let with = |lists: &[&[u8]], refusal| expect(case(&[&ca.der], &[&leaf]).crls(lists), refusal);
    with(&[&compromise, &rest(&[])], None);
    with(
        &[&compromise, &rest(&[leaf_for(HOLD)])],
        Some("was revoked"),
    );
    with(&[&compromise], Some("no CRL covers it"));
    with(&[&rest(&[])], Some("no CRL covers it"));
    with(
        &[&scoped(&ca, tlv(0x85, [0xff]), &[])],
        Some("no CRL covers it"),
    );
}

#[test]
fn a_delegate_speaks_only_of_the_certificates_that_name_it() {
    let root = Holder::root("root", |_| {});
    let (ca, delegate) = (root.ca("ca", |_| {}), root.ca("delegate", |_| {}));
    let directory = |text| tlv(0xa4, name(&[(3, tlv(0x0c, text))]));
    let point = extension(
        31,
        sequence(&[sequence(&[tlv(0xa2, directory("delegate"))])]),
    );
    let leaf = ca.leaf(|it| it.custom_extensions.push(point)).der;
    let upper = plain(&root, &[]);
    let with = |leaf: &[u8], list: &[u8], refusal| {
        let chain = case(&[&root.der], &[leaf, &ca.der, &delegate.der]);
        expect(chain.crls(&[&upper, list]), refusal);
    };
    let indirect = |signer, entries: &[_]| scoped(signer, tlv(0x84, [0xff]), entries);
    let of_ca = entry("other", &[stated(29, true, sequence(&[directory("ca")]))]);
    let own = entry("leaf", &[]);

    // An entry is of the CA that was last named, and at first of the list's own issuer.
    let clean = indirect(&delegate, &[own.clone(), of_ca.clone()]);
    with(&leaf, &clean, None);
    with(
        &leaf,
        &indirect(&delegate, &[of_ca.clone(), own]),
        Some("was revoked"),
    );
    with(&ca.leaf(|_| {}).der, &clean, Some("no CRL covers it"));
    with(&leaf, &plain(&delegate, &[]), Some("no CRL covers it"));
    let impostor = Holder::root("delegate", |_| {});
    with(
        &leaf,
        &indirect(&impostor, &[]),
        Some("is from another key"),
    );
    let direct = scoped(&ca, Vec::new(), &[of_ca]);
    with(
        &leaf,
        &direct,
        Some("critical extension that is not supported: 2.5.29.29"),
    );
}

#[test]
fn a_higher_number_in_another_scope_lifts_no_hold() {
    let ca = Holder::root("ca", |_| {});
    let (leaf, empty) = (ca.leaf(|_| {}).der, plain(&ca, &[]));
    let number = |it| stated(20, false, tlv(2, [it]));
    let of_users = stated(28, true, sequence(&[tlv(0x81, [0xff])]));
    let whole = filled(&ca, &empty, &[], &[number(100)]);
    let part = filled(&ca, &empty, &[leaf_for(HOLD)], &[number(5), of_users]);
    (case(&[&ca.der], &[&leaf]).crls(&[&whole, &part])).refused("was revoked");
}

#[test]
fn a_repeat_in_a_list_undoes_nothing() {
    let ca = Holder::root("ca", |_| {});
    let (leaf, empty) = (ca.leaf(|_| {}).der, plain(&ca, &[]));
    let number = |it| stated(20, false, tlv(2, [it]));
    let entries = [leaf_for(KEY_COMPROMISE), leaf_for(HOLD)];
    let old = filled(&ca, &empty, &entries, &[number(1)]);
    let new = filled(&ca, &empty, &[], &[number(2)]);
    (case(&[&ca.der], &[&leaf]).crls(&[&old, &new])).refused("was revoked");
    let twice = filled(&ca, &empty, &[], &[number(1), number(2)]);
    (case(&[&ca.der], &[&leaf]).crls(&[&twice])).refused("has the extension 2.5.29.20 twice");
}
