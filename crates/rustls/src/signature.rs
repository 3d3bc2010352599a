//! rustls's signing and verifying traits, on the table's post-quantum rows.

use std::sync::{Arc, LazyLock};

use kemlane_suite::{Signature, SigningKey};
use rustls::crypto::{KeyProvider, WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::{PrivateKeyDer, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer};
use rustls::sign::{self, Signer};
use rustls::{Error, SignatureAlgorithm, SignatureScheme};

type Verifier = &'static dyn SignatureVerificationAlgorithm;

/// Every algorithm of the table, for a provider's `signature_verification_algorithms`.
///
/// [`provider`](crate::provider) leaves out the **experimental** ones: Falcon, and XMSS in
/// certificates.
pub fn all_signature_algorithms() -> WebPkiSupportedAlgorithms {
    static ALL: LazyLock<WebPkiSupportedAlgorithms> = LazyLock::new(|| stock_and(|_| true));
    *ALL
}

pub(crate) fn standard_algorithms() -> WebPkiSupportedAlgorithms {
    static STANDARD: LazyLock<WebPkiSupportedAlgorithms> =
        LazyLock::new(|| stock_and(|row| !row.is_experimental()));
    *STANDARD
}

/// rustls's algorithms, and then the wanted rows that it lacks. It needs the lists for ever.
fn stock_and(is_wanted: fn(&Signature) -> bool) -> WebPkiSupportedAlgorithms {
    let stock = aws_lc_rs::default_provider().signature_verification_algorithms;
    let is_new = |row: &Signature| {
        let mut known = stock.all.iter().map(|known| known.public_key_alg_id());
        !known.any(|id| id == row.public_key_alg_id())
    };
    let (mut all, mut mapping) = (stock.all.to_vec(), stock.mapping.to_vec());
    for row in Signature::all()
        .iter()
        .filter(|row| is_wanted(row) && is_new(row))
    {
        all.push(row);
        let scheme = row.code_point().map(SignatureScheme::from);
        mapping.extend(scheme.map(|scheme| (scheme, &*vec![row as Verifier].leak())));
    }
    WebPkiSupportedAlgorithms {
        all: all.leak(),
        mapping: mapping.leak(),
    }
}

/// Loads post-quantum keys through the table, and leaves the rest to rustls.
#[derive(Debug)]
pub(crate) struct Keys;

impl KeyProvider for Keys {
    fn load_private_key(
        &self,
        der: PrivateKeyDer<'static>,
    ) -> Result<Arc<dyn sign::SigningKey>, Error> {
        let row = Signature::of_private_key(der.secret_der()).filter(|row| row.is_post_quantum());
        let Some(code_point) = row.and_then(Signature::code_point) else {
            let stock = aws_lc_rs::default_provider().key_provider;
            return stock.load_private_key(der);
        };
        let der = zeroize::Zeroizing::new(der);
        Ok(Arc::new(Key {
            key: Arc::new(SigningKey::from_pkcs8(der.secret_der()).map_err(to_error)?),
            scheme: code_point.into(),
        }))
    }
}

#[derive(Clone, Debug)]
struct Key {
    key: Arc<SigningKey>,
    scheme: SignatureScheme,
}

impl sign::SigningKey for Key {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        let signer = || Box::new(self.clone()) as _;
        offered.contains(&self.scheme).then(signer)
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'_>> {
        Some(self.key.spki().into())
    }

    /// No TLS 1.2 cipher suite has this, so the key signs in TLS 1.3 only.
    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::Unknown(0)
    }
}

impl Signer for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        self.key.sign(message).map_err(to_error)
    }

    fn scheme(&self) -> SignatureScheme {
        self.scheme
    }
}

fn to_error(error: kemlane_suite::Error) -> Error {
    Error::General(error.to_string())
}
