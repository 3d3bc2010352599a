//! Name constraints and CRL URLs, and what `inspect` shows of them and of requests.

use serde_json::{Value, json};

use super::{ISSUE, Site};
use crate::json_fields::assert_fields;
use crate::support::{Run, assert_has};

const ROOT: &str = "issue --root --ca-key ca.key --subject Root --force --out ca.pem";

fn inspect(site: &Site, file: &str) -> Value {
    serde_json::from_str(&site.cert(&format!("inspect --json {file}")).succeeds()).unwrap()
}

#[test]
fn a_ca_signs_only_within_its_constraints() {
    let site = Site::new("XMSSMT-SHA2_20/4_256");
    let permit = "--permit a.example --permit .bücher.example --permit 10.0.0.0/8 --permit ::1 \
        --permit email:a.example --permit URI:.a.example --permit DN:/C=DE/O=Acme";
    (site.cert(&format!("{ROOT} {permit} --exclude db.a.example"))).succeeds();
    let root = &inspect(&site, "ca.pem")["certificates"][0];
    let permitted = "DNS:a.example DNS:.xn--bcher-kva.example IP:10.0.0.0/8 IP:::1/128 \
        email:a.example URI:.a.example DN:O=Acme,C=DE";
    assert_eq!(
        root["permitted"],
        json!(Vec::from_iter(permitted.split(' ')))
    );
    assert_eq!(root["excluded"], json!(["DNS:db.a.example"]));

    let issue = |organization, name| {
        let subject = format!("--subject /C=DE/O={organization}/CN=x");
        site.cert(&format!("{ISSUE} --purpose client {subject} --name {name}"))
    };
    for name in
        "a.example www.bücher.example 10.1.2.3 me@a.example spiffe://b.a.example/c".split(' ')
    {
        issue("Acme", name).succeeds();
        site.cert("verify --ca ca.pem out.pem").succeeds();
    }
    let untouched = || ["ca.key", "out.pem", "kemlane-issued.jsonl"].map(|file| site.read(file));
    let before = untouched();
    for name in
        "ba.example bücher.example 11.0.0.1 ::2 me@b.example spiffe://a.example/c".split(' ')
    {
        issue("Acme", name).fails(1, "is outside the name constraints");
    }
    issue("Other", "a.example").fails(1, "O=Other,C=DE, that is outside");
    issue("Acme", "x.db.a.example").fails(1, "is excluded by");
    issue("Acme", "*.a.example").fails(1, "is excluded by");
    let renew = "renew --ca ca.pem --ca-key ca.key --cert leaf.pem --force --out out.pem";
    site.cert(renew).fails(1, "is outside");
    assert!(untouched() == before);
}

#[test]
fn the_constraints_of_the_cas_above_count_too() {
    let site = Site::new("Ed25519");
    for args in [
        &format!("{ROOT} --permit a.example"),
        "keygen --key sub.key",
        "csr --key sub.key --subject Sub --out sub.csr",
        "issue --ca ca.pem --ca-key ca.key --csr sub.csr --purpose ca --permit example --out sub.pem",
    ] {
        site.cert(args).succeeds();
    }
    site.write(
        "both.pem",
        [site.read("ca.pem"), site.read("sub.pem")].concat(),
    );
    let issue = "issue --ca both.pem --ca-key sub.key --csr leaf.csr --out out.pem";
    (site.cert(&format!("{issue} --name b.example")))
        .fails(1, "constraints of certificate 3 (CN=Root)");
    (site.cert(&format!("{issue} --name a.test")))
        .fails(1, "constraints of certificate 2 (CN=Sub)");
    site.cert(issue).succeeds();
}

#[test]
fn a_constraint_that_cannot_be_read_is_not_passed_over() {
    let site = Site::new("Ed25519");
    crate::support::Ca::new_with(&site.0, "odd", |params| {
        let constraints = rcgen::CustomExtension::from_oid_content(&[2, 5, 29, 30], vec![5, 0]);
        params.custom_extensions.push(constraints);
    });
    (site.cert(&ISSUE.replace(" ca.", " odd."))).fails(1, "malformed or repeated name constraints");
    (site.cert("cross-sign --ca ca.pem --ca-key ca.key --cert odd.pem --out out.pem"))
        .fails(1, "cannot be copied");
}

#[test]
fn mistyped_terms_are_wrong_usage() {
    let site = Site::new("Ed25519");
    for (command, args, message) in [
        (ROOT, "--permit *.a.example", "write .a.example"),
        (ROOT, "--permit 10.1.0.0/8", "bits set after the prefix"),
        (ROOT, "--permit 10.0.0.0/33", "write it as"),
        (ROOT, "--permit a.example,b.example", "write it as"),
        (ROOT, "--exclude https://a.example", "write it as"),
        (ROOT, "--exclude @a.example", "write it as"),
        (ROOT, "--exclude DN:Acme", "write it as"),
        (ROOT, "--exclude DN:C=de", "two capital letters"),
        (ROOT, "--permit=", "write it as"),
        (ROOT, "--crl-url http://a.example/a", "cannot be used with"),
        (ISSUE, "--permit a.example", "is for a CA"),
        (ISSUE, "--crl-url ca.crl", "is not a CRL's URL"),
        (ISSUE, "--crl-url http:///ca.crl", "is not a CRL's URL"),
        (ISSUE, "--crl-url http://ü/ca.crl", "is not a CRL's URL"),
    ] {
        site.cert(&format!("{command} {args}")).fails(2, message);
    }
}

#[test]
fn a_crl_url_is_signed_shown_and_no_obstacle_to_revoking() {
    let site = Site::new("Ed25519");
    let urls = ["http://pki.example/ca.crl", "ldap:///CN=Root"];
    (site.cert(&format!(
        "{ISSUE} --crl-url {} --crl-url {}",
        urls[0], urls[1]
    )))
    .succeeds();
    assert_eq!(
        inspect(&site, "out.pem")["certificates"][0]["crl_urls"],
        json!(urls)
    );
    assert_has(&site.cert("inspect out.pem").succeeds(), &urls);
    let verify = "verify --ca ca.pem --crl ca.crl out.pem";
    site.cert(super::REVOKE).succeeds();
    site.cert(verify).succeeds();
    (site.cert(&format!("{} --cert out.pem", super::REVOKE))).succeeds();
    site.cert(verify).fails(1, "was revoked");
}

#[test]
fn inspect_shows_what_a_request_asks_for() {
    let site = Site::new("Ed25519");
    let names = ["a.example", "10.0.0.1", "b\x1b[2J, DNS:c"].map(String::from);
    let params = rcgen::CertificateParams::new(names).unwrap();
    let request = params.serialize_request(&rcgen::KeyPair::generate().unwrap());
    site.write("theirs.csr", request.unwrap().der());
    assert_has(
        &site.cert("inspect theirs.csr").succeeds(),
        &[r"DNS:a.example, IP:10.0.0.1, DNS:b\u{1b}[2J%2C DNS:c"],
    );
    let request = &inspect(&site, "leaf.csr")["requests"][0];
    assert_fields(request, "key_algorithm names subject");
    assert_eq!(request["names"], json!(["DNS:a.example"]));
}
