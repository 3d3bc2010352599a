//! `kemlane openssl`, as far as it goes without OpenSSL. `cargo xtask openssl-apps` has the rest.

#![cfg(target_os = "linux")]

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use kemlane_kit::assertions::mode;
use kemlane_kit::process::Process;
use tempfile::TempDir;

use crate::support::{BINARY, Run, assert_has, kemlane};

const BASE: &str = "# Mine.\nname = value\n";

/// A folder in which `sh version` answers as `openssl version` does.
fn installation(version: &str) -> TempDir {
    let dir = TempDir::new().unwrap();
    let answer = format!("echo '{version}'; echo 'OPENSSLDIR: \".\"'; echo 'MODULESDIR: \".\"'");
    fs::write(dir.path().join("version"), answer).unwrap();
    fs::write(dir.path().join("openssl.cnf"), BASE).unwrap();
    fs::write(dir.path().join("ours.so"), "").unwrap();
    dir
}

fn config(dir: &TempDir, args: &str) -> Command {
    let mut command = kemlane(dir, "openssl config --openssl sh --module ours.so");
    command
        .args(args.split_whitespace())
        .env_remove("OPENSSL_CONF");
    command
}

fn read(dir: &TempDir, name: &str) -> String {
    fs::read_to_string(dir.path().join(name)).unwrap()
}

#[test]
fn the_librarys_version_decides() {
    let old = installation("OpenSSL 3.5.1 1 Jul 2025 (Library: OpenSSL 3.0.2 15 Mar 2022)");
    let module = format!("module = {}/ours.so", old.path().display());
    let text = config(&old, "").succeeds();
    assert_has(&text, &[BASE, &module, "Groups = ?X25519MLKEM768:X25519:"]);
    let new = installation("OpenSSL 4.0.0-dev");
    let text = config(&new, "").succeeds();
    let (shared, node) = text.split_once("nodejs_conf = ").unwrap();
    assert!(!shared.contains("Groups") && node.contains("Groups"));
    for version in ["OpenSSL 1.1.1w  11 Sep 2023", "LibreSSL 3.3.6"] {
        config(&installation(version), "").fails(1, "is not OpenSSL 3.0 or later");
    }
}

#[test]
fn experimental_signatures_take_a_flag_and_openssl_3_2() {
    let dir = installation("OpenSSL 3.2.0");
    assert!(!config(&dir, "").succeeds().contains("experimental"));
    let on = config(&dir, "--experimental --out openssl.cnf").exits(0);
    assert_eq!(on.stderr, "");
    assert_has(&read(&dir, "openssl.cnf"), &["\nexperimental = 1\n"]);
    let off = config(&dir, "").exits(0);
    assert!(off.stdout.ends_with("\nexperimental = 0\n"));
    assert_has(&off.stderr, &["--experimental keeps them"]);

    let old = config(&installation("OpenSSL 3.1.8"), "--experimental").exits(0);
    assert_has(&old.stderr, &["3.1.8 (sh) cannot add TLS signatures"]);
}

#[test]
fn only_the_systems_file_may_be_missing() {
    let dir = installation("OpenSSL 3.0.2");
    config(&dir, "--base gone").fails(1, "gone cannot be read");
    config(&dir, "")
        .env("OPENSSL_CONF", "gone")
        .fails(1, "gone cannot be read");
    fs::remove_file(dir.path().join("openssl.cnf")).unwrap();
    assert_has(&config(&dir, "").succeeds(), &["openssl_conf = "]);
    fs::remove_file(dir.path().join("ours.so")).unwrap();
    config(&dir, "").fails(1, "the provider's module is not at");
}

