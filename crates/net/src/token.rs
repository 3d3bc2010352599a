//! A server's KEM key in a PKCS#11 token, named by a `pkcs11:` URI in place of its file.

use std::sync::Arc;

use kemlane_hsm::{Pin, TokenKey, TokenUri};
use kemlane_pki::{Certificate, IdentityFiles};

use crate::error::Cause;
use crate::identities::Key;

pub(crate) fn uri(files: &IdentityFiles) -> Result<Option<TokenUri>, Cause> {
    Ok(TokenUri::in_place_of(files.key_file()).transpose()?)
}

pub(crate) fn open(
    uri: &TokenUri,
    pin: Option<&Pin>,
    files: &IdentityFiles,
    leaf: &Certificate,
) -> Result<Key, Cause> {
    let Some(kem) = leaf.kem() else {
        let why = format!(
            "its key is {}, and only an ML-KEM key can be in a token; give the key's file with --key",
            leaf.key_algorithm()
        );
        return Err(Cause::Unfit(files.chain_file().into(), why));
    };
    let pin = pin.ok_or_else(|| Cause::Usage("a key in a token needs the token's PIN".into()))?;
    Ok(Key::Token(Arc::new(TokenKey::open(
        uri,
        pin,
        kem,
        leaf.public_key(),
    )?)))
}

/// For a client, and for a server with an HSM.
pub(crate) fn refuse(files: &[IdentityFiles]) -> Result<(), Cause> {
    let why = "a pkcs11: URI can name only the key of a server without --hsm; give a key's file";
    let is_named = |files: &IdentityFiles| TokenUri::in_place_of(files.key_file()).is_some();
    match files.iter().any(is_named) {
        true => Err(Cause::Usage(why.into())),
        false => Ok(()),
    }
}
