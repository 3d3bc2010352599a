//! The groups as their specifications give them, apart from the product's own table.

use anyhow::{Context, Result};

use self::Curve::{P256, P384, P521, X448, X25519};
use self::Origin::{Composed, SingleUse, Stock};
use super::installation::Installation;
use crate::process;

#[derive(Clone, Copy)]
pub(super) struct Group {
    pub(super) name: &'static str,
    pub(super) origin: Origin,
    /// ML-KEM's: 512, 768 or 1024.
    pub(super) level: usize,
    pub(super) curve: Option<Curve>,
}

#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// OpenSSL 3.5 has it.
    Stock(u16),
    /// The peer builds it from OpenSSL's primitives, in `crates/checks/c/composed`.
    Composed(u16),
    /// The twin is a group whose keys may be reused.
    SingleUse { twin: &'static str },
}

#[derive(Clone, Copy)]
pub(super) enum Curve {
    P256,
    P384,
    P521,
    X25519,
    X448,
}

impl Curve {
    pub(super) fn share_len(self) -> usize {
        match self {
            P256 => 65,
            P384 => 97,
            P521 => 133,
            X25519 => 32,
            X448 => 56,
        }
    }

    /// A NIST curve's point goes before ML-KEM's part, and the others after it.
    pub(super) fn is_nist(self) -> bool {
        matches!(self, P256 | P384 | P521)
    }
}

const fn group(name: &'static str, origin: Origin, level: usize, curve: Option<Curve>) -> Group {
    Group {
        name,
        origin,
        level,
        curve,
    }
}

#[rustfmt::skip]
pub(super) const GROUPS: [Group; 20] = [
    group("X25519MLKEM768", Stock(0x11EC), 768, Some(X25519)),
    group("SecP256r1MLKEM768", Stock(0x11EB), 768, Some(P256)),
    group("SecP384r1MLKEM1024", Stock(0x11ED), 1024, Some(P384)),
    group("MLKEM512", Stock(0x0200), 512, None),
    group("MLKEM768", Stock(0x0201), 768, None),
    group("MLKEM1024", Stock(0x0202), 1024, None),
    group("SecP256r1MLKEM512", Composed(0x11E9), 512, Some(P256)),
    group("MLKEM512X25519", Composed(0x11EA), 512, Some(X25519)),
    group("p256_mlkem512", Composed(0x2F4B), 512, Some(P256)),
    group("x25519_mlkem512", Composed(0x2FB6), 512, Some(X25519)),
    group("p384_mlkem768", Composed(0x2F4C), 768, Some(P384)),
    group("x448_mlkem768", Composed(0x2FB7), 768, Some(X448)),
    group("p521_mlkem1024", Composed(0x2F4D), 1024, Some(P521)),
    group("MLKEM512TRH", SingleUse { twin: "MLKEM512" }, 512, None),
    group("MLKEM768TRH", SingleUse { twin: "MLKEM768" }, 768, None),
    group("MLKEM1024TRH", SingleUse { twin: "MLKEM1024" }, 1024, None),
    group("X25519MLKEM512TRH", SingleUse { twin: "x25519_mlkem512" }, 512, Some(X25519)),
    group("X25519MLKEM768TRH", SingleUse { twin: "X25519MLKEM768" }, 768, Some(X25519)),
    group("SecP256r1MLKEM512TRH", SingleUse { twin: "p256_mlkem512" }, 512, Some(P256)),
    group("SecP256r1MLKEM768TRH", SingleUse { twin: "SecP256r1MLKEM768" }, 768, Some(P256)),
];

/// oqs-provider's names and code points. No peer here has HQC, so our two providers meet each other.
pub(super) const HQC_GROUPS: [(&str, u16); 8] = [
    ("hqc1", 0xFE33),
    ("p256_hqc1", 0xFE34),
    ("x25519_hqc1", 0xFE35),
    ("hqc3", 0xFE36),
    ("p384_hqc3", 0xFE37),
    ("x448_hqc3", 0xFE38),
    ("hqc5", 0xFE39),
    ("p521_hqc5", 0xFE3A),
];

/// ML-KEM's groups, and then HQC's.
pub(super) fn names() -> Vec<&'static str> {
    [
        &GROUPS.map(|group| group.name)[..],
        &HQC_GROUPS.map(|(name, _)| name),
    ]
    .concat()
}

pub(super) fn reusable_keys(openssl: &Installation) -> Result<String> {
    let run = |check, name| process::run(openssl.checks().args([check, name])).context(name);
    let mut against_stock = Vec::new();
    for Group { name, origin, .. } in GROUPS {
        if let Stock(_) | Composed(_) = origin {
            run("reusable-key", name)?;
        }
        if matches!(origin, Stock(_)) && openssl.has_ml_kem() {
            against_stock.push(name);
        }
    }
    if against_stock.is_empty() {
        return Ok("copied and reused".into());
    }
    // OpenSSL's own, which then takes its ML-KEM from us.
    against_stock.push("X448MLKEM1024");
    for name in &against_stock {
        run("key-against-stock", name)?;
    }
    let count = against_stock.len();
    Ok(format!(
        "copied and reused; {count} kinds taken to stock and back"
    ))
}

pub(super) fn single_use_keys(openssl: &Installation) -> Result<String> {
    let mut count = 0;
    for Group { name, origin, .. } in GROUPS {
        if let SingleUse { twin } = origin {
            process::run(openssl.checks().args(["single-use-key", name, twin])).context(name)?;
            count += 1;
        }
    }
    Ok(format!("{count} groups"))
}
