//! Certificates that rustls's own parser would refuse, at both ends and on both engines.

use std::fs;

use der::asn1::{AnyRef, BitStringRef};
use der::{Decode, Encode, Tag};
use rcgen::{CustomExtension, KeyPair, SigningKey, date_time_ymd};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tempfile::TempDir;

use crate::support::{Ca, Run, Server, assert_has, kemlane};

const ENGINES: [&str; 2] = ["--engine rustls", "--engine native"];

fn serve(dir: &TempDir, args: &str) -> Server {
    let copy = TempDir::new().unwrap();
    for file in fs::read_dir(dir).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
    }
    Server::start_in(copy, &format!("--client-ca ca.pem {args}"))
}

#[test]
fn an_odd_certificate_serves_at_both_ends() {
    let dir = TempDir::new().unwrap();
    Ca::new(&dir, "ca").issue_with("odd", "localhost", |odd, _| {
        odd.serial_number = Some(vec![0x5a; 24].into());
        odd.not_before = date_time_ymd(1960, 1, 1);
        let any_policy = vec![0x30, 8, 0x30, 6, 6, 4, 0x55, 0x1d, 32, 0];
        let mut policies = CustomExtension::from_oid_content(&[2, 5, 29, 32], any_policy);
        policies.set_criticality(true);
        let private = CustomExtension::from_oid_content(&[1, 2, 1 << 40], vec![5, 0]);
        odd.custom_extensions = vec![policies, private];
    });
    let report = kemlane(&dir, "cert inspect odd.pem").succeeds();
    assert_has(&report, &["1960-01-01", &"5A".repeat(24)]);
    for engine in ENGINES {
        let args = format!("--cert odd.pem --key odd.key {engine}");
        let server = serve(&dir, &args);
        server.connect(&args).succeeds();
        server.logs_connection(&["DNS:localhost"]);
    }
}

/// Changes the fields in the body of `NAME.pem`, and has the key `ca.key` sign it again.
fn rewrite(dir: &TempDir, name: &str, edit: impl FnOnce(&mut Vec<Vec<u8>>)) {
    let file = dir.path().join(format!("{name}.pem"));
    let mut parts = fields(&CertificateDer::from_pem_file(&file).unwrap());
    let mut body = fields(&parts[0]);
    edit(&mut body);
    parts[0] = sequence(&body);
    let key = KeyPair::from_pem(&fs::read_to_string(dir.path().join("ca.key")).unwrap());
    parts[2] = bits(&key.unwrap().sign(&parts[0]).unwrap());
    fs::write(file, sequence(&parts)).unwrap();
}

fn fields(der: &[u8]) -> Vec<Vec<u8>> {
    let fields = Vec::<AnyRef<'_>>::from_der(der).unwrap();
    fields.iter().map(|field| field.to_der().unwrap()).collect()
}

fn sequence(fields: &[Vec<u8>]) -> Vec<u8> {
    let contents = fields.concat();
    let sequence = AnyRef::new(Tag::Sequence, &contents).unwrap();
    sequence.to_der().unwrap()
}

fn bits(bytes: &[u8]) -> Vec<u8> {
    BitStringRef::from_bytes(bytes).unwrap().to_der().unwrap()
}

/// Keeps x of a P-256 key, and the parity of y plus `offset`.
fn compress(offset: u8) -> impl FnOnce(&mut Vec<Vec<u8>>) {
    move |body| {
        let key = fields(&body[6]);
        let (x, y) = key[1][4..].split_at(32);
        let point = [&[2 | ((y[31] ^ offset) & 1)], x].concat();
        body[6] = sequence(&[key[0].clone(), bits(&point)]);
    }
}

#[test]
fn a_point_may_be_compressed() {
    let dir = TempDir::new().unwrap();
    let ca = Ca::new(&dir, "ca");
    ca.issue("short", "localhost");
    ca.issue("negated", "localhost");
    for (name, offset) in [("ca", 0), ("short", 0), ("negated", 1)] {
        rewrite(&dir, name, compress(offset));
    }
    for engine in ENGINES {
        let args = format!("--cert short.pem --key short.key {engine}");
        serve(&dir, &args).connect(&args).succeeds();
    }
    kemlane(
        &dir,
        "cert csr --key short.key --name localhost --out new.csr",
    )
    .succeeds();
    kemlane(
        &dir,
        "cert issue --ca ca.pem --ca-key ca.key --csr new.csr --out new.pem",
    )
    .succeeds();
    let mut negated = kemlane(
        &dir,
        "cert verify --ca ca.pem --key negated.key negated.pem",
    );
    negated.fails(1, "negated.key");
}

#[test]
fn a_version_1_certificate_can_be_presented() {
    let dir = TempDir::new().unwrap();
    let ca = Ca::new(&dir, "ca");
    ca.issue("server", "localhost");
    ca.issue("old", "localhost");
    rewrite(&dir, "old", |body| *body = body[1..7].into());

    for engine in ENGINES {
        let old = format!("--cert old.pem --key old.key {engine}");
        let server = serve(
            &dir,
            &format!("--cert server.pem --key server.key {engine}"),
        );
        server.connect(&old).succeeds();
        assert_has(&server.logs_connection(&[]), &["CN=old"]);
        // It reaches the client, which needs an alternative name to match a host.
        serve(&dir, &old)
            .connect(&old)
            .fails(1, "(CN=old) has no subjectAltName");
    }
}
