//! How much stack each operation uses, and what it leaves on the stack and in freed memory.
//! `--nocapture` prints the figures.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::convert::Infallible;
use std::hint::black_box;

use kemlane_mlkem::{Backend, DecapsulationKey, MlKem512, MlKem768, MlKem1024};
use kemlane_mlkem::{ParameterSet, Seed, batch, hazmat};
use rand_core::{TryCryptoRng, TryRng, utils};
use sha3::{Digest, Sha3_512};
use shake::{Shake256, digest::ExtendableOutput};

/// Debug assertions and overflow checks get 2 KiB more.
const BUDGET: usize = if cfg!(debug_assertions) { 22 } else { 20 } * 1024;
const PAINTED: usize = 32 * 1024;
const PAINT: u8 = 0xa5;

/// Returns the address of the painted area, which the next call from the same frame will reuse.
#[inline(never)]
fn paint() -> usize {
    black_box(&mut [PAINT; PAINTED])
        .as_ptr()
        .expose_provenance()
}

#[inline(never)]
fn call<T>(operation: &impl Fn() -> T) {
    black_box(&operation());
}

thread_local! {
    /// While there is one, it gets a copy of all that this thread frees. It never grows.
    static FREED: Cell<Option<Vec<u8>>> = const { Cell::new(None) };
}

struct Recorder;

#[global_allocator]
static ALLOCATOR: Recorder = Recorder;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Recorder {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise. Zeroed, so that every byte can be read when it is freed.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if let Ok(Some(mut freed)) = FREED.try_with(Cell::take) {
            // SAFETY: the block is still allocated.
            freed.extend((0..layout.size()).map(|i| unsafe { block.add(i).read_volatile() }));
            FREED.set(Some(freed));
        }
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

/// What an operation left behind, once its result had been dropped.
struct Remains {
    /// As much as was used.
    stack: Vec<u8>,
    freed: Vec<u8>,
}

#[inline(never)]
fn remains_of<T>(operation: impl Fn() -> T) -> Remains {
    FREED.set(Some(Vec::with_capacity(1 << 20)));
    call(&operation); // Also lets one-time initialisation happen.
    let freed = FREED.take().unwrap();

    let mut stack = vec![0; PAINTED];
    let bottom = std::ptr::with_exposed_provenance::<u8>(paint());
    call(&operation);
    for (i, byte) in stack.iter_mut().enumerate() {
        // SAFETY: `paint` touched this part of this thread's stack, so it is mapped. The read is volatile.
        *byte = unsafe { bottom.add(i).read_volatile() };
    }
    stack.drain(..stack.iter().take_while(|&&byte| byte == PAINT).count());
    Remains { stack, freed }
}

/// The 8-byte pieces of named secrets. Interleaved sponges keep no more together.
struct Pieces {
    names: HashMap<[u8; 8], &'static str>,
    /// By a piece's first two bytes. It spares most look-ups, which an emulator would feel.
    maybe: Vec<bool>,
}

impl Pieces {
    fn of(secrets: &[(&'static str, &[u8])]) -> Self {
        let (mut names, mut maybe) = (HashMap::new(), vec![false; 1 << 16]);
        for (name, secret) in secrets {
            for piece in secret.as_chunks::<8>().0 {
                names.insert(*piece, *name);
                maybe[Self::prefix(piece)] = true;
            }
        }
        Self { names, maybe }
    }

    fn prefix(piece: &[u8; 8]) -> usize {
        u16::from_ne_bytes([piece[0], piece[1]]).into()
    }

    /// The name of some secret of which `memory` holds a piece.
    fn find_in(&self, memory: &[u8]) -> Option<&'static str> {
        let mut likely = memory
            .array_windows()
            .filter(|bytes| self.maybe[Self::prefix(bytes)]);
        likely.find_map(|bytes| self.names.get(bytes).copied())
    }
}

#[test]
fn the_gauge_sees_a_known_frame_and_a_freed_block() {
    let Remains { stack, freed } = remains_of(|| black_box(&mut [1u8; 30_000])[0]);
    assert!((29_900..31_000).contains(&stack.len()), "{}", stack.len());
    let pieces = Pieces::of(&[("twos", &[2; 8]), ("ones", &[1; 8])]);
    assert_eq!(
        (pieces.find_in(&stack), pieces.find_in(&freed)),
        (Some("ones"), None)
    );
    assert_eq!(
        pieces.find_in(&remains_of(|| vec![2u8; 8]).freed),
        Some("twos")
    );
}

/// SHAKE256 of `seed` with each of `suffixes`, end to end.
fn shake(seed: &[u8], suffixes: &[&[u8]], len: usize) -> Vec<u8> {
    let mut out = vec![0; len * suffixes.len()];
    for (out, suffix) in out.chunks_mut(len).zip(suffixes) {
        Shake256::digest_xof([seed, suffix].concat(), out);
    }
    out
}

/// Gives these bytes over and over, so that the test knows what to look for.
struct Replay<'a>(&'a [u8]);

impl TryCryptoRng for Replay<'_> {}

impl TryRng for Replay<'_> {
    type Error = Infallible;

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), Infallible> {
        out.chunks_mut(self.0.len())
            .for_each(|out| out.copy_from_slice(self.0));
        Ok(())
    }

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }
}

