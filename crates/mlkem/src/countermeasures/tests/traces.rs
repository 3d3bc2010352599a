//! What a probe sees when the public operations run again and again on the same inputs.

use core::array::from_fn;
use std::collections::BTreeSet;
use std::vec::Vec;

use kemlane_cpu::Portable;

use super::probe::{Butterfly, Trace, record};
use super::{SIX, rng};
use crate::Countermeasure::{self, *};
use crate::field::{Q, canonical, table, zeta_to};
use crate::kernels::{Kernels, Poly};
use crate::{MlKem512, MlKem768, MlKem1024, ParameterSet, Seed, hazmat};

type Layer = [Butterfly; 128];

/// Key generation, encapsulation and decapsulation. Only the countermeasure's seed depends on `run`.
fn operations<P: ParameterSet>(choice: Countermeasure, run: u64) -> [Trace; 3] {
    let (seed, coins) = (Seed::from_bytes(&[1; 64]), &mut rng(run));
    let (ek, dk) = P::key_pair_from_seed(&seed).unwrap();
    let (ek, dk) = (ek.as_ref(), dk.expose_secret());
    let c = ciphertext::<P>(ek);
    [
        record(|| choice.key_pair_from_seed::<P, _>(&seed, coins).unwrap()),
        record(|| hazmat::encapsulate_protected::<P, _>(choice, ek, &[2; 32], coins).unwrap()),
        record(|| choice.decapsulate::<P, _>(dk, c.as_ref(), coins).unwrap()),
    ]
}

fn ciphertext<P: ParameterSet>(ek: &[u8]) -> P::Ciphertext {
    P::encapsulate(ek, &mut rng(0)).unwrap().0
}

/// Every layer of every protected transform of the three.
fn layers(choice: Countermeasure, run: u64) -> Vec<Layer> {
    let traces = operations::<MlKem768>(choice, run);
    traces.iter().flat_map(Trace::layers).copied().collect()
}

/// The last layer of a transform yields its result, which no mask may change.
fn inner(layers: Vec<Layer>) -> Vec<Layer> {
    layers.chunks(7).flat_map(|it| &it[..6]).copied().collect()
}

/// The butterflies, by their lower place.
fn order(layer: &Layer) -> [u8; 128] {
    layer.map(|it| it.loads[0].min(it.loads[1]))
}

/// The polynomial that it leaves, whatever the order.
fn values(layer: &Layer) -> Poly {
    let mut f = [0; 256];
    for (place, value) in layer
        .iter()
        .flat_map(|it| it.stores.into_iter().zip(it.values))
    {
        f[usize::from(place)] = canonical(value);
    }
    f
}

/// Whether each layer shows at least three different views in four runs. Two runs may well
/// draw the same coarse mask.
fn varies<T: Ord>(runs: [Vec<Layer>; 4], view: impl Fn(&Layer) -> T) -> bool {
    let views = |i: usize| BTreeSet::from_iter(runs.iter().map(|run| view(&run[i])));
    !runs[0].is_empty() && (0..runs[0].len()).all(|i| views(i).len() >= 3)
}

/// Just the `expected` choices pass `test`. So it fails with no countermeasure, with one of another
/// kind, and with the right one when its random numbers repeat.
fn only(expected: &[Countermeasure], test: impl Fn([Vec<Layer>; 4]) -> bool) {
    for &choice in Countermeasure::ALL {
        let passes = |runs: [u64; 4]| test(runs.map(|run| layers(choice, run)));
        assert_eq!(passes([1, 2, 3, 4]), expected.contains(&choice), "{choice}");
        assert!(!passes([1; 4]), "{choice}, with one seed");
    }
}

#[test]
fn coarse_and_group_shuffling_change_the_order_of_every_layer() {
    only(&[CoarseShuffling, GroupShuffling], |runs| {
        varies(runs, order)
    });
}

#[test]
fn fine_shuffling_changes_the_order_of_loads_and_of_stores_apart() {
    let swapped = |[first, second]: [u8; 2]| first > second;
    let views: [&dyn Fn(Butterfly) -> bool; 3] =
        [&|it| swapped(it.loads), &|it| swapped(it.stores), &|it| {
            it.loads == it.stores
        }];
    for view in views {
        only(&[FineShuffling], |runs| varies(runs, |it| it.map(view)));
    }
}

#[test]
fn masking_changes_the_values_after_every_layer_but_the_last() {
    only(&[CoarseMasking, FineMasking, GenericMasking], |runs| {
        varies(runs.map(inner), values)
    });
}

