//! Names, ids and sizes.

use kemlane_xmss::{Error, Family, ParameterSet};

pub(crate) fn named(name: &str) -> ParameterSet {
    ParameterSet::by_name(name).unwrap()
}

/// The id that a set's public keys are known by.
pub(crate) fn id_of(set: ParameterSet) -> u32 {
    let mut key = vec![0; set.public_key_len()];
    let mut ids = (0..0x40).chain(0xeeee_0000..0xeeee_0010);
    let names_it = |id: &u32| {
        key[..4].copy_from_slice(&id.to_be_bytes());
        ParameterSet::of_public_key(set.family(), &key) == Ok(set)
    };
    ids.find(names_it).unwrap()
}

#[test]
fn each_family_counts_its_standard_ids_from_one() {
    for (family, last) in [(Family::Xmss, 0x15), (Family::XmssMt, 0x38)] {
        let sets =
            ParameterSet::all().filter(|set| set.family() == family && !set.is_experimental());
        assert!(sets.map(id_of).eq(1..=last));
    }
}

#[test]
fn ids_and_sizes_are_the_published_ones() {
    for (name, id, public_key, signature, height) in [
        ("XMSS-SHA2_10_256", 0x01, 68, 2500, 10),
        ("XMSS-SHAKE_20_512", 0x0c, 132, 9732, 20),
        ("XMSS-SHAKE256_20_192", 0x15, 52, 1732, 20),
        ("XMSSMT-SHA2_60/12_256", 0x08, 68, 27688, 60),
        ("XMSSMT-SHA2_20/2_512", 0x09, 132, 18115, 20),
        ("XMSSMT-SHAKE_20/2_512", 0x19, 132, 18115, 20),
        ("XMSSMT-SHA2_20/2_192", 0x21, 52, 2955, 20),
        ("XMSSMT-SHAKE256_20/2_256", 0x29, 68, 4963, 20),
        ("XMSSMT-SHAKE256_20/2_192", 0x31, 52, 2955, 20),
        ("XMSSMT-SHAKE128_24/2_128_W256", 0xeeee_0001, 36, 979, 24),
        ("XMSSMT-SHAKE256_24/2_192_W256", 0xeeee_0003, 52, 1851, 24),
        ("XMSSMT-SHAKE256_24/2_256_W256", 0xeeee_0005, 68, 2979, 24),
    ] {
        let set = named(name);
        assert_eq!((set.name(), id_of(set)), (name, id));
        assert_eq!(
            (set.public_key_len(), set.signature_len()),
            (public_key, signature)
        );
        assert_eq!(set.max_signatures(), 1 << height);
    }
}

#[test]
fn the_levels_name_the_experimental_sets() {
    let levels: Vec<_> = (0..=u8::MAX)
        .filter_map(|level| Some((level, ParameterSet::for_level(level)?)))
        .collect();
    let sizes = levels
        .iter()
        .map(|(level, set)| (*level, set.signature_len()));
    assert!(sizes.eq([(1, 979), (3, 1851), (5, 2979)]));
    let experimental = ParameterSet::all().filter(|set| set.is_experimental());
    assert!(experimental.eq(levels.iter().map(|(_, set)| *set)));
}

#[test]
fn names_ignore_case_and_punctuation_and_stay_distinct() {
    for set in ParameterSet::all() {
        assert_eq!(
            named(&set.name().to_lowercase().replace(['-', '_', '/'], "")),
            set
        );
    }
    assert_eq!(
        named(" xmss^mt-sha2-20-2-256\r").name(),
        "XMSSMT-SHA2_20/2_256"
    );
    for name in ["", "XMSS", "XMSS-SHA2_10_2560", "XMSS-SHA2_10_256é"] {
        assert_eq!(ParameterSet::by_name(name), None);
    }
}

#[test]
fn only_trees_of_height_20_take_a_billion_hashes() {
    assert_eq!(named("XMSS-SHA2_10_256").keygen_hashes(), 1024 * 67 * 50);
    for set in ParameterSet::all() {
        let is_tall = ["_20_", "_40/2_", "_60/3_"]
            .iter()
            .any(|shape| set.name().contains(shape));
        assert_eq!(set.keygen_hashes() > 1_000_000_000, is_tall, "{set}");
    }
}

#[test]
fn a_public_key_needs_a_known_id_and_its_length() {
    let of = |family, id: u32, len: usize| {
        let key = [&id.to_be_bytes()[..], &[0; 200]].concat();
        ParameterSet::of_public_key(family, &key[..len])
    };
    assert_eq!(of(Family::Xmss, 1, 0), Err(Error::MissingParameterId));
    assert_eq!(of(Family::Xmss, 1, 3), Err(Error::MissingParameterId));
    for (family, id) in [
        (Family::Xmss, 0),
        (Family::Xmss, 0x16),
        (Family::Xmss, 0xeeee_0005),
        (Family::XmssMt, 0x39),
    ] {
        assert_eq!(
            of(family, id, 68),
            Err(Error::UnknownParameterId { family, id })
        );
    }
    for (expected, actual) in [(68, 4), (68, 67), (68, 69)] {
        assert_eq!(
            of(Family::Xmss, 1, actual),
            Err(Error::PublicKeyLength { expected, actual })
        );
    }
}
