//! The server's certificates on rustls, and which of them a client can use.

use std::sync::Arc;

use kemlane_crypto::{Identity, Protocol, Scheme};
use kemlane_suite::Signature;
use kemlane_tls::{Offer, Wishes};
use rustls::server::ClientHello;
use rustls::sign::CertifiedKey;
use rustls::{SignatureScheme, SupportedCipherSuite};

use super::hello::has_tls13;
use super::notes::Noting;
use crate::error::{Error, ErrorKind, Remedy};
use crate::identities::{self, Own};
use crate::stream::now;
use crate::tickets::OwnNames;
use crate::turns::Turns;

/// Most preferred first. Never empty.
pub(super) struct Certificates {
    identities: Vec<Identity<Entry>>,
    tls12_suites: Vec<SupportedCipherSuite>,
}

pub(super) struct Entry {
    pub(super) key: Arc<CertifiedKey>,
    algorithm: Option<&'static Signature>,
    pub(super) turns: Option<Arc<Turns>>,
    pub(super) names: OwnNames,
}

impl Certificates {
    /// Those of `all` that can sign.
    pub(super) fn new(all: &[Arc<Own>]) -> Result<Self, Error> {
        let identity = |own: &Arc<Own>| {
            let (mut key, algorithm) = (own.for_rustls()?.clone(), own.leaf().signer());
            if own.turns.is_some() {
                key = CertifiedKey::new(key.cert.clone(), Arc::new(Noting(key.key.clone()))).into();
            }
            let names = OwnNames::of(own.leaf());
            Some(own.identity(Entry {
                key,
                algorithm,
                turns: own.turns.clone(),
                names,
            }))
        };
        let identities: Vec<_> = all.iter().filter_map(identity).collect::<Result<_, _>>()?;
        if identities.is_empty() {
            return Err(identities::missing(Protocol::Tls13));
        }
        let mut tls12_suites = kemlane_rustls::provider().cipher_suites;
        tls12_suites.retain(|suite| suite.tls13().is_none());
        Ok(Self {
            identities,
            tls12_suites,
        })
    }

    /// The best for the client, and the scheme that it will sign with. If there is no scheme, the
    /// handshake will fail.
    pub(super) fn choose(
        &self,
        hello: &ClientHello<'_>,
        offer: &Offer,
    ) -> (&Entry, Option<SignatureScheme>) {
        let schemes = hello.signature_schemes();
        let scheme_of = |identity: &Identity<Entry>| {
            let key = &identity.key().key.key;
            // In TLS 1.2 a cipher suite names the kind of key.
            let fits = |suite: &SupportedCipherSuite| {
                hello.cipher_suites().contains(&suite.suite())
                    && suite.usable_for_signature_algorithm(key.algorithm())
            };
            let signer = key.choose_scheme(schemes);
            let signer = signer.filter(|_| has_tls13(offer) || self.tls12_suites.iter().any(fits));
            Some(Scheme(signer?.scheme().into()))
        };
        let wishes = Wishes {
            name: hello.server_name(),
            schemes: &Vec::from_iter(schemes.iter().map(|&it| u16::from(it))),
            certificate_schemes: &offer.certificate_schemes,
            curves: (!has_tls13(offer)).then_some(&offer.groups),
            now: now(),
        };
        match wishes.choose(&self.identities, scheme_of) {
            Some((index, scheme)) => (self.identities[index].key(), Some(scheme.0.into())),
            None => (self.identities[0].key(), None),
        }
    }
}

impl Entry {
    /// Why a client that can use none of our certificates cannot use this one.
    pub(super) fn why_unusable(&self, has_tls13: bool) -> Error {
        let name = self.algorithm.map_or("certificate's", Signature::name);
        let cause = match (
            has_tls13,
            self.algorithm.is_some_and(Signature::is_post_quantum),
        ) {
            (false, true) => "signs only in TLS 1.3, which the client does not offer",
            (false, false) => "fits none of the client's signatures and cipher suites",
            (true, _) => "makes signatures that the client does not accept",
        };
        Error::new(ErrorKind::Incompatible, format!("our {name} key {cause}"))
            .helped_by(Remedy::AddCertificate)
    }
}
