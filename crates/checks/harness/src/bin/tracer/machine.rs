//! Runs a function from [translated](crate::translate) copies of its blocks, which write a trace.
//!
//! Single-stepping would give the same trace, but a trap costs thousands of instructions.

use std::arch::{asm, naked_asm};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};
use std::{io, ptr, slice};

use anyhow::{Result, ensure};

use crate::heap;
use crate::translate::{self, Block, Difference, MAX_BLOCK_WORDS, Places};

const CODE_SIZE: usize = 32 << 20;
const TRACE_WORDS: usize = 32 << 20;
const CACHE_SLOTS: usize = 1 << 20;

#[repr(align(4096))]
struct Pages<const N: usize>([u8; N]);

// The copies are here so that they reach the program's data by a 32-bit displacement.
static mut CODE: Pages<CODE_SIZE> = Pages([0; CODE_SIZE]);
/// For XSAVE, which takes 2,688 bytes with AVX-512.
static mut VECTORS: Pages<4096> = Pages([0; 4096]);
/// A block's address and its copy's, under the low bits of the first.
static CACHE: [[AtomicU64; 2]; CACHE_SLOTS] =
    [const { [const { AtomicU64::new(0) }; 2] }; CACHE_SLOTS];

static NEXT: AtomicU64 = AtomicU64::new(0);
static SPILL: AtomicU64 = AtomicU64::new(0);
static CURSOR: AtomicU64 = AtomicU64::new(0);
/// With the cursor below this, the next block may not fit.
static FULL: AtomicU64 = AtomicU64::new(0);
/// Where the traced function returns to.
static FINISH: AtomicU64 = AtomicU64::new(0);
static MACHINE: AtomicPtr<Machine> = AtomicPtr::new(ptr::null_mut());

/// Is filled from its end, like a stack.
pub(crate) struct Trace(Box<[std::mem::MaybeUninit<u64>]>, usize);

impl Trace {
    pub(crate) fn new() -> Self {
        Self(Box::new_uninit_slice(TRACE_WORDS), TRACE_WORDS)
    }

    /// The last word first.
    pub(crate) fn words(&self) -> &[u64] {
        // SAFETY: the last run wrote these.
        unsafe { self.0[self.1..].assume_init_ref() }
    }
}

/// There is one, on the program's only thread.
pub(crate) struct Machine {
    blocks: BTreeMap<u64, Block>,
    code_used: usize,
}

impl Machine {
    pub(crate) fn new() -> Result<Self> {
        let anything = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        // SAFETY: these whole pages are ours, and stay readable and writable.
        let status = unsafe { libc::mprotect((&raw mut CODE).cast(), CODE_SIZE, anything) };
        ensure!(status == 0, "mprotect: {}", io::Error::last_os_error());
        Ok(Self {
            blocks: BTreeMap::new(),
            code_used: 0,
        })
    }

    /// What `work` allocates lasts until the next run.
    // Not inlined, so that every run from one caller starts at one place in the stack.
    #[inline(never)]
    pub(crate) fn run(&mut self, mut work: &mut dyn FnMut(), trace: &mut Trace) {
        extern "C" fn start(work: &mut &mut dyn FnMut()) {
            work();
        }
        let room = trace.0.as_mut_ptr_range();
        let [bottom, top] = [room.start, room.end].map(|end| end.expose_provenance() as u64);
        CURSOR.store(top, Relaxed);
        FULL.store(bottom + 8 * MAX_BLOCK_WORDS as u64, Relaxed);
        NEXT.store(start as *const () as u64, Relaxed);
        MACHINE.store(self, Relaxed);
        heap::reset();
        heap::use_arena(true);
        // SAFETY: this is a call of `start`. The copies do what its code does, and besides write
        // only to this file's statics, to the trace, and below the stack's red zone.
        unsafe {
            asm!(
                "lea rax, [rip + 2f]",
                "mov [rip + {finish}], rax",
                "push rax",
                "jmp {dispatch}",
                "2:",
                finish = sym FINISH,
                dispatch = sym dispatch,
                in("rdi") &raw mut work,
                clobber_abi("C"),
            );
        }
        heap::use_arena(false);
        trace.1 = (CURSOR.load(Relaxed) - bottom) as usize / 8;
    }

