//! OpenSSL as a client, as a server, and as the other end of `kemlane kem`.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::clients::POST_QUANTUM_PAGE;
use crate::process::{self, Process};
use crate::server::Server;

pub(super) fn client(kemlane: &Path, openssl: &Path, group: &str) -> Result<()> {
    load_page(kemlane, openssl, group, group)?.require_logged(&format!("group={group} retry=false"))
}

/// OpenSSL sends a share for the first group only.
pub(super) fn retried_client(kemlane: &Path, openssl: &Path) -> Result<()> {
    let hybrid = "X25519MLKEM768";
    load_page(kemlane, openssl, &format!("X25519:{hybrid}"), hybrid)?.require_logged("retry=true")
}

fn load_page(kemlane: &Path, openssl: &Path, offered: &str, expected: &str) -> Result<Server> {
    let server = Server::start(kemlane, &[])?;
    let dir = Scratch::new()?;
    let request = dir.0.path().join("request");
    fs::write(
        &request,
        "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n",
    )?;
    let mut command = dir.command(
        openssl,
        &format!(
            "s_client -connect {} -groups {offered} -ign_eof \
         -servername localhost -verify_hostname localhost -verify_return_error",
            server.address
        ),
    );
    command.arg("-CAfile").arg(server.ca_file());
    let output = Process::start_with_input(&mut command, File::open(request)?)?.succeed()?;
    output.require(&format!("Negotiated TLS1.3 group: {expected}\n"))?;
    output.require("HTTP/1.1 200 OK")?;
    output.require(POST_QUANTUM_PAGE)?;
    Ok(server)
}

pub(super) fn server(kemlane: &Path, openssl: &Path, group: &str) -> Result<()> {
    connect(kemlane, openssl, group, &format!("--groups {group}"))
}

/// The X25519 share that goes with our default hello must be enough.
pub(super) fn classical_server(kemlane: &Path, openssl: &Path) -> Result<()> {
    connect(kemlane, openssl, "X25519", "")
}

/// The server knows `group` alone, so a finished request proves that it was used.
fn connect(kemlane: &Path, openssl: &Path, group: &str, flags: &str) -> Result<()> {
    let dir = Scratch::new()?;
    dir.run(
        openssl,
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout key -out cert \
         -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    )?;
    let serve = format!("s_server -accept 127.0.0.1:0 -cert cert -key key -www -groups {group}");
    let mut server = Process::start(&mut dir.command(openssl, &serve))?;
    let address: SocketAddr = server.wait_for_line("its address", |line| {
        line.strip_prefix("ACCEPT ")?.parse().ok()
    })?;

    let connect = format!("connect {address} --ca cert --get / --json {flags}");
    let output = process::run(&mut dir.command(kemlane, &connect))?;
    let report: Value = serde_json::from_str(&output.stdout)?;
    let expected = [
        ("group", json!(group)),
        ("retry", json!(false)),
        ("status", json!(200)),
    ];
    for (field, value) in expected {
        ensure!(
            report[field] == value,
            "expected {field} {value} from {output}"
        );
    }
    Ok(())
}

/// Each program makes a key pair. With each pair, each encapsulates and the other decapsulates.
pub(super) fn key_files(kemlane: &Path, openssl: &Path, kem: &str) -> Result<()> {
    let (ours, theirs) = (Scratch::new()?, Scratch::new()?);
    ours.run(
        kemlane,
        &format!("kem keygen --alg {kem} --key key --pub pub"),
    )?;
    theirs.run(
        openssl,
        &format!("genpkey -algorithm {kem} -out key -outpubkey pub"),
    )?;
    for dir in [ours, theirs] {
        dir.run(kemlane, "kem encaps --pub pub --ct ct-1 --secret sent-1")?;
        dir.run(
            openssl,
            "pkeyutl -decap -inkey key -in ct-1 -secret received-1",
        )?;
        dir.require_same_secret("sent-1", "received-1")?;

        dir.run(
            openssl,
            "pkeyutl -encap -pubin -inkey pub -out ct-2 -secret sent-2",
        )?;
        dir.run(
            kemlane,
            "kem decaps --key key --ct ct-2 --secret received-2",
        )?;
        dir.require_same_secret("sent-2", "received-2")?;
    }
    Ok(())
}

/// A temporary folder to run commands in, so that their files need no paths.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Result<Self> {
        Ok(Self(TempDir::new()?))
    }

    fn command(&self, program: &Path, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.0);
        command
    }

    fn run(&self, program: &Path, arguments: &str) -> Result<()> {
        process::run(&mut self.command(program, arguments)).map(drop)
    }

    fn require_same_secret(&self, sent: &str, received: &str) -> Result<()> {
        let read = |name| fs::read(self.0.path().join(name));
        let secret = read(sent)?;
        ensure!(
            secret.len() == 32 && secret == read(received)?,
            "{sent} and {received} differ"
        );
        Ok(())
    }
}
