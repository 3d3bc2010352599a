//! Where a PIN or a passphrase comes from: a file, the environment or a prompt. Other users could
//! read an argument.

use std::env;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, ensure};
use kemlane_hsm::read_secret_line;

use crate::args::UsageError;
use crate::terminal::warn;

pub(crate) trait Secret: Sized {
    const NOUN: &str;

    fn stored(text: String) -> anyhow::Result<Self>;

    fn typed(text: String) -> anyhow::Result<Self> {
        Self::stored(text)
    }

    fn text(&self) -> &str;
}

pub(crate) struct Source<'a> {
    pub(crate) file: Option<&'a Path>,
    pub(crate) flag: &'static str,
    pub(crate) variable: &'static str,
}

impl Source<'_> {
    /// One that is in use.
    pub(crate) fn read<S: Secret>(&self) -> anyhow::Result<S> {
        self.stored_or(|| prompt(&format!("{}: ", S::NOUN)))
    }

    /// One that is to be set. A prompt asks twice.
    pub(crate) fn read_new<S: Secret>(&self) -> anyhow::Result<S> {
        self.stored_or(|| {
            let noun = S::NOUN;
            let first: S = prompt(&format!("New {noun}: "))?;
            let is_same = prompt::<S>("The same again: ")?.text() == first.text();
            ensure!(is_same, "the two {noun}s differ; nothing was changed");
            Ok(first)
        })
    }

    /// The file's, or else the variable's.
    pub(crate) fn stored<S: Secret>(&self) -> anyhow::Result<Option<S>> {
        let Self { flag, variable, .. } = self;
        if let Some(path) = self.file {
            let source = format!("{flag} {}", path.display());
            let secret: S = from_file(path).with_context(|| source.clone())?;
            if secret.text().trim() != secret.text() {
                warn(&format!(
                    "{source}: the {} begins or ends with a space, which counts as part of it",
                    S::NOUN
                ));
            }
            return Ok(Some(secret));
        }
        let Some(value) = env::var_os(variable).filter(|value| !value.is_empty()) else {
            return Ok(None);
        };
        let text = value.into_string().ok();
        let text = text.with_context(|| format!("{variable} is not UTF-8"))?;
        S::stored(text).context(*variable).map(Some)
    }

    fn stored_or<S: Secret>(&self, ask: impl FnOnce() -> anyhow::Result<S>) -> anyhow::Result<S> {
        let (Self { flag, variable, .. }, noun) = (self, S::NOUN);
        if let Some(secret) = self.stored()? {
            return Ok(secret);
        }
        ensure!(
            has_terminal(),
            UsageError(format!(
                "a {noun} is needed, and there is no terminal to ask on: give {flag} or set {variable}"
            ))
        );
        ask()
    }
}

pub(crate) fn from_file<S: Secret>(path: &Path) -> anyhow::Result<S> {
    let why = || format!("it must hold the {} alone, on one line of text", S::NOUN);
    S::stored(read_secret_line(path)?.with_context(why)?.as_str().into())
}

pub(crate) fn has_terminal() -> bool {
    io::stdin().is_terminal()
}

pub(crate) fn prompt<S: Secret>(question: &str) -> anyhow::Result<S> {
    let typed = rpassword::prompt_password(question);
    S::typed(typed.with_context(|| format!("cannot read the {}", S::NOUN))?)
}
