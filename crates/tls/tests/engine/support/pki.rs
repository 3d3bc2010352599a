use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use kemlane_pki::ca::{Profile, write_chain};
use kemlane_pki::{IdentityFiles, PinnedCertificate, Policy, Roots};
use kemlane_tls::Pin;
use kemlane_tls::crypto::{Identity, PrivateKey, Verifier};
use rustls::sign::CertifiedKey;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Key {
    Kem,
    Signature,
}

/// A root, and under it a server for localhost and a client.
pub(crate) struct Pki {
    ends: [Holder; 2],
    pub(crate) trusted: Roots,
    pub(crate) pin: Pin,
}

struct Holder {
    identity: Identity<Arc<dyn PrivateKey>>,
    for_rustls: Option<CertifiedKey>,
}

impl Pki {
    pub(crate) fn new(profile: &str, level: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let profile = Profile::new(profile, level.parse().unwrap()).unwrap();
        let hosts = ["localhost".parse().unwrap()];
        write_chain(&profile, &hosts, dir.path(), SystemTime::now(), &|_, _| {}).unwrap();
        let file = |stem: &str, extension| dir.path().join(stem).with_extension(extension);
        let holder = |stem| {
            let files = IdentityFiles::new(file(stem, "pem"), file(stem, "key"));
            Holder {
                identity: files.read_for_engine().unwrap().1,
                for_rustls: (files.load().unwrap().for_rustls).map(kemlane_rustls::certified_key),
            }
        };
        let pinned = PinnedCertificate::read(&file("server", "pem")).unwrap();
        Self {
            ends: ["server", "client"].map(holder),
            trusted: Roots::read(&file("root", "pem")).unwrap(),
            pin: Pin::new(pinned.der().into(), Arc::new(pinned)),
        }
    }

    /// Ed25519 keeps the thousands of handshakes quick.
    pub(crate) fn of(key: Key) -> &'static Self {
        &SETS[key as usize]
    }

    /// The same names under another root.
    pub(crate) fn stranger(key: Key) -> &'static Self {
        &SETS[2 + key as usize]
    }

    pub(crate) fn roots(&self) -> Arc<dyn Verifier> {
        Arc::new(Policy::new(self.trusted.clone(), &[]).unwrap())
    }

    pub(crate) fn root_store(&self) -> Arc<rustls::RootCertStore> {
        Arc::new(self.trusted.anchors().collect())
    }

    pub(crate) fn server(&self) -> Identity<Arc<dyn PrivateKey>> {
        self.with_key_of(self, 0)
    }

    pub(crate) fn client(&self) -> Identity<Arc<dyn PrivateKey>> {
        self.with_key_of(self, 1)
    }

    /// The server's certificate (0) or the client's (1), with `owner`'s private key.
    pub(crate) fn with_key_of(&self, owner: &Self, end: usize) -> Identity<Arc<dyn PrivateKey>> {
        let (ours, key) = (&self.ends[end].identity, owner.ends[end].identity.key());
        let (leaf, issuers) = ours.chain().split_first().unwrap();
        Identity::new(
            leaf.clone(),
            issuers.into(),
            ours.schemes().into(),
            key.clone(),
        )
    }

    pub(crate) fn for_rustls(&self, end: usize) -> CertifiedKey {
        self.ends[end].for_rustls.clone().unwrap()
    }
}

static SETS: LazyLock<[Pki; 4]> = LazyLock::new(|| {
    let (kem, signature) = ("K:K:Ed25519:Ed25519", "K:Ed25519:Ed25519:Ed25519");
    [kem, signature, kem, signature].map(|profile| Pki::new(profile, "1"))
});
