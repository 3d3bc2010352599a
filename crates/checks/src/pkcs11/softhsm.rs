//! Classical keys in SoftHSM, made by OpenSC's tool.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::mishaps;
use super::site::{PIN, Site};
use crate::process;

const ANY: &[&str] = &["-tls1_3", "-tls1_2"];
const RSA: &[&str] = &[
    "-sigalgs rsa_pss_rsae_sha256",
    "-sigalgs rsa_pss_rsae_sha384",
    "-sigalgs rsa_pss_rsae_sha512",
    "-tls1_2 -sigalgs rsa_pkcs1_sha256:ecdsa_secp256r1_sha256",
    "-tls1_2 -sigalgs rsa_pkcs1_sha384:ecdsa_secp256r1_sha256",
    "-tls1_2 -sigalgs rsa_pkcs1_sha512:ecdsa_secp256r1_sha256",
];
/// A label, `pkcs11-tool`'s name for the key's type, and what clients offer.
const KEYS: [(&str, &str, &[&str]); 5] = [
    ("rsa", "rsa:2048", RSA),
    ("p256", "EC:prime256v1", ANY),
    ("p384", "EC:secp384r1", ANY),
    ("p521", "EC:secp521r1", ANY),
    ("ed25519", "EC:edwards25519", ANY),
];

pub(super) fn check(module: PathBuf, openssl: &Path) -> Result<()> {
    let site = Site::new(module)?;
    fs::create_dir(site.path("tokens"))?;
    let store = format!("directories.tokendir = {}\n", site.path("tokens").display());
    fs::write(site.path("token.conf"), store)?;
    let words = format!("--init-token --free --label check --pin {PIN} --so-pin {PIN} --module");
    process::run(site.command("softhsm2-util", &words).arg(&site.module))?;
    site.make_files()?;

    for (id, (name, kind, offers)) in (1..).zip(KEYS) {
        generate(&site, id, name, kind)?;
        site.sign_as_ca(name, openssl).context(name)?;
        site.sign_as_server(name, openssl, offers).context(name)?;
        println!("ok  {kind} in SoftHSM signs as a CA, and as a server on both engines");
    }
    refusals(&site)?;
    println!("ok  a wrong PIN, and a wrong, missing, ambiguous or weak key are refused");
    mishaps::check(site)
}

fn generate(site: &Site, id: u8, name: &str, kind: &str) -> Result<()> {
    let key = format!("--keypairgen --key-type {kind} --label {name} --id {id:02x} --usage-sign");
    tool(site, &key)
}

fn tool(site: &Site, words: &str) -> Result<()> {
    let words = format!("--token-label check --login --pin {PIN} {words} --module");
    process::run(site.command("pkcs11-tool", &words).arg(&site.module)).map(drop)
}

fn refusals(site: &Site) -> Result<()> {
    generate(site, 20, "other", "EC:prime256v1")?;
    generate(site, 21, "weak", "rsa:1024")?;
    generate(site, 22, "k256", "EC:secp256k1")?;
    tool(site, "--delete-object --type pubkey --label other")?;
    let serve = |key| format!("serve --listen 0 --cert p256.pem --key {}", site.uri(key));
    let revoke = |key| {
        format!(
            "cert revoke --ca p256-ca.pem --crl new --ca-key {}",
            site.uri(key)
        )
    };
    let kem = format!("hsm keygen --token {}", site.uri("object=kem"));
    site.refuses(&[
        (serve("object=p256"), "wrong", "refuses the PIN"),
        (revoke("object=p256"), "wrong", "refused this PIN before"),
        (serve("object=other"), PIN, "not that of the certificate"),
        (serve("object=p384"), PIN, "not that of the certificate"),
        (serve("object=rsa"), PIN, "not that of the certificate"),
        (serve("object=none"), PIN, "0 signature keys match"),
        (serve("type=private"), PIN, "8 signature keys match"),
        (revoke("object=p384"), PIN, "does not match the certificate"),
        (revoke("object=other"), PIN, "exactly one public key"),
        (revoke("object=weak"), PIN, "2048 to 8192 bits"),
        (revoke("object=k256"), PIN, "are supported for signing"),
        (kem, PIN, "must be for version 3.2"),
    ])
}
