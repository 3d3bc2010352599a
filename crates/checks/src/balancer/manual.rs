//! The commands and the configurations that docs/operations.md shows.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use crate::process::{Process, wait_for};
use crate::workspace;

/// The page, with every `127.0.0.1:PORT` moved to a loopback address of this run's own. Its ports
/// are then free, even while a copy is down.
pub(super) struct Manual {
    text: String,
    host: Ipv4Addr,
    kemlane: PathBuf,
    haproxy: PathBuf,
    dir: TempDir,
}

impl Manual {
    pub(super) fn read(kemlane: &Path, haproxy: &Path) -> Result<Self> {
        // A process id has at most 22 bits.
        let host = Ipv4Addr::from_bits(0x7f40_0000 | std::process::id());
        let text = fs::read_to_string(workspace::root().join("docs/operations.md"))?;
        Ok(Self {
            text: (text.replace("127.0.0.1:", &format!("{host}:"))).replace("\\\n", ""),
            host,
            kemlane: absolute(kemlane)?,
            haproxy: absolute(haproxy)?,
            dir: TempDir::new()?,
        })
    }

    pub(super) fn address(&self, port: u16) -> SocketAddr {
        SocketAddrV4::new(self.host, port).into()
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// The `index`th `kemlane SUBCOMMAND` of the fleet's section, without its redirection.
    pub(super) fn command(&self, subcommand: &str, index: usize) -> Result<Command> {
        let (_, fleet) = (self.text.split_once("\n## A fleet\n")).context("no fleet's section")?;
        let lines = fleet.lines().filter_map(|it| it.strip_prefix("kemlane "));
        let line = lines.filter(|it| it.starts_with(subcommand)).nth(index);
        let line = line.with_context(|| format!("the page lacks a `kemlane {subcommand}`"))?;
        let words = line.split_whitespace();
        let mut command = Command::new(&self.kemlane);
        command.args(words.take_while(|word| !word.starts_with("2>")));
        command.current_dir(&self.dir);
        Ok(command)
    }

    /// Runs the configuration that has `section`, and waits until it listens on `port`.
    pub(super) fn start_haproxy(&self, section: &str, port: u16) -> Result<Process> {
        let blocks = self.text.split("```haproxy\n").skip(1);
        let mut blocks = blocks.filter_map(|rest| Some(rest.split_once("```")?.0));
        let block = blocks.find(|block| block.contains(section));
        let file = self.file(&format!("{port}.cfg"));
        fs::write(&file, block.context("the page lacks a configuration")?)?;
        let process = Process::start(Command::new(&self.haproxy).arg("-db").arg("-f").arg(file))?;

        // Connecting to find out would reach a copy, and show in its counts.
        let host = u32::from_ne_bytes(self.host.octets());
        let listening = format!("{host:08X}:{port:04X} 00000000:0000 0A");
        wait_for("HAProxy to listen", || match process.output()? {
            output if output.stderr.contains("[ALERT]") => bail!("{output}"),
            _ => Ok((fs::read_to_string("/proc/net/tcp")?.contains(&listening)).then_some(())),
        })?;
        Ok(process)
    }
}
