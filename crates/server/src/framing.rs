//! Where TLS records begin and end.

use kemlane_crypto::record::HEADER_LEN;
use kemlane_net::internal::payload_len;

/// A whole ChangeCipherSpec record.
pub(crate) const CHANGE_CIPHER_SPEC_LEN: usize = HEADER_LEN + 1;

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
