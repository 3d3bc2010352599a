//! Which group a connection ends up on.

use kemlane_suite::Group;
use rustls::version::TLS12;
use rustls::{ALL_VERSIONS, HandshakeKind};

use crate::support::{Client, Run, Server, assert_has};

#[test]
fn other_groups_are_spoken_only_when_named() {
    let others = Group::all().iter().filter(|group| !group.is_standard());
    let names: Vec<_> = others.map(Group::name).collect();
    let named = Server::start(&format!("--groups {}", names.join(",")));
    for &name in &names {
        assert_eq!(named.report(&format!("--groups {name}"))["group"], name);
    }
    let bare = Server::start("");
    let report = bare.report(&format!("--groups {},X25519", names.join(",")));
    assert_eq!(report["group"], "X25519");
}

#[test]
fn a_bare_server_speaks_every_standard_group_without_a_retry() {
    let server = Server::start("");
    for group in Group::all().iter().filter(|group| group.is_standard()) {
        let report = server.report(&format!("--groups {group} --get /"));
        assert_eq!(report["group"], group.name());
        assert_eq!(report["post_quantum"], group.is_post_quantum());
        assert_eq!(report["retry"], false);
        assert_eq!(report["status"], 200);
        server.logs_connection(&[&format!("group={group} "), "retry=false", "outcome=ok"]);
    }
}

#[test]
fn the_hello_is_retried_only_to_reach_a_post_quantum_group() {
    let server = Server::start("");
    for (offered, chosen, retry) in [
        ("X25519 X25519MLKEM768", "X25519MLKEM768", true),
        ("X25519 SecP384r1MLKEM1024", "SecP384r1MLKEM1024", true),
        ("X25519 MLKEM512 MLKEM768", "MLKEM768", true),
        ("X25519 MLKEM512 MLKEM512X25519", "MLKEM512X25519", true),
        ("X25519 MLKEM512X25519 MLKEM768", "MLKEM768", true),
        ("MLKEM512 X25519MLKEM768", "MLKEM512", false),
        ("X25519 secp384r1", "X25519", false),
        ("secp384r1 X25519", "secp384r1", false),
    ] {
        let stream = Client::offering(&server, offered, ALL_VERSIONS).handshake(&server);
        let kind = stream.conn.handshake_kind();
        assert_eq!(
            kind == Some(HandshakeKind::FullWithHelloRetryRequest),
            retry,
            "{offered}"
        );
        drop(stream);
        server.logs_connection(&[&format!("group={chosen} "), &format!("retry={retry}")]);
    }
}

#[test]
fn the_server_follows_its_own_order() {
    let server = Server::start("--groups ml-kem-1024,mlkem768");
    let report = server.report("");
    assert_eq!(report["group"], "MLKEM1024");
    assert_eq!(report["retry"], true);
}

#[test]
fn tls12_gets_a_classical_group() {
    let server = Server::start("");
    let page = Client::offering(&server, "X25519MLKEM768 X25519", &[&TLS12]).get(&server);
    assert_has(&page.unwrap(), &["not post-quantum", "TLS 1.2"]);
    server.logs_connection(&["protocol=tls12", "group=X25519 ", "retry=false"]);
}

#[test]
fn require_pq_refuses_classical_clients_and_says_why() {
    let server = Server::start("--require-pq");
    let refused = "outcome=refused reason=\"one of our post-quantum groups is required";
    server
        .connect("--groups X25519,secp256r1")
        .fails(1, "alert handshake_failure");
    server.logs_connection(&[refused, "only X25519, secp256r1"]);

    let error = Client::offering(&server, "X25519", &[&TLS12])
        .get(&server)
        .unwrap_err();
    assert_has(&error.to_string(), &["ProtocolVersion"]);
    server.logs_connection(&[refused, "no TLS 1.3"]);
}

#[test]
fn resumption_does_not_get_round_require_pq() {
    let server = Server::start("--require-pq");
    let client = Client::offering(&server, "X25519 MLKEM768", ALL_VERSIONS);
    for resumed in ["resumed=false", "resumed=true"] {
        client.get(&server).unwrap();
        server.logs_connection(&["group=MLKEM768", "retry=true", resumed]);
    }
    let mut classical = Client::offering(&server, "X25519", ALL_VERSIONS);
    classical.0.resumption = client.0.resumption;
    classical.get(&server).unwrap_err();
    server.logs_connection(&["outcome=refused"]);
}

#[test]
fn shares_for_a_hybrid_a_kem_and_a_curve_may_come_in_any_order() {
    for engine in ["rustls", "native"] {
        let server = Server::start(&format!("--engine {engine}"));
        for offered in [
            "X25519MLKEM768 MLKEM768 X25519",
            "X25519MLKEM768 X25519 MLKEM768",
            "MLKEM768 X25519MLKEM768 X25519",
            "MLKEM768 X25519 X25519MLKEM768",
            "X25519 X25519MLKEM768 MLKEM768",
            "X25519 MLKEM768 X25519MLKEM768",
        ] {
            let client = Client::offering(&server, offered, ALL_VERSIONS).with_three_shares();
            assert!(client.open_with_hello(&server).1.len() > 1216 + 1184 + 32);
            server.logs_connection(&["outcome=no-hello"]);
            client.get(&server).unwrap();
            server.logs_connection(&["post_quantum=true", "retry=false", "outcome=ok"]);
        }
    }
}
