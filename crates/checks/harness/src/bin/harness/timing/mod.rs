//! Whether time tells two classes of secret apart. The method is dudect's (Reparaz, Balasch and
//! Verbauwhede, "Dude, is my code constant time?").
//!
//! Time may depend on ρ, which is public. So both classes share a public key, or else draw
//! theirs alike.

mod experimental;
mod statistics;
mod stopwatch;

use anyhow::{Result, bail, ensure};
use chacha20::ChaCha8Rng;
use kemlane_harness::{planted, taint::public_part};
use kemlane_keccak::{Function, hash_many};
use kemlane_mlkem::{Backend, DecapsulationKey, MlKem512, MlKem768, MlKem1024};
use kemlane_mlkem::{ParameterSet, Seed, batch, hazmat};
use rand_core::Rng;

use statistics::Difference;
use stopwatch::compare;

/// The |t| above which dudect calls a leak certain.
const THRESHOLD: f64 = 10.0;
/// Fills the lanes of every backend.
const BATCH: usize = 8;
const RIGHT: &str = "the input is well formed";

pub(crate) fn check(level: &str, samples: usize, backend: Backend) -> Result<()> {
    match level {
        "512" => at_level::<MlKem512>(samples, backend),
        "768" => at_level::<MlKem768>(samples, backend),
        "1024" => at_level::<MlKem1024>(samples, backend),
        _ => bail!("the levels are 512, 768 and 1024"),
    }
}

fn at_level<P: ParameterSet>(samples: usize, backend: Backend) -> Result<()> {
    let key = DecapsulationKey::<P>::from_seed(&Seed::from_bytes(&[1; 64]))?;
    let (public, dk) = (key.encapsulation_key(), key.to_expanded());
    let (ek, dk) = (public.as_bytes().as_ref(), dk.expose_secret());
    let encrypt = |m: &[u8; 32]| hazmat::encapsulate_parsed(public, m).0;
    let (c, c_len, dk_len) = (encrypt(&[0; 32]), P::CIPHERTEXT_LEN, dk.len());

    let messages = |class, rng: &mut ChaCha8Rng, out: &mut [u8]| {
        let mut m = [0; 32];
        zero_or_random(class, rng, &mut m);
        out.copy_from_slice(encrypt(&m).as_ref());
    };
    let forgeries = |class, rng: &mut ChaCha8Rng, out: &mut [u8]| {
        for c in out.chunks_mut(c_len) {
            messages(true, rng, c);
            c[0] ^= u8::from(class);
        }
    };
    let keys = |class, rng: &mut ChaCha8Rng, out: &mut [u8]| {
        zero_or_random(class, rng, out);
        out[public_part::<P>()].copy_from_slice(&dk[public_part::<P>()]);
    };
    let seeds = |class, rng: &mut ChaCha8Rng, out: &mut [u8]| {
        out.chunks_mut(64)
            .for_each(|seed| seed_by_noise::<P>(backend, class, rng, seed));
    };

    println!("{}, {samples} samples each\n    |t|       ns", P::NAME);
    let leak = compare(samples, (c_len, &messages), |c| {
        key.decapsulate(c)
            .map(|k| planted::branch(&k.expose_secret()[..8]))
    })?;
    println!(
        "{:7.1}{:9.1}  planted: branches on 64 secret bits",
        leak.t, leak.ns
    );
    ensure!(
        leak.t > THRESHOLD,
        "the planted leak was missed; use more samples or a quieter machine"
    );

    let mut leaks = 0;
    macro_rules! test {
        ($name:literal, $len:expr, $inputs:ident, $operation:expr) => {
            leaks += report($name, compare(samples, ($len, &$inputs), $operation)?);
        };
    }
    test!("decaps: valid or forged", c_len, forgeries, |c| {
        P::decapsulate(dk, c).expect(RIGHT)
    });
    test!("decaps, parsed: valid or forged", c_len, forgeries, |c| {
        key.decapsulate(c).expect(RIGHT)
    });
    test!(
        "decaps, batch: valid or forged",
        BATCH * c_len,
        forgeries,
        |all| { batch::decapsulate_with(&key, &Vec::from_iter(all.chunks(c_len))) }
    );
    test!("decaps, parsed: zero or random m", c_len, messages, |c| {
        key.decapsulate(c).expect(RIGHT)
    });
    test!("decaps: zero or random key", dk_len, keys, |dk| {
        P::decapsulate(dk, c.as_ref()).expect(RIGHT)
    });
    test!("parse and export: zero or random key", dk_len, keys, |dk| {
        DecapsulationKey::<P>::from_expanded(dk)
            .expect(RIGHT)
            .to_expanded()
    });
    test!("encaps: zero or random m", 32, zero_or_random, |m| {
        hazmat::encapsulate::<P>(backend, ek, &m.as_chunks().0[0]).expect(RIGHT)
    });
    test!(
        "encaps, batch: zero or random m",
        BATCH * 32,
        zero_or_random,
        |all| { hazmat::batch::encapsulate_to(public, all.as_chunks().0).expect(RIGHT) }
    );
    test!("keygen: light or heavy noise", 64, seeds, |seed| {
        P::key_pair_from_seed(&Seed::from_bytes(&seed.as_chunks().0[0])).expect(RIGHT)
    });
    for (name, found) in experimental::compare_all::<P>(samples, backend)? {
        leaks += report(name, found);
    }
    ensure!(
        leaks == 0,
        "|t| is above {THRESHOLD} in {leaks} of the tests"
    );
    Ok(())
}

/// Prints a row, and counts it if it is a leak.
fn report(name: &str, found: Difference) -> usize {
    println!("{:7.1}{:9.1}  {name}", found.t, found.ns);
    usize::from(found.t > THRESHOLD)
}

fn zero_or_random(class: bool, rng: &mut ChaCha8Rng, out: &mut [u8]) {
    match class {
        false => out.fill(0),
        true => rng.fill_bytes(out),
    }
}

/// A fixed seed would fix ρ too. So all seeds are fresh, and their class is whether the first
/// noise polynomial is sampled from unusually few or unusually many one bits.
fn seed_by_noise<P: ParameterSet>(
    backend: Backend,
    heavy: bool,
    rng: &mut ChaCha8Rng,
    seed: &mut [u8],
) {
    let k = (P::ENCAPSULATION_KEY_LEN / 384) as u8;
    let hash = |function, prefix: &[u8], byte, out: &mut [u8]| {
        hash_many(backend, function, &mut [(&[prefix, &[byte]].concat(), out)]);
    };
    loop {
        rng.fill_bytes(seed);
        let (mut rho_and_sigma, mut noise) = ([0; 64], [0; 128]);
        hash(Function::Sha3_512, &seed[..32], k, &mut rho_and_sigma);
        hash(Function::Shake256, &rho_and_sigma[32..], 0, &mut noise);
        // The mean is 512, and the standard deviation 16.
        let ones: u32 = noise.iter().map(|byte| byte.count_ones()).sum();
        if ones.abs_diff(512) >= 16 && (ones > 512) == heavy {
            return;
        }
    }
}
