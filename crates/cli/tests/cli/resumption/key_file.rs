//! `kemlane tickets`, and servers that read its file.

use std::path::Path;
use std::thread::{scope, sleep};
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use der::pem::{LineEnding, decode_vec, encode_string};
use kemlane_kit::assertions::mode;
use tempfile::TempDir;

use super::{SHARED, begins, begins_again, copy, resumes, start};
use crate::operating::Monitor;
use crate::support::{Client, Run, assert_has, kemlane};

const FIXTURE: &str = include_str!("../../throwaway-test-keys/tickets-v1.key");
const FIXTURE_KEYS: &str = "\
Key               Seals from            Ends
0001020304050607  2001-09-09T01:46:40Z  2001-09-11T02:46:40Z (ended)
08090a0b0c0d0e0f  2001-09-10T01:46:40Z  9999-12-31T23:59:59Z
";

/// Each key's name, start and end.
fn tickets(dir: impl AsRef<Path>, args: &str) -> Vec<[String; 3]> {
    let table = kemlane(dir, &format!("tickets {args}")).succeeds();
    let row = |line: &str| [0..16, 18..38, 40..60].map(|column| line[column].to_owned());
    table.lines().skip(1).map(row).collect()
}

fn hours_between(earlier: &str, later: &str) -> u64 {
    let [earlier, later] = [earlier, later].map(|it| humantime::parse_rfc3339(it).unwrap());
    later.duration_since(earlier).unwrap().as_secs() / 3600
}

/// The fixture after `edit`, with a right checksum.
fn edited(edit: impl FnOnce(&mut Vec<u8>)) -> String {
    let (label, mut bytes) = decode_vec(FIXTURE.as_bytes()).unwrap();
    bytes.truncate(bytes.len() - 32);
    edit(&mut bytes);
    bytes.extend_from_slice(digest(&SHA256, &bytes).as_ref());
    encode_string(label, LineEnding::LF, &bytes).unwrap()
}

#[test]
fn a_file_is_private_and_is_replaced_only_when_asked() {
    let dir = TempDir::new().unwrap();
    let first = tickets(&dir, "keygen keys");
    assert_eq!(hours_between(&first[0][1], &first[0][2]), 7 * 24);
    kemlane(&dir, "tickets keygen keys").fails(1, "already exists");
    assert_eq!(tickets(&dir, "show keys"), first);

    let [old, new] = &tickets(&dir, "rotate keys --delay 2h --lifetime 3d")[..] else {
        panic!("two keys are expected");
    };
    assert_eq!(old[..2], first[0][..2]);
    assert_eq!(hours_between(&old[1], &new[1]), 2);
    assert_eq!(hours_between(&new[1], &old[2]), 25);
    assert_eq!(hours_between(&new[1], &new[2]), 72);
    assert_eq!(mode(dir.path().join("keys")), 0o600);
    assert_eq!(tickets(&dir, "keygen keys --force").len(), 1);

    kemlane(&dir, "tickets rotate missing").fails(1, "cannot be read");
    kemlane(&dir, "tickets rotate .").fails(1, "ordinary file");
    kemlane(&dir, "tickets rotate keys --delay 2y").fails(2, "at most 365 days");
    kemlane(&dir, "tickets rotate keys --lifetime 0s").fails(2, "at least a second");
}

#[test]
fn rotations_at_once_lose_no_key_and_stop_at_the_limit() {
    let dir = TempDir::new().unwrap();
    tickets(&dir, "keygen keys");
    scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| (0..21).for_each(|_| drop(tickets(&dir, "rotate keys"))));
        }
    });
    kemlane(&dir, "tickets rotate keys").fails(1, "64 keys in date");
    assert_eq!(tickets(&dir, "show keys").len(), 64);
}

