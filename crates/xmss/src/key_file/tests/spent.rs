//! Evidence that a file is an old copy.

use std::{format, fs};

use super::{Key, TINY, assert_refused, sign};
use crate::KeyFileError::Spent;
use crate::{KeyFile, UnsavedKey};

#[test]
fn only_a_true_signature_is_evidence() {
    let key = Key::new(TINY);
    fs::copy(&key.path, key.beside("copy")).unwrap();
    key.file.skip(5).unwrap();
    let signature = key.file.sign(b"message").unwrap();

    let copy = KeyFile::open(key.beside("copy")).unwrap();
    for (message, signature) in [
        (b"massage", &signature[..]),
        (b"message", &[0xff; 9]),
        (b"message", &[]),
    ] {
        copy.witness(message, signature);
    }
    assert_eq!(sign(&copy), 0);
    copy.witness(b"message", &signature);
    assert_refused!(
        copy.sign(b""),
        Spent {
            next_index: 1,
            used: 5
        }
    );
    copy.skip(5).unwrap();
    assert_eq!(sign(&copy), 6);
}

#[test]
fn version_1_of_the_lock_file_is_read_and_written() {
    let key = Key::new(TINY);
    let (lock, name) = (
        key.beside("ca.key.lock"),
        hex::encode(&key.file.public_key()[..20]),
    );
    fs::write(&lock, format!("kemlane-tally 1 {name} 12\n")).unwrap();
    assert_refused!(key.file.sign(b""), Spent { used: 11, .. });
    key.file.skip(13).unwrap();
    assert_eq!(
        fs::read_to_string(&lock).unwrap(),
        format!("kemlane-tally 1 {name} 13\n")
    );

    fs::write(&lock, "kemlane-tally 1 another-key 60\n").unwrap();
    assert_eq!(sign(&key.file), 13);
    fs::write(&lock, "somebody's notes").unwrap();
    assert_eq!(sign(&key.file), 14);
    assert_eq!(fs::read(&lock).unwrap(), b"somebody's notes");
}

#[test]
fn a_key_saved_after_signing_goes_on_from_there() {
    let key = Key::new(TINY);
    let mut unsaved = UnsavedKey::generate(key.file.parameter_set(), &mut |_, _| ()).unwrap();
    for _ in 0..17 {
        unsaved.sign(b"").unwrap();
    }
    fs::write(&key.path, unsaved.encode()).unwrap();
    assert_eq!(sign(&key.reopen()), 17);
}
