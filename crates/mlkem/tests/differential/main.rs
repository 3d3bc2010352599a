//! Every backend and every way in, against the RustCrypto `ml-kem` crate.
#![allow(deprecated)] // `ml-kem` deprecates the expanded key form, which FIPS 203 defines.

mod batches;

use chacha20::ChaCha8Rng;
use kemlane_mlkem::{Backend, Seed, hazmat};
use ml_kem::{Decapsulate, ExpandedKeyEncoding, KeyExport};
use rand_core::{Rng, SeedableRng};
use sha3::Digest;
use shake::digest::ExtendableOutput;

/// `cargo xtask emulate` sets this. An emulator is slow, so it gets fewer cases.
fn emulated() -> bool {
    std::env::var_os("KEMLANE_TEST_EMULATED").is_some()
}

/// Every backend, or under emulation only the one that it is there for.
fn backends() -> impl Iterator<Item = Backend> {
    Backend::available().filter(|&backend| !emulated() || Backend::selected() == Ok(backend))
}

fn random<const N: usize>(rng: &mut ChaCha8Rng) -> [u8; N] {
    let mut bytes = [0; N];
    rng.fill_bytes(&mut bytes);
    bytes
}

/// The entries of a seed's matrix, row by row, for which three SHAKE128 blocks are too few.
fn entries_needing_extra_blocks(seed: &[u8; 64], k: u8) -> Vec<u8> {
    let g = sha3::Sha3_512::digest([&seed[..32], &[k]].concat());
    let is_short = |&entry: &u8| {
        let mut stream = [0; 3 * 168];
        shake::Shake128::digest_xof([&g[..32], &[entry % k, entry / k]].concat(), &mut stream);
        let triples = stream
            .chunks(3)
            .map(|c| u32::from_le_bytes([c[0], c[1], c[2], 0]));
        let candidates = triples.flat_map(|bits| [bits & 0xfff, bits >> 12]);
        candidates.filter(|&c| c < 3329).count() < 256
    };
    (0..k * k).filter(is_short).collect()
}

