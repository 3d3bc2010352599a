//! `kemlane cert verify`.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Context;
use kemlane_pki::{Chain, Demand, IdentityFiles, Peer, Policy, Roots, ServerName, Verified};

use crate::terminal::{escape, print};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A certificate and its intermediates, in any order
    #[arg(value_name = "FILE")]
    file: PathBuf,

    /// Trust these certificates, and accept the experimental Falcon and XMSS under them
    #[arg(long, value_name = "FILE")]
    ca: PathBuf,

    /// Check as at this time, such as 2027-01-31T12:00:00Z [default: now]
    #[arg(long, value_name = "RFC3339", value_parser = time)]
    at: Option<SystemTime>,

    /// Require this DNS name or IP address
    #[arg(long, value_name = "NAME", value_parser = host)]
    host: Option<ServerName<'static>>,

    /// Require that it can serve as this [default: either, or a CA]
    #[arg(long, value_enum, ignore_case = true)]
    purpose: Option<Purpose>,

    /// Refuse a chain that this CRL revokes; every CA on the path then needs one
    #[arg(long, value_name = "FILE")]
    crl: Vec<PathBuf>,

    /// Let this CA do without a CRL: its subject, or its common name; repeat for several
    #[arg(long, value_name = "CA", requires = "crl")]
    crl_exempt: Vec<String>,

    /// Require that this private key is the certificate's
    #[arg(long, value_name = "KEY")]
    key: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Purpose {
    Server,
    Client,
}

fn host(text: &str) -> Result<ServerName<'static>, &'static str> {
    let text = super::international::to_ascii(text).unwrap_or_default();
    let bare = text.trim_start_matches('[').trim_end_matches(']');
    ServerName::try_from(bare.to_owned()).map_err(|_| "expected a DNS name or an IP address")
}

/// RFC 3339, or a date alone for its first second in UTC. humantime knows no offset but zero.
fn time(text: &str) -> Result<SystemTime, &'static str> {
    let text = text.trim().to_ascii_uppercase().replace(' ', "T");
    let utc = |text: &str| humantime::parse_rfc3339(text).ok();
    let with_offset = || {
        let (local, offset) = text.split_at_checked(text.len().checked_sub(6)?)?;
        let (sign, offset) = offset.split_at_checked(1)?;
        let local = utc(&format!("{local}Z"))?;
        let offset = utc(&format!("1970-01-01T{offset}:00Z"))?;
        let offset = offset.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        match sign {
            "+" => local.checked_sub(offset),
            "-" => local.checked_add(offset),
            _ => None,
        }
    };
    (with_offset().or_else(|| utc(&text)))
        .or_else(|| utc(&format!("{text}T00:00:00Z")))
        .ok_or("expected a time from 1970 on with its zone, such as 2027-01-31T12:00:00Z")
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let policy = Policy::new(Roots::read(&args.ca)?, &args.crl)?.exempting(&args.crl_exempt);
    let chain = match &args.key {
        Some(key) => IdentityFiles::new(&args.file, key).matching_chain()?,
        None => Chain::read(&args.file)?,
    };
    let mut demand = Demand::at(args.at.unwrap_or_else(SystemTime::now));
    demand.host = args.host;
    demand.peer = args.purpose.map(|purpose| match purpose {
        Purpose::Server => Peer::Server,
        Purpose::Client => Peer::Client,
    });
    let file = args.file.display().to_string();
    let verified = policy.verify(&chain, &demand).context(file.clone())?;

    let mut lines = vec![format!("{file}: OK")];
    lines.extend(verified.path().iter().map(|link| {
        let certificate = link.certificate();
        let (key, expiry) = (certificate.key_algorithm(), certificate.expiry());
        format!("  {link}: {key}, valid until {expiry}")
    }));
    let mut notes = notes(&chain, &verified);
    notes.extend(policy.roots().unread().map(Into::into));
    lines.extend(notes.iter().map(|note| format!("note: {note}")));
    let lines: String = lines.iter().map(|line| escape(line) + "\n").collect();
    print(&lines)
}

fn notes(chain: &Chain, verified: &Verified<'_>) -> Vec<String> {
    let (leaf, path) = (chain.leaf(), verified.path());
    let mut notes = Vec::new();
    match path {
        [pin] if pin.certificate().is_self_issued() => {
            notes.push(format!("{pin} is trusted itself; its own signature holds"));
        }
        [pin] => notes.push(format!(
            "{pin} is trusted itself, so its issuer's signature was not checked"
        )),
        _ => {}
    }
    if leaf.certificate().is_ca() && leaf.certificate().kem().is_some() {
        notes.push(format!("{leaf} says CA:TRUE, but a KEM key cannot sign"));
    }
    for link in verified.without_crl() {
        let issuer = link.certificate().issuer();
        notes.push(format!(
            "{link} was not checked for revocation: no CRL is known to be from its issuer, {issuer}"
        ));
    }
    for link in chain.links() {
        if !path.iter().any(|on| on.certificate() == link.certificate()) {
            notes.push(format!("{link} is not on this path, and was not checked"));
        }
    }
    notes
}
