//! What the CRLs say of one certificate (RFC 5280, section 6.3).

use std::cell::LazyCell;
use std::time::SystemTime;

use super::chain::{Chain, Link, shorten};
use super::coverage::{Cover, Coverage, weigh};
use super::crl::{Crl, Listing};
use super::crl_signers::may_stand_in;
use super::refusal::Reason;
use super::revocation::{Listed, Lists};
use super::{Policy, rules};
use crate::Certificate;
use crate::signed::Flaw;

pub(super) enum Status {
    Good,
    Unknown,
}

#[derive(Clone, Copy)]
pub(super) struct Inquiry<'a> {
    pub(super) policy: &'a Policy,
    pub(super) lists: &'a Lists,
    /// It may hold the certificates of a CA's other keys.
    pub(super) chain: &'a Chain,
    pub(super) time: SystemTime,
}

/// A certificate with the name of a CRL's issuer, and its path upwards.
type Signer<'a> = Vec<Link<'a>>;

impl<'a> Inquiry<'a> {
    /// `issuers` is the path from the certificate's issuer upwards. If it is empty, a CRL cannot be
    /// authenticated. It can then refuse, but not vouch.
    pub(super) fn status(
        self,
        certificate: &Certificate,
        issuers: &[Link<'a>],
    ) -> Result<Status, Reason> {
        let others = || {
            let signers = self
                .policy
                .crl_signers(Some(certificate), issuers, Some(self.chain));
            let judged = signers.into_iter().map(|it| (self.judge(&it), it));
            judged.collect()
        };
        self.status_under(certificate, issuers, others)
    }

    /// Requires that another signer is sound and unrevoked. Its issuer's CRL must come from a
    /// key on its own path, itself included, so that this goes no deeper.
    fn judge(self, signer: &[Link<'a>]) -> Result<(), String> {
        let trusted = signer[1..].iter().position(|it| it.position().is_none());
        let path = &signer[..trusted.map_or(signer.len(), |at| at + 2)];
        let sound = rules::check_path(path, self.time, self.policy.allows_experimental());
        sound.map_err(|refusal| refusal.to_string())?;

        let (link, issuers) = (signer[0], &signer[1..]);
        let Some(ca) = issuers.first().map(Link::certificate) else {
            return Ok(());
        };
        let others = || {
            let may_sign =
                |at: &usize| may_stand_in(signer[*at].certificate(), ca, Some(link.certificate()));
            let places = (0..signer.len()).filter(may_sign);
            places.map(|at| (Ok(()), signer[at..].to_vec())).collect()
        };
        let reason = match self.status_under(link.certificate(), issuers, others) {
            Ok(Status::Unknown) if !self.lists.exempts(ca) => Reason::NoCrl(shorten(ca.subject())),
            Ok(_) => return Ok(()),
            Err(reason) => reason,
        };
        Err(link.refuse(reason).to_string())
    }

    /// `others` gives the other signers, each with what is wrong with it.
    fn status_under(
        self,
        certificate: &Certificate,
        issuers: &[Link<'a>],
        others: impl FnOnce() -> Vec<(Result<(), String>, Signer<'a>)>,
    ) -> Result<Status, Reason> {
        let (issuer, others) = (
            issuers.first().map(Link::certificate),
            LazyCell::new(others),
        );
        let (mut covers, mut doubt, mut stranger) = (Vec::new(), None, None);
        for listed in (self.lists.given.iter()).filter(|it| it.crl.speaks_of(certificate)) {
            let found = match issuer {
                Some(ca) => self.authentic(listed, certificate, ca, issuers, || &others),
                None => Ok(Some((&*listed.crl, true))),
            };
            let (crl, is_own) = match found {
                Ok(Some(found)) => found,
                Ok(None) => continue,
                Err(fault) => {
                    // A peer must not escape a list by leaving out its signer's certificate.
                    let is_unrelated = issuer.is_some_and(|ca| is_strangers(&listed.crl, ca))
                        && listed.crl.revocation(certificate).is_none();
                    match is_unrelated {
                        true => stranger = Some(listed.crl.fault(fault)),
                        false => doubt = Some(listed.crl.fault(fault)),
                    }
                    continue;
                }
            };
            let mut damaged = (listed.editions()).take_while(|it| !std::ptr::eq(&***it, crl));
            if let Some(revoked) = damaged.find_map(|it| it.revocation(certificate)) {
                return Err(revoked);
            }
            // Whatever its age or its scope, a list that names the certificate is believed.
            let reasons = crl.covers(certificate);
            if let Some(revoked) = crl.revocation(certificate)
                && (crl.listing(certificate) == Some(Listing::Revoked) || reasons.is_empty())
            {
                return Err(revoked);
            }
            covers.push(Cover {
                crl,
                reasons,
                is_own,
            });
        }
        for crl in (self.lists.set_aside.iter()).filter(|crl| crl.speaks_of(certificate)) {
            let by_another =
                || (others.iter()).any(|it| self.has_signed(it.1[0].certificate(), crl));
            if let Some(revoked) = crl.revocation(certificate)
                && issuer.is_none_or(|ca| self.has_signed(ca, crl) || by_another())
            {
                return Err(revoked);
            }
        }

        let Coverage {
            is_whole,
            doubt: stale,
        } = weigh(&covers, certificate, self.time)?;
        // A CA that has changed its key may have two lists under one name.
        match doubt.or(stale).or(stranger.filter(|_| !is_whole)) {
            Some(reason) => Err(reason),
            None if issuer.is_some() && is_whole => Ok(Status::Good),
            None => Ok(Status::Unknown),
        }
    }

    /// The newest edition that `ca` signed, or else another signer, and whether it was `ca`.
    /// Any other list in its name is a trusted namesake's, or else at fault.
    fn authentic<'o>(
        self,
        listed: &'a Listed,
        certificate: &Certificate,
        ca: &Certificate,
        issuers: &[Link<'a>],
        others: impl FnOnce() -> &'o Vec<(Result<(), String>, Signer<'a>)>,
    ) -> Result<Option<(&'a Crl, bool)>, String>
    where
        'a: 'o,
    {
        let place_of = |signer| listed.editions().position(|it| self.has_signed(signer, it));
        let take = |place, signer: &[Link<'_>]| {
            for damaged in listed.editions().take(place) {
                damaged.record().is_damaged = true;
            }
            let crl = listed.editions().nth(place).map(|crl| &**crl);
            crl.inspect(|crl| crl.note_signer(signer))
        };
        if let Some(place) = place_of(ca) {
            return match rules::may_sign_crls(ca) {
                true => Ok(take(place, issuers).zip(Some(true))),
                false => Err(LACKS_CRL_SIGN.into()),
            };
        }
        let mut fault = None;
        for (verdict, signer) in others() {
            match (place_of(signer[0].certificate()), verdict) {
                (Some(place), Ok(())) => return Ok(take(place, signer).zip(Some(false))),
                (Some(_), Err(why)) => {
                    fault = Some(format!("is from a signer that does not count: {why}"))
                }
                (None, _) => {}
            }
        }
        let crl = &listed.crl;
        let mut namesakes = self.policy.roots.named(&crl.issuer);
        match fault {
            Some(fault) => Err(fault),
            None if namesakes.any(|it| self.has_signed(it, crl)) => Ok(None),
            None if is_strangers(crl, ca) => match crl.revocation(certificate) {
                Some(_) => Err(LISTED_BY_OTHER_KEY.into()),
                None => Err(OTHER_KEY.into()),
            },
            None => {
                let flaw = crl.verify(ca, &self.policy.algorithms).err();
                Err(signature_fault(flaw.unwrap_or(Flaw::Invalid), ca))
            }
        }
    }

    fn has_signed(self, signer: &Certificate, crl: &Crl) -> bool {
        signer.tbs().subject == crl.issuer && crl.verify(signer, &self.policy.algorithms).is_ok()
    }
}

/// Whether it says that it is not from the key of `ca`.
fn is_strangers(crl: &Crl, ca: &Certificate) -> bool {
    crl.issuer != ca.tbs().subject || crl.names_other_key(ca)
}

pub(super) const LACKS_CRL_SIGN: &str = "is from a CA whose key usage lacks cRLSign";
const LISTED_BY_OTHER_KEY: &str = "lists its serial number, though it is from another key than \
    the issuer's; if that means another certificate, issue this one again";
const OTHER_KEY: &str = "is from another key, which no CA on the path has certified for CRLs; add \
    its certificate to the chain, or give the CRL of the issuer's own key";

pub(super) fn signature_fault(flaw: Flaw, ca: &Certificate) -> String {
    match flaw {
        Flaw::Invalid => format!(
            "has a bad signature: it is damaged, or is not signed by the key of {}",
            shorten(ca.subject())
        ),
        flaw => Reason::signature(flaw, ca).to_string(),
    }
}
