//! `kemlane openssl exec`.

use std::os::unix::process::ExitStatusExt;

use anyhow::{Result, ensure};

use super::HYBRID;
use super::daemon::Daemon;
use super::site::Site;
use crate::process::{self, Process, fails, wait_until};

const SIGTERM: i32 = 15;

/// Starts its arguments after the command has returned, with no inherited descriptor.
const LATE_CHILD: &str = "
import os, subprocess, sys, time
if os.fork() == 0:
    os.closerange(3, 1024)
    time.sleep(0.2)
    subprocess.run(sys.argv[1:])
";

pub(super) fn other_version(site: &Site) -> Result<()> {
    let other = if site.openssl.has_ml_kem {
        site.old
    } else {
        site.peer
    };
    let (_server, address) = site.peer_server(HYBRID)?;
    let connect = &format!("s_client -connect {address} -no-CAfile");
    process::run(&mut site.exec(other.openssl(), connect))?;
    ensure!(site.traced("decapsulate").len() == 1, "Kemlane did not run");

    let mut daemon = site.exec(site.old.program("bin/python3"), "-c");
    process::run(
        daemon
            .arg(LATE_CHILD)
            .arg(other.openssl())
            .args(connect.split(' ')),
    )?;
    wait_until("Kemlane in a daemon's child", || {
        site.traced("decapsulate").len() == 2
    })?;
    site.wait_for_cleanup()
}

pub(super) fn transparent(site: &Site) -> Result<()> {
    fails(site.exec("sh", "-c").arg("exit 42"), 42)?;
    let script = "echo $$ > pid; exec sleep 60";
    let process = Process::start(site.exec("sh", "-c").arg(script))?;
    drop(Daemon::after(site, 0)?);
    let (status, output) = process.finish()?;
    ensure!(status.signal() == Some(SIGTERM), "{status} from {output}");
    site.wait_for_cleanup()?;

    let killed = Process::start(site.exec("sh", "-c").arg("echo started; exec sleep 60"))?;
    killed.wait_for_line("that it runs", |line| (line == "started").then_some(()))?;
    ensure!(site.temporary_files() == 1, "there is no configuration");
    drop(killed);
    site.wait_for_cleanup()
}

pub(super) fn not_silent(site: &Site) -> Result<()> {
    let mut broken = site.kemlane("exec --module cert");
    fails(broken.args(["--", "touch", "ran"]), 1)?.require("does not load")?;
    ensure!(!site.file("ran").exists(), "the command ran");
    fails(&mut site.exec("./gone", ""), 1)?.require("cannot run ./gone")?;

    // The warning may follow the command's end, so `cat` waits for the end of the stream.
    site.write("piped", "\"$@\" 2>&1 | cat")?;
    let warns = |arguments| {
        let (exec, mut piped) = (site.exec("env", arguments), site.command("sh", "piped"));
        piped.arg(exec.get_program()).args(exec.get_args());
        let output = process::run(piped.arg(site.openssl.openssl()).args(["prime", "7"]))?;
        output.require("is prime")?;
        anyhow::Ok(output.stdout.contains("Kemlane did not run"))
    };
    ensure!(warns("-i")?, "no warning for a cleared environment");
    ensure!(!warns("")?, "a needless warning");
    site.wait_for_cleanup()
}
