//! What the certificates in `--ca` and `--client-ca` vouch for.

use std::fs;
use std::sync::Arc;

use kemlane_pki::IdentityFiles;
use rcgen::{CertificateParams, IsCa, KeyUsagePurpose, date_time_ymd};
use rustls::sign::SingleCertAndKey;
use tempfile::TempDir;

use crate::support::{Ca, Client, Run, Server, kemlane};

type Edit = fn(&mut CertificateParams);

const LEAF: &str = "--cert leaf.pem --key leaf.key";
const ROOT: &str = "--cert root.pem --key root.key";

/// A server with a sound certificate that trusts `root.pem` for clients. That has issued `leaf.pem`.
fn trusting(edit: Edit, args: &str) -> Server {
    let dir = TempDir::new().unwrap();
    Ca::new(&dir, "ca").issue("server", "localhost");
    Ca::new_with(&dir, "root", edit).issue("leaf", "localhost");
    let args = format!("--cert server.pem --key server.key --client-ca root.pem {args}");
    Server::start_in(dir, &args)
}

#[test]
fn only_a_ca_within_its_dates_vouches_for_others() {
    let not_ca = "(CN=root) is not a CA";
    let cases: [(Edit, _); _] = [
        (|root| root.is_ca = IsCa::ExplicitNoCa, not_ca),
        (|root| root.is_ca = IsCa::NoCa, not_ca),
        (
            |root| root.key_usages = vec![KeyUsagePurpose::DigitalSignature],
            "(CN=root) may not issue",
        ),
        (
            |root| root.not_after = date_time_ymd(2001, 1, 1),
            "(CN=root) has expired",
        ),
        (
            |root| root.not_before = date_time_ymd(3001, 1, 1),
            "(CN=root) is not valid yet",
        ),
    ];
    for (edit, reason) in cases {
        let server = trusting(edit, "");
        server.connect(LEAF).fails(1, "the server");
        server.logs_connection(&["outcome=handshake-failed", reason]);

        let serve = kemlane(&server.dir, &format!("serve --listen 0 {LEAF}"));
        let leaf = Server::spawn(TempDir::new().unwrap(), serve);
        let connect = format!("connect {} --servername localhost", leaf.address);
        kemlane(&server.dir, &format!("{connect} --ca root.pem")).fails(1, reason);
        kemlane(&server.dir, &connect)
            .env_remove("SSL_CERT_DIR")
            .env("SSL_CERT_FILE", "root.pem")
            .fails(1, reason);
    }
}

#[test]
fn an_intermediate_vouches_only_if_it_may_sign_certificates() {
    for usage in [
        KeyUsagePurpose::KeyCertSign,
        KeyUsagePurpose::DigitalSignature,
    ] {
        let dir = TempDir::new().unwrap();
        let ca = Ca::new(&dir, "ca");
        ca.issue("server", "localhost");
        ca.delegate("sub", vec![usage]).issue("leaf", "localhost");
        let read = |name| fs::read_to_string(dir.path().join(name)).unwrap();
        fs::write(
            dir.path().join("leaf.pem"),
            read("leaf.pem") + &read("sub.pem"),
        )
        .unwrap();

        let server = Server::start_in(dir, "--cert server.pem --key server.key --client-ca ca.pem");
        let serve = kemlane(&server.dir, &format!("serve --listen 0 {LEAF}"));
        let leaf = Server::spawn(TempDir::new().unwrap(), serve);
        let connect = format!(
            "connect {} --servername localhost --ca ca.pem",
            leaf.address
        );
        if usage == KeyUsagePurpose::KeyCertSign {
            server.connect(LEAF).succeeds();
            kemlane(&server.dir, &connect).succeeds();
        } else {
            server.connect(LEAF).fails(1, "does not trust the issuer");
            kemlane(&server.dir, &connect).fails(1, "certificate 2 (CN=sub) may not issue");
        }
    }
}

#[test]
fn more_issuers_than_a_handshake_can_name_do_no_harm() {
    let dir = TempDir::new().unwrap();
    let read = |name: &str| fs::read_to_string(dir.path().join(format!("{name}.pem"))).unwrap();
    let names = (0..400).map(|i| format!("{i:0200}"));
    let others: String = names
        .map(|name| (Ca::new(&dir, &name), read(&name)).1)
        .collect();
    Ca::new(&dir, "ca").issue("leaf", "localhost");
    fs::write(dir.path().join("many.pem"), others + &read("ca")).unwrap();
    let server = Server::start_in(dir, &format!("{LEAF} --client-ca many.pem"));
    server.connect(LEAF).succeeds();
}

#[test]
fn an_expired_ca_does_no_harm_to_the_rest_of_a_bundle() {
    let dir = TempDir::new().unwrap();
    let read = || fs::read_to_string(dir.path().join("ca.pem")).unwrap();
    Ca::new_with(&dir, "ca", |ca| ca.not_after = date_time_ymd(2001, 1, 1));
    let expired = read();
    Ca::new(&dir, "ca").issue("leaf", "localhost");
    fs::write(dir.path().join("ca.pem"), expired + &read()).unwrap();
    let server = Server::start_in(dir, &format!("{LEAF} --client-ca ca.pem"));
    server.connect(LEAF).succeeds();
}

#[test]
fn pins_need_no_ca_on_either_side() {
    let dir = TempDir::new().unwrap();
    Ca::new_with(&dir, "ca", |pin| pin.is_ca = IsCa::ExplicitNoCa);
    Ca::new(&dir, "unlisted").issue("leaf", "a.example");
    let server = Server::start_in(dir, "--cert ca.pem --key ca.key --client-ca leaf.pem");
    server.connect(LEAF).succeeds();
    server.logs_connection(&["DNS:a.example", "outcome=ok"]);
}

#[test]
fn a_pinned_client_needs_its_dates_an_allowed_name_and_its_key() {
    let server = trusting(|pin| pin.not_after = date_time_ymd(2001, 1, 1), "");
    server.connect(ROOT).fails(1, "refused our certificate");
    server.logs_connection(&["(CN=root) has expired"]);

    let no_ca: Edit = |pin| pin.is_ca = IsCa::ExplicitNoCa;
    let server = trusting(no_ca, "--allow-client a.example");
    server.connect(ROOT).fails(1, "refused our certificate");
    server.logs_connection(&["none of its names is allowed"]);

    let server = trusting(no_ca, "--allow-client localhost");
    let load = |name| {
        let file = |extension| server.dir.path().join(name).with_extension(extension);
        let files = IdentityFiles::new(file("pem"), file("key"));
        crate::support::certified_key(&files)
    };
    for version in rustls::ALL_VERSIONS {
        for (key, outcome) in [("root", "outcome=ok"), ("leaf", "does not match the key")] {
            let mut identity = load("root");
            identity.key = load(key).key;
            let mut client = Client::offering(&server, "X25519", &[version]);
            client.0.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
            assert_eq!(client.get(&server).is_ok(), key == "root");
            server.logs_connection(&[outcome]);
        }
    }
}
