//! What `kemlane openssl config` prints, as OpenSSL itself reads it.

use std::fs;

use anyhow::{Result, ensure};

use super::HYBRID;
use super::site::Site;
use crate::process::{self, Output};

pub(super) fn system(site: &Site) -> Result<()> {
    site.configure("")?;
    require_working(site, HYBRID)?;

    // No peer is lost: the hello has every group that it had without a configuration.
    site.configure("--base /dev/null")?;
    let (_server, address) = site.peer_server("X25519")?;
    let connect = format!("s_client -connect {address} -no-CAfile -trace");
    let offered = |conf| {
        let output = run_openssl(site, conf, &connect)?.stdout;
        let lines = output
            .lines()
            .skip_while(|line| !line.contains("supported_groups"));
        let lines = lines
            .skip(1)
            .take_while(|line| !line.contains("extension_type"));
        let codes = lines.filter_map(|line| line.rsplit_once('(').map(|(_, code)| code.to_owned()));
        anyhow::Ok(codes.filter(|code| code != "4588)").collect::<Vec<_>>())
    };
    let (before, after) = (offered("/dev/null")?, offered("kemlane.cnf")?);
    ensure!(
        !before.is_empty() && before == after,
        "{before:?} became {after:?}"
    );
    Ok(())
}

pub(super) fn orders(site: &Site) -> Result<()> {
    for order in [
        "kemlane default legacy",
        "legacy default kemlane",
        "default kemlane legacy",
    ] {
        let mut base = String::from("openssl_conf = init\n[init]\nproviders = list\n");
        for name in order.split(' ') {
            base += &format!("[list]\n{name} = {name}_section\n[{name}_section]\nactivate = 1\n");
        }
        site.write("base.cnf", &base)?;
        site.configure("--base base.cnf")?;
        require_working(site, HYBRID)?;
        run_openssl(site, "kemlane.cnf", "dgst -md4 cert")?;
    }
    Ok(())
}

/// Shaped like Fedora's, and saved on Windows.
pub(super) fn intricate(site: &Site) -> Result<()> {
    let base = "\u{feff}# The site's settings\n\
                config_diagnostics = 1\n\
                .pragma dollarid:on\n\
                policy$file = policy\n\
                openssl_conf = openssl_init\n\
                [ openssl_init ]\n\
                ssl_conf = ssl_module\n\
                alg_section = evp\n\
                [evp]\n\
                default_properties = \"?fips=no\" # a preference\n\
                [ssl_module]\n\
                system_default = crypto_policy\n\
                [crypto_policy]\n\
                .include = ${policy$file}.config";
    site.write("base.cnf", &base.replace('\n', "\r\n"))?;
    let suite = "TLS_CHACHA20_POLY1305_SHA256";
    site.write(
        "policy.config",
        &format!("Ciphersuites = {suite}\nGroups = {HYBRID}:\\\nP-384\n"),
    )?;
    let module = site.file("a b$c#d\"e'f\\g.so");
    fs::copy(&site.build.module, &module)?;
    let mut config = site.kemlane("config --base base.cnf --out kemlane.cnf");
    process::run(config.arg("--module").arg(module))?;
    require_doctor(site, HYBRID)?;

    let (_server, address) = site.peer_server("P-384")?;
    let connect = format!("s_client -connect {address} -no-CAfile");
    run_openssl(site, "kemlane.cnf", &connect)?.require(&format!("Cipher is {suite}"))
}

pub(super) fn groups(site: &Site) -> Result<()> {
    for group in [
        "SecP384r1MLKEM1024",
        "MLKEM768",
        "p256_mlkem512",
        "MLKEM768TRH",
    ] {
        site.configure(&format!("--groups {group},P-256"))?;
        require_working(site, group)?;
    }
    Ok(())
}

fn require_working(site: &Site, group: &str) -> Result<()> {
    let again = process::run(&mut site.kemlane("config --base kemlane.cnf"))?;
    ensure!(
        again.stdout == site.read("kemlane.cnf"),
        "a second run changed it: {again}"
    );
    require_doctor(site, group)
}

fn require_doctor(site: &Site, group: &str) -> Result<()> {
    let output = process::run(site.kemlane("doctor").env("OPENSSL_CONF", "kemlane.cnf"))?;
    let proofs = output
        .stdout
        .matches(&format!(" {group}, by Kemlane"))
        .count();
    ensure!(
        proofs == 2 && output.stderr.is_empty(),
        "expected {group} twice from {output}"
    );
    Ok(())
}

fn run_openssl(site: &Site, conf: &str, arguments: &str) -> Result<Output> {
    process::run(
        site.command(site.openssl.openssl(), arguments)
            .env("OPENSSL_CONF", conf),
    )
}
