//! Each of `kemlane openssl doctor`'s diagnoses, from one mistake in a sound configuration.

use std::fs;

use anyhow::{Context, Result, ensure};

use super::site::Site;
use crate::process::{self, Process, fails};

const SOUND: &str = "\
openssl_conf = init
[init]
providers = providers
alg_section = algorithms
ssl_conf = ssl
[providers]
default = stock
kemlane = ours
[stock]
activate = 1
[ours]
module = MODULE
activate = yes
[algorithms]
default_properties = ?provider=kemlane
[ssl]
system_default = tls
[tls]
Groups = X25519MLKEM768:X25519
";

/// What to replace, with what, and a part of the diagnosis.
type Mistake = (&'static str, &'static str, &'static str);

#[rustfmt::skip]
const ON_ANY: &[Mistake] = &[
    ("openssl_conf = init", "", "has no `openssl_conf` line"),
    ("openssl_conf", "[req]\nopenssl_conf", "line 2: `openssl_conf` stands in [req]"),
    ("[init]", "[init", "line 2: no closing ]"),
    ("[init]", "[init]\nunknown = ours", "stops before it loads it"),
    ("kemlane = ours", "", "does not list the provider"),
    ("activate = yes", "", "listed but not activated"),
    ("MODULE", "/no/such.so", "there is no module at /no/such.so"),
    ("module = MODULE", "", "/kemlane.so"),
    ("MODULE", "/bin/sh", "the module /bin/sh does not load (could not load the shared library"),
    ("[stock]\nactivate = 1", "", "names the section [stock], which is missing"),
    ("default = stock", "", "the `default` provider is not activated"),
    ("?provider=kemlane", "provider=kemlane", "with the question mark"),
    ("?provider=kemlane", "fips=yes", "FIPS-validated"),
    ("X25519MLKEM768:", "", "loaded but not offered"),
    ("[tls]", "[tls]\nMaxProtocol = TLSv1.2", "need TLS 1.3"),
    ("Groups = X25519MLKEM768:", "DTLS.MaxProtocol = DTLSv1.2\nGroups = ", "loaded but not offered"),
    ("[tls]", "[tls]\nTLS.MaxProtocol = TLSv1.2\nDTLS.MaxProtocol = DTLSv1.2", "line 19: post-quantum groups need TLS 1.3"),
    ("[tls]", "[tls]\nSignatureAlgorithms = ed25519", "handshake fails"),
];

#[rustfmt::skip]
const BEFORE_3_5: &[Mistake] = &[
    ("ssl_conf = ssl", "", "loaded but not offered"),
    ("X25519MLKEM768:", "*X25519MLKEM768/", "the syntax of a later OpenSSL"),
    (":X25519", ":X2551", "misspelt"),
    ("X25519MLKEM768:X25519", "X25519:X25519MLKEM768", "a classical group comes first"),
];

#[rustfmt::skip]
const FROM_3_5: &[Mistake] = &[
    ("alg_section = algorithms", "", "loaded but not preferred"),
    // Loading first wins the client's handshake by chance, and loses the server's.
    ("[init]\nproviders = providers\nalg_section = algorithms",
     "[first]\nkemlane = ours\ndefault = stock\n[init]\nproviders = first", "loaded but not preferred"),
    ("?provider=kemlane", "?provider=default", "leaves no room"),
];

pub(super) fn causes(site: &Site) -> Result<()> {
    let doctor = |text: &str| {
        let module = format!("\"{}\"", site.build.module.display());
        site.write("case.cnf", &text.replace("MODULE", &module))?;
        anyhow::Ok(site.kemlane("doctor --config case.cnf"))
    };
    process::run(&mut doctor(SOUND)?)?.require("Kemlane is in use.")?;
    fails(&mut site.kemlane("doctor --config gone.cnf"), 1)?.require("gone.cnf cannot be read")?;

    let is_new = site.openssl.has_ml_kem;
    for (old, new, diagnosis) in [ON_ANY, if is_new { FROM_3_5 } else { BEFORE_3_5 }].concat() {
        fails(&mut doctor(&SOUND.replacen(old, new, 1))?, 1)
            .and_then(|output| output.require(diagnosis))
            .with_context(|| format!("with {new:?} for {old:?}"))?;
    }
    ensure!(site.temporary_files() == 0, "it left temporary files");
    Ok(())
}

pub(super) fn replaced(site: &Site) -> Result<()> {
    let module = site.file("kemlane.so");
    fs::copy(&site.build.module, &module)?;
    let serve = "s_server -accept 127.0.0.1:0 -cert cert -key cert.key -www";
    let mut command = site.command(site.openssl.openssl(), serve);
    let server =
        Process::start(command.env("OPENSSL_CONF", site.configure("--module kemlane.so")?))?;
    server.accepting()?;
    let trace = site.read("trace");
    let pid = trace
        .split(['=', ' '])
        .nth(1)
        .context("nothing loaded")?
        .parse()?;
    process::run(&mut site.doctor_pid(pid))?.require("/kemlane.so\n")?;

    fs::copy(&site.build.module, site.file("next"))?;
    fs::rename(site.file("next"), module)?;
    process::run(&mut site.doctor_pid(pid))?.require("/kemlane.so, which was replaced")?;
    drop(server);
    fails(&mut site.doctor_pid(pid), 1)?.require("there is no process")?;
    fails(&mut site.doctor_pid(std::process::id()), 1)?.require("none of these processes")
}
