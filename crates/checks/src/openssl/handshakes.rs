//! Requests over loopback, with the provider at one end. Each end knows one group only.

use std::fs::{self};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::groups::{GROUPS, HQC_GROUPS, Origin};
use super::installation::{Folder, Installation, ML_DSA, Setup};
use crate::process::{self, Output, Process};
use crate::server::{REQUEST, Server};

#[derive(Clone, Copy)]
pub(super) enum Peer<'a> {
    /// With its own groups, or with those composed from its primitives.
    OpenSsl(&'a Installation),
    /// The `kemlane` program.
    Rustls(&'a Path),
}

pub(super) fn every_group(openssl: &Installation, peer: Peer) -> Result<String> {
    let mut count = 0;
    for group in GROUPS {
        let (name, flags) = (group.name, &format!("-groups {}", group.name));
        let client = End::new(openssl, Setup::Kemlane, flags)?;
        let server = End::new(openssl, Setup::Kemlane, flags)?;
        let against = |peer, setup| {
            let peer = End::new(peer, setup, flags)?;
            request(&client, &peer, "P-256").and_then(|_| request(&peer, &server, "P-256"))?;
            ensure!(peer.folder.trace().is_empty(), "the peer loaded Kemlane");
            Ok(())
        };
        match (peer, group.origin) {
            (Peer::Rustls(kemlane), _) => against_rustls(&client, &server, kemlane, name),
            (Peer::OpenSsl(peer), Origin::Stock(_)) => against(peer, Setup::Stock),
            (Peer::OpenSsl(peer), Origin::Composed(_)) => against(peer, Setup::Composed),
            // Nobody else has these.
            (Peer::OpenSsl(_), Origin::SingleUse { .. }) => continue,
        }
        .context(name)?;
        client.folder.require_event("keygen", name)?;
        server.folder.require_event("encapsulate", name)?;
        client.folder.require_event("decapsulate", name)?;
        count += 1;
    }
    Ok(format!("{count} groups"))
}

pub(super) fn hqc(openssl: &Installation, kemlane: &Path) -> Result<String> {
    for (name, _) in HQC_GROUPS {
        let end = || End::new(openssl, Setup::Kemlane, &format!("-groups {name}"));
        against_rustls(&end()?, &end()?, kemlane, name).context(name)?;
    }
    Ok(format!("{} groups", HQC_GROUPS.len()))
}

fn against_rustls(client: &End, server: &End, kemlane: &Path, group: &str) -> Result<()> {
    let rustls = Server::start(Command::new(kemlane), &format!("--groups {group}"))?;
    client.get(rustls.address, &rustls.ca_file())?;
    rustls.require_logged(&format!("group={group} retry=false"))?;

    let (_running, address) = server.serve("P-256")?;
    let mut connect = Command::new(kemlane);
    connect.args(["connect", &address.to_string(), "--groups", group]);
    connect.args(["--get", "/", "--json", "--ca"]);
    let output = process::run(connect.arg(server.certificate("P-256")))?;
    let report: Value = serde_json::from_str(&output.stdout)?;
    ensure!(
        report["group"] == group && report["status"] == 200,
        "{output}"
    );
    Ok(())
}

/// Both ends show a certificate.
pub(super) fn ml_dsa(openssl: &Installation, peer: &Installation) -> Result<String> {
    for name in ML_DSA {
        for ours_serves in [true, false] {
            let mut ends = [
                End::new(openssl, Setup::Kemlane, "")?,
                End::new(peer, Setup::Stock, "")?,
            ];
            ends.rotate_left(ours_serves.into());
            let [client, server] = &mut ends;
            let identity = client.folder.openssl.file(&format!("{name}.pem"));
            fs::copy(identity, client.folder.file("client.pem"))?;
            fs::copy(client.certificate(name), server.folder.file("client.crt"))?;
            client.flags = "-cert client.pem".into();
            server.flags = "-Verify 1 -verify_return_error -CAfile client.crt".into();
            request(client, server, name).context(name)?;
            let ours = if ours_serves { server } else { client };
            ours.folder.require_event("sign", name)?;
            ours.folder.require_event("verify", name)?;
        }
    }
    Ok(ML_DSA.join(", "))
}

/// What Kemlane does not supply must work as before.
pub(super) fn others(openssl: &Installation) -> Result<String> {
    let mut groups = vec!["X25519", "X448", "P-256", "P-384", "P-521", "ffdhe2048"];
    if openssl.has_ml_kem() {
        groups.push("brainpoolP256r1tls13");
    }
    let mut cases: Vec<_> = (groups.iter())
        .map(|group| (format!("-groups {group}"), "TLSv1.3"))
        .collect();
    let old_protocol = "-tls1_2 -groups X25519:P-256";
    cases.push((old_protocol.into(), "TLSv1.2"));
    for (flags, protocol) in &cases {
        let ours = End::new(openssl, Setup::Kemlane, flags)?;
        let stock = End::new(openssl, Setup::Stock, flags)?;
        for (client, server) in [(&ours, &stock), (&stock, &ours)] {
            request(client, server, "P-256")?.require(&format!("New, {protocol},"))?;
        }
        ours.folder.require_trace("event=load")?;
    }
    // A server that prefers our group must still take an old client.
    let server = End::new(
        openssl,
        Setup::Kemlane,
        "-groups X25519MLKEM768:X25519:P-256",
    )?;
    let client = End::new(openssl, Setup::Stock, old_protocol)?;
    request(&client, &server, "P-256")?.require("New, TLSv1.2,")?;
    Ok(groups.join(", "))
}

pub(super) fn request(client: &End, server: &End, identity: &str) -> Result<Output> {
    let (_running, address) = server.serve(identity)?;
    client.get(address, &server.certificate(identity))
}

/// An `s_client` or an `s_server`.
pub(super) struct End<'a> {
    pub(super) folder: Folder<'a>,
    setup: Setup,
    flags: String,
}

impl<'a> End<'a> {
    pub(super) fn new(openssl: &'a Installation, setup: Setup, flags: &str) -> Result<Self> {
        Ok(Self {
            folder: openssl.folder()?,
            setup,
            flags: flags.into(),
        })
    }

    fn certificate(&self, identity: &str) -> PathBuf {
        self.folder.openssl.file(&format!("{identity}.crt"))
    }

    pub(super) fn serve(&self, identity: &str) -> Result<(Process, SocketAddr)> {
        self.serve_with(&self.folder.openssl.file(&format!("{identity}.pem")))
    }

    pub(super) fn serve_with(&self, certificate: &Path) -> Result<(Process, SocketAddr)> {
        let serve = format!("s_server -accept 127.0.0.1:0 -www {} -cert", self.flags);
        let mut command = self.folder.command(self.setup, &serve);
        let server = Process::start(command.arg(certificate))?;
        let address = server.accepting()?;
        Ok((server, address))
    }

    pub(super) fn get(&self, address: SocketAddr, ca_file: &Path) -> Result<Output> {
        let connect = format!(
            "s_client -connect {address} -ign_eof -verify_return_error {} -CAfile",
            self.flags
        );
        let mut command = self.folder.command(self.setup, &connect);
        command.arg(ca_file);
        let output = process::run_on(&mut command, REQUEST)?;
        (output.require("HTTP/1.0 200 ")).or_else(|_| output.require("HTTP/1.1 200 "))?;
        Ok(output)
    }
}
