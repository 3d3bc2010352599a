//! Runs one check on the backend that `KEMLANE_BACKEND` selects. `cargo xtask` calls this.

mod acvp;
mod timing;

use std::env;
use std::path::Path;

use anyhow::{Result, bail};
use kemlane_harness::taint;
use kemlane_mlkem::Backend;

fn main() -> Result<()> {
    let backend = Backend::selected()?;
    println!("backend {backend}");
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["acvp", dir] => acvp::check(Path::new(dir), backend),
        ["taint"] => taint::every_operation(),
        ["leak", kind] => taint::leak(kind, &mut taint::SecretRng::new(0)),
        ["timing", level, samples] => timing::check(level, samples.parse()?, backend),
        _ => bail!("usage: harness acvp DIR | taint | leak KIND | timing LEVEL SAMPLES"),
    }
}
