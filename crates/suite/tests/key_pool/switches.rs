//! Every way in which the pool goes on or off.

use kemlane_suite::key_pool::{self, Off, Status};
use libc::{EINVAL, EPERM, MADV_DONTDUMP, MADV_WIPEONFORK};

use crate::pause::during_refill;
use crate::process::{Birth, Child, intercept_advice, isolated, set_variable};
use crate::{PLENTY, assert_distinct, draw_many, fill, wiped_mappings};

/// Offers must go on working.
fn assert_off(reason: Off) {
    assert_distinct(&draw_many(PLENTY));
    let status = key_pool::status();
    assert_eq!((status.off, status.batched), (Some(reason), 0));
    assert!(wiped_mappings().is_empty());
}

#[test]
fn no_key_is_made_ahead_until_the_pool_is_asked_for() {
    isolated(|| {
        set_variable(c"KEMLANE_KEY_POOL", c"");
        assert_off(Off::NotAskedFor);
        key_pool::enable();
        fill();
    });
}

#[test]
fn advice_that_is_refused_or_ignored_turns_it_off() {
    for (advice, errno) in [
        (MADV_WIPEONFORK, EINVAL),
        (MADV_WIPEONFORK, 0),
        (MADV_DONTDUMP, EPERM),
    ] {
        isolated(|| {
            intercept_advice(advice, errno);
            assert_off(Off::Unprotected);
        });
    }
}

#[test]
fn the_environment_overrules_a_program_that_asks_for_it() {
    for (name, value, reason) in [
        (c"KEMLANE_KEY_POOL", c"off", Off::Disabled),
        (c"KEMLANE_KEY_POOL", c" OFF\r", Off::Disabled),
        (c"KEMLANE_KEY_POOL", c"0", Off::UnknownSetting),
        (c"KEMLANE_KEY_POOL", c"on\xff", Off::UnknownSetting),
        (c"KEMLANE_BACKEND", c"portable", Off::OneLane),
    ] {
        isolated(|| {
            set_variable(name, value);
            key_pool::enable();
            assert_off(reason);
        });
    }
}

#[test]
fn disabling_lasts_through_releases_and_forks() {
    isolated(|| {
        fill();
        key_pool::disable();
        assert!(wiped_mappings().is_empty());
        key_pool::release();
        key_pool::enable();
        assert_off(Off::Disabled);
        let child = Child::start(Birth::Fork, || {
            assert_off(Off::Disabled);
            Vec::new()
        });
        child.finish();
    });
}

#[test]
fn a_batch_under_way_does_not_outlive_disabling() {
    isolated(|| {
        during_refill(2, || {
            key_pool::disable();
            assert_eq!(wiped_mappings().len(), 1);
        });
        assert!(wiped_mappings().is_empty());
    });
}

#[test]
fn a_released_pool_is_unmapped_and_can_start_again() {
    isolated(|| {
        let before = fill();
        key_pool::release();
        assert!(wiped_mappings().is_empty());
        assert_eq!(key_pool::status(), Status::default());
        assert_distinct(&[before, fill()].concat());
    });
}
