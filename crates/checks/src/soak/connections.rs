//! Many open connections at once, and what they cost.

use anyhow::{Result, ensure};

use super::Size;
use super::daemon::Daemon;
use super::echo::Echo;
use super::handshakes::require_full_handshakes;
use super::leaks::SLACK_KIB;
use super::site::{Site, Stack};
use super::traffic::{Client, LONG, Stream, close, exchange_on_all, for_each};

/// Ten, and a tenth for the allocator.
const MAX_RATIO: usize = 11;
/// A quiet connection that kept one of the relay's buffers would be over this.
const MAX_KIB_EACH: usize = 40;
/// How much more a later round's peak may take than the second's, in percent. Freed memory stays
/// with the allocator, so it is the peaks that must not climb. The first is lower, since the holes
/// in a fresh heap were never touched.
const MAX_CLIMB: usize = 10;

pub(super) async fn run(site: &Site, stack: Stack, size: Size) -> Result<String> {
    let echo = Echo::start()?;
    let server = site.proxy(stack, echo.address, "")?;
    let result = soak(&server, &site.client(stack, &server)?, stack, size).await;
    server.stop(result).await
}

async fn soak(server: &Daemon, client: &Client, stack: Stack, size: Size) -> Result<String> {
    let (rounds, many) = size.pick((4, 5000), (3, 200));
    let few = many / 10;
    // What the first connection sets up is no part of the cost of each.
    client.clone().visit().await?;
    let idle = server.memory()?;

    let mut streams = client.open_many(few, LONG).await?;
    let for_few = server.memory()? - idle;
    let mut peaks = Vec::new();
    for _ in 0..rounds {
        streams.extend(client.open_many(many - streams.len(), LONG).await?);
        let open = server.descriptors()?;
        ensure!(
            open > 2 * many,
            "only {open} descriptors for {many} connections"
        );
        peaks.push(server.memory()? - idle);
        use_and_close(std::mem::take(&mut streams)).await?;
        server.require_no_leaked_descriptor().await?;
    }
    require_full_handshakes(server, stack, 1 + rounds * many).await?;

    let ratio = judge(for_few, &peaks, many)?;
    Ok(format!(
        "idle {idle} KiB; {few} add {for_few} KiB and {many} add {ratio:.2} times that; \
         peaks {peaks:?} KiB"
    ))
}

async fn use_and_close(streams: Vec<Stream>) -> Result<()> {
    for_each(exchange_on_all(streams, LONG).await?, close).await?;
    Ok(())
}

/// Takes KiB above idle, and returns what `many` connections cost beside a tenth of them.
fn judge(for_few: usize, peaks: &[usize], many: usize) -> Result<f64> {
    let first = peaks[0];
    let ratio = first as f64 / for_few as f64;
    ensure!(
        first <= for_few * MAX_RATIO + SLACK_KIB,
        "ten times the connections take {ratio:.2} times the memory: {first} KiB against {for_few}"
    );
    ensure!(
        (peaks.iter()).all(|&peak| peak <= many * MAX_KIB_EACH + SLACK_KIB),
        "{many} connections take {peaks:?} KiB, over {MAX_KIB_EACH} each"
    );
    ensure!(
        (peaks[2..].iter()).all(|&peak| peak <= peaks[1] * (100 + MAX_CLIMB) / 100 + SLACK_KIB),
        "memory climbs from round to round: {peaks:?} KiB"
    );
    Ok(ratio)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_threshold_can_be_crossed() {
        let verdict = |peaks: [usize; 3]| judge(1000, &peaks, 1000).map_err(|it| it.to_string());
        assert_eq!(verdict([11_000, 20_000, 22_000 + SLACK_KIB]), Ok(11.0));
        for (peaks, cause) in [
            ([11_001 + SLACK_KIB; 3], "ten times"),
            ([11_000, 40_001 + SLACK_KIB, 11_000], "each"),
            ([11_000, 20_000, 22_001 + SLACK_KIB], "climbs"),
        ] {
            assert!(verdict(peaks).unwrap_err().contains(cause));
        }
    }
}
