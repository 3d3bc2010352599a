//! Writing a key again: under another passphrase, under none, or with its chain as PKCS#12.

use std::path::Path;

use zeroize::Zeroizing;

use crate::encrypted::{key_file, pkcs12};
use crate::error::{Error, Problem};
use crate::private_key::{self, PrivateHalf};
use crate::{Chain, Contents, IdentityFiles, Passphrase, xmss_file};

/// A key that has been read and checked.
pub struct Export {
    key: Contents,
    pkcs8: Zeroizing<Vec<u8>>,
    chain: Option<Chain>,
}

impl Export {
    /// Reads a key, and the chain that it must belong to if one is named.
    pub fn read(key_file: &Path, chain_file: Option<&Path>) -> Result<Self, Error> {
        if xmss_file::is_one(key_file) {
            return Err(Problem::StatefulCopy.at(key_file));
        }
        let key = Contents::read(key_file)?.unpacked()?;
        let document = private_key::document(&key)?;
        let half = PrivateHalf::parse(&document).map_err(|problem| problem.at(key_file))?;
        let read_chain = |file: &Path| {
            let chain = match file == key_file {
                true => Chain::parse(&key)?,
                false => Chain::read(file)?,
            };
            IdentityFiles::new(file, key_file).lead(chain, &half.public())
        };
        let chain = chain_file.map(read_chain).transpose()?;
        let pkcs8 = match half {
            PrivateHalf::Kem(_) => document.der,
            PrivateHalf::Signer(key) => key.pkcs8().expose_secret().to_vec().into(),
        };
        Ok(Self { key, pkcs8, chain })
    }

    /// PKCS#12 if there is a chain, and else PKCS#8 in PEM.
    ///
    /// PKCS#12 without a passphrase is written under the empty one, as its readers expect.
    pub fn file(&self, passphrase: Option<&Passphrase>) -> Result<Zeroizing<Vec<u8>>, Error> {
        let file = match &self.chain {
            Some(chain) => {
                let ders = Vec::from_iter(chain.links().map(|it| &it.certificate().der()[..]));
                let empty = Passphrase::default();
                pkcs12::pack(&self.pkcs8, &ders, passphrase.unwrap_or(&empty))
            }
            None => key_file(&self.pkcs8, passphrase).map(|pem| pem.as_bytes().into()),
        };
        file.map(Zeroizing::new)
            .map_err(|problem| problem.at(self.key.path()))
    }
}
