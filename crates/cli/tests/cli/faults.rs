//! Each of the suite's algorithms is broken in turn, and the command must fail with it. One that
//! went on working would have a way round the suite.

use std::fs;
use std::time::SystemTime;

use kemlane_pki::ca::{Issuer, KeyAlgorithm, NewKey, Purpose, Subject, Template};
use kemlane_suite::{Group, Kem, Signature};
use tempfile::TempDir;

use crate::support::{Run, Server, kemlane};

const FAULT: &str = "KEMLANE_FAULT";
const ENGINES: [&str; 2] = ["--engine rustls", "--engine native"];
const LEAF: &str = "--cert leaf.pem --key leaf.key";

fn generate(name: &str) -> NewKey {
    NewKey::generate(KeyAlgorithm::by_name(name).unwrap(), &|_, _| ()).unwrap()
}

/// `ca.pem`, and under it `leaf.pem` for localhost. Another key certifies the CA, so that a slow one
/// signs only once.
fn chain(ca: &NewKey, leaf: &NewKey) -> TempDir {
    let template = |subject: Result<Subject, _>, purpose| {
        Template::new(subject.unwrap(), purpose, SystemTime::now()).unwrap()
    };
    let (dir, signer) = (TempDir::new().unwrap(), ca.signer().unwrap());
    let write = |name, bytes: &[u8]| fs::write(dir.path().join(name), bytes).unwrap();
    let as_ca = |name, path_len| template(Subject::new(Some(name), &[]), Purpose::Ca { path_len });
    let top = generate("ECDSA-P256").signer().unwrap();
    let root = Issuer::self_signed(&top, &as_ca("Root", None)).unwrap();
    let ca = Issuer::new(root, top)
        .issue(ca.public_key(), &as_ca("CA", Some(0)))
        .unwrap();
    write("ca.pem", ca.pem().as_bytes());
    let names = ["localhost".parse().unwrap()];
    let as_server = template(Subject::new(None, &names), Purpose::Server);
    let issued = Issuer::new(ca, signer).issue(leaf.public_key(), &as_server);
    write("leaf.pem", issued.unwrap().pem().as_bytes());
    write("leaf.key", &leaf.file(None).unwrap());
    dir
}

fn serve(files: &TempDir, args: &str, fault: &str) -> Server {
    let mut command = kemlane(files, &format!("serve --listen 127.0.0.1:0 {LEAF} {args}"));
    command.env(FAULT, fault);
    let dir = TempDir::new().unwrap();
    fs::copy(files.path().join("ca.pem"), dir.path().join("ca.pem")).unwrap();
    Server::spawn(dir, command)
}

/// A sound client fails, and the server logs why.
#[track_caller]
fn server_fails(server: &Server, args: &str, fault: &str) {
    server.connect(args).fails(1, "");
    server.logs_connection(&[&format!("planted fault: {fault}")]);
}

/// A key of the other kind, so that only one signature in a chain is of `row`'s.
fn bystander(row: &Signature) -> NewKey {
    generate(match row.name() {
        "Ed25519" => "ECDSA-P256",
        _ => "Ed25519",
    })
}

/// The other RSA rows differ only in the size of a new key, or in their hash.
fn signatures() -> impl Iterator<Item = &'static Signature> {
    let all = Signature::all().iter();
    let others = ["RSA-3072", "RSA-4096", "RSA-PSS-SHA384", "RSA-PSS-SHA512"];
    all.filter(move |row| !others.contains(&row.name()))
}

#[test]
fn a_certificates_signature_fails_with_its_algorithm() {
    for row in signatures() {
        let ca = generate(match row.name() {
            "XMSS" => "XMSS-SHA2_10_256",
            "XMSSMT" => "XMSSMT-SHA2_20/4_256",
            name => name,
        });
        let (dir, fault) = (chain(&ca, &bystander(row)), format!("verify {row}"));
        let mut verify = kemlane(&dir, "cert verify --ca ca.pem leaf.pem");
        verify.succeeds();
        verify.env(FAULT, &fault).fails(1, "signature");
        let server = serve(&dir, "", "");
        for engine in ENGINES {
            let mut connect = server.connect(engine);
            connect.succeeds();
            connect.env(FAULT, &fault).fails(1, "signature");
        }
    }
}

#[test]
fn a_handshakes_signature_fails_with_its_algorithm() {
    for row in signatures().filter(|row| row.code_point().is_some()) {
        let dir = chain(&bystander(row), &generate(row.name()));
        let (signing, verifying) = (format!("sign {row}"), format!("verify {row}"));
        let refusals = ["key that signed the handshake", "lacks the private key"];
        for (engine, refusal) in ENGINES.into_iter().zip(refusals) {
            server_fails(&serve(&dir, engine, &signing), engine, &signing);
            let server = serve(&dir, engine, "");
            let mut connect = server.connect(&format!("{engine} --timeout 60s"));
            if !row.signs_slowly() {
                connect.succeeds();
            }
            connect.env(FAULT, &verifying).fails(1, refusal);
        }
    }
}

#[test]
fn a_key_exchange_fails_with_its_group() {
    let dir = chain(&generate("Ed25519"), &generate("Ed25519"));
    for group in Group::all() {
        let (offering, answering) = (format!("offer {group}"), format!("answer {group}"));
        for engine in ENGINES {
            let args = format!("{engine} --groups {group}");
            let server = serve(&dir, &args, &answering);
            server_fails(&server, &args, &answering);
            let mut connect = server.connect(&args);
            connect.env(FAULT, &offering).fails(1, &offering);
        }
    }
}

#[test]
fn kemtls_fails_with_its_certificates_kem() {
    for kem in Kem::all() {
        let (dir, args) = (
            chain(&generate("Ed25519"), &generate(kem.name())),
            "--protocol kemtls",
        );
        let (sending, receiving) = (format!("encapsulate {kem}"), format!("decapsulate {kem}"));
        // A server tries its key at the start.
        let mut start = kemlane(&dir, &format!("serve --listen 127.0.0.1:0 {LEAF} {args}"));
        start.env(FAULT, &receiving).fails(1, &receiving);
        let server = serve(&dir, args, "");
        server.connect(args).succeeds();
        server.connect(args).env(FAULT, &sending).fails(1, &sending);
    }
}
