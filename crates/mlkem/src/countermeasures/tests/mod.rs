//! The results are the plain ones. `traces` shows that the way to them is not.

pub(super) mod probe;
mod traces;

use std::collections::BTreeMap;
use std::string::ToString;

use chacha20::ChaCha8Rng;
use kemlane_cpu::Portable;
use rand_core::{SeedableRng, TryCryptoRng, TryRng};

use super::random::Random;
use super::{Countermeasure, Protection};
use crate::field::{Q, canonical};
use crate::kernels::tests::extremes;
use crate::kernels::{Kernels, NTT_BOUND, PRODUCT_BOUND, Poly};
use crate::{Error, MlKem512, MlKem768, MlKem1024, ParameterSet, Seed};

const SIX: &[Countermeasure] = Countermeasure::ALL.split_at(1).1;

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

#[test]
fn transforms_agree_with_the_plain_ones_at_the_extremes() {
    let agree = |f: Poly, bound: i16, ours: &dyn Fn(&mut Poly), plain: fn(Portable, &mut Poly)| {
        let (mut actual, mut expected) = (f, f);
        ours(&mut actual);
        plain(Portable, &mut expected);
        actual.iter().all(|x| x.abs() <= bound) && actual.map(canonical) == expected.map(canonical)
    };
    for &choice in SIX {
        let protection = Protection::new(choice, &mut rng(0)).unwrap().unwrap();
        let kernels = protection.around(Portable);
        // Each round has other masks and orders.
        for _ in 0..8 {
            for f in [0, 3, Q].into_iter().flat_map(extremes) {
                let ours = |f: &mut Poly| kernels.ntt_of_noise(f);
                assert!(agree(f, NTT_BOUND, &ours, Portable::ntt), "{choice}");
            }
            for f in [0, PRODUCT_BOUND].into_iter().flat_map(extremes) {
                let ours = |f: &mut Poly| kernels.inverse_ntt(f);
                assert!(agree(f, Q, &ours, Portable::inverse_ntt), "{choice}");
            }
        }
    }
}

#[test]
fn operations_agree_with_the_plain_ones() {
    fn check<P: ParameterSet>(choice: Countermeasure) -> Result<(), Error> {
        let (seed, coins) = (Seed::generate(&mut rng(1))?, &mut rng(2));
        let (ek, dk) = choice.key_pair_from_seed::<P, _>(&seed, coins)?;
        let (plain_ek, plain_dk) = P::key_pair_from_seed(&seed)?;
        let dk = dk.expose_secret();
        assert_eq!((&ek, dk), (&plain_ek, plain_dk.expose_secret()));

        let (mut c, sent) = choice.encapsulate::<P, _>(ek.as_ref(), &mut rng(3))?;
        assert_eq!(choice.decapsulate::<P, _>(dk, c.as_ref(), coins)?, sent);
        assert_eq!((c, sent), P::encapsulate(ek.as_ref(), &mut rng(3))?);

        c.as_mut()[0] ^= 1;
        let rejected = choice.decapsulate::<P, _>(dk, c.as_ref(), coins);
        assert_eq!(rejected, P::decapsulate(dk, c.as_ref()));
        let short = choice.decapsulate::<P, _>(dk, &[], coins);
        assert!(matches!(short, Err(Error::CiphertextLength { .. })));
        Ok(())
    }
    for &choice in Countermeasure::ALL {
        check::<MlKem512>(choice).unwrap();
        check::<MlKem768>(choice).unwrap();
        check::<MlKem1024>(choice).unwrap();
    }
}

/// Fills this many requests, and then fails.
struct Failing(u32);

impl TryCryptoRng for Failing {}

impl TryRng for Failing {
    type Error = core::fmt::Error;

    fn try_fill_bytes(&mut self, _: &mut [u8]) -> core::fmt::Result {
        self.0 = self.0.checked_sub(1).ok_or(core::fmt::Error)?;
        Ok(())
    }

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        Err(core::fmt::Error)
    }

    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        Err(core::fmt::Error)
    }
}

#[test]
fn without_random_numbers_nothing_runs_unprotected() {
    let seed = Seed::from_bytes(&[1; 64]);
    let (ek, dk) = MlKem512::key_pair_from_seed(&seed).unwrap();
    for &choice in Countermeasure::ALL {
        let errors = [
            (choice.key_pair_from_seed::<MlKem512, _>(&seed, &mut Failing(0))).err(),
            (choice.encapsulate::<MlKem512, _>(&ek, &mut Failing(1))).err(),
            (choice.decapsulate::<MlKem512, _>(dk.expose_secret(), &[0; 768], &mut Failing(0)))
                .err(),
        ];
        let expected = SIX.contains(&choice).then_some(Error::Randomness);
        assert_eq!(errors, [expected; 3], "{choice}");
    }
}

#[test]
fn every_order_is_as_likely() {
    let (mut random, mut counts) = (Random::new(&mut rng(4)).unwrap(), BTreeMap::new());
    for _ in 0..24_000 {
        let mut order = [0, 1, 2, 3];
        random.shuffle(&mut order);
        *counts.entry(order).or_insert(0) += 1;
    }
    // The standard deviation is 31.
    assert_eq!(counts.len(), 24);
    assert!(counts.values().all(|count| (875..1125).contains(count)));
}

#[test]
fn every_mask_is_as_likely_in_whole_words_and_after_them() {
    let (mut random, mut counts) = (Random::new(&mut rng(5)).unwrap(), [[0; 256]; 6]);
    for _ in 0..256 * 400 {
        let mut masks = [0; 6];
        random.fill(&mut masks);
        for (counts, mask) in counts.iter_mut().zip(masks) {
            counts[usize::from(mask)] += 1;
        }
    }
    // The standard deviation is 20.
    assert!(counts.iter().flatten().all(|it| (300..500).contains(it)));
}

#[test]
fn names_are_parsed_and_an_unknown_one_lists_them() {
    let error = "masking".parse::<Countermeasure>().unwrap_err().to_string();
    for &choice in Countermeasure::ALL {
        assert_eq!(choice.to_string().parse(), Ok(choice));
        assert_eq!(choice.name().to_uppercase().parse(), Ok(choice));
        assert!(error.contains(choice.name()));
    }
}
