//! Certificates and CRLs that say whatever they are told to. They share no code with the product.

use std::fs;

use anyhow::Result;
use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use fastrand::Rng;
use kemlane_kit::Scratch;

/// The moment of every check, for `kemlane` and for OpenSSL.
pub(super) const NOW: (&str, u64) = ("2030-01-01", 1_893_456_000);
/// Around it, as UTCTime.
pub(super) const IN_DATE: [&str; 2] = ["200101000000Z", "400101000000Z"];

const ED25519: &[u8] = &[0x30, 5, 6, 3, 43, 101, 112];
const UTC_TIME: u8 = 0x17;
pub(super) const UTF8: u8 = 0x0c;

/// The last arcs of the extensions under 2.5.29.
pub(super) mod id {
    pub(crate) const KEY_ID: u8 = 14;
    pub(crate) const KEY_USAGE: u8 = 15;
    pub(crate) const NAMES: u8 = 17;
    pub(crate) const BASIC_CONSTRAINTS: u8 = 19;
    pub(crate) const CRL_NUMBER: u8 = 20;
    pub(crate) const NAME_CONSTRAINTS: u8 = 30;
    pub(crate) const CRL_POINTS: u8 = 31;
    pub(crate) const POLICIES: u8 = 32;
    pub(crate) const POLICY_MAPPINGS: u8 = 33;
    pub(crate) const ISSUER_KEY_ID: u8 = 35;
    pub(crate) const POLICY_CONSTRAINTS: u8 = 36;
    pub(crate) const PURPOSES: u8 = 37;
    pub(crate) const INHIBIT_ANY_POLICY: u8 = 54;
    pub(crate) const UNASSIGNED: u8 = 120;
}

pub(super) fn tlv(tag: u8, contents: impl AsRef<[u8]>) -> Vec<u8> {
    let contents = contents.as_ref();
    let len = contents.len().to_be_bytes();
    let len = &len[contents.len().leading_zeros() as usize / 8..];
    match contents.len() {
        short @ ..0x80 => [&[tag, short as u8], contents].concat(),
        _ => [&[tag, 0x80 | len.len() as u8], len, contents].concat(),
    }
}

pub(super) fn sequence(fields: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    tlv(0x30, Vec::from_iter(fields).concat())
}

/// One level for each attribute of 2.5.4: its last arc, and its text in the string type `tag`.
pub(super) fn name(tag: u8, levels: &[(u8, &str)]) -> Vec<u8> {
    let attribute = |&(arc, text): &(u8, &str)| sequence([tlv(6, [85, 4, arc]), tlv(tag, text)]);
    sequence(levels.iter().map(|level| tlv(0x31, attribute(level))))
}

pub(super) fn extension(id: u8, is_critical: bool, value: Vec<u8>) -> Vec<u8> {
    let critical = if is_critical {
        tlv(1, [0xff])
    } else {
        Vec::new()
    };
    sequence([tlv(6, [85, 29, id]), critical, tlv(4, value)])
}

pub(super) fn ca_constraints(path_len: Option<u8>) -> Vec<u8> {
    let limit = path_len.map(|it| tlv(2, [it]));
    sequence([tlv(1, [0xff])].into_iter().chain(limit))
}

/// Under 1.2, but for 0, which stands for anyPolicy.
pub(super) fn policy(number: u8) -> Vec<u8> {
    match number {
        0 => tlv(6, [85, 29, id::POLICIES, 0]),
        _ => tlv(6, [42, 3, number]),
    }
}

pub(super) fn serial(number: u32) -> Vec<u8> {
    tlv(2, [&[1], &number.to_be_bytes()[..]].concat())
}

pub(super) struct Draft {
    pub(super) serial: u32,
    pub(super) subject: Vec<u8>,
    pub(super) dates: [&'static str; 2],
    pub(super) extensions: Vec<Vec<u8>>,
    key: Ed25519KeyPair,
}

impl Draft {
    pub(super) fn new(rng: &mut Rng, subject: Vec<u8>) -> Self {
        let seed: [u8; 32] = std::array::from_fn(|_| rng.u8(..));
        Self {
            serial: rng.u32(..),
            subject,
            dates: IN_DATE,
            extensions: Vec::new(),
            key: Ed25519KeyPair::from_seed_unchecked(&seed).expect("any 32 bytes are a seed"),
        }
    }

