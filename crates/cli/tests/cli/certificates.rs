//! Server certificates, client certificates, and reloading both.

use std::fs;

use kemlane_kit::process::Signal;
use rcgen::{KeyPair, SanType, date_time_ymd};
use tempfile::TempDir;

use crate::support::{Ca, Client, Run, Server, assert_has, get};

fn start(args: &str) -> (Server, Ca) {
    let dir = TempDir::new().unwrap();
    let ca = Ca::new(&dir, "ca");
    ca.issue("server", "localhost");
    let clients = Ca::new(&dir, "clients");
    clients.issue("alice", "alice.example");
    clients.issue("bob", "bob.example");
    clients.issue("alice.example", "impostor.example");
    clients.issue_with("expired", "alice.example", |params, _| {
        params.not_after = date_time_ymd(2001, 1, 1);
    });
    let args = format!("--cert server.pem --key server.key {args}");
    (Server::start_in(dir, &args), ca)
}

fn files(name: &str) -> String {
    format!("--cert {name}.pem --key {name}.key ")
}

#[test]
fn the_name_chooses_the_certificate() {
    let dir = TempDir::new().unwrap();
    let ca = Ca::new(&dir, "ca");
    ca.issue("first", "127.0.0.1");
    ca.issue("exact", "a.example");
    ca.issue("wildcard", "*.example.org");
    let server = Server::start_in(dir, &["first", "exact", "wildcard"].map(files).concat());
    for (name, subject) in [
        ("a.example", "CN=exact"),
        ("b.example.org", "CN=wildcard"),
        ("127.0.0.1", "CN=first"),
    ] {
        let report = server.report(&format!("--servername {name}"));
        assert_eq!(report["certificate"]["subject"], subject);
    }
}

#[test]
fn a_certificate_that_the_client_cannot_verify_is_passed_over() {
    let dir = TempDir::new().unwrap();
    let ca = Ca::new(&dir, "ca");
    ca.issue_with("ed25519", "localhost", |_, key| {
        *key = KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap();
    });
    ca.issue("p256", "localhost");
    let server = Server::start_in(dir, &["ed25519", "p256"].map(files).concat());
    assert_eq!(server.report("")["authentication"], "ed25519");

    let mut provider = kemlane_rustls::provider();
    let algorithms = &mut provider.signature_verification_algorithms;
    let is_p256 = |(scheme, _): &(_, _)| *scheme == rustls::SignatureScheme::ECDSA_NISTP256_SHA256;
    let p256 = algorithms.mapping.iter().position(is_p256).unwrap();
    algorithms.mapping = &algorithms.mapping[p256..=p256];
    let roots = crate::support::root_store(&server.ca_file());
    let builder = rustls::ClientConfig::builder_with_provider(provider.into());
    let builder = builder.with_safe_default_protocol_versions().unwrap();
    let client = Client(builder.with_root_certificates(roots).with_no_client_auth());
    assert_has(&client.get(&server).unwrap(), &["200 OK"]);
}

#[test]
fn a_client_ca_admits_only_its_own_valid_certificates() {
    let (server, _) = start("--client-ca clients.pem");
    server.connect(&files("bob")).succeeds();
    server.logs_connection(&["client=\"DNS:bob.example, CN=bob\"", "outcome=ok"]);
    for request in ["", "--get /"] {
        server
            .connect(request)
            .fails(1, "requires a client certificate");
        server.logs_connection(&["outcome=handshake-failed", "sent no certificate"]);
    }
    server
        .connect(&files("server"))
        .fails(1, "does not trust the issuer");
    server.logs_connection(&["outcome=handshake-failed", "not from a trusted CA"]);
    server
        .connect(&files("expired"))
        .fails(1, "refused our certificate");
    server.logs_connection(&["outcome=handshake-failed", "has expired"]);
}

