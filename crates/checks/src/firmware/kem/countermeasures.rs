//! What each countermeasure costs, as in table 12 of Špaček's thesis, and whether it is right.

use std::path::Path;

use anyhow::{Result, ensure};
use kemlane_mlkem::Countermeasure;

use super::bench::Bench;
use super::{acvp, counts};
use crate::firmware::Image;

const SET: &str = "ML-KEM-1024";
const SIX: &[Countermeasure] = Countermeasure::ALL.split_at(1).1;

/// `dir` holds the ACVP cases.
pub(super) fn run(image: &Image, dir: &Path) -> Result<()> {
    println!("\nThe countermeasures.\n{}", counts::HEADING);
    let plain = counts::measure(image, SET, Countermeasure::None.name())?;
    let rows = SIX.iter().map(|it| counts::measure(image, SET, it.name()));
    let rows: Vec<_> = rows.collect::<Result<_>>()?;

    println!("\nOverhead           Generate  Encapsulate  Decapsulate");
    for (choice, row) in SIX.iter().zip(rows) {
        let overheads = [0, 1, 2].map(|i| 100.0 * (f64::from(row[i]) / f64::from(plain[i]) - 1.0));
        let [generate, encapsulate, decapsulate] = overheads;
        println!("{choice:<16}  {generate:>8.1}%  {encapsulate:>10.1}%  {decapsulate:>10.1}%");
        // Right results alone would not show that it ran.
        let ran = overheads.iter().all(|&percent| percent > 1.0);
        ensure!(ran, "{choice} costs what the plain transforms do");
    }

    let bench = &mut Bench::start(image)?;
    (SIX.iter()).try_for_each(|choice| acvp::check_mlkem(bench, dir, choice.name()))
}
