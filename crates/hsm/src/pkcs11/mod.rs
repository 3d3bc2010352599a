//! A KEMTLS server's long-term ML-KEM key, in a PKCS#11 3.2 token.
//!
//! The token decapsulates and hands each secret back, so it protects that key and nothing else.

mod refusals;
mod token;
mod uri;

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use kemlane_crypto::{self as crypto, Pending, PrivateKey, SharedSecret};
use kemlane_suite::Kem;
use tokio::sync::{mpsc, oneshot};

use self::token::Token;
pub use self::uri::TokenUri;
use crate::Pin;

/// For a decapsulation, its wait for the others included. It is below a server's limit on a
/// handshake, so that the log blames the token and not the client.
const TIMEOUT: Duration = Duration::from_secs(8);
/// For loading the module, logging in, and a trial decapsulation.
const OPEN_TIMEOUT: Duration = Duration::from_secs(20);
const QUEUE_LEN: usize = 64;

/// Why a token or its key cannot be used.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct TokenError(#[from] Fault);

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("the pkcs11: URI {0}")]
    Uri(String),
    #[error("cannot load the PKCS#11 module {}: {}", .0.display(), .1)]
    Module(PathBuf, cryptoki::error::Error),
    #[error("the PKCS#11 module {} has no C_DecapsulateKey; it must be for version 3.2", .0.display())]
    TooOld(PathBuf),
    #[error("{count} {what} match the pkcs11: URI, and exactly one must; name it with {by}")]
    NotOne {
        count: usize,
        what: &'static str,
        by: &'static str,
    },
    #[error("the token refuses the PIN")]
    WrongPin,
    #[error(
        "the token has refused this PIN before, so it is not tried again; restart with another"
    )]
    RefusedBefore,
    #[error(
        "the token has refused this PIN before, so it is not tried again; give the right one, or \
         delete {} if this one has become right", .0.display()
    )]
    Noted(PathBuf),
    #[error("the token refuses the PIN, and that cannot be noted in {}: {}", .0.display(), .1)]
    NotNoted(PathBuf, std::io::Error),
    #[error(
        "one more wrong PIN would lock the token, so a stored one is not tried; log in once at a \
         prompt, or with the token's own tools"
    )]
    LastTry,
    #[error(
        "the token's last PIN was wrong, and with no state folder to write in, it may have been \
         this one; give one, or log in once at a prompt or with the token's own tools"
    )]
    HasFailed,
    #[error("the token's PIN is locked")]
    Locked,
    #[error("a token makes and holds only ML-KEM keys, and this is {0}")]
    NotMlKem(&'static Kem),
    #[error("the token already has a key of that name; choose another object= and id=")]
    Exists,
    #[error("the token's key is not that of the certificate")]
    Mismatch,
    #[error("the token does not give out the {0}")]
    Withheld(&'static str),
    #[error("the token failed: {0}")]
    Token(cryptoki::error::Error),
    #[error("the token gave no answer within {0:?}")]
    Silent(Duration),
    #[error("cannot start the token's thread: {0}")]
    Thread(std::io::Error),
    #[error(transparent)]
    Kem(#[from] kemlane_suite::Error),
}

/// Not as a source, which would be printed a second time.
impl From<cryptoki::error::Error> for Fault {
    fn from(cause: cryptoki::error::Error) -> Self {
        Self::Token(cause)
    }
}

type Request = (Vec<u8>, oneshot::Sender<Result<SharedSecret, Fault>>);

/// A private key in a token. Its calls run in turn, on a thread that ends when it is dropped.
pub struct TokenKey {
    requests: mpsc::Sender<Request>,
    ciphertext_len: usize,
}

impl TokenKey {
    /// Logs in, finds the key, and checks that it belongs to `public_key`. It blocks meanwhile,
    /// for at most 20 s. This process never sends a token a PIN that it has refused, and with
    /// [`Pin::noting_refusals_in`] nor does a later one.
    pub fn open(
        uri: &TokenUri,
        pin: &Pin,
        kem: &'static Kem,
        public_key: &[u8],
    ) -> Result<Self, TokenError> {
        let (ciphertext, sent) = kem.encapsulate(public_key).map_err(Fault::Kem)?;
        let (uri, pin) = (uri.clone(), pin.clone());
        let key = within(OPEN_TIMEOUT, move || {
            let mut key = Token::log_in(&uri, &pin, false)?.into_key(&uri, kem)?;
            key.check(&ciphertext, sent.expose_secret()).map(|()| key)
        })?;

        let (requests, mut queue) = mpsc::channel::<Request>(QUEUE_LEN);
        spawn(move || {
            while let Some((ciphertext, reply)) = queue.blocking_recv() {
                if !reply.is_closed() {
                    reply.send(key.decapsulate(&ciphertext)).ok();
                }
            }
        })?;
        let ciphertext_len = kem.ciphertext_len();
        Ok(Self {
            requests,
            ciphertext_len,
        })
    }

    /// Has the token make a key that cannot be read, under the URI's `object` and `id`. Returns the
    /// public half.
    pub fn generate(uri: &TokenUri, pin: &Pin, kem: &'static Kem) -> Result<Vec<u8>, TokenError> {
        let (named, pin) = (uri.clone(), pin.clone());
        let token = within(OPEN_TIMEOUT, move || Token::log_in(&named, &pin, true))?;
        Ok(token.generate(uri, kem)?)
    }
}

impl PrivateKey for TokenKey {
    fn decapsulate<'a>(&'a self, ciphertext: &'a [u8]) -> Pending<'a, SharedSecret> {
        Box::pin(async move {
            if ciphertext.len() != self.ciphertext_len {
                return Err(crypto::Error::InvalidInput);
            }
            let (reply, answer) = oneshot::channel();
            let asking = async {
                self.requests.send((ciphertext.into(), reply)).await.ok()?;
                answer.await.ok()
            };
            let answer = tokio::time::timeout(TIMEOUT, asking).await.ok().flatten();
            answer
                .unwrap_or(Err(Fault::Silent(TIMEOUT)))
                .map_err(crypto::Error::other)
        })
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> Result<(), Fault> {
    let thread = thread::Builder::new().name("pkcs11".into());
    thread.spawn(work).map(drop).map_err(Fault::Thread)
}

/// A module's call cannot be interrupted, so one that hangs is left behind on its thread.
fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> Result<T, Fault> + Send + 'static,
) -> Result<T, Fault> {
    let (sender, result) = std::sync::mpsc::channel();
    spawn(move || _ = sender.send(work()))?;
    result.recv_timeout(limit).or(Err(Fault::Silent(limit)))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_hangs_is_given_up() {
        let (_open, never) = std::sync::mpsc::channel::<()>();
        let hung = within(Duration::from_millis(20), move || Ok(never.recv()));
        assert!(matches!(hung, Err(Fault::Silent(_))));
        assert_eq!(within(OPEN_TIMEOUT, || Ok(7)).unwrap(), 7);
    }
}
