//! Links, moves, modes, and things that are no key files.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use super::{Key, TINY, assert_refused, faults, sign};
use crate::key_file::store::Step;
use crate::{KeyFile, KeyFileError};

#[test]
fn a_symbolic_link_shares_the_key_and_stays_a_link() {
    let (key, elsewhere) = (Key::new(TINY), tempfile::tempdir().unwrap());
    let link = elsewhere.path().join("link");
    symlink(&key.path, &link).unwrap();
    assert!(KeyFile::is_key_file(&link));
    assert_eq!(sign(&KeyFile::open(&link).unwrap()), 0);
    assert_eq!(sign(&key.file), 1);
    assert!(link.is_symlink());

    // The key moves, and leaves a link where an open handle expects it.
    let moved = key.beside("moved");
    fs::rename(&key.path, &moved).unwrap();
    symlink(&moved, &key.path).unwrap();
    assert_eq!(sign(&key.file), 2);
    assert_eq!(sign(&KeyFile::open(&moved).unwrap()), 3);
}

#[test]
fn a_hard_link_stops_both_names_until_it_is_removed() {
    let key = Key::new(TINY);
    let link = key.beside("link");
    fs::hard_link(&key.path, &link).unwrap();
    for file in [&key.file, &KeyFile::open(&link).unwrap()] {
        assert_refused!(file.sign(b""), KeyFileError::HardLinked);
        assert_refused!(file.skip(1), KeyFileError::HardLinked);
    }
    fs::remove_file(link).unwrap();
    assert_eq!(sign(&key.file), 0);
}

#[test]
fn a_link_or_a_new_key_that_appears_while_signing_stops_the_signature() {
    let key = Key::new(TINY);
    let (path, link) = (key.path.clone(), key.beside("link"));
    let hook = faults::at(Step::SyncFile, move || fs::hard_link(&path, &link));
    assert_refused!(
        faults::with(hook, || key.file.sign(b"")),
        KeyFileError::HardLinked
    );
    fs::remove_file(key.beside("link")).unwrap();

    let (path, retired) = (key.path.clone(), key.beside("retired"));
    let hook = faults::at(Step::SyncFile, move || {
        fs::rename(&path, &retired)?;
        fs::write(&path, "the next key")
    });
    assert_refused!(
        faults::with(hook, || key.file.sign(b"")),
        KeyFileError::Replaced
    );
    assert_eq!(fs::read(&key.path).unwrap(), b"the next key");
    assert_eq!(sign(&KeyFile::open(key.beside("retired")).unwrap()), 0);
}

#[test]
fn a_link_that_appears_at_the_last_moment_is_not_left_as_a_key() {
    let key = Key::new(TINY);
    let (path, link) = (key.path.clone(), key.beside("link"));
    let hook = faults::at(Step::Rename, move || fs::hard_link(&path, &link));
    assert_eq!(faults::with(hook, || sign(&key.file)), 0);
    assert_refused!(KeyFile::open(key.beside("link")), KeyFileError::Damaged);
    assert_eq!(sign(&key.file), 1);
}

#[test]
fn a_new_key_replaces_nothing_and_a_bad_path_fails_before_the_work() {
    let key = Key::new(TINY);
    let (set, before) = (key.file.parameter_set(), fs::read(&key.path).unwrap());
    let create = |name| KeyFile::create(key.beside(name), set, |_, _| panic!("work began"));
    symlink("nowhere", key.beside("dangling")).unwrap();
    for name in ["ca.key", "dangling", "."] {
        assert_refused!(create(name), KeyFileError::AlreadyExists);
    }
    assert_refused!(create("missing/ca.key"), KeyFileError::Io { .. });
    assert_refused!(create("ca.key.xmss-next"), KeyFileError::Leftover);
    assert_eq!(fs::read(&key.path).unwrap(), before);

    let (late, path) = (key.beside("late"), key.beside("late"));
    let result = KeyFile::create(&late, set, |_, _| fs::write(&late, "mine").unwrap());
    assert_refused!(result, KeyFileError::AlreadyExists);
    fs::remove_file(&late).unwrap();
    let hook = faults::at(Step::Rename, move || fs::write(&path, "mine"));
    let result = faults::with(hook, || KeyFile::create(&late, set, |_, _| ()));
    assert_refused!(result, KeyFileError::Io { .. });
    assert_eq!(fs::read(&late).unwrap(), b"mine");
}

#[test]
fn a_new_key_is_private_and_keeps_the_mode_that_it_is_given() {
    let key = Key::new(TINY);
    let mode = |name| key.beside(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode("ca.key"), mode("ca.key.lock")], [0o600; 2]);
    fs::set_permissions(&key.path, Permissions::from_mode(0o640)).unwrap();
    sign(&key.file);
    assert_eq!(mode("ca.key"), 0o640);
}

#[test]
fn other_files_are_told_apart_and_a_pipe_does_not_block() {
    let key = Key::new(TINY);
    fs::write(key.beside("empty"), "").unwrap();
    fs::write(key.beside("pem"), "-----BEGIN PRIVATE KEY-----\n").unwrap();
    let made = Command::new("mkfifo").arg(key.beside("pipe")).status();
    assert!(made.unwrap().success());
    for path in ["empty", "pem", "pipe", "."].map(|name| key.beside(name)) {
        assert!(!KeyFile::is_key_file(&path));
        assert_refused!(KeyFile::open(&path), KeyFileError::NotAKeyFile);
    }
    assert!(!KeyFile::is_key_file(key.beside("missing")));
    assert_refused!(
        KeyFile::open(key.beside("missing")),
        KeyFileError::Io { .. }
    );
}

#[test]
fn a_link_in_place_of_the_lock_file_is_not_followed() {
    let key = Key::new(TINY);
    fs::remove_file(key.beside("ca.key.lock")).unwrap();
    symlink("target", key.beside("ca.key.lock")).unwrap();
    assert_refused!(key.file.sign(b""), KeyFileError::Io { .. });
    assert_eq!(key.files(), ["ca.key", "ca.key.lock"]);
}
