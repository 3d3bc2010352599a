//! Values that could be signed as something other than what was meant.

use std::time::Duration;

use kemlane_pki::Certificate;

use super::{ISSUE, REVOKE, Site};
use crate::support::{Run, Server, assert_has, kemlane};

fn issued(site: &Site) -> Certificate {
    Certificate::from_der(&site.der("out.pem")).unwrap()
}

#[test]
fn a_serial_that_may_be_decimal_is_refused() {
    let site = Site::new("Ed25519");
    let revoke = |serial: &str| site.cert(&format!("{REVOKE} --serial {serial}"));
    let hex = Certificate::from_der(&site.der("leaf.pem"))
        .unwrap()
        .serial();
    let decimal = u128::from_str_radix(&hex, 16).unwrap().to_string();
    revoke(&decimal).fails(2, &format!("or 0x{hex} if decimal"));
    revoke("4096").fails(2, "write 0x4096 if hexadecimal, or 0x1000 if decimal");
    revoke("10").fails(2, "0x0A if decimal");
    revoke(&"9".repeat(60)).fails(2, "may be decimal");
    revoke(&"12".repeat(16)).fails(2, "may be decimal");
    revoke(&"81".repeat(16)).fails(2, "may be decimal");
    revoke("1:2:3").fails(2, "hexadecimal");
    assert!(!site.path("ca.crl").exists());

    let ours = "41".repeat(16);
    for (typed, meant) in [
        ("7", "07"),
        ("0x1000", "1000"),
        ("0X10", "10"),
        ("20:00", "2000"),
        ("0123", "0123"),
        (&ours, &ours),
        (&hex, &hex),
    ] {
        assert_has(&revoke(typed).succeeds(), &[&format!("Revoked {meant}.")]);
    }
}

#[test]
fn a_lifetime_in_minutes_or_months_is_spelled_out() {
    let site = Site::new("Ed25519");
    let message = "minutes or months";
    for time in ["6m", "6M", "1y6m", "1h6M"] {
        for command in [ISSUE, REVOKE] {
            site.cert(&format!("{command} --lifetime {time}"))
                .fails(2, message);
        }
        kemlane(&site.0, &format!("hsm keygen --hsm none --lifetime {time}")).fails(2, message);
    }
    for (time, seconds) in [("6min", 360), ("1h30m", 5400), ("6months", 6 * 2_630_016)] {
        site.cert(&format!("{ISSUE} --lifetime {time}")).succeeds();
        let end = *issued(&site).validity().end();
        let left = end.duration_since(std::time::SystemTime::now()).unwrap();
        let expected = Duration::from_secs(seconds);
        assert!(
            left <= expected && expected - left < Duration::from_secs(120),
            "{time}: {left:?}"
        );
    }
    kemlane(&site.0, "serve --listen 0 --idle-timeout 5M").fails(2, message);
    drop(Server::start_in(site.0, "--idle-timeout 5m"));
}

#[test]
fn an_address_is_not_taken_for_a_uri() {
    let site = Site::new("Ed25519");
    let csr = "csr --key leaf.key --force --out out.csr";
    for (name, message) in [
        ("https://a.example/", "write --name URI:https://a.example/"),
        ("HTTP://a.example", "without a scheme"),
        ("postgres://db.example:5432", "without a scheme"),
        ("DNS.1:a.example", "without a scheme"),
        ("fd00::/8", "no port or brackets"),
        ("fe80::1%eth0", "no port or brackets"),
        ("a.example:443/", "no port or brackets"),
        ("spiffe://a/b,spiffe://a/c", "without a scheme"),
        ("a.example,me@b.example", "an email address is like"),
    ] {
        for (command, flag) in [(ISSUE, "--name"), (ISSUE, "--host"), (csr, "--name")] {
            site.cert(&format!("{command} --name b.example {flag} {name}"))
                .fails(2, message);
        }
    }
    for (args, name) in [
        ("spiffe://a/b", "URI:spiffe://a/b"),
        ("urn:uuid:0f", "URI:urn:uuid:0f"),
        ("URI:https://a.example/id", "URI:https://a.example/id"),
        (
            "https://a.example/id --purpose client",
            "URI:https://a.example/id",
        ),
    ] {
        site.cert(&format!("{ISSUE} --name {args}")).succeeds();
        assert_eq!(issued(&site).names()[0].to_string(), name);
    }
}

