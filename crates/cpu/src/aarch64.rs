//! AArch64's token.

use crate::Token;

// Neither is detected at run time outside Linux, Android and Apple's systems.
cpufeatures::new!(sha3, "sha3");
cpufeatures::new!(dot_product, "dotprod");

/// Proof that NEON can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Neon {
    sha3: bool,
    dot_product: bool,
}

impl Token for Neon {
    const NAME: &'static str = "neon";
    const LANES: usize = 2;

    /// NEON itself is part of the compilation target.
    fn detect() -> Option<Self> {
        Some(Self {
            sha3: sha3::get(),
            dot_product: dot_product::get(),
        })
    }
}

impl Neon {
    /// Whether the SHA-3 instructions can run.
    #[inline]
    pub fn has_sha3(self) -> bool {
        self.sha3
    }

    /// Whether the dot product can run.
    #[inline]
    pub fn has_dot_product(self) -> bool {
        self.dot_product
    }
}
