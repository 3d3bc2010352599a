//! The flags for a PIN.

use std::path::{Path, PathBuf};

use kemlane_hsm::Pin;
use kemlane_pki::default_state_dir;

use crate::secret::{Secret, Source};

#[derive(clap::Args)]
pub(crate) struct PinArgs {
    /// A file that holds the HSM's or the token's PIN [default: KEMLANE_PIN, or else a prompt]
    #[arg(long, value_name = "FILE", global = true)]
    pin_file: Option<PathBuf>,
}

impl PinArgs {
    /// The PIN that a device has.
    pub(crate) fn read(&self) -> anyhow::Result<Pin> {
        self.source().read()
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

    /// The same, for a command that has no `--state-dir`.
    pub(crate) fn read_for_token_by_default(&self) -> anyhow::Result<Pin> {
        let state_dir = std::env::var_os("KEMLANE_STATE_DIR").filter(|it| !it.is_empty());
        self.read_for_token(state_dir.as_deref().map(Path::new))
    }

    /// The PIN that a device is to get. A prompt asks twice.
    pub(crate) fn read_new(&self) -> anyhow::Result<Pin> {
        self.source().read_new()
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
        source.read_new()
    }
}

impl Secret for Pin {
    const NOUN: &str = "PIN";

    fn stored(text: String) -> anyhow::Result<Self> {
        Ok(Self::new(text)?)
    }

    fn typed(text: String) -> anyhow::Result<Self> {
        Ok(Self::new(text)?.typed())
    }

    fn text(&self) -> &str {
        self.expose_secret()
    }
}
