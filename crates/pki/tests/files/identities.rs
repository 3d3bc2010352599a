use der::asn1::AnyRef;
use der::{Decode, Encode};
use kemlane_pki::{Certificate, Error, IdentityFiles, Name, Roots};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, SanType};
use rustls::pki_types::CertificateDer;
use tempfile::TempDir;

use crate::{assert_refused, save};

fn issue() -> (
    CertifiedIssuer<'static, KeyPair>,
    rcgen::Certificate,
    KeyPair,
) {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let ca = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new(["a.example".into()])
        .unwrap()
        .signed_by(&key, &ca);
    (ca, leaf.unwrap(), key)
}

fn load(
    chain: impl AsRef<[u8]>,
    key: impl AsRef<[u8]>,
) -> Result<Vec<CertificateDer<'static>>, Error> {
    let dir = TempDir::new().unwrap();
    let files = IdentityFiles::new(save(&dir, "chain", chain), save(&dir, "key", key));
    Ok(files.load()?.for_rustls.unwrap().0)
}

#[test]
fn pem_is_read_however_it_was_saved() {
    let (ca, leaf, key) = issue();
    let pem = [leaf.pem(), key.serialize_pem(), ca.pem()].concat();
    let utf16 = |pem: &str, to_bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        let text = format!("\u{feff}Größe\r\n{pem}");
        text.encode_utf16().flat_map(to_bytes).collect()
    };
    let forms: [Vec<u8>; _] = [
        pem.clone().into(),
        pem.replace('\n', "\r\n").into(),
        pem.replace('\n', "\r").into(),
        pem.replace('\n', " ").into(),
        pem.replace('\n', " \n\n\t  ").into(),
        pem.replace('\n', "\n\u{a0}").into(),
        pem.replace("-----BEGIN", "\u{feff}-----BEGIN").into(),
        pem.replace("-----BEGIN", "Bag Attributes\n  subject=CN = x\n-----BEGIN")
            .into(),
        [b"0 s:caf\xe9\n", pem.trim_end().as_bytes()].concat(),
        format!(
            "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n{pem}"
        )
        .into(),
        [ca.pem(), leaf.pem(), key.serialize_pem()].concat().into(),
        utf16(&pem, u16::to_le_bytes),
        utf16(&pem, u16::to_be_bytes),
        [
            utf16(&leaf.pem(), u16::to_le_bytes),
            key.serialize_pem().into(),
            ca.pem().into(),
        ]
        .concat(),
    ];
    for form in forms {
        assert_eq!(
            load(&form, &form).unwrap(),
            [leaf.der().clone(), ca.der().clone()]
        );
    }
}

#[test]
fn der_is_read_with_pkcs8_or_sec1_keys() {
    let (_, leaf, key) = issue();
    let pkcs8 = pkcs8::PrivateKeyInfoRef::try_from(key.serialized_der()).unwrap();
    for key in [key.serialized_der(), pkcs8.private_key.as_bytes()] {
        assert_eq!(load(leaf.der(), key).unwrap(), [leaf.der().clone()]);
    }
}

#[test]
fn a_block_with_a_damaged_first_line_is_not_passed_over() {
    let (ca, leaf, key) = issue();
    let (ca, leaf, key) = (ca.pem(), leaf.pem(), key.serialize_pem());
    for damaged in [
        &leaf[1..],
        &leaf[1..].replace('\n', " "),
        leaf.split_once('\n').unwrap().1,
        &leaf.replace("-----", "\u{2014}\u{2013}"),
        &leaf.replacen(' ', "\u{a0}", 1),
    ] {
        for file in [[damaged, &ca], [&ca, damaged]] {
            assert_refused(load(file.concat(), &key), "without its -----BEGIN line");
        }
    }
    let commented = format!("# BEGIN CERTIFICATE\n{leaf}# END CERTIFICATE\nEND OF FILE\n");
    assert_eq!(load(commented, &key).unwrap().len(), 1);
}

