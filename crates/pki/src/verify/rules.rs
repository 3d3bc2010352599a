//! What each certificate in a path must say, signatures aside.

use std::time::SystemTime;

use der::flagset::FlagSet;
use der::oid::db::rfc5280::{ANY_EXTENDED_KEY_USAGE, ID_KP_CLIENT_AUTH, ID_KP_SERVER_AUTH};
use kemlane_suite::Signature;
use webpki::EndEntityCert;
use x509_cert::ext::pkix::KeyUsages::{
    CRLSign, DigitalSignature, KeyCertSign, KeyEncipherment, NonRepudiation,
};
use x509_cert::ext::pkix::{ExtendedKeyUsage, KeyUsage, KeyUsages};

use super::chain::Link;
use super::refusal::{Reason, Refusal};
use super::{Demand, Peer};
use crate::Certificate;

/// rustls-webpki reads lengths of two bytes at most.
pub(crate) const MAX_CERTIFICATE_LEN: usize = 4 + 0xffff;

/// Returns what the leaf is fit for, or `None` if it stands as a CA.
pub(super) fn check<'a>(
    path: &[Link<'a>],
    demand: &Demand,
    experimental: bool,
) -> Result<Option<Peer>, Refusal> {
    let leaf = path[0];
    let issued = &path[..(path.len() - 1).max(1)];
    let is_ca = leaf.certificate().is_ca() || leaf.certificate().may_issue();
    let stands_as_ca = is_ca && demand.takes_a_ca();

    for (depth, link) in path.iter().enumerate() {
        let certificate = link.certificate();
        let checked = match depth {
            0 => Ok(()),
            _ => as_issuer(certificate, depth - 1),
        };
        checked
            .and_then(|()| dates(certificate, demand.time))
            .and_then(|()| key(certificate, experimental))
            .map_err(|reason| link.refuse(reason))?;
    }
    if path.len() > 1 {
        issued.iter().try_for_each(|&link| parse(link).map(drop))?;
        if is_ca && !stands_as_ca {
            return Err(leaf.refuse(Reason::CaAsLeaf));
        }
    }
    if stands_as_ca {
        return Ok(None);
    }

    as_peer(leaf.certificate()).map_err(|reason| leaf.refuse(reason))?;
    // rustls-webpki takes anyExtendedKeyUsage on no certificate but the trusted CA's.
    let is_unfit = |(depth, link): (usize, &Link<'a>), peer| {
        (!serves(link.certificate(), peer, depth == issued.len())).then_some(*link)
    };
    let fit_for = |peer| match path.iter().enumerate().find_map(|it| is_unfit(it, peer)) {
        Some(link) => Err(link.refuse(Reason::purpose(demand.peer))),
        None => Ok(Some(peer)),
    };
    match demand.peer {
        Some(peer) => fit_for(peer),
        None => fit_for(Peer::Server).or_else(|_| fit_for(Peer::Client)),
    }
}

/// rustls-webpki's reading, which refuses unknown critical extensions among other things.
pub(super) fn parse(link: Link<'_>) -> Result<EndEntityCert<'_>, Refusal> {
    let der = link.certificate().der();
    EndEntityCert::try_from(der).map_err(|error| {
        link.refuse(match der.len() {
            len if len > MAX_CERTIFICATE_LEN => Reason::TooLarge(len),
            _ => Reason::from_webpki(error),
        })
    })
}

pub(super) fn dates(certificate: &Certificate, time: SystemTime) -> Result<(), Reason> {
    let validity = certificate.validity();
    // Certificates count in whole seconds, the last one included.
    let overdue = time.duration_since(*validity.end()).unwrap_or_default();
    if overdue.as_secs() > 0 {
        Err(Reason::Expired(certificate.expiry()))
    } else if time < *validity.start() {
        Err(Reason::NotYetValid(certificate.start()))
    } else {
        Ok(())
    }
}

/// RFC 5280, section 6.1.4 k to n.
fn as_issuer(certificate: &Certificate, cas_below: usize) -> Result<(), Reason> {
    match certificate.path_len_limit() {
        _ if !certificate.may_issue() && !certificate.is_ca() => Err(Reason::NotCa),
        _ if !certificate.may_issue() => Err(Reason::MayNotIssue),
        Some(limit) if cas_below > limit.into() => Err(Reason::PathLength { limit, cas_below }),
        _ => Ok(()),
    }
}

/// The key usage sections of RFC 9935 (ML-KEM), 9881 (ML-DSA), 9909 (SLH-DSA) and 9802 (XMSS).
fn key(certificate: &Certificate, experimental: bool) -> Result<(), Reason> {
    let usage = usage(certificate)?;
    let signing = DigitalSignature | NonRepudiation | KeyCertSign | CRLSign;
    if let Some(kem) = certificate.kem() {
        return match usage {
            _ if kem.is_experimental() && !experimental => Err(Reason::Experimental(kem.name())),
            _ if certificate.public_key().len() != kem.encapsulation_key_len() => {
                Err(Reason::KemKeyLength(kem, certificate.public_key().len()))
            }
            Some(bits) if !(bits & signing).is_empty() => Err(Reason::KemSigns(kem)),
            Some(bits) if bits != KeyEncipherment => Err(Reason::KemUsage(kem)),
            _ => Ok(()),
        };
    }
    let Some(row) = certificate.signer().filter(|row| row.is_post_quantum()) else {
        return Ok(());
    };
    match usage {
        _ if row.is_experimental() && !experimental => Err(Reason::Experimental(row.name())),
        Some(bits) if bits.is_empty() || !signing.contains(bits) => Err(Reason::SignerUsage(row)),
        Some(bits) if bits.contains(KeyCertSign) && is_for_cas(row) && !certificate.is_ca() => {
            Err(Reason::ForCasOnly(row))
        }
        _ => Ok(()),
    }
}

/// A peer proves itself by signing (RFC 8446, section 4.4.2.2), or by decapsulating.
fn as_peer(certificate: &Certificate) -> Result<(), Reason> {
    match (certificate.signer(), usage(certificate)?) {
        _ if certificate.kem().is_some() => Ok(()),
        (Some(row), _) if is_for_cas(row) => Err(Reason::ForCasOnly(row)),
        (_, Some(bits)) if !bits.contains(DigitalSignature) => Err(Reason::MayNotSign),
        _ => Ok(()),
    }
}

pub(super) fn may_sign_crls(certificate: &Certificate) -> bool {
    usage(certificate).is_ok_and(|usage| usage.is_none_or(|bits| bits.contains(CRLSign)))
}

fn is_for_cas(row: &Signature) -> bool {
    row.code_point().is_none()
}

fn usage(certificate: &Certificate) -> Result<Option<FlagSet<KeyUsages>>, Reason> {
    match certificate.tbs().get_extension::<KeyUsage>() {
        Ok(usage) => Ok(usage.map(|(_, KeyUsage(bits))| bits)),
        Err(_) => Err(Reason::MalformedUsage),
    }
}

fn serves(certificate: &Certificate, peer: Peer, takes_any: bool) -> bool {
    let wanted = match peer {
        Peer::Server => ID_KP_SERVER_AUTH,
        Peer::Client => ID_KP_CLIENT_AUTH,
    };
    let listed = certificate.tbs().get_extension::<ExtendedKeyUsage>();
    let fits = |it: &_| *it == wanted || (takes_any && *it == ANY_EXTENDED_KEY_USAGE);
    listed.is_ok_and(|listed| listed.is_none_or(|(_, purposes)| purposes.0.iter().any(fits)))
}
