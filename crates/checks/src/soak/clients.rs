//! Clients that get so far, and then stall, close their socket or reset it.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::daemon::Daemon;
use super::echo::Echo;
use super::leaks::Leaks;
use super::site::{Site, Stack};
use super::traffic::{Client, LONG, SHORT, dial, exchange, for_each, message, step};
use super::{Size, flights};

/// A write that waits this long has filled every buffer on the way there and back.
const BLOCKED: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Silent,
    InHello,
    AfterHello,
    InLastFlight,
    Established,
    InRecord,
    NotReading,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Stall,
    Close,
    Reset,
}

pub(super) async fn run(site: &Site, stack: Stack, size: Size) -> Result<String> {
    let echo = Echo::start()?;
    let patience = size.pick("5s", "2s");
    let flags = format!("--handshake-timeout {patience} --idle-timeout {patience}");
    let server = site.proxy(stack, echo.address, &flags)?;
    let result = soak(&server, &site.client(stack, &server)?, size).await;
    server.stop(result).await
}

async fn soak(server: &Daemon, client: &Client, size: Size) -> Result<String> {
    let (rounds, copies) = size.pick((10, 20), (2, 1));
    let mut leaks = Leaks::default();
    let mut expected = BTreeMap::<_, usize>::new();
    for _ in 0..rounds {
        let cases = cases(copies);
        for &(stage, ending) in &cases {
            *expected.entry(outcome(stage, ending)).or_default() += 1;
        }
        let stalled = for_each(cases, |case| misbehave(client.clone(), case)).await?;
        client.clone().visit().await?;
        *expected.entry("outcome=ok").or_default() += 1;

        // The stalled ones still hold their sockets, so only the server's timeouts can end them.
        for (outcome, &count) in &expected {
            server.require_logged(outcome, count).await?;
        }
        leaks.check(server).await?;
        drop(stalled);
    }
    let total = expected.values().sum::<usize>() - rounds;
    Ok(format!("{total} clients; {leaks}"))
}

fn cases(copies: usize) -> Vec<(Stage, Ending)> {
    use Stage::{AfterHello, Established, InHello, InLastFlight, InRecord, NotReading, Silent};
    let mut stages = [
        Silent,
        InHello,
        AfterHello,
        InLastFlight,
        Established,
        InRecord,
    ]
    .repeat(copies);
    // Each of these moves megabytes.
    stages.push(NotReading);
    let endings = |stage| [Ending::Stall, Ending::Close, Ending::Reset].map(|it| (stage, it));
    stages.into_iter().flat_map(endings).collect()
}

fn outcome(stage: Stage, ending: Ending) -> &'static str {
    let is_open = matches!(
        stage,
        Stage::Established | Stage::InRecord | Stage::NotReading
    );
    match (ending, is_open) {
        (Ending::Stall, true) => "outcome=idle-timeout",
        (Ending::Stall, false) => "outcome=handshake-timeout",
        (Ending::Close, _) if stage == Stage::Established => "outcome=no-close-notify",
        (_, true) => "outcome=client-error",
        _ if stage == Stage::Silent => "outcome=no-hello",
        _ => "outcome=handshake-failed",
    }
}

/// Returns the socket of a client that stalls.
async fn misbehave(client: Client, (stage, ending): (Stage, Ending)) -> Result<Option<TcpStream>> {
    let tcp = reach(&client, stage).await?;
    if ending == Ending::Reset {
        tcp.set_zero_linger()?;
    }
    Ok((ending == Ending::Stall).then_some(tcp))
}

async fn reach(client: &Client, stage: Stage) -> Result<TcpStream> {
    let (mut tcp, last_words) = match stage {
        Stage::Silent => (dial(client.server).await?, Vec::new()),
        Stage::InHello | Stage::AfterHello => {
            let mut hello = flights::hello(client).await?;
            if stage == Stage::InHello {
                hello.truncate(fastrand::usize(1..hello.len()));
            }
            (dial(client.server).await?, hello)
        }
        Stage::InLastFlight => {
            let (tcp, mut flight) = flights::last_flight(client).await?;
            flight.truncate(fastrand::usize(1..flight.len()));
            (tcp, flight)
        }
        Stage::Established | Stage::NotReading => (establish(client, stage).await?, Vec::new()),
        // The header of a full record, and little of its body.
        Stage::InRecord => {
            let record = [&[23, 3, 3, 0x40, 0], message(SHORT)].concat();
            (establish(client, stage).await?, record)
        }
    };
    tcp.write_all(&last_words).await?;
    Ok(tcp)
}

/// The bare socket of a connection that has carried data.
async fn establish(client: &Client, stage: Stage) -> Result<TcpStream> {
    let tcp = dial(client.server).await?.into_std()?;
    let mut stream = client
        .handshake(TcpStream::from_std(tcp.try_clone()?)?)
        .await?;
    exchange(&mut stream, SHORT).await?;
    if stage == Stage::NotReading {
        step("filling the buffers", async {
            while let Ok(written) = timeout(BLOCKED, stream.write_all(message(LONG))).await {
                written?;
            }
            anyhow::Ok(())
        })
        .await?;
    }
    Ok(TcpStream::from_std(tcp)?)
}
