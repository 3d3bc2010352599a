//! Valgrind's Memcheck, as a tracker of secrets.
//!
//! Memcheck follows undefined bits through every instruction, and reports a branch or an address
//! that depends on one. So a secret is marked undefined. Its value stays as it was.

use crate::tracker::Tracker;

const MAKE_MEM_UNDEFINED: usize = 0x4d43_0001;
const MAKE_MEM_DEFINED: usize = 0x4d43_0002;
const GET_VBITS: usize = 0x4d43_0008;

pub(crate) struct Memcheck;

impl Tracker for Memcheck {
    fn classify(&self, bytes: &mut [u8]) {
        request(MAKE_MEM_UNDEFINED, [address(bytes), bytes.len(), 0]);
    }

    fn declassify(&self, bytes: &mut [u8]) {
        request(MAKE_MEM_DEFINED, [address(bytes), bytes.len(), 0]);
    }

    /// Every byte must depend on a secret. Outside Memcheck, none does.
    fn is_secret(&self, bytes: &[u8]) -> bool {
        let mut undefined = vec![0; bytes.len()];
        let from = bytes.as_ptr().expose_provenance();
        let answer = request(GET_VBITS, [from, address(&mut undefined), bytes.len()]);
        answer == 1 && !undefined.contains(&0)
    }
}

fn address(bytes: &mut [u8]) -> usize {
    bytes.as_mut_ptr().expose_provenance()
}

/// Valgrind's client request. The answer is 0 if nobody listens.
#[cfg(target_arch = "x86_64")]
fn request(code: usize, [a, b, c]: [usize; 3]) -> usize {
    let (words, mut answer) = ([code, a, b, c, 0, 0], 0);
    // SAFETY: on a CPU, this turns rdi through 128 bits and so changes only flags. Valgrind reads
    // `words`, and writes only to the buffer that `is_secret` lends it.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") words.as_ptr(),
            inout("rdx") answer,
        );
    }
    answer
}

#[cfg(not(target_arch = "x86_64"))]
fn request(code: usize, arguments: [usize; 3]) -> usize {
    // Opaque, so that the operations stay in the library for the scan to read.
    std::hint::black_box((0, code, arguments)).0
}
