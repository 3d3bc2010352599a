//! What an end has read from its files. Each part is renewed on its own, and only by a fit one.

use std::mem;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use kemlane_crypto::Side;
use kemlane_pki::{Chain, IdentityFiles, Peer, PinnedCertificate, Policy, Refusal, Roots};

use crate::authorize::Gate;
use crate::error::Error;
use crate::files::{Files, Source};
use crate::identities::Own;
use crate::key_log::KeyLog;
use crate::tickets::Keyring;
use crate::trust::Trust;
use crate::{Identities, Negotiated, TicketOptions, TlsOptions};

/// Where an end's options say that its material is.
pub(crate) struct Sources<'a> {
    pub(crate) side: Side,
    pub(crate) tls: &'a TlsOptions,
    pub(crate) identities: Identities,
    #[cfg(feature = "pkcs11")]
    pub(crate) token_pin: Option<&'a kemlane_hsm::Pin>,
    pub(crate) trust: Option<TrustSources<'a>>,
    pub(crate) pin: Option<Source<'a>>,
    pub(crate) tickets: Option<&'a TicketOptions>,
}

pub(crate) struct TrustSources<'a> {
    /// Without one, the system's roots.
    pub(crate) roots: Option<Source<'a>>,
    pub(crate) crls: Vec<Source<'a>>,
    pub(crate) crl_exempt: &'a [String],
    pub(crate) gate: Gate,
}

#[derive(Clone, Default)]
#[doc(hidden)]
pub struct Material {
    pub own: Vec<Arc<Own>>,
    /// Both engines share it, so that no protocol can have other rules.
    pub trust: Option<Arc<Trust>>,
    pub pin: Option<(PathBuf, Arc<PinnedCertificate>)>,
    pub ticket_keys: Option<Arc<Keyring>>,
    pub(crate) key_log: Option<Arc<KeyLog>>,
    #[cfg(feature = "hsm")]
    pub device: Option<kemlane_hsm::Device>,
    files: Files,
}

impl Material {
    pub(crate) fn read(sources: &Sources<'_>) -> Result<Self, Error> {
        let mut files = Files::default();
        let read_own = |it: &IdentityFiles| Own::read(it, sources, &mut files).map(Arc::new);
        let own = sources.identity_files()?;
        let own = own.iter().map(read_own).collect::<Result<_, _>>()?;
        let trust = sources.trust.as_ref();
        let trust = trust.map(|it| it.read(sources.side, &mut files).map(Arc::new));
        let pin = sources
            .pin
            .map(|it| Ok::<_, Error>((it.path().into(), read_pin(it, &mut files)?)));
        let ticket_keys = (sources.tickets).map(|it| Keyring::read(it, &mut files).map(Arc::new));
        let material = Self {
            own,
            trust: trust.transpose()?,
            pin: pin.transpose()?,
            ticket_keys: ticket_keys.transpose()?,
            key_log: sources.tls.key_log()?,
            #[cfg(feature = "hsm")]
            device: sources.tls.hsm.clone(),
            files: Files::default(),
        };
        files.is_reload = true;
        Ok(Self { files, ..material })
    }

    /// The roots and the CRLs.
    pub(crate) fn renew_trust(&mut self, sources: &Sources<'_>, errors: &mut Vec<Error>) {
        let (Some(from), Some(old)) = (&sources.trust, &self.trust) else {
            return;
        };
        let (old, now, mut faults) = (&old.policy, SystemTime::now(), Vec::new());
        // Our own CAs are often the peers' too.
        for own in &self.own {
            old.learn_signers(&own.chain, now);
        }
        let roots = from.read_roots(&mut self.files).and_then(|roots| {
            let check = |file| roots.check_to_replace(old.roots(), file, now);
            from.ca_file().map_or(Ok(()), check).map(|()| roots)
        });
        let roots = roots.map_err(|error| faults.push(error));
        let crls = (from.crls.iter()).map(|it| (it.path().into(), it.read(&mut self.files)));
        let crls: Vec<_> = crls.collect();

        let roots = roots.unwrap_or_else(|()| old.roots().clone());
        let mut policy = old.renewed(roots, &crls, now, &mut faults);
        let missing = from.missing_crls(&policy, sources.side, now);
        if !missing.is_empty() && !policy.has_ca_with_crl(now) {
            policy = old.renewed(old.roots().clone(), &crls, now, &mut Vec::new());
        }
        let unread = crls.into_iter().filter_map(|(_, read)| read.err());
        errors.extend(unread.chain(faults).chain(missing).map(Error::file));
        self.trust = Some(Arc::new(from.trust(policy)));
    }

