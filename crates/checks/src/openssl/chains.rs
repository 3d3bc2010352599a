//! The chains of `kemlane cert chain`, under what `kemlane openssl config` writes.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use kemlane_kit::Scratch;
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;

use super::handshakes::End;
use super::installation::{Installation, Setup};
use crate::process::{self, Output};
use crate::server::Server;
use crate::vectors::entries;

/// A profile, its level, the leaf's algorithm and the CAs'. XMSS's keys take long above level 1.
const PROFILES: [(&str, u8, &str, &str); 6] = [
    ("KDDD", 3, "ML-DSA-65", "ML-DSA-65"),
    ("KFFF", 1, "Falcon-512", "Falcon-512"),
    ("KDFF", 3, "ML-DSA-65", "Falcon-1024"),
    ("KFFF", 5, "Falcon-1024", "Falcon-1024"),
    ("KDXX", 1, "ML-DSA-44", "XMSSMT"),
    ("KSfSfSf", 3, "SLH-DSA-SHA2-192f", "SLH-DSA-SHA2-192f"),
];

const TRUST: &str = "-CAfile pki/root.pem -verify_return_error";
/// The programs read only the first certificate of `-cert`.
const CHAIN: &str = "-cert_chain pki/intermediate.pem";

/// Made once, by the first check that needs them.
pub(super) struct Chains<'a> {
    kemlane: &'a Path,
    made: OnceLock<Result<Vec<Chain>>>,
}

impl<'a> Chains<'a> {
    pub(super) fn by(kemlane: &'a Path) -> Self {
        let made = OnceLock::new();
        Self { kemlane, made }
    }

    pub(super) fn all(&self) -> Result<&[Chain]> {
        let made = self.made.get_or_init(|| Chain::make_all(self.kemlane));
        made.as_deref().map_err(|error| anyhow!("{error:#}"))
    }
}

pub(super) struct Chain {
    name: String,
    leaf: &'static str,
    issuer: &'static str,
    kemlane: PathBuf,
    desk: Scratch,
}

impl Chain {
    fn make_all(kemlane: &Path) -> Result<Vec<Self>> {
        let make = |(profile, level, leaf, issuer)| {
            let desk = Scratch::new()?;
            let chain = format!("cert chain --profile {profile} --level {level} --out pki");
            desk.run(kemlane, &chain)?;
            Ok(Self {
                name: format!("{profile} at level {level}"),
                leaf,
                issuer,
                kemlane: kemlane.into(),
                desk,
            })
        };
        PROFILES.into_iter().map(make).collect()
    }

    fn is_experimental(&self) -> bool {
        !self.issuer.starts_with("ML-DSA")
    }

