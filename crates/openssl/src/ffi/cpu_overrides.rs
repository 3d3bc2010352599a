//! Keeps OpenSSL's CPU overrides from aborting the process.
//!
//! AWS-LC reads `OPENSSL_ia32cap` and `OPENSSL_armcap` too, as the module loads, and aborts if they
//! claim a feature that it did not detect. The value that `openssl speed` prints is enough. So the
//! linker sends this module's calls of `getenv` here, where only a mask (`~bits`) gets through.

use std::arch::global_asm;
use std::ffi::{CStr, c_char};
use std::ptr::null;

// A symbol defined in Rust would be exported.
#[cfg(target_arch = "x86_64")]
global_asm!(".globl __wrap_getenv", "__wrap_getenv: jmp {}", sym getenv);
#[cfg(target_arch = "aarch64")]
global_asm!(".globl __wrap_getenv", ".balign 4", "__wrap_getenv: b {}", sym getenv);

unsafe extern "C" {
    fn __real_getenv(name: *const c_char) -> *const c_char;
}

unsafe extern "C" fn getenv(name: *const c_char) -> *const c_char {
    // SAFETY: `getenv` takes a string, and returns a string or null.
    unsafe {
        let value = __real_getenv(name);
        match !value.is_null() && is_hidden(CStr::from_ptr(name), CStr::from_ptr(value)) {
            true => null(),
            false => value,
        }
    }
}

fn is_hidden(name: &CStr, value: &CStr) -> bool {
    let mut words = value.to_bytes().split(|&byte| byte == b':');
    [c"OPENSSL_ia32cap", c"OPENSSL_armcap"].contains(&name)
        && !words.all(|word| word.is_empty() || word.starts_with(b"~"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_masks_reach_aws_lc() {
        assert!(is_hidden(c"OPENSSL_ia32cap", c"0xfffa32034f8bffff:~0x20"));
        assert!(is_hidden(c"OPENSSL_armcap", c"0x3d"));
        assert!(!is_hidden(c"OPENSSL_ia32cap", c":~0x20"));
        assert!(!is_hidden(c"KEMLANE_BACKEND", c"avx2"));
    }
}
