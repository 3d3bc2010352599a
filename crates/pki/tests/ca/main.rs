//! Making certificates. rcgen plays the other software, and rustls the relying party.

mod chain;
mod crl;
mod engine;
mod issuer;
mod profile;
mod request;
mod subject;
mod xmss;

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use der::Decode;
use kemlane_pki::Existing;
use kemlane_pki::ca::{
    Error, Issued, Issuer, KeyAlgorithm, PublicKey, Purpose, Signer, Subject, Template,
    generate_key,
};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tempfile::TempDir;
use x509_cert::TbsCertificate;

const DAY: Duration = Duration::from_hours(24);
const CA: Purpose = Purpose::Ca { path_len: None };

/// A folder, in which `NAME.key` goes with `NAME.pem`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn save(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    fn key(&self, name: &str, algorithm: &str) -> PublicKey {
        let algorithm = KeyAlgorithm::by_name(algorithm).unwrap();
        let [private, public] = ["key", "pub"].map(|kind| self.path(&format!("{name}.{kind}")));
        generate_key(
            algorithm,
            &private,
            Some(&public),
            None,
            Existing::Keep,
            &|_, _| (),
        )
        .unwrap()
    }

    fn signer(&self, name: &str) -> Signer {
        Signer::read(&self.path(&format!("{name}.key"))).unwrap()
    }

    fn open(&self, name: &str) -> Result<Issuer, Error> {
        let [certificate, key] = ["pem", "key"].map(|kind| self.path(&format!("{name}.{kind}")));
        Issuer::open(&certificate, &key)
    }

    fn root(&self, name: &str, algorithm: &str, purpose: Purpose) -> Issuer {
        self.key(name, algorithm);
        let issued = Issuer::self_signed(&self.signer(name), &template(name, purpose));
        self.save(&format!("{name}.pem"), issued.unwrap().pem());
        self.open(name).unwrap()
    }

    /// Certifies a new Ed25519 key.
    fn issue(&self, ca: &Issuer, name: &str, purpose: Purpose) -> Result<Issued, Error> {
        let issued = ca.issue(&self.key(name, "Ed25519"), &template(name, purpose))?;
        self.save(&format!("{name}.pem"), issued.pem());
        Ok(issued)
    }

    /// A root that rcgen makes, with these key usages.
    fn foreign_root(
        &self,
        name: &str,
        usages: &[rcgen::KeyUsagePurpose],
    ) -> rcgen::CertifiedIssuer<'static, rcgen::KeyPair> {
        let mut params = rcgen::CertificateParams::default();
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        params.key_usages = usages.into();
        let key = rcgen::KeyPair::generate().unwrap();
        self.save(&format!("{name}.key"), key.serialize_pem());
        let root = rcgen::CertifiedIssuer::self_signed(params, key).unwrap();
        self.save(&format!("{name}.pem"), root.pem());
        root
    }

    fn chain(&self, file: &str) -> Vec<CertificateDer<'static>> {
        let certificates = CertificateDer::pem_file_iter(self.path(file)).unwrap();
        certificates.map(Result::unwrap).collect()
    }

    fn tbs(&self, file: &str) -> TbsCertificate {
        let parsed = x509_cert::Certificate::from_der(&self.chain(file)[0]).unwrap();
        parsed.tbs_certificate().clone()
    }

    /// What rustls says of a client's chain, and perhaps of its issuer's revocation list.
    fn judge(&self, file: &str, root: &str, crl: Option<&str>) -> Result<(), rustls::Error> {
        let mut provider = rustls::crypto::aws_lc_rs::default_provider();
        provider.signature_verification_algorithms = kemlane_rustls::all_signature_algorithms();
        let mut roots = rustls::RootCertStore::empty();
        roots.add(self.chain(root).remove(0)).unwrap();
        let crls = crl.map(|file| PemObject::from_pem_file(self.path(file)).unwrap());
        let builder = rustls::server::WebPkiClientVerifier::builder_with_provider;
        let verifier = builder(roots.into(), provider.into()).with_crls(crls);
        let verifier = verifier.only_check_end_entity_revocation().build().unwrap();
        let (chain, now) = (self.chain(file), rustls::pki_types::UnixTime::now());
        verifier
            .verify_client_cert(&chain[0], &chain[1..], now)
            .map(drop)
    }
}

fn subject(name: &str) -> Subject {
    Subject::new(None, &[name.parse().unwrap()]).unwrap()
}

fn template(name: &str, purpose: Purpose) -> Template {
    Template::new(subject(name), purpose, SystemTime::now()).unwrap()
}

#[track_caller]
fn assert_error<T>(result: Result<T, Error>, is_usage: bool, message: &str) {
    let error = result.err().expect(message);
    assert!(
        error.to_string().contains(message),
        "no {message:?} in: {error}"
    );
    assert_eq!(error.is_usage(), is_usage, "{error}");
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, message: &str) {
    assert_error(result, false, message);
}

#[track_caller]
fn assert_misuse<T>(result: Result<T, Error>, message: &str) {
    assert_error(result, true, message);
}
