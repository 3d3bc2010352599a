//! RSA-PSS as OpenSSL makes it: any salt, and keys with and without restrictions.

use std::path::Path;

use anyhow::{Context, Result};
use kemlane_kit::Scratch;

use super::DEADLINE;
use crate::server::Server;

const PSS_KEY: &str = "RSA-PSS -pkeyopt rsa_keygen_bits:2048";

pub(super) fn check(kemlane: &Path, openssl: &Path) -> Result<()> {
    let restricted = |hash: &str, salt_len: u8| {
        let options = [
            ("md", hash),
            ("mgf1_md", hash),
            ("saltlen", &salt_len.to_string()),
        ]
        .map(|(name, value)| format!("-pkeyopt rsa_pss_keygen_{name}:{value}"));
        format!("{PSS_KEY} {}", options.join(" "))
    };
    for key in [
        PSS_KEY.into(),
        restricted("sha256", 20),
        restricted("sha384", 48),
    ] {
        as_ca_and_server(kemlane, openssl, &key).context(key)?;
    }
    println!("ok  OpenSSL's RSA-PSS keys issue and serve, restricted or not");

    let desk = root(openssl, "RSA")?;
    let (pss, verify) = (
        "-sigopt rsa_padding_mode:pss",
        "cert verify --ca ca.pem leaf.pem",
    );
    for (hash, salt) in [
        ("sha256", "0"),
        ("sha256", "20"),
        ("sha384", "max"),
        ("sha512", "digest"),
    ] {
        issue(
            &desk,
            openssl,
            &format!("-{hash} {pss} -sigopt rsa_pss_saltlen:{salt}"),
        )?;
        desk.run(kemlane, verify)?;
    }
    for odd in ["-sha1", "-sha256 -sigopt rsa_mgf1_md:sha384"] {
        issue(&desk, openssl, &format!("{pss} {odd}"))?;
        desk.refuse(
            kemlane,
            verify,
            "under these parameters, which is not supported",
        )?;
    }
    let desk = root(openssl, &restricted("sha256", 100))?;
    issue(&desk, openssl, "")?;
    desk.run(kemlane, verify)?;
    desk.refuse(
        kemlane,
        "cert verify --ca ca.pem --key ca.key ca.pem",
        "restrictions are not supported",
    )?;
    println!("ok  we verify OpenSSL's RSA-PSS with any salt, and name what is not supported");
    Ok(())
}

fn root(openssl: &Path, key: &str) -> Result<Scratch> {
    let desk = Scratch::within(DEADLINE)?;
    let names = "-subj /CN=ca -addext subjectAltName=DNS:localhost";
    desk.run(
        openssl,
        &format!("req -x509 -newkey {key} -noenc {names} -keyout ca.key -out ca.pem"),
    )?;
    desk.run(
        openssl,
        "req -newkey ed25519 -noenc -subj /CN=leaf -keyout leaf.key -out leaf.csr",
    )?;
    Ok(desk)
}

fn issue(desk: &Scratch, openssl: &Path, options: &str) -> Result<()> {
    let words = format!("x509 -req -in leaf.csr -CA ca.pem -CAkey ca.key -out leaf.pem {options}");
    desk.run(openssl, &words).map(drop)
}

fn as_ca_and_server(kemlane: &Path, openssl: &Path, key: &str) -> Result<()> {
    let desk = root(openssl, key)?;
    issue(&desk, openssl, "")?;
    desk.run(kemlane, "cert verify --ca ca.pem leaf.pem")?;
    let flags = "--csr leaf.csr --ca ca.pem --ca-key ca.key --host a.example --lifetime 1d";
    desk.run(kemlane, &format!("cert issue {flags} --out ours.pem"))?;
    desk.run(openssl, "verify -CAfile ca.pem ours.pem")?;

    for engine in ["rustls", "native"] {
        let flags = format!("--cert ca.pem --key ca.key --engine {engine}");
        let server = Server::start(desk.command(kemlane, ""), &flags)?;
        let address = server.address;
        desk.run(
            openssl,
            &format!("s_client -connect {address} -CAfile ca.pem -verify_return_error"),
        )?;
        let flags = format!("--servername localhost --ca ca.pem --engine {engine} --json");
        desk.run(kemlane, &format!("connect {address} {flags}"))?
            .require("rsa_pss_pss_sha")?;
    }
    Ok(())
}
