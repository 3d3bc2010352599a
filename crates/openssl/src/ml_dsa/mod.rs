//! ML-DSA (FIPS 204) on AWS-LC, as a stand-in for that of OpenSSL 3.5 and later.
//!
//! Keys that OpenSSL reads from files stay in its own provider, which exports each to us once.

mod aws_lc;
mod key;
mod operation;
#[cfg(test)]
mod tests;

use std::ffi::CStr;

pub(crate) use operation::{Operation, Options};

/// A parameter set.
pub(crate) struct Set {
    pub(crate) name: &'static str,
    pub(crate) tls_name: &'static CStr,
    pub(crate) code_point: u16,
    /// The last arc of its object identifier, under NIST's 2.16.840.1.101.3.4.3.
    arc: u8,
    pub(crate) security_category: u8,
    functions: aws_lc::Functions,
}

#[rustfmt::skip]
pub(crate) static SETS: [Set; 3] = [
    Set { name: "ML-DSA-44", tls_name: c"mldsa44", code_point: 0x0904, arc: 17, security_category: 2, functions: aws_lc::ML_DSA_44 },
    Set { name: "ML-DSA-65", tls_name: c"mldsa65", code_point: 0x0905, arc: 18, security_category: 3, functions: aws_lc::ML_DSA_65 },
    Set { name: "ML-DSA-87", tls_name: c"mldsa87", code_point: 0x0906, arc: 19, security_category: 5, functions: aws_lc::ML_DSA_87 },
];

impl Set {
    pub(crate) fn oid(&self) -> String {
        format!("2.16.840.1.101.3.4.3.{}", self.arc)
    }

    /// X.509's AlgorithmIdentifier, in DER.
    fn algorithm_id(&self) -> [u8; 13] {
        [
            0x30, 11, 0x06, 9, 0x60, 0x86, 0x48, 1, 101, 3, 4, 3, self.arc,
        ]
    }
}
