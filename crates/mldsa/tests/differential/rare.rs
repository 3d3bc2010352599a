//! Inputs that take the paths which random ones miss, and the search that found them.

use std::borrow::Borrow;

use crate::model::ring::{Poly, Q, norm};
use crate::model::{Attempt, Fault, Key, Set, bounded_poly};

/// The seed of the key that signs [`MESSAGES`].
pub(crate) const SIGNER: [u8; 32] = [7; 32];

/// A property, and for each parameter set the first number that has it.
pub(crate) struct Rare<T: ?Sized> {
    pub(crate) name: &'static str,
    pub(crate) holds: fn(&T) -> bool,
    numbers: [u32; 3],
}

impl<T: ?Sized> Rare<T> {
    const fn new(name: &'static str, numbers: [u32; 3], holds: fn(&T) -> bool) -> Self {
        Self {
            name,
            holds,
            numbers,
        }
    }

    pub(crate) fn number(&self, set: Set) -> u32 {
        self.numbers[(set.k - 4) / 2]
    }
}

pub(crate) fn seed(number: u32) -> [u8; 32] {
    let mut seed = [0; 32];
    seed[..4].copy_from_slice(&number.to_le_bytes());
    seed
}

/// The attempts at a deterministic signature of the message that is `number` in four bytes.
pub(crate) fn attempts(key: &Key, number: u32) -> Vec<Attempt> {
    key.attempts(&key.mu(&number.to_le_bytes()), &[0; 32])
}

/// Whether `extreme` sets the norm, with no coefficient as large in the other sign.
pub(crate) fn peaks_at(v: &[Poly], extreme: i64) -> bool {
    let has = |c| v.as_flattened().contains(&c);
    norm(v) == extreme.abs() && has(extreme) && !has(-extreme)
}

fn rejected(attempts: &[Attempt], alone: Fault, property: fn(&Attempt) -> bool) -> bool {
    attempts
        .iter()
        .any(|a| property(a) && a.faults() == [alone])
}

fn accepted(attempts: &[Attempt], property: impl Fn(&Attempt) -> bool) -> bool {
    property(attempts.last().unwrap())
}

/// Whether the verifier decomposes a coefficient for which `is_it(γ₂, coefficient)`, under `hint`.
fn hinted(attempts: &[Attempt], hint: i64, is_it: impl Fn(i64, i64) -> bool) -> bool {
    accepted(attempts, |a| {
        let mut pairs = a.w_approx.as_flattened().iter().zip(a.hints.as_flattened());
        pairs.any(|(&w, &h)| h == hint && is_it(a.set.gamma2, w))
    })
}

#[rustfmt::skip]
pub(crate) const MESSAGES: &[Rare<[Attempt]>] = &[
    Rare::new("20 attempts", [179, 27, 48], |all| all.len() == 20),
    Rare::new("over 32 attempts", [4376, 287, 22896], |all| all.len() > 32),
    Rare::new("z at its upper bound", [334, 78, 456],
        |all| rejected(all, Fault::Z, |a| peaks_at(&a.z, a.set.z_bound()))),
    Rare::new("z at its lower bound", [3, 342, 462],
        |all| rejected(all, Fault::Z, |a| peaks_at(&a.z, -a.set.z_bound()))),
    Rare::new("z just inside its upper bound", [196, 47, 312],
        |all| accepted(all, |a| peaks_at(&a.z, a.set.z_bound() - 1))),
    Rare::new("z just inside its lower bound", [368, 314, 260],
        |all| accepted(all, |a| peaks_at(&a.z, 1 - a.set.z_bound()))),
    Rare::new("r0 at its upper bound", [899, 1036, 260],
        |all| rejected(all, Fault::R0, |a| peaks_at(&a.r0, a.set.r0_bound()))),
    Rare::new("r0 at its lower bound", [5, 89, 61],
        |all| rejected(all, Fault::R0, |a| peaks_at(&a.r0, -a.set.r0_bound()))),
    Rare::new("r0 just inside its upper bound", [250, 666, 104],
        |all| accepted(all, |a| peaks_at(&a.r0, a.set.r0_bound() - 1))),
    Rare::new("r0 just inside its lower bound", [64, 333, 75],
        |all| accepted(all, |a| peaks_at(&a.r0, 1 - a.set.r0_bound()))),
    Rare::new("one hint too many", [403, 3440, 879],
        |all| rejected(all, Fault::Hints, |a| a.hint_count() == a.set.omega + 1)),
    Rare::new("as many hints as fit", [326, 130, 186],
        |all| accepted(all, |a| a.hint_count() == a.set.omega)),
    Rare::new("low bits of gamma2, unhinted", [447, 291, 311],
        |all| hinted(all, 0, |gamma2, w| w % (2 * gamma2) == gamma2)),
    Rare::new("low bits of gamma2, hinted", [435, 1307, 812],
        |all| hinted(all, 1, |gamma2, w| w % (2 * gamma2) == gamma2)),
    // Decompose gives high bits of zero from q − γ₂ up.
    Rare::new("the first value that wraps, unhinted", [1295, 5851, 15575],
        |all| hinted(all, 0, |gamma2, w| w == Q - gamma2)),
    Rare::new("the first value that wraps, hinted", [9526, 11920, 2137],
        |all| hinted(all, 1, |gamma2, w| w == Q - gamma2)),
    Rare::new("the last value that does not wrap, unhinted", [17498, 4104, 9858],
        |all| hinted(all, 0, |gamma2, w| w == Q - gamma2 - 1)),
    Rare::new("the last value that does not wrap, hinted", [2977, 3025, 9265],
        |all| hinted(all, 1, |gamma2, w| w == Q - gamma2 - 1)),
    Rare::new("q - 1 in w", [15172, 7339, 3023],
        |all| accepted(all, |a| a.w.as_flattened().contains(&(Q - 1)))),
    Rare::new("zero in w", [6957, 459, 5742],
        |all| accepted(all, |a| a.w.as_flattened().contains(&0))),
];

