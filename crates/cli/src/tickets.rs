//! `kemlane tickets`, and `serve`'s flags for resumption.

use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use kemlane_net::{TicketKeys, TicketOptions};
use kemlane_pki::{Contents, TicketKeyFile};

use crate::args::{duration, lifetime};
use crate::kem::Force;
use crate::terminal::print;

const MAX_TIME: Duration = Duration::from_hours(24 * 365);

#[derive(clap::Args)]
pub(crate) struct TicketArgs {
    /// Seal session tickets with the keys in this file, from `kemlane tickets`, so that copies
    /// resume each other's sessions [default: keys of this process's own]
    #[arg(long, value_name = "FILE")]
    ticket_keys: Option<PathBuf>,

    /// How long after its full handshake a session can be resumed, up to 24h [default: 12h]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    ticket_lifetime: Option<humantime::Duration>,

    /// Make every handshake a full one, and send no tickets
    #[arg(long, conflicts_with_all = ["ticket_keys", "ticket_lifetime"])]
    no_resumption: bool,
}

impl TicketArgs {
    pub(crate) fn resolve(&self) -> Option<TicketOptions> {
        let mut options = TicketOptions::default();
        options.keys = (self.ticket_keys.clone()).map_or(options.keys, TicketKeys::File);
        options.lifetime = self.ticket_lifetime.map_or(options.lifetime, Into::into);
        (!self.no_resumption).then_some(options)
    }
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a file with one key, for `serve --ticket-keys`
    Keygen {
        /// Where to write it; whoever reads it can pass for any client
        file: PathBuf,
        #[command(flatten)]
        key: KeyArgs,
        #[command(flatten)]
        force: Force,
    },
    /// Add the next key to a file, and drop those that have ended; then reload every copy
    Rotate {
        /// The file from `keygen`
        file: PathBuf,
        /// Time for every copy to get the file and reload, before any seals with the new key
        #[arg(long, value_name = "TIME", default_value = "10min", value_parser = delay)]
        delay: Duration,
        #[command(flatten)]
        key: KeyArgs,
    },
    /// List the names and dates of a file's keys
    Show {
        /// The file from `keygen`
        file: PathBuf,
    },
}

#[derive(clap::Args)]
pub(crate) struct KeyArgs {
    /// When the new key ends, unless a rotation ends it sooner
    #[arg(long, value_name = "TIME", default_value = "7d", value_parser = key_lifetime)]
    lifetime: Duration,
}

fn delay(text: &str) -> Result<Duration, &'static str> {
    let time = Some(lifetime(text)?).filter(|&time| time <= MAX_TIME);
    time.ok_or("expected at most 365 days")
}

fn key_lifetime(text: &str) -> Result<Duration, &'static str> {
    let time = Some(delay(text)?).filter(|time| time.as_secs() > 0);
    time.ok_or("expected at least a second")
}

pub(crate) fn run(command: Command) -> anyhow::Result<()> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
    let file = match command {
        Command::Keygen { file, key, force } => {
            TicketKeyFile::create(&file, now, key.lifetime, force.into())
        }
        Command::Rotate { file, delay, key } => {
            TicketKeyFile::rotate(&file, now, delay, key.lifetime)
        }
        Command::Show { file } => TicketKeyFile::parse(&Contents::read(&file)?),
    }?;
    let date = |time| humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(time));
    let mut text = format!("{:18}{:22}Ends\n", "Key", "Seals from");
    for key in file.keys() {
        let (name, start, end) = (u64::from_be_bytes(key.name), date(key.start), date(key.end));
        let note = if key.end <= now { " (ended)" } else { "" };
        text += &format!("{name:016x}  {start}  {end}{note}\n");
    }
    print(&text)
}
