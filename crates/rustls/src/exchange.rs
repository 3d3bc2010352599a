//! rustls's key exchange traits, on a row of the table.

use std::fmt;

use kemlane_suite::{Group, Offer, Secret};
use rustls::crypto::{ActiveKeyExchange, CompletedKeyExchange, SharedSecret, SupportedKxGroup};
use rustls::ffdhe_groups::FfdheGroup;
use rustls::{Error, NamedGroup, PeerMisbehaved, ProtocolVersion};

use crate::ahead;

pub(crate) struct KxGroup(pub(crate) &'static Group);

impl SupportedKxGroup for KxGroup {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        if let Some(offer) = ahead::take_offer(self.0) {
            return Ok(offer);
        }
        Ok(Box::new(Active(self.0.offer().map_err(to_error)?)))
    }

    fn start_and_complete(&self, client_share: &[u8]) -> Result<CompletedKeyExchange, Error> {
        let ready = ahead::take_answer().and_then(|it| it.result_for(self.0, client_share));
        let answer = ready.unwrap_or_else(|| self.0.answer(client_share));
        let (pub_key, secret) = answer.map_err(to_error)?;
        Ok(CompletedKeyExchange {
            group: self.name(),
            pub_key,
            secret: to_shared_secret(secret),
        })
    }

    fn name(&self) -> NamedGroup {
        self.0.code_point().into()
    }

    /// TLS 1.2 has the server send its share first, and no KEM is specified for it.
    fn usable_for_version(&self, version: ProtocolVersion) -> bool {
        version == ProtocolVersion::TLSv1_3 || !self.0.is_post_quantum()
    }

    /// The default would link in the table of finite-field groups.
    fn ffdhe_group(&self) -> Option<FfdheGroup<'static>> {
        None
    }
}

impl fmt::Debug for KxGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub(crate) struct Active(pub(crate) Offer);

impl ActiveKeyExchange for Active {
    fn complete(self: Box<Self>, peer_share: &[u8]) -> Result<SharedSecret, Error> {
        self.0
            .finish(peer_share)
            .map(to_shared_secret)
            .map_err(to_error)
    }

    fn hybrid_component(&self) -> Option<(NamedGroup, &[u8])> {
        let (group, share) = self.0.classical_part()?;
        Some((group.code_point().into(), share))
    }

    fn complete_hybrid_component(
        self: Box<Self>,
        peer_share: &[u8],
    ) -> Result<SharedSecret, Error> {
        let not_hybrid = || Error::General("the group is not a hybrid".into());
        let offer = self.0.into_classical_part().ok_or_else(not_hybrid)?;
        offer
            .finish(peer_share)
            .map(to_shared_secret)
            .map_err(to_error)
    }

    fn pub_key(&self) -> &[u8] {
        self.0.share()
    }

    fn group(&self) -> NamedGroup {
        self.0.group().code_point().into()
    }

    fn ffdhe_group(&self) -> Option<FfdheGroup<'static>> {
        None
    }
}

pub(crate) fn to_shared_secret(secret: Secret) -> SharedSecret {
    secret.expose_secret().into()
}

/// A bad share is the error that rustls's own groups give, which applications match on.
pub(crate) fn to_error(error: kemlane_suite::Error) -> Error {
    if error.is_invalid_input() {
        PeerMisbehaved::InvalidKeyShare.into()
    } else {
        Error::General(error.to_string())
    }
}
