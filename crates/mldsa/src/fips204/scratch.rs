//! Working memory: on the heap if there is one, and otherwise on the stack.
//!
//! So `wiping_stack` belongs inside `work`. From outside it would not reach past the room.

#[cfg(feature = "alloc")]
use alloc::{vec, vec::Vec};

use kemlane_cpu::{Zero, wipe};

/// Secrets on the heap, which are wiped when dropped.
#[cfg(feature = "alloc")]
#[derive(Clone)]
pub(crate) struct Wiped<T: Zero>(pub(crate) Vec<T>);

#[cfg(feature = "alloc")]
impl<T: Zero> Wiped<T> {
    pub(crate) fn zero(len: usize) -> Self {
        Self(vec![T::ZERO; len])
    }
}

#[cfg(feature = "alloc")]
impl<T: Zero> Drop for Wiped<T> {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(wipe);
    }
}

/// Lends `work` room for `len` values.
#[cfg(feature = "alloc")]
#[inline(always)]
pub(super) fn public<T: Zero, R>(len: usize, work: impl FnOnce(&mut [T]) -> R) -> R {
    work(&mut vec![T::ZERO; len])
}

/// Lends `work` room for `len` values, in the least of a few frames that holds them.
#[cfg(not(feature = "alloc"))]
pub(super) fn public<T: Zero, R>(len: usize, mut work: impl FnMut(&mut [T]) -> R) -> R {
    #[inline(never)]
    fn frame<T: Zero, R, const N: usize>(len: usize, work: &mut dyn FnMut(&mut [T]) -> R) -> R {
        work(&mut [T::ZERO; N][..len])
    }
    let frame = match len {
        ..=4 => frame::<T, R, 4>,
        5..=8 => frame::<T, R, 8>,
        9..=13 => frame::<T, R, 13>,
        14..=17 => frame::<T, R, 17>,
        18..=23 => frame::<T, R, 23>,
        _ => frame::<T, R, 40>,
    };
    frame(len, &mut work)
}

/// [`public`] for room that is wiped afterwards.
#[inline(always)]
pub(super) fn secret<T: Zero, R>(len: usize, mut work: impl FnMut(&mut [T]) -> R) -> R {
    public(len, |room: &mut [T]| {
        let result = work(room);
        room.iter_mut().for_each(wipe);
        result
    })
}

/// Cuts `len` values off the front of `room`.
#[inline(always)]
pub(super) fn take<'a, T>(room: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    (room.split_off_mut(..len)).expect("the room was counted")
}
