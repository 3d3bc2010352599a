//! The certificates that are trusted.

use std::path::Path;
use std::sync::Arc;

use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;

use crate::certificate::Certificate;
use crate::error::{Error, Problem};
use crate::input;

/// A set of trusted certificates, never empty.
#[derive(Clone, Debug)]
pub struct Roots {
    store: Arc<RootCertStore>,
    named: Vec<Certificate>,
}

impl Roots {
    /// Trusts every certificate in the file, and nothing else.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let named = input::read(path, Certificate::parse_all)?;
        let mut store = RootCertStore::empty();
        for certificate in &named {
            store
                .add(certificate.der().clone())
                .map_err(|cause| Problem::UnusableCertificate(cause).at(path))?;
        }
        let store = Arc::new(store);
        Ok(Self { store, named })
    }

    /// The operating system's roots, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
    pub fn system() -> Result<Self, Error> {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        if store.is_empty() {
            return Err(Problem::NoSystemRoots.at(Path::new("trusted root certificates")));
        }
        Ok(Self {
            store: Arc::new(store),
            named: Vec::new(),
        })
    }

    /// The roots as rustls's verifiers take them.
    pub fn store(&self) -> Arc<RootCertStore> {
        self.store.clone()
    }

    /// This very certificate, if it was in the file given to [`Roots::read`].
    pub fn find(&self, der: &CertificateDer<'_>) -> Option<&Certificate> {
        self.named.iter().find(|root| root.der() == der)
    }
}
