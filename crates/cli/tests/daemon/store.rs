//! The store, across restarts and crashes.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::net::UnixStream;
use std::time::Duration;
use std::{fs, thread};

use kemlane_device::Command::*;
use kemlane_device::FREE_TRIES;
use kemlane_device::Purpose::Server;
use kemlane_device::Refusal::*;
use kemlane_kit::assertions::{Run, mode};
use sha2::{Digest, Sha256};

use crate::host::{DAY, PIN, as_key, decode, encode, generation};
use crate::support::{BINARY, FIXTURE, Home, RUN, exchange};

#[test]
fn init_makes_a_private_store_once() {
    let home = Home::empty();
    home.fails(RUN, "keys has no store; make one with `kemlane hsm init");
    let init = "hsm init --store keys";
    home.command(BINARY, init).succeeds();
    let mode = |name| mode(home.path(name));
    assert_eq!((mode("keys"), mode("keys/store")), (0o700, 0o600));

    let made = fs::read(home.path("keys/store")).unwrap();
    // 65,536 KiB, three passes and four lanes.
    assert_eq!(made[20..25], [0x80, 0x80, 4, 3, 4]);
    home.fails(init, "keys already has a store");
    assert_eq!(fs::read(home.path("keys/store")).unwrap(), made);

    let _daemon = home.start();
    home.fails(
        &RUN.replace("socket socket", "socket other"),
        "a daemon is using the store",
    );
    home.connect().refuses(Login, b"wrong", WrongPin(4));
    home.connect().logged_in().generate(Server, DAY);
    assert_eq!((mode("keys/store"), mode("keys/tries")), (0o600, 0o600));
}

#[test]
fn damage_is_no_wrong_pin() {
    let (home, end) = (Home::new(), FIXTURE.len() - 32);
    let mut bytes = FIXTURE.to_vec();
    bytes[end - 1] ^= 1;
    fs::write(home.path("keys/store"), &bytes).unwrap();
    home.fails(RUN, "the store in keys is damaged");

    let checksum = Sha256::digest(&bytes[..end]);
    bytes[end..].copy_from_slice(&checksum);
    fs::write(home.path("keys/store"), &bytes).unwrap();
    let _daemon = home.start();
    home.connect().refuses(Login, PIN, Damaged);
    assert_eq!(home.connect().hello().tries_left, Some(FREE_TRIES));
}

/// The daemon does little but write, so most kills fall in a write.
#[test]
fn sigkill_loses_no_key_and_revives_none() {
    let (home, mut rng) = (Home::new(), fastrand::Rng::with_seed(3));
    let mut known = Keys::new();
    for _ in 0..60 {
        let (daemon, stream) = (home.start(), home.stream());
        let names = fs::read_dir(home.path("keys")).unwrap();
        let names = BTreeSet::from_iter(names.map(|it| it.unwrap().file_name()));
        assert_eq!(Vec::from_iter(names), ["store", "tries"]);
        let stored = Keys::from_iter(home.connect().logged_in().keys());
        assert!(known.iter().all(|(id, key)| stored.get(id) == Some(key)));
        // The command that was cut short may have been obeyed, and no other.
        assert!(stored.len() <= known.len() + 1);
        known = stored;
        exchange(&stream, &encode(Login, PIN)).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| churn(&stream, &mut known));
            thread::sleep(Duration::from_micros(rng.u64(..20_000)));
            drop(daemon);
        });
    }
    assert!(!known.is_empty());
}

type Keys = BTreeMap<u32, Vec<u8>>;

/// Makes and destroys keys until the daemon dies. `known` has those that it must still hold.
fn churn(stream: &UnixStream, known: &mut Keys) -> Option<()> {
    let call = |command| Some(decode(&exchange(stream, &encode(command, &[])).ok()?).unwrap());
    loop {
        known.extend(as_key(call(generation(Server, DAY))?));
        while known.len() > 8 {
            call(Destroy(known.pop_first()?.0))?;
        }
    }
}
