//! Agreement with AWS-LC, on ordinary and awkward input, in every lane and batch size.

use super::*;
use crate::arithmetic::residue::Residue;
use crate::exchange::BOTH;

pub(super) struct Case {
    key: [u8; 32],
    peer: [u8; 32],
    pub(super) expected: Output,
}

impl Case {
    #[cfg(all(target_arch = "x86_64", not(target_feature = "crt-static")))]
    pub(super) fn new((key, peer): ([u8; 32], [u8; 32])) -> Self {
        use aws_lc_rs::agreement::{PrivateKey, UnparsedPublicKey, X25519, agree};

        let private = PrivateKey::from_private_key(&X25519, &key).unwrap();
        let public = private.compute_public_key().unwrap();
        let theirs = UnparsedPublicKey::new(&X25519, peer);
        // It refuses a secret of zero.
        let secret = agree(&private, theirs, (), |it| it.try_into().map_err(drop));
        let expected = [
            public.as_ref().try_into().unwrap(),
            secret.unwrap_or([0; 32]),
        ];
        Self {
            key,
            peer,
            expected,
        }
    }

    #[cfg(not(all(target_arch = "x86_64", not(target_feature = "crt-static"))))]
    pub(super) fn new((key, peer): ([u8; 32], [u8; 32])) -> Self {
        let portable = Way::on(Backend::available().next().unwrap());
        let expected = portable.compute(&[(&key, &peer)], BOTH)[0];
        Self {
            key,
            peer,
            expected,
        }
    }
}

/// About half of random points are on the twist, and half have the top bit set.
fn random(count: usize) -> Vec<Case> {
    let inputs = seeded(1).zip(seeded(2));
    inputs.take(count).map(Case::new).collect()
}

fn check<'a>(way: &Way, cases: impl IntoIterator<Item = &'a Case>) {
    let cases = Vec::from_iter(cases);
    let inputs = Vec::from_iter(cases.iter().map(|case| (&case.key, &case.peer)));
    for (i, (output, case)) in way.compute(&inputs, BOTH).iter().zip(&cases).enumerate() {
        let (name, count, peer) = (way.name, cases.len(), hex::encode(case.peer));
        assert_eq!(*output, case.expected, "{name}, {i} of {count}, {peer}");
    }
}

fn near_p(offset: i8) -> [u8; 32] {
    let mut point = [0xff; 32];
    (point[0], point[31]) = (0xed_u8.wrapping_add_signed(offset), 0x7f);
    point
}

fn with_top_bit(mut point: [u8; 32]) -> [u8; 32] {
    point[31] |= 0x80;
    point
}

/// Every encoding of a point whose order divides 8, on the curve or its twist.
fn low_order() -> Vec<[u8; 32]> {
    let order_8 = [
        "e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800",
        "5f9c95bca3508c24b1d0b1559c83ef5b04445cc4581c8e86d8224eddd09f1157",
    ];
    let others = [small(0), small(1), near_p(-1), near_p(0), near_p(1)];
    let points = others.into_iter().chain(order_8.map(bytes));
    points.flat_map(|u| [u, with_top_bit(u)]).collect()
}

/// 2 is on the twist and 9 on the curve. Then come unreduced points, and limbs full and empty.
fn awkward() -> Vec<[u8; 32]> {
    let mut points = vec![small(2), small(9), [0xff; 32]];
    points.extend([-2, 2, 9, 18].map(near_p));
    for full in [(1 << 51) - 1, (1 << 26) - 1, (1 << 51) - (1 << 26)] {
        for limbs in [0b00001, 0b10000, 0b10101, 0b01010, 0b11110] {
            points.push(Residue(core::array::from_fn(|i| (limbs >> i & 1) * full)).to_bytes());
        }
    }
    points
}

#[test]
fn every_batch_size() {
    // The last sizes need a second inversion at any width.
    let sizes = match is_emulated() {
        true => vec![1, 4, 10],
        false => Vec::from_iter(0..=68),
    };
    let cases = random(sizes[sizes.len() - 1] + 7);
    for way in Way::all() {
        for &size in &sizes {
            check(&way, &cases[size % 8..][..size]);
        }
    }
}

#[test]
fn each_part_alone() {
    let cases = random(if is_emulated() { 2 } else { 200 });
    for way in Way::all() {
        for case in &cases {
            let input = (&case.key, &case.peer);
            let parts = [Part::PublicKey, Part::SharedSecret].map(|part| way.alone(input, part));
            assert_eq!(parts, case.expected, "{}", way.name);
        }
    }
}

#[test]
fn low_order_points_give_zero_and_spoil_no_neighbour() {
    let good = random(12);
    let step = if is_emulated() { 13 } else { 1 };
    let bad = seeded(3).zip(low_order()).step_by(step).map(Case::new);
    let bad = Vec::from_iter(bad);
    assert!(bad.iter().all(|case| case.expected[1] == [0; 32]));
    for way in Way::all() {
        check(&way, &bad);
        for bad in &bad {
            check(&way, [bad]);
            for place in (0..good.len()).step_by(step) {
                let mut cases = Vec::from_iter(&good);
                cases[place] = bad;
                check(&way, cases);
            }
        }
    }
}

#[test]
fn awkward_points_in_every_lane() {
    let step = if is_emulated() { 8 } else { 1 };
    let cases = Vec::from_iter(seeded(4).zip(awkward()).step_by(step).map(Case::new));
    for way in Way::all() {
        cases.iter().for_each(|case| check(&way, [case]));
        for shift in (0..8).step_by(step) {
            let shifted = core::iter::repeat_n(&cases[0], shift).chain(cases.iter().cycle());
            check(
                &way,
                shifted.take((shift + cases.len()).next_multiple_of(8)),
            );
        }
    }
}

/// Between them, the keys use every entry of the table with either sign.
#[test]
fn every_digit_in_every_window() {
    let key = |digit: u8| [(digit * 0x11).rotate_left(3); 32];
    let digits = (0..16).step_by(if is_emulated() { 5 } else { 1 });
    let cases = Vec::from_iter(digits.map(key).zip(seeded(5)).map(Case::new));
    for way in Way::all() {
        check(&way, &cases);
        cases.iter().for_each(|case| check(&way, [case]));
    }
}
