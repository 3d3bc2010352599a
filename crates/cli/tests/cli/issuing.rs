//! `kemlane cert chain`, `keygen`, `csr`, `issue`, `revoke` and `xmss`.

use std::fs;

use kemlane_kit::assertions::mode;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Run, Server, assert_has, kemlane, script};

const BY_INTERMEDIATE: &str = "--ca intermediate.pem --ca-key intermediate.key";

fn with_chain() -> TempDir {
    let dir = TempDir::new().unwrap();
    kemlane(&dir, "cert chain --level 1 --out .").succeeds();
    dir
}

#[test]
fn the_printed_commands_complete_a_mutual_handshake() {
    run_printed_commands("KDDD");
    run_printed_commands("KKDD");
}

fn run_printed_commands(profile: &str) {
    let dir = TempDir::new().unwrap();
    let rest = "--level 1 --host *.a.example --host ::1 --out new/pki";
    let args = &format!("cert chain --profile {profile} {rest}");
    let text = kemlane(&dir, args).succeeds();
    for key in ["root", "intermediate", "server", "client"] {
        let file = dir.path().join("new/pki").join(key).with_extension("key");
        assert_eq!(mode(&file), 0o600);
    }
    kemlane(&dir, args).fails(1, "root.pem: already exists");

    let after = |start| text.split_once(start).unwrap().1.lines().next().unwrap();
    let serve = format!(
        "{} --client-ca {}",
        after(" serve "),
        after("\n  --client-ca ")
    );
    let server = Server::start_in(dir, &serve);
    let (flags, identity) = (after(" connect 127.0.0.1:8443 "), after("\n  --cert "));
    let connect = format!(
        "connect {} {flags} --cert {identity} --get /",
        server.address
    );
    assert_has(
        &kemlane(&server.dir, &connect).succeeds(),
        &["MLKEM512", "200"],
    );
}

#[test]
fn a_chain_too_large_for_rustls_gets_a_warning_and_the_native_engine() {
    let dir = TempDir::new().unwrap();
    let args = "cert chain --profile KDSfSf --level 3 --out .";
    let made = kemlane(&dir, args).exits(0);
    assert_has(&made.stderr, &["64 KiB"]);
    assert_has(&made.stdout, &["--engine native"]);
}

#[test]
fn the_default_chain_and_the_manuals_fit_tcps_first_flight() {
    let dir = TempDir::new().unwrap();
    let made = kemlane(&dir, "cert chain --out pki").exits(0);
    assert_has(&made.stdout, &["ML-DSA-44", "--level 3 makes it ML-DSA-65"]);
    assert_eq!(made.stderr, "");
    let manual = include_str!("../../../../docs/certificates.md");
    let (_, recipe) = manual.split_once("## A private CA").unwrap();
    let lines = recipe.split_once("###").unwrap().0.lines();
    for line in lines.filter_map(|line| line.strip_prefix("kemlane ")) {
        script(&dir, &format!("\"$0\" {line}")).succeeds();
    }
    let limit = "fast"
        .parse::<kemlane_lab::Link>()
        .unwrap()
        .first_flight_limit();
    for (chain, root, host) in [
        ("pki/server", "pki/root.pem", "localhost"),
        ("web", "root.pem", "web.example"),
    ] {
        let file = |name: &str| dir.path().join(name).display().to_string();
        let chain = file(chain);
        let server = Server::start(&format!("--cert {chain}.pem --key {chain}.key"));
        let connect = format!(
            "connect {} --ca {root} --servername {host} --json",
            server.address
        );
        let report: Value = serde_json::from_str(&kemlane(&dir, &connect).succeeds()).unwrap();
        assert_eq!(report["group"], "X25519MLKEM768");
        let sent = report["flights"][1]["bytes"].as_u64().unwrap();
        assert!((13_000..=limit as u64).contains(&sent), "{chain}: {sent}");
    }
}

#[test]
fn a_chosen_level_is_kept_and_its_overflow_told() {
    for args in ["--level 3", "--profile KDDD"] {
        let dir = TempDir::new().unwrap();
        let made = kemlane(&dir, &format!("cert chain {args} --out .")).exits(0);
        assert!(!made.stdout.contains("ML-DSA-44"), "{made}");
        assert_has(&made.stderr, &["over the 14480 that TCP sends at once"]);
    }
}

