//! Whatever follows the secrets: Memcheck, unless a program installs its own.

use std::sync::OnceLock;

use crate::memcheck::Memcheck;

/// Is told which bytes are secret.
pub trait Tracker: Sync {
    /// Nothing may depend on these bytes but other secrets.
    fn classify(&self, bytes: &mut [u8]);
    /// These bytes are public from here on.
    fn declassify(&self, bytes: &mut [u8]);
    /// Whether the secrets reached these bytes.
    fn is_secret(&self, bytes: &[u8]) -> bool;
}

/// Set it before the first operation.
pub static TRACKER: OnceLock<&dyn Tracker> = OnceLock::new();

fn tracker() -> &'static dyn Tracker {
    *TRACKER.get_or_init(|| &Memcheck)
}

pub(crate) fn classify(bytes: &mut [u8]) {
    tracker().classify(bytes);
}

/// Also the hook that `kemlane-cpu` calls under `--cfg kemlane_taint`.
#[allow(unsafe_code)]
#[unsafe(export_name = "kemlane_declassify")]
pub(crate) fn declassify(bytes: &mut [u8]) {
    tracker().declassify(bytes);
}

pub(crate) fn is_secret(bytes: &[u8]) -> bool {
    tracker().is_secret(bytes)
}
