//! ML-KEM's rows.

use std::hint::black_box;

use getrandom::SysRng;
use kemlane_mlkem::batch;
use kemlane_mlkem::{DecapsulationKey, Error, MlKem512, MlKem768, MlKem1024, ParameterSet, Seed};

use super::{BATCH, Figures, print_heading, print_row, time};

pub(super) fn print_table() -> anyhow::Result<()> {
    print_heading(["keygen", "encaps", "decaps"])?;
    level::<MlKem512>()?;
    level::<MlKem768>()?;
    level::<MlKem1024>()
}

fn level<P: ParameterSet>() -> anyhow::Result<()> {
    print_row(P::NAME, "bytes", from_bytes::<P>()?)?;
    print_row(P::NAME, "parsed", parsed::<P>()?)
}

fn from_bytes<P: ParameterSet>() -> Result<Figures, Error> {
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

fn parsed<P: ParameterSet>() -> Result<Figures, Error> {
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
        time(BATCH, || {
            Ok::<_, Error>(batch::decapsulate_with(&key, black_box(&cts)))
        })?,
    ])
}