    /// Both ends have the configuration that `flags` give, and each demands the other's certificate.
    pub(super) fn ends<'a>(&self, openssl: &'a Installation, flags: &str) -> Result<[End<'a>; 2]> {
        let end = |own: &str| {
            let end = End::new(openssl, Setup::Written, &format!("{own} {CHAIN} {TRUST}"))?;
            symlink(self.desk.path("pki"), end.folder.file("pki"))?;
            end.folder.configure(openssl, flags).map(|()| end)
        };
        Ok([
            end("-cert pki/client.pem -key pki/client.key -verify_hostname localhost")?,
            end("-key pki/server.key -Verify 2")?,
        ])
    }

    pub(super) fn between(&self, [client, server]: &[End; 2]) -> Result<()> {
        self.request(client, server, "pki/server.pem")?;
        self.require_work(client)?;
        self.require_work(server)
    }

    fn request(&self, client: &End, server: &End, leaf: &str) -> Result<Output> {
        let (_running, address) = server.serve_with(leaf.as_ref())?;
        client.get(address, &self.desk.path("pki/root.pem"))
    }

    /// Fails unless the provider signed with the leaf's key, and verified the peer's whole chain.
    fn require_work(&self, end: &End) -> Result<()> {
        end.folder.require_event("sign", self.leaf)?;
        end.folder.require_event("verify", self.leaf)?;
        end.folder.require_event("verify", self.issuer)?;
        Ok(fs::write(end.folder.file("trace"), "")?)
    }

    fn against_kemlane(&self, [client, server]: &[End; 2]) -> Result<()> {
        // SLH-DSA's flight is more than rustls takes.
        let engine = match self.leaf.starts_with("SLH-DSA") {
            true => "--engine native",
            false => "",
        };
        let identity = |side| format!("--cert pki/{side}.pem --key pki/{side}.key {engine}");
        let flags = format!("{} --client-ca pki/root.pem", identity("server"));
        let ours = Server::start(self.desk.command(&self.kemlane, ""), &flags)?;
        client.get(ours.address, &self.desk.path("pki/root.pem"))?;
        self.require_work(client)?;

        let (_running, address) = server.serve_with("pki/server.pem".as_ref())?;
        let flags = format!("{} --ca pki/root.pem --get / --json", identity("client"));
        let connect = format!("connect {address} {flags}");
        (self.desk.run(&self.kemlane, &connect)?).require("\"status\": 200")?;
        self.require_work(server)
    }

    /// A certificate ends in its signature, of which Falcon's last bytes are padding.
    fn damaged(&self, [client, server]: &[End; 2]) -> Result<()> {
        let sound = CertificateDer::from_pem_file(self.desk.path("pki/server.pem"))?;
        let verify = "verify -CAfile pki/root.pem -untrusted pki/intermediate.pem leaf.der";
        fs::write(server.folder.file("leaf.der"), &sound)?;
        server.folder.run(Setup::Written, verify)?;
        for from_the_end in [1, 640, 300] {
            let mut damaged = sound.to_vec();
            damaged[sound.len() - from_the_end] ^= 1;
            fs::write(server.folder.file("leaf.der"), damaged)?;
            process::fails(&mut server.folder.command(Setup::Written, verify), 2)?
                .require("certificate signature failure")?;
        }
        let refusal = self.request(client, server, "leaf.der").err();
        let refusal = refusal.context("a damaged certificate was accepted")?;
        let is_for_that = refusal
            .to_string()
            .contains("certificate signature failure");
        ensure!(is_for_that, refusal);
        Ok(())
    }
}

pub(super) fn handshakes(openssl: &Installation, chains: &[Chain]) -> Result<String> {
    for chain in chains {
        let check = || {
            let ends = &chain.ends(openssl, "--experimental")?;
            chain.between(ends)?;
            chain.against_kemlane(ends).context("against Kemlane")?;
            chain.damaged(ends).context("damaged")?;

            let plain = &chain.ends(openssl, "")?;
            if !chain.is_experimental() {
                return chain.between(plain).context("without the flag");
            }
            let refused = chain
                .request(&plain[0], &ends[1], "pki/server.pem")
                .is_err();
            ensure!(refused, "a client accepted it without the flag");
            Ok(())
        };
        check().with_context(|| chain.name.clone())?;
    }
    let names: Vec<_> = chains.iter().map(|chain| &*chain.name).collect();
    Ok(names.join(", "))
}

/// Each of the IETF hackathon's Falcon certificates signed itself.
pub(super) fn public_falcon(openssl: &Installation, hackathon: &Path) -> Result<String> {
    /// 2027-01-01, when all are valid.
    const TIME: u32 = 1_798_761_600;
    let folder = openssl.folder()?;
    folder.configure(openssl, "--experimental")?;
    let is_falcon =
        |name: &str| name.to_lowercase().starts_with("falcon") && name.ends_with("_ta.der");
    let mut count = 0;
    for maker in entries(hackathon, |_| true)?
        .iter()
        .filter(|it| it.is_dir())
    {
        for file in entries(maker, is_falcon)? {
            fs::copy(&file, folder.file(&format!("{count}.der")))?;
            folder.run(Setup::Written, &format!("x509 -in {count}.der -out ca"))?;
            let verify = format!("verify -check_ss_sig -attime {TIME} -CAfile ca ca");
            (folder.run(Setup::Written, &verify)).with_context(|| file.display().to_string())?;
            count += 1;
        }
    }
    folder.require_event("verify", "Falcon-512")?;
    folder.require_event("verify", "Falcon-1024")?;
    Ok(format!("{count} verify"))
}
