use std::fs;

use kemlane_pki::Existing;
use kemlane_pki::ca::{KeyAlgorithm, Purpose, Request, Signer, generate_key};
use kemlane_xmss::KeyFile;

use crate::{CA, Folder, assert_refused, subject, template};

const SET: &str = "XMSSMT-SHA2_20/4_256";

#[test]
fn each_signature_takes_one_index_and_a_refusal_none() {
    let dir = Folder::new();
    let root = dir.root("root", SET, CA);
    let key_file = || KeyFile::open(dir.path("root.key")).unwrap();
    let before = key_file().remaining();

    dir.key("upper", SET);
    let csr = Request::create(&dir.signer("upper"), &subject("upper")).unwrap();
    let request = Request::read(&dir.save("csr", csr)).unwrap();
    let issue = |purpose| root.issue(request.public_key(), &template("upper", purpose));
    assert_refused(issue(Purpose::Server), "serves only in a CA");
    dir.save("upper.pem", issue(CA).unwrap().pem());
    assert_eq!(key_file().remaining(), before - 1);
    dir.issue(&dir.open("upper").unwrap(), "leaf", Purpose::Client)
        .unwrap();
    assert_eq!(dir.judge("leaf.pem", "root.pem", None), Ok(()));

    key_file().skip(before - 1).unwrap();
    assert_refused(
        issue(CA),
        "root.key: the XMSS key has made its last signature",
    );
}

#[test]
fn a_key_file_replaces_nothing_and_is_refused_when_damaged() {
    let dir = Folder::new();
    let (set, path) = (dir.key("a", SET).algorithm(), dir.path("a.key"));
    assert_eq!(set, KeyAlgorithm::by_name(SET).unwrap());
    assert_refused(
        generate_key(set, &path, None, None, Existing::Replace, &|_, _| ()),
        "not even --force replaces",
    );
    let whole = fs::read(&path).unwrap();
    assert_refused(
        Signer::read(&dir.save("a.key", &whole[..whole.len() - 1])),
        "damaged",
    );
}
