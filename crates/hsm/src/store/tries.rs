//! Each user's wrong PINs, in a file beside the store, which `docs/spec/hsm.md` sets out.
//!
//! It is overwritten in place, which takes no more room on the disk. No record crosses a sector, and
//! any bytes are a valid one, so neither a crash nor damage can make it unreadable.

use std::collections::BTreeMap;

use kemlane_device::Tries;

const MAGIC: &[u8] = b"Kemlane HSM tries\n";
const VERSION: u8 = 1;
/// The header's too.
const RECORD_LEN: usize = 32;
/// For 8,191 users.
pub(super) const MAX_LEN: usize = 256 << 10;

pub(super) type ByUser = BTreeMap<u32, Tries>;

/// Every one of `users` gets a record. The error is a later version's number.
pub(super) fn decode(bytes: &[u8], users: &[u32]) -> Result<ByUser, u8> {
    let mut tries = ByUser::from_iter(users.iter().map(|&user| (user, Tries::NONE)));
    if let Some(&[version, ..]) = bytes.strip_prefix(MAGIC)
        && version > VERSION
    {
        return Err(version);
    }
    for record in bytes.as_chunks::<RECORD_LEN>().0.iter().skip(1) {
        let word = |index: usize| u32::from_be_bytes(record.as_chunks().0[index]);
        if let Some(tries) = tries.get_mut(&word(0)) {
            // A write that was cut short may have left two records of one user.
            tries.failures = tries.failures.max(word(1).try_into().unwrap_or(u8::MAX));
            tries.marks = [2, 3, 4, 5].map(word);
        }
    }
    Ok(tries)
}

pub(super) fn encode(tries: &ByUser) -> Vec<u8> {
    let mut bytes = [MAGIC, &[VERSION]].concat();
    bytes.resize(RECORD_LEN, 0);
    for (&user, tries) in tries {
        let [a, b, c, d] = tries.marks;
        let words = [user, tries.failures.into(), a, b, c, d, 0, 0];
        bytes.extend(words.map(u32::to_be_bytes).as_flattened());
    }
    bytes
}
