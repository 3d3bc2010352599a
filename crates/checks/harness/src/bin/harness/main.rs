//! Runs one check on the backend that `KEMLANE_BACKEND` selects. `cargo xtask` calls this.

mod acvp;
mod lamps;
mod slhdsa;
mod timing;

use std::env;
use std::path::Path;

use anyhow::{Result, bail};
use kemlane_harness::taint;
use kemlane_mlkem::Backend;

use self::slhdsa::Extent;

fn main() -> Result<()> {
    let backend = Backend::selected()?;
    println!("backend {backend}");
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["vectors", dir] => {
            acvp::check(&Path::new(dir).join("acvp"), backend)?;
            lamps::check(&Path::new(dir).join("lamps/ml-dsa"))
        }
        ["slh-dsa", dir, "all"] => slhdsa::check(Path::new(dir), Extent::All),
        ["slh-dsa", dir, "sample"] => slhdsa::check(Path::new(dir), Extent::Sample),
        ["taint"] => taint::every_operation(),
        ["leak", kind] => taint::leak(kind, &mut taint::SecretRng::new(0)),
        ["timing", level, samples] => timing::check(level, samples.parse()?, backend),
        _ => bail!(
            "usage: harness vectors DIR | slh-dsa DIR all|sample | taint | leak KIND | \
             timing LEVEL SAMPLES"
        ),
    }
}
