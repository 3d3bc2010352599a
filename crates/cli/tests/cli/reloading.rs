//! A reload takes each file that is fit, and no other.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::thread;
use std::time::Duration;

use kemlane_kit::process::{self, Signal};

use crate::support::pki::{CLIENTS, WEB, issue, reissue, revoke, root, two_tiers};
use crate::support::{Run, Server, assert_has, kemlane, script};

fn start() -> Server {
    Server::start_in(two_tiers(), &format!("{WEB} {CLIENTS}"))
}

/// Changes the signature of the first document, some bytes before its end.
fn damaged(pem: &str) -> String {
    let end = pem.find("-----END").unwrap();
    let (at, old) = (pem[..end].char_indices().rev().filter(|it| it.1 != '\n'))
        .nth(12)
        .unwrap();
    [
        &pem[..at],
        if old == 'A' { "B" } else { "A" },
        &pem[at + 1..],
    ]
    .concat()
}

fn but_the_last(pem: &str) -> &str {
    &pem[..pem.rfind("-----BEGIN").unwrap()]
}

#[test]
fn an_older_crl_lets_nobody_in_again() {
    let server = start();
    let first = server.read("sub.crl");
    revoke(&server.dir, "sub", "--cert alice.pem");
    assert_has(&server.reload(), &["reloaded"]);
    server.write("sub.crl", &first);
    assert_has(
        &server.reload(),
        &["failed", "sub.crl", "older than the one in use"],
    );
    assert!(!server.admits("alice") && server.admits("bob"));

    let args = "cert revoke --ca sub.pem --ca-key sub.key --crl sub.crl";
    kemlane(&server.dir, args).fails(1, "is older than list number 2");

    // Another history reaches the same number, and then passes it.
    fs::remove_file(server.dir.path().join("sub.crl.lock")).unwrap();
    revoke(&server.dir, "sub", "--cert bob.pem");
    assert_has(&server.reload(), &["older than the one in use"]);
    assert!(!server.admits("alice") && !server.admits("bob"));
    revoke(&server.dir, "sub", "");
    assert_has(&server.reload(), &["reloaded"]);
    assert!(!server.admits("alice") && !server.admits("bob"));
}

#[test]
fn an_unfit_crl_leaves_the_good_one_in_use() {
    let server = start();
    for (file, other) in [("sub.crl", "ca.crl"), ("ca.crl", "sub.crl")] {
        let good = server.read(file);
        let cases = [
            (damaged(&good), "has a bad signature"),
            (good[..good.len() / 2].into(), "cut short"),
            (server.read(other), "is no longer in any file"),
        ];
        for (bad, why) in cases {
            server.write(file, bad);
            assert_has(&server.reload(), &["failed", file, why]);
            assert!(server.admits("alice"), "{file} {why}");
        }
        server.write(file, good);
        assert_has(&server.reload(), &["reloaded"]);
    }

    let before = server.read("sub.crl");
    revoke(&server.dir, "sub", "--cert bob.pem --lifetime 1s");
    thread::sleep(Duration::from_secs(2));
    assert_has(&server.reload(), &["failed", "has expired"]);
    assert!(server.admits("alice") && !server.admits("bob"));
    server.write("sub.crl", before);
    assert_has(&server.reload(), &["reloaded"]);
    assert!(server.admits("alice") && !server.admits("bob"));
}

#[test]
fn a_damaged_crl_gives_way_to_the_last_one_once_a_client_brings_its_cas_key() {
    let dir = two_tiers();
    reissue(&dir, "ca", "web", "");
    let server = Server::start_in(dir, &format!("{WEB} {CLIENTS}"));
    revoke(&server.dir, "sub", "--cert bob.pem");
    server.reload();
    revoke(&server.dir, "sub", "");
    server.write("sub.crl", damaged(&server.read("sub.crl")));
    server.reload();
    assert!(server.admits("alice") && !server.admits("bob"));
    server.logs("a CRL has a bad signature");
    assert_has(&server.reload(), &["failed", "has a bad signature"]);
}

#[test]
fn an_unfit_chain_leaves_the_good_one_in_use_and_holds_back_no_crl() {
    let server = start();
    let good = server.read("web.pem");
    reissue(&server.dir, "sub", "web", "--purpose client");
    let for_clients = server.read("web.pem");
    reissue(&server.dir, "sub", "web", "--lifetime 1s");
    let expired = server.read("web.pem");
    thread::sleep(Duration::from_secs(2));
    revoke(&server.dir, "sub", "--cert bob.pem");
    for (bad, why) in [
        (expired, "has expired"),
        (for_clients, "is not for a TLS server"),
        (damaged(&good), "has a bad signature"),
        (
            but_the_last(&good).into(),
            "lacks the certificate of the CA CN=Sub",
        ),
        (server.read("alice.pem"), "does not match"),
    ] {
        server.write("web.pem", bad);
        assert_has(&server.reload(), &["failed", "web.pem", why]);
        assert!(server.admits("alice") && !server.admits("bob"), "{why}");
    }
}

#[test]
fn roots_that_would_refuse_everybody_are_not_taken() {
    let dir = two_tiers();
    fs::copy(dir.path().join("ca.pem"), dir.path().join("trusted")).unwrap();
    root(&dir, "other");
    let server = Server::start_in(
        dir,
        &format!("{WEB} {}", CLIENTS.replace("ca.pem", "trusted")),
    );
    let (good, other) = (server.read("ca.pem"), server.read("other.pem"));
    for (bad, why) in [
        (damaged(&good), "has a bad signature"),
        (other.clone(), "no CRL is from its CA CN=other"),
        (good.clone() + &other, "no CRL is from its CA CN=other"),
    ] {
        server.write("trusted", bad);
        assert_has(&server.reload(), &["failed", "trusted", why]);
        assert!(server.admits("alice"), "{why}");
    }
}

