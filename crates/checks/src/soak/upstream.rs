//! An upstream that dies under its connections, refuses new ones, and returns.

use anyhow::Result;

use super::Size;
use super::daemon::Daemon;
use super::echo::Echo;
use super::leaks::Leaks;
use super::site::{Site, Stack};
use super::traffic::{Client, SHORT, dial, for_each, require_broken};

pub(super) async fn run(site: &Site, stack: Stack, size: Size) -> Result<String> {
    let mut echo = Echo::start()?;
    let server = site.proxy(stack, echo.address, "")?;
    let result = soak(&server, &site.client(stack, &server)?, &mut echo, size).await;
    server.stop(result).await
}

async fn soak(server: &Daemon, client: &Client, echo: &mut Echo, size: Size) -> Result<String> {
    let (rounds, each) = size.pick((20, 50), (2, 10));
    let mut leaks = Leaks::default();
    for round in 1..=rounds {
        let streams = client.open_many(each, SHORT).await?;
        echo.kill().await;
        for_each(streams, require_broken).await?;
        for_each(0..each, |_| find_it_dead(client.clone())).await?;
        let broken = 2 * each * round;
        server
            .require_logged("outcome=upstream-error", broken)
            .await?;

        echo.revive()?;
        for_each(0..each, |_| client.clone().visit()).await?;
        server.require_logged("outcome=ok", each * round).await?;
        leaks.check(server).await?;
    }
    let broken = 2 * each * rounds;
    Ok(format!(
        "{rounds} deaths broke {broken} connections; {leaks}"
    ))
}

async fn find_it_dead(client: Client) -> Result<()> {
    require_broken(client.handshake(dial(client.server).await?).await?).await
}
