//! Whoever runs the process, and can open what its files cannot open by themselves.

use std::path::Path;
use std::sync::OnceLock;

use kemlane_suite::SigningKey;

use crate::Passphrase;

static OPERATOR: OnceLock<&'static dyn Operator> = OnceLock::new();

/// A process has one command line and one terminal, and so one of these for all that it reads.
/// A library's caller has none, and gives each file its passphrase.
pub trait Operator: Sync {
    /// Those that can be had without asking or waiting.
    fn passphrases(&self) -> Vec<Passphrase> {
        Vec::new()
    }

    /// Asks a person for the passphrase of a file, if there is one to ask.
    fn ask(&self, _file: &Path, _was_wrong: bool) -> Option<Passphrase> {
        None
    }

    /// How to give a passphrase.
    fn advice(&self) -> &'static str {
        "give it with `with_passphrase`"
    }

    /// The key in a token, if `name` is not a file's. An error does not repeat the name, which may
    /// hold a PIN.
    fn token_key(&self, _name: &Path) -> Option<Result<SigningKey, String>> {
        None
    }
}

struct Nobody;

impl Operator for Nobody {}

/// Only the first call counts.
pub fn set_operator(operator: &'static dyn Operator) {
    OPERATOR.get_or_init(|| operator);
}

pub(crate) fn get() -> &'static dyn Operator {
    OPERATOR.get().copied().unwrap_or(&Nobody)
}
