//! `cert verify` and `cert inspect`.

use std::fs;

use rcgen::{DnType, date_time_ymd};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Ca, Client, Run, Server, assert_has, kemlane};

fn chain(profile: &str) -> TempDir {
    let dir = TempDir::new().unwrap();
    let args = format!("cert chain --profile {profile} --level 3 --out c");
    kemlane(&dir, &args).succeeds();
    dir
}

fn read(dir: &TempDir, name: &str) -> String {
    fs::read_to_string(dir.path().join(name)).unwrap()
}

#[test]
fn verify_holds_a_chain_to_each_flag() {
    for (profile, key) in [("KDDD", "ML-DSA-65"), ("KKDD", "ML-KEM-768")] {
        let dir = chain(profile);
        let verify = |args| kemlane(&dir, &format!("cert verify --ca c/root.pem {args}"));
        let all = "c/server.pem --host ::1 --purpose server --key c/server.key";
        assert_has(&verify(all).succeeds(), &["c/server.pem: OK", key]);
        verify("c/client.pem").succeeds();
        verify("c/intermediate.pem --key c/intermediate.key").succeeds();
        assert_has(
            &verify("c/root.pem").succeeds(),
            &["its own signature holds"],
        );

        verify("c/server.pem --host a.example").fails(1, "not valid for the name a.example");
        verify("c/server.pem --purpose client").fails(1, "is not for a TLS client");
        verify("c/server.pem --key c/client.key").fails(1, "does not match the certificate");
        verify("c/server.pem --key c/root.key").fails(1, "does not match the certificate");
        verify("c/server.pem --key c/root.pem").fails(1, "a private key is needed");
        verify("c/server.pem --host a/b").fails(2, "expected a DNS name");
    }
}

#[test]
fn at_takes_any_zone() {
    let dir = TempDir::new().unwrap();
    Ca::new(&dir, "ca").issue_with("leaf", "localhost", |leaf, _| {
        leaf.not_after = date_time_ymd(2001, 1, 1);
    });
    let at = |time| {
        kemlane(
            &dir,
            &format!("cert verify --ca ca.pem leaf.pem --at {time}"),
        )
    };
    for time in [
        "2001-01-01",
        "2001-01-01t00:00:00.5z",
        "2001-01-01T05:30:00+05:30",
    ] {
        at(time).succeeds();
    }
    for time in ["2001-01-01T00:00:01Z", "2000-12-31T23:00:01-01:00"] {
        at(time).fails(1, "leaf.pem: certificate 1 (CN=leaf) has expired");
    }
    for time in ["2001-01-01T00:00:00", "01/02/2001", "2001-02-30", "é00:00"] {
        at(time).fails(2, "with its zone");
    }
}

#[test]
fn a_jumbled_file_works_everywhere_and_is_sent_in_order() {
    let dir = TempDir::new().unwrap();
    let upper = Ca::new(&dir, "ca").delegate("upper", Vec::new());
    upper
        .delegate("lower", Vec::new())
        .issue("leaf", "localhost");
    let blocks = [
        "upper.pem",
        "leaf.key",
        "lower.pem",
        "upper.pem",
        "leaf.pem",
    ];
    let text = blocks.map(|name| read(&dir, name)).join("Some text\n");
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    fs::write(dir.path().join("all"), text).unwrap();

    let report = kemlane(&dir, "cert verify --ca ca.pem all").succeeds();
    assert_has(&report, &["OK\n  certificate 4 (CN=leaf)"]);
    let server = Server::start_in(dir, "--cert all --key all --client-ca ca.pem");
    server.connect("--cert all --key all").succeeds();

    let client = Client::new(&server).with_identity(&server, "leaf");
    let stream = client.handshake(&server);
    let sent = stream.conn.peer_certificates().unwrap().iter();
    let sent = sent.map(|der| kemlane_pki::Certificate::from_der(der).unwrap().subject());
    assert_eq!(
        sent.collect::<Vec<_>>(),
        ["CN=leaf", "CN=lower", "CN=upper"]
    );
}

#[test]
fn inspect_counts_the_bytes_and_warns_of_each_limit() {
    let dir = chain("KDDD");
    let inspect = |file| -> Value {
        let output = kemlane(&dir, &format!("cert inspect {file} --json")).succeeds();
        serde_json::from_str(&output).unwrap()
    };
    let report = inspect("c/server.pem");
    let leaf = &report["certificates"][0];
    assert_eq!(leaf["key_algorithm"], "ML-DSA-65");
    assert_eq!(leaf["signature_algorithm"], "ML-DSA-65");
    assert_eq!(leaf["names"][0], "DNS:localhost");
    assert_eq!(report["bytes"]["key"], 2 * 1952);
    assert_eq!(report["bytes"]["signature"], 2 * 3309);
    assert_has(&report["warnings"].to_string(), &["initcwnd 10"]);
    assert_eq!(report["warnings"].as_array().unwrap().len(), 1);
    assert_eq!(inspect("c/root.pem")["flight"], Value::Null);
    assert_eq!(
        inspect("c/root.key")["others"],
        json!(["a private key (ML-DSA-65)"])
    );

    let ca = Ca::new(&dir, "ca");
    ca.issue("small", "localhost");
    assert_eq!(inspect("small.pem")["warnings"], json!([]));
    ca.issue_with("large", "localhost", |leaf, _| {
        let padding = rcgen::CustomExtension::from_oid_content(&[1, 2, 3], vec![0; 100 << 10]);
        leaf.custom_extensions.push(padding);
    });
    let text = kemlane(&dir, "cert inspect large.pem").succeeds();
    assert_has(
        &text,
        &[
            "initcwnd 10",
            "limit of 65535",
            "OpenSSL's default limit of 102400",
        ],
    );

    kemlane(
        &dir,
        "cert revoke --ca ca.pem --ca-key ca.key --crl crl --cert small.pem",
    )
    .succeeds();
    assert_has(
        &inspect("crl")["others"].to_string(),
        &["a CRL from CN=ca", "1 revoked"],
    );
    let files = "--cert c/server.pem --key c/server.key";
    fs::copy(dir.path().join("c/root.pem"), dir.path().join("ca.pem")).unwrap();
    let received = Server::start_in(dir, files).report("")["handshake_bytes_received"].clone();
    assert_eq!(received, report["flight"]["total"]);
}

#[test]
fn a_certificates_text_stays_text() {
    let dir = TempDir::new().unwrap();
    Ca::new(&dir, "ca").issue_with("leaf", "localhost", |leaf, _| {
        let name = "\x1b[2J\nnote: \u{9b}\u{202e}";
        leaf.distinguished_name.push(DnType::CommonName, name);
    });
    for (args, code) in [
        ("inspect", 0),
        ("inspect --json", 0),
        ("verify --ca ca.pem", 0),
        ("verify --ca ca.pem --host a.example", 1),
    ] {
        let output = kemlane(&dir, &format!("cert {args} leaf.pem")).exits(code);
        let text = output.stdout + &output.stderr;
        assert_has(&text, &["[2J"]);
        assert!(!text.contains(['\x1b', '\u{9b}', '\u{202e}']) && !text.contains("\nnote"));
    }
}
