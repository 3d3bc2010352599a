//! Wrong arguments, a wrong environment, and `speed`.

use kemlane_kit::process::Process;
use tempfile::TempDir;

use crate::support::{Run, assert_has, kemlane, listener};

#[test]
fn wrong_usage_exits_with_2() {
    let dir = TempDir::new().unwrap();
    for (args, message) in [
        ("", "Usage"),
        ("serve --groups kyber", "X25519MLKEM768, SecP256r1MLKEM768"),
        (
            "serve --groups X25519 --require-pq",
            "X25519 is not post-quantum",
        ),
        ("serve --cert a", "--key"),
        (
            "serve --cert a --cert b --key c",
            "one --key for each --cert",
        ),
        ("serve --allow-client a", "--client-ca"),
        ("serve --client-ca a --allow-client O=b", "CN=NAME"),
        ("serve --alpn h2", "--upstream"),
        ("serve --alpn h2, --upstream localhost:1", "1 to 255 bytes"),
        ("serve --upstream localhost", "HOST:PORT"),
        ("serve --listen nowhere", "IP:PORT"),
        ("serve --idle-timeout 0", "above zero"),
        ("serve --idle-timeout 1e30", "up to 365 days"),
        ("serve --max-connections 0", "zero"),
        ("serve --protocol quic", "tls13, kemtls, kemtls-pdk, pqlim"),
        ("serve --engine openssl", "rustls, native"),
        (
            "serve --protocol pqlim --engine rustls",
            "drop --engine rustls",
        ),
        (
            "serve --protocol kemtls --groups X25519",
            "a post-quantum group",
        ),
        (
            "serve --protocol pqlim --groups X25519MLKEM768",
            "a KEM alone",
        ),
        ("serve --max-handshake-size 16MiB", "below 16MiB"),
        ("tunnel localhost:1", "--listen"),
        ("connect http://localhost", "https"),
        (
            "kem keygen --alg kyber --key a --pub b",
            "ML-KEM-512, ML-KEM-768",
        ),
    ] {
        kemlane(&dir, args).fails(2, message);
    }
    assert_eq!(dir.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_server_that_cannot_start_exits_with_1() {
    let dir = TempDir::new().unwrap();
    let (_taken, address) = listener();
    kemlane(&dir, &format!("serve --listen {address}")).fails(1, "choose another address");
    kemlane(&dir, "serve --listen 0 --cert a --key b").fails(1, "a: cannot be read");
    kemlane(&dir, "serve --listen 0 --client-ca state").fails(1, "state: is a directory");
}

#[test]
fn an_unknown_backend_stops_every_command() {
    let dir = TempDir::new().unwrap();
    for args in ["speed", "serve --listen 0", "kem keygen --key a --pub b"] {
        kemlane(&dir, args)
            .env("KEMLANE_BACKEND", "abacus")
            .fails(1, "KEMLANE_BACKEND");
    }
}

#[test]
fn speed_times_every_level_on_the_chosen_backend() {
    let table = kemlane(".", "speed")
        .env("KEMLANE_BACKEND", "portable")
        .succeeds();
    assert_has(
        &table,
        &[
            "portable",
            "ML-KEM-512",
            "ML-KEM-768",
            "ML-KEM-1024",
            "ML-DSA-44",
            "ML-DSA-65",
            "ML-DSA-87",
            "SLH-DSA-SHA2-128f",
            "SLH-DSA-SHAKE-256s",
            "parsed",
            "in batches of 32",
        ],
    );
    for (family, labels, count) in [("ML-KEM-", 2, 36), ("ML-DSA-", 2, 30), ("SLH-DSA-S", 1, 36)] {
        let rows = table.lines().filter(|line| line.starts_with(family));
        let figures = rows.flat_map(|row| row.split_whitespace().skip(labels));
        let times = figures.filter(|&it| it != "-" && it.parse::<f64>().unwrap() > 0.0);
        assert_eq!(times.count(), count, "{table}");
    }
}

#[test]
fn a_closed_stdout_is_no_error() {
    for args in ["speed", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Process::start_with(&mut kemlane(".", args), |it| it.stdout(writer));
        run.unwrap().succeeds();
    }
}
