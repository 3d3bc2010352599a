//! Batches of every size, on one key and many, and with a bad item anywhere.

use kemlane_mldsa::batch::Claim;
use kemlane_mldsa::{Backend, Error, MlDsa44, MlDsa65, MlDsa87, Seed, VerifyingKey, hazmat};

use crate::common::{backends, emulated, for_every_set};
use crate::oracle::{Compared, INVALID, Oracle};
use crate::{random, seeded};

for_every_set!(every_size_on_one_key_and_many);

fn sizes() -> Vec<usize> {
    match emulated() {
        true => vec![0, 1, 3, 9],
        false => (0..=20).chain([33]).collect(),
    }
}

/// What `ml-dsa` made of a seed, a message and coins.
struct Item {
    seed: Seed,
    public: Vec<u8>,
    text: Vec<u8>,
    rnd: [u8; 32],
    signature: Vec<u8>,
}

/// Items that take turns at `keys` keys.
fn items<P: Compared>(count: usize, keys: usize) -> Vec<Item> {
    let rng = &mut seeded::<P>(7);
    let seeds: Vec<[u8; 32]> = (0..keys).map(|_| random(rng)).collect();
    let oracles: Vec<_> = seeds
        .iter()
        .map(|&seed| Oracle::<P>::from_seed(seed))
        .collect();
    let item = |i: usize| {
        let (text, rnd) = (random::<300>(rng)[..i * 67 % 300].to_vec(), random(rng));
        Item {
            seed: Seed::from_bytes(&seeds[i % keys]),
            public: oracles[i % keys].public.clone(),
            signature: oracles[i % keys].pure("", &text, rnd).signature,
            text,
            rnd,
        }
    };
    (0..count).map(item).collect()
}

fn every_size_on_one_key_and_many<P: Compared>() {
    let most = *sizes().last().unwrap();
    for key_count in [1, most] {
        let items = items::<P>(most, key_count);
        for backend in backends() {
            let load = |item: &Item| hazmat::signing_key_from_seed::<P>(backend, &item.seed);
            let keys: Vec<_> = items[..key_count].iter().map(load).collect();
            // Each batch starts where the last one ended, so an item meets many lanes.
            let mut endless = items.iter().zip(keys.iter().cycle()).cycle();
            for size in sizes() {
                let name = format!("{backend}: {size} items, {key_count} keys");
                let batch: Vec<_> = endless.by_ref().take(size).collect();
                let to_sign =
                    Vec::from_iter(batch.iter().map(|(it, key)| (*key, (&it.text).into())));
                let rnds = Vec::from_iter(batch.iter().map(|(it, _)| it.rnd));
                let ours = hazmat::batch::sign(&to_sign, &rnds).unwrap();
                let theirs = batch.iter().map(|(it, _)| &it.signature[..]);
                assert!(ours.iter().map(|it| &it[..]).eq(theirs), "{name}");

                let claims = batch.iter().map(|(it, key)| {
                    let parsed = Claim::parsed(key.verifying_key(), &it.text, &it.signature);
                    (Claim::new::<P>(&it.public, &it.text, &it.signature), parsed)
                });
                for claims in <[Vec<_>; 2]>::from(claims.unzip()) {
                    let verdicts = hazmat::batch::verify(backend, &claims);
                    assert_eq!(verdicts, vec![Ok(()); size], "{name}");
                }
            }
        }
    }
}

/// One set's sound items, and signatures that fail at each stage of verification.
struct Pool<P: Compared> {
    items: Vec<Item>,
    parsed: Vec<VerifyingKey<P>>,
    /// Of the first item.
    damaged: [Vec<u8>; 3],
}

impl<P: Compared> Pool<P> {
    fn new(backend: Backend) -> Self {
        let items = items::<P>(3, 3);
        let parse = |it: &Item| hazmat::verifying_key(backend, &it.public).unwrap();
        let mut damaged = [(); 3].map(|()| items[0].signature.clone());
        damaged[0][0] ^= 1;
        damaged[1][P::set().lambda / 4..][..3].fill(0); // z starts with γ₁.
        damaged[2][P::SIGNATURE_LEN - 1] = 0xff;
        Self {
            parsed: items.iter().map(parse).collect(),
            items,
            damaged,
        }
    }

    fn sound(&self, number: usize) -> Claim<'_> {
        let (it, parsed) = (&self.items[number % 3], &self.parsed[number % 3]);
        match number % 2 {
            0 => Claim::new::<P>(&it.public, &it.text, &it.signature),
            _ => Claim::parsed(parsed, &it.text, &it.signature),
        }
    }

    fn bad(&self) -> Vec<(Claim<'_>, Result<(), Error>)> {
        let Item {
            public,
            text,
            signature,
            ..
        } = &self.items[0];
        let (expected, actual) = (public.len(), public.len() - 1);
        let short_key = Err(Error::VerifyingKeyLength { expected, actual });
        let (expected, actual) = (signature.len(), signature.len() - 1);
        let short = Err(Error::SignatureLength { expected, actual });
        let mut bad = vec![
            (Claim::new::<P>(&public[1..], text, signature), short_key),
            (Claim::new::<P>(public, text, &signature[1..]), short),
            (Claim::parsed(&self.parsed[0], text, &signature[1..]), short),
            (
                Claim::new::<P>(&self.items[1].public, text, signature),
                INVALID,
            ),
            (
                Claim::parsed(&self.parsed[0], b"another", signature),
                INVALID,
            ),
        ];
        for signature in &self.damaged {
            bad.push((Claim::new::<P>(public, text, signature), INVALID));
            bad.push((Claim::parsed(&self.parsed[0], text, signature), INVALID));
        }
        bad
    }
}

#[test]
fn sets_mix_and_a_bad_item_changes_no_other() {
    for backend in backends() {
        let pools = (
            Pool::<MlDsa44>::new(backend),
            Pool::<MlDsa65>::new(backend),
            Pool::<MlDsa87>::new(backend),
        );
        let sound = |i: usize| match i % 3 {
            0 => pools.0.sound(i / 3),
            1 => pools.1.sound(i / 3 + 1),
            _ => pools.2.sound(i / 3),
        };
        for size in sizes() {
            let claims = Vec::from_iter((size..2 * size).map(sound));
            let verdicts = hazmat::batch::verify(backend, &claims);
            assert_eq!(verdicts, vec![Ok(()); size], "{backend}: {size} items");
        }

        let bad = [pools.0.bad(), pools.1.bad(), pools.2.bad()].concat();
        let (claims, verdicts): (Vec<_>, Vec<_>) = bad.iter().copied().unzip();
        assert_eq!(
            hazmat::batch::verify(backend, &claims),
            verdicts,
            "{backend}"
        );

        // One more than there are lanes, so that some item takes over a lane.
        let size = backend.lanes().max(2) + 1;
        for (kind, &(claim, verdict)) in bad.iter().enumerate() {
            for place in (0..size).filter(|&place| !emulated() || kind == 4 * place % bad.len()) {
                let mut claims = Vec::from_iter((kind..kind + size).map(sound));
                let mut verdicts = vec![Ok(()); size];
                (claims[place], verdicts[place]) = (claim, verdict);
                let ours = hazmat::batch::verify(backend, &claims);
                assert_eq!(ours, verdicts, "{backend}: kind {kind} at {place}");
            }
        }
    }
}
