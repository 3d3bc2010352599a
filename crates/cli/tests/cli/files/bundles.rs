//! Nothing that a file was meant to hold is passed over.

use kemlane_pki::{Chain, Inspection};

use super::{REVOKE, Site};
use crate::support::Run;

/// `old.crl` revokes nothing, and `ca.crl` the leaf.
fn with_lists() -> Site {
    let site = Site::new("Ed25519");
    site.cert(REVOKE).succeeds();
    site.write("old.crl", site.read("ca.crl"));
    site.cert(&format!("{REVOKE} --cert leaf.pem")).succeeds();
    site
}

fn utf16(bytes: &[u8]) -> Vec<u8> {
    let text = format!("\u{feff}{}", str::from_utf8(bytes).unwrap());
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_list_in_a_bundle_is_read_or_the_bundle_is_refused() {
    let site = with_lists();
    let (old, new) = (site.read("old.crl"), site.read("ca.crl"));
    let (old_der, new_der) = (site.der("old.crl"), site.der("ca.crl"));
    let text = String::from_utf8(new.clone()).unwrap();
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let (relabelled, bare) = (
        text.replace("X509 CRL", "CERTIFICATE"),
        lines[1..lines.len() - 1].concat(),
    );
    let cases: [(&[&[u8]], _); _] = [
        (&[&old_der, &new_der], "revoked"),
        (&[&old_der, b"\r\n", &new_der, b"\n"], "revoked"),
        (&[&old_der, &new_der[..40]], "DER document 1 is followed by"),
        (&[&old, &new_der], "mixes PEM with DER"),
        (&[&new_der, &old], "mixes PEM with DER"),
        (&[&old, b"# next\n", &new_der, &old], "mixes PEM with DER"),
        (&[&utf16(&old), &new_der], "mixes PEM with DER"),
        (&[&old, &new_der[..1]], "mixes PEM with DER"),
        (&[&old, &new_der[..2]], "mixes PEM with DER"),
        (&[&old, &[0; 512]], "other binary data"),
        (&[&old, b"-----BE\n"], "breaks off"),
        (&[&old, b"-----BEGIN X509\n", &old], "breaks off"),
        (
            &[&old, relabelled.as_bytes()],
            "write X509 CRL in its BEGIN",
        ),
        (&[&old, bare.as_bytes()], "without its -----BEGIN line"),
        (&[&old, b"CRL-----\n"], "without its -----BEGIN line"),
        (
            &[&old, b"---\n-----\n# -- \n", &site.read("ca.pem"), &new],
            "revoked",
        ),
    ];
    for (parts, message) in cases {
        site.write("all", parts.concat());
        site.cert("verify --ca ca.pem --crl all leaf.pem")
            .fails(1, message);
    }
}

#[test]
fn no_cut_goes_unnoticed() {
    let site = with_lists();
    let first = site.read("old.crl");
    let count = |parts: &[&[u8]]| {
        site.write("all", parts.concat());
        let found = Inspection::read(&site.path("all")).ok()?;
        Some(found.certificates.len() + found.others.len())
    };
    for name in ["ca.crl", "leaf.pem", "leaf.key", "leaf.csr"] {
        let (pem, der) = (site.read(name), site.der(name));
        let pem = pem.trim_ascii_end();
        assert_eq!(count(&[&first, pem]), Some(2));
        for cut in (1..pem.len()).map(|len| &pem[..len]) {
            assert_eq!(count(&[&first, cut]), None, "{}", cut.escape_ascii());
            assert_eq!(count(&[cut, &first]), None, "{}", cut.escape_ascii());
            assert_eq!(count(&[&utf16(&[&first, cut].concat())]), None);
        }
        // A byte or two, such as `0.`, can be a comment.
        for cut in (3..=der.len()).map(|len| &der[..len]) {
            assert_eq!(count(&[&first, cut]), None, "{cut:02x?}");
            assert_eq!(count(&[cut, &first]), None, "{cut:02x?}");
        }
    }
}

#[test]
fn certificates_and_keys_are_held_to_the_same() {
    let site = Site::new("Ed25519");
    let verify = "verify --ca ca.pem --key all all";
    site.write(
        "all",
        [
            site.der("leaf.pem"),
            site.der("ca.pem"),
            site.der("leaf.key"),
        ]
        .concat(),
    );
    site.cert(verify).succeeds();
    assert_eq!(Chain::read(&site.path("all")).unwrap().links().count(), 2);

    let pair = [site.read("leaf.pem"), site.read("leaf.key")].concat();
    let trusted = String::from_utf8(site.read("ca.pem"))
        .unwrap()
        .replace(" CERT", " TRUSTED CERT");
    let pkcs7 = "-----BEGIN PKCS7-----\nMAsGCSqGSIb3DQEHAg==\n-----END PKCS7-----\n";
    for (more, message) in [
        (site.der("ca.key"), "mixes PEM with DER"),
        (trusted.into(), "also holds OpenSSL's trust settings"),
        (pkcs7.into(), "also holds a PKCS#7 bundle"),
    ] {
        site.write("all", [&pair[..], &more].concat());
        site.cert(verify).fails(1, message);
    }

    let parameters = "-----BEGIN DH PARAMETERS-----\nMAkCARcCAQICAQM=\n-----END DH PARAMETERS-----\n\
        -----BEGIN EC PARAMETERS-----\nMAUCAQEwAA==\n-----END EC PARAMETERS-----\n";
    let comments = "# Сертификат, も。ą 2027-0\n0\n".as_bytes();
    let whole = [comments, &pair, comments, parameters.as_bytes()].concat();
    for file in [utf16(&whole), whole] {
        site.write("all", file);
        site.cert(verify).succeeds();
    }
}