#[test]
fn allow_client_admits_only_the_named() {
    let (server, ca) =
        start("--client-ca clients.pem --allow-client Alice.example --allow-client c");
    server.connect(&files("alice")).succeeds();
    server.logs_connection(&["client=\"DNS:alice.example, CN=alice\"", "outcome=ok"]);
    server
        .connect(&files("bob"))
        .fails(1, "refused our certificate");
    server.logs_connection(&["none of its names is allowed (DNS:bob.example, CN=bob)"]);
    // Neither a common name beside alternative names, nor the right name from the wrong CA.
    server
        .connect(&files("alice.example"))
        .fails(1, "refused our certificate");
    ca.issue("stranger", "alice.example");
    server
        .connect(&files("stranger"))
        .fails(1, "does not trust the issuer");
}

#[test]
fn a_name_of_one_type_never_passes_for_another() {
    let (server, ca) = start("--client-ca ca.pem --allow-client a.example --allow-client CN=bob");
    let text = |text: &str| text.try_into().unwrap();
    for (alternative, logged) in [
        (None, "(CN=a.example)"),
        (Some(SanType::URI(text("a.example"))), "(URI:a.example,"),
        (
            Some(SanType::Rfc822Name(text("a.example"))),
            "(email:a.example,",
        ),
        (Some(SanType::DnsName(text("CN=bob"))), "(DNS:CN=bob,"),
        (
            Some(SanType::URI(text("x, DNS:a.example"))),
            "(URI:x%2C DNS:a.example,",
        ),
    ] {
        ca.issue_with("a.example", "unused", |params, _| {
            params.subject_alt_names = alternative.clone().into_iter().collect();
        });
        server
            .connect(&files("a.example"))
            .fails(1, "refused our certificate");
        server.logs_connection(&["outcome=handshake-failed", logged, "CN=NAME"]);
    }
    ca.issue("bob", "b.example");
    server.connect(&files("bob")).succeeds();
}

#[test]
fn a_reload_serves_new_certificates_and_spares_open_connections() {
    let (server, ca) = start("");
    let client = Client::new(&server);
    client.get(&server).unwrap();
    server.logs_connection(&["resumed=false"]);
    let mut open = client.handshake(&server);

    ca.issue("server", "new.example");
    server.signal(Signal::HUP);
    server.logs("reloaded");
    assert_has(&get(&mut open, "GET / HTTP/1.1").unwrap(), &["200 OK"]);
    server.logs_connection(&["resumed=true"]);
    server.connect("--servername new.example").succeeds();
    // The client still holds a ticket. Were it honoured, the new name would go unnoticed.
    assert_has(
        &client.get(&server).unwrap_err().to_string(),
        &["not valid for name"],
    );
}

#[test]
fn a_bad_reload_keeps_the_old_certificates() {
    let (server, _) = start("");
    let file = |name| server.dir.path().join(name);
    fs::copy(file("bob.key"), file("server.key")).unwrap();
    server.signal(Signal::HUP);
    assert_has(
        &server.logs("reload failed"),
        &["server.key", "does not match"],
    );
    server.connect("--get /").succeeds();
}

#[test]
fn no_session_outlives_a_changed_client_ca() {
    for version in rustls::ALL_VERSIONS {
        let (server, _) = start("--client-ca clients.pem");
        let client =
            Client::offering(&server, "X25519", &[version]).with_identity(&server, "alice");
        for resumes in [false, *version == &rustls::version::TLS13] {
            client.get(&server).unwrap();
            let resumed = format!("resumed={resumes}");
            server.logs_connection(&[&resumed, "client=\"DNS:alice.example, CN=alice\""]);
        }
        fs::copy(server.ca_file(), server.dir.path().join("clients.pem")).unwrap();
        server.signal(Signal::HUP);
        server.logs("reloaded");
        client.get(&server).unwrap_err();
        server.logs_connection(&["outcome=handshake-failed", "not from a trusted CA"]);
    }
}
