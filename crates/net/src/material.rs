//! What an end has read from its files. Each part is renewed on its own, and only by a fit one.

use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use kemlane_crypto::Side;
use kemlane_hsm::Pin;
use kemlane_pki::{Chain, IdentityFiles, Peer, PinnedCertificate, Policy, Refusal, Roots};

use crate::authorize::Gate;
use crate::error::Cause;
use crate::files::Files;
use crate::identities::Own;
use crate::key_log::KeyLog;
use crate::trust::Trust;
use crate::{Identities, Negotiated, TlsOptions};

/// Where an end's options say that its material is.
pub(crate) struct Sources<'a> {
    pub(crate) side: Side,
    pub(crate) tls: &'a TlsOptions,
    pub(crate) identities: Identities,
    pub(crate) token_pin: Option<&'a Pin>,
    pub(crate) trust: Option<TrustSources<'a>>,
    pub(crate) pin_file: Option<&'a Path>,
}

pub(crate) struct TrustSources<'a> {
    /// Without one, the system's roots.
    pub(crate) ca_file: Option<&'a Path>,
    pub(crate) crl_files: &'a [PathBuf],
    pub(crate) crl_exempt: &'a [String],
    pub(crate) gate: Gate,
}

#[derive(Clone, Default)]
pub(crate) struct Material {
    pub(crate) own: Vec<Arc<Own>>,
    /// Both engines share it, so that no protocol can have other rules.
    pub(crate) trust: Option<Arc<Trust>>,
    pub(crate) pin: Option<(PathBuf, Arc<PinnedCertificate>)>,
    pub(crate) key_log: Option<Arc<KeyLog>>,
    pub(crate) device: Option<kemlane_hsm::Device>,
    files: Files,
}

impl Material {
    pub(crate) fn read(sources: &Sources<'_>) -> Result<Self, Cause> {
        let mut files = Files::default();
        let read_own = |it: &IdentityFiles| Own::read(it, sources, &mut files).map(Arc::new);
        let own = sources.identity_files()?;
        let own = own.iter().map(read_own).collect::<Result<_, _>>()?;
        let trust = sources.trust.as_ref();
        let trust = trust.map(|it| it.read(sources.side, &mut files).map(Arc::new));
        let pin = (sources.pin_file)
            .map(|path| Ok::<_, Cause>((path.into(), read_pin(path, &mut files)?)));
        let material = Self {
            own,
            trust: trust.transpose()?,
            pin: pin.transpose()?,
            key_log: sources.tls.key_log()?,
            device: sources.tls.hsm.clone(),
            files: Files::default(),
        };
        files.is_reload = true;
        Ok(Self { files, ..material })
    }

    /// The roots and the CRLs.
    pub(crate) fn renew_trust(&mut self, sources: &Sources<'_>, errors: &mut Vec<Cause>) {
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
            from.ca_file.map_or(Ok(()), check).map(|()| roots)
        });
        let roots = roots.map_err(|error| faults.push(error));
        let crls = (from.crl_files.iter()).map(|file| (file.clone(), self.files.read(file)));
        let crls: Vec<_> = crls.collect();

        let roots = roots.unwrap_or_else(|()| old.roots().clone());
        let mut policy = old.renewed(roots, &crls, now, &mut faults);
        let missing = from.missing_crls(&policy, sources.side, now);
        if !missing.is_empty() && !policy.has_ca_with_crl(now) {
            policy = old.renewed(old.roots().clone(), &crls, now, &mut Vec::new());
        }
        let unread = crls.into_iter().filter_map(|(_, read)| read.err());
        errors.extend(unread.chain(faults).chain(missing).map(Cause::File));
        self.trust = Some(Arc::new(from.trust(policy)));
    }

    /// Our certificates and keys, the pin and the key log. `check` says whether a change can work.
    pub(crate) fn renew_rest(
        &mut self,
        sources: &Sources<'_>,
        check: impl Fn(&Self) -> Result<(), Cause>,
        errors: &mut Vec<Cause>,
    ) {
        let named = sources.identity_files().map_err(|error| errors.push(error));
        for (index, named) in named.unwrap_or_default().iter().enumerate() {
            errors.extend(self.renew_own(index, named, sources, &check).err());
        }
        errors.extend(self.renew_pin(&check).err());
        errors.extend(sources.tls.key_log().map(|new| self.key_log = new).err());
    }

    fn renew_own(
        &mut self,
        index: usize,
        named: &IdentityFiles,
        sources: &Sources<'_>,
        check: impl Fn(&Self) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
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

    fn renew_pin(&mut self, check: impl Fn(&Self) -> Result<(), Cause>) -> Result<(), Cause> {
        let Some((path, old)) = self.pin.clone() else {
            return Ok(());
        };
        let new = read_pin(&path, &mut self.files)?;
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

fn read_pin(path: &Path, files: &mut Files) -> Result<Arc<PinnedCertificate>, Cause> {
    Ok(PinnedCertificate::parse(&files.read(path)?)?.into())
}

impl Sources<'_> {
    fn identity_files(&self) -> Result<Vec<IdentityFiles>, Cause> {
        self.identities.files(&self.tls.protocols)
    }
}

impl TrustSources<'_> {
    fn read(&self, side: Side, files: &mut Files) -> Result<Trust, Cause> {
        let roots = self.read_roots(files)?;
        let crls: Result<Vec<_>, _> = self.crl_files.iter().map(|it| files.read(it)).collect();
        let policy = Policy::parse(roots, &crls?)?.exempting(self.crl_exempt);
        let missing = self.missing_crls(&policy, side, SystemTime::now());
        Cause::all(missing.into_iter().map(Cause::File).collect())?;
        Ok(self.trust(policy))
    }

    fn read_roots(&self, files: &mut Files) -> Result<Roots, kemlane_pki::Error> {
        (self.ca_file).map_or_else(Roots::system, |path| Roots::parse(&files.read(path)?))
    }

    /// A server is there for every CA in its file. A client needs only the one that its server has,
    /// and cannot know which that is.
    fn missing_crls(
        &self,
        policy: &Policy,
        side: Side,
        now: SystemTime,
    ) -> Vec<kemlane_pki::Error> {
        match self.ca_file.map(|file| policy.missing_crls(file, now)) {
            Some((missing, trusts_any)) if side == Side::Server || !trusts_any => missing,
            _ => Vec::new(),
        }
    }

    fn trust(&self, policy: Policy) -> Trust {
        Trust::new(policy, self.ca_file.map(Into::into), self.gate.clone())
    }
}
