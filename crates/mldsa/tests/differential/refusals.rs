//! Signatures and keys with exactly one thing wrong, beside their sound neighbours.

use std::array::from_fn;

use kemlane_mldsa::{Error, ExpandedKey, SigningKey, hazmat};
use rand_core::Rng;

use crate::common::{backends, emulated, for_every_set};
use crate::model::Key;
use crate::model::ring::Poly;
use crate::oracle::{Compared, INVALID, Oracle, Trials, they_accept};
use crate::{random, seeded};

for_every_set!(
    a_flipped_bit_in_a_signature,
    a_flipped_bit_in_a_verifying_key,
    z_at_its_bound_in_each_polynomial,
    hints_that_are_not_canonical,
    a_flipped_bit_in_an_expanded_key,
    a_secret_coefficient_out_of_range,
);

const TEXT: &[u8] = b"text";

/// The first and last bit of each region, and with no emulator a spread between them.
fn bits_of(region_lens: &[usize]) -> Vec<usize> {
    let (mut bits, mut start) = (Vec::new(), 0);
    for len in region_lens {
        let end = start + 8 * len;
        bits.extend((start..end).step_by(if emulated() { 8 * len } else { len | 1 }));
        bits.push(end - 1);
        start = end;
    }
    bits
}

fn flipped(bytes: &[u8], bit: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[bit / 8] ^= 1 << (bit % 8);
    bytes
}

fn a_flipped_bit_in_a_signature<P: Compared>() {
    let (set, oracle) = (P::set(), Oracle::<P>::from_seed([1; 32]));
    let signature = oracle.pure("", TEXT, [0; 32]).signature;
    let z_len = signature.len() - set.lambda / 4 - set.omega - set.k;
    let mut trials = Trials::default();
    trials.add("whole", TEXT, &signature, Ok(()));
    for bit in bits_of(&[set.lambda / 4, z_len, set.omega, set.k]) {
        trials.add(
            &format!("bit {bit}"),
            TEXT,
            &flipped(&signature, bit),
            INVALID,
        );
    }
    for byte in [0, 0xff] {
        trials.add(
            &format!("all {byte}"),
            TEXT,
            &vec![byte; signature.len()],
            INVALID,
        );
    }
    trials.run::<P>(&oracle.public);
}

/// μ is given, so that the hash of the key cannot be what refuses the signature.
fn a_flipped_bit_in_a_verifying_key<P: Compared>() {
    let key = Key::from_seed(P::set(), &[2; 32]);
    let (public, mu) = (key.public(), key.mu(TEXT).try_into().unwrap());
    let message = kemlane_mldsa::Message::from_mu(&mu);
    let signature = key.attempts(&mu, &[0; 32]).last().unwrap().signature();
    let check = |name: &str, public: &[u8], verdict| {
        let mut trials = Trials::default();
        trials.add(name, message, &signature, verdict);
        trials.run::<P>(public);
    };
    check("whole", &public, Ok(()));
    for bit in bits_of(&[32, public.len() - 32]) {
        // A low bit of t₁ may move no high bit of w, so the coefficient's top bit flips instead.
        let bit = bit
            .checked_sub(256)
            .map_or(bit, |at| 256 + at / 10 * 10 + 9);
        check(&format!("bit {bit}"), &flipped(&public, bit), INVALID);
    }
}

/// Signs with whatever z and hints a test likes, under a key whose secret is zero.
struct Chooser<P> {
    key: Key,
    trials: Trials<'static>,
    set: std::marker::PhantomData<P>,
}

impl<P: Compared> Chooser<P> {
    fn new() -> Self {
        Self {
            key: Key::from_seed(P::set(), &[3; 32]).with_secret(|s| s.fill(0)),
            trials: Trials::default(),
            set: std::marker::PhantomData,
        }
    }