#[test]
fn a_pipe_that_is_spent_or_stalls_holds_back_nothing() {
    let dir = two_tiers();
    let (fifo, key) = (
        dir.path().join("fifo"),
        fs::read(dir.path().join("web.key")).unwrap(),
    );
    Command::new("mkfifo").arg(&fifo).succeeds();
    let writer = thread::spawn({
        let fifo = fifo.clone();
        move || fs::write(fifo, key).unwrap()
    });
    let args = format!("--protocol tls13,pqlim --cert web.pem --key fifo {CLIENTS}");
    let server = Server::start_in(dir, &args);
    writer.join().unwrap();

    reissue(&server.dir, "sub", "web", "--lifetime 3d");
    revoke(&server.dir, "sub", "--cert bob.pem");
    let expiry =
        || server.report("--cert alice.pem --key alice.key")["certificate"]["not_after"].clone();
    let before = expiry();
    assert_has(&server.reload(), &["reloaded"]);
    assert!(expiry() != before && !server.admits("bob"));

    let mut stalled = File::options().read(true).write(true).open(&fifo).unwrap();
    stalled.write_all(b"-----BEGIN").unwrap();
    revoke(&server.dir, "sub", "--cert alice.pem");
    assert_has(&server.reload(), &["failed", "its writer did not finish"]);
    assert!(!server.admits("alice"));
}

#[test]
fn a_reload_that_finds_no_descriptor_is_tried_again() {
    let dir = two_tiers();
    let line = format!(r#"ulimit -n 32 && exec "$0" serve --listen 0 {WEB} {CLIENTS}"#);
    let command = script(&dir, &line);
    let server = Server::spawn(dir, command);
    revoke(&server.dir, "sub", "--cert bob.pem");
    let crowd: Vec<_> = (0..40).map(|_| server.tcp()).collect();
    server.logs("cannot accept");
    assert_has(&server.reload(), &["Too many open files", "retrying=true"]);
    drop(crowd);
    server.logs("INFO reloaded");
    assert!(server.admits("alice") && !server.admits("bob"));
}

#[test]
fn a_hangup_during_the_start_waits_for_the_server() {
    let dir = two_tiers();
    let (fifo, pid_file) = (dir.path().join("fifo"), dir.path().join("pid"));
    let key = fs::read(dir.path().join("web.key")).unwrap();
    Command::new("mkfifo").arg(&fifo).succeeds();
    let hang_up = thread::spawn(move || {
        // This returns once the server is reading its key.
        let mut fifo = File::options().write(true).open(fifo).unwrap();
        let pid = fs::read_to_string(pid_file).unwrap();
        process::signal(pid.trim().parse().unwrap(), Signal::HUP).unwrap();
        fifo.write_all(&key).unwrap();
    });
    let line = r#"echo $$ >pid && exec "$0" serve --listen 0 --cert web.pem --key fifo"#;
    let command = script(&dir, line);
    let server = Server::spawn(dir, command);
    hang_up.join().unwrap();
    server.logs("INFO reloaded");
}

#[test]
fn the_reload_command_tells_whether_it_worked() {
    let server = Server::start_in(two_tiers(), &format!("{WEB} {CLIENTS} --reload-socket s"));
    let reload = || kemlane(&server.dir, "reload s");
    revoke(&server.dir, "sub", "--cert bob.pem");
    reload().succeeds();
    assert!(!server.admits("bob"));
    server.write("web.key", "");
    reload().fails(1, "web.key: is empty");

    let serve = |socket| {
        kemlane(
            &server.dir,
            &format!("serve --listen 0 --reload-socket {socket}"),
        )
    };
    serve("s").fails(1, "cannot listen at s");
    serve("ca.pem").fails(1, "cannot listen at ca.pem");
    server.process.kill();
    server.connect("").exits(1);
    reload().fails(1, "no server answers at s");
    let _next = Server::spawn(tempfile::TempDir::new().unwrap(), serve("s"));
    reload().succeeds();
}

#[test]
fn a_chain_is_judged_all_the_way_up() {
    let dir = two_tiers();
    issue(
        &dir,
        "ca",
        "mid",
        "--subject Mid",
        "--purpose ca --path-len 1",
    );
    issue(&dir, "mid", "low", "--subject Low", "--purpose ca");
    let of_sub = fs::read_to_string(dir.path().join("web.pem")).unwrap();
    reissue(&dir, "low", "web", "");
    let server = Server::start_in(dir, WEB);
    let good = server.read("web.pem");
    reissue(
        &server.dir,
        "ca",
        "mid",
        "--purpose ca --path-len 1 --lifetime 1s",
    );
    thread::sleep(Duration::from_secs(2));
    for (bad, why) in [
        (
            but_the_last(&good).into(),
            "lacks the certificate of the CA CN=Mid",
        ),
        (
            but_the_last(&good).to_owned() + &server.read("mid.pem"),
            "(CN=Mid) has expired",
        ),
        (
            but_the_last(&of_sub).into(),
            "lacks the certificate of the CA CN=Sub",
        ),
    ] {
        server.write("web.pem", bad);
        assert_has(&server.reload(), &["failed", why]);
        server.connect("").succeeds();
    }
    server.write("web.pem", of_sub);
    assert_has(&server.reload(), &["reloaded"]);
}
