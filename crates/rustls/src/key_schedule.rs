//! rustls's TLS 1.3 cipher suites, with an HKDF that keys HMAC once for each secret (RFC 5869).
//!
//! The stock one keys it for every expansion, and repeats the extraction each time too.

use std::sync::LazyLock;

use aws_lc_rs::hmac;
use rustls::crypto::CipherSuiteCommon;
use rustls::crypto::aws_lc_rs::DEFAULT_CIPHER_SUITES;
use rustls::crypto::hash::HashAlgorithm;
use rustls::crypto::hmac::Tag;
use rustls::crypto::tls13::{Hkdf, HkdfExpander, OkmBlock, OutputLengthError};
use rustls::{SupportedCipherSuite, Tls13CipherSuite};

const ZEROS: [u8; OkmBlock::MAX_LEN] = [0; OkmBlock::MAX_LEN];

/// The stock provider's list, in its order.
pub(crate) static CIPHER_SUITES: LazyLock<Vec<SupportedCipherSuite>> = LazyLock::new(|| {
    let ours =
        |stock: &SupportedCipherSuite| stock.tls13().and_then(with_our_hkdf).unwrap_or(*stock);
    DEFAULT_CIPHER_SUITES.iter().map(ours).collect()
});

/// rustls needs the suite for ever.
fn with_our_hkdf(stock: &Tls13CipherSuite) -> Option<SupportedCipherSuite> {
    let algorithm = match stock.common.hash_provider.algorithm() {
        HashAlgorithm::SHA256 => hmac::HMAC_SHA256,
        HashAlgorithm::SHA384 => hmac::HMAC_SHA384,
        _ => return None,
    };
    let suite = Tls13CipherSuite {
        common: CipherSuiteCommon { ..stock.common },
        hkdf_provider: Box::leak(Box::new(Extractor::new(algorithm))),
        ..*stock
    };
    Some(SupportedCipherSuite::Tls13(Box::leak(Box::new(suite))))
}

struct Extractor {
    algorithm: hmac::Algorithm,
    /// The early secret of every handshake without a PSK. It is public (RFC 8446, section 7.1).
    of_zeros: hmac::Key,
}

impl Extractor {
    fn new(algorithm: hmac::Algorithm) -> Self {
        let of_zeros = extract(algorithm, None, &ZEROS[..algorithm.tag_len()]);
        Self {
            algorithm,
            of_zeros,
        }
    }
}

fn mac(algorithm: hmac::Algorithm, key: &[u8], message: &[u8]) -> hmac::Tag {
    hmac::sign(&hmac::Key::new(algorithm, key), message)
}

/// HMAC pads its key with zeros, so an empty salt is the RFC's string of them.
fn extract(algorithm: hmac::Algorithm, salt: Option<&[u8]>, secret: &[u8]) -> hmac::Key {
    let key = mac(algorithm, salt.unwrap_or_default(), secret);
    hmac::Key::new(algorithm, key.as_ref())
}

impl Hkdf for Extractor {
    fn extract_from_zero_ikm(&self, salt: Option<&[u8]>) -> Box<dyn HkdfExpander> {
        match salt {
            None => Box::new(Expander(self.of_zeros.clone())),
            Some(_) => self.extract_from_secret(salt, &ZEROS[..self.algorithm.tag_len()]),
        }
    }

    fn extract_from_secret(&self, salt: Option<&[u8]>, secret: &[u8]) -> Box<dyn HkdfExpander> {
        Box::new(Expander(extract(self.algorithm, salt, secret)))
    }

    fn expander_for_okm(&self, okm: &OkmBlock) -> Box<dyn HkdfExpander> {
        Box::new(Expander(hmac::Key::new(self.algorithm, okm.as_ref())))
    }

    fn hmac_sign(&self, key: &OkmBlock, message: &[u8]) -> Tag {
        Tag::new(mac(self.algorithm, key.as_ref(), message).as_ref())
    }
}

struct Expander(hmac::Key);

impl Expander {
    /// T(counter), of section 2.3.
    fn block(&self, previous: &[u8], info: &[&[u8]], counter: u8) -> OkmBlock {
        let mut context = hmac::Context::with_key(&self.0);
        context.update(previous);
        info.iter().for_each(|part| context.update(part));
        context.update(&[counter]);
        OkmBlock::new(context.sign().as_ref())
    }
}

impl HkdfExpander for Expander {
    fn expand_slice(&self, info: &[&[u8]], output: &mut [u8]) -> Result<(), OutputLengthError> {
        let chunks = output.chunks_mut(self.hash_len());
        let count = u8::try_from(chunks.len()).or(Err(OutputLengthError))?;
        let mut block = OkmBlock::new(&[]);
        for (chunk, counter) in chunks.zip(1..=count) {
            block = self.block(block.as_ref(), info, counter);
            chunk.copy_from_slice(&block.as_ref()[..chunk.len()]);
        }
        Ok(())
    }

    fn expand_block(&self, info: &[&[u8]]) -> OkmBlock {
        self.block(&[], info, 1)
    }

    fn hash_len(&self) -> usize {
        self.0.algorithm().tag_len()
    }
}
