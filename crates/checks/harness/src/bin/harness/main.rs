//! Runs one check on the backend that `KEMLANE_BACKEND` selects. `cargo xtask` calls this.

mod acvp;
mod lamps;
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
        ["vectors", dir] => {
            acvp::check(&Path::new(dir).join("acvp"), backend)?;
            lamps::check(&Path::new(dir).join("lamps/ml-dsa"))
        }
        ["taint"] => taint::every_operation(),
        ["leak", kind] => taint::leak(kind, &mut taint::SecretRng::new(0)),
        ["timing", level, samples] => timing::check(level, samples.parse()?, backend),
        _ => bail!("usage: harness vectors DIR | taint | leak KIND | timing LEVEL SAMPLES"),
    }
}
