//! Telling DER documents by their shape.

use der::asn1::AnyRef;
use der::{Decode, Tag, Tagged};

use super::{
    CERTIFICATE, CRL, ENCRYPTED_KEY, PKCS1_KEY, PKCS7, PKCS8_KEY, PKCS12, PUBLIC_KEY, REQUEST,
    SEC1_KEY,
};

/// The document at the start of `bytes`, the label that it would have as PEM, and what follows it.
pub(super) fn first(bytes: &[u8]) -> Option<(&'static str, &[u8], &[u8])> {
    let (document, rest) = AnyRef::from_der_partial(bytes).ok()?;
    let label = label(&document.decode_as::<Vec<_>>().ok()?)?;
    Some((label, &bytes[..bytes.len() - rest.len()], rest))
}

fn label(fields: &[AnyRef<'_>]) -> Option<&'static str> {
    use Tag::{BitString, Integer, ObjectIdentifier, OctetString, Sequence};

    let tags: Vec<Tag> = fields.iter().map(Tagged::tag).collect();
    match tags[..] {
        [Sequence, Sequence, BitString] => Some(signed_label(fields[0])),
        [Sequence, BitString] => Some(PUBLIC_KEY),
        [Sequence, OctetString] => Some(ENCRYPTED_KEY),
        [Integer, Sequence, OctetString, ..] => Some(PKCS8_KEY),
        [Integer, Sequence, ..] => Some(PKCS12),
        [Integer, OctetString, ..] => Some(SEC1_KEY),
        // Diffie-Hellman parameters are integers too, but fewer.
        _ if tags.starts_with(&[Integer; 9]) => Some(PKCS1_KEY),
        [ObjectIdentifier, ..] => Some(PKCS7),
        _ => None,
    }
}

/// Only a CRL has a bare time in its body, and only a request has four fields there.
fn signed_label(body: AnyRef<'_>) -> &'static str {
    let fields: Vec<AnyRef<'_>> = body.decode_as().unwrap_or_default();
    let is_time = |field: &AnyRef<'_>| matches!(field.tag(), Tag::UtcTime | Tag::GeneralizedTime);
    match fields.len() {
        _ if fields.iter().any(is_time) => CRL,
        4 => REQUEST,
        _ => CERTIFICATE,
    }
}

/// Whether there is DER in a file of PEM, whole or in part.
///
/// Comments in UTF-16 may hold any byte, so this looks for runs of bytes that no text has.
pub(super) fn is_among_text(file: &[u8]) -> bool {
    let follows_a_block = |at: usize| {
        let is_ink = |byte: &&u8| **byte != 0 && !byte.is_ascii_whitespace();
        let mut before = file[..at].iter().rev().filter(is_ink).take(2);
        before.all(|&byte| byte == b'-')
    };
    (0..file.len()).any(|at| match file[at..] {
        // An attribute of a name, which every certificate and CRL has.
        [0x06, 0x03, 0x55, 0x04, ..] => true,
        // The version of a private key, and the tag after it.
        [0x02, 0x01, 0x00 | 0x01, 0x30 | 0x02 | 0x04, ..] => true,
        // What a crash leaves of data that never reached the disk.
        [0, 0, 0, 0, 0, 0, 0, 0, ..] => true,
        // The start of a SEQUENCE, which may be cut off before any of those.
        [0x30] | [0x30, 0x81..=0x84, ..] | [0x30, _, 0x02, ..] | [0x30, _, 0x30, _, 0x06, ..] => {
            follows_a_block(at)
        }
        _ => false,
    })
}
