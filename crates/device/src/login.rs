//! The PIN, and the delay that bounds guessing it.

use core::ops::RangeInclusive;
use core::time::Duration;

use crate::{Refusal, Store};

/// The wrong PINs in a row that bring the first delay, of a second. Each further one doubles it.
pub const FREE_TRIES: u8 = 5;
/// The longest delay, which allows 96 guesses a day.
pub const MAX_DELAY: Duration = Duration::from_mins(15);
/// The bytes in a PIN.
pub const PIN_LEN: RangeInclusive<usize> = 4..=256;

/// A restart would forget a try that cannot be saved. So none is free then, and the first waits as
/// if so many had come before the start: 4 s.
const UNSAVED_FAILURES: u8 = FREE_TRIES + 2;

/// One client's tries since its last right PIN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tries {
    /// How many were counted.
    pub failures: u8,
    /// The marks of the latest, or 0. The same PIN again is no new guess, and is not counted.
    pub marks: [u32; 4],
    /// The uptime at the latest. It is not saved, so a restart begins the delay anew.
    pub latest: Duration,
}

impl Tries {
    /// As after a right PIN.
    pub const NONE: Self = Self {
        failures: 0,
        marks: [0; 4],
        latest: Duration::ZERO,
    };

    /// Before the first delay.
    pub(crate) fn left(self) -> u8 {
        FREE_TRIES.saturating_sub(self.failures)
    }

    /// The seconds until the next try, rounded up.
    pub(crate) fn wait(self, uptime: Duration) -> u32 {
        let Some(doublings) = self.failures.checked_sub(FREE_TRIES) else {
            return 0;
        };
        let delay = Duration::from_secs(2u64.saturating_pow(doublings.into())).min(MAX_DELAY);
        let wait = delay.saturating_sub(uptime.saturating_sub(self.latest));
        wait.as_secs() as u32 + u32::from(wait.subsec_nanos() > 0)
    }

    fn require_due(self, uptime: Duration) -> Result<(), Refusal> {
        match self.wait(uptime) {
            0 => Ok(()),
            seconds => Err(Refusal::Wait(seconds)),
        }
    }

    fn count(&mut self, mark: u32, uptime: Duration) {
        let mark = mark.max(1);
        if !self.marks.contains(&mark) {
            self.marks.rotate_right(1);
            self.marks[0] = mark;
            self.failures = self.failures.saturating_add(1);
            self.latest = uptime;
        }
    }
}

/// One client's attempt at the PIN.
pub(crate) struct Attempt {
    pub(crate) owner: u32,
    pub(crate) uptime: Duration,
}

impl Attempt {
    /// The try is counted after the slow hash and before the comparison. So a crash in the hash
    /// costs nothing and tells nothing, and one after it gains no guess.
    pub(crate) fn verify(self, store: &mut impl Store, pin: &[u8]) -> Result<(), Refusal> {
        let Self { owner, uptime } = self;
        if !store.has_pin() {
            return Err(Refusal::NotInitialised);
        }
        let (pin, before) = (checked(pin)?, *store.tries(owner));
        before.require_due(uptime)?;
        let (hashed, mark) = store.hash(pin)?;
        let counted = self.count(store, mark);
        let (tries, verdict) = match counted.and_then(|()| store.unlock(owner, hashed)) {
            Ok(false) => return Err(Refusal::WrongPin(store.tries(owner).left())),
            Ok(true) => (Tries::NONE, Ok(())),
            // A damaged store is no wrong PIN.
            Err(refusal) => (before, Err(refusal)),
        };
        *store.tries(owner) = tries;
        // If this fails, the saved count is only too high.
        let _ = store.save_tries();
        verdict
    }

    pub(crate) fn change(
        self,
        store: &mut impl Store,
        old: &[u8],
        new: &[u8],
    ) -> Result<(), Refusal> {
        let new = checked(new)?;
        self.verify(store, old)?;
        store.set_pin(new)
    }

    fn count(&self, store: &mut impl Store, mark: u32) -> Result<(), Refusal> {
        store.tries(self.owner).count(mark, self.uptime);
        store.save_tries().or_else(|_| {
            let tries = store.tries(self.owner);
            tries.failures = tries.failures.max(UNSAVED_FAILURES);
            let at_start = Tries {
                failures: UNSAVED_FAILURES,
                ..Tries::NONE
            };
            at_start.require_due(self.uptime)
        })
    }
}

pub(crate) fn initialise(store: &mut impl Store, pin: &[u8]) -> Result<(), Refusal> {
    match store.has_pin() {
        true => Err(Refusal::AlreadyInitialised),
        false => store.set_pin(checked(pin)?),
    }
}

fn checked(pin: &[u8]) -> Result<&[u8], Refusal> {
    PIN_LEN
        .contains(&pin.len())
        .then_some(pin)
        .ok_or(Refusal::PinLength)
}
