use std::fs;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use kemlane_pki::ca::{Error, Profile, write_chain};

use crate::{DAY, Folder, assert_misuse, assert_refused};

/// The one XMSS set that is quick to make. Its progress lets a test act in the middle of a run.
const SLOW: &str = "e:Ed25519:Ed25519:XMSSMT-SHA2_20/4_256";

fn write(profile: &str, host: &str, dir: &Path, progress: &dyn Fn()) -> Result<(), Error> {
    let (profile, hosts) = (
        Profile::new(profile, "1".parse()?)?,
        [host.parse().unwrap()],
    );
    write_chain(&profile, &hosts, dir, SystemTime::now(), &|_, _| progress())
}

fn listing(dir: &Path) -> Vec<String> {
    let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
    dir.read_dir()
        .unwrap()
        .map(Result::unwrap)
        .map(name)
        .collect()
}

#[test]
fn the_client_carries_its_ca_unless_that_is_the_root() {
    for (profile, ca) in [
        ("KDDD", None),
        ("KDFD", Some("intermediate.pem")),
        ("KKDD-DF", Some("client-ca.pem")),
    ] {
        let dir = Folder::new();
        write(profile, "a.example", dir.0.path(), &|| ()).unwrap();
        assert_eq!(dir.chain("server.pem")[1..], dir.chain("intermediate.pem"));
        assert_eq!(
            dir.chain("client.pem")[1..],
            ca.map(|file| dir.chain(file)).unwrap_or_default()
        );
        assert_eq!(dir.judge("client.pem", "root.pem", None), Ok(()));
        assert_eq!(
            listing(dir.0.path()).len(),
            if profile == "KKDD-DF" { 11 } else { 9 }
        );
    }
}

#[test]
fn a_certificate_adds_little_to_its_key_and_signature() {
    let dir = Folder::new();
    write("KDDD", "a.example", dir.0.path(), &|| ()).unwrap();
    for certificate in dir.chain("server.pem") {
        assert!(
            certificate.len() - (1312 + 2420) < 280,
            "{}",
            certificate.len()
        );
    }
}

#[test]
fn mistakes_are_found_before_any_key_is_made() {
    let dir = Folder::new();
    let write = |host, out: &Path| write(SLOW, host, out, &|| panic!("a key is being made"));
    let old = dir.save("client.key", "old");
    assert_refused(write("a", dir.0.path()), "client.key: already exists");
    assert_refused(write("a", &old), "is not a folder");
    assert_refused(write("a", &old.join("below")), "cannot be written");
    assert_misuse(write("a:443", &dir.path("new")), "is not a host");
    assert_misuse(write("a..b", &dir.path("new")), "a DNS name is like");
    assert_eq!(listing(dir.0.path()), ["client.key"]);
}

#[test]
fn a_failure_leaves_nothing_behind() {
    let dir = Folder::new();
    let intrude = || drop(dir.save("server.key", "theirs"));
    assert_refused(
        write(SLOW, "a", dir.0.path(), &intrude),
        "server.key: already exists",
    );
    assert_eq!(listing(dir.0.path()), ["server.key"]);
    assert_eq!(fs::read(dir.path("server.key")).unwrap(), b"theirs");

    let profile = Profile::new("KDDD", "1".parse().unwrap()).unwrap();
    let (hosts, before_x509) = (["a".parse().unwrap()], UNIX_EPOCH - DAY);
    assert!(write_chain(&profile, &hosts, &dir.path("new"), before_x509, &|_, _| ()).is_err());
    assert_eq!(listing(dir.0.path()), ["server.key"]);
}
