//! A device that is missing, dies or comes back.

use std::fs;
use std::io::Write;
use std::os::unix::net::UnixListener;
use std::thread;

use kemlane_kit::process::Signal;

use super::Hsm;
use crate::operating::Monitor;
use crate::proxy::pass;
use crate::support::flows::serve_all;
use crate::support::{Run, Server, accept, assert_has, assert_reset, get, kemlane, listener};

#[track_caller]
fn is_turned_away(tunnel: &Server, message: &str) {
    assert_reset(&mut tunnel.tcp());
    tunnel.logs_connection(&[message]);
}

#[test]
fn a_missing_device_is_an_error() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("file"), "precious").unwrap();
    drop(UnixListener::bind(dir.path().join("stale")).unwrap());
    for command in [
        "connect localhost:1",
        "tunnel localhost:1 --listen 0",
        "serve --listen 0",
    ] {
        for (path, message) in [
            ("absent", "cannot reach it"),
            ("stale", "cannot reach it"),
            ("file", "neither a Unix socket nor a serial port"),
        ] {
            kemlane(&dir, &format!("{command} --hsm {path}")).fails(1, message);
        }
    }
    assert_eq!(fs::read(dir.path().join("file")).unwrap(), b"precious");
}

#[test]
fn a_device_that_hangs_is_an_error() {
    let (hsm, server) = (Hsm::start(), serve_all(""));
    let tunnel = server.tunnel(&format!("--handshake-timeout 60 {}", hsm.flags()));
    hsm.daemon.signal(Signal::STOP).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| hsm.command("keys").fails(1, "did not answer within 8s"));
        assert_reset(&mut tunnel.tcp());
    });
    tunnel.logs_connection(&["did not answer within 8s"]);
}

#[test]
fn a_restart_ends_open_connections_and_new_ones_log_in_again() {
    let (mut hsm, (upstream, address)) = (Hsm::start(), listener());
    let server = serve_all(&format!("--upstream {address}"));
    let tunnel = server.tunnel(&format!("--protocol pqlim {}", hsm.flags()));
    let open = || {
        let (mut client, mut far_end) = (tunnel.tcp(), accept(&upstream));
        pass(b"hello", &mut client, &mut far_end);
        pass(b"hello", &mut far_end, &mut client);
        (client, far_end)
    };
    let (mut old, _far_end) = open();
    hsm.daemon.kill();
    hsm.revive();

    // The new connection has the same handles as the old, which must neither use nor release them.
    let (mut new, mut far_end) = open();
    old.write_all(b"under whose key?").unwrap();
    assert_reset(&mut old);
    tunnel.logs_connection(&["this connection's keys with it"]);
    pass(b"still here", &mut new, &mut far_end);
    pass(b"still here", &mut far_end, &mut new);

    hsm.daemon.kill();
    is_turned_away(&tunnel, "cannot reach it");
    hsm.revive();
    open();
}

#[test]
fn a_server_outlives_its_daemon_but_not_its_key() {
    let mut hsm = Hsm::start();
    let flags = format!(
        "--protocol kemtls {} {}",
        hsm.certify("server", ""),
        hsm.flags()
    );
    let server = Server::start_in(hsm.files(), &flags);
    let mut connect = server.connect("--protocol kemtls --get /");
    hsm.daemon.kill();
    connect.fails(1, "internal_error");
    server.logs_connection(&["cannot reach it"]);
    hsm.revive();
    connect.succeeds();
    server.logs_connection(&["outcome=ok"]);
    hsm.command("destroy 1").succeeds();
    connect.fails(1, "failed");
    server.logs_connection(&["no such key"]);
}

#[test]
fn a_pin_that_has_become_wrong_is_tried_once() {
    let (mut hsm, server) = (Hsm::start(), serve_all(""));
    let tunnel = server.tunnel(&hsm.flags());
    let mut change = hsm.command("change-pin");
    change.env("KEMLANE_NEW_PIN", "another").succeeds();
    hsm.daemon.kill();
    hsm.revive();
    for _ in 0..6 {
        is_turned_away(&tunnel, "no longer takes our PIN");
    }
    assert_eq!(hsm.status()["tries_left"], 4);
}

#[test]
fn a_delay_only_puts_off_the_next_login() {
    let (mut hsm, server) = (Hsm::start(), serve_all(""));
    let tunnel = server.tunnel(&hsm.flags());
    hsm.plant_failures(200);
    is_turned_away(&tunnel, "takes no PIN from this user");
    hsm.plant_failures(4);
    assert_has(
        &get(&mut tunnel.tcp(), "GET / HTTP/1.1").unwrap(),
        &["200 OK"],
    );
}

#[test]
fn health_follows_the_hsm_and_its_key() {
    let mut hsm = Hsm::start();
    let identity = hsm.certify("server", "--lifetime 2d");
    let args = format!("--protocol kemtls {} {identity} --metrics 0", hsm.flags());
    let server = Server::start_in(hsm.files(), &args);
    let monitor = Monitor::of(&server);
    assert_has(&monitor.health(), &["200 OK"]);
    assert_has(
        &monitor.ask("GET /metrics"),
        &["hsm_key_expiry_timestamp_seconds{"],
    );
    hsm.daemon.kill();
    assert_has(&monitor.health(), &["503", "does not answer"]);
    hsm.revive();
    assert_has(&monitor.health(), &["200 OK"]);
    hsm.command("destroy 1").succeeds();
    assert_has(&monitor.health(), &["503", "has gone or ended"]);
}
