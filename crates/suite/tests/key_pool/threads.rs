//! Many threads, and small ones.

use std::thread;

use kemlane_suite::{Group, key_pool};

use crate::process::{isolated, isolated_on_any_cpu};
use crate::{PLENTY, assert_distinct, draw_many};

#[test]
fn eight_threads_draw_100_000_distinct_keys_mostly_from_the_pool() {
    isolated_on_any_cpu(|| {
        assert_eq!(key_pool::status().off, None);
        let threads = [(); 8].map(|()| thread::spawn(|| draw_many(100_000 / 8)));
        assert_distinct(&threads.map(|thread| thread.join().unwrap()).concat());
        let status = key_pool::status();
        assert_eq!(status.served + status.single, 100_000 - 16);
        assert!(status.served > 90_000, "{status:?}");
    });
}

#[test]
fn releases_among_running_threads_repeat_no_key() {
    isolated(|| {
        let work = || {
            let keys = draw_many(5 * PLENTY);
            let served = key_pool::status().served;
            key_pool::release();
            (keys, served)
        };
        let threads = [(); 4].map(|()| thread::spawn(move || [(); 3].map(|()| work())));
        let rounds = threads.map(|thread| thread.join().unwrap()).concat();
        let (keys, served): (Vec<_>, Vec<_>) = rounds.into_iter().unzip();
        assert_distinct(&keys.concat());
        assert!(served.iter().any(|&served| served > 0));
    });
}

/// Unoptimised code keeps several copies of a key's public half on the stack.
const STACK: usize = if cfg!(debug_assertions) { 128 } else { 32 } * 1024;

#[test]
fn refills_fit_a_small_stack() {
    isolated(|| {
        let offers = || (0..PLENTY).for_each(|_| drop(Group::MLKEM1024.offer().unwrap()));
        let thread = thread::Builder::new().stack_size(STACK).spawn(offers);
        thread.unwrap().join().unwrap();
        assert!(key_pool::status().served > 0);
    });
}
