//! Certificate policies, with their constraints and mappings. Every extension here is critical.

use rcgen::CustomExtension;

use crate::support::{Holder, case, extension, sequence, tlv};

const ANY: u16 = u16::MAX;
const NO_POLICY: &str = "has no certificate policy that holds along its path";

fn oid(policy: u16) -> Vec<u8> {
    match policy {
        ANY => tlv(6, [0x55, 0x1d, 32, 0]),
        _ => tlv(6, [42, (policy >> 7) as u8, policy as u8 & 0x7f]),
    }
}

pub(crate) fn has(policies: &[u16]) -> CustomExtension {
    let list = policies.iter().map(|&it| sequence(&[oid(it)]));
    extension(32, sequence(&Vec::from_iter(list)))
}

pub(crate) fn maps(pairs: &[[u16; 2]]) -> CustomExtension {
    let list = pairs.iter().map(|pair| sequence(&pair.map(oid)));
    extension(33, sequence(&Vec::from_iter(list)))
}

pub(crate) fn requires(after: u8) -> CustomExtension {
    extension(36, sequence(&[tlv(0x80, [after])]))
}

fn inhibits_mapping(after: u8) -> CustomExtension {
    extension(36, sequence(&[tlv(0x80, [0]), tlv(0x81, [after])]))
}

fn inhibits_any(after: u8) -> CustomExtension {
    extension(54, tlv(2, [after]))
}

/// A line of certificates under a root, each with its extensions. A CA's name is a letter of `cas`.
#[track_caller]
pub(crate) fn judge(cas: &str, line: &[&[CustomExtension]], refusal: Option<&str>) {
    let mut holders = vec![Holder::root("root", |_| {})];
    for (depth, &extensions) in line.iter().enumerate() {
        let add = |it: &mut rcgen::CertificateParams| it.custom_extensions = extensions.into();
        holders.push(match cas.get(depth..=depth) {
            Some(name) => holders[depth].ca(name, add),
            None => holders[depth].leaf(add),
        });
    }
    let ders = Vec::from_iter(holders.iter().map(|it| &it.der[..]));
    match refusal {
        Some(message) => case(&ders[..1], &ders[1..]).refused(message),
        None => drop(case(&ders[..1], &ders[1..]).accepted()),
    }
}

#[test]
fn policies_matter_only_where_a_ca_requires_one() {
    judge("a", &[&[has(&[ANY])], &[]], None);
    judge("a", &[&[has(&[1])], &[has(&[2])]], None);
    judge("a", &[&[has(&[1, 2]), requires(0)], &[has(&[2])]], None);
    judge("a", &[&[has(&[ANY]), requires(0)], &[has(&[2])]], None);
    judge("a", &[&[has(&[1]), requires(0)], &[has(&[ANY])]], None);
    let whole = format!("certificate 2 (CN=leaf) {NO_POLICY}, and certificate 1 (CN=a) requires");
    judge(
        "a",
        &[&[has(&[1]), requires(0)], &[has(&[2])]],
        Some(&whole),
    );
    judge(
        "a",
        &[&[has(&[1])], &[has(&[2]), requires(0)]],
        Some(NO_POLICY),
    );
    judge(
        "ab",
        &[&[], &[has(&[1]), requires(0)], &[has(&[1])]],
        Some(NO_POLICY),
    );
}

#[test]
fn a_count_passes_over_rollovers() {
    judge("ab", &[&[requires(3)], &[], &[]], None);
    judge("ab", &[&[requires(2)], &[], &[]], Some(NO_POLICY));
    judge("aa", &[&[requires(2)], &[], &[]], None);
    judge(
        "ab",
        &[&[requires(2)], &[requires(9)], &[]],
        Some(NO_POLICY),
    );
}

#[test]
fn a_mapping_replaces_a_policy_unless_it_is_inhibited() {
    let mapping = &[has(&[1]), maps(&[[1, 2], [3, 4]]), requires(0)][..];
    judge("a", &[mapping, &[has(&[2])]], None);
    judge("a", &[mapping, &[has(&[1])]], Some(NO_POLICY));
    judge("a", &[mapping, &[has(&[4])]], Some(NO_POLICY));
    let swap = &[has(&[1, 2]), maps(&[[1, 2], [2, 1]]), requires(0)][..];
    judge("a", &[swap, &[has(&[1])]], None);
    for (after, refusal) in [(1, None), (0, Some(NO_POLICY))] {
        let top = [has(&[1]), inhibits_mapping(after)];
        judge("ab", &[&top, &mapping[..2], &[has(&[2])]], refusal);
    }
    for pair in [[ANY, 1], [1, ANY]] {
        judge(
            "a",
            &[&[maps(&[pair])], &[]],
            Some("(CN=a) maps a policy to or from anyPolicy"),
        );
    }
}

#[test]
fn any_policy_can_be_inhibited_but_not_in_a_rollover() {
    for (cas, after, refusal) in [("ab", 1, None), ("ab", 0, Some(NO_POLICY)), ("aa", 0, None)] {
        let top = [has(&[1]), requires(0), inhibits_any(after)];
        judge(cas, &[&top, &[has(&[ANY])], &[has(&[1])]], refusal);
    }
}

#[test]
fn a_malformed_or_repeated_constraint_is_refused() {
    let negative = extension(54, tlv(2, [0xff]));
    judge(
        "a",
        &[&[negative], &[]],
        Some("malformed or repeated inhibitAnyPolicy"),
    );
    let twice = [requires(9), requires(9)];
    judge(
        "a",
        &[&twice, &[]],
        Some("malformed or repeated policy constraints"),
    );
    let mut junk = extension(32, tlv(5, []));
    judge(
        "a",
        &[&[junk.clone()], &[]],
        Some("malformed or repeated list of policies"),
    );
    junk.set_criticality(false);
    judge("a", &[&[junk], &[]], None);
}
