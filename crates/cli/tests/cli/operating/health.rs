//! `/health`, and the warnings that come before it fails.

use std::time::UNIX_EPOCH;

use kemlane_kit::process::wait_until;

use super::{Monitor, SIGNATURE, read_header};
use crate::support::pki::{CLIENTS, WEB, reissue, revoke, two_tiers};
use crate::support::{Client, Server, accept, assert_has, assert_reset, bound};

impl Monitor {
    pub(crate) fn health(&self) -> String {
        self.ask("GET /health")
    }
}

#[test]
fn whatever_expires_has_a_metric_and_a_warning_and_then_fails_the_check_until_renewed() {
    type Renew = fn(&tempfile::TempDir, &str);
    let cases: [(Renew, &str, &str); 3] = [
        (
            |dir, args| reissue(dir, "sub", "web", args),
            "certificate_expiry_timestamp_seconds{file=\"web.pem\"}",
            "our certificate",
        ),
        (
            |dir, args| revoke(dir, "ca", args),
            "crl_expiry_timestamp_seconds{file=\"ca.crl\",issuer=\"CN=ca\"}",
            "a CRL",
        ),
        (
            |dir, args| revoke(dir, "sub", args),
            "crl_expiry_timestamp_seconds{file=\"sub.crl\",issuer=\"CN=Sub\"}",
            "a CRL",
        ),
    ];
    let check = |(renew, series, what): (Renew, &str, &str)| {
        let server = Server::start_in(two_tiers(), &format!("{WEB} {CLIENTS} --metrics 0"));
        let (monitor, now) = (Monitor::of(&server), || {
            UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
        });
        assert!(server.admits("alice"));
        assert_has(&monitor.health(), &["200 OK"]);
        for ca in [
            "file=\"ca.pem\",subject=\"CN=ca\"",
            "file=\"web.pem\",subject=\"CN=Sub\"",
        ] {
            assert!(monitor.value(&format!("ca_expiry_timestamp_seconds{{{ca}}}")) > now());
        }

        let start = now();
        renew(&server.dir, "--lifetime 8s");
        assert_has(&server.reload(), &["reloaded"]);
        assert!((start + 7.0..now() + 9.0).contains(&monitor.value(series)));
        server.logs(&format!("WARN {what} will expire soon"));
        server.logs(&format!("WARN {what} has expired"));
        assert_has(&monitor.health(), &["503", "in date"]);

        renew(&server.dir, "");
        server.reload();
        assert_has(&monitor.health(), &["200 OK"]);
    };
    std::thread::scope(|scope| drop(cases.map(|case| scope.spawn(move || check(case)))));
}

#[test]
fn an_upstream_that_refuses_fails_the_check_until_it_is_back() {
    let (port, address) = bound();
    let server = Server::start(&format!(
        "--upstream {address} --proxy-protocol --metrics 0"
    ));
    let monitor = Monitor::of(&server);
    assert_reset(&mut Client::new(&server).handshake(&server));
    assert_has(
        &monitor.health(),
        &["503", "the upstream cannot be reached"],
    );
    port.listen(8).unwrap();
    assert_has(&monitor.health(), &["200 OK"]);
    let local = [SIGNATURE, &[0x20, 0, 0, 0]].concat();
    assert_eq!(read_header(&mut accept(&port.into())), local);
}

#[test]
fn a_tunnel_whose_server_cannot_be_verified_fails_the_check() {
    let server = Server::start_in(two_tiers(), "--cert alice.pem --key alice.key");
    let tunnel = server.tunnel("--metrics 0");
    let monitor = Monitor::of(&tunnel);
    assert_reset(&mut tunnel.tcp());
    assert_has(&monitor.health(), &["503"]);
    server.write("alice.pem", server.read("web.pem"));
    server.write("alice.key", server.read("web.key"));
    server.reload();
    wait_until("its health", || monitor.health().contains("200 OK")).unwrap();
}

#[test]
fn a_tunnel_whose_certificate_is_refused_fails_the_check() {
    let server = Server::start_in(two_tiers(), &format!("{WEB} --client-ca ca.pem"));
    let tunnel = server.tunnel("--metrics 0");
    assert_reset(&mut tunnel.tcp());
    assert_has(&Monitor::of(&tunnel).health(), &["503"]);
}

#[test]
fn a_crl_that_ended_before_the_first_client_fails_the_check() {
    for root in ["--crl ca.crl", "--crl-exempt ca"] {
        let dir = two_tiers();
        revoke(&dir, "sub", "--lifetime 1s");
        let args = format!("{WEB} --client-ca ca.pem --crl sub.crl {root} --metrics 0");
        let server = Server::start_in(dir, &args);
        server.logs("a CRL has expired");
        assert!(!server.admits("alice"));
        assert_has(&Monitor::of(&server).health(), &["503"]);
    }
}
