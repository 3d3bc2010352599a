//! The suite's X448, which is `crrl`'s. It has no backends, so only Valgrind follows it.

use anyhow::{Result, ensure};
use crrl::x448::{x448, x448_base};
use rand_core::TryRng;

use super::{Operation, SecretRng};
use crate::tracker::is_secret;

pub(super) fn operation() -> Operation {
    Operation::new("X448".into(), exchange)
}

fn exchange(rng: &mut SecretRng) -> Result<()> {
    let mut scalar = [0; 56];
    rng.try_fill_bytes(&mut scalar)?;
    let outputs = [x448_base(&scalar), x448(&[9; 56], &scalar)];
    let is_marked = outputs.iter().all(|output| is_secret(output));
    ensure!(is_marked, "an output is not marked");
    Ok(())
}
