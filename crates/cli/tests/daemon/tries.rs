//! The delay after wrong PINs, across restarts, kills and a disk that takes nothing.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use kemlane_device::Command::*;
use kemlane_device::Purpose::Server;
use kemlane_device::Refusal::*;
use kemlane_device::{FREE_TRIES, Refusal};
use kemlane_kit::process::Process;

use crate::host::{DAY, PIN, generation};
use crate::support::{BINARY, FIXTURE, Home, RUN};

/// Release 0.1.0 made it with the real hash, and locked it.
const LOCKED: &[u8] = include_bytes!("../../../hsm/tests/fixtures/store-v1-locked");

/// As if `user` had given so many wrong PINs.
pub(crate) fn plant_failures(home: &Home, user: u32, failures: u32) {
    let mut bytes = b"Kemlane HSM tries\n\x01".to_vec();
    bytes.resize(32, 0);
    bytes.extend([user, failures].map(u32::to_be_bytes).as_flattened());
    bytes.resize(64, 0);
    fs::write(home.path("keys/tries"), bytes).unwrap();
}

/// The verdict on `pin`, after any delay.
fn log_in(home: &Home, pin: &[u8]) -> Result<(), Refusal> {
    loop {
        match home.connect().call(Login, pin) {
            Err(Wait(seconds @ ..=8)) => sleep(Duration::from_secs(seconds.into())),
            verdict => return verdict.map(drop),
        }
    }
}

#[test]
fn wrong_pins_are_counted_across_kills_and_then_cost_time() {
    let home = Home::new();
    for left in (0..FREE_TRIES).rev() {
        let _daemon = home.start();
        home.connect().refuses(Login, &[left; 4], WrongPin(left));
    }
    let start = Instant::now();
    let _daemon = home.start();
    assert_eq!(log_in(&home, PIN), Ok(()));
    assert!(start.elapsed() >= Duration::from_secs(1));
    assert_eq!(home.connect().hello().tries_left, Some(FREE_TRIES));
    assert_eq!(fs::read(home.path("keys/store")).unwrap(), FIXTURE);
}

#[test]
fn a_restart_begins_the_delay_anew() {
    let home = Home::new();
    plant_failures(&home, rustix::process::geteuid().as_raw(), u32::MAX);
    for _ in 0..2 {
        let _daemon = home.start();
        let verdict = home.connect().call(Login, PIN);
        assert!(matches!(verdict, Err(Wait(800..=900))), "{verdict:?}");
        home.fails(
            "hsm keys --hsm socket",
            "takes no PIN from this user for another",
        );
    }
}

#[test]
fn an_outdated_pin_costs_one_try_before_the_unlock_and_one_after() {
    let home = Home::new();
    for _ in 0..100 {
        let _daemon = home.start();
        home.connect().refuses(Login, b"outdated", WrongPin(4));
    }
    for _ in 0..3 {
        let _daemon = home.start();
        let mut earlier = home.connect().logged_in();
        for _ in 0..100 {
            home.connect().refuses(Login, b"outdated", WrongPin(4));
        }
        earlier.generate(Server, DAY);
    }
}

#[test]
fn a_store_that_the_release_locked_opens() {
    let home = Home::new();
    fs::write(home.path("keys/store"), LOCKED).unwrap();
    let _daemon = home.start();
    home.connect().refuses(Login, b"wrong", WrongPin(4));
    assert_eq!(home.connect().logged_in().generate(Server, DAY).0, 3);
}

#[test]
fn a_login_takes_no_new_room_on_the_disk() {
    let home = Home::new();
    let _daemon = home.start();
    let files = || {
        let entries = fs::read_dir(home.path("keys")).unwrap();
        let metadata = entries.map(|it| it.unwrap().metadata().unwrap());
        Vec::from_iter(metadata.map(|it| (it.ino(), it.len())))
    };
    let before = files();
    home.connect().refuses(Login, b"wrong", WrongPin(4));
    assert_eq!(files(), before);
    home.connect().logged_in();
    assert_eq!((files(), before.len()), (before, 2));
}

#[test]
fn a_disk_that_takes_nothing_slows_guesses_and_lets_the_right_pin_in() {
    let (home, start) = (Home::new(), Instant::now());
    let mut command = home.command("sh", "-c");
    command.arg(format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {RUN}"));
    // It can write to no file, so its output needs pipes.
    let daemon = Process::start_with(command.arg(BINARY), |it| {
        it.stdout(Stdio::piped()).stderr(Stdio::piped())
    })
    .unwrap();
    let mut lines = BufReader::new(daemon.child().stdout.take().unwrap()).lines();
    assert!(
        lines
            .next()
            .unwrap()
            .unwrap()
            .starts_with("Listening on socket, ")
    );
    assert_eq!(log_in(&home, b"wrong"), Err(WrongPin(0)));
    assert!(start.elapsed() >= Duration::from_secs(4));
    assert_eq!(log_in(&home, PIN), Ok(()));
    assert!(start.elapsed() >= Duration::from_secs(8));

    let mut host = home.connect().logged_in();
    host.refuses(generation(Server, DAY), &[], Storage);
    assert!(!home.path("keys/store.new").exists());
}
