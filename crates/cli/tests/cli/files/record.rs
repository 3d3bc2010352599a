//! The record of what a CA has issued, `cert list`, and `cert revoke --name`.

use std::fs;
use std::time::Instant;

use kemlane_kit::assertions::mode;
use kemlane_kit::process::Process;
use kemlane_pki::Certificate;
use serde_json::Value;

use super::{ISSUE, REVOKE, Site};
use crate::json_fields::assert_fields;
use crate::support::{Run, assert_has, script};

const RECORD: &str = "kemlane-issued.jsonl";

fn list(site: &Site, flags: &str) -> Vec<Value> {
    let json = site.cert(&format!("list --json {flags}")).succeeds();
    let report: Value = serde_json::from_str(&json).unwrap();
    assert_fields(&report, "certificates");
    report["certificates"].as_array().unwrap().clone()
}

/// Each entry's subject and status.
fn rows(site: &Site, flags: &str) -> Vec<String> {
    let row = |entry: &Value| format!("{} {}", entry["subject"], entry["status"]).replace('"', "");
    list(site, flags).iter().map(row).collect()
}

fn serial(site: &Site, file: &str) -> String {
    Certificate::from_der(&site.der(file)).unwrap().serial()
}

fn edit(site: &Site, change: impl FnOnce(String) -> String) {
    site.write(
        RECORD,
        change(String::from_utf8(site.read(RECORD)).unwrap()),
    );
}

#[test]
fn it_lists_what_expires_and_has_no_successor() {
    let site = Site::new("Ed25519");
    for (name, days) in [("b", 20), ("c", 10), ("d", 5), ("e", 4)] {
        let issue = ISSUE.replace("out.pem", name);
        (site.cert(&format!("{issue} --name {name} --lifetime {days}d"))).succeeds();
    }
    for args in [
        "renew --ca ca.pem --ca-key ca.key --cert c --lifetime 90d --out c2",
        &format!("{REVOKE} --cert d"),
        &format!("{ISSUE} --name e --lifetime 80d"),
    ] {
        site.cert(args).succeeds();
    }
    let all = "CN=e renewed,CN=d revoked,CN=c renewed,CN=b valid,CN=e valid,CN=c valid,\
        CN=a.example valid,CN=Root valid";
    assert_eq!(rows(&site, "").join(","), all);
    assert_eq!(rows(&site, "--expiring 30d"), ["CN=b valid"]);
    let renewal = &list(&site, "--name C")[1];
    assert_eq!(renewal["renews"], serial(&site, "c"));
    assert_fields(
        renewal,
        "ca issuer key_algorithm key_sha256 names not_after not_before renews serial status subject",
    );
    let text = site.cert("list --expiring 30d").succeeds();
    assert_has(&text, &[&serial(&site, "b"), "valid", "DNS:b, CN=b\n"]);
    assert_eq!(site.cert("list --expiring 1d").succeeds(), "");
    assert_eq!(mode(site.path(RECORD)), 0o600);

    let end = list(&site, "--name b")[0]["not_after"].to_string();
    edit(&site, |text| text.replace(&end, "\"2001-01-01T00:00:00Z\""));
    assert_eq!(rows(&site, "--expiring 1d"), ["CN=b expired"]);
    (site.cert(&format!("{REVOKE} --name b"))).fails(1, "no unexpired certificate");
}

#[test]
fn a_name_revokes_all_that_this_ca_gave_it_and_no_more() {
    let site = Site::new("Ed25519");
    for args in [
        &format!("{ISSUE} --name b.example --name A.example"),
        &format!(
            "{} --name *.a.example",
            ISSUE.replace("out.pem", "other.pem")
        ),
        "chain --host a.example --out .",
    ] {
        site.cert(args).succeeds();
    }
    for name in ["www.a.example", "CN=Root", "client"] {
        (site.cert(&format!("{REVOKE} --name a.example --name {name}")))
            .fails(1, "nothing was revoked");
    }
    assert!(!site.path("ca.crl").exists());
    let told = site.cert(&format!("{REVOKE} --name a.example")).succeeds();
    assert_has(
        &told,
        &[
            &serial(&site, "leaf.pem"),
            &serial(&site, "out.pem"),
            "with 2 revoked",
        ],
    );
    let verify = |file| site.cert(&format!("verify --ca ca.pem --crl ca.crl {file}"));
    verify("out.pem").fails(1, "was revoked");
    verify("other.pem").succeeds();
    assert_eq!(rows(&site, "--ca intermediate.pem"), ["CN=a.example valid"]);
}

