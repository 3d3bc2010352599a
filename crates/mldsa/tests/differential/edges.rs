//! Keys and signatures at the edge of each bound. The model vouches that they are.

use kemlane_mldsa::MlDsa44;

use crate::common::{emulated, for_every_set};
use crate::model::ring::norm;
use crate::model::{Fault, Key};
use crate::oracle::{Compared, INVALID, Oracle, Trials};
use crate::rare::{self, KEYS, MESSAGES, SIGNER};

for_every_set!(rare_signatures, rare_keys, extreme_secrets);

fn rare_signatures<P: Compared>() {
    let (key, oracle) = (
        Key::from_seed(P::set(), &SIGNER),
        Oracle::<P>::from_seed(SIGNER),
    );
    let texts = Vec::from_iter(MESSAGES.iter().map(|it| it.number(key.set).to_le_bytes()));
    let (mut cases, mut trials, mut at_the_bound) = (Vec::new(), Trials::default(), 0);
    for (rare, text) in MESSAGES.iter().zip(&texts) {
        let attempts = rare::attempts(&key, rare.number(key.set));
        assert!((rare.holds)(&attempts), "{}", rare.name);
        let case = oracle.pure(rare.name, text, [0; 32]);
        assert!(
            attempts.last().unwrap().signature() == case.signature,
            "{}",
            rare.name
        );
        cases.push(case);

        // Such an attempt would verify, but for the bound.
        for attempt in attempts.iter().filter(|it| it.faults() == [Fault::Z]) {
            if norm(&attempt.z) == key.set.z_bound() {
                trials.add(rare.name, text, &attempt.signature(), INVALID);
                at_the_bound += 1;
            }
        }
    }
    oracle.compare(&cases);
    assert!(at_the_bound >= 2);
    trials.run::<P>(&oracle.public);
}

fn rare_keys<P: Compared>() {
    for rare in KEYS {
        let seed = rare::seed(rare.number(P::set()));
        let (key, oracle) = (
            Key::from_seed(P::set(), &seed),
            Oracle::<P>::from_seed(seed),
        );
        assert!((rare.holds)(&key), "{}", rare.name);
        assert!(key.expanded() == oracle.expanded, "{}", rare.name);
        println!("{}", rare.name);
        oracle.compare(&[oracle.pure(rare.name, b"", seed)]);
    }
}

/// Only ML-DSA-44 can get there, as in the others τ·2¹² < γ₂. It is 6.4 standard deviations out,
/// beyond a search of seeds. But with μ given the challenge does not depend on s, so s can suit it.
#[test]
fn ct0_at_its_bound() {
    const MU: [u8; 64] = [3; 64];
    /// The start of s₁. Lattice reduction chose it, to bring coefficient 255 of ct₀ near γ₂.
    const S1: [i64; 45] = [
        1, -1, -1, 1, 2, 1, 1, 1, -1, -1, 0, 0, -1, 1, 2, 0, 1, -1, 1, 2, 1, 0, 0, 0, 2, 1, 0, 1,
        -1, -1, 1, 1, -1, 0, 0, 0, -1, 0, 0, 0, 0, -1, 0, 1, -1,
    ];
    let set = MlDsa44::set();
    let first_attempt = |key: &Key| key.attempts(&MU, &[0; 32]).swap_remove(0);
    for (magnitude, faults) in [(set.gamma2, &[Fault::Ct0][..]), (set.gamma2 - 1, &[])] {
        for sign in [1, -1] {
            let near = Key::from_seed(set, &SIGNER).with_secret(|s| {
                s.fill(0);
                s[..S1.len()].copy_from_slice(&S1.map(|c| sign * c));
            });
            // s₂ adds to t₀, and goes the rest of the way.
            let (target, attempt) = (sign * magnitude, first_attempt(&near));
            let mut gap = target - attempt.ct0[0][255];
            let key = near.with_secret(|s| {
                for (s2, c) in s[256 * set.l..].iter_mut().zip(attempt.c.iter().rev()) {
                    *s2 = c * gap.clamp(-set.eta, set.eta);
                    gap -= c * *s2;
                }
            });

            let attempt = first_attempt(&key);
            assert!(rare::peaks_at(&attempt.ct0, target));
            assert_eq!(attempt.faults(), faults);
            let oracle = Oracle::<MlDsa44>::from_expanded(&key.expanded());
            let case = oracle.deterministic_of_mu(&format!("ct0 = {target}"), &MU);
            assert_eq!(case.signature == attempt.signature(), faults.is_empty());
            oracle.compare(&[case]);
        }
    }
}

/// No seed gives these, and they make cs₁ and cs₂ as large and as small as they get.
fn extreme_secrets<P: Compared>() {
    let eta = P::set().eta;
    for value in [eta, -eta, 0] {
        let key = Key::from_seed(P::set(), &SIGNER).with_secret(|s| s.fill(value));
        let oracle = Oracle::<P>::from_expanded(&key.expanded());
        let case = |i| oracle.pure(&format!("s = {value}, rnd = {i}"), b"", [i; 32]);
        oracle.compare(&Vec::from_iter(
            (0..if emulated() { 1 } else { 4 }).map(case),
        ));
    }
}
