//! Post-quantum certificates in `serve` and `connect`.

use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use kemlane_pki::IdentityFiles;
use rcgen::{CertificateParams, CustomExtension, KeyPair, PKCS_ED25519};
use rustls::sign::SingleCertAndKey;
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConnection, ServerConfig, ServerConnection, StreamOwned};
use tempfile::TempDir;

use crate::support::{
    Ca, Client, Run, Server, accept, assert_has, certified_key, get, kemlane, listener,
};

const SERVER: &str = "--cert c/server.pem --key c/server.key";
const CLIENT: &str = "--cert c/client.pem --key c/client.key";

/// A chain in `c`, with its root as `ca.pem`.
fn chain(profile: &str) -> TempDir {
    let dir = TempDir::new().unwrap();
    let args = format!("cert chain --profile {profile} --level 1 --out c");
    kemlane(&dir, &args).succeeds();
    fs::copy(dir.path().join("c/root.pem"), dir.path().join("ca.pem")).unwrap();
    dir
}

/// Stock rustls serving `ca.pem` once, with none of `serve`'s checks. Returns `connect`'s arguments.
fn bare_server(dir: &TempDir) -> String {
    let provider = kemlane_rustls::provider();
    let file = dir.path().join("ca.pem");
    let identity = certified_key(&IdentityFiles::new(&file, &file));
    let config = ServerConfig::builder_with_provider(provider.into());
    let config = config.with_protocol_versions(&[&TLS13]).unwrap();
    let config = (config.with_no_client_auth())
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
    let (listener, address) = listener();
    thread::spawn(move || {
        let tls = ServerConnection::new(config.into()).unwrap();
        StreamOwned::new(tls, accept(&listener)).flush().ok();
    });
    format!("connect {address} --servername localhost --ca ca.pem")
}

#[test]
fn each_family_completes_mutual_tls_and_is_named() {
    for (profile, scheme) in [
        ("KDDD", "mldsa44"),
        ("KFFF", "falcon512"),
        ("KSfDD", "slhdsa_sha2_128f"),
    ] {
        let server = Server::start_in(chain(profile), &format!("{SERVER} --client-ca ca.pem"));
        assert_eq!(server.report(CLIENT)["authentication"], scheme);
        let [ours, theirs] = [" ", "client_"].map(|side| format!("{side}authentication={scheme}"));
        server.logs_connection(&[&ours, &theirs, "outcome=ok"]);
    }
}

#[test]
fn a_slow_key_signs_after_a_retry_but_not_for_a_resumed_session() {
    let server = Server::start_in(chain("KSfDD"), SERVER);
    let client = Client::offering(&server, "X25519 X25519MLKEM768", &[&TLS13]);
    assert_has(&client.get(&server).unwrap(), &["slhdsa_sha2_128f"]);
    server.logs_connection(&["retry=true", "resumed=false"]);
    assert!(!client.get(&server).unwrap().contains("slhdsa"));
    server.logs_connection(&["resumed=true"]);
}

#[test]
fn the_systems_roots_admit_nothing_experimental() {
    for (profile, refusal) in [
        ("KDDD", None),
        ("KFDD", Some("Falcon is offered only with --ca")),
        ("KDDF", Some("uses Falcon-512, which is experimental")),
    ] {
        let server = Server::start_in(chain(profile), SERVER);
        server.connect("").succeeds();
        let mut connect = kemlane(&server.dir, &format!("connect {}", server.address));
        connect
            .env_remove("SSL_CERT_DIR")
            .env("SSL_CERT_FILE", "ca.pem");
        match refusal {
            Some(message) => connect.fails(1, message),
            None => drop(connect.succeeds()),
        }
    }
}

#[test]
fn a_kem_certificate_or_the_wrong_key_is_refused_at_the_start() {
    for (dir, files, message) in [
        (chain("KKDD"), SERVER, "needs a signature key"),
        (
            chain("KDDD"),
            "--cert c/server.pem --key c/client.key",
            "does not match the certificate in c/server.pem",
        ),
    ] {
        let (_listener, address) = listener();
        kemlane(&dir, &format!("serve --listen 0 {files}")).fails(1, message);
        kemlane(&dir, &format!("connect {address} --ca ca.pem {files}")).fails(1, message);
    }
}

#[test]
fn a_post_quantum_key_stays_out_of_tls_1_2() {
    let server = Server::start_in(chain("KDDD"), SERVER);
    let old = Client::offering(&server, "X25519", &[&TLS12]);
    old.get(&server).unwrap_err();
    server.logs_connection(&["outcome=refused", "ML-DSA-44 key signs only in TLS 1.3"]);

    // A client whose ML-DSA key signs whatever it is asked for.
    #[derive(Debug)]
    struct Eager(Arc<dyn rustls::sign::SigningKey>);
    impl rustls::sign::SigningKey for Eager {
        fn choose_scheme(
            &self,
            _: &[rustls::SignatureScheme],
        ) -> Option<Box<dyn rustls::sign::Signer>> {
            self.0.choose_scheme(&[rustls::SignatureScheme::ML_DSA_44])
        }
        fn algorithm(&self) -> rustls::SignatureAlgorithm {
            self.0.algorithm()
        }
    }
    let dir = chain("KDDD");
    Ca::new(&dir, "ca").issue("p256", "localhost");
    let server = Server::start_in(dir, "--cert p256.pem --key p256.key --client-ca c/root.pem");
    for (version, outcome) in [(&TLS13, "outcome=ok"), (&TLS12, "for this version of TLS")] {
        let file = |name| server.dir.path().join(name);
        let files = IdentityFiles::new(file("c/client.pem"), file("c/client.key"));
        let mut identity = certified_key(&files);
        identity.key = Arc::new(Eager(identity.key));
        let mut client = Client::offering(&server, "X25519", &[version]);
        client.0.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
        assert_eq!(client.get(&server).is_ok(), version == &TLS13);
        server.logs_connection(&[outcome]);
    }
}

