//! A daemon under a user of its own. These need root: `cargo test --test daemon -- --ignored`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::Command;

use kemlane_device::Purpose::Server;
use kemlane_device::Refusal::Forbidden;
use kemlane_kit::assertions::Run;

use crate::host::{DAY, decode};
use crate::support::{BINARY, Home, RUN, receive, start};
use crate::tries::plant_failures;

pub(crate) const DAEMON: u32 = 61_001;
const GUEST: u32 = 61_002;

/// The daemon's user owns it, and it has a copy of the program that all can run.
pub(crate) fn shared_home() -> Home {
    let home = Home::new();
    // A copy that this process wrote could still be open in a child that another test has forked.
    home.command("cp", "").args([BINARY, "kemlane"]).succeeds();
    for name in ["", "keys", "keys/store", "kemlane"] {
        chown(home.path(name), Some(DAEMON), Some(DAEMON)).unwrap();
        fs::set_permissions(home.path(name), Permissions::from_mode(0o755)).unwrap();
    }
    home
}

pub(crate) fn kemlane(home: &Home, user: u32, args: &str) -> Command {
    let mut command = home.command(home.path("kemlane"), args);
    command.uid(user).gid(user);
    command
}

#[test]
#[ignore = "needs root"]
fn only_the_named_users_are_served_and_each_has_its_own_keys() {
    let home = shared_home();
    let allowing = |users| {
        let args = format!("{RUN} --allow-user {users}");
        start(&mut kemlane(&home, DAEMON, &args))
    };
    let daemon = allowing(GUEST.to_string());
    assert_eq!(decode(&receive(&home.stream()).unwrap()), Err(Forbidden));
    let keygen = kemlane(&home, GUEST, "hsm keygen --hsm socket").succeeds();
    assert!(keygen.starts_with("Made hsm:4,"), "{keygen}");
    drop(daemon);

    let _daemon = allowing(format!("{GUEST},root"));
    let mut root = home.connect().logged_in();
    assert_eq!(root.keys(), []);
    assert_eq!(root.generate(Server, DAY).0, 5);
    let destroy = |user, id| kemlane(&home, user, &format!("hsm destroy {id} --hsm socket"));
    destroy(GUEST, 5).fails(1, "no such key");
    destroy(DAEMON, 4).fails(1, "no such key");
    destroy(GUEST + 1, 4).fails(1, "--allow-user");
    destroy(GUEST, 4).succeeds();
}

#[test]
#[ignore = "needs root"]
fn one_users_guesses_keep_no_other_out() {
    let home = shared_home();
    plant_failures(&home, GUEST, 200);
    let args = format!("{RUN} --allow-user {GUEST}");
    let _daemon = start(&mut kemlane(&home, 0, &args));
    home.connect().logged_in();
    // Nor does another's right PIN give the guesser new tries.
    let mut keys = kemlane(&home, GUEST, "hsm keys --hsm socket");
    keys.fails(1, "takes no PIN from this user");
}

#[test]
#[ignore = "needs root"]
fn a_daemon_that_root_runs_leaves_the_files_to_their_owner() {
    let home = shared_home();
    chown(home.path("keys/store"), None, Some(GUEST)).unwrap();
    let _daemon = home.start();
    home.connect().logged_in().generate(Server, DAY);
    for (name, mode) in [("keys/store", 0o755), ("keys/tries", 0o600)] {
        let file = fs::metadata(home.path(name)).unwrap();
        assert_eq!(
            (file.uid(), file.gid(), file.mode() & 0o777),
            (DAEMON, GUEST, mode)
        );
    }
}
