//! An XMSS key that has come back from a backup.

use std::fs;

use super::{ISSUE, REVOKE, Site};
use crate::support::{Run, assert_has};

const SETS: [&str; 2] = ["XMSS-SHA2_10_256", "XMSSMT-SHA2_20/4_256"];

/// As on another machine, where no lock file remembers more.
fn restore(site: &Site, backup: &[u8]) {
    site.write("ca.key", backup);
    fs::remove_file(site.path("ca.key.lock")).unwrap();
}

#[test]
fn any_signature_in_hand_stops_it() {
    for set in SETS {
        let site = Site::new(set);
        let backup = site.read("ca.key");
        let root = "issue --root --ca-key ca.key --subject Root --force --out renewed.pem";
        let csr = "csr --key ca.key --subject Root --force --out ca.csr";
        for args in [REVOKE, ISSUE, root, csr] {
            site.cert(args).succeeds();
        }
        site.write(
            "both.csr",
            [site.read("leaf.csr"), site.read("out.pem")].concat(),
        );
        let fresh = ISSUE.replace("out.pem", "new");
        for (args, used) in [
            (REVOKE, 2),
            (ISSUE, 3),
            (&format!("{REVOKE}-2 --cert out.pem"), 3),
            (&fresh.replace("leaf.csr", "both.csr"), 3),
            (root, 4),
            (&fresh.replace("ca.pem", "renewed.pem"), 4),
            (csr, 5),
        ] {
            restore(&site, &backup);
            site.cert(args)
                .fails(1, &format!("its next is 2, but index {used} has been used"));
            assert!(site.read("ca.key") == backup);
        }
    }
}

#[test]
fn it_stays_stopped_until_it_has_skipped_far_enough() {
    let site = Site::new(SETS[1]);
    let backup = site.read("ca.key");
    for _ in 0..3 {
        site.cert(REVOKE).succeeds();
    }
    restore(&site, &backup);
    site.cert(REVOKE)
        .fails(1, "xmss skip` with a --count of 3,");
    // This command reads nothing that shows it.
    site.cert(ISSUE).fails(1, "with a --count of 3,");
    site.cert("xmss skip --key ca.key --count 2").succeeds();
    site.cert(ISSUE).fails(1, "with a --count of 1,");
    site.cert("xmss skip --key ca.key --count 1").succeeds();
    site.cert(REVOKE).succeeds();
    assert_has(
        &site.cert("xmss status --key ca.key").succeeds(),
        &["next index  6\n"],
    );
}

#[test]
fn its_lock_file_remembers_what_no_input_shows() {
    let site = Site::new(SETS[1]);
    let backup = site.read("ca.key");
    site.cert(REVOKE).succeeds();
    site.write("ca.key", backup);
    site.cert(ISSUE).fails(1, "index 2 has been used");
}

#[test]
fn a_signature_that_is_not_its_own_shows_nothing() {
    let (site, other) = (Site::new(SETS[1]), Site::new(SETS[1]));
    other.cert("xmss skip --key ca.key --count 100").succeeds();
    other.cert(ISSUE).succeeds();
    site.write("out.pem", other.read("out.pem"));
    site.cert(ISSUE).succeeds();
}
