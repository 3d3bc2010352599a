//! rustls's signing and verifying traits, on the table's rows.

use std::sync::{Arc, LazyLock};

use kemlane_suite::{Method, SigningKey};
use rustls::crypto::{KeyProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{
    CertificateDer, PrivateKeyDer, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer,
};
use rustls::sign::{self, CertifiedKey};
use rustls::{Error, SignatureAlgorithm, SignatureScheme};

type Verifier = &'static dyn SignatureVerificationAlgorithm;

/// Every algorithm of the table, for a provider's `signature_verification_algorithms`.
///
/// [`provider`](crate::provider) leaves out the **experimental** ones: Falcon, and XMSS in
/// certificates. Each needs the feature of its name.
pub fn all_signature_algorithms() -> WebPkiSupportedAlgorithms {
    signature_algorithms(true)
}

/// The same, or else those of [`provider`](crate::provider).
pub fn signature_algorithms(experimental: bool) -> WebPkiSupportedAlgorithms {
    static LISTS: LazyLock<[WebPkiSupportedAlgorithms; 2]> =
        LazyLock::new(|| [false, true].map(list));
    LISTS[usize::from(experimental)]
}

/// rustls needs the lists for ever.
fn list(experimental: bool) -> WebPkiSupportedAlgorithms {
    let verifiers = |methods: &[&'static Method]| {
        &*Vec::from_iter(methods.iter().map(|&method| method as Verifier)).leak()
    };
    let scheme = |method: &Method| Some(SignatureScheme::from(method.scheme()?.code_point));
    let methods: Vec<_> = Method::accepted(experimental).collect();
    let mapping = (methods.chunk_by(|a, b| scheme(a) == scheme(b)))
        .filter_map(|alike| Some((scheme(alike[0])?, verifiers(alike))));
    WebPkiSupportedAlgorithms {
        all: verifiers(&methods),
        mapping: Vec::from_iter(mapping).leak(),
    }
}

/// A chain and a key that is already loaded. It does not check that they belong together.
pub fn certified_key(
    (chain, key): (Vec<CertificateDer<'static>>, Arc<SigningKey>),
) -> CertifiedKey {
    CertifiedKey::new(chain, Arc::new(Key(key)))
}

#[derive(Debug)]
pub(crate) struct Keys;

impl KeyProvider for Keys {
    fn load_private_key(
        &self,
        der: PrivateKeyDer<'static>,
    ) -> Result<Arc<dyn sign::SigningKey>, Error> {
        let der = zeroize::Zeroizing::new(der);
        let key = SigningKey::from_pkcs8(der.secret_der()).map_err(to_error)?;
        Ok(Arc::new(Key(key.into())))
    }
}

#[derive(Debug)]
struct Key(Arc<SigningKey>);

impl sign::SigningKey for Key {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn sign::Signer>> {
        let (scheme, method) = self.0.choose(|it| offered.contains(&it.into()))?;
        Some(Box::new(Signer {
            key: self.0.clone(),
            method,
            scheme: scheme.code_point.into(),
        }))
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'_>> {
        Some(self.0.spki().into())
    }

    /// No TLS 1.2 cipher suite has an unknown one, so such a key signs in TLS 1.3 only.
    fn algorithm(&self) -> SignatureAlgorithm {
        let kind = self.0.algorithm().scheme().and_then(|it| it.tls12_key);
        kind.map_or(SignatureAlgorithm::Unknown(0), Into::into)
    }
}

#[derive(Debug)]
struct Signer {
    key: Arc<SigningKey>,
    method: &'static Method,
    scheme: SignatureScheme,
}

impl sign::Signer for Signer {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        self.key.sign_by(self.method, message).map_err(to_error)
    }

    fn scheme(&self) -> SignatureScheme {
        self.scheme
    }
}

fn to_error(error: kemlane_suite::Error) -> Error {
    Error::General(error.to_string())
}
