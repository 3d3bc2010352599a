//! What each test program needs.

mod replay;

use kemlane_mldsa::Backend;
pub(crate) use replay::Replay;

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