    /// `hints` are rows and indices.
    fn sign(&self, z: &[Poly], hints: &[(usize, usize)]) -> Vec<u8> {
        let row = |row| from_fn(|i| hints.contains(&(row, i)).into());
        let hints = Vec::from_iter((0..self.key.set.k).map(row));
        self.key.signature_of_choice(&self.key.mu(TEXT), z, &hints)
    }

    fn expect(&mut self, name: &str, signature: &[u8], verdict: Result<(), Error>) {
        if !emulated() {
            let theirs = they_accept::<P>(&self.key.public(), TEXT, signature);
            assert_eq!(theirs, verdict.is_ok(), "ml-dsa: {name}");
        }
        self.trials.add(name, TEXT, signature, verdict);
    }

    fn run(self) {
        self.trials.run::<P>(&self.key.public());
    }
}

fn random_z<P: Compared>() -> Vec<Poly> {
    let (rng, limit) = (&mut seeded::<P>(5), P::set().z_bound() - 1);
    let mut poly = |_| from_fn(|_| i64::from(rng.next_u32()) % (2 * limit) - limit);
    (0..P::set().l).map(&mut poly).collect()
}

fn z_at_its_bound_in_each_polynomial<P: Compared>() {
    let (set, mut chooser) = (P::set(), Chooser::<P>::new());
    let (bound, z) = (set.z_bound(), random_z::<P>());
    let values = [
        (bound - 1, Ok(())),
        (1 - bound, Ok(())),
        (bound, INVALID),
        (-bound, INVALID),
        (set.gamma1, INVALID),
        (1 - set.gamma1, INVALID),
    ];
    let last = 256 * set.l - 1;
    for place in (0..last)
        .step_by(if emulated() { last } else { 257 })
        .chain([last])
    {
        for (value, verdict) in values {
            let mut z = z.clone();
            z.as_flattened_mut()[place] = value;
            chooser.expect(
                &format!("{value} at {place}"),
                &chooser.sign(&z, &[]),
                verdict,
            );
        }
    }
    // The largest input to the NTT, and the input that makes every low part zero.
    for value in [bound - 1, 1 - bound, 0] {
        let signature = chooser.sign(&vec![[value; 256]; set.l], &[(0, 0), (1, 255)]);
        chooser.expect(&format!("{value} throughout"), &signature, Ok(()));
    }
    chooser.run();
}

