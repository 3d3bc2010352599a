//! FIPS 204's key generation and signing, plainly, with every intermediate value on show.

pub(crate) mod ring;

use std::array::from_fn;

use shake::digest::{ExtendableOutput, Update, XofReader};
use shake::{Shake128, Shake256};

use ring::{Poly, Q, bit_len, centred, inverse_ntt, map, multiply, norm, ntt, pack, unpack, zip};

/// A column of Table 1.
#[derive(Clone, Copy)]
pub(crate) struct Set {
    pub(crate) k: usize,
    pub(crate) l: usize,
    pub(crate) eta: i64,
    pub(crate) tau: usize,
    pub(crate) lambda: usize,
    pub(crate) gamma1: i64,
    pub(crate) gamma2: i64,
    pub(crate) omega: usize,
}

impl Set {
    pub(crate) fn named(name: &str) -> Self {
        let (k, l, eta, tau, lambda, gamma1, gamma2, omega) = match name {
            "ML-DSA-44" => (4, 4, 2, 39, 128, 1 << 17, (Q - 1) / 88, 80),
            "ML-DSA-65" => (6, 5, 4, 49, 192, 1 << 19, (Q - 1) / 32, 55),
            "ML-DSA-87" => (8, 7, 2, 60, 256, 1 << 19, (Q - 1) / 32, 75),
            _ => panic!("FIPS 204 has no {name}"),
        };
        Self {
            k,
            l,
            eta,
            tau,
            lambda,
            gamma1,
            gamma2,
            omega,
        }
    }

    /// γ₁ − β, the least magnitude that z may not have.
    pub(crate) fn z_bound(self) -> i64 {
        self.gamma1 - self.tau as i64 * self.eta
    }

    /// γ₂ − β, the least magnitude that r₀ may not have.
    pub(crate) fn r0_bound(self) -> i64 {
        self.gamma2 - self.tau as i64 * self.eta
    }

    fn z_bits(self) -> usize {
        bit_len(self.gamma1)
    }

    /// Algorithm 36: the high bits and the low.
    pub(crate) fn decompose(self, r: i64) -> (i64, i64) {
        let r = r.rem_euclid(Q);
        match centred(r, 2 * self.gamma2) {
            r0 if r - r0 == Q - 1 => (0, r0 - 1),
            r0 => ((r - r0) / (2 * self.gamma2), r0),
        }
    }

    /// Algorithm 40.
    fn use_hint(self, hint: i64, r: i64) -> i64 {
        let (r1, r0) = self.decompose(r);
        (r1 + if r0 > 0 { hint } else { -hint }).rem_euclid((Q - 1) / (2 * self.gamma2))
    }

    /// c̃.
    fn commit(self, mu: &[u8], w1: &[Poly]) -> Vec<u8> {
        let bits = bit_len((Q - 1) / (2 * self.gamma2) - 1);
        h(&[mu, &pack(w1, bits, |c| c)], self.lambda / 4)
    }

    /// Algorithm 29.
    fn sample_in_ball(self, c_tilde: &[u8]) -> Poly {
        let mut xof = Shake256::default().chain(c_tilde).finalize_xof();
        let (mut c, signs) = ([0; 256], i64::from_le_bytes(read(&mut xof)));
        for (bit, i) in (256 - self.tau..256).enumerate() {
            let mut bytes = std::iter::repeat_with(|| usize::from(read::<1>(&mut xof)[0]));
            let j = bytes.find(|&j| j <= i).unwrap();
            c[i] = c[j];
            c[j] = 1 - 2 * (signs >> bit & 1);
        }
        c
    }

    /// Algorithm 26. Indices past the first ω are lost.
    pub(crate) fn encode(self, c_tilde: &[u8], z: &[Poly], hints: &[Poly]) -> Vec<u8> {
        let (mut indices, mut counts) = (Vec::new(), Vec::new());
        for row in hints {
            indices.extend((0..=255).filter(|&i| row[usize::from(i)] == 1));
            counts.push(indices.len() as u8);
        }
        indices.resize(self.omega, 0);
        let z = pack(z, self.z_bits(), |c| self.gamma1 - c);
        [c_tilde, &z, &indices, &counts].concat()
    }
}

fn read<const N: usize>(xof: &mut impl XofReader) -> [u8; N] {
    let mut bytes = [0; N];
    xof.read(&mut bytes);
    bytes
}

pub(crate) fn h(parts: &[&[u8]], len: usize) -> Vec<u8> {
    let mut out = vec![0; len];
    Shake256::digest_xof(parts.concat(), &mut out);
    out
}

