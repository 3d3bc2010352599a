//! The port of `--metrics`: its health check and its limits.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use kemlane_kit::process::Signal;
use tempfile::TempDir;

use super::{Monitor, assert_closed};
use crate::proxy::relayed;
use crate::support::{Client, Run, Server, assert_has, kemlane, listener};

#[test]
fn health_fails_while_connections_drain() {
    let (server, _client, _upstream) = relayed("--metrics 0 --drain-timeout 1h");
    let monitor = Monitor::of(&server);
    assert_has(&monitor.ask("GET /health"), &["200 OK"]);
    server.signal(Signal::TERM);
    server.logs("draining connections=1");
    assert_has(&monitor.ask("GET /health"), &["503 Service Unavailable"]);
    assert_eq!(monitor.value("draining"), 1.0);
}

#[test]
fn clients_are_served_during_the_delay_which_time_or_a_second_signal_ends() {
    let server = Server::start("--metrics 0 --drain-delay 1h");
    let monitor = Monitor::of(&server);
    server.signal(Signal::TERM);
    server.logs("failing the health check");
    assert_has(&monitor.ask("HEAD /health"), &["503"]);
    Client::new(&server).get(&server).unwrap();
    server.logs_connection(&["outcome=ok"]);
    server.signal(Signal::TERM);
    server.exits();

    let (server, _client, _upstream) = relayed("--drain-delay 100ms --drain-timeout 1h");
    server.signal(Signal::TERM);
    server.logs("draining connections=1");
    TcpStream::connect(server.address).unwrap_err();
}

#[test]
fn other_requests_are_refused() {
    let server = Server::start("--metrics 0");
    let monitor = Monitor::of(&server);
    assert_has(&monitor.ask("GET /"), &["404", "/metrics"]);
    assert_has(&monitor.ask("POST /metrics"), &["405"]);
    let endless = format!("GET /metrics HTTP/1.1\r\nA: {}", "a".repeat(8 << 10));
    for (request, status) in [("\x16\x03\x01\0\0", "400"), (&endless[..8 << 10], "431")] {
        let (mut tcp, mut answer) = (monitor.tcp(), [0; 12]);
        tcp.write_all(request.as_bytes()).unwrap();
        tcp.read_exact(&mut answer).unwrap();
        assert_eq!(answer, format!("HTTP/1.1 {status}").as_bytes());
    }
}

#[test]
fn idle_connections_make_way_for_a_health_check_and_do_not_last() {
    let server = Server::start("--metrics 0");
    let monitor = Monitor::of(&server);
    let mut idle: Vec<_> = (0..32).map(|_| monitor.tcp()).collect();
    assert_has(&monitor.ask("GET /health"), &["200 OK"]);
    let newest = idle.pop().unwrap();
    assert_closed(idle.remove(0));

    newest.set_nonblocking(true).unwrap();
    let error = newest.peek(&mut [0]).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::WouldBlock);
    newest.set_nonblocking(false).unwrap();
    assert_closed(newest);
}

#[test]
fn a_port_in_use_names_its_flag() {
    let (dir, (_taken, address)) = (TempDir::new().unwrap(), listener());
    let args = format!("serve --listen 0 --metrics {address}");
    kemlane(&dir, &args).fails(1, "choose another address with --metrics");
}
