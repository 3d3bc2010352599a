//! Making chains. One key of each algorithm serves in each role, so that a slow key is made once.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::SystemTime;

use kemlane_pki::Name;
use kemlane_pki::ca::{Issued, Issuer, KeyAlgorithm, NewKey, Purpose, Subject, Template};
use kemlane_tls::crypto::Side;
use zeroize::Zeroizing;

use super::{HOST, Recipe};
use crate::{Error, Progress, Step};

/// Its CAs' keys are in memory alone. Each key and certificate is found by its [`name`].
#[derive(Default)]
pub(super) struct Mint {
    keys: HashMap<String, NewKey>,
    cas: HashMap<String, Issued>,
}

impl Mint {
    /// The leaf, the intermediate, the root and the leaf's key, as PEM.
    pub(super) fn bundle(
        &mut self,
        recipe: Recipe,
        now: SystemTime,
        progress: Progress<'_>,
    ) -> Result<Zeroizing<Vec<u8>>, Error> {
        let ca = |name, path_len| {
            Template::new(
                Subject::new(Some(name), &[])?,
                Purpose::Ca { path_len },
                now,
            )
        };
        let root_key = self.key("root", recipe.root, progress)?.signer()?;
        let root = self.ca(name("root", &[recipe.root]), || {
            Ok(Issuer::self_signed(&root_key, &ca("lab root", None)?)?)
        })?;

        let issuer_key = self
            .key("intermediate", recipe.issuer, progress)?
            .signer()?;
        let issuer = self.ca(name("intermediate", &[recipe.issuer, recipe.root]), || {
            let template = ca("lab intermediate", Some(0))?;
            Ok(Issuer::new(root.clone(), root_key).issue(issuer_key.public_key(), &template)?)
        })?;

        let (holder, purpose) = match recipe.side {
            Side::Server => (HOST, Purpose::Server),
            Side::Client => ("client", Purpose::Client),
        };
        let key = self.key(holder, recipe.leaf, progress)?;
        let names: [Name; 1] = [holder.parse().expect("it is a DNS name")];
        let template = Template::new(Subject::new(None, &names)?, purpose, now)?;
        let leaf = Issuer::new(issuer, issuer_key).issue(key.public_key(), &template)?;
        let parts = [
            leaf.pem().as_bytes(),
            root.pem().as_bytes(),
            &key.file(None)?,
        ];
        Ok(parts.concat().into())
    }

    fn key(
        &mut self,
        role: &str,
        algorithm: KeyAlgorithm,
        progress: Progress<'_>,
    ) -> Result<&NewKey, Error> {
        let tell = |done, total| progress(Step::Key(algorithm, done, total));
        Ok(match self.keys.entry(name(role, &[algorithm])) {
            Entry::Occupied(made) => made.into_mut(),
            Entry::Vacant(place) => place.insert(NewKey::generate(algorithm, &tell)?),
        })
    }

    fn ca(
        &mut self,
        name: String,
        issue: impl FnOnce() -> Result<Issued, Error>,
    ) -> Result<Issued, Error> {
        Ok(match self.cas.entry(name) {
            Entry::Occupied(made) => made.get().clone(),
            Entry::Vacant(place) => place.insert(issue()?).clone(),
        })
    }
}

/// It can be a file's name.
pub(super) fn name(role: &str, algorithms: &[KeyAlgorithm]) -> String {
    let parts = algorithms
        .iter()
        .map(|it| format!("+{it}").replace('/', "-"));
    format!("{role}{}", parts.collect::<String>())
}
