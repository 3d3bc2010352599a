//! The bytes of a key file, as `docs/spec/xmss.md` lays them out.

use std::vec::Vec;

use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::KeyFileError::{self, Damaged, NotAKeyFile, Unsupported};
use crate::address::Position;
use crate::signer::{Signer, Tree, wipe_stack};
use crate::{Backend, Family, ParameterSet};

pub(super) const MAGIC: &[u8; 16] = b"KEMLANE-XMSS-KEY";
const VERSION: u16 = 1;
const CHECKSUM_LEN: usize = 32;
/// The magic, the version, the family and the next index.
const HEADER_LEN: usize = MAGIC.len() + 2 + 2 + 8;

/// No set's file is longer.
pub(super) const MAX_LEN: usize = 1 << 20;

/// What a key file holds.
pub(super) struct State {
    /// The first index that is unused. It equals `max_signatures` once the key is exhausted.
    pub(super) next_index: u64,
    pub(super) signer: Signer,
}

impl State {
    pub(super) fn remaining(&self) -> u64 {
        self.signer.parameters.max_signatures() - self.next_index
    }

    /// Signs with the next index, which the caller then marks as used.
    pub(super) fn sign(
        &mut self,
        backend: Backend,
        message: &[u8],
    ) -> Result<Zeroizing<Vec<u8>>, KeyFileError> {
        let signed = self.signer.sign(backend, self.next_index, message);
        signed.map_err(|_| KeyFileError::SelfCheck)
    }

    pub(super) fn encode(&self) -> Zeroizing<Vec<u8>> {
        let signer = &self.signer;
        // With its whole capacity, so that it never moves.
        let mut bytes = Zeroizing::new(Vec::with_capacity(encoded_len(signer.parameters)));
        bytes.extend_from_slice(MAGIC);
        bytes.extend(VERSION.to_be_bytes());
        bytes.extend(family_code(signer.parameters.family()).to_be_bytes());
        bytes.extend(self.next_index.to_be_bytes());
        bytes.extend_from_slice(&signer.public_key);
        match self.remaining() {
            0 => bytes.extend(signer.secrets.iter().map(|_| 0)),
            _ => bytes.extend_from_slice(&signer.secrets),
        }
        for tree in &signer.trees {
            bytes.extend(tree.number.to_be_bytes());
            bytes.extend_from_slice(&tree.row);
            bytes.extend_from_slice(&tree.root_signature);
        }
        let checksum = checksum(&bytes);
        bytes.extend(checksum);
        bytes
    }

    pub(super) fn decode(bytes: &[u8]) -> Result<Self, KeyFileError> {
        if !bytes.starts_with(MAGIC) {
            return Err(NotAKeyFile);
        }
        // Every version ends in this checksum, so that damage is not mistaken for a newer format.
        let (body, stored) = bytes.split_last_chunk().ok_or(Damaged)?;
        if checksum(body) != *stored {
            return Err(Damaged);
        }
        let mut reader = Reader(body);
        reader.bytes(MAGIC.len())?;
        if u16::from_be_bytes(reader.array()?) != VERSION {
            return Err(Unsupported);
        }
        let code = u16::from_be_bytes(reader.array()?);
        let next_index = u64::from_be_bytes(reader.array()?);
        let id = u32::from_be_bytes(Reader(reader.0).array()?);
        let parameters = [Family::Xmss, Family::XmssMt]
            .into_iter()
            .find(|&family| family_code(family) == code)
            .and_then(|family| ParameterSet::by_id(family, id))
            .ok_or(Unsupported)?;
        if bytes.len() != encoded_len(parameters) || next_index > parameters.max_signatures() {
            return Err(Damaged);
        }

        let set = parameters.0;
        let mut signer = Signer {
            parameters,
            public_key: reader.bytes(parameters.public_key_len())?.to_vec(),
            secrets: Zeroizing::new(reader.bytes(2 * set.n)?.to_vec()),
            trees: Vec::new(),
        };
        // Trees are grown by the signature that first needs them, so none is ahead of the index.
        let last_used = next_index.saturating_sub(1);
        for layer in 0..set.layers {
            let number = u64::from_be_bytes(reader.array()?);
            if number > Position::of(set, last_used, layer).tree {
                return Err(Damaged);
            }
            let row = reader.bytes(set.row_len())?.to_vec();
            let is_top = layer == set.layers - 1;
            let len = if is_top { 0 } else { set.layer_signature_len() };
            let root_signature = Zeroizing::new(reader.bytes(len)?.to_vec());
            signer.trees.push(Tree {
                number,
                row,
                root_signature,
            });
        }
        Ok(Self { next_index, signer })
    }
}

pub(super) fn encoded_len(parameters: ParameterSet) -> usize {
    let (set, layers) = (parameters.0, parameters.0.layers as usize);
    let keys = parameters.public_key_len() + 2 * set.n;
    let trees = layers * (8 + set.row_len()) + (layers - 1) * set.layer_signature_len();
    HEADER_LEN + keys + trees + CHECKSUM_LEN
}

fn family_code(family: Family) -> u16 {
    match family {
        Family::Xmss => 1,
        Family::XmssMt => 2,
    }
}

fn checksum(body: &[u8]) -> [u8; CHECKSUM_LEN] {
    #[inline(never)]
    fn sha256(body: &[u8]) -> [u8; CHECKSUM_LEN] {
        Sha256::digest(body).into()
    }
    let checksum = sha256(body);
    wipe_stack();
    checksum
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, len: usize) -> Result<&'a [u8], KeyFileError> {
        self.0.split_off(..len).ok_or(Damaged)
    }

    fn array<const LEN: usize>(&mut self) -> Result<[u8; LEN], KeyFileError> {
        self.bytes(LEN)?.try_into().map_err(|_| Damaged)
    }
}