#[test]
fn a_slow_signature_does_not_hold_up_other_clients() {
    for engine in ["rustls", "native"] {
        signs_aside(engine);
    }
}

fn signs_aside(engine: &str) {
    let dir = chain("K:SLH-DSA-SHAKE-192s:D:D");
    Ca::new(&dir, "ca").issue("p256", "quick.example");
    let args =
        format!("serve --listen 0 --engine {engine} {SERVER} --cert p256.pem --key p256.key");
    let mut serve = kemlane(&dir, &args);
    serve.env("TOKIO_WORKER_THREADS", "1");
    let server = Server::spawn(dir, serve);
    let config = Arc::new(Client::new(&server).0);
    let quick = || {
        let tls = ClientConnection::new(config.clone(), "quick.example".try_into().unwrap());
        get(
            &mut StreamOwned::new(tls.unwrap(), server.tcp()),
            "GET / HTTP/1.1",
        )
        .unwrap();
    };
    quick();

    let (mut slow, hello) = Client::new(&server).open_with_hello(&server);
    slow.sock.write_all(&hello).unwrap();
    thread::sleep(Duration::from_millis(20));
    quick();
    slow.sock.set_nonblocking(true).unwrap();
    let unanswered = slow.sock.read(&mut [0]).unwrap_err();
    assert_eq!(unanswered.kind(), ErrorKind::WouldBlock);
}

/// `ca.pem`: a key and its self-signed certificate, whose size is `padding` and a constant.
fn padded(padding: usize) -> TempDir {
    let (dir, key) = (
        TempDir::new().unwrap(),
        KeyPair::generate_for(&PKCS_ED25519).unwrap(),
    );
    let mut params = CertificateParams::new(["localhost".into()]).unwrap();
    params.serial_number = Some(1.into());
    let extension = CustomExtension::from_oid_content(&[1, 2, 3], vec![0; padding]);
    params.custom_extensions.push(extension);
    let pem = params.self_signed(&key).unwrap().pem() + &key.serialize_pem();
    fs::write(dir.path().join("ca.pem"), pem).unwrap();
    dir
}

const PADDED: &str = "--cert ca.pem --key ca.pem --engine rustls";
const OVER: &str = "flight of 65536 bytes, over rustls's limit of 65535";

/// The padding that brings the flight in `args` to rustls's limit, going by the error for too much.
fn most_padding(args: &str) -> usize {
    const TOO_MUCH: usize = 65_150;
    let dir = padded(TOO_MUCH);
    let error = kemlane(&dir, args).exits(2).stderr;
    let (_, size) = error.split_once("a flight of ").expect(&error);
    let size: usize = size.split(' ').next().unwrap().parse().unwrap();
    // That flight had a fifth record, which costs 22 bytes.
    TOO_MUCH - (size - 22 - 65_535)
}

#[test]
fn a_servers_flight_may_reach_rustlss_limit_and_no_more() {
    for client_ca in ["", "--client-ca ca.pem"] {
        let args = format!("{PADDED} {client_ca}");
        let serve = format!("serve --listen 0 {args}");
        let padding = most_padding(&serve);
        let dir = padded(padding + 1);
        kemlane(&dir, &serve).fails(2, OVER);
        let server = Server::start_in(padded(padding), &args);
        let report = server.report(&format!("--alpn http/1.1 {PADDED}"));
        assert_eq!(report["handshake_bytes_received"], 1221 + 65_535);
    }
    // Without ALPN the flight is 15 bytes shorter.
    let dir = padded(most_padding(&format!("serve --listen 0 {PADDED}")) + 15 + 1);
    kemlane(&dir, &bare_server(&dir)).fails(1, "over rustls's limit of 65535 bytes");
    let report = kemlane(&dir, "cert inspect ca.pem").succeeds();
    assert_has(&report, &[OVER, "66757 bytes with a ServerHello"]);
}

#[test]
fn so_may_a_clients() {
    let (_listener, address) = listener();
    let padding = most_padding(&format!("connect {address} --ca ca.pem {PADDED}"));
    for excess in [0, 1] {
        let dir = padded(padding + excess);
        for name in ["client.pem", "client.key"] {
            fs::copy(dir.path().join("ca.pem"), dir.path().join(name)).unwrap();
        }
        Ca::new(&dir, "ca").issue("p256", "localhost");
        let server = Server::start_in(dir, "--cert p256.pem --key p256.key --client-ca client.pem");
        let mut connect = server.connect("--cert client.pem --key client.key --engine rustls");
        let stock = Client::new(&server).with_identity(&server, "client");
        assert_eq!(stock.get(&server).is_ok(), excess == 0);
        if excess == 0 {
            connect.succeeds();
        } else {
            server.logs_connection(&["client's chain", "over rustls's limit of 65535 bytes"]);
            connect.fails(2, OVER);
        }
    }
}

#[test]
fn clients_that_leave_while_they_wait_for_a_signature_keep_no_turn() {
    // More than can sign at once, so the rest wait.
    let leavers = thread::available_parallelism().unwrap().get() + 2;
    for engine in ["rustls", "native"] {
        let args = format!("{SERVER} --engine {engine} --handshake-timeout 60");
        let server = Server::start_in(chain("KSfDD"), &args);
        let client = Client::new(&server);
        for _ in 0..leavers {
            let (mut stream, hello) = client.open_with_hello(&server);
            stream.sock.write_all(&hello).unwrap();
        }
        for _ in 0..leavers {
            server.logs_connection(&["outcome=handshake-failed"]);
        }
        client.get(&server).unwrap();
    }
}
