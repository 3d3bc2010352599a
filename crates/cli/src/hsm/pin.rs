//! Where a PIN comes from: a file, the environment or a prompt. Other users could read an argument.

use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use kemlane_hsm::Pin;
use kemlane_pki::default_state_dir;

use crate::args::UsageError;
use crate::terminal::warn;

#[derive(clap::Args)]
pub(crate) struct PinArgs {
    /// A file that holds the HSM's or the token's PIN [default: KEMLANE_PIN, or else a prompt]
    #[arg(long, value_name = "FILE")]
    pin_file: Option<PathBuf>,
}

impl PinArgs {
    /// The PIN that a device has.
    pub(crate) fn read(&self) -> anyhow::Result<Pin> {
        self.source().read(|| prompt("PIN: "))
    }

    /// The PIN that a token has. A refusal of it is noted in `state_dir`, or else in the user's.
    pub(crate) fn read_for_token(&self, state_dir: Option<&Path>) -> anyhow::Result<Pin> {
        let pin = self.read()?;
        Ok(
            match state_dir.map(PathBuf::from).or_else(default_state_dir) {
                Some(folder) => pin.noting_refusals_in(folder),
                None => pin,
            },
        )
    }

    /// The PIN that a device is to get. A prompt asks twice.
    pub(crate) fn read_new(&self) -> anyhow::Result<Pin> {
        self.source().read(prompt_twice)
    }

    fn source(&self) -> Source<'_> {
        Source {
            file: self.pin_file.as_deref(),
            flag: "--pin-file",
            variable: "KEMLANE_PIN",
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct NewPinArgs {
    /// A file that holds the new PIN [default: KEMLANE_NEW_PIN, or else a prompt]
    #[arg(long, value_name = "FILE")]
    new_pin_file: Option<PathBuf>,
}

impl NewPinArgs {
    pub(crate) fn read(&self) -> anyhow::Result<Pin> {
        let source = Source {
            file: self.new_pin_file.as_deref(),
            flag: "--new-pin-file",
            variable: "KEMLANE_NEW_PIN",
        };
        source.read(prompt_twice)
    }
}

struct Source<'a> {
    file: Option<&'a Path>,
    flag: &'static str,
    variable: &'static str,
}

impl Source<'_> {
    fn read(&self, ask: fn() -> anyhow::Result<Pin>) -> anyhow::Result<Pin> {
        let Self { flag, variable, .. } = self;
        if let Some(path) = self.file {
            let source = format!("{flag} {}", path.display());
            let pin = Pin::read(path).with_context(|| source.clone())?;
            if pin.expose_secret().trim() != pin.expose_secret() {
                warn(&format!(
                    "{source}: the PIN begins or ends with a space, which counts as part of it"
                ));
            }
            return Ok(pin);
        }
        if let Some(value) = env::var_os(variable).filter(|value| !value.is_empty()) {
            let text = value.into_string().ok();
            let text = text.with_context(|| format!("{variable} is not UTF-8"))?;
            return Pin::new(text).context(*variable);
        }
        ensure!(
            io::stdin().is_terminal(),
            UsageError(format!(
                "a PIN is needed, and there is no terminal to ask on: give {flag} or set {variable}"
            ))
        );
        ask()
    }
}

fn prompt(question: &str) -> anyhow::Result<Pin> {
    let typed = rpassword::prompt_password(question).context("cannot read the PIN")?;
    Ok(Pin::new(typed)?.typed())
}

fn prompt_twice() -> anyhow::Result<Pin> {
    let (pin, again) = (prompt("New PIN: ")?, prompt("The same again: ")?);
    let is_same = pin.expose_secret() == again.expose_secret();
    ensure!(is_same, "the two PINs differ; nothing was changed");
    Ok(pin)
}
