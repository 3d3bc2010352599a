//! How much stack each operation uses, and what it leaves on the stack and in freed memory.
//! `--nocapture` prints the figures.

#[path = "../common/mod.rs"]
mod common;
// A link to ML-KEM's, which `cargo package` follows.
mod gauge;

use kemlane_slhdsa::{Backend, ParameterSet, SigningKey, hazmat};

use common::{Replay, bytes};
use gauge::{Pieces, judge, remains};

/// The 20 KiB that signing wipes, and its callers' frames.
const BUDGET: usize = 22 * 1024;

/// As bytes, as SHA-2's words, in HMAC's pads, and a word to every lane.
fn forms(secret: &[u8]) -> Vec<u8> {
    let swapped = |size| {
        secret
            .chunks(size)
            .flat_map(|word| word.iter().rev().copied())
    };
    let words = Vec::from_iter(swapped(4));
    let mut forms = [secret, &words].concat();
    forms.extend(swapped(8));
    forms.extend(words.chunks(4).flat_map(|word| word.repeat(2)));
    forms.extend(
        [0x36, 0x5c]
            .iter()
            .flat_map(|pad| secret.iter().map(move |byte| byte ^ pad)),
    );
    forms
}

fn fits_the_budget_and_leaves_no_secret<P: ParameterSet>() {
    let (seed, n) = (bytes(P::SEED_LEN, 1), P::SEED_LEN / 3);
    let mut secrets = Pieces::of(&[
        ("SK.seed", &forms(&seed[..n])),
        ("SK.prf", &forms(&seed[n..2 * n])),
    ]);
    // After SHA-2's 22-byte address, each word holds two halves.
    secrets.add("SK.seed, shifted", &forms(&seed[2..n - 6]), 8);
    // An emulator is there for one backend, and would take minutes to sign with the larger sets.
    let emulated = std::env::var_os("KEMLANE_TEST_EMULATED").is_some();
    for backend in Backend::available().filter(|&it| !emulated || Backend::selected() == Ok(it)) {
        let key = hazmat::signing_key_from_seed::<P>(backend, &seed).unwrap();
        let mut damaged = key.expose_secret().to_vec();
        damaged[3 * n] ^= 1;
        let mut remains = Vec::from(remains![
            hazmat::signing_key_from_seed::<P>(backend, &seed),
            hazmat::signing_key_from_bytes::<P>(backend, &damaged),
            SigningKey::<P>::generate(&mut Replay::new(&seed)),
            key.clone(),
            key.verifying_key()
                .verify(b"text", &vec![0; P::SIGNATURE_LEN]),
        ]);
        if !emulated || P::NAME == "SLH-DSA-SHA2-128f" {
            remains.extend(remains![key.sign(b"text", &mut Replay::new(&[5])),]);
        }
        judge(&format!("{} {backend}", P::NAME), &secrets, &remains);
        // Chain values are hard to tell in their lanes, so none may lie deeper than the wipe.
        for (operation, remains) in remains.iter().filter(|(it, _)| it.contains("sign")) {
            assert!(remains.stack[128..1024] == [0; 896], "{operation}");
        }
    }
}

#[test]
fn sha2() {
    fits_the_budget_and_leaves_no_secret::<kemlane_slhdsa::SlhDsaSha2_128f>();
    fits_the_budget_and_leaves_no_secret::<kemlane_slhdsa::SlhDsaSha2_192f>();
    fits_the_budget_and_leaves_no_secret::<kemlane_slhdsa::SlhDsaSha2_256f>();
}

#[test]
fn shake() {
    fits_the_budget_and_leaves_no_secret::<kemlane_slhdsa::SlhDsaShake128f>();
    fits_the_budget_and_leaves_no_secret::<kemlane_slhdsa::SlhDsaShake192f>();
    fits_the_budget_and_leaves_no_secret::<kemlane_slhdsa::SlhDsaShake256f>();
}