#[test]
fn a_subject_is_signed_as_it_was_meant_or_not_at_all() {
    let site = Site::new("Ed25519");
    let issue = |subject| {
        let mut command = site.cert(&format!("{ISSUE} --purpose client --subject"));
        command.arg(subject);
        command
    };
    for (subject, message) in [
        ("CN=a,C=Germany", "two capital letters"),
        ("CN=a,C=Österreich", "two capital letters"),
        ("CN=a,C=de", "two capital letters"),
        ("CN=a,DC=münchen", "its type does not allow"),
        ("CN=a,serialNumber=a_b", "its type does not allow"),
        (r"CN=a,O=CORP\dean", "its type does not allow"),
        ("CN=a,emailAddress=a", "an email address is like"),
        ("CN=a/O=b", "write it as"),
        ("CN=a;O=b", "write it as"),
        ("CN=a O=b", "write it as"),
        (r#"CN=a,O="Acme""#, "write it as"),
        (r"CN=a\", "write it as"),
        ("a ", "ends with a space"),
        ("O=Acme, CN=Users, CN=Pat", "as in CN=Pat,CN=Users,O=Acme"),
        ("DC=test,CN=Users,CN=Pat", "as in CN=Pat,CN=Users,DC=test"),
        ("/CN=Pat/CN=Users/DC=test", "as in /DC=test/CN=Users/CN=Pat"),
        ("/C=de/CN=a", "two capital letters"),
        ("/CN=a,O=b", "write it as /O="),
        ("/CN=a/b", "write it as /O="),
        ("/CN=a//O=b", "write it as /O="),
        (r"/CN=M\xC3\xBCller", "write it as /O="),
        ("/CN=/O=b", "is empty"),
    ] {
        issue(subject).fails(2, message);
    }
    for (typed, meant) in [
        ("CN = a , O = b\\, c,C=DE", "CN=a,O=b\\, c,C=DE"),
        (r"CN=a\=b\;c\\,O=d\ ", r"CN=a=b\;c\\,O=d\ "),
        ("OU=Ops,O=Acme", "OU=Ops,O=Acme"),
        ("C=DE, O=Acme, CN=a", "C=DE,O=Acme,CN=a"),
        ("O=Acme,CN=a", "O=Acme,CN=a"),
        ("2.5.4.6=DE,CN=a", "C=DE,CN=a"),
        (
            "/C=DE/O=Müller, Söhne/CN=東京/",
            r"CN=東京,O=Müller\, Söhne,C=DE",
        ),
        (r"/O=#1\/2/OU=b+CN=a\+", r"OU=b+CN=a\+,O=\#1/2"),
    ] {
        issue(typed).succeeds();
        assert_eq!(issued(&site).subject(), meant);
    }
}

#[test]
fn an_international_name_is_signed_as_its_a_labels() {
    let site = Site::new("Ed25519");
    for (typed, meant) in [
        ("Bücher.example", "DNS:xn--bcher-kva.example"),
        ("bu\u{308}cher.example", "DNS:xn--bcher-kva.example"),
        ("DNS:*.faß.example", "DNS:*.xn--fa-hia.example"),
        ("例え。テスト", "DNS:xn--r8jz45g.xn--zckzah"),
        ("Me@bücher.example", "email:Me@xn--bcher-kva.example"),
    ] {
        (site.cert(&format!("{ISSUE} --purpose client --name {typed}"))).succeeds();
        assert_eq!(issued(&site).names()[0].to_string(), meant);
    }
    for (typed, message) in [
        ("zoë@a.example", "not supported"),
        ("\u{308}a.example", "not a valid international"),
        ("aא.example", "not a valid international"),
        (&"ü".repeat(64), "a DNS name is like"),
        ("spiffe://bücher/a", "ASCII"),
    ] {
        (site.cert(&format!("{ISSUE} --name {typed}"))).fails(2, message);
    }
    site.cert("chain --host bücher.example --out c").succeeds();
    (site.cert("verify --ca c/root.pem --host BÜCHER.example c/server.pem")).succeeds();
}

#[test]
fn the_holder_is_the_most_specific_common_name() {
    let site = Site::new("Ed25519");
    for (file, holder) in [("pat", "Pat"), ("sam", "Sam")] {
        let subject = format!("CN={holder},CN=Users,DC=corp,DC=test");
        site.cert(&format!(
            "csr --key leaf.key --subject {subject} --force --out leaf.csr"
        ))
        .succeeds();
        site.cert(&format!(
            "{} --purpose client",
            ISSUE.replace("out.pem", file)
        ))
        .succeeds();
        let certificate = Certificate::from_der(&site.der(file)).unwrap();
        assert_eq!(certificate.name_list(), format!("CN={holder}"));
        let place =
            |part: &str| memchr::memmem::find(certificate.as_der(), part.as_bytes()).unwrap();
        assert!(["test", "corp", "Users", holder].map(place).is_sorted());
    }
    let serve = "--cert leaf.pem --key leaf.key --client-ca ca.pem";
    let server = Server::start_in(
        site.0,
        &format!("{serve} --allow-client CN=Pat --allow-client CN=Users"),
    );
    let connect = |file| {
        let trust = "--ca ca.pem --servername a.example --get /";
        kemlane(
            &server.dir,
            &format!(
                "connect {} {trust} --cert {file} --key leaf.key",
                server.address
            ),
        )
    };
    connect("pat").succeeds();
    connect("sam").exits(1);
}
