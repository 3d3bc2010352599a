//! The rows that features add, so that a build without one can say what it lacks.

use std::fmt;

use crate::name::is_same_name;

/// An algorithm that this build does not have.
#[derive(Clone, Copy, Debug)]
pub struct LeftOut {
    /// The row's name.
    pub name: &'static str,
    /// Those that it needs, with commas between.
    pub features: &'static str,
    /// Its object identifier, if it may go into a certificate.
    pub oid: Option<&'static str>,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, features, .. } = self;
        write!(
            f,
            "{name} is not in this build; build with `--features {features}`"
        )
    }
}

impl std::error::Error for LeftOut {}

macro_rules! rows {
    ($($first:literal $(+ $second:literal)?: $name:literal, $oid:expr;)+) => {
        &[$((
            cfg!(all(feature = $first $(, feature = $second)?)),
            LeftOut { name: $name, features: concat!($first $(, ",", $second)?), oid: $oid },
        )),+]
    };
}

/// Each with whether this build has it.
static OPTIONAL: &[(bool, LeftOut)] = rows! {
    "falcon": "Falcon-512", Some("1.3.9999.3.11");
    "falcon": "Falcon-1024", Some("1.3.9999.3.14");
    "xmss": "XMSS", Some("1.3.6.1.5.5.7.6.34");
    "xmss": "XMSSMT", Some("1.3.6.1.5.5.7.6.35");
    "x448": "x448_mlkem768", None;
    "hqc": "hqc1", None;
    "hqc": "hqc3", None;
    "hqc": "hqc5", None;
    "hqc": "p256_hqc1", None;
    "hqc": "x25519_hqc1", None;
    "hqc": "p384_hqc3", None;
    "hqc" + "x448": "x448_hqc3", None;
    "hqc": "p521_hqc5", None;
    "legacy-kems": "ntruhps2048509", Some("1.3.9999.75.1");
    "legacy-kems": "ntruhps2048677", Some("1.3.9999.75.2");
    "legacy-kems": "ntruhps4096821", Some("1.3.9999.75.3");
    "legacy-kems": "LightSaber", None;
    "legacy-kems": "Saber", None;
    "legacy-kems": "FireSaber", None;
};

impl LeftOut {
    /// Finds one as the tables' `by_name` would.
    pub fn by_name(name: &str) -> Option<Self> {
        Self::all().find(|row| is_same_name(row.name, name))
    }

    /// Finds one by its object identifier, in dotted form.
    pub fn by_oid(oid: &str) -> Option<Self> {
        Self::all().find(|row| row.oid == Some(oid))
    }

    fn all() -> impl Iterator<Item = Self> {
        OPTIONAL.iter().filter(|row| !row.0).map(|row| row.1)
    }
}

#[cfg(test)]
mod tests {
    use der::Decode;
    use der::asn1::ObjectIdentifier;
    use rustls_pki_types::SignatureVerificationAlgorithm;

    use super::*;
    use crate::{Group, Kem, Signature};

    #[test]
    fn the_list_agrees_with_the_tables() {
        for (is_built, LeftOut { name, oid, .. }) in OPTIONAL {
            let signature = Signature::by_name(name).map(|row| row.public_key_alg_id());
            let signature = signature.map(|id| <ObjectIdentifier>::from_der(&id).unwrap());
            let found = (signature.map(|oid| Some(oid.to_string())))
                .or_else(|_| Kem::by_name(name).map(|kem| Some(kem.oid().into())))
                .or_else(|_| Group::by_name(name).map(|_| None));
            assert_eq!(found.ok(), is_built.then(|| oid.map(Into::into)), "{name}");
        }
    }
}
