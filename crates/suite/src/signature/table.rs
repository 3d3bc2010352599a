//! The table's rows for signatures.

use std::marker::PhantomData;

use aws_lc_rs::rsa::KeySize::{Rsa2048, Rsa3072, Rsa4096};
use aws_lc_rs::signature as aws;
use kemlane_xmss::Family;
use rustls_pki_types::{AlgorithmIdentifier, alg_id};

use super::Standing::{Classical, Experimental, PostQuantum};
use super::classical::{Ecdsa, Ed25519, Rsa};
use super::falcon::Falcon;
use super::ml_dsa::MlDsa;
use super::slh_dsa::SlhDsa;
use super::{Adapter, Signature, Standing};

/// The key's identifier and the signature's.
type Ids = [AlgorithmIdentifier; 2];

/// One object identifier for both, with no parameters.
macro_rules! oid {
    ($($byte:expr),+) => {
        [AlgorithmIdentifier::from_slice(const { &[6, [$($byte),+].len() as u8, $($byte),+] }); 2]
    };
}

/// NIST's 2.16.840.1.101.3.4.3.
macro_rules! nist {
    ($arc:literal) => {
        oid!(0x60, 0x86, 0x48, 1, 101, 3, 4, 3, $arc)
    };
}

/// oqs-provider's 1.3.9999.3.
macro_rules! oqs {
    ($arc:literal) => {
        oid!(0x2B, 0xCE, 0x0F, 3, $arc)
    };
}

/// PKIX's 1.3.6.1.5.5.7.6.
macro_rules! pkix {
    ($arc:literal) => {
        oid!(0x2B, 6, 1, 5, 5, 7, 6, $arc)
    };
}

macro_rules! slh {
    ($set:ident, $n:literal) => {
        &SlhDsa::<slh_dsa::$set> {
            n: $n,
            set: PhantomData,
        }
    };
}

const RSA: Ids = [alg_id::RSA_ENCRYPTION, alg_id::RSA_PKCS1_SHA256];
const P256: Ids = [alg_id::ECDSA_P256, alg_id::ECDSA_SHA256];
const P384: Ids = [alg_id::ECDSA_P384, alg_id::ECDSA_SHA384];
const P521: Ids = [alg_id::ECDSA_P521, alg_id::ECDSA_SHA512];

/// Columns: standing, name, identifiers, TLS code point, most bytes in a signature, adapter.
#[rustfmt::skip]
static ROWS: &[Signature] = &[
    row(PostQuantum, "ML-DSA-44", nist!(17), Some(0x0904), 2420, &MlDsa(&aws::ML_DSA_44_SIGNING)),
    row(PostQuantum, "ML-DSA-65", nist!(18), Some(0x0905), 3309, &MlDsa(&aws::ML_DSA_65_SIGNING)),
    row(PostQuantum, "ML-DSA-87", nist!(19), Some(0x0906), 4627, &MlDsa(&aws::ML_DSA_87_SIGNING)),

    row(PostQuantum, "SLH-DSA-SHA2-128s", nist!(20), Some(0x0911), 7856, slh!(Sha2_128s, 16)),
    row(PostQuantum, "SLH-DSA-SHA2-128f", nist!(21), Some(0x0912), 17088, slh!(Sha2_128f, 16)),
    row(PostQuantum, "SLH-DSA-SHA2-192s", nist!(22), Some(0x0913), 16224, slh!(Sha2_192s, 24)),
    row(PostQuantum, "SLH-DSA-SHA2-192f", nist!(23), Some(0x0914), 35664, slh!(Sha2_192f, 24)),
    row(PostQuantum, "SLH-DSA-SHA2-256s", nist!(24), Some(0x0915), 29792, slh!(Sha2_256s, 32)),
    row(PostQuantum, "SLH-DSA-SHA2-256f", nist!(25), Some(0x0916), 49856, slh!(Sha2_256f, 32)),
    row(PostQuantum, "SLH-DSA-SHAKE-128s", nist!(26), Some(0x0917), 7856, slh!(Shake128s, 16)),
    row(PostQuantum, "SLH-DSA-SHAKE-128f", nist!(27), Some(0x0918), 17088, slh!(Shake128f, 16)),
    row(PostQuantum, "SLH-DSA-SHAKE-192s", nist!(28), Some(0x0919), 16224, slh!(Shake192s, 24)),
    row(PostQuantum, "SLH-DSA-SHAKE-192f", nist!(29), Some(0x091A), 35664, slh!(Shake192f, 24)),
    row(PostQuantum, "SLH-DSA-SHAKE-256s", nist!(30), Some(0x091B), 29792, slh!(Shake256s, 32)),
    row(PostQuantum, "SLH-DSA-SHAKE-256f", nist!(31), Some(0x091C), 49856, slh!(Shake256f, 32)),

    row(Experimental, "Falcon-512", oqs!(11), Some(0xFED7), 666, &Falcon { log_n: 9 }),
    row(Experimental, "Falcon-1024", oqs!(14), Some(0xFEDA), 1280, &Falcon { log_n: 10 }),

    // Their standard sets share these identifiers with Kemlane's own.
    row(Experimental, "XMSS", pkix!(34), None, 9732, &Family::Xmss),
    row(Experimental, "XMSSMT", pkix!(35), None, 104_520, &Family::XmssMt),

    // In a handshake an RSA key signs with PSS, which the TLS library supplies.
    row(Classical, "RSA-2048", RSA, Some(0x0804), 256, &Rsa(Rsa2048)),
    row(Classical, "RSA-3072", RSA, Some(0x0804), 384, &Rsa(Rsa3072)),
    row(Classical, "RSA-4096", RSA, Some(0x0804), 512, &Rsa(Rsa4096)),
    row(Classical, "ECDSA-P256", P256, Some(0x0403), 72, &Ecdsa(&aws::ECDSA_P256_SHA256_ASN1_SIGNING)),
    row(Classical, "ECDSA-P384", P384, Some(0x0503), 104, &Ecdsa(&aws::ECDSA_P384_SHA384_ASN1_SIGNING)),
    row(Classical, "ECDSA-P521", P521, Some(0x0603), 139, &Ecdsa(&aws::ECDSA_P521_SHA512_ASN1_SIGNING)),
    row(Classical, "Ed25519", [alg_id::ED25519; 2], Some(0x0807), 64, &Ed25519),
];

const fn row(
    standing: Standing,
    name: &'static str,
    [key_id, signature_id]: Ids,
    code_point: Option<u16>,
    max_len: usize,
    adapter: &'static dyn Adapter,
) -> Signature {
    Signature {
        name,
        key_id,
        signature_id,
        code_point,
        max_len,
        standing,
        adapter,
    }
}

impl Signature {
    /// Every signature algorithm, the post-quantum ones first.
    pub fn all() -> &'static [Self] {
        ROWS
    }
}
