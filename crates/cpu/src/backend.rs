//! Choosing the instruction set, at run time.

use core::fmt;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::token::{AnyToken, DETECTORS, Token};

/// Every backend's name, on any architecture.
const NAMES: [&str; 5] = ["portable", "avx2", "avx512", "neon", "cortex-m4"];

/// An instruction set that this CPU and its operating system support. Only detection makes one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Backend(AnyToken);

/// Why the backend that was asked for cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BackendError {
    /// No backend has that name.
    Unknown,
    /// The named backend needs instructions that are missing here.
    Unsupported(&'static str),
}

impl fmt::Display for BackendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => write!(
                f,
                "KEMLANE_BACKEND names no backend; unset it, or use one of: {Available}"
            ),
            Self::Unsupported(name) => write!(
                f,
                "KEMLANE_BACKEND asks for {name}, which this CPU cannot run; unset it, or use one of: {Available}"
            ),
        }
    }
}

impl core::error::Error for BackendError {}

impl Backend {
    /// The backend that `KEMLANE_BACKEND` names, or the fastest if it is unset or empty.
    ///
    /// The variable is read only with the `std` feature. Once a backend is chosen, it stays.
    #[inline]
    pub fn selected() -> Result<Self, BackendError> {
        Self::select("")
    }

    /// [`Self::selected`], as the first call of a program that does little else with a backend.
    ///
    /// After 512-bit work an Ice Lake server slows its clock, which costs the rest of a TLS
    /// handshake more than AVX-512 saves. There the default becomes AVX2.
    #[doc(hidden)]
    pub fn select_for_handshakes() -> Result<Self, BackendError> {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if crate::x86::Signature::get().is_ice_lake_server() && crate::Avx2::detect().is_some() {
            return Self::select("avx2");
        }
        Self::selected()
    }

    #[inline]
    fn select(default: &'static str) -> Result<Self, BackendError> {
        // One more than its place in `DETECTORS`. Not a lock, which a forked child could inherit held.
        static SELECTED: AtomicUsize = AtomicUsize::new(0);
        let remembered = SELECTED.load(Relaxed).checked_sub(1);
        if let Some(backend) = remembered.and_then(Self::at) {
            return Ok(backend);
        }
        let backend = Self::requested(default)?;
        let place = (0..DETECTORS.len()).rfind(|&place| Self::at(place) == Some(backend));
        SELECTED.store(place.map_or(0, |place| place + 1), Relaxed);
        Ok(backend)
    }

    /// The backends that can run here, slowest first.
    pub fn available() -> impl DoubleEndedIterator<Item = Self> {
        (0..DETECTORS.len()).filter_map(Self::at)
    }

    #[inline]
    fn at(place: usize) -> Option<Self> {
        DETECTORS.get(place)?().map(Self)
    }

    /// The name that selects this backend in `KEMLANE_BACKEND`.
    pub fn name(self) -> &'static str {
        fn name<T: Token>(_: T) -> &'static str {
            T::NAME
        }
        dispatch!(self, name)
    }

    /// How many hashes it runs at once. A batch of this many operations keeps every lane busy.
    pub fn lanes(self) -> usize {
        fn lanes<T: Token>(_: T) -> usize {
            T::LANES
        }
        dispatch!(self, lanes)
    }

    #[doc(hidden)]
    #[inline]
    pub fn token(self) -> AnyToken {
        self.0
    }

    #[cold]
    fn requested(default: &str) -> Result<Self, BackendError> {
        #[cfg(feature = "std")]
        if let Some(name) = std::env::var_os("KEMLANE_BACKEND") {
            let name = name.to_str().ok_or(BackendError::Unknown)?.trim();
            return Self::named(if name.is_empty() { default } else { name });
        }
        Self::named(default)
    }

    fn named(name: &str) -> Result<Self, BackendError> {
        choose(name, Self::available())
    }
}

fn choose(
    name: &str,
    mut available: impl DoubleEndedIterator<Item = Backend>,
) -> Result<Backend, BackendError> {
    let name = name.trim();
    let is_named = |known: &str| name.is_empty() || known.eq_ignore_ascii_case(name);
    let fastest = available.rfind(|backend| is_named(backend.name()));
    fastest.ok_or_else(|| match NAMES.into_iter().find(|known| is_named(known)) {
        Some(known) => BackendError::Unsupported(known),
        None => BackendError::Unknown,
    })
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Prints the names of the available backends.
struct Available;

impl fmt::Display for Available {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (i, backend) in Backend::available().enumerate() {
            write!(f, "{}{backend}", if i == 0 { "" } else { ", " })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_available_backend_is_found_by_name() {
        for backend in Backend::available() {
            assert_eq!(Backend::named(backend.name()), Ok(backend));
        }
        assert_eq!(Backend::named(" Portable\r").unwrap().name(), "portable");
    }

    #[test]
    fn no_name_means_the_fastest() {
        assert_eq!(Backend::named("").ok(), Backend::available().next_back());
    }

    #[test]
    fn a_missing_or_unknown_backend_is_an_error_not_a_fallback() {
        let only_portable = || Backend::at(0).into_iter();
        let missing = choose("avx2", only_portable());
        assert_eq!(missing, Err(BackendError::Unsupported("avx2")));
        assert_eq!(choose("sse", only_portable()), Err(BackendError::Unknown));
    }
}
