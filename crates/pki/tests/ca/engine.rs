//! Issued chains as the engine's identities, under a policy and under a pin.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use kemlane_crypto::{Alert, Identity, Presented, PrivateKey, Scheme, Verifier, pure, ready};
use kemlane_pki::ca::{Profile, write_chain};
use kemlane_pki::{Error, IdentityFiles, PinnedCertificate, Policy, Refusal, Roots};
use kemlane_suite::Kem;

use crate::{DAY, Folder};

const HOST: Option<&str> = Some("a.example");

fn now() -> Duration {
    UNIX_EPOCH.elapsed().unwrap()
}

impl Folder {
    fn with_leaves(algorithm: &str) -> Self {
        let profile = format!("K:{algorithm}:Ed25519:Ed25519");
        let profile = Profile::new(&profile, "1".parse().unwrap()).unwrap();
        let (dir, hosts) = (
            Self::new(),
            ["a.example", "::1"].map(|host| host.parse().unwrap()),
        );
        write_chain(
            &profile,
            &hosts,
            dir.0.path(),
            SystemTime::now(),
            &|_, _| (),
        )
        .unwrap();
        dir
    }

    fn identity(&self, chain: &str, key: &str) -> Result<Identity<Arc<dyn PrivateKey>>, Error> {
        let files = IdentityFiles::new(self.path(chain), self.path(key));
        Ok(files.read_for_engine()?.1)
    }

    fn server(&self) -> Identity<Arc<dyn PrivateKey>> {
        self.identity("server.pem", "server.key").unwrap()
    }

    fn verifiers(&self) -> [Box<dyn Verifier>; 2] {
        let roots = Roots::read(&self.path("root.pem")).unwrap();
        [
            Box::new(Policy::new(roots, &[]).unwrap()),
            Box::new(PinnedCertificate::read(&self.path("server.pem")).unwrap()),
        ]
    }
}

#[test]
fn a_signature_holds_under_its_own_schemes_only() {
    for (algorithm, schemes) in [
        ("ML-DSA-44", &[0x0904][..]),
        ("SLH-DSA-SHA2-128f", &[0x0912]),
        ("Falcon-512", &[0xFED7]),
        ("RSA-2048", &[0x0806, 0x0805, 0x0804]),
        ("ECDSA-P256", &[0x0403]),
        ("ECDSA-P384", &[0x0503]),
        ("ECDSA-P521", &[0x0603]),
        ("Ed25519", &[0x0807]),
    ] {
        let dir = Folder::with_leaves(algorithm);
        let (server, verifiers) = (dir.server(), dir.verifiers());
        assert_eq!(
            Vec::from_iter(server.schemes().iter().map(|it| it.0)),
            schemes
        );
        let keys = (verifiers.each_ref())
            .map(|it| it.verify_chain(&Presented::new(server.chain(), HOST, now())));
        let (keys, all) = (keys.map(Result::unwrap), verifiers[0].schemes());
        assert!(all.contains(&Scheme(0x0401)));
        for &scheme in all {
            let signed = ready(server.key().sign(scheme, b"content")).unwrap();
            assert_eq!(signed.is_ok(), schemes.contains(&scheme.0), "{algorithm}");
            let Ok(signature) = signed else { continue };
            for (verifier, key) in verifiers.iter().zip(&keys) {
                assert_eq!(key.schemes, server.schemes());
                assert!(!verifier.verify_signature(key, scheme, b"other", &signature));
                for &other in all {
                    let holds = verifier.verify_signature(key, other, b"content", &signature);
                    assert_eq!(holds, other == scheme);
                }
            }
        }
    }
}

#[test]
fn a_kem_certificate_gives_its_key_and_does_not_sign() {
    for kem in Kem::all() {
        let (dir, scheme) = (Folder::with_leaves(kem.name()), kem.scheme().unwrap());
        let server = dir.server();
        assert_eq!(server.schemes(), [scheme]);
        let mut verifiers = Vec::from(dir.verifiers());
        if !kem.is_experimental() {
            verifiers.push(Box::new(pure::Pin::new(server.chain()[0].clone()).unwrap()));
        }
        for verifier in verifiers {
            let key = verifier
                .verify_chain(&Presented::new(server.chain(), HOST, now()))
                .unwrap();
            assert!(verifier.schemes().contains(&scheme) && key.schemes == [scheme]);
            assert!(!verifier.verify_signature(&key, scheme, b"", b""));
            let (ciphertext, _) = kem.encapsulate(&key.bytes).unwrap();
            ready(server.key().decapsulate(&ciphertext))
                .unwrap()
                .unwrap();
        }
        assert!(ready(server.key().sign(scheme, b"")).unwrap().is_err());
        let files = IdentityFiles::new(dir.path("server.pem"), dir.path("server.key"));
        assert!(files.load().unwrap().for_rustls.is_none());
    }
}

