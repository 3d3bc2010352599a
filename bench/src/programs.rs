//! What the suites on whole servers share: finding the programs, starting nginx, and CPU time.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use clap::Args;
use kemlane_kit::process::{Process, run, wait_for};

#[derive(Args)]
#[group(skip)]
pub struct Nginx {
    /// The nginx to run; for the suite serve, one on OpenSSL 3.5 or later
    #[arg(long, value_name = "PROGRAM", default_value = "nginx")]
    nginx: PathBuf,
}

impl Nginx {
    /// One process with one server, whose directives are `server`. They are written to `file`.
    pub fn command(&self, file: &Path, server: &str) -> Result<Command> {
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|name| format!("{name}_temp_path .;"))
            .concat();
        // It looks up its workers' user even when it starts none, and the default may not exist.
        let text = format!(
            "daemon off; master_process off; user root; pid nginx.pid; error_log stderr; events {{}}\n\
             http {{ access_log off; {folders} server {{ {server} }} }}\n"
        );
        fs::write(file, text)?;
        let mut command = Command::new(&self.nginx);
        command.args(["-e", "stderr", "-p"]).args(file.parent());
        command.arg("-c").arg(file);
        Ok(command)
    }

    /// With that of its OpenSSL.
    pub fn version(&self) -> Result<String> {
        let banner = run(Command::new(&self.nginx).arg("-V"))?.stderr;
        let is_version = |line: &&str| line.contains("version: ") || line.contains("with OpenSSL");
        Ok(Vec::from_iter(banner.lines().filter(is_version)).join(", "))
    }
}

/// The release build of the command.
pub fn kemlane() -> Result<PathBuf> {
    let program = env::var_os("KEMLANE_BENCH_PROGRAM").map(PathBuf::from);
    program.context("run this suite with `cargo xtask bench`")
}

pub fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?)
}

pub fn wait_for_port(server: &Process, address: SocketAddr) -> Result<()> {
    wait_for("the server to listen", || {
        server.require_running()?;
        Ok(TcpStream::connect(address).ok().map(drop))
    })
}

/// Of all its threads, the kernel's share included.
pub fn cpu_time(process: &Process) -> Result<Duration> {
    let mut total = 0;
    for thread in fs::read_dir(format!("/proc/{}/task", process.id()))? {
        let figures = fs::read_to_string(thread?.path().join("schedstat"))?;
        let nanoseconds = figures.split(' ').next().unwrap_or_default();
        total += nanoseconds.parse::<u64>()?;
    }
    Ok(Duration::from_nanos(total))
}