fn some_entry(key: &Key, property: fn(&[i64]) -> bool) -> bool {
    key.matrix_candidates
        .iter()
        .any(|candidates| property(candidates))
}

/// Whether some coefficient of As₁ + s₂, with As₁ reduced, has `property` before it is reduced.
fn some_sum(key: &Key, property: fn(i64) -> bool) -> bool {
    let mut pairs = key.t.as_flattened().iter().zip(key.s2.as_flattened());
    pairs.any(|(t, s2)| property((t - s2).rem_euclid(Q) + s2))
}

/// Whether a polynomial of s takes over η / 2 SHAKE256 blocks. It is rare only for η = 4.
fn s_needs_another_block(key: &Key) -> bool {
    let Set { k, l, eta, .. } = key.set;
    (0..k + l).any(|i| bounded_poly(eta, &key.rho_prime, i).1.len() > 136 * eta as usize / 2)
}

#[rustfmt::skip]
pub(crate) const KEYS: &[Rare<Key>] = &[
    Rare::new("a candidate of q", [2869, 1836, 52], |key| some_entry(key, |all| all.contains(&Q))),
    Rare::new("a candidate of q - 1", [122, 966, 4355], |key| some_entry(key, |all| all.contains(&(Q - 1)))),
    Rare::new("five rejections in an entry", [2982, 16835, 4364], |key| some_entry(key, |all| all.len() >= 261)),
    Rare::new("an entry's first candidate rejected", [203, 49, 5], |key| some_entry(key, |all| all[0] >= Q)),
    Rare::new("an entry's 256th candidate rejected", [17, 2, 3], |key| some_entry(key, |all| all[255] >= Q)),
    Rare::new("two rejections in a row", [74, 153, 73],
        |key| some_entry(key, |all| all.windows(2).any(|pair| pair[0] >= Q && pair[1] >= Q))),
    Rare::new("another block for s", [0, 10063, 0], s_needs_another_block),
    Rare::new("s2 takes t below zero", [10102, 9513, 15273], |key| some_sum(key, |t| t < 0)),
    Rare::new("s2 takes t past q - 1", [9200, 135, 2941], |key| some_sum(key, |t| t >= Q)),
];

/// The first number that has each property.
fn search<T: ?Sized, Owned: Borrow<T>>(table: &[Rare<T>], make: impl Fn(u32) -> Owned) -> Vec<u32> {
    let mut found = vec![None; table.len()];
    for number in 0.. {
        let made = make(number);
        for (rare, found) in table.iter().zip(&mut found) {
            *found = found.or_else(|| (rare.holds)(made.borrow()).then_some(number));
        }
        if !found.contains(&None) {
            break;
        }
    }
    found.into_iter().flatten().collect()
}

#[test]
#[ignore = "takes a minute in release; run it to number a new property"]
fn the_numbers_are_the_first_that_a_search_finds() {
    let sets = ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"].map(Set::named);
    let found = sets.map(|set| {
        let signer = Key::from_seed(set, &SIGNER);
        let mut found = search(MESSAGES, |number| attempts(&signer, number));
        found.extend(search(KEYS, |number| Key::from_seed(set, &seed(number))));
        found
    });
    let found: Vec<_> = (0..found[0].len())
        .map(|i| found.each_ref().map(|set| set[i]))
        .collect();
    let kept = MESSAGES.iter().map(|rare| rare.numbers);
    assert_eq!(
        found,
        Vec::from_iter(kept.chain(KEYS.iter().map(|rare| rare.numbers)))
    );
}
