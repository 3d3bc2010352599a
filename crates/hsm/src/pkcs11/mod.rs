//! Long-term keys in a PKCS#11 token: one that decapsulates, or one that signs.

mod kem;
mod mechanism;
mod module;
mod refusals;
mod signer;
mod token;
mod uri;
mod worker;

use std::path::PathBuf;
use std::time::Duration;

use kemlane_suite::Kem;

pub use self::kem::TokenKey;
pub use self::signer::open_signing_key;
pub use self::uri::TokenUri;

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
    #[error(
        "the token's session is lost, and its last PIN was wrong, so ours is not tried; log in once \
         with the token's own tools"
    )]
    InDoubt,
    #[error("the token's PIN is locked")]
    Locked,
    #[error(
        "in a token, only ML-DSA, ECDSA, Ed25519 and RSA of 2048 to 8192 bits are supported for signing"
    )]
    CannotSign,
    #[error(
        "the token must hold exactly one public key with the private key's id; write it there with \
         the token's own tools"
    )]
    NoPublicKey,
    #[error("the only KEM that a token can hold is ML-KEM, and this is {0}")]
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
    #[error("{0} calls are waiting for the token already")]
    Backlog(usize),
    #[error("{0}")]
    Paused(String),
    #[error("the token gave something malformed ({0})")]
    Encoding(#[from] der::Error),
    #[error("cannot start the token's thread: {0}")]
    Thread(std::io::Error),
    #[error(transparent)]
    Suite(#[from] kemlane_suite::Error),
}

/// Not as a source, which would be printed a second time.
impl From<cryptoki::error::Error> for Fault {
    fn from(cause: cryptoki::error::Error) -> Self {
        Self::Token(cause)
    }
}
