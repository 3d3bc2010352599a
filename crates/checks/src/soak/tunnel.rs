//! Full handshakes between `tunnel` and `serve`, which soaks the client's side too.

use std::net::SocketAddr;

use anyhow::{Context, Result};

use super::Size;
use super::daemon::Daemon;
use super::echo::Echo;
use super::handshakes::require_full_handshakes;
use super::leaks::Leaks;
use super::site::{Site, Stack};
use super::traffic::{SHORT, close, dial, exchange, for_each};

pub(super) async fn run(site: &Site, stack: Stack, size: Size) -> Result<String> {
    let echo = Echo::start()?;
    let server = site.proxy(stack, echo.address, "")?;
    let arguments = format!(
        "tunnel --listen 0 {} --servername localhost --ca root.pem --no-resumption {}",
        server.address()?,
        stack.flags()
    );
    let tunnel = Daemon::start(site.command(None, &arguments))?;
    let result = soak(&server, &tunnel, stack, size).await;
    server.stop(tunnel.stop(result).await).await
}

async fn soak(server: &Daemon, tunnel: &Daemon, stack: Stack, size: Size) -> Result<String> {
    let (rounds, each) = size.pick((4, 2500), (2, 100));
    let (mut in_server, mut in_tunnel) = (Leaks::default(), Leaks::default());
    let entrance = tunnel.address()?;
    for _ in 0..rounds {
        for_each(0..each, |_| visit(entrance)).await?;
        in_server.check(server).await.context("in serve")?;
        in_tunnel.check(tunnel).await.context("in tunnel")?;
    }

    let total = rounds * each;
    require_full_handshakes(server, stack, total).await?;
    require_full_handshakes(tunnel, stack, total).await?;
    Ok(format!(
        "{total} handshakes; serve {in_server}; tunnel {in_tunnel}"
    ))
}

async fn visit(tunnel: SocketAddr) -> Result<()> {
    let mut tcp = dial(tunnel).await?;
    exchange(&mut tcp, SHORT).await?;
    close(tcp).await
}
