//! The standard's butterflies, in a random order.

use core::hint::black_box;

use kemlane_cpu::Secret;

use super::layer::{BUTTERFLIES, Direction, Layer, load, store};
use super::random::Random;
use crate::field::table;
use crate::kernels::Poly;

const IN_ORDER: [u8; BUTTERFLIES] = table![|i| i as u8; BUTTERFLIES];

/// Shuffles all of a layer's butterflies.
#[inline(never)]
pub(super) fn coarse(f: &mut Poly, direction: Direction, random: &mut Random) {
    let mut order = Secret::<[u8; BUTTERFLIES]>::ZERO;
    for layer in direction.layers() {
        *order = IN_ORDER;
        random.shuffle(&mut *order);
        for &n in &*order {
            in_place(f, layer, n);
        }
    }
}

/// Any order that keeps each group together.
#[inline(never)]
pub(super) fn group(f: &mut Poly, direction: Direction, random: &mut Random) {
    let mut orders = Secret::<[[u8; BUTTERFLIES]; 2]>::ZERO;
    for layer in direction.layers() {
        *orders = [IN_ORDER; 2];
        let [groups, members] = &mut *orders;
        let groups = &mut groups[..BUTTERFLIES >> layer.bit];
        let members = &mut members[..1 << layer.bit];
        random.shuffle(groups);
        for &group in &*groups {
            random.shuffle(members);
            for &member in &*members {
                in_place(f, layer, group << layer.bit | member);
            }
        }
    }
}

#[inline(always)]
fn in_place(f: &mut Poly, layer: Layer, n: u8) {
    let places = layer.places(n);
    store(f, places, layer.butterfly(n, load(f, places)));
}

/// The butterflies keep their order. One random bit orders the loads of each, and another its stores.
#[inline(never)]
pub(super) fn fine(f: &mut Poly, direction: Direction, random: &mut Random) {
    let mut coins = Secret::<[u8; BUTTERFLIES / 4]>::ZERO;
    for layer in direction.layers() {
        random.fill(&mut *coins);
        for n in 0..BUTTERFLIES as u8 {
            let two_bits = coins[usize::from(n >> 2)] >> (2 * (n & 3));
            let (loads, stores) = (two_bits & 1, two_bits >> 1 & 1);
            let [low, high] = layer.places(n);
            let places = |coin: u8| {
                let flip = black_box(coin) << layer.bit;
                [low ^ flip, high ^ flip]
            };
            let inputs = swap_if(loads, load(f, places(loads)));
            let outputs = swap_if(stores, layer.butterfly(n, inputs));
            store(f, places(stores), outputs);
        }
    }
}

/// A bit at a time: the usual mask, of 16 zeros or 16 ones, is easy to read from a trace.
#[inline(always)]
fn swap_if(coin: u8, [mut x, mut y]: [i16; 2]) -> [i16; 2] {
    let difference = x ^ y;
    for bit in 0..16 {
        // Hidden each time, or the compiler would build that mask.
        let flip = difference & black_box(i16::from(coin)) << bit;
        (x, y) = (x ^ flip, y ^ flip);
    }
    [x, y]
}
