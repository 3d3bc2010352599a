//! `kemlane speed`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use getrandom::SysRng;
use kemlane_mlkem::batch;
use kemlane_mlkem::{DecapsulationKey, Error, MlKem512, MlKem768, MlKem1024, ParameterSet, Seed};

use crate::terminal::print;

const TIME_PER_FIGURE: Duration = Duration::from_millis(60);
/// Enough to dwarf reading the clock, and few enough that most samples are not interrupted.
const OPERATIONS_PER_SAMPLE: usize = 16;
const BATCH: usize = 32;

const LEGEND: &str = "
bytes:  keys come and go as bytes, and are checked on every call.
parsed: keys stay in memory, with their matrix and hash.
A batch takes a different key for each operation as bytes, or one parsed key for all.
Key generation and encapsulation include drawing randomness from the system.
";

pub(crate) fn run(backend: &str) -> anyhow::Result<()> {
    print(&format!(
        "ML-KEM on one core with the {backend} backend: median microseconds per operation\n\n"
    ))?;
    let batches = format!("in batches of {BATCH}");
    print(&format!("{:>48}{batches:>27}\n", "one at a time"))?;
    let operations = ["keygen", "encaps", "decaps"].map(|name| format!("{name:>9}"));
    print(&format!("{:21}{}\n", "", operations.concat().repeat(2)))?;
    level::<MlKem512>()?;
    level::<MlKem768>()?;
    level::<MlKem1024>()?;
    print(LEGEND)?;
    if cfg!(debug_assertions) {
        print("This is a debug build. For real figures, build with --release.\n")?;
    }
    Ok(())
}

fn level<P: ParameterSet>() -> anyhow::Result<()> {
    print(&row(P::NAME, "bytes", from_bytes::<P>()?))?;
    print(&row(P::NAME, "parsed", parsed::<P>()?))
}

fn from_bytes<P: ParameterSet>() -> Result<[Duration; 6], Error> {
    let generate = || {
        let seeds = (0..BATCH).map(|_| Seed::generate(&mut SysRng));
        batch::key_pairs_from_seeds::<P>(&seeds.collect::<Result<Vec<_>, _>>()?)
    };
    let pairs = generate()?;
    let eks: Vec<_> = pairs.iter().map(|(ek, _)| ek.as_ref()).collect();
    let mut received = Vec::new();
    for (ek, dk) in &pairs {
        let (ciphertext, _) = P::encapsulate(ek.as_ref(), &mut SysRng)?;
        received.push((dk.expose_secret(), ciphertext));
    }
    let (ek, (dk, ct)) = (eks[0], &received[0]);
    Ok([
        time(1, || P::key_pair_from_seed(&Seed::generate(&mut SysRng)?))?,
        time(1, || P::encapsulate(black_box(ek), &mut SysRng))?,
        time(1, || P::decapsulate(black_box(dk), black_box(ct.as_ref())))?,
        time(BATCH, generate)?,
        time(BATCH, || batch::encapsulate::<P, _>(&eks, &mut SysRng))?,
        time(BATCH, || batch::decapsulate::<P>(black_box(&received)))?,
    ])
}

fn parsed<P: ParameterSet>() -> Result<[Duration; 6], Error> {
    let key = DecapsulationKey::<P>::generate(&mut SysRng)?;
    let public = key.encapsulation_key();
    let encapsulate = || batch::encapsulate_to(black_box(public), BATCH, &mut SysRng);
    let cts: Vec<_> = encapsulate()?.into_iter().map(|(ct, _)| ct).collect();
    Ok([
        time(1, || DecapsulationKey::<P>::generate(&mut SysRng))?,
        time(1, || black_box(public).encapsulate(&mut SysRng))?,
        time(1, || key.decapsulate(black_box(cts[0].as_ref())))?,
        time(BATCH, || batch::generate::<P, _>(BATCH, &mut SysRng))?,
        time(BATCH, encapsulate)?,
        time(BATCH, || Ok(batch::decapsulate_with(&key, black_box(&cts))))?,
    ])
}

fn row(name: &str, mode: &str, times: [Duration; 6]) -> String {
    let figures = times.map(|time| format!("{:>9.2}", time.as_secs_f64() * 1e6));
    format!("{name:<13}{mode:<8}{}\n", figures.concat())
}

/// The median time of one operation, when a call makes `operations` of them.
fn time<T>(
    operations: usize,
    mut call: impl FnMut() -> Result<T, Error>,
) -> Result<Duration, Error> {
    let calls = OPERATIONS_PER_SAMPLE.div_ceil(operations);
    let mut samples = Vec::new();
    let deadline = Instant::now() + TIME_PER_FIGURE;
    while samples.is_empty() || Instant::now() < deadline {
        let started = Instant::now();
        for _ in 0..calls {
            black_box(&call()?);
        }
        samples.push(started.elapsed() / (calls * operations) as u32);
    }
    samples.sort_unstable();
    Ok(samples[samples.len() / 2])
}
