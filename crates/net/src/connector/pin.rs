//! The verifier of a pinned server.

use std::sync::Arc;

use kemlane_crypto::{PeerKey, Presented, Rejection, Scheme, Verifier};
use kemlane_pki::PinnedCertificate;

use crate::authorize::Gate;
use crate::trust::Trust;

pub(super) struct Pinned {
    pub(super) certificate: Arc<PinnedCertificate>,
    /// The roots and CRLs that the pin must satisfy too, if there are CRLs.
    pub(super) revocation: Option<Arc<Trust>>,
    pub(super) gate: Gate,
}

impl Verifier for Pinned {
    fn schemes(&self) -> &[Scheme] {
        self.certificate.schemes()
    }

    fn verify_chain(&self, peer: &Presented<'_>) -> Result<PeerKey, Rejection> {
        let key = self.certificate.verify_chain(peer)?;
        if let Some(trust) = &self.revocation {
            // A server sends no chain to a client that has its certificate, so the file's is used.
            trust.check_pin(self.certificate.chain(), peer.now)?;
        }
        self.gate.admit(peer.chain)?;
        Ok(key)
    }

    fn verify_signature(
        &self,
        key: &PeerKey,
        scheme: Scheme,
        content: &[u8],
        signature: &[u8],
    ) -> bool {
        (self.certificate).verify_signature(key, scheme, content, signature)
    }
}
