//! What the commands read, sign and write when people or machines slip.

mod bundles;
mod constraints;
mod limits;
mod record;
mod reissuing;
mod spent_indices;
mod typed;
mod writing;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Run, kemlane};

const REVOKE: &str = "revoke --ca ca.pem --ca-key ca.key --crl ca.crl";
const ISSUE: &str = "issue --ca ca.pem --ca-key ca.key --csr leaf.csr --force --out out.pem";

/// A root in `ca.*`, and a server under it in `leaf.*`.
struct Site(TempDir);

impl Site {
    fn new(algorithm: &str) -> Self {
        let site = Self(TempDir::new().unwrap());
        for args in [
            &format!("keygen --alg {algorithm} --key ca.key"),
            "issue --root --ca-key ca.key --subject Root --out ca.pem",
            "keygen --alg Ed25519 --key leaf.key",
            "csr --key leaf.key --name a.example --out leaf.csr",
            &ISSUE.replace("out.pem", "leaf.pem"),
        ] {
            site.cert(args).succeeds();
        }
        site
    }

    fn cert(&self, args: &str) -> Command {
        kemlane(&self.0, &format!("cert {args}"))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// The DER in a file's first PEM block.
    fn der(&self, name: &str) -> Vec<u8> {
        use rustls::pki_types::pem::{PemObject, SectionKind};
        let (_, der) = <(SectionKind, Vec<u8>)>::from_pem_slice(&self.read(name)).unwrap();
        der
    }
}
