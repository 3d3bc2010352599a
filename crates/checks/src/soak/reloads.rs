//! Certificates that change, and sometimes break, while clients come and go.

use std::cell::Cell;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::Size;
use super::daemon::Daemon;
use super::echo::Echo;
use super::leaks::Leaks;
use super::log::{RELOAD_FAILED, RELOADED};
use super::site::{Site, Stack};
use super::traffic::{Client, LONG, close, dial, exchange_on_all, for_each, step};
use crate::process::Signal;

const LASTING: usize = 16;
const VISITORS_AT_ONCE: usize = 8;

pub(super) async fn run(site: &Site, stack: Stack, size: Size) -> Result<String> {
    let echo = Echo::start()?;
    let file = format!("reloaded-{stack}.pem");
    let leaves = [stack.leaf().into(), format!("{}-next", stack.leaf())];
    install(site, &leaves[0], &site.path(&file))?;
    let (flags, upstream) = (stack.flags(), echo.address);
    let serve =
        format!("serve --listen 0 {flags} --cert {file} --key {file} --upstream {upstream}");
    let server = Daemon::start(site.command(None, &serve))?;
    let reloads = Reloads {
        site,
        server: &server,
        client: &site.client(stack, &server)?,
        file: &site.path(&file),
        leaves: &leaves,
    };
    let result = reloads.soak(size).await;
    server.stop(result).await
}

fn install(site: &Site, leaf: &str, file: &Path) -> Result<()> {
    let read = |extension| fs::read(site.path(&format!("{leaf}.{extension}")));
    Ok(fs::write(file, [read("pem")?, read("key")?].concat())?)
}

struct Reloads<'a> {
    site: &'a Site,
    server: &'a Daemon,
    client: &'a Client,
    /// The server's certificate and key.
    file: &'a Path,
    leaves: &'a [String; 2],
}

impl Reloads<'_> {
    async fn soak(&self, size: Size) -> Result<String> {
        let (rounds, each) = size.pick((10, 50), (2, 3));
        let (mut leaks, mut visits) = (Leaks::default(), 0);
        for round in 0..rounds {
            let is_done = Cell::new(false);
            let reloading = async {
                for turn in 1..=each {
                    self.reload_twice(round * each + turn).await?;
                }
                is_done.set(true);
                anyhow::Ok(())
            };
            visits += tokio::try_join!(self.load(&is_done), reloading)?.0;
            leaks.check(self.server).await?;
        }
        let total = 2 * rounds * each;
        Ok(format!(
            "{total} reloads under {visits} connections; {leaks}"
        ))
    }

    /// Keeps old connections busy and makes new ones, none of which may fail. Counts them.
    async fn load(&self, is_done: &Cell<bool>) -> Result<usize> {
        let mut lasting = self.client.open_many(LASTING, LONG).await?;
        let mut count = LASTING;
        while !is_done.get() {
            let visits = for_each(0..VISITORS_AT_ONCE, |_| self.client.clone().visit());
            (lasting, _) = tokio::try_join!(exchange_on_all(lasting, LONG), visits)?;
            count += VISITORS_AT_ONCE;
        }
        for_each(lasting, close).await?;
        Ok(count)
    }

    /// A good reload must bring the other certificate, and a bad one must keep it.
    async fn reload_twice(&self, turn: usize) -> Result<()> {
        let leaf = &self.leaves[turn % 2];
        install(self.site, leaf, self.file)?;
        self.server.process.signal(Signal::HUP)?;
        self.server.require_logged(RELOADED, turn).await?;
        self.require_certificate(leaf).await?;

        let whole = fs::read(self.file)?;
        fs::write(self.file, &whole[..whole.len() / 2])?;
        self.server.process.signal(Signal::HUP)?;
        self.server.require_logged(RELOAD_FAILED, turn).await?;
        self.require_certificate(leaf).await
    }

    async fn require_certificate(&self, leaf: &str) -> Result<()> {
        let (name, tcp) = (Site::own_name(leaf), dial(self.client.server).await?);
        let handshake = self.client.connector.connect(&name, tcp);
        close(step("a handshake for the new certificate's name", handshake).await?).await
    }
}
