//! How much stack each operation uses and what it leaves there, seen by painting the stack.
//! `--nocapture` prints the figures.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::convert::Infallible;
use std::hint::black_box;

use kemlane_mlkem::{Backend, DecapsulationKey, MlKem512, MlKem768, MlKem1024};
use kemlane_mlkem::{ParameterSet, Seed, batch, hazmat};
use rand_core::{TryCryptoRng, TryRng, utils};
use sha3::{Digest, Sha3_512};

/// Debug assertions and overflow checks get 2 KiB more.
const BUDGET: usize = if cfg!(debug_assertions) { 22 } else { 20 } * 1024;
const PAINTED: usize = 64 * 1024;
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

/// The stack that `operation` and its result used, once the result has been dropped.
#[inline(never)]
fn stack_after<T>(operation: impl Fn() -> T) -> Vec<u8> {
    call(&operation); // Lets one-time initialisation happen.
    let mut copy = vec![0; PAINTED];
    let bottom = std::ptr::with_exposed_provenance::<u8>(paint());
    call(&operation);
    for (i, byte) in copy.iter_mut().enumerate() {
        // SAFETY: `paint` touched this part of this thread's stack, so it is mapped. The read is volatile.
        *byte = unsafe { bottom.add(i).read_volatile() };
    }
    copy.into_iter().skip_while(|&byte| byte == PAINT).collect()
}

/// Whether `stack` holds any 16-byte piece of `secret`.
fn holds_part_of(stack: &[u8], secret: &[u8]) -> bool {
    let is_on_stack = |piece| stack.windows(16).any(|window| window == piece);
    secret.chunks_exact(16).any(is_on_stack)
}

#[test]
fn the_gauge_sees_a_known_frame_and_its_contents() {
    let stack = stack_after(|| black_box(&mut [1u8; 30_000])[0]);
    assert!((29_900..31_000).contains(&stack.len()), "{}", stack.len());
    assert!(holds_part_of(&stack, &[1; 32]) && !holds_part_of(&stack, &[2; 32]));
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
    let secrets = [
        ("d or z", &d_and_z[..]),
        (
            "sigma",
            &Sha3_512::digest([&d_and_z[..32], &[k as u8]].concat())[32..],
        ),
        ("s", &dk[..384 * k]),
        ("m", &m),
        ("K or r", &Sha3_512::digest([&m, h].concat())),
    ];
    let (seeds, messages) = (|| Replay(&d_and_z), || Replay(&m));
    macro_rules! stacks {
        ($($operation:expr,)*) => { [$((stringify!($operation), stack_after(|| $operation))),*] };
    }
    let stacks = stacks![
        hazmat::key_pair_from_seed::<P>(backend, &seed),
        hazmat::encapsulate::<P>(backend, ek, &m),
        hazmat::decapsulate::<P>(backend, dk, c),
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
    for (operation, stack) in stacks {
        println!("{} {backend} {:5} {operation}", P::NAME, stack.len());
        if stack.len() > BUDGET {
            faults.push(format!("{operation} takes {} bytes", stack.len()));
        }
        for (name, _) in secrets.iter().filter(|(_, s)| holds_part_of(&stack, s)) {
            faults.push(format!("{operation} leaves {name}"));
        }
    }
    assert!(faults.is_empty(), "{} {backend}: {faults:#?}", P::NAME);
}

#[test]
fn every_operation_fits_the_budget_and_leaves_no_secret() {
    for backend in Backend::available() {
        check::<MlKem512>(backend);
        check::<MlKem768>(backend);
        check::<MlKem1024>(backend);
    }
}
