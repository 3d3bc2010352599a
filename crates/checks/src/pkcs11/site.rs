//! A folder with a token's store, and what any signature key in that token must be able to do.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::process::{self, Output, Signal};
use crate::server::Server;
use crate::workspace;

pub(super) const PIN: &str = "check-PIN";

pub(super) struct Site {
    pub(super) dir: TempDir,
    pub(super) module: PathBuf,
    pub(super) kemlane: PathBuf,
}

impl Site {
    pub(super) fn new(module: PathBuf) -> Result<Self> {
        Ok(Self {
            dir: TempDir::new()?,
            module,
            kemlane: workspace::release_binary()?,
        })
    }

    /// The key `name` signs as a root, in a request and in a CRL, and OpenSSL verifies each.
    /// It leaves `NAME-ca.pem`, and the key's own certificate for localhost as `NAME.pem`.
    pub(super) fn sign_as_ca(&self, name: &str, openssl: &Path) -> Result<()> {
        let uri = self.uri(&format!("object={name}"));
        let ca = format!("--ca {name}-ca.pem --ca-key {uri}");
        for args in [
            format!("issue --root --ca-key {uri} --subject CN={name} --out {name}-ca.pem"),
            format!("csr --key {uri} --name localhost --out {name}.csr"),
            format!("issue --ca ca.pem --ca-key ca.key --csr {name}.csr --out {name}.pem"),
            format!("verify --ca ca.pem {name}.pem --key {uri}"),
            format!("issue {ca} --csr file.csr --out {name}-leaf.pem"),
            format!("revoke {ca} --crl {name}.crl"),
        ] {
            self.run(&format!("cert {args}"))?;
        }
        let trust = format!("-CAfile {name}-ca.pem -CRLfile {name}.crl -crl_check -check_ss_sig");
        process::run(&mut self.command(openssl, &format!("verify {trust} {name}-leaf.pem")))?;
        Ok(())
    }

    /// OpenSSL's client, with each of `offers`, verifies a server with that key on both engines.
    pub(super) fn sign_as_server(&self, name: &str, openssl: &Path, offers: &[&str]) -> Result<()> {
        for engine in ["rustls", "native"] {
            let server = self.serve(name, &format!("--engine {engine}"))?;
            let client = format!("s_client -connect {} -CAfile ca.pem", server.address);
            for offer in (offers.iter()).filter(|it| engine == "rustls" || !it.contains("tls1_2")) {
                let words = format!("{client} -verify_return_error {offer}");
                process::run(&mut self.command(openssl, &words))?.require("Verification: OK")?;
            }
            // A reload opens the key again while the old session is still in use.
            server.process.signal(Signal::HUP)?;
            server.process.wait_for_text("reloaded")?;
            ensure!(self.is_served(&server, "localhost")?, "not after a reload");
        }
        Ok(())
    }

    /// A CA in a file, and under it `file.pem` for file.test, whose key is a file too.
    pub(super) fn make_files(&self) -> Result<()> {
        for args in [
            "keygen --alg ECDSA-P256 --key ca.key",
            "issue --root --ca-key ca.key --subject CN=ca --out ca.pem",
            "keygen --alg ECDSA-P256 --key file.key",
            "csr --key file.key --name file.test --out file.csr",
            "issue --ca ca.pem --ca-key ca.key --csr file.csr --out file.pem",
        ] {
            self.run(&format!("cert {args}"))?;
        }
        Ok(())
    }

    pub(super) fn serve(&self, name: &str, flags: &str) -> Result<Server> {
        let uri = self.uri(&format!("object={name}"));
        let mut command = self.command(&self.kemlane, "");
        // So that a signature that blocked it would stop everything.
        command.env("TOKIO_WORKER_THREADS", "1");
        Server::start(command, &format!("--cert {name}.pem --key {uri} {flags}"))
    }

    pub(super) fn connect(&self, server: &Server, name: &str) -> Command {
        let flags = format!("--servername {name} --ca ca.pem --get /");
        self.command(
            &self.kemlane,
            &format!("connect {} {flags}", server.address),
        )
    }

    pub(super) fn is_served(&self, server: &Server, name: &str) -> Result<bool> {
        let client = process::Process::start(&mut self.connect(server, name))?;
        Ok(client.finish()?.0.success())
    }

    pub(super) fn uri(&self, key: &str) -> String {
        let bytes = self.module.as_os_str().as_encoded_bytes().iter();
        let module: String = bytes.map(|byte| format!("%{byte:02x}")).collect();
        format!("pkcs11:token=check;{key}?module-path={module}")
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub(super) fn run(&self, args: &str) -> Result<Output> {
        process::run(&mut self.command(&self.kemlane, args))
    }

    /// Each command must fail under its PIN, and give its reason.
    pub(super) fn refuses(&self, cases: &[(String, &str, &str)]) -> Result<()> {
        cases.iter().try_for_each(|(args, pin, message)| {
            let mut command = self.command(&self.kemlane, args);
            process::fails(command.env("KEMLANE_PIN", pin), 1)?.require(message)
        })
    }

    pub(super) fn command(&self, program: impl AsRef<Path>, args: &str) -> Command {
        let mut command = process::command(&self.dir, program.as_ref(), args);
        command.env("KEMLANE_PIN", PIN);
        command.env("KEMLANE_STATE_DIR", self.path("state"));
        command.env("KRYOPTIC_CONF", self.path("token.conf"));
        command.env("SOFTHSM2_CONF", self.path("token.conf"));
        command
    }
}
