//! `--crl` in `serve`, `connect` and `cert verify`.

use std::fs;

use rustix::process::Signal;
use tempfile::TempDir;

use crate::support::{Ca, Client, Run, Server, assert_has, kemlane};

const SERVER: &str = "--cert server.pem --key server.key";

fn revoke(dir: &TempDir, args: &str) {
    let args = format!("cert revoke --ca ca.pem --ca-key ca.key --crl ca.crl {args}");
    kemlane(dir, &args).succeeds();
}

fn start(args: &str) -> Server {
    let dir = TempDir::new().unwrap();
    let ca = Ca::new(&dir, "ca");
    for name in ["server", "alice", "bob"] {
        ca.issue(name, "localhost");
    }
    revoke(&dir, "");
    Server::start_in(dir, &format!("{SERVER} {args}"))
}

#[test]
fn a_reload_revokes_a_client_whatever_sessions_it_holds() {
    for version in rustls::ALL_VERSIONS {
        let server = start("--client-ca ca.pem --crl ca.crl");
        let alice = Client::offering(&server, "X25519", &[version]).with_identity(&server, "alice");
        alice.get(&server).unwrap();
        server.logs_connection(&["outcome=ok"]);

        revoke(&server.dir, "--cert alice.pem");
        server.signal(Signal::HUP);
        server.logs("reloaded");
        alice.get(&server).unwrap_err();
        server.logs_connection(&["certificate 1 (CN=alice) was revoked", "ca.crl"]);

        fs::write(server.dir.path().join("ca.crl"), "").unwrap();
        server.signal(Signal::HUP);
        assert_has(&server.logs("reload failed"), &["ca.crl: is empty"]);
        (server.connect("--cert alice.pem --key alice.key")).fails(1, "as revoked");
        server.connect("--cert bob.pem --key bob.key").succeeds();
    }
}

#[test]
fn connect_and_verify_refuse_a_revoked_server() {
    let server = start("");
    let verify = || {
        kemlane(
            &server.dir,
            "cert verify --ca ca.pem --crl ca.crl server.pem",
        )
    };
    server.connect("--crl ca.crl").succeeds();
    verify().succeeds();

    revoke(&server.dir, "--cert server.pem");
    let revoked = "certificate 1 (CN=server) was revoked";
    server.connect("--crl ca.crl").fails(1, revoked);
    verify().fails(1, revoked);
}

#[test]
fn verify_says_which_ca_has_no_crl() {
    let dir = TempDir::new().unwrap();
    let sub = Ca::new(&dir, "ca").delegate("sub", Vec::new());
    sub.issue("leaf", "localhost");
    let read = |name| fs::read_to_string(dir.path().join(name)).unwrap();
    fs::write(
        dir.path().join("chain"),
        read("leaf.pem") + &read("sub.pem"),
    )
    .unwrap();
    revoke(&dir, "");
    let report = kemlane(&dir, "cert verify --ca ca.pem --crl ca.crl chain").succeeds();
    assert_has(
        &report,
        &["(CN=leaf) was not checked for revocation", "issuer, CN=sub"],
    );
    kemlane(&dir, "serve --crl ca.crl").fails(2, "--client-ca");
}
