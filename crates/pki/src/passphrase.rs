//! Passphrases, and finding the one that opens a file.

use std::fmt;
use std::path::Path;

use zeroize::Zeroizing;

use crate::error::Problem;
use crate::operator;

/// How often a person is asked for one file's passphrase.
const MAX_QUESTIONS: usize = 3;

/// What opens an encrypted key or a PKCS#12 file. It is wiped when dropped and never printed.
#[derive(Clone, Default)]
pub struct Passphrase(Zeroizing<String>);

impl Passphrase {
    /// Takes the text as it is.
    pub fn new(text: String) -> Self {
        Self(Zeroizing::new(text))
    }

    /// The text.
    pub fn expose_secret(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Passphrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Passphrase").finish_non_exhaustive()
    }
}

/// Calls `open` until it finds a passphrase not wrong: the one `given`, those that the operator
/// knows, the empty one, and then those that the operator asks for.
pub(crate) fn unlock<T>(
    file: &Path,
    given: Option<&Passphrase>,
    open: impl Fn(&Passphrase) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let operator = operator::get();
    let known = given.cloned().into_iter().chain(operator.passphrases());
    let asked = (0..MAX_QUESTIONS).map_while(|before| operator.ask(file, before > 0));
    let mut has_any = false;
    for passphrase in known.chain([Passphrase::default()]).chain(asked) {
        match open(&passphrase) {
            Err(Problem::WrongPassphrase) => has_any |= !passphrase.0.is_empty(),
            result => return result,
        }
    }
    Err(match has_any {
        true => Problem::WrongPassphrase,
        false => Problem::NoPassphrase(operator.advice()),
    })
}
