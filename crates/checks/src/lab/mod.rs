//! The lab's public-key bytes against those of two papers.

pub(crate) mod network;
mod papers;
mod row;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::row::{Object, Row, lab_with};
use crate::workspace;

/// Far more than the headers, extensions and names around a flight's objects.
const MAX_FRAMING: usize = 1024;

#[derive(clap::Args)]
pub struct Options {
    /// Check level 1 only
    #[arg(long)]
    quick: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let (binary, cache) = (workspace::release_binary()?, tempfile::tempdir()?);
    let lab = |args: &[&str]| rows(&binary, cache.path(), args);

    let levels = if options.quick { "1" } else { "1,3,5" };
    let rows = lab(&["--protocols", "tls13", "--levels", levels])?;
    let mut checked = 0;
    for &(level, profile, sums) in papers::EXPERIMENTS {
        if options.quick && level != 1 {
            continue;
        }
        for (variant, published) in VARIANTS.into_iter().zip(sums) {
            let row = find(&rows, level, profile, variant)?;
            let difference = row.objects.iter().map(papers::difference).sum();
            compare(row, published.saturating_add_signed(difference))?;
            checked += 1;
        }
    }
    println!("Wiggers's tables: {checked} sums agree, but for the listed differences");

    let file = workspace::root().join("docs/dev/round-2.toml");
    let file = file.to_str().context("the checkout's path is not UTF-8")?;
    let profiles = papers::KEMTLS.map(|(profile, ..)| profile).join(",");
    let rows = lab(&[
        "--protocols=tls13,kemtls",
        "--levels=1",
        "--what-if",
        file,
        "--profiles",
        &profiles,
    ])?;
    for (profile, intermediate, published) in papers::KEMTLS {
        compare(find(&rows, 1, profile, (false, intermediate))?, published)?;
    }
    println!("The KEMTLS paper: {} totals agree", papers::KEMTLS.len());
    Ok(())
}

/// Whether a handshake is mutual, and whether it has the intermediate.
const VARIANTS: [(bool, bool); 4] = [(false, false), (false, true), (true, false), (true, true)];

fn rows(binary: &Path, cache: &Path, args: &[&str]) -> Result<Vec<Row>> {
    let mut command = Command::new(binary);
    command.env("KEMLANE_LAB_CACHE", cache);
    let json = lab_with(&mut command, &[&["--all", "--links=fast"], args].concat())?;
    Ok(serde_json::from_str(&json)?)
}

fn find<'a>(rows: &'a [Row], level: u8, profile: &str, variant: (bool, bool)) -> Result<&'a Row> {
    let is_it = |row: &&Row| {
        (row.level, &*row.profile, (row.mutual, row.intermediate)) == (level, profile, variant)
    };
    let row = rows.iter().find(is_it);
    row.with_context(|| format!("no row for {profile} at level {level}, {variant:?}"))
}

/// The objects must add up to `expected`, and account for the bytes that were really sent.
fn compare(row: &Row, expected: usize) -> Result<()> {
    let found = row.public_key_bytes;
    ensure!(found == expected, "{row}: {found} bytes, not {expected}");
    for (index, flight) in row.flights.iter().enumerate() {
        let objects = row.objects.iter().filter(|object| object.flight == index);
        let (objects, sent): (usize, _) = (objects.map(|object| object.bytes).sum(), flight.bytes);
        // Every 16 KiB takes another record.
        let most = objects + objects / 512 + MAX_FRAMING;
        ensure!(
            (objects..=most).contains(&sent),
            "{row}: flight {index} has {sent} bytes, and its objects {objects}"
        );
    }
    Ok(())
}
