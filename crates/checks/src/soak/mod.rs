//! Load and faults on loopback, against the release binary. See `docs/dev/soak.md`.

mod batches;
mod clients;
mod connections;
mod daemon;
mod descriptors;
mod echo;
mod flights;
mod handshakes;
mod leaks;
mod limits;
mod log;
mod reloads;
mod site;
mod traffic;
mod tunnel;
mod upstream;

use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use self::site::{Site, Stack};
use crate::report::Report;
use crate::{process, workspace};

/// Both ends of 5,000 proxied connections are in this process.
const DESCRIPTORS_NEEDED: u64 = 10_500;

#[derive(clap::Args)]
pub struct Options {
    /// The parts to run [default: all]
    parts: Vec<Part>,

    /// Run this engine and protocol; repeat for several [default: all]
    #[arg(long)]
    stack: Vec<Stack>,

    /// Run everything small, which finds only large leaks
    #[arg(long)]
    quick: bool,

    /// Test this binary, instead of building one
    #[arg(long, value_name = "PATH")]
    kemlane: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// Input past each stated limit, under a memory cap
    Limits,
    /// 5,000 open connections, and what they cost beside 500
    Connections,
    /// Clients that stall or vanish at each stage
    Clients,
    /// An upstream that dies and returns
    Upstream,
    /// File descriptors running out
    Descriptors,
    /// Good and bad reloads under load
    Reloads,
    /// Full handshakes from `kemlane tunnel`
    Tunnel,
    /// Crowds of hellos, with bad shares in their batches
    Batches,
    /// A million full handshakes
    Handshakes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Size {
    Full,
    Quick,
}

impl Size {
    fn pick<T>(self, full: T, quick: T) -> T {
        match self {
            Self::Full => full,
            Self::Quick => quick,
        }
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the soak needs Linux");
    let size = if options.quick {
        Size::Quick
    } else {
        Size::Full
    };
    let parts = or_all(&options.parts);
    if cfg!(debug_assertions) && size == Size::Full && parts.contains(&Part::Handshakes) {
        return run_optimised();
    }
    let allowed = rlimit::increase_nofile_limit(DESCRIPTORS_NEEDED)?;
    ensure!(
        allowed >= size.pick(DESCRIPTORS_NEEDED, 0),
        "the soak needs {DESCRIPTORS_NEEDED} file descriptors; raise `ulimit -Hn` from {allowed}"
    );
    let kemlane = options.kemlane.clone();
    let site = Site::new(&kemlane.map_or_else(workspace::release_binary, Ok)?)?;

    let stacks = or_all(&options.stack);
    let report = Report::default();
    for &part in parts {
        let name = part.to_possible_value().expect("no part is hidden");
        println!("{}", name.get_name());
        let start = Instant::now();
        match part {
            Part::Limits => report.tell("all", block_on(limits::run(&site, stacks))),
            // Together they would need three times the descriptors.
            Part::Connections => {
                (stacks.chunks(1)).for_each(|stack| run_together(&report, part, &site, stack, size))
            }
            _ => run_together(&report, part, &site, stacks, size),
        }
        println!("  in {:.1?}", start.elapsed());
    }
    report.finish()
}

/// Unoptimised, the client would take several times the server's time for each handshake.
fn run_optimised() -> Result<()> {
    let mut xtask = Command::new(workspace::release_program("xtask")?);
    process::show(xtask.args(std::env::args_os().skip(1)))
}

fn or_all<T: ValueEnum>(chosen: &[T]) -> &[T] {
    match chosen {
        [] => T::value_variants(),
        _ => chosen,
    }
}

/// Gives each stack a thread and a server of its own.
fn run_together(report: &Report, part: Part, site: &Site, stacks: &[Stack], size: Size) {
    let run = |stack| {
        let result = match part {
            Part::Connections => block_on(connections::run(site, stack, size)),
            Part::Clients => block_on(clients::run(site, stack, size)),
            Part::Upstream => block_on(upstream::run(site, stack, size)),
            Part::Descriptors => block_on(descriptors::run(site, stack, size)),
            Part::Reloads => block_on(reloads::run(site, stack, size)),
            Part::Tunnel => block_on(tunnel::run(site, stack, size)),
            Part::Batches => block_on(batches::run(site, stack, size)),
            Part::Handshakes => block_on(handshakes::run(site, stack, size)),
            Part::Limits => unreachable!("it runs once for all stacks"),
        };
        report.tell(&stack.to_string(), result);
    };
    thread::scope(|scope| {
        for &stack in stacks {
            scope.spawn(move || run(stack));
        }
    });
}

fn block_on(work: impl Future<Output = Result<String>>) -> Result<String> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_all().build()?.block_on(work)
}