#[test]
fn a_new_key_reaches_every_copy_before_it_seals() {
    let a = start(SHARED);
    let (b, client) = (copy(&a, SHARED), Client::new(&a));
    begins(&client, &a);
    tickets(&a.dir, "rotate tickets.key");
    assert_has(&a.reload(), &["reloaded"]);
    resumes(&client, &a);
    resumes(&client, &b);

    // Without the delay, a copy that is late misses tickets until it reloads.
    tickets(&a.dir, "rotate tickets.key --delay 0s");
    a.reload();
    resumes(&client, &a);
    begins_again(&client, &b, "unknown-key");
    resumes(&client, &a);
    b.reload();
    resumes(&client, &b);

    tickets(&a.dir, "keygen tickets.key --force");
    a.reload();
    begins_again(&client, &a, "unknown-key");
}

#[test]
fn a_damaged_file_stops_a_start_and_a_rotation_but_a_reload_keeps_the_old_keys() {
    let server = start(SHARED);
    let client = Client::new(&server);
    begins(&client, &server);
    let other = server.read("tickets.key") + FIXTURE;
    for (text, message) in [
        (String::new(), "is empty"),
        ("0123456789abcdef".repeat(5), "kemlane tickets keygen"),
        (server.read("web.key"), "holds a private key"),
        (FIXTURE[..100].into(), "cut short"),
        (FIXTURE.replacen("AQAB", "AQAC", 1), "checksum is wrong"),
        (edited(|it| it[0] = 2), "version 2 of the format; upgrade"),
        (edited(|it| it.truncate(1)), "length is wrong"),
        (edited(|it| it.push(0)), "length is wrong"),
        (edited(|it| it[17] = 1), "date is out of range"),
        (other, "2 different lists"),
    ] {
        server.write("tickets.key", &text);
        assert_has(&server.reload(), &["failed", "tickets.key", message]);
        resumes(&client, &server);
        kemlane(&server.dir, &format!("serve --listen 0 {SHARED}")).fails(1, message);
        kemlane(&server.dir, "tickets rotate tickets.key").fails(1, message);
        assert_eq!(server.read("tickets.key"), text);
    }
}

#[test]
fn the_first_format_opens_however_it_was_saved() {
    let server = start(&format!("{SHARED} --metrics 0"));
    let client = Client::new(&server);
    server.write("tickets.key", FIXTURE);
    server.reload();
    begins(&client, &server);
    let windows = format!("\u{feff}{}", FIXTURE.replace('\n', "\r\n"));
    let yaml = format!("keys: |\n  {}", FIXTURE.trim().replace('\n', "\n  "));
    let utf_16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [FIXTURE.into(), utf_16, windows.into_bytes(), yaml.into()] {
        server.write("tickets.key", bytes);
        let shown = kemlane(&server.dir, "tickets show tickets.key").succeeds();
        assert_eq!(shown, FIXTURE_KEYS);
        assert_has(&server.reload(), &["reloaded"]);
        resumes(&client, &server);
    }
    let series = "ticket_key_expiry_timestamp_seconds{file=\"tickets.key\"}";
    assert_eq!(Monitor::of(&server).value(series), 253_402_300_799.0);

    let rotated = tickets(&server.dir, "rotate tickets.key");
    assert_eq!((rotated.len(), &*rotated[0][0]), (2, "08090a0b0c0d0e0f"));
    server.reload();
    resumes(&client, &server);
}

#[test]
fn when_the_last_key_has_ended_the_log_says_so_and_handshakes_are_full() {
    let first = start("");
    tickets(&first.dir, "keygen tickets.key --force --lifetime 1s");
    sleep(Duration::from_secs(2));
    let (server, client) = (copy(&first, SHARED), Client::new(&first));
    server.logs("the last key for resuming sessions has expired");
    begins(&client, &server);
    begins(&client, &server);

    assert_eq!(tickets(&first.dir, "rotate tickets.key").len(), 1);
    server.reload();
    begins(&client, &server);
    resumes(&client, &server);
}
