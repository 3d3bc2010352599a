//! `kemlane connect`.

use std::io::{Read, Write};
use std::thread;

use rcgen::{CertificateParams, DnType, KeyPair, date_time_ymd};
use tempfile::TempDir;

use crate::support::{Ca, Run, Server, accept, assert_has, kemlane, listener};

#[test]
fn the_report_agrees_with_the_servers_log() {
    let server = Server::start("");
    let report = server.report("--get /");
    assert_eq!(report["protocol"], "tls13");
    assert_eq!(report["group"], "X25519MLKEM768");
    assert_eq!(report["cipher_suite"], "TLS_AES_256_GCM_SHA384");
    assert_eq!(report["authentication"], "ecdsa_secp256r1_sha256");
    assert_eq!(
        report["backend"],
        kemlane_mlkem::Backend::selected().unwrap().name()
    );
    assert_eq!(report["status"], 200);

    let line = server.logs_connection(&["cipher=TLS_AES_256_GCM_SHA384"]);
    for (ours, theirs) in [("bytes_sent", " received="), ("bytes_received", " sent=")] {
        let logged = line
            .split(theirs)
            .nth(1)
            .unwrap()
            .split(' ')
            .next()
            .unwrap();
        let (logged, reported) = (
            logged.parse::<u64>().unwrap(),
            report[ours].as_u64().unwrap(),
        );
        // The report may be made before close_notify, a record of 24 bytes, has crossed.
        assert!([logged, logged - 24].contains(&reported), "{report} {line}");
    }
    let sent = report["handshake_bytes_sent"].as_u64().unwrap();
    assert!(
        (1216..1700).contains(&sent),
        "one hybrid share, and X25519's: {sent}"
    );
    assert_eq!(server.report("").get("status"), None);
}

#[test]
fn json_spells_out_a_peers_controls_and_loses_nothing() {
    const NAME: &str = "\u{7f}\u{9b}\u{202e}\u{1f511}";
    let dir = TempDir::new().unwrap();
    Ca::new_with(&dir, "ca", |ca| {
        ca.distinguished_name.push(DnType::CommonName, NAME)
    });
    let server = Server::start_in(dir, "--cert ca.pem --key ca.key");
    let json = server.connect("--json").succeeds();
    assert!(json.bytes().all(|byte| byte < 0x7f), "{json:?}");
    assert_has(&json, &[r"CN=\u007f\u009b\u202e\ud83d\udd11"]);
    let names = &server.report("")["certificate"]["names"];
    assert_eq!(names[1], format!("CN={NAME}"));
}

#[test]
fn the_verdict_is_plain() {
    let server = Server::start("");
    assert_has(&server.connect("").succeeds(), &["is post-quantum"]);
    assert_has(
        &server.connect("--groups X25519").succeeds(),
        &["drop --groups"],
    );

    let server = Server::start("--groups X25519");
    assert_has(
        &server.connect("").succeeds(),
        &["is NOT post-quantum", "Hello retry     no"],
    );
    server
        .connect("--require-pq")
        .fails(1, "only post-quantum groups were offered");
}

#[test]
fn a_url_is_requested_and_system_roots_are_used() {
    let server = Server::start("");
    let mut command = kemlane(
        &server.dir,
        &format!("connect https://{}/missing", server.address),
    );
    command.env_remove("SSL_CERT_DIR");
    let output = command.env("SSL_CERT_FILE", server.ca_file()).succeeds();
    assert_has(&output, &["HTTP status     404"]);

    Ca::new(&server.dir, "other");
    command
        .env("SSL_CERT_FILE", "other.pem")
        .fails(1, "not from a trusted CA");
    command
        .env("SSL_CERT_FILE", "missing.pem")
        .fails(1, "give --ca");
}

#[test]
fn a_wrong_name_or_an_expired_certificate_is_refused() {
    let dir = TempDir::new().unwrap();
    let ca = Ca::new(&dir, "ca");
    ca.issue_with("old", "localhost", |params, _| {
        params.not_after = date_time_ymd(2001, 1, 1)
    });
    let server = Server::start_in(dir, "--cert old.pem --key old.key");
    assert_has(&server.logs("WARN"), &["CN=old", "2001-01-01"]);
    server.connect("").fails(1, "has expired");

    ca.issue_with("old", "localhost", |params, _| {
        params.subject_alt_names.clear()
    });
    server.signal(kemlane_kit::process::Signal::HUP);
    server.logs("reloaded");
    server.connect("").fails(1, "has no subjectAltName");

    let server = Server::start("");
    server
        .connect("--servername other.example")
        .fails(1, "not valid for the name other.example");
}

#[test]
fn a_self_signed_certificate_is_trusted_by_name_and_date() {
    let dir = TempDir::new().unwrap();
    Ca::new(&dir, "ca");
    let server = Server::start_in(dir, "--cert ca.pem --key ca.key");
    server.connect("").succeeds();
    server
        .connect("--servername other.example")
        .fails(1, "not valid for the name");

    for (year, message) in [(2001, "has expired"), (3001, "not valid yet")] {
        let (dir, key) = (TempDir::new().unwrap(), KeyPair::generate().unwrap());
        let mut params = CertificateParams::new(["localhost".into()]).unwrap();
        (params.not_before, params.not_after) =
            (date_time_ymd(year, 1, 1), date_time_ymd(year, 2, 1));
        let pem = params.self_signed(&key).unwrap().pem() + &key.serialize_pem();
        std::fs::write(dir.path().join("ca.pem"), pem).unwrap();
        Server::start_in(dir, "--cert ca.pem --key ca.pem")
            .connect("")
            .fails(1, message);
    }
}

#[test]
fn a_server_that_is_silent_or_not_tls_is_an_error() {
    let dir = TempDir::new().unwrap();
    Ca::new(&dir, "ca");
    let (_silent, address) = listener();
    kemlane(
        &dir,
        &format!("connect {address} --ca ca.pem --timeout 0.3"),
    )
    .fails(1, "no answer within 300ms");

    let (plain, address) = listener();
    let peer = thread::spawn(move || {
        let mut socket = accept(&plain);
        socket
            .write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            .unwrap();
        socket.read_to_end(&mut Vec::new()).ok();
    });
    kemlane(&dir, &format!("connect {address} --ca ca.pem")).fails(1, "not TLS");
    peer.join().unwrap();
}

#[test]
fn a_broken_answer_is_an_error() {
    let (upstream, address) = listener();
    let server = Server::start(&format!("--upstream {address}"));
    for answer in [
        "220 ready\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort",
    ] {
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut socket = accept(&upstream);
                assert!(socket.read(&mut [0; 4096]).unwrap() > 0);
                socket.write_all(answer.as_bytes()).unwrap();
            });
            server.connect("--get /").fails(1, "not complete HTTP");
        });
    }
}
