//! Growth, expiry and failure, on a clock and a generator that the tests control.

use getrandom::SysRng;
use rand_core::TryRng;

use super::*;

struct Fixture {
    stock: Box<Stock<MlKem512>>,
    counts: Counts,
}

impl Fixture {
    fn new() -> Self {
        let stock = Box::new(Stock {
            expiry: 0,
            demand: 0,
            left: 0,
            slots: [KeySlot::EMPTY; MAX_BATCH],
        });
        let counts = Counts::default();
        Self { stock, counts }
    }

    /// One key has been taken from a batch of the largest size, made at `now`.
    fn full(now: u64) -> Self {
        let mut fixture = Self::new();
        for _ in 0..full_batch() * DEMAND_PER_KEY {
            fixture.draw(now);
        }
        assert_eq!(fixture.stock.left, full_batch() - 1);
        fixture
    }

    /// Returns how many keys the caller paid for.
    fn draw(&mut self, now: u64) -> u64 {
        let made = |counts: &Counts| counts.single.load(Relaxed) + counts.batched.load(Relaxed);
        let (before, served) = (made(&self.counts), self.counts.served.load(Relaxed));
        let key = self.stock.take(now, &mut SysRng, &self.counts).unwrap();
        assert_eq!(key.is_some(), self.counts.served.load(Relaxed) > served);
        made(&self.counts) - before
    }

    fn holds_no_key(&mut self) -> bool {
        (self.stock.slots.iter_mut()).all(|slot| slot.take().is_none())
    }
}

#[test]
fn batches_double_up_to_the_bound_and_never_run_far_ahead_of_demand() {
    let (mut fixture, mut sizes, mut made) = (Fixture::new(), Vec::new(), 0);
    for asked in 1..=600 {
        let size = fixture.draw(1000);
        sizes.extend((size > 0).then_some(size));
        made += size;
        assert!(made - asked <= asked / 16, "{made} keys for {asked}");
    }
    sizes.dedup();
    assert_eq!(sizes, [1, 2, 4, 8][..=full_batch().ilog2() as usize]);
}

#[test]
fn keys_are_wiped_at_a_minute_and_batches_start_again_from_one() {
    let mut fixture = Fixture::full(1000);
    assert_eq!(fixture.draw(1059), 0);
    assert_eq!(fixture.counts.discarded.load(Relaxed), 0);
    assert_eq!(fixture.draw(1060), 1);
    assert_eq!(
        fixture.counts.discarded.load(Relaxed),
        full_batch() as u64 - 2
    );
    assert!(fixture.holds_no_key());
    assert_eq!(fixture.draw(1060), 1);
}

#[test]
fn rare_connections_never_start_a_batch() {
    let mut fixture = Fixture::new();
    assert!((0..200).all(|minute| fixture.draw(60 * minute) == 1));
}

#[test]
fn steady_demand_keeps_its_batches_past_a_minute() {
    let mut fixture = Fixture::full(0);
    let sizes = [0, full_batch() as u64];
    assert!((1..200).all(|second| sizes.contains(&fixture.draw(second))));
    assert_eq!(fixture.counts.discarded.load(Relaxed), 0);
}

/// Writes its output, and then fails.
struct Failing;

impl TryCryptoRng for Failing {}

impl TryRng for Failing {
    type Error = getrandom::Error;

    fn try_fill_bytes(&mut self, output: &mut [u8]) -> Result<(), Self::Error> {
        output.fill(1);
        Err(getrandom::Error::UNSUPPORTED)
    }

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        Err(getrandom::Error::UNSUPPORTED)
    }

    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        Err(getrandom::Error::UNSUPPORTED)
    }
}

#[test]
fn a_failed_refill_is_an_error_and_leaves_no_key() {
    let mut fixture = Fixture::full(0);
    assert!((1..full_batch()).all(|_| fixture.draw(0) == 0));
    for _ in 0..2 {
        let result = fixture.stock.take(0, &mut Failing, &fixture.counts);
        assert_eq!(result.unwrap_err(), Error::Randomness);
        assert!(fixture.holds_no_key());
    }
    assert_eq!(fixture.draw(0), full_batch() as u64);
}

#[cfg(target_os = "linux")]
#[test]
fn a_caller_that_finds_every_shard_busy_makes_its_own_key() {
    let shards = crate::key_pool::Mapping::new().unwrap();
    let take = || shards.take::<MlKem512>(3, 0, &mut SysRng).unwrap();
    (0..200).for_each(|_| drop(take()));
    let before = shards.status();

    let locks = (shards.ml_kem_512.each_ref()).map(|shard| shard.stock.try_lock().unwrap());
    assert!(take().is_none());
    assert_eq!(shards.status().single, before.single + 1);
    drop(locks);
    assert!(take().is_some());
}

#[test]
#[cfg(target_os = "linux")]
fn the_real_clock_advances_in_seconds() {
    let now = || crate::key_pool::os::now().unwrap();
    let (start, before) = (std::time::Instant::now(), now());
    std::thread::sleep(std::time::Duration::from_secs(1));
    let passed = now() - before;
    assert!((1..=start.elapsed().as_secs() + 1).contains(&passed));
}
