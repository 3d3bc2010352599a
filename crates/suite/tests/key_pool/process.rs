//! Child processes, and what they are allowed to do.

use std::ffi::CStr;
use std::io::{self, PipeReader, Read, Write};
use std::panic::{self, AssertUnwindSafe};

/// A child that takes longer has hung.
const LIMIT_SECONDS: u32 = 300;

#[derive(Clone, Copy)]
pub(crate) enum Birth {
    Fork,
    /// The bare system call, which runs none of the C library's fork handlers.
    RawClone,
}

pub(crate) struct Child {
    pid: libc::pid_t,
    output: PipeReader,
}

impl Child {
    pub(crate) fn start(birth: Birth, work: impl FnOnce() -> Vec<u8>) -> Self {
        let (output, mut writer) = io::pipe().unwrap();
        // SAFETY: the child gets a copy of this memory, and leaves by `_exit` below. A raw clone is
        // made only while no other thread can hold a lock of the C library's.
        let pid = unsafe {
            match birth {
                Birth::Fork => libc::fork(),
                Birth::RawClone => {
                    let flags = libc::c_long::from(libc::SIGCHLD);
                    libc::syscall(libc::SYS_clone, flags, 0usize, 0usize, 0usize, 0usize) as _
                }
            }
        };
        assert!(pid >= 0, "{}", io::Error::last_os_error());
        if pid > 0 {
            return Self { pid, output };
        }
        // SAFETY: it has no preconditions.
        unsafe { libc::alarm(LIMIT_SECONDS) };
        let (status, bytes) = match panic::catch_unwind(AssertUnwindSafe(work)) {
            Ok(bytes) => (0, bytes),
            Err(panic) => match panic.downcast::<String>() {
                Ok(message) => (1, message.into_bytes()),
                Err(panic) => (1, format!("{:?}", panic.downcast::<&str>()).into()),
            },
        };
        let status = writer.write_all(&bytes).map_or(2, |()| status);
        // SAFETY: it has no preconditions.
        unsafe { libc::_exit(status) }
    }

    /// What its work returned.
    pub(crate) fn finish(mut self) -> Vec<u8> {
        let (mut bytes, mut status) = (Vec::new(), 0);
        self.output.read_to_end(&mut bytes).unwrap();
        // SAFETY: `status` is writable.
        assert_eq!(unsafe { libc::waitpid(self.pid, &mut status, 0) }, self.pid);
        let message = String::from_utf8_lossy(&bytes);
        assert!(status == 0, "wait status {status}: {message}");
        bytes
    }
}

/// Runs `test` in a process of one thread that asks for the pool, and has not used it.
pub(crate) fn isolated_on_any_cpu(test: impl FnOnce()) {
    let child = Child::start(Birth::Fork, || {
        set_variable(c"KEMLANE_BACKEND", c"");
        set_variable(c"KEMLANE_KEY_POOL", c"on");
        test();
        Vec::new()
    });
    child.finish();
}

/// The same on one CPU, so that the counts are those of one shard.
pub(crate) fn isolated(test: impl FnOnce()) {
    isolated_on_any_cpu(|| {
        // SAFETY: zero is the empty set, and the size passed is the set's.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu().try_into().unwrap(), &mut set);
            assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &set), 0);
        }
        test();
    });
}

/// Not `env::set_var`, whose lock another test's thread may have held at the fork.
pub(crate) fn set_variable(name: &CStr, value: &CStr) {
    // SAFETY: both are C strings, and callers have one thread.
    unsafe { assert_eq!(libc::setenv(name.as_ptr(), value.as_ptr(), 1), 0) };
}

/// From now on `madvise` with this advice does nothing, and gives `errno`. Zero means success.
pub(crate) fn intercept_advice(advice: i32, errno: i32) {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, seccomp_data};

    let step = |code: u32, k: u32, skip_if_unequal| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf: skip_if_unequal,
        k,
    };
    let low_half = if cfg!(target_endian = "big") { 4 } else { 0 };
    let third_argument = std::mem::offset_of!(seccomp_data, args) as u32 + 16 + low_half;
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, libc::SYS_madvise as u32, 3),
        step(BPF_LD | BPF_W | BPF_ABS, third_argument, 0),
        step(BPF_JMP | BPF_JEQ, advice as u32, 1),
        step(BPF_RET, libc::SECCOMP_RET_ERRNO | errno as u32, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog {
        len: steps.len() as u16,
        filter: steps.as_mut_ptr(),
    };
    let (no, yes, mode) = (0usize, 1usize, libc::SECCOMP_MODE_FILTER as usize);
    // SAFETY: the program outlives the call, which copies it.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, yes, no, no, no), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, mode, &program), 0);
    }
}
