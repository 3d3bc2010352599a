//! `kemlane cert list`.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use kemlane_pki::Name;
use kemlane_pki::ca::{Entry, Original, Record};
use serde_json::json;

use super::options::RecordArgs;
use super::{inspect, international};
use crate::args::{UsageError, lifetime};
use crate::terminal::{escape, escape_json, note, print};

#[derive(clap::Args)]
#[command(after_help = "Without --ca or --record, it reads the current folder's record.")]
pub(crate) struct Args {
    /// Only what this CA issued
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,

    #[command(flatten)]
    record: RecordArgs,

    /// Only what has ended, or ends within this time, and is neither renewed nor revoked
    #[arg(long, value_name = "TIME", value_parser = lifetime)]
    expiring: Option<Duration>,

    /// Only what bears this DNS name, IP address, URI, email address or CN=NAME
    #[arg(long, value_name = "NAME", value_parser = international::parse::<Name>)]
    name: Option<Name>,

    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let now = SystemTime::now();
    let ca = args.ca.as_deref().map(Original::read).transpose()?;
    let record = (args.record).resolve(args.ca.as_deref().unwrap_or(Record::NAME.as_ref()))?;
    let mut entries = record.entries(ca.as_ref().map(Original::certificate), now)?;
    if let Some(time) = args.expiring {
        let horizon = now.checked_add(time);
        let horizon = horizon.ok_or(UsageError("--expiring is too long".into()))?;
        entries.retain(|entry| entry.is_due(horizon));
    }
    if let Some(name) = &args.name {
        entries.retain(|entry| entry.has_name(name));
    }
    if args.json {
        let report = json!({"certificates": Vec::from_iter(entries.iter().map(as_json))});
        return print(&escape_json(&format!("{report:#}\n")));
    }
    if entries.is_empty() {
        note(&format!(
            "{} has no such certificate",
            record.path().display()
        ));
        return Ok(());
    }
    let head = line(["ENDS", "STATUS", "SERIAL", "KEY", "NAMES"]);
    print(&(head + &entries.iter().map(as_text).collect::<String>()))
}

fn line([end, status, serial, key, names]: [&str; 5]) -> String {
    let line = format!("{end:20}  {status:11}  {serial:32}  {key:11}  {names}");
    escape(&line) + "\n"
}

fn as_text(Entry { facts, status, .. }: &Entry) -> String {
    let names = match facts.is_ca || facts.names.is_empty() {
        true => facts.subject.clone(),
        false => inspect::list(&facts.names),
    };
    let (end, status) = (String::from(facts.not_after), status.to_string());
    line([&end, &status, &facts.serial, &facts.key_algorithm, &names])
}

fn as_json(Entry { facts, status, .. }: &Entry) -> serde_json::Value {
    json!({
        "serial": facts.serial,
        "status": status.to_string(),
        "subject": facts.subject,
        "issuer": facts.issuer,
        "names": facts.names,
        "ca": facts.is_ca,
        "key_algorithm": facts.key_algorithm,
        "key_sha256": facts.key_sha256,
        "not_before": facts.not_before,
        "not_after": facts.not_after,
        "renews": facts.renews,
    })
}
