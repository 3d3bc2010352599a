//! Unattended starts and crashes, none of which may cost a key.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use kemlane_kit::process::Process;

use super::Hsm;
use crate::support::{Run, assert_has, kemlane};

#[test]
fn a_service_with_an_outdated_pin_keeps_nobody_out() {
    let hsm = Hsm::start();
    hsm.command("keygen").succeeds();
    fs::write(hsm.path("stale"), "last month's PIN").unwrap();
    let mut serve = kemlane(&hsm.dir, "serve --listen 0 --hsm hsm.sock --pin-file stale");
    (0..100).for_each(|_| serve.fails(1, "the PIN is wrong"));
    assert_eq!(hsm.status()["tries_left"], 4);
    assert_has(&hsm.command("keys").succeeds(), &["ML-KEM-768"]);
}

#[test]
fn kills_during_logins_with_the_right_pin_bring_no_delay() {
    let mut hsm = Hsm::start();
    hsm.command("keygen").succeeds();
    for millis in (0..200).step_by(10) {
        hsm.daemon.kill();
        hsm.revive();
        assert!(hsm.status()["tries_left"].as_u64() >= Some(3));
        let keys = Process::start(&mut hsm.command("keys")).unwrap();
        sleep(Duration::from_millis(millis));
        hsm.daemon.kill();
        keys.finish().unwrap();
        hsm.revive();
    }
    assert_has(&hsm.command("keys").succeeds(), &["ML-KEM-768"]);
}

#[test]
fn a_short_delay_is_waited_out_and_a_long_one_is_named() {
    let mut hsm = Hsm::start();
    hsm.plant_failures(8);
    assert_has(&hsm.command("keys").exits(0).stderr, &["note: waiting"]);

    hsm.plant_failures(200);
    let status = hsm.status();
    assert_eq!(
        (&status["locked"], &status["tries_left"]),
        (&true.into(), &0.into())
    );
    assert!((800..=900).contains(&status["wait_seconds"].as_u64().unwrap()));
    // It says so before it asks for a PIN.
    let mut keys = kemlane(&hsm.dir, "hsm keys --hsm hsm.sock");
    keys.env_remove("KEMLANE_PIN").fails(1, "try again then");
}
