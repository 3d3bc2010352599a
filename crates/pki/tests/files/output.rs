use std::fs;

use kemlane_pki::{Existing, Output, write_files};
use tempfile::TempDir;

use crate::{assert_refused, save};

#[test]
fn one_bad_output_leaves_no_trace_of_the_others() {
    let dir = TempDir::new().unwrap();
    let (new, old) = (dir.path().join("new"), save(&dir, "old", "precious"));
    for (second, existing, message) in [
        (old.clone(), Existing::Keep, "already exists"),
        (dir.path().join("./new"), Existing::Replace, "two purposes"),
        (
            dir.path().join("absent/file"),
            Existing::Replace,
            "cannot be written",
        ),
        (dir.path().into(), Existing::Replace, "ordinary file"),
    ] {
        let outputs = [Output::secret(&new, b"1"), Output::public(&second, b"2")];
        assert_refused(write_files(&outputs, &[], existing), message);
        assert_eq!(dir.path().read_dir().unwrap().count(), 1);
        assert_eq!(fs::read(&old).unwrap(), b"precious");
    }
}

#[cfg(unix)]
#[test]
fn a_secret_in_place_of_a_public_file_is_private_and_a_link_is_not_replaced() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let dir = TempDir::new().unwrap();
    let (file, link) = (save(&dir, "file", "old"), dir.path().join("link"));
    symlink(&file, &link).unwrap();
    let write = |path| write_files(&[Output::secret(path, b"new")], &[], Existing::Replace);
    assert_refused(write(&link), "ordinary file");
    write(&file).unwrap();
    assert_eq!(fs::read(&link).unwrap(), b"new");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_xmss_key_is_never_replaced() {
    let dir = TempDir::new().unwrap();
    let key = save(&dir, "key", "KEMLANE-XMSS-KEY and its state");
    let outputs = [Output::secret(&key, b"new")];
    assert_refused(write_files(&outputs, &[], Existing::Replace), "XMSS key");
    assert!(fs::read(&key).unwrap().ends_with(b"state"));
}
