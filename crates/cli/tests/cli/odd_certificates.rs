//! Certificates that rustls's own parser would refuse, at both ends and on both engines.

use std::fs;

use der::asn1::{AnyRef, BitStringRef};
use der::{Decode, Encode};
use rcgen::{CustomExtension, KeyPair, SigningKey, date_time_ymd};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tempfile::TempDir;

use crate::support::{Ca, Run, Server, assert_has};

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
    for engine in ENGINES {
        let args = format!("--cert odd.pem --key odd.key {engine}");
        let server = serve(&dir, &args);
        server.connect(&args).succeeds();
        server.logs_connection(&["DNS:localhost"]);
    }
}

#[test]
fn a_version_1_certificate_can_be_presented() {
    let dir = TempDir::new().unwrap();
    let ca = Ca::new(&dir, "ca");
    ca.issue("server", "localhost");
    ca.issue("old", "localhost");
    let read = |name| fs::read_to_string(dir.path().join(name)).unwrap();
    let der = CertificateDer::from_pem_slice(read("old.pem").as_bytes()).unwrap();
    let parts = Vec::<AnyRef<'_>>::from_der(&der).unwrap();
    let fields: Vec<AnyRef<'_>> = parts[0].decode_as().unwrap();
    let body = fields[1..7].to_vec().to_der().unwrap();
    let signature = KeyPair::from_pem(&read("ca.key"))
        .unwrap()
        .sign(&body)
        .unwrap();
    let signature = BitStringRef::from_bytes(&signature)
        .unwrap()
        .to_der()
        .unwrap();
    let [body, signature] = [&body, &signature].map(|it| AnyRef::from_der(it).unwrap());
    let version_1 = vec![body, parts[1], signature].to_der().unwrap();
    fs::write(dir.path().join("old.pem"), version_1).unwrap();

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
