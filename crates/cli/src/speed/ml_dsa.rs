//! ML-DSA's rows. Signing is hedged, so each signature takes its own number of attempts.

use std::hint::black_box;

use getrandom::SysRng;
use kemlane_mldsa::batch::{self, Claim};
use kemlane_mldsa::{Error, Message, MlDsa44, MlDsa65, MlDsa87, ParameterSet, Seed, SigningKey};

use super::{BATCH, Figures, MESSAGE, print_heading, print_row, time};

pub(super) fn print_table() -> anyhow::Result<()> {
    print_heading(["keygen", "sign", "verify"])?;
    level::<MlDsa44>()?;
    level::<MlDsa65>()?;
    level::<MlDsa87>()
}

fn level<P: ParameterSet>() -> anyhow::Result<()> {
    print_row(P::NAME, "bytes", from_bytes::<P>()?)?;
    print_row(P::NAME, "parsed", parsed::<P>()?)
}

fn from_bytes<P: ParameterSet>() -> Result<Figures, Error> {
    let seeds = (0..BATCH).map(|_| Seed::generate(&mut SysRng));
    let seeds = seeds.collect::<Result<Vec<_>, _>>()?;
    let load = |seed| SigningKey::<P>::from_seed(black_box(seed));
    let load_all = || seeds.iter().map(load).collect::<Result<Vec<_>, _>>();
    let keys = load_all()?;
    let signatures = sign_all(keys.iter())?;
    let public = Vec::from_iter(
        keys.iter()
            .map(|key| key.verifying_key().as_bytes().as_ref()),
    );
    let claims = public.iter().zip(&signatures);
    let claims = Vec::from_iter(claims.map(|(key, it)| Claim::new::<P>(key, MESSAGE, it)));
    Ok([
        time(1, || P::key_pair_from_seed(&Seed::generate(&mut SysRng)?))?,
        time(1, || load(&seeds[0])?.sign(MESSAGE, &mut SysRng))?,
        time(1, || {
            P::verify(black_box(public[0]), MESSAGE, &signatures[0])
        })?,
        None,
        time(BATCH, || sign_all(load_all()?.iter()))?,
        time(BATCH, || verify_all(&claims))?,
    ])
}

fn parsed<P: ParameterSet>() -> Result<Figures, Error> {
    let key = SigningKey::<P>::generate(&mut SysRng)?;
    let public = key.verifying_key();
    let sign = || sign_all([black_box(&key); BATCH].into_iter());
    let signatures = sign()?;
    let claims = Vec::from_iter((signatures.iter()).map(|it| Claim::parsed(public, MESSAGE, it)));
    Ok([
        time(1, || SigningKey::<P>::generate(&mut SysRng))?,
        time(1, || black_box(&key).sign(MESSAGE, &mut SysRng))?,
        time(1, || black_box(public).verify(MESSAGE, &signatures[0]))?,
        None,
        time(BATCH, sign)?,
        time(BATCH, || verify_all(&claims))?,
    ])
}

fn sign_all<'a, P: ParameterSet>(
    keys: impl Iterator<Item = &'a SigningKey<P>>,
) -> Result<Vec<kemlane_mldsa::Signature<P>>, Error> {
    let items = Vec::from_iter(keys.map(|key| (key, Message::from(MESSAGE))));
    batch::sign(&items, &mut SysRng)
}

fn verify_all(claims: &[Claim]) -> Result<(), Error> {
    batch::verify(black_box(claims)).into_iter().collect()
}
