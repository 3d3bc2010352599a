//! Where keys and secrets live: on the heap if there is one.
//!
//! Moving a Rust value may copy it, and nothing wipes the place that it left. Moving a box copies
//! only a pointer. That also keeps keys of up to 14 KiB off the stack.

#[cfg(feature = "alloc")]
type Place<T> = alloc::boxed::Box<T>;
#[cfg(not(feature = "alloc"))]
type Place<T> = T;

/// A value on the heap with the `alloc` feature, and otherwise in place.
pub struct Stored<T>(Place<T>);

impl<T> Stored<T> {
    /// Not inlined, so that any temporary has left the stack before the key is computed.
    #[cfg(feature = "alloc")]
    #[inline(never)]
    pub fn new(empty: impl FnOnce() -> T) -> Self {
        Self(Place::write(Place::new_uninit(), empty()))
    }

    /// Holds what `empty` returns.
    #[cfg(not(feature = "alloc"))]
    #[inline(always)]
    pub fn new(empty: impl FnOnce() -> T) -> Self {
        Self(empty())
    }
}

impl<T: Clone> Stored<T> {
    /// A copy that is made in place, where `Clone` would go by way of the stack.
    pub fn copy_of(original: &T, empty: impl FnOnce() -> T) -> Self {
        let mut copy = Self::new(empty);
        T::clone_from(&mut copy, original);
        copy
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
