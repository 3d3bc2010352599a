//! How much stack the KEMs from other crates take, and what they leave on it.

use std::fs::File;
use std::hint::black_box;
use std::os::unix::fs::FileExt;
use std::thread;

use crate::foreign::lone_groups;

/// A little less than one of the OpenSSL provider's stacks.
const THREAD_STACK: usize = 480 * 1024;
const INSPECTED: usize = 448 * 1024;
/// The suite's own frames, and those that read the stack, lie within this.
const OWN_FRAMES: usize = 6 * 1024;

/// Runs `work` on a small, clean stack, and tells whether all that lies deeper is clean after it.
fn leaves_nothing(work: impl FnOnce() + Send) -> bool {
    let inspect = || {
        let memory = File::open("/proc/self/mem").unwrap();
        let mut stack = vec![0; INSPECTED - OWN_FRAMES];
        let bottom = (&raw const memory).addr() - INSPECTED;
        zeroize::zeroize_stack::<INSPECTED>();
        work();
        memory.read_exact_at(&mut stack, bottom as u64).unwrap();
        // Wiping makes calls of its own, which leave a few return addresses.
        stack.iter().filter(|&&byte| byte != 0).count() < 128
    };
    let small = thread::Builder::new().stack_size(THREAD_STACK);
    thread::scope(|scope| small.spawn_scoped(scope, inspect).unwrap().join().unwrap())
}

#[test]
fn each_step_fits_a_small_stack_and_wipes_it() {
    #[inline(never)]
    fn careless() {
        black_box(&mut [7_u8; 2 * OWN_FRAMES]);
    }
    assert!(!leaves_nothing(careless));
    for group in lone_groups() {
        let offer = group.offer().unwrap();
        let (answer, _) = group.answer(offer.share()).unwrap();
        let clean = [
            leaves_nothing(|| drop(group.offer().unwrap())),
            leaves_nothing(|| drop(group.answer(offer.share()).unwrap())),
            leaves_nothing(|| drop(offer.finish(&answer).unwrap())),
        ];
        assert_eq!(clean, [true; 3], "{group}");
    }
}
