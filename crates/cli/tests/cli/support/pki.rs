//! A PKI of two tiers, made by `kemlane cert`: the root `ca`, then `sub`, then the leaves.

use std::fs;
use std::path::Path;

use kemlane_kit::process::{Process, Signal};
use tempfile::TempDir;

use super::{Run, Server, kemlane};

pub(crate) const WEB: &str = "--cert web.pem --key web.key";
pub(crate) const CLIENTS: &str = "--client-ca ca.pem --crl ca.crl --crl sub.crl";

/// With the server `web`, the clients `alice` and `bob`, and an empty CRL for each CA.
pub(crate) fn two_tiers() -> TempDir {
    let dir = TempDir::new().unwrap();
    root(&dir, "ca");
    issue(&dir, "ca", "sub", "--subject Sub", "--purpose ca");
    issue(&dir, "sub", "web", "--name localhost --name 127.0.0.1", "");
    for name in ["alice", "bob"] {
        issue(
            &dir,
            "sub",
            name,
            &format!("--name {name}"),
            "--purpose client",
        );
    }
    for ca in ["ca", "sub"] {
        revoke(&dir, ca, "");
    }
    dir
}

pub(crate) fn root(dir: &TempDir, name: &str) {
    cert(dir, &format!("keygen --alg ECDSA-P256 --key {name}.key"));
    cert(
        dir,
        &format!("issue --root --ca-key {name}.key --subject {name} --out {name}.pem"),
    );
}

pub(crate) fn issue(dir: &TempDir, ca: &str, name: &str, names: &str, args: &str) {
    cert(dir, &format!("keygen --alg ECDSA-P256 --key {name}.key"));
    cert(
        dir,
        &format!("csr --key {name}.key {names} --out {name}.csr"),
    );
    reissue(dir, ca, name, args);
}

pub(crate) fn reissue(dir: &TempDir, ca: &str, name: &str, args: &str) {
    let files = format!("--ca {ca}.pem --ca-key {ca}.key --csr {name}.csr --out {name}.pem");
    cert(dir, &format!("issue {files} --force {args}"));
}

pub(crate) fn revoke(dir: &TempDir, ca: &str, args: &str) {
    cert(
        dir,
        &format!("revoke --ca {ca}.pem --ca-key {ca}.key --crl {ca}.crl {args}"),
    );
}

fn cert(dir: impl AsRef<Path>, args: &str) {
    kemlane(dir, &format!("cert {args}")).succeeds();
}

impl Server {
    pub(crate) fn read(&self, file: &str) -> String {
        fs::read_to_string(self.dir.path().join(file)).unwrap()
    }

    pub(crate) fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.dir.path().join(file), contents).unwrap();
    }

    /// Returns the log's line on how it went.
    pub(crate) fn reload(&self) -> String {
        self.signal(Signal::HUP);
        self.logs_any(&["INFO reloaded", "ERROR reload failed"])
    }

    pub(crate) fn admits(&self, client: &str) -> bool {
        let mut connect = self.connect(&format!("--cert {client}.pem --key {client}.key"));
        let (status, _) = Process::start(&mut connect).unwrap().finish().unwrap();
        status.success()
    }
}