#[test]
fn racing_runs_lose_no_entry() {
    let site = Site::new("Ed25519");
    let issue = |index| {
        site.cert(&format!(
            "{} --name n{index}",
            ISSUE.replace("out.pem", &format!("{index}"))
        ))
    };
    let runs = Vec::from_iter((0..8).map(|index| Process::start(&mut issue(index)).unwrap()));
    runs.iter().for_each(|run| drop(run.succeed().unwrap()));
    let rows = rows(&site, "");
    assert!(
        rows.len() == 10 && rows.iter().all(|row| row.ends_with(" valid")),
        "{rows:?}"
    );
}

#[test]
fn a_killed_run_leaves_no_certificate_that_is_not_on_record() {
    const KILLS: u32 = 40;
    let site = Site::new("Ed25519");
    let began = Instant::now();
    site.cert(ISSUE).succeeds();
    let time = began.elapsed();
    for moment in 0..KILLS {
        let run = Process::start(&mut site.cert(ISSUE)).unwrap();
        std::thread::sleep(time * moment / KILLS);
        run.kill();
        let serial = serial(&site, "out.pem");
        assert!(
            list(&site, "")
                .iter()
                .any(|entry| entry["serial"] == serial)
        );
    }
}

#[test]
fn a_renewal_that_was_cut_short_hides_no_expiry() {
    let site = Site::new("Ed25519");
    (site.cert("renew --ca ca.pem --ca-key ca.key --cert leaf.pem --lifetime 3y --out new.pem"))
        .succeeds();
    assert!(rows(&site, "--expiring 2y").is_empty());
    edit(&site, |text| {
        text.trim_end().rsplit_once('\n').unwrap().0.into()
    });
    assert_eq!(
        rows(&site, "--name a.example"),
        ["CN=a.example valid", "CN=a.example unconfirmed"]
    );
    assert_has(
        &site.cert(&format!("{REVOKE} --name a.example")).succeeds(),
        &["with 2 revoked"],
    );
}

#[test]
fn it_is_read_as_editors_save_it() {
    let site = Site::new("Ed25519");
    edit(&site, |text| {
        format!(
            "\u{feff}{}\r\n{}",
            text.replace('\n', "\r\n"),
            text.trim_end()
        )
    });
    site.cert(&format!("{ISSUE} --name b")).succeeds();
    assert_eq!(
        rows(&site, ""),
        ["CN=a.example valid", "CN=b valid", "CN=Root valid"]
    );
}

#[test]
fn a_bad_record_stops_issuing_but_not_revoking() {
    let site = Site::new("XMSSMT-SHA2_20/4_256");
    let good = site.read(RECORD);
    for (bad, message) in [
        (
            good[..good.len() - 9].to_vec(),
            "is damaged (EOF while parsing a string at line 5",
        ),
        (
            br#"{"kemlane-record":2}"#.into(),
            "version 2, which is not supported",
        ),
        (site.read("leaf.key"), "is not a CA's record"),
    ] {
        site.write(RECORD, &bad);
        let key = site.read("ca.key");
        site.cert(ISSUE).fails(1, message);
        site.cert("list").fails(1, message);
        assert!(!site.path("out.pem").exists() && site.read("ca.key") == key);
        let revoked = site.cert(&format!("{REVOKE} --cert leaf.pem")).exits(0);
        assert_has(&revoked.stderr, &["the list is written", message]);
        assert!(site.read(RECORD) == bad);
    }
    let file = fs::File::create(site.path(RECORD)).unwrap();
    file.set_len((128 << 20) + 1).unwrap();
    site.cert(ISSUE).fails(1, "at most 128 MiB");
}

#[test]
fn it_lives_beside_the_ca_or_where_it_is_told() {
    let site = Site::new("Ed25519");
    fs::create_dir(site.path("links")).unwrap();
    std::os::unix::fs::symlink("../ca.pem", site.path("links/ca.pem")).unwrap();
    (site.cert(&ISSUE.replace("ca.pem", "links/ca.pem"))).succeeds();
    assert_eq!(list(&site, "--ca links/ca.pem").len(), 3);

    let piped = format!(
        "cat ca.pem | \"$0\" cert {}",
        ISSUE.replace("ca.pem", "/dev/stdin")
    );
    script(&site.0, &piped).fails(1, "give --record");
    script(&site.0, &format!("{piped} --record own")).succeeds();
    assert_eq!(list(&site, "--record own").len(), 1);
    (site.cert(&format!("{ISSUE} --record absent/own"))).fails(1, "give --record");
    (site.cert(&ISSUE.replace("out.pem", RECORD))).fails(1, "two purposes");
    site.cert("list --record absent")
        .fails(1, "there is no record here");
}
