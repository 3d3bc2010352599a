//! The one list of each target's backends.

/// Proof that a backend's instructions can run.
pub trait Token: Copy {
    /// What selects it in `KEMLANE_BACKEND`.
    const NAME: &'static str;
    /// The 64-bit words in one of its vectors.
    const LANES: usize;

    /// `None` if this CPU or its operating system lacks a feature.
    fn detect() -> Option<Self>;
}

/// Plain Rust, for any CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Portable;

impl Token for Portable {
    const NAME: &'static str = "portable";
    const LANES: usize = 1;

    fn detect() -> Option<Self> {
        Some(Self)
    }
}

/// Thumb-2 with the DSP instructions, which are part of the compilation target.
#[cfg(cortex_m4)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CortexM4;

#[cfg(cortex_m4)]
impl Token for CortexM4 {
    const NAME: &'static str = "cortex-m4";
    const LANES: usize = 1;

    fn detect() -> Option<Self> {
        Some(Self)
    }
}

/// Takes the tokens, slowest first. `$d` is a dollar sign, which the inner macro needs.
macro_rules! backends {
    ($d:tt $($token:ident),+) => {
        /// What a [`Backend`](crate::Backend) holds.
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum AnyToken {
            $($token($token)),+
        }

        /// Each runs only when it is asked about, since CPUID is slow under a hypervisor.
        pub(crate) const DETECTORS: &[fn() -> Option<AnyToken>] =
            &[$(|| $token::detect().map(AnyToken::$token)),+];

        /// Calls `function(token, arguments...)` with the token of `backend`.
        ///
        /// It does not compile unless `function` takes every token that the target has.
        #[macro_export]
        macro_rules! dispatch {
            ($d backend:expr, $d function:expr $d(, $d argument:expr)*) => {
                match $d backend.token() {
                    $($crate::AnyToken::$token(token) => $d function(token $d(, $d argument)*),)+
                }
            };
        }
    };
}

cfg_select! {
    all(target_arch = "x86_64", target_feature = "sse2") => {
        pub use crate::x86::{Avx2, Avx512, Ifma, ShaNi};
        backends!($ Portable, Avx2, Avx512);
    }
    all(target_arch = "aarch64", target_endian = "little", target_feature = "neon") => {
        pub use crate::aarch64::Neon;
        backends!($ Portable, Neon);
    }
    // Having only one saves flash.
    cortex_m4 => { backends!($ CortexM4); }
    _ => { backends!($ Portable); }
}