/// Each damaged encoding means, to a lenient decoder, the hints that make the signature valid.
fn hints_that_are_not_canonical<P: Compared>() {
    let (set, mut chooser, z) = (P::set(), Chooser::<P>::new(), random_z::<P>());
    let (omega, k) = (set.omega, set.k);
    let start = P::SIGNATURE_LEN - omega - k;
    let damaged = |signature: &[u8], damage: &dyn Fn(&mut [u8], &mut [u8])| {
        let mut signature = signature.to_vec();
        let (indices, counts) = signature[start..].split_at_mut(omega);
        damage(indices, counts);
        signature
    };

    for row in (0..k).step_by(if emulated() { k - 1 } else { 1 }) {
        let sound = chooser.sign(&z, &[(row, 0), (row, 128), (row, 255)]);
        chooser.expect(&format!("row {row}"), &sound, Ok(()));
        let spellings: [(_, &[u8]); 4] = [
            ("the first two swapped", &[128, 0, 255]),
            ("the last two swapped", &[0, 255, 128]),
            ("the first repeated", &[0, 0, 128, 255]),
            ("the last repeated", &[0, 128, 255, 255]),
        ];
        for (name, spelling) in spellings {
            let signature = damaged(&sound, &|indices, counts| {
                indices[..spelling.len()].copy_from_slice(spelling);
                counts[row..].fill(spelling.len() as u8);
            });
            chooser.expect(&format!("row {row}, {name}"), &signature, INVALID);
        }

        let full = Vec::from_iter((0..omega).map(|i| (row, 3 * i)));
        chooser.expect(&format!("row {row} full"), &chooser.sign(&z, &full), Ok(()));
    }

    // An index may repeat or fall from one row to the next.
    let signature = chooser.sign(&z, &[(0, 7), (1, 7), (2, 6)]);
    chooser.expect("one index in two rows", &signature, Ok(()));

    let (none, one) = (chooser.sign(&z, &[]), chooser.sign(&z, &[(0, 0)]));
    chooser.expect("no hint", &none, Ok(()));
    chooser.expect("one hint", &one, Ok(()));
    for (sound, at) in [(&none, 0), (&one, 1), (&one, omega / 2), (&one, omega - 1)] {
        let signature = damaged(sound, &|indices, _| indices[at] = 1);
        chooser.expect(&format!("padding at {at}"), &signature, INVALID);
    }
    for row in 1..k {
        let signature = damaged(&one, &|_, counts| counts[row] = 0);
        chooser.expect(
            &format!("the count falls at row {row}"),
            &signature,
            INVALID,
        );
    }
    // Here the count stays down, so the one index also passes for padding.
    let signature = damaged(&one, &|_, counts| counts[1..].fill(0));
    chooser.expect("the counts fall to zero", &signature, INVALID);

    // Index number ω + 1 would be read from the first count, which is ω.
    let hints = Vec::from_iter((0..omega).map(|i| (0, i)).chain([(k - 1, omega)]));
    let over = chooser.sign(&z, &hints);
    chooser.expect("one hint too many", &over, INVALID);
    // These would have it read past the end of the signature.
    for first in [0, k - 1] {
        let signature = damaged(&over, &|_, counts| counts[first..].fill(255));
        chooser.expect(
            &format!("counts of 255 from row {first}"),
            &signature,
            INVALID,
        );
    }
    chooser.run();
}

fn load<P: Compared>(name: &str, bytes: &[u8], error: Option<Error>) {
    for backend in backends() {
        let errors = [
            hazmat::expanded_key::<P>(backend, bytes).err(),
            hazmat::signing_key_from_expanded::<P>(backend, bytes).err(),
        ];
        assert_eq!(errors, [error; 2], "{backend}: {name}");
    }
}

fn a_flipped_bit_in_an_expanded_key<P: Compared>() {
    let (set, key) = (
        P::set(),
        Oracle::<P>::from_seed(random(&mut seeded::<P>(6))).expanded,
    );
    let s_len = (key.len() - 128 - 416 * set.k) / (set.k + set.l);
    // ρ, K, tr, s₁, s₂ and t₀.
    for bit in bits_of(&[32, 32, 64, set.l * s_len, set.k * s_len, 416 * set.k]) {
        // Nothing else in the key depends on K.
        let error = (bit / 256 != 1).then_some(Error::InconsistentKey);
        load::<P>(&format!("bit {bit}"), &flipped(&key, bit), error);
    }
    let damaged = flipped(&key, 8 * key.len() - 1);
    let errors = [
        ExpandedKey::<P>::from_bytes(&damaged).err(),
        SigningKey::<P>::from_expanded(&damaged).err(),
    ];
    assert_eq!(errors, [Some(Error::InconsistentKey); 2]);
}

/// t₀ and tr agree with the coefficient, so that only its range is wrong.
fn a_secret_coefficient_out_of_range<P: Compared>() {
    let (set, mut key) = (P::set(), Key::from_seed(P::set(), &[4; 32]));
    let lowest_encodable = set.eta + 1 - 4 * set.eta;
    let last = 256 * (set.l + set.k) - 1;
    let step = if emulated() { 256 * set.l } else { 257 };
    for place in (0..last).step_by(step).chain([last]) {
        // The sound value goes last, and stays.
        for value in [lowest_encodable, -set.eta - 1, -set.eta] {
            key = key.with_secret(|s| s[place] = value);
            let error = (value < -set.eta).then_some(Error::InconsistentKey);
            load::<P>(&format!("{value} at {place}"), &key.expanded(), error);
        }
    }
}
