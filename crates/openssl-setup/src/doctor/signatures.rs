//! The post-quantum signatures that OpenSSL has from Kemlane, and those that it offers in TLS.

use std::path::Path;

use kemlane_suite::Signature;

use crate::PROVIDER;
use crate::child::Child;
use crate::error::Result;
use crate::openssl::{Openssl, Version};

const FAMILIES: [&str; 4] = ["ML-DSA", "SLH-DSA", "Falcon", "XMSS"];

/// Names the signatures that the provider serves under `conf`.
pub fn served_signatures(openssl: &Openssl, conf: &Path) -> Result<String> {
    let mut list = openssl.command(conf);
    // XMSS only verifies, so it is not among the `-signature-algorithms`.
    let listing = Child::start(list.args(["list", "-key-managers"]))?.finish()?;
    let ours = listed_as_ours(&listing);
    Ok(summary(|row| ours.contains(&row)).unwrap_or("none by Kemlane".into()))
}

/// `schemes` are the code points in OpenSSL's ClientHello.
pub(super) fn offered(version: Version, schemes: &[u16]) -> String {
    if !version.takes_tls_signatures() {
        return "none post-quantum: OpenSSL 3.0 and 3.1 cannot add TLS signatures; 3.2 can".into();
    }
    let is_offered = |row: &Signature| row.code_point().is_some_and(|it| schemes.contains(&it));
    summary(is_offered).unwrap_or("none post-quantum".into())
}

/// Each has a line `IDs: NAME @ PROVIDER`, or `IDs: { NAME, NAME } @ PROVIDER`.
fn listed_as_ours(listing: &str) -> Vec<&'static Signature> {
    let lines = listing.lines().filter_map(|line| line.split_once(" @ "));
    let ours = lines.filter(|(_, provider)| provider.trim() == PROVIDER);
    let names = ours.flat_map(|(names, _)| names.split([' ', ',']));
    names.flat_map(Signature::by_name).collect()
}

/// A family's name stands for all of its sets.
fn summary(has: impl Fn(&Signature) -> bool) -> Option<String> {
    let mut names = Vec::new();
    for family in FAMILIES {
        let rows = Signature::all().iter();
        let sets = rows.filter(|row| row.name().starts_with(family));
        match sets.clone().all(&has) {
            true => names.push(family),
            false => names.extend(sets.filter(|row| has(row)).map(Signature::name)),
        }
    }
    (!names.is_empty()).then(|| names.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_is_named_only_if_it_is_whole() {
        let hello = [0x0403, 0x0904, 0x0905, 0x0906, 0x0912, 0xFEDA];
        let named = "ML-DSA, SLH-DSA-SHA2-128f, Falcon-1024";
        assert_eq!(offered(Version(3, 2), &hello), named);
        assert_eq!(offered(Version(3, 5), &hello[..1]), "none post-quantum");
        assert!(offered(Version(3, 1), &hello[..1]).contains("cannot add TLS signatures"));
    }

    #[test]
    fn every_post_quantum_signature_has_a_family() {
        let mut rows = Signature::all().iter().filter(|row| row.is_post_quantum());
        assert!(rows.all(|row| summary(|other| other == row).is_some()));
    }

    #[test]
    fn another_providers_signatures_are_not_ours() {
        let listing = "IDs: { 1.2.3, ML-DSA-44, MLDSA44 } @ default\n\
                       IDs: { 1.2.4, ML-DSA-65 } @ kemlane\nIDs: falcon512 @ kemlane\n";
        let names = listed_as_ours(listing).into_iter().map(Signature::name);
        assert!(names.eq(["ML-DSA-65", "Falcon-512"]));
    }
}
