//! The framing of TLS records (RFC 8446, section 5.1), for looking at bytes before an engine does.

use kemlane_crypto::ContentType;
pub(crate) use kemlane_crypto::record::{HEADER_LEN, MAX_CONTENT_LEN};

pub(crate) const HANDSHAKE: u8 = ContentType::Handshake as u8;
/// A whole ChangeCipherSpec record.
pub(crate) const CHANGE_CIPHER_SPEC_LEN: usize = HEADER_LEN + 1;

/// The length of the payload of the record that `bytes` begin with, once its header is whole.
pub(crate) fn payload_len(bytes: &[u8]) -> Option<usize> {
    let &[.., high, low] = bytes.first_chunk::<HEADER_LEN>()?;
    Some(u16::from_be_bytes([high, low]).into())
}

/// A fatal alert, in clear.
pub(crate) fn alert(alert: kemlane_crypto::Alert) -> [u8; 7] {
    [ContentType::Alert as u8, 3, 3, 0, 2, 2, alert.0]
}

/// Follows a stream's records, to tell whether it stops within one.
#[derive(Default)]
pub(crate) struct Framing {
    header: [u8; HEADER_LEN],
    header_len: usize,
    payload_left: usize,
}

impl Framing {
    pub(crate) fn follow(&mut self, mut bytes: &[u8]) {
        loop {
            let skipped = self.payload_left.min(bytes.len());
            self.payload_left -= skipped;
            let Some((&byte, rest)) = bytes[skipped..].split_first() else {
                return;
            };
            (self.header[self.header_len], bytes) = (byte, rest);
            self.header_len += 1;
            if let Some(len) = payload_len(&self.header[..self.header_len]) {
                (self.header_len, self.payload_left) = (0, len);
            }
        }
    }

    pub(crate) fn is_between_records(&self) -> bool {
        self.header_len == 0 && self.payload_left == 0
    }
}
