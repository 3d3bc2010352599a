//! Times a client's offer and finish with the key pool on and off, in processes that take turns.
//!
//! `cargo run --release -p kemlane-suite --example key_pool`

use std::env;
use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};

use kemlane_suite::{Group, key_pool};

const PROCESSES: usize = 21;
const SAMPLES: usize = 31;
/// A whole number of batches, so that each sample pays for its own keys.
const EXCHANGES_PER_SAMPLE: u32 = 16;
/// Enough for batches to reach their full size.
const WARM_UP: u32 = 512;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    if let Some(name) = env::args().nth(1) {
        return measure(Group::by_name(&name)?);
    }
    key_pool::enable();
    if let Some(off) = key_pool::status().off {
        return Err(format!("the key pool is off: {off}").into());
    }
    println!("Median microseconds for an offer and its finish");
    println!("{:<16}{:>8}{:>8}{:>8}", "", "off", "on", "gain");
    for name in ["MLKEM512", "MLKEM768", "MLKEM1024", "X25519MLKEM768"] {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..PROCESSES {
            for (setting, times) in ["off", "on"].into_iter().zip(&mut times) {
                let mut child = Command::new(env::current_exe()?);
                let output = child.arg(name).env("KEMLANE_KEY_POOL", setting).output()?;
                times.push(str::from_utf8(&output.stdout)?.trim().parse()?);
            }
        }
        let [off, on] = times.map(median);
        println!("{name:<16}{off:>8.2}{on:>8.2}{:>7.3}×", off / on);
    }
    Ok(())
}

fn measure(group: &'static Group) -> Result<()> {
    exchange(group, WARM_UP)?;
    let samples = (0..SAMPLES).map(|_| exchange(group, EXCHANGES_PER_SAMPLE));
    println!("{}", median(samples.collect::<Result<_>>()?));
    Ok(())
}

/// The client's mean time, in microseconds.
fn exchange(group: &'static Group, count: u32) -> Result<f64> {
    let mut total = Duration::ZERO;
    for _ in 0..count {
        let started = Instant::now();
        let offer = group.offer()?;
        total += started.elapsed();
        let (share, _) = group.answer(offer.share())?;
        let started = Instant::now();
        offer.finish(&share)?;
        total += started.elapsed();
    }
    Ok(total.as_secs_f64() * 1e6 / f64::from(count))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
