//! `kemlane hsm init --store` and `kemlane hsm run`.

use std::path::{Path, PathBuf};

use kemlane_hsm::daemon::{self, Daemon, Memory, Swapping};
use kemlane_mlkem::Countermeasure;

use super::pin::PinArgs;
use crate::signals::Stops;
use crate::terminal::{print, warn};

/// Whoever has a copy of the store can guess with no delay.
const ADVISED_PIN_LEN: usize = 16;

#[derive(clap::Args)]
#[command(
    after_help = "It starts locked, and the first client with the right PIN unlocks it. \
    SIGTERM or Ctrl-C stops it."
)]
pub(crate) struct RunArgs {
    /// The folder that `kemlane hsm init` made
    #[arg(long, value_name = "DIR")]
    store: PathBuf,

    /// The Unix socket to listen on
    #[arg(long, value_name = "PATH")]
    socket: PathBuf,

    /// Serve these users too, by name or number; each sees its own keys only
    #[arg(long, value_name = "USER", value_delimiter = ',', value_parser = daemon::user_id)]
    allow_user: Vec<u32>,

    /// Do not lock memory, so that `ulimit -l` limits nothing; keys may then be swapped to disk
    #[arg(long)]
    allow_swap: bool,

    /// Shuffle or mask ML-KEM's NTTs against single-trace attacks (experimental; not full masking)
    #[arg(long, value_name = "NAME", default_value_t = Countermeasure::None)]
    countermeasure: Countermeasure,
}

pub(crate) fn init(store: &Path, pin: &PinArgs) -> anyhow::Result<()> {
    let pin = pin.read_new()?;
    daemon::initialise(store, &pin)?;
    if pin.expose_secret().len() < ADVISED_PIN_LEN {
        warn(&format!(
            "whoever copies the store can guess so short a PIN; \
            {ADVISED_PIN_LEN} random characters or more are safer"
        ));
    }
    print(&format!("Made a store in {}.\n", store.display()))
}

pub(crate) fn run(args: RunArgs) -> anyhow::Result<()> {
    let memory = Memory::protect(match args.allow_swap {
        true => Swapping::Allowed,
        false => Swapping::Forbidden,
    })?;
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr);
    log.with_target(false).log_internal_errors(false).init();
    // Each client takes a descriptor. One too many is logged.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build()?.block_on(async {
        let mut stops = Stops::install()?;
        let (users, countermeasure) = (&args.allow_user, args.countermeasure);
        let mut daemon = Daemon::bind(&memory, &args.store, &args.socket, users, countermeasure)?;
        if args.allow_swap {
            warn("memory is not locked, so keys may be swapped to disk");
        }
        let socket = args.socket.display();
        print(&format!(
            "Listening on {socket}, as an HSM (countermeasure: {countermeasure}).\n"
        ))?;
        tokio::select! {
            () = daemon.serve() => {}
            () = stops.next() => {}
        }
        Ok(())
    })
}
