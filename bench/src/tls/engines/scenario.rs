//! What a handshake is made of, and the certificates for it.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;
use kemlane_crypto::{CipherSuite, Protocol};
use kemlane_pki::ca::{Profile, write_chain};
use kemlane_pki::{Chain, IdentityFiles, Name, Policy, Roots};
use kemlane_suite::Group;
use tempfile::TempDir;

use super::meter::Metered;
use crate::authority::HOST;
use crate::harness::Label;

#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    Rustls,
    Native,
}

impl Engine {
    pub const BOTH: [Self; 2] = [Self::Rustls, Self::Native];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rustls => "rustls",
            Self::Native => "native",
        }
    }
}

/// What the client has of the server's chain beforehand.
#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    Root,
    /// So the server sends its own certificate alone.
    Intermediate,
    Pin,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Scenario {
    pub engine: Engine,
    pub protocol: Protocol,
    /// At level 1.
    pub profile: &'static str,
    pub trust: Trust,
    pub is_mutual: bool,
    pub suite: CipherSuite,
    /// The provider's list, and not the profile's group alone.
    pub has_default_groups: bool,
}

impl Scenario {
    pub const fn new(protocol: Protocol, profile: &'static str) -> Self {
        Self {
            engine: Engine::Native,
            protocol,
            profile,
            trust: Trust::Root,
            is_mutual: false,
            suite: CipherSuite::Aes128GcmSha256,
            has_default_groups: false,
        }
    }

    pub const fn on(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    pub const fn trusting(self, trust: Trust) -> Self {
        Self { trust, ..self }
    }

    pub fn mode(&self) -> String {
        let mutual = if self.is_mutual { "-mutual" } else { "" };
        let trust = match self.trust {
            Trust::Intermediate => "-leaf-only",
            Trust::Pin if self.protocol != Protocol::KemtlsPdk => "-pinned",
            _ => "",
        };
        format!("{}{mutual}{trust}", self.protocol)
    }

    pub fn label(&self, operation: &str) -> Label {
        Label::new(self.profile, operation, &self.mode(), self.engine.name())
    }

    fn parsed_profile(&self) -> Result<Profile> {
        Ok(Profile::new(self.profile, "1".parse()?)?)
    }

    /// The first is the one that must be agreed.
    pub fn groups(&self) -> Result<Vec<&'static Group>> {
        if !self.has_default_groups {
            return Ok(vec![self.parsed_profile()?.group()]);
        }
        let names = kemlane_rustls::DEFAULT_KX_GROUPS.iter().map(|it| it.name());
        Ok(names
            .filter_map(|it| Group::by_code_point(it.into()))
            .collect())
    }
}

/// A folder of certificates for each profile, made on first use.
pub struct Store(TempDir);

impl Store {
    pub fn new() -> Result<Self> {
        Ok(Self(TempDir::new()?))
    }

    pub fn files(&self, scenario: &Scenario) -> Result<Files> {
        let dir = self.0.path().join(scenario.profile.replace(':', "_"));
        if !dir.exists() {
            let (profile, hosts) = (scenario.parsed_profile()?, [HOST.parse::<Name>()?]);
            write_chain(&profile, &hosts, &dir, SystemTime::now(), &|_, _| ())?;
        }
        let trust = scenario.trust;
        Ok(Files { dir, trust })
    }
}

pub struct Files {
    dir: PathBuf,
    trust: Trust,
}

impl Files {
    pub fn certificate(&self, stem: &str) -> PathBuf {
        self.dir.join(stem).with_extension("pem")
    }

    pub fn identity(&self, stem: &str) -> IdentityFiles {
        let chain = self.certificate(stem);
        IdentityFiles::new(&chain, chain.with_extension("key"))
    }

    /// The most certificates that a chain is sent with.
    pub fn chain_len(&self) -> usize {
        match self.trust {
            Trust::Intermediate => 1,
            Trust::Root | Trust::Pin => usize::MAX,
        }
    }

    pub fn policy(&self, stem: &str) -> Result<Metered<Policy>> {
        let roots = Roots::read(&self.certificate(stem))?;
        Ok(Metered(Policy::new(roots, &[])?))
    }

    pub fn clients_policy(&self) -> Result<Metered<Policy>> {
        self.policy(match self.trust {
            Trust::Intermediate => "intermediate",
            Trust::Root | Trust::Pin => "root",
        })
    }

    /// The bytes of the keys and signatures in a chain as it is sent.
    pub fn object_bytes(&self, stem: &str) -> Result<usize> {
        let chain = Chain::read(&self.certificate(stem))?;
        let sent = chain.links().take(self.chain_len());
        let sent = sent.map(|link| link.certificate());
        Ok(sent
            .map(|it| it.public_key().len() + it.signature_len())
            .sum())
    }
}