#[test]
fn a_private_ca_issues_and_revokes() {
    let dir = TempDir::new().unwrap();
    let run = |args: &str| kemlane(&dir, &format!("cert {args}")).succeeds();
    for name in ["root", "intermediate", "leaf"] {
        run(&format!("keygen --alg mldsa44 --key {name}.key"));
    }
    run("issue --root --ca-key root.key --subject CN=Root,O=Example --out root.pem");
    run("csr --key intermediate.key --subject Issuing --out ca.csr");
    let shown = run(
        "issue --ca root.pem --ca-key root.key --csr ca.csr --purpose ca --out intermediate.pem",
    );
    assert_has(
        &shown,
        &["CN=Issuing", "CA, path length 0", "CN=Root,O=Example"],
    );

    run("csr --key leaf.key --name a.example --name 10.0.0.1 --out leaf.csr");
    let issue = format!("issue {BY_INTERMEDIATE} --csr leaf.csr --out leaf.pem");
    let shown = run(&format!("{issue} --purpose server,client --lifetime 90d"));
    assert_has(&shown, &["DNS:a.example, IP:10.0.0.1", "server and client"]);
    let renamed = run(&format!("{issue} --name b.example --force"));
    assert!(renamed.contains("CN=b.example") && !renamed.contains("a.example"));

    let (revoke, verify) = (
        format!("revoke {BY_INTERMEDIATE} --crl crl"),
        "verify --ca root.pem --crl root.crl --crl crl leaf.pem",
    );
    run("revoke --ca root.pem --ca-key root.key --crl root.crl");
    assert_has(&run(&revoke), &["CRL number 1, with 0 revoked"]);
    run(verify);
    let revoke = format!("{revoke} --cert leaf.pem --reason superseded");
    assert_has(&run(&revoke), &["Revoked ", "CRL number 2, with 1 revoked"]);
    assert_has(&run(&revoke), &["was already revoked"]);
    kemlane(&dir, &format!("cert {verify}")).fails(1, "revoked");
}

#[test]
fn a_kem_key_is_certified_from_its_public_half() {
    let dir = with_chain();
    let made = kemlane(&dir, "cert keygen --alg ML-KEM-768 --key k --pub p").succeeds();
    kemlane(&dir, "cert csr --key k --name a --out csr").fails(1, "issue --pub");
    let issue = format!("cert issue {BY_INTERMEDIATE} --pub p --name a --out kem.pem");
    assert_has(
        &kemlane(&dir, &issue).succeeds(),
        &[made.split_once(", ").unwrap().1],
    );
    kemlane(&dir, "cert verify --ca root.pem kem.pem").succeeds();
}

#[test]
fn wrong_usage_exits_with_2_and_writes_nothing() {
    let dir = TempDir::new().unwrap();
    let issue = "issue --ca c --ca-key k --pub p --out o";
    for (args, message) in [
        ("chain --profile KXDD --out o", "stateful"),
        ("chain --level 2 --out o", "1, 3 or 5"),
        ("chain --host https://a --out o", "is not a host"),
        ("keygen --alg HQC-1 --key k", "only for key exchange"),
        ("keygen --alg ML-KEM-768 --key k", "needs --pub"),
        ("csr --key k --out o", "would name nobody"),
        (
            "issue --root --ca c --ca-key k --subject a --out o",
            "cannot be used with",
        ),
        ("issue --ca c --ca-key k --name a --out o", "required"),
        (&format!("{issue} --subject a"), "needs a DNS name"),
        (
            &format!("{issue} --name a --purpose ca,server"),
            "cannot also be",
        ),
        (&format!("{issue} --name a --path-len 1"), "is for a CA"),
        (&format!("{issue} --name a --lifetime 90"), "with a unit"),
        (&format!("{issue} --name a --lifetime 101y"), "100 years"),
        (
            "revoke --ca c --ca-key k --crl l --serial xyz",
            "hexadecimal",
        ),
    ] {
        kemlane(&dir, &format!("cert {args}")).fails(2, message);
    }
    assert_eq!(dir.path().read_dir().unwrap().count(), 0);
}

#[test]
fn no_output_replaces_a_key() {
    let dir = with_chain();
    let key = || fs::read(dir.path().join("root.key")).unwrap();
    let (before, root) = (
        key(),
        "issue --root --ca-key root.key --subject a --out root.key",
    );
    for (args, message) in [
        ("keygen --key root.key", "already exists"),
        (
            "csr --key root.key --name a --out root.key --force",
            "two purposes",
        ),
        (&format!("{root} --force"), "two purposes"),
        (
            "revoke --ca root.pem --ca-key root.key --crl root.key",
            "holds a private key",
        ),
    ] {
        kemlane(&dir, &format!("cert {args}")).fails(1, message);
    }
    assert_eq!(key(), before);
}

#[test]
fn an_xmss_key_warns_counts_and_skips() {
    let dir = TempDir::new().unwrap();
    let cert = |args: &str| kemlane(&dir, &format!("cert {args}"));
    let made = cert("chain --profile K:D:D:XMSSMT-SHA2_20/4_256 --out pki").exits(0);
    assert_has(&made.stderr, &["repeats indices"]);
    cert("verify --ca pki/root.pem pki/server.pem").succeeds();

    // The root has signed itself and the intermediate. A taken name costs no index.
    cert("csr --key pki/root.key --subject a --out pki/root.pem").fails(1, "already exists");
    assert_has(
        &cert("xmss status --key pki/root.key").succeeds(),
        &["next index  2\n"],
    );
    let skip = "xmss skip --key pki/root.key --count";
    assert_has(
        &cert(&format!("{skip} 10")).succeeds(),
        &["next index  12\n", "1048564"],
    );
    cert(&format!("{skip} 1048565")).fails(1, "only 1048564 signatures left");
    cert("xmss status --key pki/server.key").fails(1, "server.key: this is not an XMSS key");
}
