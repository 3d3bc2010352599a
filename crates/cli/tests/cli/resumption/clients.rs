//! A resumed client must be one that a full handshake would admit now.

use std::fs;
use std::io::Read;
use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use kemlane_pki::IdentityFiles;
use rustls::sign::SingleCertAndKey;
use tempfile::TempDir;

use super::{SHARED, begins, begins_again, copy, resumes, start};
use crate::proxy::pass;
use crate::support::flows::join;
use crate::support::pki::{CLIENTS, reissue, revoke, root};
use crate::support::{Client, Run, Server, accept, assert_has, certified_key, kemlane, listener};

fn alice(server: &Server) -> Client {
    Client::new(server).with_identity(server, "alice")
}

/// Neither its ticket nor its certificate will do.
#[track_caller]
fn is_turned_away(client: &Client, server: &Server, ticket: &str, certificate: &str) {
    client.get(server).unwrap_err();
    let refused = format!("ticket_refused={ticket} ");
    server.logs_connection(&["outcome=handshake-failed", &refused, certificate]);
}

#[test]
fn a_resumed_client_has_its_name_in_the_log_and_at_the_upstream() {
    let (upstream, address) = listener();
    let args = format!("{SHARED} {CLIENTS} --upstream {address} --proxy-protocol");
    let a = start(&args);
    let (b, client) = (copy(&a, &args), alice(&a));
    let fields = [(&a, "resumed=false"), (&b, "resumed=true")].map(|(server, resumed)| {
        let (mut stream, mut header) = (client.handshake(server), [0; 28]);
        let mut inner = accept(&upstream);
        inner.read_exact(&mut header).unwrap();
        let mut fields = vec![0; usize::from(header[15]) - 12];
        inner.read_exact(&mut fields).unwrap();
        pass(b"answer", &mut inner, &mut stream);
        drop((stream, inner));
        server.logs_connection(&[resumed, "client=\"DNS:alice, CN=alice\""]);
        fields
    });
    assert!(fields[0].ends_with(b"\xe0\0\x09DNS:alice"));
    assert_eq!(fields[0], fields[1]);
}

#[test]
fn a_revocation_ends_a_session_and_its_open_connection_and_no_other() {
    let server = start(CLIENTS);
    let bob = Client::new(&server).with_identity(&server, "bob");
    let clients = [alice(&server), alice(&server), bob];
    for client in &clients {
        begins(client, &server);
        resumes(client, &server);
    }
    let [open, later, bob] = &clients;
    let mut open = open.handshake(&server);
    // The ticket shows that the server has finished the handshake too.
    open.conn.read_tls(&mut open.sock).unwrap();
    revoke(&server.dir, "sub", "--cert alice.pem");
    server.signal(kemlane_kit::process::Signal::HUP);
    server.logs_connection(&["resumed=true", "outcome=revoked"]);
    is_turned_away(later, &server, "untrusted", "revoked");
    resumes(bob, &server);
}

#[test]
fn a_session_ends_with_its_certificate() {
    let server = start(CLIENTS);
    reissue(
        &server.dir,
        "sub",
        "alice",
        "--purpose client --lifetime 5s",
    );
    let client = alice(&server);
    begins(&client, &server);
    sleep(Duration::from_secs(6));
    is_turned_away(&client, &server, "untrusted", "expired");
}

#[test]
fn a_session_ends_when_a_crl_falls_due() {
    let server = start(CLIENTS);
    let client = alice(&server);
    begins(&client, &server);
    revoke(&server.dir, "sub", "--lifetime 5s");
    assert_has(&server.reload(), &["reloaded"]);
    sleep(Duration::from_secs(6));
    is_turned_away(&client, &server, "untrusted", "CRL");
}

#[test]
fn a_stricter_copy_takes_no_laxer_ones_word() {
    let lax = start(&format!("{SHARED} {CLIENTS}"));
    root(&lax.dir, "other");
    for (args, why) in [
        ("--client-ca other.pem", "not from a trusted CA"),
        ("--client-ca ca.pem --allow-client bob", "names is allowed"),
    ] {
        let (strict, client) = (copy(&lax, &format!("{SHARED} {args}")), alice(&lax));
        begins(&client, &lax);
        is_turned_away(&client, &strict, "untrusted", why);
    }
}

#[test]
fn no_session_passes_between_an_open_copy_and_one_that_asks_for_certificates() {
    let open = start(SHARED);
    let closed = copy(&open, &format!("{SHARED} {CLIENTS}"));
    let anonymous = Client::new(&open);
    begins(&anonymous, &open);
    is_turned_away(&anonymous, &closed, "mismatch", "certificate");

    // The open one would report a name that it cannot check.
    let client = alice(&open);
    begins(&client, &closed);
    begins_again(&client, &open, "mismatch");
}

#[test]
fn a_post_quantum_chain_rides_in_its_ticket_unless_it_is_too_large() {
    for (args, fits) in [
        ("--profile KDDD --level 5", true),
        ("--profile KDDD-DSf --level 1", false),
    ] {
        let dir = TempDir::new().unwrap();
        kemlane(&dir, &format!("cert chain {args} --out .")).succeeds();
        join(&dir, &["client.pem", "intermediate.pem"], "client.pem");
        fs::copy(dir.path().join("root.pem"), dir.path().join("ca.pem")).unwrap();
        let args = "--cert server.pem --key server.key --client-ca root.pem";
        let server = Server::start_in(dir, args);
        let client = Client::new(&server).with_identity(&server, "client");
        begins(&client, &server);
        match fits {
            true => assert_has(&resumes(&client, &server), &["client=\"DNS:client"]),
            false => begins(&client, &server),
        }
    }
}

#[test]
fn an_empty_certificate_after_a_sound_chain_costs_only_the_ticket() {
    let server = start(CLIENTS);
    let [chain, key] = ["alice.pem", "alice.key"].map(|it| server.dir.path().join(it));
    let mut identity = certified_key(&IdentityFiles::new(chain, key));
    identity.cert.push(Vec::new().into());
    let mut client = Client::new(&server);
    client.0.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
    begins(&client, &server);
    begins(&client, &server);
}
