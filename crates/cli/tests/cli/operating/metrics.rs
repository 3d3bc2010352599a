//! What `/metrics` counts, and when.

use std::fs;
use std::io::Write;

use kemlane_kit::process::{Process, Signal};
use tempfile::TempDir;

use super::Monitor;
use crate::proxy::{pass, relayed};
use crate::support::flows::Flow;
use crate::support::{Ca, Client, Run, Server, assert_has, kemlane, script};

fn handshakes(engine: &str, group: &str, post_quantum: bool, protocol: &str) -> String {
    format!(
        "handshakes_total{{engine=\"{engine}\",group=\"{group}\",post_quantum=\"{post_quantum}\",\
         protocol=\"{protocol}\"}}"
    )
}

fn ended(outcome: &str) -> String {
    format!("connections_total{{outcome=\"{outcome}\"}}")
}

#[test]
fn handshakes_and_bytes_count_while_the_connection_is_open() {
    let (server, mut client, mut upstream) = relayed("--metrics 0");
    let monitor = Monitor::of(&server);
    assert!(monitor.0.ip().is_loopback());
    let hybrid = handshakes("rustls", "X25519MLKEM768", true, "tls13");
    assert_eq!(monitor.value(&hybrid), 1.0);
    assert_eq!(monitor.value("handshake_duration_seconds_count"), 1.0);
    assert!(monitor.value("handshake_duration_seconds_sum") > 0.0);
    assert_eq!(monitor.value("open_connections"), 1.0);
    assert_eq!(monitor.value(&ended("no-close-notify")), 0.0);

    let before = monitor.value("received_bytes_total");
    pass(&[7; 1000], &mut client, &mut upstream);
    // One record: its header, its type and its tag.
    let received = monitor.value("received_bytes_total");
    assert_eq!(received - before, 1022.0);

    drop(client);
    let line = server.logs_connection(&["outcome=no-close-notify"]);
    let sent = monitor.value("sent_bytes_total");
    assert_has(&line, &[&format!("received={received} sent={sent} ")]);
    assert_eq!(monitor.value("open_connections"), 0.0);
    assert_eq!(monitor.value(&ended("no-close-notify")), 1.0);
    assert_eq!(monitor.value(&hybrid), 1.0);
}

#[test]
fn the_share_is_of_completed_handshakes_and_no_label_is_a_peers() {
    let server = Server::start("--metrics 0");
    let monitor = Monitor::of(&server);
    assert!(monitor.value("post_quantum_ratio").is_nan());
    let old = Client::offering(&server, "X25519 secp256r1", &[&rustls::version::TLS12]);
    let new = Client::new(&server);
    for client in [&old, &new, &new, &new] {
        client.get(&server).unwrap();
        server.logs_connection(&["outcome=ok"]);
    }
    server.connect("--servername chosen.example").fails(1, "");
    server.logs_connection(&["chosen.example", "outcome=handshake-failed"]);

    assert_eq!(monitor.value("post_quantum_ratio"), 0.75);
    let classical = handshakes("rustls", "X25519", false, "tls12");
    assert_eq!(monitor.value(&classical), 1.0);
    assert_eq!(monitor.value(&ended("ok")), 4.0);
    assert_eq!(monitor.value(&ended("handshake-failed")), 1.0);
    assert!(!monitor.ask("GET /metrics").contains("chosen"));
}

#[test]
fn a_tunnel_counts_its_own_handshakes() {
    let flow = Flow::new("kemtls", false, true);
    let server = flow.serve("");
    let flags = "--servername localhost --groups MLKEM768 --metrics 0";
    let tunnel = server.tunnel(&format!("{} {flags}", flow.client_flags()));
    let monitor = Monitor::of(&tunnel);
    crate::support::get(&mut tunnel.tcp(), "GET / HTTP/1.1").unwrap();
    let series = handshakes("native", "MLKEM768", true, "kemtls");
    assert_eq!(monitor.value(&series), 1.0);
    let expiry = "certificate_expiry_timestamp_seconds{file=\"k/client.pem\"}";
    assert!(monitor.value(expiry) > 0.0);
}

#[test]
fn the_expiry_is_that_of_the_certificate_in_use() {
    let dir = TempDir::new().unwrap();
    let ca = Ca::new(&dir, "ca");
    let issue = |year| {
        let expiry = rcgen::date_time_ymd(year, 1, 1);
        ca.issue_with("a", "localhost", |params, _| params.not_after = expiry);
    };
    issue(2100);
    let server = Server::start_in(dir, "--cert a.pem --key a.key --metrics 0");
    let monitor = Monitor::of(&server);
    let state = || {
        [
            "certificate_expiry_timestamp_seconds{file=\"a.pem\"}",
            "reloads_total{result=\"ok\"}",
            "reloads_total{result=\"failed\"}",
            "last_reload_successful",
        ]
        .map(|series| monitor.value(series))
    };
    assert_eq!(state(), [4102444800.0, 0.0, 0.0, 1.0]);

    issue(2101);
    fs::write(server.dir.path().join("a.key"), "").unwrap();
    server.signal(Signal::HUP);
    server.logs("reload failed");
    assert_eq!(state(), [4102444800.0, 0.0, 1.0, 0.0]);

    issue(2101);
    server.signal(Signal::HUP);
    server.logs("reloaded");
    assert_eq!(state(), [4133980800.0, 1.0, 1.0, 1.0]);
}

#[test]
fn a_certificate_from_a_pipe_has_its_expiry() {
    let dir = TempDir::new().unwrap();
    Ca::new(&dir, "ca").issue("a", "localhost");
    let (reader, mut writer) = std::io::pipe().unwrap();
    let chain = fs::read(dir.path().join("a.pem")).unwrap();
    writer.write_all(&chain).unwrap();
    drop(writer);
    let args = "serve --listen 0 --cert /dev/stdin --key a.key --metrics 0";
    let process = Process::start_with(&mut kemlane(&dir, args), |it| it.stdin(reader));
    let server = Server::of(dir, process.unwrap());
    let series = "certificate_expiry_timestamp_seconds{file=\"/dev/stdin\"}";
    // rcgen's default, the year 4096.
    assert_eq!(Monitor::of(&server).value(series), 67090118400.0);
}

#[test]
fn a_shortage_of_descriptors_is_foretold_and_counted() {
    let dir = TempDir::new().unwrap();
    let line = r#"ulimit -n 32 && exec "$0" serve --listen 0 --state-dir state --metrics 0"#;
    let command = script(&dir, line);
    let server = Server::spawn(dir, command);
    let monitor = Monitor::of(&server);
    server.logs("descriptors will run out first");
    let crowd: Vec<_> = (0..40).map(|_| server.tcp()).collect();
    server.logs("cannot accept");
    drop(crowd);
    for _ in 0..40 {
        server.logs_connection(&["outcome=no-hello"]);
    }
    assert!(monitor.value("accept_errors_total") >= 1.0);
    server.connect("--get /").succeeds();
}
