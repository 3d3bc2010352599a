//! Keeping an outdated PIN from using up a token's tries, however often the process is restarted.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use argon2::{Argon2, Block};
use zeroize::Zeroizing;

use super::Fault;
use crate::Pin;
use crate::pin::Origin;

/// What a token says of its user's PIN. Not every token says anything.
pub(super) struct Standing {
    /// It tells the token from others.
    pub(super) name: String,
    /// CKF_USER_PIN_COUNT_LOW: the last PIN was wrong.
    pub(super) has_failed: bool,
    /// CKF_USER_PIN_FINAL_TRY.
    pub(super) is_last_try: bool,
}

/// The file that is to note a refusal.
struct Note {
    path: PathBuf,
    /// Processes that start together take turns, or each would spend a try.
    _turn: File,
}

/// Runs `log_in`, unless that may be one of a run of unattended failures.
pub(super) fn guard(
    token: Standing,
    pin: &Pin,
    log_in: impl FnOnce() -> Result<(), Fault>,
) -> Result<(), Fault> {
    static REFUSED: Mutex<Vec<(String, Pin)>> = Mutex::new(Vec::new());
    let refused = || REFUSED.lock().unwrap_or_else(PoisonError::into_inner);
    let is_this =
        |it: &(String, Pin)| it.0 == token.name && it.1.expose_secret() == pin.expose_secret();
    if refused().iter().any(is_this) {
        return Err(Fault::RefusedBefore);
    }
    let note = match &pin.origin {
        Origin::Typed => None,
        Origin::Stored(folder) => admit(&token, pin, folder.as_deref())?,
    };
    let result = log_in();
    if matches!(result, Err(Fault::WrongPin)) {
        refused().push((token.name, pin.clone()));
        if let Some(Note { path, .. }) = &note {
            create(path).map_err(|cause| Fault::NotNoted(path.clone(), cause))?;
        }
    }
    result
}

/// Whether a stored PIN may be sent. There is no note if none could be written.
fn admit(token: &Standing, pin: &Pin, folder: Option<&Path>) -> Result<Option<Note>, Fault> {
    let path = folder.and_then(|folder| Some(folder.join(note_name(token, pin)?)));
    let turn = folder.and_then(|folder| take_turn(folder).ok());
    if let Some(path) = path.as_ref().filter(|path| path.exists()) {
        return Err(Fault::Noted(path.clone()));
    }
    let note = path.zip(turn).map(|(path, _turn)| Note { path, _turn });
    match note {
        _ if token.is_last_try => Err(Fault::LastTry),
        // The failure may be that of our last start.
        None if token.has_failed => Err(Fault::HasFailed),
        note => Ok(note),
    }
}

/// Whoever sees the name can test guesses at a PIN that may be close to the right one. So the hash
/// is slow, and so short that one guess in 65,536 fits.
fn note_name(token: &Standing, pin: &Pin) -> Option<String> {
    let (argon2, mut hash) = (Argon2::default(), Zeroizing::new([0; 32]));
    let mut blocks = Zeroizing::new(vec![Block::new(); argon2.params().block_count()]);
    let (pin, salt) = (pin.expose_secret().as_bytes(), token.name.as_bytes());
    (argon2.hash_password_into_with_memory(pin, salt, &mut *hash, &mut blocks[..])).ok()?;
    Some(format!("refused-pin-{:02x}{:02x}", hash[0], hash[1]))
}

/// It fails unless files can be made in `folder`, and waits while another process logs in.
fn take_turn(folder: &Path) -> io::Result<File> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let turn = create(&folder.join("token-login.lock"))?;
    turn.lock()?;
    let trial = folder.join("token-login.trial");
    create(&trial)?;
    fs::remove_file(trial).map(|()| turn)
}

/// It stays empty, and so needs no block of a full disk.
fn create(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.append(true).create(true).open(path)?;
    file.sync_all().map(|()| file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_sends_a_wrong_pin_to_each_token_once() {
        let [old, new] = ["the old PIN", "the new PIN"].map(|it| Pin::new(it.into()).unwrap());
        let token = |name: &str| Standing {
            name: name.into(),
            has_failed: false,
            is_last_try: false,
        };
        let first = guard(token("a"), &old, || Err(Fault::WrongPin));
        assert!(matches!(first, Err(Fault::WrongPin)));
        let second = guard(token("a"), &old, || unreachable!());
        assert!(matches!(second, Err(Fault::RefusedBefore)));
        guard(token("a"), &new, || Ok(())).unwrap();
        guard(token("b"), &old, || Ok(())).unwrap();
    }

    #[test]
    fn only_a_typed_pin_spends_the_last_try() {
        let pin = Pin::new("the PIN".into()).unwrap();
        let token = || Standing {
            name: "nearly locked".into(),
            has_failed: true,
            is_last_try: true,
        };
        let stored = guard(token(), &pin, || unreachable!());
        assert!(matches!(stored, Err(Fault::LastTry)));
        guard(token(), &pin.typed(), || Ok(())).unwrap();
    }
}