    /// Adds a critical extension.
    pub(super) fn add(&mut self, id: u8, value: Vec<u8>) {
        self.extensions.push(extension(id, true, value));
    }

    /// `name` is a spelling of the issuer's subject.
    pub(super) fn certificate(&self, issuer: &Self, name: &[u8]) -> Vec<u8> {
        let key = tlv(3, [&[0], self.key.public_key().as_ref()].concat());
        let own_id = extension(id::KEY_ID, false, tlv(4, self.key_id()));
        let extensions = [own_id, issuer.reference(), self.extensions.concat()];
        issuer.sign(sequence([
            tlv(0xa0, tlv(2, [2])),
            serial(self.serial),
            ED25519.into(),
            name.into(),
            sequence(self.dates.map(|it| tlv(UTC_TIME, it))),
            self.subject.clone(),
            sequence([ED25519.into(), key]),
            tlv(0xa3, sequence(extensions)),
        ]))
    }

    pub(super) fn crl(&self, dates: [&str; 2], revoked: &[u32]) -> Vec<u8> {
        let entry = |&number: &u32| sequence([serial(number), tlv(UTC_TIME, IN_DATE[0])]);
        let entries = (!revoked.is_empty()).then(|| sequence(revoked.iter().map(entry)));
        let number = extension(id::CRL_NUMBER, false, tlv(2, [1]));
        self.sign(sequence([
            tlv(2, [1]),
            ED25519.into(),
            self.subject.clone(),
            dates.map(|it| tlv(UTC_TIME, it)).concat(),
            entries.unwrap_or_default(),
            tlv(0xa0, sequence([self.reference(), number])),
        ]))
    }

    fn key_id(&self) -> &[u8] {
        &self.key.public_key().as_ref()[..8]
    }

    fn reference(&self) -> Vec<u8> {
        let key_id = sequence([tlv(0x80, self.key_id())]);
        extension(id::ISSUER_KEY_ID, false, key_id)
    }

    fn sign(&self, body: Vec<u8>) -> Vec<u8> {
        let signature = tlv(3, [&[0], self.key.sign(&body).as_ref()].concat());
        sequence([body, ED25519.into(), signature])
    }
}

/// What to verify.
#[derive(Default)]
pub(super) struct Case {
    pub(super) roots: Vec<Vec<u8>>,
    /// The leaf is first.
    pub(super) chain: Vec<Vec<u8>>,
    pub(super) crls: Vec<Vec<u8>>,
}

impl Case {
    /// Each of `line` issues the next, and the first is trusted.
    pub(super) fn of_line(line: &[Draft]) -> Self {
        let issue = |own: &Draft, issuer: &Draft| own.certificate(issuer, &issuer.subject);
        let issued = line.windows(2).map(|pair| issue(&pair[1], &pair[0]));
        Self {
            roots: vec![issue(&line[0], &line[0])],
            chain: issued.rev().collect(),
            crls: Vec::new(),
        }
    }

    /// Writes `roots`, `chain` and `crls`, and returns the words with which `kemlane` verifies them.
    pub(super) fn write(&self, desk: &Scratch) -> Result<String> {
        for (file, label, documents) in [
            ("roots", "CERTIFICATE", &self.roots),
            ("chain", "CERTIFICATE", &self.chain),
            ("crls", "X509 CRL", &self.crls),
        ] {
            let block = |der: &Vec<u8>| der::pem::encode_string(label, Default::default(), der);
            let text: Result<String, _> = documents.iter().map(block).collect();
            fs::write(desk.path(file), text.map_err(der::Error::from)?)?;
        }
        let crls = if self.crls.is_empty() {
            ""
        } else {
            "--crl crls"
        };
        let time = NOW.0;
        Ok(format!(
            "cert verify --purpose server --at {time} --ca roots {crls} chain"
        ))
    }
}
