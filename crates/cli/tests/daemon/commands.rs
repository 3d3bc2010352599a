//! Commands that must be refused, and random ones.

use std::thread::sleep;
use std::time::Duration;

use kemlane_device::Command::*;
use kemlane_device::Purpose::Server;
use kemlane_device::Refusal::*;
use kemlane_device::{Countermeasure, Kind};

use crate::host::misuse::{self, CIPHERTEXT};
use crate::host::walk::{Dice, Walk};
use crate::support::{BINARY, Home, RUN, start};

#[test]
fn misuse_is_refused() {
    let home = Home::new();
    let _daemon = home.start();
    for check in misuse::CHECKS {
        check(&mut home.connect().logged_in());
    }
    let [mut host, mut other] = [(); 2].map(|()| home.connect().logged_in());
    misuse::handles_of_another_session(&mut host, &mut other);
    home.connect().refuses(Release, &[], NotLoggedIn);
}

#[test]
fn other_users_keys_do_not_exist() {
    let home = Home::new();
    let _daemon = home.start();
    let mut host = home.connect().logged_in();
    assert_eq!(host.keys(), []);
    host.refuses(Decapsulate(1), &[0; 1088], NoSuchKey);
    host.refuses(Destroy(1), &[], NoSuchKey);
}

#[test]
fn a_key_expires_while_the_daemon_is_down() {
    let home = Home::new();
    let daemon = home.start();
    let (id, _) = home.connect().logged_in().generate(Server, 1);
    drop(daemon);
    sleep(Duration::from_secs(1));
    let _daemon = home.start();
    (home.connect().logged_in()).refuses(Decapsulate(id), CIPHERTEXT, Expired);
}

#[test]
fn no_sequence_repeats_a_record_or_crashes_it() {
    let home = Home::new();
    let _daemon = home.start();
    for (connections, noise) in [(200, 40), (60, 1)] {
        let (mut host, mut rng) = (home.connect().logged_in(), fastrand::Rng::with_seed(5));
        let byte = &mut || rng.u8(..);
        let mut walk = Walk::new(&mut host, Dice(byte), noise);
        (0..connections).for_each(|_| walk.connect());
        assert_eq!(walk.tally.repeated_records, 0);
        if noise > 1 {
            walk.tally.assert_sound();
        }
    }
}

#[test]
fn a_key_is_the_same_under_every_countermeasure() {
    let (home, mut keys) = (Home::new(), Vec::new());
    for &countermeasure in Countermeasure::ALL {
        let args = format!("{RUN} --countermeasure {countermeasure}");
        let _daemon = start(&mut home.command(BINARY, &args));
        let mut host = home.connect();
        let status = host.hello();
        assert_eq!(
            (status.kind, status.countermeasure),
            (Kind::Daemon, Some(countermeasure))
        );
        let mut host = host.logged_in();
        assert_eq!(host.keys(), keys);
        keys.push(host.generate(Server, 1000));
    }
}
