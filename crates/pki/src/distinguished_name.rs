//! Comparing the names of CAs (RFC 5280, section 7.1).

use der::asn1::{Any, BmpString, ObjectIdentifier};
use der::{Tag, Tagged};
use x509_cert::name::Name;

/// A name without its string types, letter case or spare spaces. A CA's tools need not agree on
/// those between its certificate and its CRLs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Folded(Vec<Vec<(ObjectIdentifier, Vec<u8>)>>);

impl Folded {
    pub(crate) fn of(name: &Name) -> Self {
        let parts = name.iter_rdn().map(|part| {
            let mut attributes: Vec<_> = part.iter().map(|it| (it.oid, fold(&it.value))).collect();
            attributes.sort();
            attributes
        });
        Self(parts.collect())
    }
}

fn fold(value: &Any) -> Vec<u8> {
    let text = match value.tag() {
        Tag::BmpString => value.decode_as().ok().map(|it: BmpString| it.to_string()),
        // What uses this type means Latin-1 by it.
        Tag::TeletexString => Some(value.value().iter().copied().map(char::from).collect()),
        _ => String::from_utf8(value.value().into()).ok(),
    };
    text.map_or_else(|| value.value().into(), |text| fold_text(&text).into())
}

pub(crate) fn fold_text(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    words.join(" ").to_lowercase()
}