    pub(crate) fn explain(&self, first: &Trace, other: &Trace) -> Difference {
        translate::explain(&self.blocks, first.words(), other.words())
    }

    fn copy_of(&mut self, address: u64) -> Result<u64> {
        if let Some(block) = self.blocks.get(&address) {
            return Ok(block.entry);
        }
        let place = |word: &AtomicU64| word.as_ptr().expose_provenance() as u64;
        let places = Places {
            next: place(&NEXT),
            spill: place(&SPILL),
            cursor: place(&CURSOR),
            dispatch: dispatch as *const () as u64,
        };
        // SAFETY: the program would run these bytes, and its constants follow the last of them.
        let fetch = |at| unsafe { slice::from_raw_parts(at as *const u8, 15) };
        let free = (&raw mut CODE).cast::<u8>().wrapping_add(self.code_used);
        let (block, code) = translate::block(address, fetch, free.addr() as u64, places)?;
        self.code_used += code.len();
        ensure!(self.code_used <= CODE_SIZE, "raise CODE_SIZE");
        // SAFETY: there is room, and nothing has run there.
        unsafe { free.copy_from(code.as_ptr(), code.len()) };
        Ok(self.blocks.entry(address).or_insert(block).entry)
    }
}

/// Goes on at the copy of the block at `NEXT`, with every register and flag as it was.
#[unsafe(naked)]
unsafe extern "C" fn dispatch() {
    naked_asm!(
        "lea rsp, [rsp - 128]",
        "pushfq", "push rax", "push rcx",
        "mov rax, [rip + {cursor}]",
        "cmp rax, [rip + {full}]",
        "jb 3f",
        "mov rax, [rip + {next}]",
        "mov ecx, eax",
        "and ecx, {slots} - 1",
        "shl ecx, 4",
        "lea rax, [rip + {cache}]",
        "add rcx, rax",
        "mov rax, [rip + {next}]",
        "cmp rax, [rcx]",
        "jne 3f",
        "mov rax, [rcx + 8]",
        "2:",
        "mov [rip + {next}], rax",
        "pop rcx", "pop rax", "popfq",
        "lea rsp, [rsp + 128]",
        "jmp qword ptr [rip + {next}]",

        // 0xe7 selects the x87, SSE, AVX and AVX-512 registers.
        "3:",
        ".irp register, rdx, rsi, rdi, r8, r9, r10, r11, rbp", "push \\register", ".endr",
        "mov rbp, rsp",
        "and rsp, -16",
        "mov eax, 0xe7", "xor edx, edx", "xsave64 [rip + {vectors}]",
        "call {miss}",
        "mov rcx, rax",
        "mov eax, 0xe7", "xor edx, edx", "xrstor64 [rip + {vectors}]",
        "mov rax, rcx",
        "mov rsp, rbp",
        ".irp register, rbp, r11, r10, r9, r8, rdi, rsi, rdx", "pop \\register", ".endr",
        "jmp 2b",
        cursor = sym CURSOR,
        full = sym FULL,
        next = sym NEXT,
        slots = const CACHE_SLOTS,
        cache = sym CACHE,
        vectors = sym VECTORS,
        miss = sym miss,
    )
}

/// Returns where to go on. A panic here aborts.
extern "C" fn miss() -> u64 {
    let address = NEXT.load(Relaxed);
    if address == FINISH.load(Relaxed) {
        return address;
    }
    heap::use_arena(false);
    let has_room = CURSOR.load(Relaxed) >= FULL.load(Relaxed);
    assert!(has_room, "the trace is full; split the operation");
    // SAFETY: `run` lent it, and does not use it meanwhile.
    let machine = unsafe { &mut *MACHINE.load(Relaxed) };
    let copy = machine.copy_of(address);
    let copy = copy.unwrap_or_else(|error| panic!("cannot translate {address:#x}: {error:#}"));
    let [key, value] = &CACHE[address as usize % CACHE_SLOTS];
    key.store(address, Relaxed);
    value.store(copy, Relaxed);
    heap::use_arena(true);
    copy
}
