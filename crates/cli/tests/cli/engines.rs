//! `--engine`, and what selects the native one.

use std::fs;
use std::io::Write;

use kemlane_kit::assertions::mode;
use rustls::version::{TLS12, TLS13};
use tempfile::TempDir;

use crate::support::flows::{Flow, serve_all};
use crate::support::{Client, Run, Server, assert_has, kemlane};

#[test]
fn either_engine_talks_to_either() {
    for theirs in ["rustls", "native"] {
        let server = Server::start(&format!("--engine {theirs}"));
        for ours in ["rustls", "native"] {
            let report = server.report(&format!("--engine {ours} --get / --alpn http/1.1"));
            assert_eq!(report["engine"], ours);
            assert_eq!(report["status"], 200);
            assert_eq!(report["flights"].as_array().unwrap().len(), 3);
            server.logs_connection(&[&format!("engine={theirs}"), "http/1.1", "outcome=ok"]);
        }
    }
}

#[test]
fn the_native_engine_answers_plain_http_and_refuses_tls_1_2() {
    let server = Server::start("--engine native");
    let mut socket = server.tcp();
    socket.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    assert_has(&std::io::read_to_string(socket).unwrap(), &["HTTP/1.1 400"]);
    server.logs_connection(&["plain HTTP"]);

    let old = Client::offering(&server, "X25519", &[&TLS12]);
    old.get(&server).unwrap_err();
    server.logs_connection(&["outcome=refused", "that needs --engine rustls"]);
    let retried = Client::offering(&server, "X25519 X25519MLKEM768", &[&TLS13]);
    retried.get(&server).unwrap();
    server.logs_connection(&["engine=native", "retry=true"]);
}

#[test]
fn what_rustls_cannot_do_selects_the_native_engine_or_is_an_error() {
    let server = serve_all("");
    assert_has(&server.logs("using the native engine"), &["kemtls"]);
    for (args, reason) in [
        ("--protocol kemtls", "does not speak kemtls"),
        ("--server-cert d/server.pem", "pinned certificate"),
        ("--small-hello", "without a key share"),
        ("--max-handshake-size 1MiB", "message is fixed"),
    ] {
        let output = server.connect(args).exits(0);
        assert_has(&output.stdout, &["Engine          native"]);
        let note = output.stderr;
        assert_has(&note, &["note: using the native engine", reason]);
        let message = format!("{reason}; drop --engine rustls");
        (server.connect(&format!("{args} --engine rustls"))).fails(2, &message);
    }
}

#[test]
fn a_small_hello_fits_one_packet_and_costs_a_round_trip() {
    let server = serve_all("");
    for protocol in ["tls13", "kemtls"] {
        let report = server.report(&format!("--small-hello --protocol {protocol}"));
        assert_eq!(
            (&report["retry"], &report["round_trips"]),
            (&true.into(), &2.into())
        );
        assert!(report["flights"][0]["bytes"].as_u64().unwrap() < 536);
        assert_eq!(report["group"], "X25519MLKEM768");
    }
}

#[test]
fn slh_dsa_at_level_5_completes_mutual_tls() {
    let dir = TempDir::new().unwrap();
    kemlane(&dir, "cert chain --profile KSfSfSf --level 5 --out .").succeeds();
    fs::copy(dir.path().join("root.pem"), dir.path().join("ca.pem")).unwrap();
    let serve = "--cert server.pem --key server.key --client-ca ca.pem --handshake-timeout 60";
    let server = Server::start_in(dir, serve);
    assert_has(
        &server.logs("using the native engine"),
        &["server.pem", "64 KiB"],
    );

    let report = server.report("--cert client.pem --key client.key --get / --timeout 60");
    assert_eq!(report["engine"], "native");
    assert_eq!(report["authentication"], "slhdsa_sha2_256f");
    server.logs_connection(&["client_authentication=slhdsa_sha2_256f", "outcome=ok"]);
    server
        .connect("--timeout 60")
        .fails(1, "use --engine native");
}

#[test]
fn a_message_may_reach_the_limit_and_no_more() {
    let server = Flow::new("kemtls", false, false).serve("");
    let connect =
        |limit: usize| server.connect(&format!("--protocol kemtls --max-handshake-size {limit}"));
    let error = connect(2000).exits(1).stderr;
    let (_, len) = error.split_once("Certificate has ").expect(&error);
    let len: usize = len.split(' ').next().unwrap().parse().unwrap();
    connect(len).succeeds();
    let message = format!(
        "the limit is {}; raise it with --max-handshake-size",
        len - 1
    );
    connect(len - 1).fails(1, &message);
}

#[test]
fn both_engines_log_the_same_secrets_for_their_owner_alone() {
    for (ours, theirs) in [("rustls", "native"), ("native", "rustls")] {
        let dir = TempDir::new().unwrap();
        let mut serve = kemlane(&dir, &format!("serve --listen 0 --engine {theirs}"));
        serve.env("SSLKEYLOGFILE", "server.log");
        let server = Server::spawn(dir, serve);
        server.logs("warning: SSLKEYLOGFILE is set");
        let mut connect = server.connect(&format!("--engine {ours} --get /"));
        fs::write(server.dir.path().join("client.log"), "").unwrap();
        connect.env("SSLKEYLOGFILE", "client.log").succeeds();

        let [client, served] = ["client.log", "server.log"].map(|name| {
            let path = server.dir.path().join(name);
            assert_eq!(mode(&path), 0o600);
            let text = fs::read_to_string(path).unwrap();
            let mut lines: Vec<_> = text.lines().map(String::from).collect();
            lines.sort();
            lines
        });
        assert_eq!(client.len(), 5);
        assert_eq!(client, served);
        (connect.env("SSLKEYLOGFILE", "missing/keys")).fails(1, "cannot write the key log");
    }
}
