//! Kemlane, on the backend that it selects for itself.

use anyhow::Result;
use kemlane_mlkem::{
    Backend, DecapsulationKey, EncapsulationKey, Error, ExpandedKey, ParameterSet, Seed,
    SharedSecret, batch, hazmat,
};

use super::Operation::{Decaps, Encaps, Keygen, ParsedKeygen};
use super::{Entry, Inputs, Sink, Vector};

pub(super) fn enter<P: ParameterSet + 'static>(entry: &mut Entry) -> Result<()> {
    singles::<P>(entry, "single")?;
    entry.parsed(
        Encaps,
        |v| EncapsulationKey::<P>::from_bytes(&v.ek).unwrap(),
        |key, v, sink| sink_sent(&hazmat::encapsulate_parsed(key, &v.m), sink),
    );
    entry.parsed(
        Decaps,
        |v| DecapsulationKey::<P>::from_expanded(&v.dk).unwrap(),
        |key, v, sink| sink_received(&key.decapsulate(&v.ct), sink),
    );
    singles_on_one_key::<P>(entry, "parsed-one")?;
    batches::<P>(entry, "batch")?;
    batches_on_one_key::<P>(entry, "parsed-batch")
}

/// Each kind of batch, and single calls on the same inputs.
pub(super) fn enter_size<P: ParameterSet + 'static>(entry: &mut Entry) -> Result<()> {
    let size = entry.count;
    singles::<P>(entry, &format!("single-{size}"))?;
    batches::<P>(entry, &format!("batch-{size}"))?;

    let (single, batch) = (
        format!("parsed-single-{size}"),
        format!("parsed-batch-{size}"),
    );
    let backend = Backend::selected()?;
    entry.each(ParsedKeygen, &single, Inputs::OwnKeys, move |v, sink| {
        let key = hazmat::decapsulation_key_from_seed::<P>(backend, &Seed::from_bytes(&v.seed));
        sink(&[key.encapsulation_key().as_bytes().as_ref()]);
    });
    entry.all(ParsedKeygen, &batch, Inputs::OwnKeys, move |vs, sink| {
        for key in &hazmat::batch::generate::<P>(backend, &seeds(vs)) {
            sink(&[key.encapsulation_key().as_bytes().as_ref()]);
        }
    });
    singles_on_one_key::<P>(entry, &single)?;
    batches_on_one_key::<P>(entry, &batch)
}

fn singles<P: ParameterSet + 'static>(entry: &mut Entry, mode: &str) -> Result<()> {
    let backend = Backend::selected()?;
    entry.each(Keygen, mode, Inputs::OwnKeys, |v, sink| {
        let pair = P::key_pair_from_seed(&Seed::from_bytes(&v.seed));
        sink_pair(pair.as_ref().unwrap(), sink);
    });
    entry.each(Encaps, mode, Inputs::OwnKeys, move |v, sink| {
        let sent = hazmat::encapsulate::<P>(backend, &v.ek, &v.m);
        sink_sent(sent.as_ref().unwrap(), sink);
    });
    entry.each(Decaps, mode, Inputs::OwnKeys, |v, sink| {
        sink_received(&P::decapsulate(&v.dk, &v.ct), sink);
    });
    Ok(())
}

fn singles_on_one_key<P: ParameterSet + 'static>(entry: &mut Entry, mode: &str) -> Result<()> {
    let (public, private) = one_key::<P>(entry)?;
    entry.each(Encaps, mode, Inputs::OneKey, move |v, sink| {
        sink_sent(&hazmat::encapsulate_parsed(&public, &v.m), sink);
    });
    entry.each(Decaps, mode, Inputs::OneKey, move |v, sink| {
        sink_received(&private.decapsulate(&v.ct), sink);
    });
    Ok(())
}

fn batches<P: ParameterSet + 'static>(entry: &mut Entry, mode: &str) -> Result<()> {
    let backend = Backend::selected()?;
    entry.all(Keygen, mode, Inputs::OwnKeys, move |vs, sink| {
        let pairs = hazmat::batch::key_pairs_from_seeds::<P>(backend, &seeds(vs));
        pairs.iter().for_each(|pair| sink_pair(pair, sink));
    });
    encapsulation_batch::<P>(entry, mode)?;
    entry.all(Decaps, mode, Inputs::OwnKeys, move |vs, sink| {
        let secrets = hazmat::batch::decapsulate::<P>(backend, &map(vs, |v| (&v.dk, &v.ct)));
        secrets.iter().for_each(|k| sink_received(k, sink));
    });
    Ok(())
}

