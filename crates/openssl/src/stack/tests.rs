use std::hint::black_box;
use std::thread;

use corosensei::stack::DefaultStack;

use super::*;

const SMALL: usize = 32 * 1024;

fn on_thread<T: Send + 'static>(size: usize, work: fn() -> T) -> T {
    let thread = thread::Builder::new().stack_size(size).spawn(work);
    thread.unwrap().join().unwrap()
}

#[inline(never)]
fn hungry() -> Result<u8> {
    Ok(black_box(&mut [7; 150_000])[149_999])
}

#[test]
fn work_may_need_more_than_a_small_thread_has() {
    assert_eq!(on_thread(SMALL, || run(Need::MOST, hungry)).unwrap(), 7);
}

#[test]
fn work_may_need_more_than_a_coroutine_has() {
    let coroutine = DefaultStack::new(SMALL).unwrap();
    let result = corosensei::on_stack(coroutine, || run(Need::MOST, hungry));
    assert_eq!(result.unwrap(), 7);
}

#[test]
fn there_is_a_stack_when_every_slot_is_taken() {
    fn nest(depth: usize) -> Result<usize> {
        match depth {
            0 => Ok(0),
            _ => spare::run(|| Ok(nest(depth - 1)? + 1)),
        }
    }
    assert_eq!(nest(spare::COUNT + 2).unwrap(), spare::COUNT + 2);
}

#[cfg(target_os = "linux")]
#[test]
fn work_leaves_the_threads_stack_only_when_too_little_of_it_is_left() {
    fn stays() -> bool {
        run(Need::MOST, || Ok(own::room() > 0)).unwrap()
    }
    /// Whether it stays at each depth, down to where half its need is left.
    fn descend() -> Vec<bool> {
        let frame = black_box([0_u8; SMALL]);
        let below = (own::room() > Need::MOST.0 / 2).then(descend);
        black_box(&frame);
        [vec![stays()], below.unwrap_or_default()].concat()
    }
    assert!(!on_thread(SMALL, stays));
    let mut stayed = on_thread(2 << 20, descend);
    stayed.dedup();
    assert_eq!(stayed, [true, false]);
}

#[cfg(target_os = "linux")]
#[test]
#[allow(unsafe_code)]
fn a_signal_waits_until_the_thread_is_back_on_its_stack() {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    static ROOM_IN_HANDLER: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn handler(_: libc::c_int) {
        ROOM_IN_HANDLER.store(own::room(), SeqCst);
    }
    // SAFETY: the handler reads bounds that `run` has found before, and stores a number.
    unsafe { libc::signal(libc::SIGUSR1, handler as *const () as _) };
    // SAFETY: the signal has a handler.
    let raise = || run(Need::MOST, || Ok(unsafe { libc::raise(libc::SIGUSR1) }));
    assert_eq!(on_thread(4 * SMALL, raise).unwrap(), 0);
    assert!(ROOM_IN_HANDLER.load(SeqCst) > 0);
}

#[cfg(wraps_libc)]
#[test]
#[allow(unsafe_code)]
fn signals_arrive_while_the_allocator_runs_and_wait_again_afterwards() {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    static ARRIVED_AT_HOME: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn handler(_: libc::c_int) {
        ARRIVED_AT_HOME.fetch_add(usize::from(own::room() > 0), SeqCst);
    }
    fn arrivals_around<T>(call: impl FnOnce() -> T) -> ([usize; 2], T) {
        // SAFETY: the signal has a handler.
        unsafe { libc::raise(libc::SIGUSR2) };
        let before = ARRIVED_AT_HOME.load(SeqCst);
        let result = black_box(call());
        ([before, ARRIVED_AT_HOME.load(SeqCst)], result)
    }
    fn work() -> Result<[[usize; 2]; 2]> {
        let (allocating, block) = arrivals_around(|| Box::new(7));
        Ok([allocating, arrivals_around(|| drop(block)).0])
    }
    // SAFETY: the handler reads bounds that `run` has found before, and stores a number.
    unsafe { libc::signal(libc::SIGUSR2, handler as *const () as _) };
    let arrivals = on_thread(4 * SMALL, || run(Need::MOST, work));
    assert_eq!(arrivals.unwrap(), [[0, 1], [1, 2]]);
}
