//! The fleet of docs/operations.md: two copies of `serve` behind HAProxy, which resume each other's
//! sessions while their ticket key is rotated and one is restarted, under load.

mod load;
mod manual;
mod replica;
mod resumption;
mod upstream;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};

use self::load::{Client, Load, Tally};
use self::manual::Manual;
use self::replica::{Replica, Scrape};
use crate::interop::OpensslFlag;
use crate::process::Signal;
use crate::{process, workspace};

/// What each copy must serve in each phase.
const REQUESTS: f64 = 100.0;

#[derive(clap::Args)]
pub struct Options {
    /// The binary to check [default: a release build]
    #[arg(long, value_name = "PATH")]
    kemlane: Option<PathBuf>,

    /// HAProxy 2.6 or later
    #[arg(long, value_name = "PATH", default_value = "/usr/sbin/haproxy")]
    haproxy: PathBuf,

    #[command(flatten)]
    openssl: OpensslFlag,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let kemlane = (options.kemlane.clone()).map_or_else(workspace::release_binary, Ok)?;
    let start = Instant::now();
    let manual = Manual::read(&kemlane, &options.haproxy)?;
    process::run(&mut manual.command("cert chain", 0)?)?;
    process::run(&mut manual.command("tickets keygen", 0)?)?;
    let (a, b) = (Replica::start(&manual, 0)?, Replica::start(&manual, 1)?);
    let balancer = manual.start_haproxy("listen kemlane", load::PORT)?;
    let client = Client::new(&manual, 0)?;

    let reader = manual.start_haproxy("frontend hello", upstream::PORT)?;
    client.ask_haproxy()?;
    println!("HAProxy read the client's address and server name from our header");
    resumption::check(&manual, &options.openssl.path, [&a, &b])?;
    println!("Each copy resumed the other's sessions with OpenSSL, and knew the client's name");
    drop(reader);

    upstream::start(manual.address(upstream::PORT))?;
    // One on each copy, since the balancer takes them in turn.
    let held = [client.open()?, client.open()?];
    let load = Load::start(&manual)?;
    load.wait_until_served(&[&a, &b])?;

    process::run(&mut manual.command("tickets rotate", 0)?)?;
    for copy in [&a, &b] {
        copy.process.signal(Signal::HUP)?;
        copy.process.wait_for_text("reloaded the certificates")?;
        load.wait_until_served(&[&a, &b])?;
    }

    a.process.signal(Signal::TERM)?;
    balancer.wait_for_text("kemlane/a is DOWN, reason: Layer7 wrong status, code: 503")?;
    a.process.wait_for_text(" draining ")?;
    let stopped = a.scrape_when_open(1.0)?;
    for connection in held {
        client.finish(connection)?;
    }
    a.process.succeed()?;
    load.wait_until_served(&[&b])?;

    let a = Replica::start(&manual, 0)?;
    load.wait_until_served(&[&a, &b])?;
    let mut tally = load.stop()?;
    // The requests outside the load.
    tally.requests += 3 + resumption::VISITS;
    tally.post_quantum += 3 + resumption::VISITS;
    tally.resumed += resumption::VISITS - 1;

    let scrapes = [stopped, a.last_scrape()?, b.last_scrape()?];
    require_sums(&scrapes, &tally)?;
    let [before, after, other] = scrapes.map(|it| it.handshakes());
    println!(
        "{} requests, {} of them post-quantum, and none failed: copy a served {before} before its \
         restart and {after} after, and copy b {other}\n\
         {} resumed: a client that keeps tickets made one full handshake in all\n\
         The upstream saw each client's address and name, and the metrics add up ({:.1?})",
        tally.requests,
        tally.post_quantum,
        tally.resumed,
        start.elapsed()
    );
    Ok(())
}

/// The copies' counts against the clients' own.
fn require_sums(scrapes: &[Scrape], tally: &Tally) -> Result<()> {
    let (requests, post_quantum) = (tally.requests, tally.post_quantum);
    ensure!(post_quantum < requests, "no classical client was served");
    for (name, label, expected) in [
        ("handshakes_total", "", requests),
        ("handshakes_total", "post_quantum=\"true\"", post_quantum),
        ("resumed_handshakes_total", "", tally.resumed),
        ("handshake_duration_seconds_count", "", requests),
        // One was still open when the stopping copy was last scraped.
        ("connections_total", "", requests - 1),
        ("connections_total", "outcome=\"ok\"", requests - 1),
        ("draining", "", 1),
    ] {
        let sum: f64 = scrapes.iter().map(|it| it.sum(name, label)).sum();
        ensure!(
            sum == f64::from(expected),
            "{name}{{{label}}} adds up to {sum}, not {expected}"
        );
    }
    let weighted = |it: &Scrape| it.sum("post_quantum_ratio", "") * it.handshakes();
    let by_ratio = scrapes.iter().map(weighted).sum::<f64>().round();
    ensure!(
        by_ratio == f64::from(post_quantum),
        "the shares come to {by_ratio} handshakes, not {post_quantum}"
    );
    Ok(())
}
