//! Deciding which of the trusted peers are admitted.

use std::fmt;
use std::sync::Arc;

use kemlane_crypto::{Alert, Rejection};
use kemlane_pki::{Chain, Name};

type Callback = dyn Fn(&Chain) -> Result<(), String> + Send + Sync;

/// A program's last word on a peer whose chain is trusted.
#[derive(Clone)]
pub struct Authorizer(Arc<Callback>);

impl Authorizer {
    /// `admit` runs within the handshake, on every protocol and both engines, so it must not block.
    /// Its error ends the handshake with `access_denied`, and is not told to the peer.
    ///
    /// The chain is as the peer sent it: only its leaf is vouched for. The peer has yet to prove that
    /// it holds the leaf's key. It is asked again before a session is resumed, and its error then
    /// leads to a full handshake.
    pub fn new(admit: impl Fn(&Chain) -> Result<(), String> + Send + Sync + 'static) -> Self {
        Self(Arc::new(admit))
    }
}

impl fmt::Debug for Authorizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Authorizer").finish_non_exhaustive()
    }
}

/// Admits a certificate that bears an allowed name, or any if no names are listed; and then only
/// if the authorizer agrees.
#[derive(Clone, Debug, Default)]
pub(crate) struct Gate {
    pub(crate) allowed: Vec<Name>,
    pub(crate) authorizer: Option<Authorizer>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Denied {
    #[error("none of its names is allowed ({0})")]
    Name(String),
    #[error("{0}")]
    Callback(String),
}

impl Gate {
    /// `chain` has been verified, and so is not empty.
    pub(crate) fn admit(&self, chain: &[Vec<u8>]) -> Result<(), Rejection> {
        if self.allowed.is_empty() && self.authorizer.is_none() {
            return Ok(());
        }
        let chain = Chain::from_peer(&chain[0], &chain[1..])?;
        self.judge(&chain)
            .map_err(|denied| Rejection::new(Alert::ACCESS_DENIED, denied))
    }

    fn judge(&self, chain: &Chain) -> Result<(), Denied> {
        let leaf = chain.leaf().certificate();
        let is_allowed = |name| self.allowed.contains(name);
        if !self.allowed.is_empty() && !leaf.names().iter().any(is_allowed) {
            return Err(Denied::Name(leaf.name_list()));
        }
        let authorizer = self.authorizer.as_ref();
        authorizer.map_or(Ok(()), |it| it.0(chain).map_err(Denied::Callback))
    }
}
