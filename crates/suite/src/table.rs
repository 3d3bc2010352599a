//! The table: a row per algorithm.

use kemlane_mlkem::{MlKem512, MlKem768, MlKem1024};

use crate::curve::Curve::{P256, P384, X25519};
use crate::group::Parts::{CurveAlone, CurveThenKem, KemAlone, KemThenCurve};
use crate::{Group, Kem, mlkem};

/// The object identifiers are NIST's.
impl Kem {
    /// ML-KEM in security category 1.
    pub const ML_KEM_512: Self = mlkem::row::<MlKem512>("2.16.840.1.101.3.4.4.1");
    /// ML-KEM in security category 3.
    pub const ML_KEM_768: Self = mlkem::row::<MlKem768>("2.16.840.1.101.3.4.4.2");
    /// ML-KEM in security category 5.
    pub const ML_KEM_1024: Self = mlkem::row::<MlKem1024>("2.16.840.1.101.3.4.4.3");

    /// Every KEM.
    pub fn all() -> &'static [Self] {
        &[Self::ML_KEM_512, Self::ML_KEM_768, Self::ML_KEM_1024]
    }
}

/// Code points and the order of parts follow draft-ietf-tls-ecdhe-mlkem,
/// draft-ietf-tls-mlkem and RFC 8446.
#[rustfmt::skip]
impl Group {
    /// The hybrid that browsers use. Despite its name, ML-KEM comes first on the wire.
    pub const X25519MLKEM768: Self =
        Self::new("X25519MLKEM768", 0x11EC, KemThenCurve(&Kem::ML_KEM_768, X25519));
    /// The hybrid of P-256 and ML-KEM-768.
    pub const SECP256R1MLKEM768: Self =
        Self::new("SecP256r1MLKEM768", 0x11EB, CurveThenKem(P256, &Kem::ML_KEM_768));
    /// The hybrid of P-384 and ML-KEM-1024.
    pub const SECP384R1MLKEM1024: Self =
        Self::new("SecP384r1MLKEM1024", 0x11ED, CurveThenKem(P384, &Kem::ML_KEM_1024));
    /// ML-KEM-512 alone.
    pub const MLKEM512: Self = Self::new("MLKEM512", 0x0200, KemAlone(&Kem::ML_KEM_512));
    /// ML-KEM-768 alone.
    pub const MLKEM768: Self = Self::new("MLKEM768", 0x0201, KemAlone(&Kem::ML_KEM_768));
    /// ML-KEM-1024 alone.
    pub const MLKEM1024: Self = Self::new("MLKEM1024", 0x0202, KemAlone(&Kem::ML_KEM_1024));
    /// X25519, which is not post-quantum.
    pub const X25519: Self = Self::new("X25519", 0x001D, CurveAlone(X25519));
    /// P-256, which is not post-quantum.
    pub const SECP256R1: Self = Self::new("secp256r1", 0x0017, CurveAlone(P256));
    /// P-384, which is not post-quantum.
    pub const SECP384R1: Self = Self::new("secp384r1", 0x0018, CurveAlone(P384));

    /// Every group: the hybrids, then the KEMs alone, then the curves alone.
    pub fn all() -> &'static [Self] {
        &[
            Self::X25519MLKEM768, Self::SECP256R1MLKEM768, Self::SECP384R1MLKEM1024,
            Self::MLKEM512, Self::MLKEM768, Self::MLKEM1024,
            Self::X25519, Self::SECP256R1, Self::SECP384R1,
        ]
    }
}
