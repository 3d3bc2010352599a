//! Crowds of hellos that arrive together, with bad shares among them.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::JoinSet;

use super::Size;
use super::daemon::Daemon;
use super::echo::Echo;
use super::flights;
use super::leaks::Leaks;
use super::site::{Site, Stack};
use super::traffic::{Client, dial, step};
use crate::process::{Signal, Stream};

const CROWD: usize = 48;
/// It shares no factor with a crowd, so the bad hellos move through every place.
const BAD_EVERY: usize = 5;
/// For a crowd to send its hellos.
const GATHERING: Duration = Duration::from_millis(20);

/// What comes before the share in a hello: X25519MLKEM768's code point, and the length.
const SHARE_HEADER: [u8; 4] = [0x11, 0xEC, 0x04, 0xC0];
const SHARE_LEN: usize = 1216;
const ILLEGAL_PARAMETER: [u8; 7] = [21, 3, 3, 0, 2, 2, 47];

pub(super) async fn run(site: &Site, stack: Stack, size: Size) -> Result<String> {
    let echo = Echo::start()?;
    let server = site.proxy(stack, echo.address, "--metrics 0")?;
    let result = soak(&server, &site.client(stack, &server)?, size).await;
    server.stop(result).await
}

async fn soak(server: &Daemon, client: &Client, size: Size) -> Result<String> {
    let line = (server.process).next_line(Stream::Stdout, &["Metrics are at"])?;
    let monitor = line.split('/').nth(2).context("no address")?.parse()?;
    let bad_hellos = damaged(&flights::hello(client).await?)?;
    let (rounds, crowds) = size.pick((10, 100), (3, 2));
    let (mut all, mut bad, mut leaks) = (0, 0, Leaks::default());
    for _ in 0..rounds {
        for _ in 0..crowds {
            server.process.signal(Signal::STOP)?;
            let mut crowd = JoinSet::new();
            for _ in 0..CROWD {
                if all % BAD_EVERY == 0 {
                    let hello = bad_hellos[bad % bad_hellos.len()].clone();
                    crowd.spawn(require_refusal(client.server, hello));
                    bad += 1;
                } else {
                    crowd.spawn(client.clone().visit());
                }
                all += 1;
            }
            tokio::time::sleep(GATHERING).await;
            server.process.signal(Signal::CONT)?;
            (crowd.join_all().await.into_iter()).collect::<Result<()>>()?;
        }
        leaks.check(server).await?;
    }
    server.require_logged("outcome=ok", all - bad).await?;
    (server.require_logged("outcome=handshake-failed", bad)).await?;

    let [answers, batches] = answers_and_batches(monitor).await?;
    ensure!(
        answers == all && 2 * batches <= all,
        "{all} hellos should have come in batches, but {answers} came in {batches}"
    );
    Ok(format!(
        "{all} hellos in {batches} batches, {bad} of them bad; {leaks}"
    ))
}

/// The hello with a low-order point, with a coefficient out of range, and with a short share.
fn damaged(hello: &[u8]) -> Result<[Vec<u8>; 3]> {
    let header = hello.windows(4).position(|it| it == SHARE_HEADER);
    let start = header.context("the hello has no hybrid share")? + SHARE_HEADER.len();
    let end = start + SHARE_LEN;
    let [mut point, mut coefficient, mut short] = [hello; 3].map(Vec::from);
    point[end - 32..end].fill(0);
    coefficient[start..start + 2].fill(0xFF);
    // The bytes cut off become a share for a reserved group (RFC 8701), so the hello still parses.
    short[start - 1] -= 5;
    short[end - 5..end].copy_from_slice(&[0x0A, 0x0A, 0, 1, 0]);
    Ok([point, coefficient, short])
}

async fn require_refusal(server: SocketAddr, hello: Vec<u8>) -> Result<()> {
    let reply = ask(server, &hello).await?;
    ensure!(reply == ILLEGAL_PARAMETER, "a bad share got {reply:?}");
    Ok(())
}

async fn answers_and_batches(monitor: SocketAddr) -> Result<[usize; 2]> {
    let text = String::from_utf8(ask(monitor, b"GET /metrics HTTP/1.0\r\n\r\n").await?)?;
    let value = |part| {
        let series = format!("kemlane_batch_size_{part}{{step=\"answer\"}} ");
        let value = text.lines().find_map(|line| line.strip_prefix(&series));
        anyhow::Ok(value.context("no batch sizes in the metrics")?.parse()?)
    };
    Ok([value("sum")?, value("count")?])
}

async fn ask(address: SocketAddr, request: &[u8]) -> Result<Vec<u8>> {
    let (mut tcp, mut reply) = (dial(address).await?, Vec::new());
    tcp.write_all(request).await?;
    step("reading a reply", tcp.read_to_end(&mut reply)).await?;
    Ok(reply)
}