    /// Our certificates and keys, the pin, shared ticket keys and the key log. `check` says whether
    /// a change can work.
    pub(crate) fn renew_rest(
        &mut self,
        sources: &Sources<'_>,
        check: impl Fn(&Self) -> Result<(), Error>,
        errors: &mut Vec<Error>,
    ) {
        let named = sources.identity_files().map_err(|error| errors.push(error));
        for (index, named) in named.unwrap_or_default().iter().enumerate() {
            errors.extend(self.renew_own(index, named, sources, &check).err());
        }
        errors.extend(self.renew_pin(sources, &check).err());
        if let Some(shared) = sources.tickets.filter(|it| it.source().is_some()) {
            let keys = Keyring::read(shared, &mut self.files);
            errors.extend(keys.map(|new| self.ticket_keys = Some(new.into())).err());
        }
        errors.extend(sources.tls.key_log().map(|new| self.key_log = new).err());
    }

    fn renew_own(
        &mut self,
        index: usize,
        named: &IdentityFiles,
        sources: &Sources<'_>,
        check: impl Fn(&Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let peer = match sources.side {
            Side::Client => Peer::Client,
            Side::Server => Peer::Server,
        };
        let new = Own::read(named, sources, &mut self.files)?;
        let (old, file) = (&self.own[index].chain, named.chain_file());
        (new.chain).check_to_replace(old, file, peer, SystemTime::now())?;
        new.chain.check_whole(old, file)?;
        let is_same = new.chain == *old;
        let old = mem::replace(&mut self.own[index], new.into());
        let checked = if is_same { Ok(()) } else { check(self) };
        checked.inspect_err(|_| self.own[index] = old)
    }

    fn renew_pin(
        &mut self,
        sources: &Sources<'_>,
        check: impl Fn(&Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (Some(source), Some((path, old))) = (sources.pin, self.pin.clone()) else {
            return Ok(());
        };
        let new = read_pin(source, &mut self.files)?;
        (new.chain()).check_to_replace(old.chain(), &path, Peer::Server, SystemTime::now())?;
        self.pin = Some((path.clone(), new));
        check(self).inspect_err(|_| self.pin = Some((path, old)))
    }

    /// Why the peer of an open connection is revoked, if it is.
    pub(crate) fn revokes(&self, tls: &Negotiated) -> Option<Refusal> {
        let policy = &self.trust.as_ref()?.policy;
        policy.crls().next()?;
        let now = SystemTime::now();
        match (&self.pin, tls.peer_chain.split_first()?) {
            // Such a server may have sent no chain.
            (Some((_, pin)), (leaf, _)) if pin.der() == leaf => policy.revokes(pin.chain(), now),
            (_, (leaf, others)) => policy.revokes(&Chain::from_peer(leaf, others).ok()?, now),
        }
    }
}

fn read_pin(source: Source<'_>, files: &mut Files) -> Result<Arc<PinnedCertificate>, Error> {
    Ok(PinnedCertificate::parse(&source.read(files)?)?.into())
}

impl Sources<'_> {
    fn identity_files(&self) -> Result<Vec<IdentityFiles>, Error> {
        self.identities.files(&self.tls.protocols)
    }
}

impl TrustSources<'_> {
    fn ca_file(&self) -> Option<&std::path::Path> {
        self.roots.map(Source::path)
    }

    fn read(&self, side: Side, files: &mut Files) -> Result<Trust, Error> {
        let roots = self.read_roots(files)?;
        let crls: Result<Vec<_>, _> = self.crls.iter().map(|it| it.read(files)).collect();
        let policy = Policy::parse(roots, &crls?)?.exempting(self.crl_exempt);
        let missing = self.missing_crls(&policy, side, SystemTime::now());
        Error::all(missing.into_iter().map(Error::file))?;
        Ok(self.trust(policy))
    }

    fn read_roots(&self, files: &mut Files) -> Result<Roots, kemlane_pki::Error> {
        (self.roots).map_or_else(Roots::system, |it| Roots::parse(&it.read(files)?))
    }

    /// A server is there for every CA in its file. A client needs only the one that its server has,
    /// and cannot know which that is.
    fn missing_crls(
        &self,
        policy: &Policy,
        side: Side,
        now: SystemTime,
    ) -> Vec<kemlane_pki::Error> {
        match self.ca_file().map(|file| policy.missing_crls(file, now)) {
            Some((missing, trusts_any)) if side == Side::Server || !trusts_any => missing,
            _ => Vec::new(),
        }
    }

    fn trust(&self, policy: Policy) -> Trust {
        Trust::new(policy, self.ca_file().map(Into::into), self.gate.clone())
    }
}
