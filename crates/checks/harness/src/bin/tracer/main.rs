//! Runs each operation on several secrets, and requires the same branches and addresses each time.
//!
//! The CPU itself executes every instruction, so this follows code that Valgrind cannot.
//! `cargo xtask constant-time trace` links it statically, at a fixed address below 2 GiB.

#[allow(unsafe_code)]
mod heap;
#[allow(unsafe_code)]
mod machine;
#[allow(unsafe_code)]
mod planted;
mod replay;
mod translate;

use std::env;

use anyhow::{Context, Result, anyhow, bail, ensure};
use kemlane_harness::taint::{self, Operation, SecretRng};
use kemlane_keccak::Backend;

use crate::machine::{Machine, Trace};
use crate::replay::Replay;
use crate::translate::Difference;

fn main() -> Result<()> {
    println!("backend {}", Backend::selected()?);
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let mut tracer = Tracer::new()?;
    match &arguments[..] {
        ["leaks", kinds @ ..] => {
            for kind in kinds {
                let found = tracer.compare(2, &|rng| planted::leak(kind, rng))?;
                println!("{kind}: {}", found.context(format!("missed {kind}"))?);
            }
        }
        ["operations", secrets] => {
            for Operation { name, run } in taint::operations() {
                match tracer
                    .compare(secrets.parse()?, &run)
                    .context(name.clone())?
                {
                    Some(difference) => println!("{name}: {difference}"),
                    None => println!("{} words are equal: {name}", tracer.first.words().len()),
                }
            }
        }
        _ => bail!("usage: tracer leaks KIND... | operations SECRETS"),
    }
    Ok(())
}

struct Tracer {
    machine: Machine,
    replay: &'static Replay,
    first: Trace,
    other: Trace,
}

impl Tracer {
    fn new() -> Result<Self> {
        Ok(Self {
            machine: Machine::new()?,
            replay: Replay::install()?,
            first: Trace::new(),
            other: Trace::new(),
        })
    }

    /// Finds where the trace of some other secret first parts from that of secret 0.
    fn compare(
        &mut self,
        secrets: u32,
        operation: &dyn Fn(&mut SecretRng) -> Result<()>,
    ) -> Result<Option<Difference>> {
        ensure!(secrets >= 2, "a comparison takes two secrets");
        // Being untraced, this run also does whatever a process does only once.
        self.replay.record(|| operation(&mut SecretRng::new(0)))?;
        let mut first_outputs = Vec::new();
        for secret in 0..secrets {
            let trace = match secret {
                0 => &mut self.first,
                _ => &mut self.other,
            };
            let mut result = Ok(());
            let outputs = self.replay.repeat(|| {
                let mut work = || result = operation(&mut SecretRng::new(secret));
                self.machine.run(&mut work, trace);
            });
            // The error is on the traced code's heap, which the next run overwrites.
            result.map_err(|error| anyhow!("with secret {secret}: {error:#}"))?;
            if secret == 0 {
                first_outputs = outputs;
            } else if self.first.words() != self.other.words() {
                return Ok(Some(self.machine.explain(&self.first, &self.other)));
            } else {
                let mut pairs = first_outputs.iter().zip(&outputs);
                ensure!(
                    !outputs.is_empty() && pairs.all(|(first, other)| first != other),
                    "the secrets did not reach every output"
                );
            }
        }
        Ok(None)
    }
}