#[test]
fn a_wrong_certificate_file_is_explained() {
    let (_, leaf, key) = issue();
    let (pem, der) = (leaf.pem(), leaf.der());
    let cases: [(Vec<u8>, _); _] = [
        (
            key.serialize_pem().into(),
            "chain: holds a private key, but a certificate is needed",
        ),
        (
            key.serialize_der(),
            "chain: holds a private key, but a certificate is needed",
        ),
        (
            pem.replace("CERTIFICATE", "CERTIFICATE REQUEST").into(),
            "holds a certificate request",
        ),
        (pem.replace("CERTIFICATE", "PKCS7").into(), "openssl pkcs7"),
        (pem.replace("CERT", "TRUSTED CERT").into(), "openssl x509"),
        (b"\x30\x05\x02\x01\x03\x30\x00".into(), "openssl pkcs12"),
        (pem[..200].into(), "cut short"),
        ([&pem[..200], &pem].concat().into(), "cut short"),
        (pem.replacen("MII", "M*I", 1).into(), "not valid base64"),
        (
            pem.replacen("MII", "AII", 1).into(),
            "certificate is malformed",
        ),
        (pem.replace("CERTIFICATE", "\x1b[2J").into(), "neither PEM"),
        (der[..der.len() - 1].into(), "neither PEM"),
        (Vec::new(), "is empty"),
        (vec![b' '; (16 << 20) + 1], "limit of 16 MiB"),
    ];
    for (file, message) in cases {
        assert_refused(load(file, key.serialize_pem()), message);
    }
    let dir = TempDir::new().unwrap();
    assert_refused(Roots::read(dir.path()), "is a directory");
    assert_refused(
        Roots::read(&dir.path().join("absent")),
        "absent: cannot be read",
    );
}

#[test]
fn a_wrong_key_file_is_explained() {
    let (ca, leaf, key) = issue();
    let (pem, other) = (
        key.serialize_pem(),
        KeyPair::generate().unwrap().serialize_pem(),
    );
    let legacy = "-----BEGIN EC PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n\
        AAAA\n-----END EC PRIVATE KEY-----";
    let cases: [(Vec<u8>, _); _] = [
        (
            other.clone().into(),
            "key: this key does not match the certificate",
        ),
        (
            ca.key().serialize_pem().into(),
            "does not match the certificate",
        ),
        ([&*pem, &other].concat().into(), "2 different private keys"),
        (
            leaf.pem().into(),
            "holds a certificate, but a private key is needed",
        ),
        (
            key.public_key_pem().into(),
            "holds a public key, but a private key is needed",
        ),
        (
            legacy.into(),
            "not supported; convert it with `openssl pkcs8",
        ),
        (b"\x30\x04\x30\x00\x04\x00".into(), "malformed"),
        (b"\xFE\xED\xFE\xED\0\0\0\x02".into(), "keytool"),
        (pem.replacen("MI", "AI", 1).into(), "cannot sign"),
    ];
    for (file, message) in cases {
        assert_refused(load(leaf.pem() + &ca.pem(), file), message);
    }
}

#[test]
fn a_name_matches_only_within_its_type() {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "Common");
    params.subject_alt_names = vec![
        SanType::DnsName("A.example".try_into().unwrap()),
        SanType::DnsName("10.0.0.1".try_into().unwrap()),
        SanType::URI("spiffe://example/A".try_into().unwrap()),
        SanType::URI("b@example".try_into().unwrap()),
        SanType::URI("DNS:b.example".try_into().unwrap()),
        SanType::Rfc822Name("a@example".try_into().unwrap()),
        SanType::IpAddress("::1".parse().unwrap()),
    ];
    let certificate = params.self_signed(&KeyPair::generate().unwrap()).unwrap();
    let names = Certificate::from_der(certificate.der()).unwrap().names();
    let has = |text: &str| names.contains(&text.parse().unwrap());
    for text in [
        "a.EXAMPLE",
        "spiffe://example/A",
        "a@example",
        "0::1",
        "cn=Common",
    ] {
        assert!(has(text), "{text}");
    }
    for text in [
        "10.0.0.1",
        "spiffe://example/a",
        "b@example",
        "DNS:b.example",
        "Common",
        "CN=common",
    ] {
        assert!(!has(text), "{text}");
    }
    assert!(names.iter().all(|name| has(&name.to_string())));
    for text in ["", "CN=", "IP:a", "Common Name"] {
        assert!(text.parse::<Name>().is_err(), "{text}");
    }
}

#[test]
fn a_version_1_certificate_is_a_ca_only_if_it_is_a_root() {
    fn fields(der: &[u8]) -> Vec<AnyRef<'_>> {
        Vec::from_der(der).unwrap()
    }
    for (issuer, anchors) in [("subject", 1), ("another", 0)] {
        let named = |name| {
            let mut params = CertificateParams::default();
            params.distinguished_name.push(DnType::CommonName, name);
            params
        };
        let key = KeyPair::generate().unwrap();
        let issuer = rcgen::Issuer::new(named(issuer), &key);
        let v3 = named("subject").signed_by(&key, &issuer).unwrap();
        // Keep the six fields between the version and the extensions. A root's signature is unread.
        let mut parts = fields(v3.der());
        let tbs = parts[0].to_der().unwrap();
        let tbs = fields(&tbs)[1..7].to_vec().to_der().unwrap();
        parts[0] = AnyRef::from_der(&tbs).unwrap();
        let dir = TempDir::new().unwrap();
        let roots = Roots::read(&save(&dir, "v1", parts.to_der().unwrap())).unwrap();
        assert_eq!(roots.anchors().count(), anchors);
    }
}
