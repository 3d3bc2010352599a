use std::time::{Duration, SystemTime};

use kemlane_pki::Name;
use kemlane_pki::ca::{Error, Purpose, Subject, Template};
use x509_cert::ext::pkix::SubjectAltName;

use crate::{CA, DAY, Folder, assert_misuse, template};

fn subject(distinguished: Option<&str>, names: &[&str]) -> Result<Subject, Error> {
    let names: Vec<Name> = names.iter().map(|name| name.parse().unwrap()).collect();
    Subject::new(distinguished, &names)
}

#[test]
fn names_reach_the_certificate() {
    let dir = Folder::new();
    let (root, key) = (dir.root("root", "Ed25519", CA), dir.key("leaf", "Ed25519"));
    let issue = |distinguished, names: &[&str]| {
        let subject = subject(distinguished, names).unwrap();
        let template = Template::new(subject, Purpose::Client, SystemTime::now()).unwrap();
        root.issue(&key, &template).unwrap()
    };
    let all = [
        "*.a.example",
        "::1",
        "10.0.0.1",
        "::1",
        "spiffe://a/b",
        "me@a.example",
    ];
    assert_eq!(
        issue(None, &all).certificate().name_list(),
        "DNS:*.a.example, IP:::1, IP:10.0.0.1, URI:spiffe://a/b, email:me@a.example, CN=*.a.example"
    );
    for (typed, shown) in [
        ("Zoë, Inc", "CN=Zoë\\, Inc"),
        ("CN=a, O=b\\, c,C=NL", "CN=a,O=b\\, c,C=NL"),
    ] {
        assert_eq!(issue(Some(typed), &[]).certificate().subject(), shown);
    }

    let too_long_for_a_common_name = format!("{0}.{0}.example", "a".repeat(40));
    dir.save(
        "leaf.pem",
        issue(None, &[&too_long_for_a_common_name]).pem(),
    );
    let tbs = dir.tbs("leaf.pem");
    let (is_critical, _) = tbs.get_extension::<SubjectAltName>().unwrap().unwrap();
    assert!(tbs.subject().is_empty() && is_critical);
}

#[test]
fn bad_names_are_refused() {
    for (name, message) in [
        ("*.example", "two labels"),
        ("a..example", "a DNS name is like"),
        ("a.*.example", "a DNS name is like"),
        ("a.example.", "a DNS name is like"),
        ("10.0.0.256", "a DNS name is like"),
        ("a.example:443", "no port"),
        ("[::1]", "no port or brackets"),
        ("https://a b", "without spaces"),
        ("https://é", "ASCII"),
        ("@a.example", "an email address is like"),
        ("CN=a", "as --subject"),
        (&format!("urn:{}", "a".repeat(1021)), "up to 1024"),
    ] {
        assert_misuse(subject(Some("a"), &[name]), message);
    }
    for (text, message) in [
        ("", "is empty"),
        ("CN=a+CN=b", "one of several"),
        ("CN=a/O=b", "write it as"),
        ("a\nb", "control character"),
        ("CN=#020101", "not text"),
        (&"a".repeat(65), "64 characters"),
        (&format!("O={}", "a".repeat(1024)), "1024 bytes"),
    ] {
        assert_misuse(subject(Some(text), &[]), message);
    }
    assert_misuse(subject(None, &[]), "would name nobody");
    assert_misuse(subject(None, &["a"; 101]), "limit of 100");
}

#[test]
fn a_template_needs_the_names_of_its_purpose_and_a_sane_lifetime() {
    let new = |subject: Result<_, _>, purpose| Template::new(subject?, purpose, SystemTime::now());
    assert_misuse(
        new(subject(Some("a"), &["a@b.example"]), Purpose::Server),
        "needs a DNS name",
    );
    let uri = format!("urn:{}", "a".repeat(64));
    assert_misuse(new(subject(None, &[&uri]), CA), "needs a subject");
    for lifetime in [Duration::ZERO, 36_526 * DAY, Duration::MAX] {
        assert_misuse(template("a", CA).with_lifetime(lifetime), "100 years");
    }
}
