//! A key's life in one process.

use std::io::ErrorKind;
use std::sync::mpsc;
use std::time::Duration;
use std::vec::Vec;
use std::{format, fs, thread};

use super::faults::{self, STEPS};
use super::{Key, TINY, assert_refused, index_of, sign};
use crate::key_file::store::{Lock, Step};
use crate::{Backend, KeyFile, KeyFileError, ParameterSet};

#[test]
fn a_key_reopened_for_each_signature_uses_every_index_once_and_then_refuses_for_ever() {
    for set in [TINY, "tiny-5", "tiny-4/2"] {
        let key = Key::new(set);
        let total = key.file.parameter_set().max_signatures();
        for (index, backend) in (0..total).zip(Vec::from_iter(Backend::available()).iter().cycle())
        {
            let (file, message) = (key.reopen(), index.to_le_bytes());
            assert_eq!(file.remaining(), total - index);
            let signature = file.sign_on(*backend, &message).unwrap();
            assert_eq!(index_of(&file, &message, &signature), index);
            assert_eq!(file.remaining(), total - index - 1);
        }
        for file in [&key.file, &key.reopen()] {
            assert_refused!(file.sign(b""), KeyFileError::Exhausted);
            assert_refused!(file.skip(1), KeyFileError::Exhausted);
            assert_eq!(file.remaining(), 0);
        }
    }
}

#[test]
fn skipping_crosses_subtrees_and_never_wraps() {
    let key = Key::new(TINY);
    key.file.skip(0).unwrap();
    assert_eq!(sign(&key.file), 0);
    key.file.skip(36).unwrap();
    assert_eq!(sign(&key.reopen()), 37);
    for count in [27, u64::MAX] {
        assert_refused!(
            key.file.skip(count),
            KeyFileError::SkipTooFar { remaining: 26 }
        );
    }
    assert_eq!(sign(&key.file), 38);
    key.file.skip(25).unwrap();
    assert_refused!(key.reopen().sign(b""), KeyFileError::Exhausted);
}

#[test]
fn progress_rises_to_its_total() {
    let (key, mut reports) = (Key::new(TINY), Vec::new());
    let set = ParameterSet::by_name("XMSSMT-SHAKE256_20/4_192").unwrap();
    let progress = |done, total| reports.push((done, total));
    KeyFile::create(key.beside("other"), set, progress).unwrap();
    assert!(reports.is_sorted() && reports.len() >= 4);
    assert!(reports.iter().all(|&(_, total)| total == 128));
    assert_eq!(reports.last(), Some(&(128, 128)));
}

#[test]
fn a_write_takes_its_steps_in_order() {
    let (key, (sender, steps)) = (Key::new(TINY), mpsc::channel());
    let record = move |step| sender.send(step).map_err(std::io::Error::other);
    faults::with(record, || sign(&key.file));
    assert_eq!(Vec::from_iter(steps), STEPS);
}

#[test]
fn a_full_disk_at_any_step_releases_nothing_and_repeats_nothing() {
    // Index 16 needs a new tree on two layers.
    for (first, step) in [1, 16]
        .into_iter()
        .flat_map(|first| STEPS.map(|step| (first, step)))
    {
        let key = Key::new(TINY);
        key.file.skip(first - 1).unwrap();
        assert_eq!(sign(&key.file), first - 1);
        let full = faults::at(step, || Err(ErrorKind::StorageFull.into()));
        assert_refused!(
            faults::with(full, || key.file.sign(b"lost")),
            KeyFileError::Io { .. }
        );
        assert_eq!(key.files(), ["ca.key", "ca.key.lock"]);
        let was_renamed = matches!(step, Step::SyncFolder | Step::Release);
        assert_eq!(sign(&key.file), first + u64::from(was_renamed), "{step:?}");
    }
}

#[test]
fn a_key_that_cannot_be_written_leaves_no_file() {
    let key = Key::new(TINY);
    for step in [Step::Create, Step::Write, Step::SyncFile, Step::Rename] {
        let full = faults::at(step, || Err(ErrorKind::StorageFull.into()));
        let create = || KeyFile::create(key.beside("new"), key.file.parameter_set(), |_, _| ());
        assert_refused!(faults::with(full, create), KeyFileError::Io { .. });
        assert_eq!(key.files(), ["ca.key", "ca.key.lock", "new.lock"]);
    }
}

#[test]
fn threads_that_share_a_handle_never_share_an_index() {
    let key = Key::new(TINY);
    let mut indices: Vec<_> = thread::scope(|scope| {
        let signers = [(); 4].map(|()| scope.spawn(|| [(); 8].map(|()| sign(&key.file))));
        signers
            .into_iter()
            .flat_map(|signer| signer.join().unwrap())
            .collect()
    });
    indices.sort();
    assert_eq!(indices, Vec::from_iter(0..32));
}

#[test]
fn the_wait_for_another_signer_ends_even_if_the_lock_file_is_deleted() {
    let mut key = Key::new(TINY);
    key.file.lock_wait = Duration::from_millis(20);
    let lock = Lock::acquire(key.file.path.clone(), Duration::ZERO).unwrap();
    assert_refused!(key.file.sign(b""), KeyFileError::Busy);
    let update = lock.open().unwrap();
    fs::remove_file(key.beside("ca.key.lock")).unwrap();
    assert_refused!(key.file.sign(b""), KeyFileError::Busy);
    drop(update);
    assert_eq!(sign(&key.file), 0);
}

#[test]
fn a_handle_notices_an_older_state_or_another_key() {
    let key = Key::new(TINY);
    let backup = fs::read(&key.path).unwrap();
    assert_eq!(sign(&key.file), 0);
    fs::write(&key.path, backup).unwrap();
    assert_refused!(key.file.sign(b""), KeyFileError::RolledBack);
    key.reopen().skip(10).unwrap();
    assert_eq!(sign(&key.file), 10);

    fs::copy(&Key::new(TINY).path, &key.path).unwrap();
    assert_refused!(key.file.sign(b""), KeyFileError::Replaced);
}

#[test]
fn a_handle_prints_its_path_set_and_count_alone() {
    let file = Key::new(TINY).file;
    let expected = format!(
        "KeyFile {{ path: {:?}, parameter_set: {TINY}, remaining: 64, .. }}",
        file.path
    );
    assert_eq!(format!("{file:?}"), expected);
}
