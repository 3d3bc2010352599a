//! `kemlane cert chain`.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use kemlane_pki::ca::{Level, Profile, write_chain_under};
use kemlane_pki::{Chain, Flight, Name, Overflow};

use super::international;
use super::progress::Bar;
use crate::passphrase::Encrypt;
use crate::terminal::{self, escape};

/// KDDD at level 3 overflows TCP's first flight. This gives way in the key that lasts least long.
const FITTING_PROFILE: &str = "K:ML-DSA-44:D:D:D:D";
const DEFAULT_PROFILE: &str = "KDDD";
const DEFAULT_LEVEL: &str = "3";

#[derive(clap::Args)]
#[command(
    after_help = "Letters: e X25519, r RSA-2048, K ML-KEM, H HQC, N NTRU, D ML-DSA, \
    F Falcon, Sf and Ss SLH-DSA, X XMSS^MT. H, N, F and X are experimental.\n\n\
    With neither --profile nor --level, the server's key is ML-DSA-44 and the others ML-DSA-65, so \
    that the handshake fits TCP's first flight. Given one, the other is KDDD or 3."
)]
pub(crate) struct Args {
    /// Key exchange, leaf, intermediate and root, then perhaps the client and its CA
    ///
    /// Letters, as in KDDD or KDFF-DF; or letters and names with : between them, as in
    /// X25519MLKEM768:ECDSA-P256:D:ML-DSA-87.
    #[arg(long)]
    profile: Option<String>,

    /// The NIST security level of the letters
    #[arg(long, value_name = "1|3|5")]
    level: Option<Level>,

    /// A DNS name or IP address of the server; repeat for several
    #[arg(long, value_name = "NAME", default_values = ["localhost", "127.0.0.1", "::1"])]
    #[arg(value_parser = international::parse::<Name>)]
    host: Vec<Name>,

    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[command(flatten)]
    encrypt: Encrypt,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let name = match (&args.profile, args.level) {
        (Some(name), _) => name,
        (None, Some(_)) => DEFAULT_PROFILE,
        (None, None) => FITTING_PROFILE,
    };
    let level = args.level.map_or_else(|| DEFAULT_LEVEL.parse(), Ok)?;
    let profile = Profile::new(name, level)?;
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
    if args.profile.is_none() && args.level.is_none() {
        text += "\nThe server's key is of level 2, so that the handshake fits TCP's first flight. \
            --level 3 makes it ML-DSA-65.\n";
    }
    if rows.iter().any(|(_, algorithm)| algorithm.is_stateful()) {
        super::xmss::warn_of_copies();
    }
    let server = Chain::read(&args.out.join("server.pem"))?;
    let flight = Flight::of_server(&server, 0);
    if let [tcp @ Overflow::Tcp(_), ..] = flight.overflows()[..] {
        terminal::warn(&format!("with X25519MLKEM768, {tcp}"));
    }
    let fits_rustls = flight.fits_rustls();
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
