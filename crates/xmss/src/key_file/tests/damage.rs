//! Files that are not what a signer wrote.

use std::fs;
use std::vec::Vec;

use sha2::{Digest, Sha256};

use super::{Key, TINY, assert_refused, sign};
use crate::key_file::format::{self, MAGIC, State};
use crate::{KeyFile, KeyFileError, ParameterSet};

/// Changes a key file, and gives it a checksum to match.
fn edit_bytes(key: &Key, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(&key.path).unwrap();
    bytes.truncate(bytes.len() - 32);
    change(&mut bytes);
    bytes.extend(Sha256::digest(&bytes));
    fs::write(&key.path, bytes).unwrap();
}

fn read_state(key: &Key) -> State {
    State::decode(&fs::read(&key.path).unwrap()).unwrap()
}

fn edit_state(key: &Key, change: impl FnOnce(&mut State)) {
    let mut state = read_state(key);
    change(&mut state);
    fs::write(&key.path, state.encode()).unwrap();
}

#[test]
fn every_changed_byte_and_every_wrong_length_is_refused() {
    let good = fs::read(&Key::new(TINY).path).unwrap();
    for i in 0..good.len() {
        let mut changed = good.clone();
        changed[i] ^= 1 << (i % 8);
        for bytes in [&changed[..], &good[..i]] {
            let result = State::decode(bytes).map(drop);
            match i < MAGIC.len() {
                true => assert_refused!(result, KeyFileError::NotAKeyFile),
                false => assert_refused!(result, KeyFileError::Damaged),
            }
        }
    }
    let longer = [&good[..], b"\n"].concat();
    assert_refused!(State::decode(&longer).map(drop), KeyFileError::Damaged);
}

#[test]
fn a_damaged_file_is_recognised_but_never_signs_and_is_left_alone() {
    let key = Key::new(TINY);
    let mut bytes = fs::read(&key.path).unwrap();
    bytes[27] ^= 1;
    fs::write(&key.path, &bytes).unwrap();
    assert!(KeyFile::is_key_file(&key.path));
    assert_refused!(key.file.sign(b""), KeyFileError::Damaged);
    assert_refused!(key.file.skip(1), KeyFileError::Damaged);
    assert_refused!(KeyFile::open(&key.path), KeyFileError::Damaged);
    assert_eq!(fs::read(&key.path).unwrap(), bytes);
}

#[test]
fn impossible_contents_are_refused_under_a_good_checksum() {
    let changes: [fn(&mut Vec<u8>); 5] = [
        |bytes| bytes[20..28].copy_from_slice(&65_u64.to_be_bytes()),
        |bytes| bytes[20..28].fill(0xff),
        // The index goes back behind the trees.
        |bytes| bytes[20..28].copy_from_slice(&4_u64.to_be_bytes()),
        |bytes| bytes.push(0),
        |bytes| bytes.truncate(22),
    ];
    for change in changes {
        let key = Key::new(TINY);
        key.file.skip(4).unwrap();
        sign(&key.file);
        edit_bytes(&key, change);
        assert_refused!(key.file.sign(b""), KeyFileError::Damaged);
    }
}

#[test]
fn another_version_family_or_set_is_not_called_damage() {
    for byte in [17, 19, 28] {
        let key = Key::new(TINY);
        edit_bytes(&key, |bytes| bytes[byte] ^= 0x40);
        assert_refused!(KeyFile::open(&key.path), KeyFileError::Unsupported);
    }
}

/// The last two also show that the trees and the roots' signatures are read, and not made again.
#[test]
fn a_signature_that_does_not_verify_is_withheld() {
    let changes: [fn(&mut State); 3] = [
        |state| state.signer.secrets[0] ^= 1,
        |state| state.signer.trees[0].row[16] ^= 1,
        |state| state.signer.trees[1].root_signature[0] ^= 1,
    ];
    for change in changes {
        let key = Key::new(TINY);
        edit_state(&key, change);
        let before = fs::read(&key.path).unwrap();
        assert_refused!(key.file.sign(b""), KeyFileError::SelfCheck);
        assert_eq!(fs::read(&key.path).unwrap(), before);
    }
}

#[test]
fn an_exhausted_key_keeps_no_secret() {
    let key = Key::new(TINY);
    key.file.skip(63).unwrap();
    assert_ne!(*read_state(&key).signer.secrets, [0; 32]);
    assert_eq!(sign(&key.file), 63);
    assert_eq!(*read_state(&key).signer.secrets, [0; 32]);
}

#[test]
fn every_set_fits_the_limit_on_reading_and_a_huge_file_is_refused() {
    assert!(ParameterSet::all().all(|set| format::encoded_len(set) < format::MAX_LEN));
    let key = Key::new(TINY);
    let file = fs::File::options().write(true).open(&key.path).unwrap();
    file.set_len(64 << 20).unwrap();
    assert_refused!(KeyFile::open(&key.path), KeyFileError::Damaged);
}
