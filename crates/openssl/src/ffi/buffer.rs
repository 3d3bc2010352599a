//! The caller's buffers.

use std::{ptr, slice};

use crate::error::{Reason, Result};

/// # Safety
/// Unless it is null, `data` must be readable for `len` bytes during `'a`.
pub(super) unsafe fn input<'a>(data: *const u8, len: usize) -> Result<&'a [u8]> {
    match (data.is_null(), len) {
        (_, 0) => Ok(&[]),
        (true, _) => Err(Reason::Parameter.because("an input is null")),
        // SAFETY: the caller's promise.
        (false, _) => Ok(unsafe { slice::from_raw_parts(data, len) }),
    }
}

/// Copies `bytes` out, and reports their length.
///
/// # Safety
/// Unless it is null, `data` must be writable for `capacity` bytes. They may be uninitialised.
pub(super) unsafe fn output(
    bytes: &[u8],
    data: *mut u8,
    capacity: usize,
    len: Option<&mut usize>,
) -> Result<()> {
    if data.is_null() {
        return Err(Reason::Parameter.because("an output is null"));
    }
    if capacity < bytes.len() {
        return Err(Reason::BufferTooSmall.because(format_args!(
            "there is room for {capacity} bytes, and {} are needed",
            bytes.len()
        )));
    }
    // SAFETY: there is room, and `bytes` are our own.
    unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), data, bytes.len()) };
    report(bytes.len(), len);
    Ok(())
}

pub(super) fn report(value: usize, len: Option<&mut usize>) {
    if let Some(len) = len {
        *len = value;
    }
}
