//! What a caller can tell from an error, and material that is in no file.

use std::error::Error as _;
use std::fs;

use kemlane_net::ErrorKind::{Incompatible, Rejected, Setup, Transport, Untrusted, Usage};
use kemlane_net::{Contents, Groups};
use kemlane_pki::ca::{Issuer, Revocations};
use kemlane_pki::{Refusal, RefusalKind};

use super::*;

#[track_caller]
fn assert_is(error: &Error, kind: kemlane_net::ErrorKind) {
    assert_eq!(error.kind(), kind, "{error}");
    assert!(!error.to_string().contains(" --"), "{error}");
}

fn refusal(error: &Error) -> RefusalKind {
    error
        .source()
        .unwrap()
        .downcast_ref::<Refusal>()
        .unwrap()
        .kind()
}

#[tokio::test]
async fn each_failure_has_its_kind_and_names_no_flag() {
    for (profile, protocol, engine) in EVERY_WAY {
        let (pki, other) = (Pki::new(profile), Pki::new(profile));
        let options = || pki.options(protocol, engine);

        let (mut client, server) = options();
        client.ca_file = Some(other.root());
        let (client, server) = handshake(&ends((client, server)), ROOMY).await;
        let client = client.unwrap_err();
        assert_is(&client, Untrusted);
        assert_eq!(refusal(&client), RefusalKind::UnknownIssuer);
        assert_is(&server.unwrap_err(), Rejected);

        let (mut client, mut server) = options();
        client.tls.groups = Groups::new(&[&Group::MLKEM512], true).unwrap();
        server.tls.groups = Groups::new(&[&Group::MLKEM1024], true).unwrap();
        let (client, server) = handshake(&ends((client, server)), ROOMY).await;
        assert_is(&client.unwrap_err(), Incompatible);
        assert_is(&server.unwrap_err(), Incompatible);

        let (connector, acceptor) = ends(options());
        let closed = || duplex(ROOMY).0;
        let error = connector.connect("localhost", closed()).await.unwrap_err();
        assert_is(&error, Transport);
        assert!(error.source().unwrap().is::<std::io::Error>());
        assert_is(&acceptor.accept(closed()).await.unwrap_err(), Transport);

        let (mut client, _) = options();
        client.ca_file = Some("absent".into());
        let error = Connector::new(client.clone()).err().unwrap();
        assert_is(&error, Setup);
        assert!(error.source().unwrap().is::<kemlane_pki::Error>());
        client.tls.protocols = vec![Protocol::KemtlsPdk];
        assert_is(&Connector::new(client).err().unwrap(), Usage);
    }
}

#[tokio::test]
async fn keys_chains_roots_and_crls_may_be_in_memory() {
    fn is_shareable(_: &(impl Send + Sync + std::fmt::Debug)) {}

    for (profile, protocol, engine) in EVERY_WAY {
        let pki = Pki::new(profile);
        let path = |name: &str| pki.0.path().join(name);
        // One name for all, which only errors use.
        let held = |name: &str| Contents::new("held", fs::read(path(name)).unwrap()).unwrap();
        let identity = |name: &str| {
            IdentityFiles::from_memory(held(&format!("{name}.pem")), held(&format!("{name}.key")))
        };
        let crl = |ca: &str, revocations: &Revocations| {
            let [pem, key, crl] = ["pem", "key", "crl"].map(|it| path(&format!("{ca}.{it}")));
            let issuer = Issuer::open(&pem, &key).unwrap();
            issuer.revoke(&crl, revocations, SystemTime::now()).unwrap();
            held(&format!("{ca}.crl"))
        };
        let crls = ["root", "intermediate"].map(|ca| crl(ca, &Revocations::default()));

        let (mut client, mut server) = pki.options(protocol, engine);
        (client.ca_file, client.ca_contents) = (None, Some(held("root.pem")));
        (client.identities, client.crl_contents) = (vec![identity("client")], crls.to_vec());
        server.identities = Identities::Files(vec![identity("server")]);
        let auth = ClientAuth::from_memory(held("root.pem"), Vec::new());
        server.client_auth = Some(auth.with_crl_contents(crls.to_vec()));
        drop(pki);

        let both = ends((client.clone(), server.clone()));
        both.0.reload().and(both.1.reload()).unwrap();
        let (near, far) = pair(&both).await;
        assert!(far.negotiated().peer_certificate().is_some());
        is_shareable(&near);
        client.crl_contents.truncate(1);
        let (refused, _) = handshake(&ends((client, server)), ROOMY).await;
        assert_eq!(refusal(&refused.unwrap_err()), RefusalKind::MissingCrl);
    }
    assert!(
        Contents::new("empty", [])
            .unwrap_err()
            .to_string()
            .starts_with("empty: ")
    );
}
