//! Computes the multiples of the base point that `src/base.rs` describes, with the crate's own
//! arithmetic. As a constant they would add seconds to every compilation.

#[allow(dead_code)]
#[path = "src/arithmetic/mod.rs"]
mod arithmetic;

use std::{array, env, fs, path::Path};

use arithmetic::edwards::Point;
use arithmetic::field::{Field, Product};
use arithmetic::plain::Plain;
use arithmetic::residue::Residue;

const F: Plain<1> = Plain;
type Element = Product<Plain<1>, 5>;

fn small(n: u64) -> Element {
    F.constant(Residue::small(n))
}

fn residue(a: Element) -> Residue {
    F.residues(&F.factor(&a))[0].canonical()
}

fn times(a: Element, b: Element) -> Element {
    F.product(&F.factor(&a), &F.factor(&b))
}

fn over(a: Element, b: Element) -> Element {
    times(a, F.constant(residue(b).inverse()))
}

fn plus(a: Element, b: Element) -> Element {
    F.product(&F.sum(&a, &b), &F.factor(&small(1)))
}

fn minus(a: Element, b: Element) -> Element {
    F.product(&F.difference(&a, &b), &F.factor(&small(1)))
}

/// `a` to the power `2^bits - less`.
fn power(a: Element, bits: u32, less: u32) -> Element {
    let raised = (0..bits).fold(a, |a, _| times(a, a));
    (0..less).fold(raised, |raised, _| over(raised, a))
}

/// Either root of a square (RFC 8032, 5.1.1).
fn square_root(a: Element) -> Element {
    let candidate = power(a, 252, 2);
    let roots = [candidate, times(candidate, power(small(2), 253, 5))];
    let is_root = |root: &Element| residue(times(*root, *root)).0 == residue(a).0;
    roots.into_iter().find(is_root).expect("a square")
}

fn main() {
    // RFC 7748, 4.1. The sign of x has no bearing on u.
    let d = over(minus(small(0), small(121_665)), small(121_666));
    let y = over(small(9 - 1), small(9 + 1));
    let (yy, z) = (times(y, y), small(1));
    let x = square_root(over(minus(yy, z), plus(times(d, yy), z)));
    let t = times(x, y);

    let two_d = residue(plus(d, d));
    let add = |p: Point<_, 5>, q| p.plus(F, &q, two_d);
    let doubled = |p, count| (0..count).fold(p, |p, _| add(p, p));
    let entry = |p: Point<_, 5>| {
        let (x, y) = (over(p.x, p.z), over(p.y, p.z));
        let [sum, difference] = [plus(y, x), minus(y, x)].map(|a| over(a, small(2)));
        [sum, difference, times(d, times(x, y))].map(|a| residue(a).0)
    };

    let mut unit = doubled(Point { x, y, z, t }, 2);
    let mut offset = Point::identity(F);
    let mut windows = Vec::new();
    for _ in 0..63 {
        let (mut multiples, step) = ([unit; 8], doubled(unit, 1));
        for i in 1..8 {
            multiples[i] = add(multiples[i - 1], step);
        }
        windows.push(multiples.map(entry));
        offset = add(offset, multiples[7]);
        unit = doubled(unit, 4);
    }
    windows.push([entry(offset); 8]);

    let by_limb = |window: [[[u64; 5]; 3]; 8]| -> [[[u64; 8]; 5]; 3] {
        array::from_fn(|part| array::from_fn(|limb| window.map(|entry| entry[part][limb])))
    };
    let windows: Vec<_> = windows.into_iter().map(by_limb).collect();
    let source = format!(
        "Table {{ windows: {windows:?}, two_d: Residue({:?}) }}",
        two_d.0
    );
    let folder = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("table.rs"), source).expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=build.rs");
}
