//! Full handshakes, each with a message there and back.

use anyhow::Result;

use super::Size;
use super::daemon::Daemon;
use super::echo::Echo;
use super::leaks::Leaks;
use super::site::{Site, Stack};
use super::traffic::{Client, for_each_of};

pub(super) async fn run(site: &Site, stack: Stack, size: Size) -> Result<String> {
    let echo = Echo::start()?;
    let server = site.proxy(stack, echo.address, "")?;
    let result = soak(&server, &site.client(stack, &server)?, stack, size).await;
    server.stop(result).await
}

async fn soak(server: &Daemon, client: &Client, stack: Stack, size: Size) -> Result<String> {
    // Half a million on each engine, of which the native one has two stacks.
    let full = if stack == Stack::Rustls {
        50_000
    } else {
        25_000
    };
    let (rounds, each) = size.pick((10, full), (3, 100));
    // A deep queue saves wake-ups, but takes longer than a quick round to settle the heap.
    let at_once = size.pick(64, 8);
    let mut leaks = Leaks::default();
    for round in 1..=rounds {
        for_each_of(at_once, 0..each, |_| client.clone().visit()).await?;
        leaks.check(server).await?;
        if size == Size::Full {
            eprintln!("          {stack}: {} so far; {leaks}", round * each);
        }
    }
    require_full_handshakes(server, stack, rounds * each).await?;
    Ok(format!("{} handshakes; {leaks}", rounds * each))
}

/// The log must show `count` connections that ended well, on the right stack, with none resumed.
pub(super) async fn require_full_handshakes(
    daemon: &Daemon,
    stack: Stack,
    count: usize,
) -> Result<()> {
    let engine = format!("engine={}", stack.engine());
    let protocol = format!("protocol={}", stack.protocol());
    for field in ["outcome=ok", "resumed=false", &engine, &protocol] {
        daemon.require_logged(field, count).await?;
    }
    Ok(())
}