fn check<P: ParameterSet>(backend: Backend) {
    let d_and_z: [u8; 64] = Sha3_512::digest("seed").into();
    let m: [u8; 32] = Sha3_512::digest("m")[..32].try_into().unwrap();
    let seed = Seed::from_bytes(&d_and_z);
    let (ek, dk) = hazmat::key_pair_from_seed::<P>(backend, &seed);
    let (ek, dk) = (ek.as_ref(), dk.expose_secret());
    let (c, _) = hazmat::encapsulate::<P>(backend, ek, &m).unwrap();
    let (c, key) = (
        c.as_ref(),
        hazmat::decapsulation_key_from_seed::<P>(backend, &seed),
    );
    let slots = RefCell::new(Vec::from([const { batch::KeySlot::<P>::EMPTY }; 2]));

    let (k, h) = (ek.len() / 384, &dk[dk.len() - 64..][..32]);
    let sigma = &Sha3_512::digest([&d_and_z[..32], &[k as u8]].concat())[32..];
    let key_and_coins = Sha3_512::digest([&m, h].concat());
    let nonces: Vec<&[u8]> = [0, 1, 2, 3, 4, 5, 6, 7, 8].chunks(1).collect();
    let coefficients = dk[..384 * k].chunks(3).flat_map(|c| {
        let bits = u32::from_le_bytes([c[0], c[1], c[2], 0]);
        [bits as u16 & 0xfff, (bits >> 12) as u16].map(u16::to_ne_bytes)
    });
    let secrets = Pieces::of(&[
        ("d or z", &d_and_z[..]),
        ("sigma", sigma),
        ("key noise", &shake(sigma, &nonces, 192)),
        ("encoded s", &dk[..384 * k]),
        ("s", &coefficients.flatten().collect::<Vec<_>>()),
        ("m", &m),
        ("K or r", &key_and_coins),
        (
            "encryption noise",
            &shake(&key_and_coins[32..], &nonces, 192),
        ),
        ("the rejection key", &shake(&d_and_z[32..], &[c], 32)),
    ]);
    let (seeds, messages) = (|| Replay(&d_and_z), || Replay(&m));
    macro_rules! remains {
        ($($operation:expr,)*) => { [$((stringify!($operation), remains_of(|| $operation))),*] };
    }
    // Those that name no backend run on the selected one.
    let remains = remains![
        hazmat::key_pair_from_seed::<P>(backend, &seed),
        hazmat::encapsulate::<P>(backend, ek, &m),
        hazmat::decapsulate::<P>(backend, dk, c),
        hazmat::decapsulation_key_from_seed::<P>(backend, &seed),
        hazmat::batch::key_pairs_from_seeds::<P>(backend, &[seed.clone(), seed.clone()]),
        hazmat::batch::decapsulate::<P>(backend, &[(dk, c); 2]),
        batch::decapsulate_with(&key, &[c; 2]),
        P::key_pair_from_seed(&seed),
        P::encapsulate(ek, &mut messages()),
        DecapsulationKey::<P>::generate(&mut seeds()),
        DecapsulationKey::<P>::from_expanded(dk),
        key.encapsulation_key().encapsulate(&mut messages()),
        key.decapsulate(c),
        key.to_expanded(),
        key.clone(),
        batch::generate::<P, _>(9, &mut seeds()),
        batch::key_pairs_from_seeds::<P>(std::slice::from_ref(&seed)),
        batch::encapsulate::<P, _>(&[ek], &mut messages()),
        batch::encapsulate::<P, _>(&[ek; 9], &mut messages()),
        batch::decapsulate::<P>(&[(dk, c)]),
        batch::decapsulate::<P>(&[(dk, c); 9]),
        batch::KeySlot::fill(&mut slots.borrow_mut(), &mut seeds()),
        batch::KeySlot::fill(&mut slots.borrow_mut()[..1], &mut seeds()),
        slots.borrow_mut().iter_mut().find_map(batch::KeySlot::take),
    ];
    let mut faults = Vec::new();
    for (operation, Remains { stack, freed }) in remains {
        println!("{} {backend} {:5} {operation}", P::NAME, stack.len());
        if stack.len() > BUDGET {
            faults.push(format!("{operation} takes {} bytes", stack.len()));
        }
        if let Some(name) = secrets.find_in(&freed) {
            faults.push(format!("{operation} leaves {name} in freed memory"));
        }
        // Debug assertions make the compiler spill. Only release builds promise a clean stack.
        if let Some(name) = secrets.find_in(&stack).filter(|_| !cfg!(debug_assertions)) {
            faults.push(format!("{operation} leaves {name} on the stack"));
        }
    }
    assert!(faults.is_empty(), "{} {backend}: {faults:#?}", P::NAME);
}

#[test]
fn every_operation_fits_the_budget_and_leaves_no_secret() {
    // An emulator is slow, and is there for one backend.
    let emulated = std::env::var_os("KEMLANE_TEST_EMULATED").is_some();
    for backend in Backend::available().filter(|&b| !emulated || Backend::selected() == Ok(b)) {
        check::<MlKem512>(backend);
        check::<MlKem768>(backend);
        check::<MlKem1024>(backend);
    }
}
