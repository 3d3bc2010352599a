//! `kemlane speed`.

mod ml_dsa;
mod ml_kem;
mod slh_dsa;

use std::hint::black_box;
use std::time::{Duration, Instant};

use crate::terminal::print;

const TIME_PER_FIGURE: Duration = Duration::from_millis(60);
/// Enough to dwarf reading the clock, and few enough that most samples are not interrupted.
const OPERATIONS_PER_SAMPLE: usize = 16;
const BATCH: usize = 32;
/// As long as what a TLS 1.3 handshake signs, with SHA-256.
const MESSAGE: &[u8] = &[0x20; 130];

const LEGEND: &str = "
bytes:  keys come and go as bytes, and are checked on every call.
parsed: keys stay in memory, with their matrix and hash.
A batch takes a different key for each operation as bytes, or one parsed key for all.
Key generation, encapsulation and signing include drawing randomness from the system.
ML-DSA signs from a seed in the row of bytes, and generates no keys in batches.
SLH-DSA signs one message at a time, with a key that stays in memory.
";

/// Three operations one at a time, and then those that have batches.
type Figures = [Option<Duration>; 6];

pub(crate) fn run(backend: &str) -> anyhow::Result<()> {
    print(&format!(
        "One core with the {backend} backend: median microseconds per operation\n"
    ))?;
    ml_kem::print_table()?;
    ml_dsa::print_table()?;
    slh_dsa::print_table()?;
    print(LEGEND)?;
    if cfg!(debug_assertions) {
        print("This is a debug build. For real figures, build with --release.\n")?;
    }
    Ok(())
}

fn print_heading(operations: [&str; 3]) -> anyhow::Result<()> {
    let batches = format!("in batches of {BATCH}");
    print(&format!("\n{:>48}{batches:>27}\n", "one at a time"))?;
    let operations = operations.map(|name| format!("{name:>9}"));
    print(&format!("{:21}{}\n", "", operations.concat().repeat(2)))
}

fn print_row(name: &str, mode: &str, figures: Figures) -> anyhow::Result<()> {
    print(&format!("{name:<13}{mode:<8}{}\n", cells(&figures, 9)))
}

fn cells(figures: &[Option<Duration>], width: usize) -> String {
    let cell = |figure: &Option<Duration>| match figure {
        Some(time) => format!("{:>width$.2}", time.as_secs_f64() * 1e6),
        None => format!("{:>width$}", "-"),
    };
    figures.iter().map(cell).collect()
}

/// The median time of one operation, when a call makes `operations` of them.
fn time<T, E>(
    operations: usize,
    call: impl FnMut() -> Result<T, E>,
) -> Result<Option<Duration>, E> {
    median(OPERATIONS_PER_SAMPLE.div_ceil(operations), operations, call)
}

/// The same, with so many `calls` to a sample. It takes one sample at least.
fn median<T, E>(
    calls: usize,
    operations: usize,
    mut call: impl FnMut() -> Result<T, E>,
) -> Result<Option<Duration>, E> {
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
    Ok(samples.get(samples.len() / 2).copied())
}
