//! SLH-DSA's rows. It has no batches, since one signature fills the lanes.

use std::hint::black_box;

use getrandom::SysRng;
use kemlane_slhdsa::*;

use super::{MESSAGE, cells, median};
use crate::terminal::print;

pub(super) fn print_table() -> anyhow::Result<()> {
    print(&format!(
        "\n{:21}{:>12}{:>12}{:>12}\n",
        "", "keygen", "sign", "verify"
    ))?;
    [
        row::<SlhDsaSha2_128f>,
        row::<SlhDsaSha2_128s>,
        row::<SlhDsaSha2_192f>,
        row::<SlhDsaSha2_192s>,
        row::<SlhDsaSha2_256f>,
        row::<SlhDsaSha2_256s>,
        row::<SlhDsaShake128f>,
        row::<SlhDsaShake128s>,
        row::<SlhDsaShake192f>,
        row::<SlhDsaShake192s>,
        row::<SlhDsaShake256f>,
        row::<SlhDsaShake256s>,
    ]
    .iter()
    .try_for_each(|row| row())
}

/// An `s` set takes long enough that no key or signature is made off the clock.
fn row<P: ParameterSet>() -> anyhow::Result<()> {
    let (mut keys, mut signatures) = (Vec::new(), Vec::new());
    let generating = median(1, 1, || {
        SigningKey::<P>::generate(&mut SysRng).map(|it| keys.push(it))
    })?;
    let key = &keys[0];
    let signing = median(1, 1, || {
        key.sign(MESSAGE, &mut SysRng).map(|it| signatures.push(it))
    })?;
    // Each signature has its own digest, which decides how many hashes verify it.
    let mut signatures = signatures.iter().cycle();
    let verifying = median(1, 1, || {
        let signature = signatures.next().expect("there is a sample of signing");
        key.verifying_key().verify(MESSAGE, black_box(signature))
    })?;
    let figures = cells(&[generating, signing, verifying], 12);
    print(&format!("{:<21}{figures}\n", P::NAME))
}
