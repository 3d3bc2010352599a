//! Where keys live: on the heap if there is one.
//!
//! Keys take up to 14 KiB, and moving a Rust value may copy it. A boxed key costs no stack, and
//! leaves no unwiped copy behind.

#[cfg(feature = "alloc")]
type Place<T> = alloc::boxed::Box<T>;
#[cfg(not(feature = "alloc"))]
type Place<T> = T;

#[derive(Clone)]
pub(crate) struct Stored<T>(Place<T>);

impl<T> Stored<T> {
    /// Not inlined, so that any temporary has left the stack before the key is computed.
    #[cfg(feature = "alloc")]
    #[inline(never)]
    pub(crate) fn new(empty: impl FnOnce() -> T) -> Self {
        Self(Place::write(Place::new_uninit(), empty()))
    }

    #[cfg(not(feature = "alloc"))]
    #[inline(always)]
    pub(crate) fn new(empty: impl FnOnce() -> T) -> Self {
        Self(empty())
    }
}

impl<T> core::ops::Deref for Stored<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> core::ops::DerefMut for Stored<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
