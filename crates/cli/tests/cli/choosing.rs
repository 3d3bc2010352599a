//! Which of several certificates a peer gets, on both engines.

use std::fs;

use rcgen::{CertificateParams, KeyPair, date_time_ymd};
use rustls::{CipherSuite, version};
use tempfile::TempDir;

use crate::support::flows::{add_chain, join};
use crate::support::{Ca, Client, Run, Server};

const BOTH: &str = "--cert a.pem --key a.key --cert b.pem --key b.key";

type Edit = fn(&mut CertificateParams, &mut KeyPair);
const AS_IT_IS: Edit = |_, _| {};
const EXPIRED: Edit = |params, _| params.not_after = date_time_ymd(2001, 1, 1);

/// The common name of the certificate that `client` gets.
fn shown_to(client: &Client, server: &Server) -> String {
    let stream = client.handshake(server);
    let leaf = &stream.conn.peer_certificates().unwrap()[0];
    kemlane_pki::Certificate::from_der(leaf).unwrap().subject()
}

#[test]
fn one_in_date_beats_an_exact_name_which_beats_a_wildcard() {
    let (exact, wildcard) = ("www.a.example", "*.a.example");
    let not_yet: Edit = |params, _| params.not_before = date_time_ymd(3001, 1, 1);
    for engine in ["rustls", "native"] {
        for (a, b) in [
            ((exact, EXPIRED), exact),
            ((exact, not_yet), exact),
            ((wildcard, AS_IT_IS), exact),
            ((exact, EXPIRED), wildcard),
            (("other.example", AS_IT_IS), wildcard),
        ] {
            let dir = TempDir::new().unwrap();
            let ca = Ca::new(&dir, "ca");
            ca.issue_with("a", a.0, a.1);
            ca.issue("b", b);
            let server = Server::start_in(dir, &format!("{BOTH} --engine {engine}"));
            let report = server.report(&format!("--servername {exact}"));
            assert_eq!(
                report["certificate"]["subject"], "CN=b",
                "{engine} {} {b}",
                a.0
            );
        }
    }
}

#[test]
fn a_client_sends_its_certificate_that_is_in_date() {
    let dir = TempDir::new().unwrap();
    let ca = Ca::new(&dir, "ca");
    ca.issue("web", "localhost");
    ca.issue_with("a", "a", EXPIRED);
    ca.issue("b", "b");
    let server = Server::start_in(dir, "--cert web.pem --key web.key --client-ca ca.pem");
    server.connect(BOTH).succeeds();
    server.logs_connection(&["CN=b", "outcome=ok"]);
}

#[test]
fn a_client_gets_a_chain_whose_signatures_it_lists() {
    for engine in ["rustls", "native"] {
        let dir = TempDir::new().unwrap();
        add_chain(&dir, "K:ECDSA-P256:Falcon-512:Falcon-512", "falcon");
        Ca::new(&dir, "plain").issue("b", "localhost");
        join(&dir, &["falcon/root.pem", "plain.pem"], "ca.pem");
        let first = "--cert falcon/server.pem --key falcon/server.key";
        let args = format!("{first} --cert b.pem --key b.key --engine {engine}");
        let server = Server::start_in(dir, &args);
        assert_eq!(shown_to(&Client::new(&server), &server), "CN=b");
        assert_eq!(
            server.report("")["certificate"]["signature_algorithm"],
            "Falcon-512"
        );
    }
}

#[test]
fn in_tls12_the_cipher_suites_and_the_curves_decide() {
    let dir = TempDir::new().unwrap();
    let ca = Ca::new(&dir, "ca");
    ca.issue_with("a", "localhost", |_, key| {
        *key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap();
    });
    ca.issue("b", "localhost");
    let rsa = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/throwaway-test-keys/rsa-2048.key"
    );
    let rsa = fs::read_to_string(rsa).unwrap();
    ca.issue_with("c", "localhost", |_, key| {
        *key = KeyPair::from_pem(&rsa).unwrap()
    });
    let server = Server::start_in(dir, &format!("{BOTH} --cert c.pem --key c.key"));

    let (ecdsa, rsa) = (
        CipherSuite::TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
        CipherSuite::TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
    );
    for (suite, groups, expected) in [
        (ecdsa, "secp256r1 secp384r1", "CN=a"),
        (ecdsa, "secp256r1", "CN=b"),
        (rsa, "secp256r1 secp384r1", "CN=c"),
    ] {
        let client = Client::with_provider(&server, groups, &[&version::TLS12], |provider| {
            provider.cipher_suites.retain(|it| it.suite() == suite);
        });
        assert_eq!(shown_to(&client, &server), expected);
    }
}
