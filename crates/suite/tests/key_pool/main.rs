//! The key pool as a program sees it. There is one pool in a process, so each test runs in a child.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

mod forks;
mod pause;
mod process;
mod switches;
mod threads;

use std::collections::HashSet;
use std::fs;

use kemlane_mlkem::Backend;
use kemlane_suite::{Group, key_pool};

use crate::process::isolated;

const GROUP: &Group = &Group::MLKEM768;
/// More offers than it takes for batches to reach their full size.
const PLENTY: usize = 200;

/// The end of an encapsulation key: the seed of its matrix.
type KeyId = [u8; 32];

fn full_batch() -> u64 {
    match Backend::selected().unwrap().name() {
        "avx512" => 8,
        _ => 4,
    }
}

fn draw() -> KeyId {
    *GROUP.offer().unwrap().share().last_chunk().unwrap()
}

fn draw_many(count: usize) -> Vec<KeyId> {
    (0..count).map(|_| draw()).collect()
}

fn waiting() -> u64 {
    let status = key_pool::status();
    status.batched - status.served - status.discarded
}

/// Draws until batches have their full size, and `keys` are waiting.
fn draw_until_waiting(keys: u64) -> Vec<KeyId> {
    assert_eq!(key_pool::status().off, None);
    let mut drawn = draw_many(PLENTY);
    while waiting() != keys {
        drawn.push(draw());
    }
    assert!(key_pool::status().served > 0);
    drawn
}

/// The pool is at its fullest just after the caller who refilled it has taken a key.
fn fill() -> Vec<KeyId> {
    draw_until_waiting(full_batch() - 1)
}

fn assert_distinct(keys: &[KeyId]) {
    let distinct = keys.iter().collect::<HashSet<_>>().len();
    assert_eq!(distinct, keys.len(), "a key was used twice");
}

/// The address range and the flags of each mapping that is wiped on fork.
fn wiped_mappings() -> Vec<(std::ops::Range<usize>, String)> {
    let (mut mappings, mut range) = (Vec::new(), 0..0);
    let address = |hex| usize::from_str_radix(hex, 16).unwrap();
    let smaps = fs::read_to_string("/proc/self/smaps").unwrap();
    for (first, rest) in smaps.lines().filter_map(|line| line.split_once(' ')) {
        if let Some((start, end)) = first.split_once('-') {
            range = address(start)..address(end);
        } else if first == "VmFlags:" && rest.contains("wf") {
            mappings.push((range.clone(), rest.into()));
        }
    }
    mappings
}

#[test]
fn the_first_connection_pays_for_one_key() {
    isolated(|| {
        draw();
        assert!(wiped_mappings().is_empty());
        // So does each of the next 46, of which the pool sees the last 31.
        draw_many(46);
        let status = key_pool::status();
        assert_eq!((status.off, status.single, status.batched), (None, 31, 0));
        draw();
        assert_eq!(key_pool::status().batched, 2);
    });
}

#[test]
fn pooled_keys_complete_exchanges_in_every_group() {
    isolated(|| {
        let has_ml_kem = |group: &&Group| group.is_post_quantum() && group.is_standard();
        for group in Group::all().iter().filter(has_ml_kem) {
            (0..PLENTY).for_each(|_| drop(group.offer().unwrap()));
            let served = key_pool::status().served;
            for _ in 0..full_batch() {
                let offer = group.offer().unwrap();
                let (share, secret) = group.answer(offer.share()).unwrap();
                let ours = offer.finish(&share).unwrap();
                assert_eq!(ours.expose_secret(), secret.expose_secret());
            }
            assert_eq!(key_pool::status().served, served + full_batch());
        }
    });
}

#[test]
fn waiting_keys_lie_in_a_mapping_that_forks_and_core_dumps_leave_out() {
    isolated(|| {
        assert!(wiped_mappings().is_empty());
        fill();
        let [(range, flags)] = &wiped_mappings()[..] else {
            panic!("not one mapping is wiped on fork");
        };
        assert!(flags.contains("dd"), "{flags}");
        let start = std::ptr::with_exposed_provenance::<u8>(range.start);
        // SAFETY: the range is mapped and readable, and no other thread exists to change it.
        let copy = unsafe { std::slice::from_raw_parts(start, range.len()) }.to_vec();
        let next = draw();
        assert!(copy.windows(next.len()).any(|bytes| bytes == next));
    });
}
