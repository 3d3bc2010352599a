//! `kemlane cert revoke`.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use humantime::format_rfc3339_seconds;
use kemlane_pki::ca::{Issuer, Reason, Revocations, Serial};

use crate::args::lifetime;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "Without --cert or --serial, the list is only made, or signed afresh.")]
pub(crate) struct Args {
    /// The certificate of the CA that issued what is revoked
    #[arg(long, value_name = "FILE")]
    ca: PathBuf,

    /// The CA's private key
    #[arg(long, value_name = "FILE")]
    ca_key: PathBuf,

    /// The CA's revocation list, to make or to extend
    #[arg(long, value_name = "FILE")]
    crl: PathBuf,

    /// Revoke this certificate, or this chain's leaf; repeat for several
    #[arg(long, value_name = "FILE")]
    cert: Vec<PathBuf>,

    /// Revoke this serial number, in hexadecimal, as in 4F2A or 0x1000; repeat for several
    #[arg(long, value_name = "HEX")]
    serial: Vec<Serial>,

    /// Why, such as key-compromise or superseded; a wrong one gets the list
    #[arg(long)]
    reason: Option<Reason>,

    /// The time until the list is out of date [default: 30d]
    #[arg(long, value_name = "TIME", value_parser = lifetime)]
    lifetime: Option<Duration>,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let issuer = Issuer::open(&args.ca, &args.ca_key)?;
    let mut revocations = Revocations::default();
    revocations.serials = args.serial;
    revocations.reason = args.reason;
    revocations.lifetime = args.lifetime;
    for file in &args.cert {
        revocations.serials.push(issuer.serial_of(file)?);
    }
    let update = issuer.revoke(&args.crl, &revocations, SystemTime::now())?;

    let mut text = String::new();
    if update.number == 1 {
        text += "Started a new list. It holds nothing from any other file.\n";
    }
    for serial in &revocations.serials {
        text += &match update.added.contains(serial) {
            true => format!("Revoked {serial}.\n"),
            false => format!("{serial} was already revoked.\n"),
        };
    }
    text += &format!(
        "CRL number {}, with {} revoked. Sign it again before {}.\n",
        update.number,
        update.total,
        format_rfc3339_seconds(update.next_update)
    );
    terminal::print(&text)
}
