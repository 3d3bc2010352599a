//! X25519 in our lanes, beside aws-lc-rs, and what the suite makes of the two.

use std::hint::black_box;
use std::num::NonZero;

use anyhow::{Result, ensure};
use aws_lc_rs::agreement::{self, UnparsedPublicKey, X25519};
use kemlane_suite::Group;
use kemlane_x25519::{Backend, PrivateKey, batch};

use crate::harness::{Harness, Label, Measurement};
use crate::report::Layout;

const KEYS: usize = 32;
const SIZES: [usize; 7] = [1, 2, 3, 4, 5, 8, 32];

pub const LAYOUT: Layout = Layout {
    operations: &["key", "agree", "answer"],
    baseline: |label| Label::new("X25519", &label.operation, "single", "aws-lc-rs"),
    notes: "\
Times are per exchange. In brackets is the speed-up over aws-lc-rs.
key:    a public key from a private key's bytes.
agree:  a secret from a loaded key.
answer: both, from the bytes, as a server does.
suite:  what a handshake runs: the faster of the two at that size, with the draw of its keys.
spread: the widest gap in the row between the slowest and the fastest start.",
};

/// A private key's bytes, and a peer's public key.
type Input = ([u8; 32], [u8; 32]);

pub fn measure(rounds: NonZero<usize>) -> Result<Vec<Measurement>> {
    let backend = Backend::selected()?;
    let random = || std::array::from_fn(|_| fastrand::u8(..));
    let inputs: &[Input] = Vec::from_iter((0..KEYS).map(|_| (random(), random()))).leak();
    let mut harness = Harness::default();
    enter_aws_lc(&mut harness, inputs);
    for size in SIZES {
        enter_kemlane(&mut harness, backend, inputs, size)?;
    }
    Ok(harness.run(rounds))
}

fn aws_lc_key(scalar: &[u8; 32]) -> agreement::PrivateKey {
    agreement::PrivateKey::from_private_key(&X25519, scalar).expect("any bytes are a key")
}

fn aws_lc_public(key: &agreement::PrivateKey) -> [u8; 32] {
    let public = key.compute_public_key().expect("a public key");
    public.as_ref().try_into().expect("32 bytes")
}

fn aws_lc_secret(key: &agreement::PrivateKey, peer: &[u8; 32]) -> [u8; 32] {
    let peer = UnparsedPublicKey::new(&X25519, peer);
    agreement::agree(key, peer, (), |secret| secret.try_into().map_err(drop)).expect("a secret")
}

fn aws_lc_answer((scalar, peer): &Input) -> [[u8; 32]; 2] {
    let key = aws_lc_key(scalar);
    [aws_lc_public(&key), aws_lc_secret(&key, peer)]
}

/// Each call of `run` gets the next `size` of the items.
fn enter<I, O>(
    harness: &mut Harness,
    (operation, implementation): (&str, &str),
    (items, size): (&'static [I], usize),
    run: impl Fn(&[I]) -> O + 'static,
) {
    let mode = match size {
        1 => "single".into(),
        _ => format!("batch-{size}"),
    };
    let label = Label::new("X25519", operation, &mode, implementation);
    let mut batches = items.chunks_exact(size).cycle();
    harness.add(label, size as u32, move || {
        black_box(batches.next().map(&run));
    });
}

fn enter_aws_lc(harness: &mut Harness, inputs: &'static [Input]) {
    let loaded = inputs.iter().map(|(key, peer)| (aws_lc_key(key), peer));
    let loaded = &*Vec::from_iter(loaded).leak();
    enter(harness, ("key", "aws-lc-rs"), (inputs, 1), |one| {
        aws_lc_public(&aws_lc_key(&one[0].0))
    });
    enter(harness, ("agree", "aws-lc-rs"), (loaded, 1), |one| {
        aws_lc_secret(&one[0].0, one[0].1)
    });
    enter(harness, ("answer", "aws-lc-rs"), (inputs, 1), |one| {
        aws_lc_answer(&one[0])
    });
}

fn enter_kemlane(
    harness: &mut Harness,
    backend: Backend,
    inputs: &'static [Input],
    size: usize,
) -> Result<()> {
    let load =
        |inputs: &[Input]| Vec::from_iter(inputs.iter().map(|it| PrivateKey::from_bytes(&it.0)));
    let answer = move |inputs: &[Input]| {
        batch::answer(
            backend,
            load(inputs).iter().zip(inputs.iter().map(|it| &it.1)),
        )
    };
    for (ours, input) in answer(&inputs[..size]).into_iter().zip(inputs) {
        let ours = ours.map(|it| [it.public_key, *it.secret.expose_secret()])?;
        ensure!(
            ours == aws_lc_answer(input),
            "aws-lc-rs gives another answer"
        );
    }
    let loaded = load(inputs).into_iter().zip(inputs.iter().map(|it| &it.1));
    let loaded = &*Vec::from_iter(loaded).leak();
    enter(harness, ("key", "kemlane"), (inputs, size), move |inputs| {
        batch::public_keys(backend, &load(inputs))
    });
    enter(
        harness,
        ("agree", "kemlane"),
        (loaded, size),
        move |loaded| batch::agree(backend, loaded.iter().map(|(key, peer)| (key, *peer))),
    );
    enter(harness, ("answer", "kemlane"), (inputs, size), answer);
    enter(harness, ("answer", "suite"), (inputs, size), |inputs| {
        let items = inputs.iter().map(|it| (&Group::X25519, it.1.to_vec()));
        kemlane_suite::batch::answer(items.collect())
    });
    Ok(())
}