#[test]
fn an_identity_is_put_in_order_and_knows_its_names_and_its_key() {
    for algorithm in ["ML-KEM-512", "Ed25519"] {
        let dir = Folder::with_leaves(algorithm);
        let read = |name| std::fs::read(dir.path(name)).unwrap();
        dir.save(
            "all",
            ["intermediate.pem", "server.key", "server.pem"]
                .map(read)
                .concat(),
        );
        let server = dir.identity("all", "all").unwrap();
        assert_eq!(
            (server.chain(), server.chain().len()),
            (dir.server().chain(), 2)
        );
        let names = ["a.example", "A.Example", "::1", "b.example", "not a name"];
        assert_eq!(
            names.map(|name| server.is_for(name)),
            [true, true, true, false, false]
        );

        dir.key("kem", "ML-KEM-768");
        for key in ["client.key", "intermediate.key", "kem.key"] {
            let error = dir.identity("server.pem", key).err().unwrap().to_string();
            assert!(error.contains("does not match the certificate"), "{error}");
        }
    }
}

#[track_caller]
fn assert_rejected(
    verifier: &dyn Verifier,
    (chain, host, time): (&[Vec<u8>], Option<&str>, Duration),
    alert: Alert,
    message: &str,
) {
    let rejection = verifier
        .verify_chain(&Presented::new(chain, host, time))
        .unwrap_err();
    let reason = rejection.reason.downcast_ref::<Refusal>().unwrap();
    assert!(reason.to_string().contains(message), "{reason}");
    assert_eq!(rejection.alert, alert);
}

#[test]
fn each_refusal_has_its_alert() {
    let [dir, other] = [(); 2].map(|()| Folder::with_leaves("ML-KEM-512"));
    let (server, stranger) = (dir.server(), other.server());
    let client = dir.identity("client.pem", "client.key").unwrap();
    let ([policy, pin], chain) = (dir.verifiers(), server.chain());
    let mut forged = chain.to_vec();
    *forged[0].last_mut().unwrap() ^= 1;

    #[rustfmt::skip]
    let by_both = [
        ((chain, HOST, now() + 400 * DAY), Alert::CERTIFICATE_EXPIRED, "has expired"),
        ((chain, HOST, Duration::MAX), Alert::CERTIFICATE_EXPIRED, "has expired"),
        ((chain, HOST, Duration::ZERO), Alert::CERTIFICATE_EXPIRED, "not valid yet"),
        ((chain, None, now()), Alert::UNSUPPORTED_CERTIFICATE, "not for a TLS client"),
        ((&[], HOST, now()), Alert::CERTIFICATE_UNKNOWN, "is malformed"),
        ((&[vec![1]], HOST, now()), Alert::CERTIFICATE_UNKNOWN, "is malformed"),
    ];
    for (case, alert, message) in by_both {
        assert_rejected(&*policy, case, alert, message);
        assert_rejected(&*pin, case, alert, message);
    }
    for (chain, alert, message) in [
        (stranger.chain(), Alert::UNKNOWN_CA, "not from a trusted CA"),
        (&forged, Alert::BAD_CERTIFICATE, "bad signature"),
        (client.chain(), Alert::UNSUPPORTED_CERTIFICATE, "TLS server"),
    ] {
        let case = (chain, HOST, now());
        assert_rejected(&*policy, case, alert, message);
        assert_rejected(&*pin, case, Alert::CERTIFICATE_UNKNOWN, "not the pinned");
    }
    for host in ["b.example", "not a name"] {
        let case = (chain, Some(host), now());
        assert_rejected(&*policy, case, Alert::CERTIFICATE_UNKNOWN, host);
        pin.verify_chain(&Presented::new(&chain[..1], Some(host), now()))
            .unwrap();
    }
    policy
        .verify_chain(&Presented::new(client.chain(), None, now()))
        .unwrap();
    assert_eq!(
        (policy.authorities().len(), pin.authorities().len()),
        (1, 0)
    );
}
