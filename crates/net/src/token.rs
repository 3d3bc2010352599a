//! A server's KEM key in a PKCS#11 token, named by a `pkcs11:` URI in place of its file.

use std::sync::Arc;

use kemlane_hsm::{Pin, TokenKey, TokenUri};
use kemlane_pki::{Certificate, IdentityFiles};

use crate::error::{Error, ErrorKind, Remedy};
use crate::identities::Key;

pub(crate) fn uri(files: &IdentityFiles) -> Result<Option<TokenUri>, Error> {
    (TokenUri::in_place_of(files.key_file()).transpose())
        .map_err(|it| Error::of(ErrorKind::Setup, it))
}

pub(crate) fn open(
    uri: &TokenUri,
    pin: Option<&Pin>,
    files: &IdentityFiles,
    leaf: &Certificate,
) -> Result<Key, Error> {
    let Some(kem) = leaf.kem() else {
        let why = format!(
            "its key is {}, and only an ML-KEM key can be in a token",
            leaf.key_algorithm()
        );
        return Err(Error::unfit(files.chain_file(), why).helped_by(Remedy::GiveKeyFile));
    };
    let pin = pin.ok_or_else(|| Error::usage("a key in a token needs the token's PIN"))?;
    Ok(Key::Token(Arc::new(
        TokenKey::open(uri, pin, kem, leaf.public_key())
            .map_err(|it| Error::of(ErrorKind::Device, it))?,
    )))
}
