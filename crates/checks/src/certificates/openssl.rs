//! Each side reads the other's certificates and keys, and they shake hands on ML-DSA.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use kemlane_kit::Scratch;

use super::DEADLINE;
use crate::process::Process;
use crate::server::Server;

pub(super) fn check(kemlane: &Path, openssl: &Path) -> Result<()> {
    for (profile, level) in [
        ("KDDD", 1),
        ("KDDD", 3),
        ("KDDD", 5),
        ("KKDD", 1),
        ("KKDD", 3),
        ("KKDD", 5),
        ("KSfSfSf", 3),
        ("KSsSsSs", 1),
        ("errr", 1),
    ] {
        ours(kemlane, openssl, profile, level).with_context(|| format!("{profile} at {level}"))?;
        println!("ok  OpenSSL verifies {profile} at level {level}, and loads its keys");
    }
    for (ca, leaf) in [
        ("ML-DSA-44", "ML-DSA-65"),
        ("ML-DSA-65", "ML-KEM-768"),
        ("ML-DSA-87", "SLH-DSA-SHA2-128s"),
        ("SLH-DSA-SHAKE-128f", "ML-KEM-1024"),
        ("SLH-DSA-SHA2-192f", "ML-KEM-512"),
    ] {
        theirs(kemlane, openssl, ca, leaf).with_context(|| format!("{leaf} under {ca}"))?;
        println!("ok  we verify OpenSSL's {leaf} under {ca}, and load both keys");
    }
    for (level, scheme) in [(1, "mldsa44"), (3, "mldsa65"), (5, "mldsa87")] {
        handshakes(kemlane, openssl, level, scheme).context(scheme)?;
        println!("ok  mutual TLS with OpenSSL on {scheme}, as client and as server");
    }
    Ok(())
}

fn chain(kemlane: &Path, profile: &str, level: u8) -> Result<Scratch> {
    let desk = Scratch::within(DEADLINE)?;
    let flags = format!("--profile {profile} --level {level} --host localhost --out .");
    desk.run(kemlane, &format!("cert chain {flags}"))?;
    Ok(desk)
}

fn ours(kemlane: &Path, openssl: &Path, profile: &str, level: u8) -> Result<()> {
    let desk = chain(kemlane, profile, level)?;
    for side in ["server", "client"] {
        let flags = format!("-x509_strict -check_ss_sig -CAfile root.pem -untrusted {side}.pem");
        desk.run(openssl, &format!("verify {flags} {side}.pem"))?;
        desk.run(openssl, &format!("pkey -in {side}.key -check -noout"))?;
        let of_key = desk.run(openssl, &format!("pkey -in {side}.key -pubout"))?;
        let certified = desk.run(openssl, &format!("x509 -in {side}.pem -pubkey -noout"))?;
        ensure!(of_key.stdout == certified.stdout, "the public keys differ");
    }
    Ok(())
}

fn theirs(kemlane: &Path, openssl: &Path, ca: &str, leaf: &str) -> Result<()> {
    let desk = Scratch::within(DEADLINE)?;
    let usage = if leaf.contains("KEM") {
        "keyEncipherment"
    } else {
        "digitalSignature"
    };
    let extensions = format!("keyUsage = critical, {usage}\nsubjectAltName = DNS:localhost\n");
    fs::write(desk.path("extensions"), extensions)?;
    for words in [
        &format!("req -x509 -newkey {ca} -noenc -subj /CN=ca -keyout ca.key -out ca.pem"),
        &format!("genpkey -algorithm {leaf} -out leaf.key -outpubkey leaf.pub"),
        "x509 -new -force_pubkey leaf.pub -subj /CN=leaf -CA ca.pem -CAkey ca.key \
         -extfile extensions -out leaf.pem",
    ] {
        desk.run(openssl, words)?;
    }
    desk.run(kemlane, "cert verify --ca ca.pem --key ca.key ca.pem")?;
    let verify = "cert verify --ca ca.pem --key leaf.key leaf.pem --host";
    desk.run(kemlane, &format!("{verify} localhost"))?;
    desk.refuse(kemlane, &format!("{verify} other.example"), "other.example")
}

fn handshakes(kemlane: &Path, openssl: &Path, level: u8, scheme: &str) -> Result<()> {
    let desk = chain(kemlane, "KDDD", level)?;
    let strict = "-CAfile root.pem -verify_return_error";

    let flags = "--cert server.pem --key server.key --client-ca root.pem";
    let server = Server::start(desk.command(kemlane, ""), flags)?;
    let client = format!(
        "s_client -connect {} -verify_hostname localhost {strict} -cert client.pem -key client.key",
        server.address
    );
    desk.run(openssl, &client)?
        .require(&format!("Peer signature type: {scheme}"))?;
    server.process.wait_for_text("client=")?;

    let words = format!(
        "s_server -accept 127.0.0.1:0 -www -Verify 2 {strict} -cert server.pem -cert_chain \
         intermediate.pem -key server.key"
    );
    let server = Process::start(&mut desk.command(openssl, &words))?;
    let address = server.accepting()?;
    let flags = "--servername localhost --ca root.pem --cert client.pem --key client.key --get /";
    let report = desk.run(kemlane, &format!("connect {address} {flags} --json"))?;
    report.require(scheme)?;
    report.require("\"status\": 200")
}
