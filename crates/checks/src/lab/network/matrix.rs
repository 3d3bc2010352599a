//! The paper's whole matrix, measured and modelled. It needs an idle machine.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::paper;
use crate::lab::row::{Row, lab};

const PROFILES: [&str; 9] = [
    "errr", "KDDD", "KFFF", "KDFF", "KSfSfSf", "KSsSsSs", "KSsXX", "KDXX", "HDDD",
];
const TOLERANCE_PERCENT: f64 = 5.0;
const WORST_ROWS: usize = 8;

pub(super) fn check(kemlane: &Path, kept: Option<&Path>) -> Result<()> {
    let mut rows = Vec::new();
    for level in [1, 3, 5] {
        for profile in PROFILES {
            let file = kept.map(|dir| dir.join(format!("{profile}-{level}.json")));
            let json = match file.as_ref().filter(|file| file.exists()) {
                Some(file) => fs::read_to_string(file)?,
                None => measure(kemlane, profile, level)?,
            };
            rows.extend(Row::all_in(&json, "measured")?);
            if let Some((dir, file)) = kept.zip(file) {
                fs::create_dir_all(dir)?;
                fs::write(file, json)?;
            }
        }
    }
    ensure!(rows.len() == 3 * PROFILES.len() * 8, "rows are missing");
    beside_paper(&rows).and(beside_model(&rows))
}

fn measure(kemlane: &Path, profile: &str, level: u8) -> Result<String> {
    println!("measuring {profile} at level {level}");
    // Small SLH-DSA signatures take seconds, so those handshakes run one at a time.
    let samples = if profile.starts_with("KSs") { 3 } else { 15 };
    let words = format!("--measure --samples {samples} --profiles {profile} --levels {level}");
    lab(&mut Command::new(kemlane), &format!("{words} {VARIANTS}"))
}

const VARIANTS: &str = "--all --protocols tls13";

fn beside_paper(rows: &[Row]) -> Result<()> {
    let (mut excesses, mut misses) = (Vec::new(), 0);
    for row in rows {
        let Some((ms, round_trips)) = paper::figures(row) else {
            continue;
        };
        let excess = percent_over(row.client_got_response_ms, ms);
        if row.round_trips != round_trips || excess > TOLERANCE_PERCENT {
            println!(
                "{row}: {} round trips for {round_trips}, {excess:+.1}%",
                row.round_trips
            );
            misses += 1;
        }
        excesses.push((excess, row, ms));
    }
    let total = paper::ROWS;
    ensure!(
        excesses.len() == total,
        "some of the paper's rows are missing"
    );
    println!(
        "\nthe paper: {} of {total} rows have its round trips and at most 5% more time",
        total - misses
    );
    excesses.sort_by(|a, b| b.0.total_cmp(&a.0));
    print_worst(&excesses);
    ensure!(misses == 0, "{misses} rows differ from the paper's");
    Ok(())
}

fn beside_model(rows: &[Row]) -> Result<()> {
    let mut errors = Vec::new();
    for row in rows {
        let ms = row.modelled_response_ms.unwrap_or(f64::INFINITY);
        errors.push((percent_over(ms, row.client_got_response_ms), row, ms));
    }
    errors.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let is_close = |it: &&(f64, &Row, f64)| it.0.abs() <= TOLERANCE_PERCENT;
    let (close, total) = (errors.iter().filter(is_close).count(), rows.len());
    let median = errors[total / 2].0.abs();
    println!(
        "\nthe model: {close} of {total} rows are within 5%; the median error is {median:.1}%"
    );
    print_worst(&errors);
    ensure!(
        close * 10 >= total * 9,
        "fewer than nine rows in ten are within 5% of the model"
    );
    Ok(())
}

fn print_worst(rows: &[(f64, &Row, f64)]) {
    for (percent, row, other_ms) in rows.iter().take(WORST_ROWS) {
        let ms = row.client_got_response_ms;
        println!("  {percent:+5.1}%  measured {ms:6.1} ms, against {other_ms:6.1}  {row}");
    }
}

fn percent_over(ms: f64, reference_ms: f64) -> f64 {
    (ms / reference_ms - 1.0) * 100.0
}
