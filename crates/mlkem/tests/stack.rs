//! Peak stack per operation, measured by painting the stack. `--nocapture` prints the figures.
#![allow(unsafe_code)]

use std::hint::black_box;

use getrandom::SysRng;
use kemlane_mlkem::{Backend, DecapsulationKey, MlKem512, MlKem768, MlKem1024};
use kemlane_mlkem::{ParameterSet, Seed, hazmat};

/// Debug assertions and overflow checks get 2 KiB more.
const BUDGET: usize = if cfg!(debug_assertions) { 22 } else { 20 } * 1024;
const PAINTED: usize = 256 * 1024;
const PAINT: u8 = 0xa5;

/// Returns the address of the painted area, which the next call from the same frame will reuse.
#[inline(never)]
fn paint() -> usize {
    black_box(&mut [PAINT; PAINTED])
        .as_ptr()
        .expose_provenance()
}

/// Includes the operation's result.
#[inline(never)]
fn peak<T>(operation: impl Fn() -> T) -> usize {
    #[inline(never)]
    fn call<T>(operation: &impl Fn() -> T) {
        black_box(&operation());
    }
    call(&operation); // Lets one-time initialisation happen.
    let bottom = std::ptr::with_exposed_provenance::<u8>(paint());
    call(&operation);
    // SAFETY: `paint` touched this part of this thread's stack, so it is mapped. The reads are volatile.
    let untouched = (0..PAINTED).take_while(|&i| unsafe { bottom.add(i).read_volatile() } == PAINT);
    PAINTED - untouched.count()
}

#[test]
fn the_gauge_sees_a_known_frame() {
    let measured = peak(|| black_box(&mut [1u8; 30_000])[0]);
    assert!((29_900..31_000).contains(&measured), "{measured}");
}

fn check<P: ParameterSet>(backend: Backend) {
    let (seed, m) = (Seed::from_bytes(&[1; 64]), [2; 32]);
    let (ek, dk) = hazmat::key_pair_from_seed::<P>(backend, &seed);
    let (ek, dk) = (ek.as_ref(), dk.expose_secret());
    let (c, _) = hazmat::encapsulate::<P>(backend, ek, &m).unwrap();
    let key = hazmat::decapsulation_key_from_seed::<P>(backend, &seed);
    let peaks = [
        (
            "keygen",
            peak(|| hazmat::key_pair_from_seed::<P>(backend, &seed)),
        ),
        ("encaps", peak(|| hazmat::encapsulate::<P>(backend, ek, &m))),
        (
            "decaps",
            peak(|| hazmat::decapsulate::<P>(backend, dk, c.as_ref())),
        ),
        ("public keygen", peak(|| P::key_pair_from_seed(&seed))),
        ("public encaps", peak(|| P::encapsulate(ek, &mut SysRng))),
        (
            "parsed keygen",
            peak(|| DecapsulationKey::<P>::generate(&mut SysRng)),
        ),
        (
            "parsed encaps",
            peak(|| key.encapsulation_key().encapsulate(&mut SysRng)),
        ),
        ("parsed decaps", peak(|| key.decapsulate(c.as_ref()))),
        (
            "from_seed",
            peak(|| DecapsulationKey::<P>::from_seed(&seed)),
        ),
        (
            "from_expanded",
            peak(|| DecapsulationKey::<P>::from_expanded(dk)),
        ),
    ];
    println!("{} {backend}: {peaks:?}", P::NAME);
    assert!(peaks.iter().all(|&(_, peak)| peak <= BUDGET), "{peaks:?}");
}

#[test]
fn every_operation_fits_the_budget() {
    for backend in Backend::available() {
        check::<MlKem512>(backend);
        check::<MlKem768>(backend);
        check::<MlKem1024>(backend);
    }
}
