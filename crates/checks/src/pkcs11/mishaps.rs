//! A token that loses its sessions, is unplugged, hangs, or has its PIN changed.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::site::Site;
use crate::process::{self, Process, wait_for};

/// A little more than a server waits before it tries a session again.
const PAUSE: Duration = Duration::from_millis(1100);

pub(super) fn check(mut site: Site) -> Result<()> {
    fs::write(
        site.path("token.c"),
        include_str!("../../c/unsteady/token.c"),
    )?;
    let mut cc = site.command("cc", "-shared -fPIC -o unsteady.so token.c -ldl");
    process::run(cc.arg(format!("-DREAL={:?}", site.module)))?;
    site.module = site.path("unsteady.so");
    for engine in ["rustls", "native"] {
        endure(&site, engine).context(engine)?;
        println!("ok  {engine}: a lost session is opened again, and a changed PIN costs one try");
    }
    Ok(())
}

fn endure(site: &Site, engine: &str) -> Result<()> {
    let begin = |mishap| fs::write(site.path(mishap), "");
    let end = |mishap| fs::remove_file(site.path(mishap));
    let flags = format!("--cert file.pem --key file.key --engine {engine}");
    let server = site.serve("p256", &flags)?;
    let is_served = || site.is_served(&server, "localhost");

    begin("lose")?;
    ensure!(is_served()?, "a lost session failed a handshake");
    server.process.wait_for_text("is open again")?;

    begin("gone")?;
    ensure!(!is_served()?, "a token that is gone has signed");
    end("gone")?;
    wait_for(
        "the token to serve again",
        || Ok(is_served()?.then_some(())),
    )?;

    // SoftHSM itself finds its store again only after a restart.
    fs::rename(site.path("tokens"), site.path("away"))?;
    ensure!(!is_served()?, "a token without its store has signed");
    fs::rename(site.path("away"), site.path("tokens"))?;
    wait_for("the store to be found", || Ok(is_served()?.then_some(())))?;

    begin("hang")?;
    let waiting = Process::start(&mut site.connect(&server, "localhost"))?;
    wait_for("a signature to hang", || Ok(end("hanging").ok()))?;
    ensure!(site.is_served(&server, "file.test")?, "others had to wait");
    end("hang")?;
    waiting.succeed()?;

    begin("logins")?;
    begin("changed")?;
    begin("lose")?;
    for _ in 0..3 {
        ensure!(!is_served()?, "it signed without a login");
        sleep(PAUSE);
    }
    server.process.wait_for_text("refuses the PIN")?;
    let tries = fs::read(site.path("logins"))?.len();
    ensure!(tries == 1, "the outdated PIN was sent {tries} times");
    Ok(end("changed")?)
}
