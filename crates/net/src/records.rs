//! The framing of TLS records (RFC 8446, section 5.1), for looking at bytes before an engine does.

use kemlane_crypto::ContentType;
pub(crate) use kemlane_crypto::record::{HEADER_LEN, MAX_CONTENT_LEN};

pub(crate) const HANDSHAKE: u8 = ContentType::Handshake as u8;

/// The length of the payload of the record that `bytes` begin with, once its header is whole.
pub fn payload_len(bytes: &[u8]) -> Option<usize> {
    let &[.., high, low] = bytes.first_chunk::<HEADER_LEN>()?;
    Some(u16::from_be_bytes([high, low]).into())
}

/// A fatal alert, in clear.
pub(crate) fn alert(alert: kemlane_crypto::Alert) -> [u8; 7] {
    [ContentType::Alert as u8, 3, 3, 0, 2, 2, alert.0]
}
