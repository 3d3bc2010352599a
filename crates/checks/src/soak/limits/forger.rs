//! TLS 1.3 records that no real client would write, sealed with the keys from its key log.

use anyhow::{Context, Result};
use aws_lc_rs::{aead, hkdf};

pub(super) const HANDSHAKE: u8 = 22;
pub(super) const APPLICATION_DATA: u8 = 23;
pub(super) const LONGEST_MESSAGE: usize = (1 << 24) - 1;
const TAG_LEN: usize = 16;

pub(super) fn record(kind: u8, payload: &[u8]) -> Vec<u8> {
    [&record_header(kind, payload.len())[..], payload].concat()
}

fn record_header(kind: u8, len: usize) -> [u8; 5] {
    let [.., high, low] = len.to_be_bytes();
    [kind, 3, 3, high, low]
}

pub(super) fn message_header(kind: u8, len: usize) -> [u8; 4] {
    let [high, middle, low] = u24(len);
    [kind, high, middle, low]
}

pub(super) fn u24(len: usize) -> [u8; 3] {
    let [.., high, middle, low] = len.to_be_bytes();
    [high, middle, low]
}

/// One direction's AES-GCM, from its first record.
pub(super) struct Forger {
    key: aead::LessSafeKey,
    iv: [u8; 12],
    sequence: u64,
}

impl Forger {
    /// Takes the last secret with this label.
    pub(super) fn new(key_log: &str, label: &str) -> Result<Self> {
        let line = key_log.lines().rfind(|line| line.starts_with(label));
        let secret = line.and_then(|line| line.split(' ').nth(2));
        let secret = hex::decode(secret.with_context(|| format!("the key log has no {label}"))?)?;
        let (hash, cipher) = match secret.len() {
            32 => (hkdf::HKDF_SHA256, &aead::AES_128_GCM),
            _ => (hkdf::HKDF_SHA384, &aead::AES_256_GCM),
        };
        let secret = hkdf::Prk::new_less_safe(hash, &secret);
        let (mut key, mut iv) = (vec![0; cipher.key_len()], [0; 12]);
        expand_label(&secret, b"tls13 key", &mut key)?;
        expand_label(&secret, b"tls13 iv", &mut iv)?;
        Ok(Self {
            key: aead::LessSafeKey::new(aead::UnboundKey::new(cipher, &key)?),
            iv,
            sequence: 0,
        })
    }

    /// RFC 8446, section 5.2.
    pub(super) fn seal(&mut self, kind: u8, content: &[u8]) -> Result<Vec<u8>> {
        let mut nonce = self.iv;
        for (byte, count) in nonce[4..].iter_mut().zip(self.sequence.to_be_bytes()) {
            *byte ^= count;
        }
        self.sequence += 1;
        let mut payload = [content, &[kind]].concat();
        let header = aead::Aad::from(record_header(APPLICATION_DATA, payload.len() + TAG_LEN));
        let nonce = aead::Nonce::assume_unique_for_key(nonce);
        (self.key).seal_in_place_append_tag(nonce, header, &mut payload)?;
        Ok(record(APPLICATION_DATA, &payload))
    }
}

/// RFC 8446, section 7.1, with no context.
fn expand_label(secret: &hkdf::Prk, label: &[u8], output: &mut [u8]) -> Result<()> {
    struct Len(usize);
    impl hkdf::KeyType for Len {
        fn len(&self) -> usize {
            self.0
        }
    }
    let info = [&[0, output.len() as u8, label.len() as u8], label, &[0]];
    Ok(secret.expand(&info, Len(output.len()))?.fill(output)?)
}