/// Every candidate that Algorithm 30 draws for an entry of Â. It keeps those below q.
fn matrix_candidates(rho: &[u8], row: usize, column: usize) -> Vec<i64> {
    let xof = Shake128::default().chain(rho);
    let mut xof = xof.chain([column as u8, row as u8]).finalize_xof();
    let (mut candidates, mut kept) = (Vec::new(), 0);
    while kept < 256 {
        let [a, b, c] = read(&mut xof);
        let candidate = i64::from(u32::from_le_bytes([a, b, c & 0x7f, 0]));
        candidates.push(candidate);
        kept += usize::from(candidate < Q);
    }
    candidates
}

/// Algorithm 31, and the bytes that it drew.
pub(crate) fn bounded_poly(eta: i64, rho_prime: &[u8], index: usize) -> (Poly, Vec<u8>) {
    let xof = Shake256::default().chain(rho_prime);
    let mut xof = xof.chain([index as u8, 0]).finalize_xof();
    let (mut kept, mut drawn) = (Vec::new(), Vec::new());
    while kept.len() < 256 {
        let [byte] = read(&mut xof);
        drawn.push(byte);
        for half in [byte & 15, byte >> 4].map(i64::from) {
            match eta {
                2 if half < 15 => kept.push(2 - half % 5),
                4 if half < 9 => kept.push(4 - half),
                _ => {}
            }
        }
    }
    (from_fn(|i| kept[i]), drawn)
}

pub(crate) struct Key {
    pub(crate) set: Set,
    pub(crate) rho: Vec<u8>,
    pub(crate) rho_prime: Vec<u8>,
    /// K.
    pub(crate) mask_key: Vec<u8>,
    /// Row by row.
    a_hat: Vec<Poly>,
    pub(crate) matrix_candidates: Vec<Vec<i64>>,
    pub(crate) s1: Vec<Poly>,
    pub(crate) s2: Vec<Poly>,
    pub(crate) t: Vec<Poly>,
}

impl Key {
    /// Algorithm 6.
    pub(crate) fn from_seed(set: Set, seed: &[u8; 32]) -> Self {
        let seeds = h(&[seed, &[set.k as u8, set.l as u8]], 128);
        let (rho, rho_prime) = (&seeds[..32], &seeds[32..96]);
        let draw = |entry| matrix_candidates(rho, entry / set.l, entry % set.l);
        let candidates: Vec<_> = (0..set.k * set.l).map(draw).collect();
        let entry = |candidates: &Vec<i64>| {
            let mut kept = candidates.iter().filter(|&&c| c < Q);
            from_fn(|_| *kept.next().unwrap())
        };
        let s = |index| bounded_poly(set.eta, rho_prime, index).0;
        let key = Self {
            set,
            rho: rho.to_vec(),
            rho_prime: rho_prime.to_vec(),
            mask_key: seeds[96..].to_vec(),
            a_hat: candidates.iter().map(entry).collect(),
            matrix_candidates: candidates,
            s1: (0..set.l).map(s).collect(),
            s2: (set.l..set.l + set.k).map(s).collect(),
            t: Vec::new(),
        };
        key.with_secret(|_| ())
    }

    /// Lets `change` at the coefficients of s₁ ‖ s₂, and makes the rest of the key agree with them.
    pub(crate) fn with_secret(mut self, change: impl FnOnce(&mut [i64])) -> Self {
        self.s1.append(&mut self.s2);
        change(self.s1.as_flattened_mut());
        self.s2 = self.s1.split_off(self.set.l);
        self.t = zip(&self.times_a(&self.s1), &self.s2, |a, b| {
            (a + b).rem_euclid(Q)
        });
        self
    }

    fn times_a(&self, v: &[Poly]) -> Vec<Poly> {
        let v_hat: Vec<_> = v.iter().map(ntt).collect();
        let dot = |row: &[Poly], i: usize| row.iter().zip(&v_hat).map(|(a, v)| a[i] * v[i]).sum();
        let product = |row| inverse_ntt(&from_fn(|i| dot(row, i)));
        self.a_hat.chunks(self.set.l).map(product).collect()
    }

    pub(crate) fn t0(&self) -> Vec<Poly> {
        map(&self.t, |t| centred(t, 1 << 13))
    }

    /// Algorithm 22.
    pub(crate) fn public(&self) -> Vec<u8> {
        let t1 = pack(&self.t, 10, |t| (t - centred(t, 1 << 13)) >> 13);
        [&self.rho[..], &t1].concat()
    }

    /// Algorithm 24.
    pub(crate) fn expanded(&self) -> Vec<u8> {
        let eta = self.set.eta;
        let [s1, s2] = [&self.s1, &self.s2].map(|s| pack(s, bit_len(2 * eta), |c| eta - c));
        let (tr, t0) = (
            h(&[&self.public()], 64),
            pack(&self.t0(), 13, |c| (1 << 12) - c),
        );
        [&self.rho[..], &self.mask_key, &tr, &s1, &s2, &t0].concat()
    }

