//! The process that holds `exec`'s temporary configuration for as long as anybody needs it.
//!
//! A daemon outlives the command that started it, and reads the file again when it re-executes.
//! So the file stays until the command has ended, every process has closed a pipe that it
//! inherited, and none has the file's name in its environment. Neither sign is enough alone:
//! some programs close every descriptor, and others overwrite their environment with a title.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{self, ChildStdin, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify;
use rustix::process::{Pid, PidfdFlags, pidfd_open, setsid};
use rustix::stdio::{dup2_stderr, dup2_stdout};

use crate::CONF_VARIABLE;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::running::all_pids;

/// The shell ends at once, so the program has no child that it did not start. A signal for the
/// whole service must not stop the keeper before it has cleaned up.
const DETACH: &str = r#"trap '' HUP INT QUIT TERM; exec 3<&0; "$@" <&3 3<&- &"#;
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const SECOND_LOOK: Duration = Duration::from_millis(10);
const UNREAD: &str = "warning: the command never read the configuration, so Kemlane did not run; \
                      it may not use OpenSSL 3, be setuid, or clear its environment";

/// The launcher's end.
pub(crate) struct Keeper {
    pub(crate) file: PathBuf,
    pub(crate) lifeline: ChildStdin,
}

impl Keeper {
    pub(crate) fn start(keeper: &Command, config: &Config) -> Result<Self> {
        let start = || {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", DETACH, "sh"]).arg(keeper.get_program());
            shell.args(keeper.get_args());
            let mut shell = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            let mut lifeline = shell.stdin.take().expect("stdin is piped");
            let (pid, len) = (process::id(), config.text.len());
            writeln!(lifeline, "{pid} {} {len}", config.mode)?;
            lifeline.write_all(&config.text)?;
            let file = PathBuf::from(OsString::from_vec(shell.wait_with_output()?.stdout));
            fs::metadata(&file).map(|_| Self { file, lifeline })
        };
        start().map_err(|cause| {
            Error::new(
                format!("cannot keep a temporary configuration: {cause}"),
                "write one with `kemlane openssl config --out FILE`, and set OPENSSL_CONF",
            )
        })
    }

    /// Spares the user a warning about a command that never started.
    pub(crate) fn dismiss(&self) {
        let _ = File::open(&self.file);
    }
}

/// The keeper's whole life. It takes its orders on standard input, and answers with a path.
pub fn keep() -> io::Result<()> {
    let mut lifeline = io::stdin().lock();
    let (pid, mode, text) = read_orders(&mut lifeline).ok_or(io::ErrorKind::InvalidInput)?;
    let command = pidfd_open(pid, PidfdFlags::empty())?;
    setsid()?;

    // The program may drop its privileges before it reads the file.
    let folder = tempfile::Builder::new().prefix("kemlane-").tempdir()?;
    let file = folder.path().join("openssl.cnf");
    fs::write(&file, text)?;
    fs::set_permissions(&file, Permissions::from_mode(mode))?;
    fs::set_permissions(&folder, Permissions::from_mode(0o711))?;
    let opens = inotify::init(inotify::CreateFlags::CLOEXEC).and_then(|opens| {
        inotify::add_watch(&opens, &file, inotify::WatchFlags::OPEN).map(|_| opens)
    });

    let null = File::options().write(true).open("/dev/null")?;
    std::env::set_current_dir("/")?;
    io::stdout().write_all(file.as_os_str().as_bytes())?;
    io::stdout().flush()?;
    dup2_stdout(&null)?;

    is_ready(&command, None);
    let now = Some(&Timespec::default());
    if is_ready(&lifeline, now) && !is_named(&file) {
        if opens.is_ok_and(|opens| !is_ready(&opens, now)) {
            writeln!(io::stderr(), "{UNREAD}")?;
        }
        return Ok(());
    }
    // Whoever reads the command's errors must not wait for a daemon.
    dup2_stderr(&null)?;
    io::copy(&mut lifeline, &mut io::sink())?;
    while is_named(&file) {
        sleep(POLL_INTERVAL);
    }
    Ok(())
}

fn read_orders(input: &mut impl BufRead) -> Option<(Pid, u32, Vec<u8>)> {
    let mut line = String::new();
    input.read_line(&mut line).ok()?;
    let mut words = line.split_whitespace();
    let pid = Pid::from_raw(words.next()?.parse().ok().filter(|&pid| pid > 0)?)?;
    let (mode, len) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
    let mut text = Vec::new();
    input.take(len).read_to_end(&mut text).ok()?;
    Some((pid, mode, text))
}

fn is_ready(source: &impl AsFd, limit: Option<&Timespec>) -> bool {
    let mut sources = [PollFd::new(source, PollFlags::IN)];
    rustix::io::retry_on_intr(|| poll(&mut sources, limit)).is_ok_and(|ready| ready > 0)
}

/// Whether some process was started with `file` as its configuration.
fn is_named(file: &Path) -> bool {
    let setting = [CONF_VARIABLE.as_bytes(), b"=", file.as_os_str().as_bytes()].concat();
    let look = || {
        let mut environments = all_pids().flat_map(|pid| fs::read(format!("/proc/{pid}/environ")));
        environments.any(|all| all.split(|&byte| byte == 0).any(|one| one == setting))
    };
    // One look can miss a process that is in the middle of `fork` or `execve`.
    look() || {
        sleep(SECOND_LOOK);
        look()
    }
}
