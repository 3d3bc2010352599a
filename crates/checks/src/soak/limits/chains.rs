//! Chains that are too long, too deep or too tangled, and a certificate that is too large.

use std::fs;

use anyhow::{Context, Result};
use rcgen::{CertificateParams, DnType, Issuer, KeyPair};

use super::Trial;

const VERIFY: &str = "cert verify --ca root.pem case.pem";

pub(super) fn check(trial: &mut Trial<'_>) -> Result<()> {
    let site = trial.site;
    let read = |name: &str| fs::read_to_string(site.path(name));
    let write = |text: String| fs::write(site.path("case.pem"), text);

    for spares in [32, 20_000] {
        write(read("signing.pem")? + &look_alikes(&read("root.pem")?, spares)?)?;
        trial.refuses(VERIFY, "limit for a chain is 32");
        trial.refuses(
            "serve --listen 0 --cert case.pem --key signing.key",
            "limit for a chain is 32",
        );
    }

    let mut issuer = String::from("--ca root.pem --ca-key root.key");
    let mut above = String::new();
    for depth in 1..=10 {
        let (ca, below) = (format!("ca-{depth}"), 20 - depth);
        site.run(&format!("cert keygen --alg ECDSA-P256 --key {ca}.key"))?;
        site.run(&format!(
            "cert csr --key {ca}.key --subject {ca} --out {ca}.csr"
        ))?;
        site.run(&format!(
            "cert issue {issuer} --purpose ca --path-len {below} --csr {ca}.csr --out {ca}.pem"
        ))?;
        // An issuer that saw the whole chain would refuse to make it too deep.
        let own = first(&read(&format!("{ca}.pem"))?)?;
        fs::write(site.path("issuer.pem"), &own)?;
        above.insert_str(0, &own);
        issuer = format!("--ca issuer.pem --ca-key {ca}.key");
        if [6, 7, 10].contains(&depth) {
            site.run(&format!(
                "cert issue {issuer} --csr signing.csr --out case.pem --force"
            ))?;
            write(first(&read("case.pem")?)? + &above)?;
            match depth {
                6 => trial.accepts(VERIFY),
                _ => trial.refuses(VERIFY, "limit of 8 certificates"),
            }
        }
    }

    // Three layers of ten CAs with one name each make a thousand paths, to no trusted root.
    let mut tangle = look_alikes(&read("ca-4.pem")?, 1)?;
    for layer in ["ca-3.pem", "ca-2.pem", "ca-1.pem"] {
        tangle += &look_alikes(&read(layer)?, 10)?;
    }
    write(tangle)?;
    trial.refuses(
        "cert verify --ca kem.pem case.pem",
        "too many possible issuers",
    );

    // `cert issue` makes none so large.
    let (key, mut root) = (KeyPair::generate()?, CertificateParams::default());
    root.distinguished_name.push(DnType::CommonName, "Root");
    let root = Issuer::new(root, KeyPair::from_pem(&read("root.key")?)?);
    for count in [65, 100] {
        let name = |index| format!("{index:03}{}", "a".repeat(1005));
        let names = Vec::from_iter((0..count).map(name));
        write(CertificateParams::new(names)?.signed_by(&key, &root)?.pem())?;
        trial.refuses(VERIFY, "the limit is 65539");
    }
    Ok(())
}

fn first(pem: &str) -> Result<String> {
    let mut blocks = pem.split_inclusive("-----END CERTIFICATE-----\n");
    Ok(blocks.next().context("no certificate")?.into())
}

/// Copies of a file's first certificate, which differ in the last bytes of their signatures.
fn look_alikes(pem: &str, count: usize) -> Result<String> {
    let body = pem.split("-----").nth(2).context("no certificate")?;
    let body = body.replace('\n', "");
    let (before, after) = (&body[..body.len() - 12], &body[body.len() - 7..]);
    let copy = |index| {
        format!(
            "-----BEGIN CERTIFICATE-----\n{before}{index:05}{after}\n-----END CERTIFICATE-----\n"
        )
    };
    Ok((0..count).map(copy).collect())
}