    /// μ for the pure mode and an empty context.
    pub(crate) fn mu(&self, message: &[u8]) -> Vec<u8> {
        h(&[&h(&[&self.public()], 64), &[0, 0], message], 64)
    }

    /// ρ″.
    pub(crate) fn mask_seed(&self, mu: &[u8], rnd: &[u8; 32]) -> Vec<u8> {
        h(&[&self.mask_key, rnd, mu], 64)
    }

    /// Algorithm 7: every attempt, up to the one that is accepted.
    pub(crate) fn attempts(&self, mu: &[u8], rnd: &[u8; 32]) -> Vec<Attempt> {
        let (mask_seed, mut attempts) = (self.mask_seed(mu, rnd), Vec::new());
        while !attempts
            .last()
            .is_some_and(|last: &Attempt| last.faults().is_empty())
        {
            attempts.push(self.attempt(mu, &mask_seed, attempts.len()));
        }
        attempts
    }

    pub(crate) fn attempt(&self, mu: &[u8], mask_seed: &[u8], number: usize) -> Attempt {
        let (set, bits) = (self.set, self.set.z_bits());
        let squeeze = |r| {
            h(
                &[mask_seed, &((number * set.l + r) as u16).to_le_bytes()],
                32 * bits,
            )
        };
        let mask_bytes: Vec<_> = (0..set.l).map(squeeze).collect();
        let mask = |bytes: &Vec<u8>| unpack(bytes, bits).map(|c| set.gamma1 - c);
        let y: Vec<_> = mask_bytes.iter().map(mask).collect();

        let high_bits = |r| set.decompose(r).0;
        let w = self.times_a(&y);
        let c_tilde = set.commit(mu, &map(&w, high_bits));
        let c = set.sample_in_ball(&c_tilde);
        let times_c = |v: &[Poly]| v.iter().map(|s| multiply(&c, s)).collect::<Vec<_>>();
        let (cs1, cs2, ct0) = (times_c(&self.s1), times_c(&self.s2), times_c(&self.t0()));
        let r = zip(&w, &cs2, |w, cs2| w - cs2);
        let w_approx = zip(&r, &ct0, |r, ct0| (r + ct0).rem_euclid(Q));
        Attempt {
            z: zip(&y, &cs1, |y, cs1| y + cs1),
            r0: map(&r, |r| set.decompose(r).1),
            hints: zip(&r, &w_approx, |a, b| (high_bits(a) != high_bits(b)).into()),
            mask_bytes: mask_bytes.concat(),
            set,
            y,
            w,
            c_tilde,
            c,
            cs1,
            cs2,
            ct0,
            w_approx,
        }
    }

    /// Where t is zero, the challenge drops out of verification. So any z and hints have a c̃.
    pub(crate) fn signature_of_choice(&self, mu: &[u8], z: &[Poly], hints: &[Poly]) -> Vec<u8> {
        assert_eq!(norm(&self.t), 0);
        let w1 = zip(hints, &self.times_a(z), |hint, w| {
            self.set.use_hint(hint, w)
        });
        self.set.encode(&self.set.commit(mu, &w1), z, hints)
    }
}

pub(crate) struct Attempt {
    pub(crate) set: Set,
    pub(crate) mask_bytes: Vec<u8>,
    pub(crate) y: Vec<Poly>,
    pub(crate) w: Vec<Poly>,
    pub(crate) c_tilde: Vec<u8>,
    pub(crate) c: Poly,
    pub(crate) cs1: Vec<Poly>,
    pub(crate) cs2: Vec<Poly>,
    pub(crate) ct0: Vec<Poly>,
    pub(crate) z: Vec<Poly>,
    pub(crate) r0: Vec<Poly>,
    /// w − cs₂ + ct₀, which the verifier recomputes.
    pub(crate) w_approx: Vec<Poly>,
    pub(crate) hints: Vec<Poly>,
}

/// A reason to reject an attempt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    Z,
    R0,
    Ct0,
    Hints,
}

impl Attempt {
    pub(crate) fn hint_count(&self) -> usize {
        self.hints.as_flattened().iter().sum::<i64>() as usize
    }

    pub(crate) fn faults(&self) -> Vec<Fault> {
        let checks = [
            (norm(&self.z) >= self.set.z_bound()).then_some(Fault::Z),
            (norm(&self.r0) >= self.set.r0_bound()).then_some(Fault::R0),
            (norm(&self.ct0) >= self.set.gamma2).then_some(Fault::Ct0),
            (self.hint_count() > self.set.omega).then_some(Fault::Hints),
        ];
        checks.into_iter().flatten().collect()
    }

    pub(crate) fn signature(&self) -> Vec<u8> {
        self.set.encode(&self.c_tilde, &self.z, &self.hints)
    }
}
