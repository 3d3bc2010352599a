//! Profiles: the algorithms of a handshake, by letter or by name.

use std::fmt;
use std::str::FromStr;

use kemlane_suite::{Group, LeftOut};

use super::algorithm::KeyAlgorithm;
use super::error::{Error, Usage};

/// Each letter's algorithm at levels 1, 3 and 5.
#[rustfmt::skip]
const LETTERS: [(&str, [&str; 3]); 10] = [
    ("e", ["X25519"; 3]),
    ("r", ["RSA-2048"; 3]),
    ("K", ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"]),
    ("H", ["HQC-1", "HQC-3", "HQC-5"]),
    ("N", ["ntruhps2048509", "ntruhps2048677", "ntruhps4096821"]),
    ("D", ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"]),
    ("F", ["Falcon-512", "Falcon-1024", "Falcon-1024"]),
    ("Sf", ["SLH-DSA-SHA2-128f", "SLH-DSA-SHA2-192f", "SLH-DSA-SHA2-256f"]),
    ("Ss", ["SLH-DSA-SHA2-128s", "SLH-DSA-SHA2-192s", "SLH-DSA-SHA2-256s"]),
    ("X", ["XMSSMT-SHAKE128_24/2_128_W256", "XMSSMT-SHAKE256_24/2_192_W256", "XMSSMT-SHAKE256_24/2_256_W256"]),
];

/// A NIST security level, which gives each letter of a profile its parameter set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(u8);

impl Level {
    /// Levels 1, 3 and 5.
    pub const ALL: [Self; 3] = [Self(1), Self(3), Self(5)];

    /// 1, 3 or 5.
    pub fn number(self) -> u8 {
        self.0
    }
}

impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut levels = Self::ALL.into_iter();
        let level = levels.find(|level| text.parse() == Ok(level.0));
        Ok(level.ok_or(Usage::Level)?)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The algorithms of a handshake and of its certificates, each fit for its role.
///
/// ```
/// use kemlane_pki::ca::Profile;
///
/// let level = "3".parse()?;
/// let by_letter = Profile::new("KDSfSf", level)?;
/// assert_eq!(by_letter, Profile::new("MLKEM768:ML-DSA-65:Sf:SLH-DSA-SHA2-192f", level)?);
/// assert_eq!(by_letter, Profile::new("KDSfSf-DSf", level)?);
/// # Ok::<(), kemlane_pki::ca::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Profile {
    group: &'static Group,
    leaf: KeyAlgorithm,
    intermediate: KeyAlgorithm,
    root: KeyAlgorithm,
    client: KeyAlgorithm,
    client_ca: KeyAlgorithm,
}

impl Profile {
    /// Reads the key exchange, the leaf's key, the intermediate's and the root's; and then, if they
    /// differ from the server's, the client's and its CA's.
    ///
    /// They are letters, as in `KDFF` or `KDFF-DF`, or letters and names with `:` between them.
    pub fn new(text: &str, level: Level) -> Result<Self, Error> {
        let names = names(text, level)?;
        let (server, client) = names.split_at_checked(4).ok_or(Usage::ProfileShape)?;
        let [client, client_ca] = match *client {
            [] => [server[1], server[2]],
            [client, client_ca] => [client, client_ca],
            _ => return Err(Usage::ProfileShape.into()),
        };
        Ok(Self {
            group: group(server[0])?,
            leaf: leaf(server[1], "server's key")?,
            intermediate: ca(server[2], "intermediate CA")?,
            root: ca(server[3], "root CA")?,
            client: leaf(client, "client's key")?,
            client_ca: ca(client_ca, "client's CA")?,
        })
    }

    /// The name of each part that `text` gives, with its letters spelled out. None is checked.
    pub fn spell(text: &str, level: Level) -> Result<Vec<&str>, Error> {
        Ok(names(text, level)?)
    }

    /// The key exchange.
    pub fn group(&self) -> &'static Group {
        self.group
    }

    /// The server's key. A KEM here means KEMTLS.
    pub fn leaf(&self) -> KeyAlgorithm {
        self.leaf
    }

    /// The key that signs the server's certificate.
    pub fn intermediate(&self) -> KeyAlgorithm {
        self.intermediate
    }

    /// The key that signs the intermediate's certificate.
    pub fn root(&self) -> KeyAlgorithm {
        self.root
    }

    /// The client's key.
    pub fn client(&self) -> KeyAlgorithm {
        self.client
    }

    /// The key that signs the client's certificate.
    pub fn client_ca(&self) -> KeyAlgorithm {
        self.client_ca
    }
}

/// The name of each part's algorithm.
fn names(text: &str, level: Level) -> Result<Vec<&str>, Usage> {
    if text.contains(':') {
        let parts = text.split(':').map(str::trim);
        return Ok(parts
            .map(|part| spell(part, level).unwrap_or(part))
            .collect());
    }
    if text.contains([',', '/', ' ']) {
        return Err(Usage::ProfileShape);
    }
    match text.split_once('-') {
        None => with_len(spell_all(text, level)?, 4),
        Some((server, client)) => Ok([
            with_len(spell_all(server, level)?, 4)?,
            with_len(spell_all(client, level)?, 2)?,
        ]
        .concat()),
    }
}

fn with_len(names: Vec<&str>, len: usize) -> Result<Vec<&str>, Usage> {
    (names.len() == len)
        .then_some(names)
        .ok_or(Usage::ProfileShape)
}

fn spell_all(mut letters: &str, level: Level) -> Result<Vec<&'static str>, Usage> {
    let mut names = Vec::new();
    while let Some(first) = letters.chars().next() {
        let spelled = [1, 2].into_iter().find_map(|len| {
            let (letter, rest) = letters.split_at_checked(len)?;
            Some((spell(letter, level)?, rest))
        });
        let known = || LETTERS.map(|(letter, _)| letter).join(", ");
        let (name, rest) = spelled.ok_or_else(|| Usage::Letter(first.into(), known()))?;
        names.push(name);
        letters = rest;
    }
    Ok(names)
}

fn spell(letter: &str, level: Level) -> Option<&'static str> {
    let mut rows = LETTERS.iter();
    let (_, names) = rows.find(|(known, _)| known.eq_ignore_ascii_case(letter))?;
    Some(names[usize::from(level.0 / 2)])
}

fn group(name: &str) -> Result<&'static Group, Usage> {
    Group::by_name(name).map_err(|unknown| match KeyAlgorithm::by_name(name) {
        Ok(algorithm) => Usage::NotExchange(algorithm),
        Err(_) => LeftOut::by_name(name).map_or(unknown.into(), Usage::LeftOut),
    })
}

fn leaf(name: &str, role: &'static str) -> Result<KeyAlgorithm, Error> {
    match KeyAlgorithm::by_name(name)? {
        algorithm if algorithm.is_stateful() => Err(Usage::StatefulLeaf(algorithm, role).into()),
        algorithm => Ok(algorithm),
    }
}

fn ca(name: &str, role: &'static str) -> Result<KeyAlgorithm, Error> {
    match KeyAlgorithm::by_name(name)? {
        algorithm if algorithm.signs() => Ok(algorithm),
        algorithm => Err(Usage::KemAsCa(algorithm, role).into()),
    }
}
