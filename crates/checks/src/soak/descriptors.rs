//! A server that runs out of file descriptors, and gets them back.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Size;
use super::daemon::Daemon;
use super::echo::Echo;
use super::leaks::Leaks;
use super::log::{CANNOT_ACCEPT, RELOAD_FAILED, RELOADED};
use super::site::{Site, Stack};
use super::traffic::{Client, LONG, close, dial, exchange_on_all, for_each, require_broken};
use crate::process::Signal;

const LIMIT: usize = 64;
const ESTABLISHED: usize = 8;
/// `docs/serve.md` states it.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

pub(super) async fn run(site: &Site, stack: Stack, size: Size) -> Result<String> {
    let echo = Echo::start()?;
    let serve = Site::serve_arguments(stack);
    let arguments = format!("{serve} --upstream {} --handshake-timeout 5m", echo.address);
    let server = Daemon::start(site.command(Some(&format!("--nofile={LIMIT}")), &arguments))?;
    let result = soak(&server, &site.client(stack, &server)?, size).await;
    server.stop(result).await
}

async fn soak(server: &Daemon, client: &Client, size: Size) -> Result<String> {
    let rounds = size.pick(20, 2);
    let (mut leaks, start) = (Leaks::default(), Instant::now());
    for round in 1..=rounds {
        let streams = client.open_many(ESTABLISHED, LONG).await?;
        let last_in = dial(client.server).await?;
        let complaints = server.log().count(CANNOT_ACCEPT);
        let crowd = for_each(0..LIMIT, |_| dial(client.server)).await?;
        let waiting = dial(client.server).await?;
        server.wait_for(CANNOT_ACCEPT, complaints + 2).await?;

        // With none to spare, open connections go on, and a reload changes nothing.
        let streams = exchange_on_all(streams, LONG).await?;
        server.process.signal(Signal::HUP)?;
        server.require_logged(RELOAD_FAILED, round).await?;
        // This one was accepted, but its upstream needs a descriptor too.
        require_broken(client.handshake(last_in).await?).await?;
        server
            .require_logged("outcome=upstream-error", round)
            .await?;

        drop(crowd);
        server
            .require_logged("outcome=no-hello", round * LIMIT)
            .await?;
        close(client.handshake(waiting).await?).await?;
        for_each(exchange_on_all(streams, LONG).await?, close).await?;
        server.process.signal(Signal::HUP)?;
        server.require_logged(RELOADED, round).await?;
        client.clone().visit().await?;
        leaks.check(server).await?;
    }

    let complaints = server.log().count(CANNOT_ACCEPT);
    let pauses = start.elapsed().div_duration_f64(ACCEPT_PAUSE) as usize;
    ensure!(
        complaints <= pauses + 1,
        "the server spins: it logged {CANNOT_ACCEPT:?} {complaints} times in {:?}",
        start.elapsed()
    );
    Ok(format!("ran out {rounds} times; {leaks}"))
}
