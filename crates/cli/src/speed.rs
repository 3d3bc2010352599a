//! `kemlane speed`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use getrandom::SysRng;
use kemlane_mlkem::{DecapsulationKey, Error, MlKem512, MlKem768, MlKem1024, ParameterSet, Seed};

use crate::terminal::print;

const TIME_PER_FIGURE: Duration = Duration::from_millis(100);
/// Enough to dwarf reading the clock, and few enough that most samples are not interrupted.
const CALLS_PER_SAMPLE: u32 = 16;

const LEGEND: &str = "
single: keys come and go as bytes, and are checked on every call.
parsed: keys stay in memory, with their matrix and hash.
Key generation and encapsulation include drawing randomness from the system.
";

pub(crate) fn run(backend: &str) -> anyhow::Result<()> {
    print(&format!(
        "ML-KEM on one core with the {backend} backend: median microseconds per call\n\n"
    ))?;
    print(&format!(
        "{:<21}{:>9}{:>9}{:>9}\n",
        "", "keygen", "encaps", "decaps"
    ))?;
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
    let key = DecapsulationKey::<P>::generate(&mut SysRng)?;
    let (public, expanded) = (key.encapsulation_key(), key.to_expanded());
    let (ciphertext, _) = public.encapsulate(&mut SysRng)?;
    let (ek, dk, ct) = (
        public.as_bytes().as_ref(),
        expanded.expose_secret(),
        ciphertext.as_ref(),
    );

    let single = [
        time(|| P::key_pair_from_seed(&Seed::generate(&mut SysRng)?))?,
        time(|| P::encapsulate(black_box(ek), &mut SysRng))?,
        time(|| P::decapsulate(black_box(dk), black_box(ct)))?,
    ];
    print(&row(P::NAME, "single", single))?;
    let parsed = [
        time(|| DecapsulationKey::<P>::generate(&mut SysRng))?,
        time(|| black_box(public).encapsulate(&mut SysRng))?,
        time(|| black_box(&key).decapsulate(black_box(ct)))?,
    ];
    print(&row(P::NAME, "parsed", parsed))
}

fn row(name: &str, mode: &str, times: [Duration; 3]) -> String {
    let [keygen, encaps, decaps] = times.map(|time| time.as_secs_f64() * 1e6);
    format!("{name:<13}{mode:<8}{keygen:>9.2}{encaps:>9.2}{decaps:>9.2}\n")
}

/// The median time of one call.
fn time<T>(mut operation: impl FnMut() -> Result<T, Error>) -> Result<Duration, Error> {
    let mut samples = Vec::new();
    let deadline = Instant::now() + TIME_PER_FIGURE;
    while samples.is_empty() || Instant::now() < deadline {
        let started = Instant::now();
        for _ in 0..CALLS_PER_SAMPLE {
            black_box(&operation()?);
        }
        samples.push(started.elapsed() / CALLS_PER_SAMPLE);
    }
    samples.sort_unstable();
    Ok(samples[samples.len() / 2])
}
