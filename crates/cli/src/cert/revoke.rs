//! `kemlane cert revoke`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use humantime::format_rfc3339_seconds;
use kemlane_pki::Name;
use kemlane_pki::ca::{Reason, Revocations, Serial};

use super::international;
use super::options::{CaArgs, RecordArgs};
use crate::args::lifetime;
use crate::terminal;

#[derive(clap::Args)]
#[command(
    after_help = "Without --cert, --serial or --name, the list is only made, or signed afresh."
)]
pub(crate) struct Args {
    #[command(flatten)]
    ca: CaArgs,

    /// The CA's revocation list, to make or to extend
    #[arg(long, value_name = "FILE")]
    crl: PathBuf,

    /// Revoke this certificate, or this chain's leaf; repeat for several
    #[arg(long, value_name = "FILE")]
    cert: Vec<PathBuf>,

    /// Revoke this serial number, in hexadecimal, as in 4F2A or 0x1000; repeat for several
    #[arg(long, value_name = "HEX")]
    serial: Vec<Serial>,

    /// Revoke all that the record shows with this name, or CN=NAME; repeat for several
    #[arg(long, value_name = "NAME", value_parser = international::parse::<Name>)]
    name: Vec<Name>,

    /// Why, such as key-compromise or superseded; a wrong one gets the list
    #[arg(long)]
    reason: Option<Reason>,

    /// The time until the list is out of date [default: 30d]
    #[arg(long, value_name = "TIME", value_parser = lifetime)]
    lifetime: Option<Duration>,

    #[command(flatten)]
    record: RecordArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let (issuer, now) = (args.ca.open()?, SystemTime::now());
    let record = || args.record.resolve(&args.ca.ca);
    let mut revocations = Revocations::default();
    revocations.serials = args.serial;
    revocations.reason = args.reason;
    revocations.lifetime = args.lifetime;
    for file in &args.cert {
        revocations.serials.push(issuer.serial_of(file)?);
    }
    for name in &args.name {
        let found = record()?.serials_of(&issuer, name, now)?;
        revocations.serials.extend(found);
    }
    // No fault of the record may hold up a revocation.
    if args.reason.is_some_and(Reason::is_compromise) {
        match record().and_then(|record| record.sharing_keys(&issuer, &revocations.serials, now)) {
            Ok(others) => revocations.serials.extend(others),
            Err(error) => terminal::warn(&format!(
                "other certificates for the same key are not revoked: {error}"
            )),
        }
    }
    let update = issuer.revoke(&args.crl, &revocations, now)?;
    if let Err(error) = record().and_then(|record| record.note_revocations(&issuer, &update)) {
        terminal::warn(&format!(
            "the list is written, but `list` and `renew` will not know of it: {error}"
        ));
    }

    let mut text = String::new();
    if update.number == 1 {
        text += "Started a new list. It holds nothing from any other file.\n";
    }
    let mut seen = HashSet::new();
    let serials = revocations.serials.iter();
    for serial in serials.filter(|serial| seen.insert(serial.to_string())) {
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
