//! The streams that OpenSSL gives to decoders and encoders.

use std::ffi::{c_int, c_void};

use super::Dispatch;
use super::host::find;
use crate::error::{Reason, Result};

/// `OSSL_CORE_BIO`. Only OpenSSL makes one, and it is valid during the call that it came with.
#[repr(transparent)]
pub(super) struct Bio(*mut c_void);

pub(super) struct Bios {
    read: unsafe extern "C" fn(*mut c_void, *mut u8, usize, &mut usize) -> c_int,
    write: unsafe extern "C" fn(*mut c_void, *const u8, usize, &mut usize) -> c_int,
}

impl Bios {
    /// # Safety
    /// The table must be that of `OSSL_provider_init`.
    pub(super) unsafe fn new(table: *const Dispatch) -> Option<Self> {
        // SAFETY: `core_dispatch.h` gives these numbers these types.
        unsafe {
            Some(Self {
                read: find(table, 42)?,
                write: find(table, 43)?,
            })
        }
    }

    /// Whether the stream had enough to fill the buffer.
    pub(super) fn fill(&self, bio: &Bio, buffer: &mut [u8]) -> bool {
        repeat(buffer.len(), |done, count| {
            let rest = &mut buffer[done..];
            // SAFETY: the length is the buffer's.
            unsafe { (self.read)(bio.0, rest.as_mut_ptr(), rest.len(), count) }
        })
    }

    pub(super) fn write(&self, bio: &Bio, bytes: &[u8]) -> Result<()> {
        let is_written = repeat(bytes.len(), |done, count| {
            let rest = &bytes[done..];
            // SAFETY: the length is the buffer's.
            unsafe { (self.write)(bio.0, rest.as_ptr(), rest.len(), count) }
        });
        let failed = || Reason::Internal.because("the key's output took no more bytes");
        is_written.then_some(()).ok_or_else(failed)
    }
}

/// A stream may move fewer bytes than it is asked to.
fn repeat(len: usize, mut step: impl FnMut(usize, &mut usize) -> c_int) -> bool {
    let mut done = 0;
    while done < len {
        let mut count = 0;
        if step(done, &mut count) <= 0 || count == 0 {
            return false;
        }
        done += count;
    }
    true
}
