//! `kemlane openssl`.

use std::io::{self, Write};
use std::path::PathBuf;

use kemlane_openssl_setup::{Config, GroupName, Openssl, Options};

use crate::terminal;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print OpenSSL's configuration, with Kemlane's provider turned on
    Config {
        #[command(flatten)]
        setup: Setup,
        /// Write this file atomically instead of printing. It may be the base
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Replace an output file that is not the base
        #[arg(long, requires = "out")]
        force: bool,
    },
}

#[derive(clap::Args)]
pub(crate) struct Setup {
    /// The command of the OpenSSL to configure
    #[arg(long, value_name = "PROGRAM", default_value = "openssl")]
    openssl: PathBuf,
    /// The configuration to add to [default: OPENSSL_CONF, or the system's]
    #[arg(long, value_name = "FILE")]
    base: Option<PathBuf>,
    /// libkemlane_openssl.so [default: beside this program, or in ../lib/kemlane]
    #[arg(long, value_name = "FILE")]
    module: Option<PathBuf>,
    /// Key exchange groups, most preferred first [default: the hybrid, and those offered now]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    groups: Vec<GroupName>,
}

impl Setup {
    fn resolve(self) -> anyhow::Result<(Openssl, Options)> {
        let options = Options {
            base: self.base,
            module: self.module,
            groups: self.groups,
        };
        Ok((Openssl::find(&self.openssl)?, options))
    }
}

pub(crate) fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Config { setup, out, force } => {
            let (openssl, options) = setup.resolve()?;
            let config = Config::new(&openssl, &options)?;
            match out {
                Some(path) => config.save(&path, force)?,
                None => terminal::print_bytes(config.for_stdout()?)?,
            }
            config.warnings().iter().for_each(|text| warn(text));
            Ok(())
        }
    }
}

fn warn(text: &str) {
    writeln!(io::stderr(), "warning: {}", terminal::escape(text)).ok();
}
