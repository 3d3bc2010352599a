//! The server's handshake, on rustls.
//!
//! rustls ranks groups by a table of its own, and retries the hello whenever its favourite came
//! without a share. To choose for ourselves we keep one configuration for each group.

use std::collections::HashMap;
use std::sync::Arc;

use kemlane_suite::Group;
use rustls::ServerConfig;
use rustls::server::{NoServerSessionStorage, ServerSessionMemoryCache, StoresServerSessions};
use tokio_rustls::StartHandshake;

use super::certificates::Certificates;
use super::hello::{Hello, Offer};
use super::log::Failure;
use super::notes::{Chosen, NOTES, Notes};
use super::{ServerOptions, Service, client_auth, slow_signer};
use crate::error::Cause;
use crate::explain::{explain, explain_refusal};
use crate::meter::Metered;
use crate::trust::scheme_name;
use crate::{Alpn, Groups, Negotiated};

pub(super) type TlsStream = tokio_rustls::server::TlsStream<Metered>;

/// The most recent sessions can be resumed.
const RESUMABLE_SESSIONS: usize = 4096;
/// Each TLS 1.3 ticket is good once, and takes its own entry of about 200 bytes in the cache.
const TICKETS_PER_SESSION: usize = 2;

/// Everything that a reload replaces, the session cache included.
pub(super) struct Engine {
    groups: Groups,
    certificates: Certificates,
    by_group: HashMap<u16, Arc<ServerConfig>>,
    /// For a client with no group in common, so that rustls sends it the right alert.
    refusing: Arc<ServerConfig>,
}

impl Engine {
    pub(super) fn load(options: &ServerOptions) -> Result<Self, Cause> {
        let verifier = client_auth::verifier(options.client_auth.as_ref())?;
        let alpn = alpn_protocols(&options.service);
        // RFC 7301, section 3.1.
        let alpn_len = alpn.iter().map(|name| 4 + 2 + 1 + name.len()).max();
        let extra = alpn_len.unwrap_or(0) + client_auth::request_len(&*verifier);
        let provider = kemlane_rustls::provider();
        let certificates = Certificates::load(&options.identities, &provider, extra)?;
        // A resumed session skips the client's certificate, and begets further sessions: it would
        // outlive that certificate's expiry or revocation.
        let sessions: Arc<dyn StoresServerSessions> = match options.client_auth {
            Some(_) => Arc::new(NoServerSessionStorage {}),
            None => ServerSessionMemoryCache::new(RESUMABLE_SESSIONS * TICKETS_PER_SESSION),
        };

        let config = |groups: &Groups| {
            let mut config = groups
                .configure(ServerConfig::builder_with_provider)?
                .with_client_cert_verifier(verifier.clone())
                .with_cert_resolver(Arc::new(Chosen));
            config.alpn_protocols = alpn.clone();
            config.session_storage = sessions.clone();
            config.send_tls13_tickets = TICKETS_PER_SESSION;
            Ok::<_, Cause>(Arc::new(config))
        };
        let mut by_group = HashMap::new();
        for group in options.groups.iter() {
            by_group.insert(group.code_point(), config(&Groups::only(group))?);
        }
        Ok(Self {
            groups: options.groups.clone(),
            certificates,
            by_group,
            refusing: config(&options.groups)?,
        })
    }

    /// Completes the handshake, up to and including the client's Finished.
    pub(super) async fn accept(
        &self,
        Hello { accepted, offer }: Hello,
        socket: Metered,
    ) -> Result<(TlsStream, Negotiated), Failure> {
        let (identity, scheme) =
            (self.certificates).choose(&accepted.client_hello(), offer.has_tls13());
        let notes = Notes::new(identity.key.clone());
        let start = StartHandshake::from_parts(accepted, socket);
        let Some(group) = self.choose(&offer) else {
            let refusal = async { start.into_stream(self.refusing.clone()).await.ok() };
            NOTES.scope(notes, refusal).await;
            return Err(Failure::Refused(self.why_refused(&offer)));
        };
        let config = self.by_group[&group.code_point()].clone();
        // rustls forgets the retry when it goes on to resume a session.
        let retried = offer.has_tls13() && !offer.shares.contains(&group.code_point());

        // `into_stream` answers the hello at once, so it must not be called before the first poll.
        let handshake = async { start.into_stream(config).await };
        let handshake = async {
            let result = if identity.signs_slowly() {
                // rustls signs in the poll in which it answers the last hello.
                let has_signed = || NOTES.with(|notes| notes.hellos.get() > retried.into());
                Box::pin(slow_signer::run(handshake, has_signed)).await
            } else {
                handshake.await
            };
            let stream = result.map_err(|error| match scheme {
                None => Failure::Refused(identity.why_unusable(offer.has_tls13())),
                Some(_) => Failure::Handshake(NOTES.with(|notes| match notes.refusal.get() {
                    Some(refusal) => explain_refusal(refusal, "client"),
                    None => explain(&error, "client"),
                })),
            })?;

            let mut negotiated = Negotiated::from_rustls(stream.get_ref().1);
            negotiated.retried = retried;
            negotiated.authentication = scheme.filter(|_| !negotiated.resumed).map(scheme_name);
            let client_scheme = NOTES.with(|notes| notes.client_scheme.get().copied());
            negotiated.client_authentication = client_scheme.map(scheme_name);
            Ok((stream, negotiated))
        };
        NOTES.scope(notes, handshake).await
    }

    fn choose(&self, offer: &Offer) -> Option<&'static Group> {
        let usable = |&code_point: &u16| {
            offer.has_tls13()
                || !Group::by_code_point(code_point).is_some_and(Group::is_post_quantum)
        };
        let listed: Vec<u16> = offer.groups.iter().copied().filter(usable).collect();
        self.groups.choose(&listed, &offer.shares)
    }

    fn why_refused(&self, offer: &Offer) -> String {
        let known = Group::all().iter();
        let known = known.filter(|group| offer.groups.contains(&group.code_point()));
        let offered = match known.map(Group::name).collect::<Vec<_>>().join(", ") {
            _ if !offer.has_tls13() && self.groups.all_post_quantum() => "no TLS 1.3".into(),
            names if names.is_empty() => "no group known here".into(),
            names => format!("only {names}"),
        };
        if self.groups.all_post_quantum() {
            format!("one of our post-quantum groups is required, and the client offers {offered}")
        } else {
            format!("no key exchange group in common: the client offers {offered}")
        }
    }
}

fn alpn_protocols(service: &Service) -> Vec<Vec<u8>> {
    match service {
        Service::StatusPage => vec![b"http/1.1".into(), b"http/1.0".into()],
        Service::Proxy { alpn, .. } => alpn.iter().map(Alpn::to_bytes).collect(),
    }
}

#[cfg(test)]
mod tests {
    use kemlane_pki::Localhost;

    use super::*;
    use crate::Identities;

    #[test]
    fn the_cache_holds_every_ticket_of_the_last_4096_sessions_and_no_more() {
        let dir = tempfile::tempdir().unwrap();
        let options = ServerOptions::new(Identities::Localhost(Localhost::new(dir.path())));
        let engine = Engine::load(&options).unwrap();
        let config = engine.by_group.values().next().unwrap();
        let cache = &config.session_storage;
        for ticket in 0..=4096 * config.send_tls13_tickets {
            cache.put(ticket.to_be_bytes().into(), Vec::new());
        }
        assert!(cache.get(&0_usize.to_be_bytes()).is_none());
        assert!(cache.get(&1_usize.to_be_bytes()).is_some());
    }
}
