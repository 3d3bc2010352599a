//! The exact fields of each `--json`. They are promised: add to these lists, and remove nothing.

use serde_json::Value;
use tempfile::TempDir;

use crate::lab::rows;
use crate::support::{Run, Server, kemlane};

const CONNECT: &str = "address alpn authentication backend bytes_received bytes_sent certificate \
    cipher_suite connect_ms engine fallback flights group handshake_bytes_received \
    handshake_bytes_sent handshake_ms hsm post_quantum protocol retry round_trips";
const CERTIFICATE: &str = "issuer key_algorithm names not_after signature_algorithm subject";

#[track_caller]
pub(crate) fn assert_fields(object: &Value, expected: &str) {
    let mut found = Vec::from_iter(object.as_object().unwrap().keys());
    let mut expected = Vec::from_iter(expected.split_whitespace());
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

#[test]
fn of_connect() {
    let server = Server::start("");
    let report = server.report("");
    assert_fields(&report, CONNECT);
    assert_fields(&report["certificate"], CERTIFICATE);
    assert_fields(&report["flights"][0], "bytes direction");
    let after_request = format!("{CONNECT} body_bytes status");
    assert_fields(&server.report("--get /"), &after_request);
}

#[test]
fn of_cert_inspect() {
    let dir = TempDir::new().unwrap();
    kemlane(&dir, "cert chain --level 1 --out pki").succeeds();
    let json = kemlane(&dir, "cert inspect --json pki/server.pem").succeeds();
    let report: Value = serde_json::from_str(&json).unwrap();
    assert_fields(
        &report,
        "bytes certificates flight others requests warnings",
    );
    assert_fields(&report["flight"], "encrypted signature total");
    let leaf = &report["certificates"][0];
    assert_fields(
        leaf,
        &format!("{CERTIFICATE} bytes ca crl_urls excluded not_before permitted serial"),
    );
    for bytes in [&report["bytes"], &leaf["bytes"]] {
        assert_fields(bytes, "key rest signature total");
    }
}

#[test]
fn of_lab() {
    let row = &rows(TempDir::new().unwrap(), "--profiles web")[0];
    assert_fields(
        row,
        "baseline client_cpu_ms client_got_response_ms client_sent_request_ms extra_round_trips \
         flights handshake_bytes initcwnd_needed intermediate level link modelled_response_ms \
         mutual network objects percentiles profile protocol public_key_bytes request_flight \
         round_trips server_cpu_ms server_done_flight server_done_ms source standardised",
    );
    assert_fields(&row["flights"][0], "bytes cpu_ms");
    assert_fields(&row["objects"][0], "algorithm bytes flight name");
    let network = "initcwnd loss_percent mtu name rate_mbit rtt_ms";
    assert_fields(&row["network"], network);
}
