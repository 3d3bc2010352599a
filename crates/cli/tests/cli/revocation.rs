//! `--crl` in `serve`, `connect`, `tunnel` and `cert verify`.

use std::fs;

use kemlane_kit::process::Signal;
use tempfile::TempDir;

use crate::proxy::pass;
use crate::support::pki::{self, CLIENTS, WEB, two_tiers};
use crate::support::{
    Ca, Client, Run, Server, accept, assert_has, assert_reset, kemlane, listener,
};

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
fn every_ca_on_the_path_needs_a_crl_or_an_exemption() {
    for engine in ["rustls", "native"] {
        let args = format!("{WEB} --engine {engine} --client-ca ca.pem --crl ca.crl");
        let server = Server::start_in(two_tiers(), &args);
        assert!(!server.admits("alice"));
        server.logs_connection(&["no CRL covers it", "its issuer, CN=Sub"]);
        let server = Server::start_in(two_tiers(), &format!("{args} --crl-exempt CN=Sub"));
        assert!(server.admits("alice"));

        let client = format!("--engine {engine} --cert alice.pem --key alice.key");
        let connect = |args| server.connect(&format!("{client} {args}"));
        connect("--crl ca.crl").fails(1, "its issuer, CN=Sub");
        connect("--crl sub.crl").fails(1, "no CRL is from its CA CN=ca");
        connect("--crl sub.crl --crl-exempt ca").succeeds();
    }
    let dir = two_tiers();
    let verify = |args| {
        kemlane(
            &dir,
            &format!("cert verify --ca ca.pem --crl ca.crl {args} web.pem"),
        )
    };
    verify("").fails(1, "its issuer, CN=Sub");
    verify("--crl-exempt other").fails(1, "its issuer, CN=Sub");
    let report = verify("--crl-exempt sub").succeeds();
    assert_has(
        &report,
        &["was not checked for revocation", "issuer, CN=Sub"],
    );

    let serve = |args| kemlane(&dir, &format!("serve --listen 0 {WEB} {args}"));
    serve("--client-ca ca.pem --crl sub.crl").fails(1, "ca.pem: no CRL is from its CA CN=ca");
    serve("--crl ca.crl").fails(2, "--client-ca");
}

#[test]
fn a_reload_closes_the_connections_of_a_revoked_client_and_no_others() {
    for (engine, revoked_ca) in [("rustls", false), ("native", false), ("rustls", true)] {
        let (upstream, address) = listener();
        let args = format!("{WEB} {CLIENTS} --engine {engine} --upstream {address}");
        let server = Server::start_in(two_tiers(), &args);
        let [mut alice, mut bob] = ["alice", "bob"].map(|name| {
            let client = Client::new(&server).with_identity(&server, name);
            (client.handshake(&server), accept(&upstream))
        });
        match revoked_ca {
            true => pki::revoke(&server.dir, "ca", "--cert sub.pem"),
            false => pki::revoke(&server.dir, "sub", "--cert alice.pem"),
        }
        server.signal(Signal::HUP);
        server.logs_connection(&["outcome=revoked", "was revoked"]);
        assert_reset(&mut alice.0);
        assert_reset(&mut alice.1);
        match revoked_ca {
            true => assert_reset(&mut bob.0),
            false => pass(b"still here", &mut bob.0, &mut bob.1),
        }
    }
}

#[test]
fn a_reload_closes_a_tunnel_to_a_revoked_server() {
    for pin in ["", "--server-cert web.pem"] {
        let (upstream, address) = listener();
        let server = Server::start_in(two_tiers(), &format!("{WEB} --upstream {address}"));
        let tunnel = server.tunnel(&format!("--crl ca.crl --crl sub.crl {pin}"));
        let (mut program, mut upstream) = (tunnel.tcp(), accept(&upstream));
        pass(b"hello", &mut program, &mut upstream);
        tunnel.reload();
        pass(b"again", &mut program, &mut upstream);
        pki::revoke(&server.dir, "sub", "--cert web.pem");
        tunnel.signal(Signal::HUP);
        tunnel.logs_connection(&["outcome=revoked"]);
        assert_reset(&mut program);
    }
}