pub(super) fn encapsulation_batch<P: ParameterSet>(entry: &mut Entry, mode: &str) -> Result<()> {
    let backend = Backend::selected()?;
    entry.all(Encaps, mode, Inputs::OwnKeys, move |vs, sink| {
        let sent = hazmat::batch::encapsulate::<P>(backend, &map(vs, |v| (&v.ek, v.m)));
        sent.iter().flatten().for_each(|sent| sink_sent(sent, sink));
    });
    Ok(())
}

fn batches_on_one_key<P: ParameterSet + 'static>(entry: &mut Entry, mode: &str) -> Result<()> {
    let (public, private) = one_key::<P>(entry)?;
    entry.all(Encaps, mode, Inputs::OneKey, move |vs, sink| {
        let sent = hazmat::batch::encapsulate_to(&public, &map(vs, |v| v.m));
        sent.iter().flatten().for_each(|sent| sink_sent(sent, sink));
    });
    entry.all(Decaps, mode, Inputs::OneKey, move |vs, sink| {
        let secrets = batch::decapsulate_with(&private, &map(vs, |v| &v.ct));
        secrets.iter().for_each(|k| sink_received(k, sink));
    });
    Ok(())
}

/// The same batches in the multi-way format, if the backend has it.
#[cfg(target_arch = "x86_64")]
pub(super) fn enter_multi_way<P: hazmat::MultiWaySet + 'static>(entry: &mut Entry) -> Result<()> {
    let Some(format) = hazmat::MultiWay::on(Backend::selected()?) else {
        return lacks_multi_way();
    };
    entry.all(Keygen, "batch", Inputs::OwnKeys, move |vs, sink| {
        let pairs = format.key_pairs_from_seeds::<P>(&seeds(vs));
        pairs.iter().for_each(|pair| sink_pair(pair, sink));
    });
    entry.all(Encaps, "batch", Inputs::OwnKeys, move |vs, sink| {
        let sent = format.encapsulate::<P>(&map(vs, |v| (&v.ek, v.m)));
        sent.iter().flatten().for_each(|sent| sink_sent(sent, sink));
    });
    entry.all(Decaps, "batch", Inputs::OwnKeys, move |vs, sink| {
        let secrets = format.decapsulate::<P>(&map(vs, |v| (&v.dk, &v.ct)));
        secrets.iter().for_each(|k| sink_received(k, sink));
    });
    let (public, private) = one_key::<P>(entry)?;
    entry.all(Encaps, "parsed-batch", Inputs::OneKey, move |vs, sink| {
        let sent = format.encapsulate_to(&public, &map(vs, |v| v.m));
        sent.iter().flatten().for_each(|sent| sink_sent(sent, sink));
    });
    entry.all(Decaps, "parsed-batch", Inputs::OneKey, move |vs, sink| {
        let secrets = format.decapsulate_with(&private, &map(vs, |v| &v.ct));
        secrets.iter().for_each(|k| sink_received(k, sink));
    });
    Ok(())
}

pub(super) fn lacks_multi_way() -> Result<()> {
    let backend = Backend::selected()?.name();
    eprintln!("warning: no rows for kemlane-multi-way, which needs avx2 or avx512, not {backend}");
    Ok(())
}

fn one_key<P: ParameterSet>(entry: &Entry) -> Result<(EncapsulationKey<P>, DecapsulationKey<P>)> {
    let Vector { ek, dk, .. } = &entry.vectors(Inputs::OneKey)[0];
    let public = EncapsulationKey::from_bytes(ek)?;
    Ok((public, DecapsulationKey::from_expanded(dk)?))
}

fn map<'a, T>(vectors: &'a [Vector], f: impl Fn(&'a Vector) -> T) -> Vec<T> {
    vectors.iter().map(f).collect()
}

fn seeds(vectors: &[Vector]) -> Vec<Seed> {
    map(vectors, |v| Seed::from_bytes(&v.seed))
}

fn sink_pair<P: ParameterSet>((ek, dk): &(P::EncapsulationKeyBytes, ExpandedKey<P>), sink: Sink) {
    sink(&[ek.as_ref(), dk.expose_secret()]);
}

fn sink_sent((ct, secret): &(impl AsRef<[u8]>, SharedSecret), sink: Sink) {
    sink(&[ct.as_ref(), secret.expose_secret()]);
}

fn sink_received(secret: &Result<SharedSecret, Error>, sink: Sink) {
    sink(&[secret.as_ref().unwrap().expose_secret()]);
}
