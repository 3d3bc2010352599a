//! A server's key in a PKCS#11 token, named by a `pkcs11:` URI in place of its file.

use std::sync::Arc;

use kemlane_hsm::{Pin, TokenKey, TokenUri, open_signing_key};
use kemlane_pki::{Chain, Identity, IdentityFiles};

use crate::error::{Error, ErrorKind};
use crate::identities::Key;
use crate::slow_signer;
use crate::turns::Turns;

pub(crate) fn uri(files: &IdentityFiles) -> Result<Option<TokenUri>, Error> {
    (TokenUri::in_place_of(files.key_file()).transpose())
        .map_err(|it| Error::of(ErrorKind::Setup, it))
}

pub(crate) fn open(
    uri: &TokenUri,
    pin: Option<&Pin>,
    files: &IdentityFiles,
    chain: &Chain,
    turns: Arc<Turns>,
) -> Result<Key, Error> {
    let leaf = chain.leaf().certificate();
    let pin = pin.ok_or_else(|| Error::usage("a key in a token needs the token's PIN"))?;
    let failed = |it| Error::of(ErrorKind::Device, it);
    if let Some(kem) = leaf.kem() {
        let key = TokenKey::open(uri, pin, kem, leaf.public_key()).map_err(failed)?;
        return Ok(Key::Token(Arc::new(key), None));
    }
    if leaf.signer().is_none() {
        let why = format!(
            "its key is {}, which is not supported",
            leaf.key_algorithm()
        );
        return Err(Error::unfit(files.chain_file(), why));
    }
    let key = open_signing_key(uri, pin, Some(&leaf.spki())).map_err(failed)?;
    let identity = Identity::signing(chain.clone(), key);
    let certified = identity.for_rustls.map(kemlane_rustls::certified_key);
    let key = slow_signer::off_thread(identity.key, turns);
    Ok(Key::Token(key, certified.map(Arc::new)))
}
