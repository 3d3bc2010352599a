//! A key file of version 1, which every later release must still sign with. Its key is public.

use std::fs;

use kemlane_xmss::KeyFile;
use sha2::{Digest, Sha256};

use crate::model::Model;
use crate::sets::named;

/// It is at index 31, the last of its first subtree.
const VERSION_1: &[u8] = include_bytes!("version-1.xmss");

#[test]
fn a_version_1_file_has_the_documented_layout_and_signs() {
    let set = named("XMSSMT-SHA2_20/4_192");
    let (body, checksum) = VERSION_1.split_at(VERSION_1.len() - 32);
    assert_eq!(
        body[..28],
        *b"KEMLANE-XMSS-KEY\0\x01\0\x02\0\0\0\0\0\0\0\x1f"
    );
    assert_eq!(body.len(), 128 + 4 * (8 + 32 * 24) + 3 * (51 + 5) * 24);
    assert_eq!(checksum, &Sha256::digest(body)[..]);
    let (public_key, secrets) = (&body[28..80], &body[80..128]);
    let mut model = Model::new(set);
    model.seeds = [secrets, &public_key[28..]].concat();

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ca.key");
    fs::write(&path, VERSION_1).unwrap();
    assert!(KeyFile::is_key_file(&path));
    for index in [31, 32] {
        let key = KeyFile::open(&path).unwrap();
        assert_eq!((key.parameter_set(), key.public_key()), (set, public_key));
        assert_eq!(key.remaining(), (1 << 20) - index);
        let signature = key.sign(b"message").unwrap();
        let expected = model.sign(index, b"message", &model.paths_in(&signature));
        assert!((public_key[4..].to_vec(), signature) == expected);
    }
}