macro_rules! differential {
    ($module:ident, $set:ident, k = $k:literal) => {
        mod $module {
            use super::*;
            type Ours = kemlane_mlkem::$set;
            type Theirs = ml_kem::DecapsulationKey<ml_kem::$set>;

            /// Compares keys, an encapsulation, and its decapsulation with each of `bits` flipped.
            fn compare(seed: [u8; 64], m: [u8; 32], bits: &[usize]) {
                let theirs = Theirs::from_seed(seed.into());
                let (ek, dk) = (
                    theirs.encapsulation_key().to_bytes(),
                    theirs.to_expanded_bytes(),
                );
                let (c, k) = theirs
                    .encapsulation_key()
                    .encapsulate_deterministic(&m.into());
                let mut cases = vec![(c, k)];
                for bit in bits {
                    let mut forged = c;
                    forged[bit / 8 % c.len()] ^= 1 << (bit % 8);
                    cases.push((forged, theirs.decapsulate(&forged)));
                    assert_ne!(cases.last().unwrap().1, k);
                }

                let seed = Seed::from_bytes(&seed);
                for backend in backends() {
                    let pair = hazmat::key_pair_from_seed::<Ours>(backend, &seed);
                    assert_eq!((&pair.0[..], pair.1.expose_secret()), (&ek[..], &dk[..]));
                    let keys = [
                        hazmat::decapsulation_key_from_seed::<Ours>(backend, &seed),
                        hazmat::decapsulation_key_from_expanded(backend, &dk).unwrap(),
                    ];
                    let public = hazmat::encapsulation_key::<Ours>(backend, &ek).unwrap();
                    let mut sent = vec![
                        hazmat::encapsulate::<Ours>(backend, &ek, &m).unwrap(),
                        hazmat::encapsulate_parsed(&public, &m),
                    ];
                    for key in &keys {
                        assert_eq!(key.to_expanded().expose_secret(), &dk[..]);
                        assert_eq!(key.encapsulation_key(), &public);
                        sent.push(hazmat::encapsulate_parsed(key.encapsulation_key(), &m));
                    }
                    for (ciphertext, secret) in sent {
                        assert_eq!((ciphertext, *secret.expose_secret()), (c.0, k.0));
                    }
                    for (c, k) in &cases {
                        let from_bytes = hazmat::decapsulate::<Ours>(backend, &dk, c);
                        for secret in keys
                            .iter()
                            .map(|key| key.decapsulate(c))
                            .chain([from_bytes])
                        {
                            assert_eq!(*secret.unwrap().expose_secret(), k.0, "{backend}");
                        }
                    }
                }
            }

            #[test]
            fn random_keys_and_forgeries() {
                let rng = &mut ChaCha8Rng::seed_from_u64($k);
                for _ in 0..if emulated() { 4 } else { 40 } {
                    compare(random(rng), random(rng), &[rng.next_u32() as usize]);
                }
            }

            #[test]
            fn a_flipped_bit_anywhere_is_rejected() {
                let rng = &mut ChaCha8Rng::seed_from_u64($k);
                let len = 8 * size_of::<<Ours as kemlane_mlkem::ParameterSet>::Ciphertext>();
                let bits: Vec<_> = (0..len)
                    .step_by(if emulated() { 1021 } else { 61 })
                    .chain([len - 1])
                    .collect();
                compare(random(rng), random(rng), &bits);
            }

            fn batch_cases(count: usize) -> Vec<batches::Case> {
                let rng = &mut ChaCha8Rng::seed_from_u64(10 + $k);
                let exchange = |key: &Theirs, m: [u8; 32]| {
                    let (c, k) = key.encapsulation_key().encapsulate_deterministic(&m.into());
                    let mut forged = c;
                    forged[usize::from(m[0])] ^= 1;
                    batches::Exchange {
                        c: c.to_vec(),
                        k: k.0,
                        forged: forged.to_vec(),
                        rejected: key.decapsulate(&forged).0,
                    }
                };
                let mut first = None;
                let case = |_| {
                    let (seed, m) = (random(rng), random(rng));
                    let key = Theirs::from_seed(seed.into());
                    batches::Case {
                        seed,
                        m,
                        ek: key.encapsulation_key().to_bytes().to_vec(),
                        dk: key.to_expanded_bytes().to_vec(),
                        own: exchange(&key, m),
                        to_first: exchange(first.get_or_insert_with(|| key.clone()), m),
                    }
                };
                (0..count).map(case).collect()
            }

            #[test]
            fn batches_of_every_size_with_bad_items_anywhere() {
                let cases = batch_cases(*batches::sizes().last().unwrap());
                batches::every_size::<Ours>(&cases);
                batches::a_bad_item_spoils_no_other::<Ours>(&cases);
            }

            /// FIPS 203 checks no coefficient of ŝ: ByteDecode₁₂ reduces them.
            #[test]
            fn an_unreduced_secret_vector_and_extreme_ciphertexts() {
                let mut dk = Theirs::from_seed([1; 64].into()).to_expanded_bytes();
                dk[..384 * $k].fill(0xff);
                let theirs = Theirs::from_expanded(&dk).unwrap();
                for (backend, byte) in backends().flat_map(|b| [(b, 0), (b, 0xff)]) {
                    let c = ml_kem::Ciphertext::<ml_kem::$set>::from_fn(|_| byte);
                    let ours = hazmat::decapsulate::<Ours>(backend, &dk, &c).unwrap();
                    assert_eq!(*ours.expose_secret(), theirs.decapsulate(&c).0);
                    let key =
                        hazmat::decapsulation_key_from_expanded::<Ours>(backend, &dk).unwrap();
                    assert_eq!(
                        key.to_expanded().expose_secret(),
                        &theirs.to_expanded_bytes()[..]
                    );
                }
            }

            /// An extra block shifts the whole schedule, differently for each entry.
            #[test]
            fn an_extra_shake_block_at_each_matrix_entry() {
                let rng = &mut ChaCha8Rng::seed_from_u64($k);
                let mut missing: Vec<u8> = (0..$k * $k).collect();
                missing.retain(|&entry| !emulated() || entry % ($k + 1) == 0);
                while !missing.is_empty() {
                    let seed = random(rng);
                    let entries = entries_needing_extra_blocks(&seed, $k);
                    if entries.len() > 1 || entries.iter().any(|entry| missing.contains(entry)) {
                        compare(seed, random(rng), &[0]);
                        missing.retain(|entry| !entries.contains(entry));
                    }
                }
            }
        }
    };
}

differential!(ml_kem_512, MlKem512, k = 2);
differential!(ml_kem_768, MlKem768, k = 3);
differential!(ml_kem_1024, MlKem1024, k = 4);
