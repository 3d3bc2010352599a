//! What each test program needs.

use std::convert::Infallible;

use kemlane_mldsa::Backend;
use rand_core::{TryCryptoRng, TryRng, utils};

/// `cargo xtask emulate` sets this. An emulator is slow, so it gets fewer cases.
pub(crate) fn emulated() -> bool {
    std::env::var_os("KEMLANE_TEST_EMULATED").is_some()
}

/// Every backend, or under emulation only the one that it is there for.
pub(crate) fn backends() -> impl Iterator<Item = Backend> {
    Backend::available().filter(|&backend| !emulated() || Backend::selected() == Ok(backend))
}

/// Makes a test of each function, for each parameter set.
macro_rules! for_every_set {
    ($($check:ident),* $(,)?) => {
        $(mod $check {
            #[test]
            fn ml_dsa_44() {
                super::$check::<kemlane_mldsa::MlDsa44>();
            }

            #[test]
            fn ml_dsa_65() {
                super::$check::<kemlane_mldsa::MlDsa65>();
            }

            #[test]
            fn ml_dsa_87() {
                super::$check::<kemlane_mldsa::MlDsa87>();
            }
        })*
    };
}
pub(crate) use for_every_set;

/// Gives these bytes over and over, so that a test knows what was drawn.
pub(crate) struct Replay<'a>(std::iter::Cycle<std::slice::Iter<'a, u8>>);

impl<'a> Replay<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.iter().cycle())
    }
}

impl TryCryptoRng for Replay<'_> {}

impl TryRng for Replay<'_> {
    type Error = Infallible;

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), Infallible> {
        out.fill_with(|| *self.0.next().unwrap());
        Ok(())
    }

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }
}
