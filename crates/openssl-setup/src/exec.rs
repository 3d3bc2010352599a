//! Becoming another program, with Kemlane turned on.

use std::env;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use rustix::io::{FdFlags, fcntl_setfd};

use crate::config::{Config, Options};
use crate::doctor::examine;
use crate::error::{Error, Result};
use crate::keeper::Keeper;
use crate::openssl::Openssl;
use crate::{CONF_VARIABLE, TRACE_VARIABLE};

/// A temporary configuration that has passed a handshake in each role.
pub struct Launch {
    config: Config,
    keeper: Keeper,
}

impl Launch {
    /// `keeper` is a command that calls [`keep`](crate::keep).
    ///
    /// The program, or one that it starts, may link any OpenSSL. So the list of groups is
    /// always written out, in the syntax that every version reads.
    pub fn prepare(openssl: &Openssl, options: &Options, keeper: &Command) -> Result<Self> {
        let config = Config::build(openssl, options, true)?;
        check_trace_file()?;
        let folder = tempfile::tempdir().map_err(Error::scratch)?;
        let trial = folder.path().join("openssl.cnf");
        config.save(&trial, false)?;
        if let Some(fault) = examine(openssl, &trial)?.fault {
            return Err(fault);
        }
        let keeper = Keeper::start(keeper, &config)?;
        Ok(Self { config, keeper })
    }

    /// What the user should know about the configuration.
    pub fn warnings(&self) -> &[String] {
        self.config.warnings()
    }

    /// Replaces this process, so signals and the exit status need no go-between.
    pub fn exec(self, program: &mut Command) -> Error {
        let inherited = fcntl_setfd(&self.keeper.lifeline, FdFlags::empty());
        let cause = match inherited {
            Ok(()) => program.env(CONF_VARIABLE, &self.keeper.file).exec(),
            Err(cause) => cause.into(),
        };
        self.keeper.dismiss();
        Error::new(
            format!("cannot run {}: {cause}", program.get_program().display()),
            "check the command after `--`",
        )
    }
}

/// The provider does not load without its trace file, and OpenSSL would not say so.
fn check_trace_file() -> Result<()> {
    let named = env::var_os(TRACE_VARIABLE).filter(|path| !path.is_empty());
    let Some(path) = named.map(PathBuf::from) else {
        return Ok(());
    };
    // Opening a pipe that is there would wait for its reader, and closing it would end that.
    if path
        .metadata()
        .is_ok_and(|found| !found.is_file() && !found.is_dir())
    {
        return Ok(());
    }
    let opened = File::options().append(true).create(true).open(&path);
    opened.map(drop).map_err(|cause| {
        Error::new(
            format!("{} cannot be written: {cause}", path.display()),
            format!("correct or unset {TRACE_VARIABLE}"),
        )
    })
}