#[test]
fn the_module_is_found_where_it_is_installed() {
    let dir = installation("OpenSSL 3.0.2");
    // A copy that is being written could not be run, and a link stays on one file system.
    let prefix = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = prefix.path().join("bin/kemlane");
    fs::create_dir(prefix.path().join("bin")).unwrap();
    fs::create_dir_all(prefix.path().join("lib/kemlane")).unwrap();
    fs::hard_link(BINARY, &program).unwrap();
    let mut command = Command::new(program);
    command.args([
        "openssl",
        "config",
        "--openssl",
        "sh",
        "--base",
        "/dev/null",
    ]);
    command.current_dir(&dir).fails(1, "--module");
    for place in ["lib/kemlane", "bin"] {
        let module = format!("{place}/libkemlane_openssl.so");
        fs::write(prefix.path().join(&module), "").unwrap();
        assert_has(&command.succeeds(), &[&module]);
    }
}

#[test]
fn a_redirection_onto_the_base_is_an_error() {
    let dir = installation("OpenSSL 3.0.2");
    let base = dir.path().join("openssl.cnf");
    let appending = File::options().append(true).open(&base).unwrap();
    let onto = |file| Process::start_with(&mut config(&dir, ""), |it| it.stdout(file)).unwrap();
    onto(appending).fails(1, "use --out");
    assert_eq!(read(&dir, "openssl.cnf"), BASE);
    onto(File::create(&base).unwrap()).fails(1, "the shell has emptied it");
    let warning = config(&dir, "").exits(0).stderr;
    assert_has(&warning, &["openssl.cnf is empty"]);
}

#[test]
fn out_loses_nothing_unasked() {
    let dir = installation("OpenSSL 3.0.2");
    let path = |name| dir.path().join(name);
    let mode = |name| mode(path(name));
    let expected = config(&dir, "").succeeds();
    fs::set_permissions(path("openssl.cnf"), Permissions::from_mode(0o640)).unwrap();
    config(&dir, "--out new").succeeds();
    assert_eq!((read(&dir, "new"), mode("new")), (expected.clone(), 0o640));

    fs::write(path("new"), ".include other\n").unwrap();
    fs::write(path("other"), "").unwrap();
    config(&dir, "--out new").fails(1, "--force");
    config(&dir, "--base new --out other --force").fails(1, "is included by the base");
    config(&dir, "--out . --force").fails(1, "is a directory");
    config(&dir, "--out no/folder").fails(1, "cannot be written");
    config(&dir, "--out new --force").succeeds();
    assert_eq!(read(&dir, "new"), expected);

    symlink("openssl.cnf", path("link")).unwrap();
    config(&dir, "--out link").succeeds();
    assert!(path("link").is_symlink());
    assert_eq!(
        (read(&dir, "openssl.cnf"), mode("openssl.cnf")),
        (expected, 0o640)
    );
}

#[test]
fn exec_starts_nothing_without_a_handshake() {
    let dir = installation("OpenSSL 3.0.2");
    let exec = "openssl exec --openssl sh --module ours.so --base /dev/null -- touch ran";
    kemlane(&dir, exec).fails(1, "does not load");
    kemlane(&dir, exec)
        .env("KEMLANE_OPENSSL_TRACE", "no/trace")
        .fails(1, "no/trace cannot be written");
    assert!(!dir.path().join("ran").exists());
}

#[test]
fn mistakes_are_named() {
    let dir = TempDir::new().unwrap();
    for (args, status, message) in [
        (
            "config --groups kyber",
            2,
            "X25519MLKEM768, SecP256r1MLKEM768",
        ),
        ("config --groups X25519,", 2, "unknown group"),
        ("config --force", 2, "--out"),
        ("exec", 2, "<COMMAND>"),
        ("doctor --pid nginx", 2, "--pid"),
        ("doctor --pid 1 --config a", 2, "cannot be used with"),
        (
            "doctor --pid 4294967295",
            1,
            "there is no process 4294967295",
        ),
        ("doctor --openssl ./gone", 1, "cannot run ./gone"),
    ] {
        kemlane(&dir, &format!("openssl {args}")).fails(status, message);
    }
}