#[test]
fn group_shuffling_keeps_groups_together_and_shuffles_both_levels() {
    let len = |layer: &Layer| layer[0].loads[0] ^ layer[0].loads[1];
    let groups = |layer: &Layer| {
        let mut groups = Vec::from(order(layer).map(|low| low / len(layer)));
        groups.dedup();
        groups
    };
    let is_grouped = |layer: &Layer| groups(layer).len() == usize::from(128 / len(layer));
    assert!(!layers(CoarseShuffling, 1).iter().all(is_grouped));
    for layer in &layers(GroupShuffling, 1) {
        assert!(is_grouped(layer));
        assert!(len(layer) > 8 || !groups(layer).is_sorted());
        let members = order(layer).map(|low| low % len(layer));
        let orders = BTreeSet::from_iter(members.chunks(len(layer).into()));
        assert!(orders.len() > 1 || len(layer) == 128);
    }
}

/// Each layer's masks, as exponents. A zero shows none.
fn masks(choice: Countermeasure) -> Vec<[Option<usize>; 256]> {
    const POWERS: [i32; 256] = table![|i| zeta_to(i as i32); 256];
    let mask = |plain: i16, masked: i16| {
        let fits = |power: &i32| i32::from(plain) * power % i32::from(Q) == i32::from(masked);
        (plain != 0).then(|| POWERS.iter().position(fits).unwrap())
    };
    // Shuffling leaves the values plain.
    let (plain, masked) = (layers(FineShuffling, 1), layers(choice, 1));
    let pairs = plain.iter().map(values).zip(masked.iter().map(values));
    Vec::from_iter(pairs.map(|(plain, masked)| from_fn(|i| mask(plain[i], masked[i]))))
}

/// For each transform, the most masks that one of its layers shows.
fn mask_counts(choice: Countermeasure) -> Vec<usize> {
    let count = |masks: &[_; 256]| BTreeSet::from_iter(masks.iter().flatten()).len();
    let most = |transform: &[_]| transform.iter().map(count).max().unwrap();
    Vec::from_iter(masks(choice).chunks(7).map(most))
}

#[test]
fn every_layer_of_every_transform_draws_masks_of_its_own() {
    for choice in [CoarseMasking, FineMasking, GenericMasking] {
        let masks = masks(choice);
        let inner = Vec::from_iter(masks.chunks(7).flat_map(|it| &it[..6]));
        for place in 0..256 {
            let drawn = Vec::from_iter(inner.iter().filter_map(|layer| layer[place]));
            // 126 draws from 256 masks give 100 different ones on average, give or take 4.
            let different = BTreeSet::from_iter(&drawn).len();
            assert!(drawn.len() > 110 && different > 80, "{choice}, at {place}");
        }
    }
}

#[test]
fn the_maskings_differ_in_their_number_of_masks() {
    assert!(mask_counts(CoarseMasking).iter().all(|&count| count == 1));
    // 256 draws from 256 masks give 162 different ones, on average.
    assert!(mask_counts(FineMasking).iter().all(|&count| count > 145));
    let generic = mask_counts(GenericMasking);
    assert!(generic.iter().all(|count| (2..=128).contains(count)));
    let sizes = BTreeSet::from_iter(generic.iter().map(|count| count.next_power_of_two()));
    assert!(sizes.len() >= 5, "{sizes:?}");
}

#[test]
fn no_two_transforms_share_an_order() {
    let layers = layers(CoarseShuffling, 1);
    let orders = BTreeSet::from_iter(layers.iter().map(order));
    assert_eq!(orders.len(), layers.len());
}

#[test]
fn every_transform_is_protected_but_that_of_the_ciphertext() {
    fn check<P: ParameterSet, const D_U: usize>(k: usize) {
        let (ek, _) = P::key_pair_from_seed(&Seed::from_bytes(&[1; 64])).unwrap();
        let (c, mut u) = (ciphertext::<P>(ek.as_ref()), std::vec![[0; 256]; k]);
        for (bytes, u) in c.as_ref().chunks(32 * D_U).zip(&mut u) {
            Portable.decompress::<D_U>(bytes, u);
        }
        for &choice in SIX {
            let traces = operations::<P>(choice, 1);
            // Algorithm 13 has s and e; 14 has y, u and v; and 15 adds w.
            let transforms = traces.each_ref().map(|it| it.layers().len() / 7);
            assert_eq!(transforms, [2 * k, 2 * k + 1, 2 * k + 2], "{choice}");
            let unprotected = traces.map(|it| it.unprotected);
            assert!(unprotected == [&[][..], &[], &u], "{choice}");
        }
    }
    check::<MlKem512, 10>(2);
    check::<MlKem768, 10>(3);
    check::<MlKem1024, 11>(4);
}
