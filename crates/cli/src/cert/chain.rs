//! `kemlane cert chain`.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use kemlane_pki::ca::{Level, Profile, write_chain_under};
use kemlane_pki::{Chain, Flight, Name};

use super::progress::Bar;
use crate::passphrase::Encrypt;
use crate::terminal::{self, escape};

#[derive(clap::Args)]
#[command(
    after_help = "Letters: e X25519, r RSA-2048, K ML-KEM, H HQC, N NTRU, D ML-DSA, \
    F Falcon, Sf and Ss SLH-DSA, X XMSS^MT. H, N, F and X are experimental."
)]
pub(crate) struct Args {
    /// Key exchange, leaf, intermediate and root, then perhaps the client and its CA
    ///
    /// Letters, as in KDDD or KDFF-DF; or letters and names with : between them, as in
    /// X25519MLKEM768:ECDSA-P256:D:ML-DSA-87.
    #[arg(long, default_value = "KDDD")]
    profile: String,

    /// The NIST security level of the letters
    #[arg(long, value_name = "1|3|5", default_value = "3")]
    level: Level,

    /// A DNS name or IP address of the server; repeat for several
    #[arg(long, value_name = "NAME", default_values = ["localhost", "127.0.0.1", "::1"])]
    host: Vec<Name>,

    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[command(flatten)]
    encrypt: Encrypt,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let profile = Profile::new(&args.profile, args.level)?;
    let cas = [profile.root(), profile.intermediate(), profile.client_ca()];
    let passphrase = args.encrypt.passphrase(&cas)?;
    let (bar, now) = (Bar::new(), SystemTime::now());
    write_chain_under(
        passphrase.as_ref(),
        &profile,
        &args.host,
        &args.out,
        now,
        &|done, total| {
            bar.show(done, total);
        },
    )?;

    let rows = [
        ("root", profile.root()),
        ("intermediate", profile.intermediate()),
        ("client-ca", profile.client_ca()),
        ("server", profile.leaf()),
        ("client", profile.client()),
    ];
    let mut text = format!("Wrote to {}:\n\n", escape(&args.out.to_string_lossy()));
    for (stem, algorithm) in rows {
        if args.out.join(stem).with_extension("pem").exists() {
            text += &format!("  {:36} {algorithm}\n", format!("{stem}.pem, {stem}.key"));
        }
    }
    if rows.iter().any(|(_, algorithm)| algorithm.is_stateful()) {
        super::xmss::warn_of_copies();
    }
    let server = Chain::read(&args.out.join("server.pem"))?;
    let fits_rustls = Flight::of_server(&server, 0).fits_rustls();
    if let Err(overflow) = fits_rustls {
        terminal::warn(&format!("server.pem needs the native engine: {overflow}"));
    }
    let flags = match (profile.leaf().signs(), fits_rustls) {
        (false, _) => " --protocol kemtls",
        (true, Err(_)) => " --engine native",
        (true, Ok(())) => "",
    };
    text += &invitation(&profile, flags, &args.host[0], &args.out).unwrap_or_default();
    terminal::print(&text)
}

/// Commands that use the chain; none if a path cannot be typed.
fn invitation(profile: &Profile, flags: &str, host: &Name, dir: &Path) -> Option<String> {
    let quote = |word: &str| {
        let quoted = shlex::try_quote(word).ok()?;
        (escape(word) == word).then(|| quoted.into_owned())
    };
    let file = |name| quote(dir.join(name).to_str()?);
    let program = quote(&std::env::args_os().next()?.into_string().ok()?)?;
    let (root, server, group) = (file("root.pem")?, file("server.pem")?, profile.group());
    let (key, host) = (file("server.key")?, host.to_string().replace('*', "www"));
    let (_, host) = host.split_once(':')?;
    let mut text = format!(
        "\nTry it, in two terminals:\n\n  \
         {program} serve --cert {server} --key {key} --groups {group}{flags}\n  \
         {program} connect 127.0.0.1:8443 --servername {host} --ca {root} --groups {group}{flags}\n"
    );
    if profile.client().signs() == profile.leaf().signs() {
        text += &format!(
            "\nFor mutual TLS, add to each:\n\n  --client-ca {root}\n  --cert {} --key {}\n",
            file("client.pem")?,
            file("client.key")?
        );
    }
    Some(text)
}
