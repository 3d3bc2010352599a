//! RFC 8391's signing, byte by byte, on other people's hashes. It shares no code with the crate.
//!
//! It takes the authentication paths as given and derives the root from them, so it needs no trees
//! and can sign for a set of any height.

use kemlane_xmss::{Family, ParameterSet};
use sha2::{Digest, Sha256, Sha512};
use shake::{ExtendableOutput, Shake128, Shake256};

pub(crate) struct Model {
    hash: String,
    pub(crate) n: usize,
    w: usize,
    height: usize,
    layers: usize,
    index_len: usize,
    /// S_XMSS ‖ SK_PRF ‖ SEED.
    pub(crate) seeds: Vec<u8>,
}

/// ADRS as eight 32-bit words.
type Address = [u32; 8];

impl Model {
    /// Reads the parameters from the set's name.
    pub(crate) fn new(set: ParameterSet) -> Self {
        let fields: Vec<_> = set.name().split(['-', '_']).collect();
        let (height, layers) = fields[2].split_once('/').unwrap_or((fields[2], "1"));
        let height: usize = height.parse().unwrap();
        let n = fields[3].parse::<usize>().unwrap() / 8;
        Self {
            hash: fields[1].into(),
            n,
            w: if fields.get(4) == Some(&"W256") {
                256
            } else {
                16
            },
            height,
            layers: layers.parse().unwrap(),
            index_len: if set.family() == Family::Xmss {
                4
            } else {
                height.div_ceil(8)
            },
            seeds: noise(set.name(), 3 * n),
        }
    }

    pub(crate) fn path_len(&self) -> usize {
        self.height / self.layers * self.n
    }

    /// The authentication paths in a signature, from the bottom.
    pub(crate) fn paths_in(&self, signature: &[u8]) -> Vec<u8> {
        let layers = &signature[self.index_len + self.n..];
        let layers = layers.chunks(layers.len() / self.layers);
        layers
            .flat_map(|layer| &layer[layer.len() - self.path_len()..])
            .copied()
            .collect()
    }

    /// Returns the root and SEED, and the signature.
    pub(crate) fn sign(&self, index: u64, message: &[u8], paths: &[u8]) -> (Vec<u8>, Vec<u8>) {
        let paths: Vec<_> = paths.chunks(self.path_len()).take(self.layers).collect();
        let tree_height = self.height / self.layers;
        let address = |layer: usize| {
            let tree = index >> ((layer + 1) * tree_height);
            let leaf = (index >> (layer * tree_height)) % (1 << tree_height);
            [
                layer as u32,
                (tree >> 32) as u32,
                tree as u32,
                0,
                leaf as u32,
                0,
                0,
                0,
            ]
        };
        let root_of = |layer| self.root(address(layer), paths[layer]);
        let root = root_of(self.layers - 1);

        let r = self.hash(3, &[self.seed(1), &to_bytes(index, 32)]);
        let mut digest = self.hash(2, &[&r, &root, &to_bytes(index, self.n), message]);
        let mut signature = [to_bytes(index, self.index_len), r].concat();
        for (layer, path) in paths.iter().enumerate() {
            for (i, digit) in self.digits(&digest).into_iter().enumerate() {
                signature.extend(self.chain(address(layer), i, digit));
            }
            signature.extend(*path);
            digest = root_of(layer);
        }
        ([&root, self.seed(2)].concat(), signature)
    }

    fn seed(&self, i: usize) -> &[u8] {
        &self.seeds[i * self.n..][..self.n]
    }

    fn hash(&self, domain: u64, parts: &[&[u8]]) -> Vec<u8> {
        let domain = to_bytes(domain, if self.n <= 24 { 4 } else { self.n });
        let (input, mut out) = ([domain, parts.concat()].concat(), vec![0; self.n]);
        match (self.hash.as_str(), self.n) {
            ("SHA2", 64) => out.copy_from_slice(&Sha512::digest(input)),
            ("SHA2", n) => out.copy_from_slice(&Sha256::digest(input)[..n]),
            ("SHAKE", 32) | ("SHAKE128", _) => Shake128::digest_xof(input, &mut out),
            _ => Shake256::digest_xof(input, &mut out),
        }
        out
    }

    fn prf(&self, mut address: Address, key_and_mask: u32) -> Vec<u8> {
        address[7] = key_and_mask;
        self.hash(
            3,
            &[self.seed(2), address.map(u32::to_be_bytes).as_flattened()],
        )
    }

    fn digits(&self, digest: &[u8]) -> Vec<usize> {
        let base_w = |bytes: &[u8]| -> Vec<usize> {
            let bytes = bytes.iter().map(|&byte| usize::from(byte));
            match self.w {
                16 => bytes.flat_map(|byte| [byte / 16, byte % 16]).collect(),
                _ => bytes.collect(),
            }
        };
        let checksum: usize = base_w(digest).iter().map(|digit| self.w - 1 - digit).sum();
        let checksum = match self.w {
            16 => base_w(&to_bytes((checksum as u64) << 4, 2))[..3].to_vec(),
            _ => base_w(&to_bytes(checksum as u64, 2)),
        };
        [base_w(digest), checksum].concat()
    }

    fn chain(&self, mut address: Address, i: usize, steps: usize) -> Vec<u8> {
        address[5] = i as u32;
        let bytes = address.map(u32::to_be_bytes);
        let mut value = self.hash(4, &[self.seed(0), self.seed(2), bytes.as_flattened()]);
        for step in 0..steps {
            address[6] = step as u32;
            value = self.hash(
                0,
                &[&self.prf(address, 0), &xor(&value, &self.prf(address, 1))],
            );
        }
        value
    }

    fn rand_hash(&self, left: &[u8], right: &[u8], address: Address) -> Vec<u8> {
        let [key, left_mask, right_mask] = [0, 1, 2].map(|i| self.prf(address, i));
        self.hash(1, &[&key, &xor(left, &left_mask), &xor(right, &right_mask)])
    }

    fn root(&self, mut address: Address, path: &[u8]) -> Vec<u8> {
        let chains = 0..self.digits(&vec![0; self.n]).len();
        let mut nodes: Vec<_> = chains.map(|i| self.chain(address, i, self.w - 1)).collect();
        address[3] = 1;
        while nodes.len() > 1 {
            let parent = |(i, pair): (u32, &[Vec<u8>])| {
                address[6] = i;
                match pair {
                    [left, right] => self.rand_hash(left, right, address),
                    _ => pair[0].clone(),
                }
            };
            nodes = (0..).zip(nodes.chunks(2)).map(parent).collect();
            address[5] += 1;
        }
        let (mut node, mut index) = (nodes.remove(0), address[4]);
        for (height, sibling) in (0..).zip(path.chunks(self.n)) {
            address[3..7].copy_from_slice(&[2, 0, height, index / 2]);
            node = match index % 2 {
                0 => self.rand_hash(&node, sibling, address),
                _ => self.rand_hash(sibling, &node, address),
            };
            index /= 2;
        }
        node
    }
}

fn to_bytes(value: u64, len: usize) -> Vec<u8> {
    let padded = [&[0; 64][..], &value.to_be_bytes()].concat();
    padded[padded.len() - len..].to_vec()
}

fn xor(a: &[u8], b: &[u8]) -> Vec<u8> {
    a.iter().zip(b).map(|(a, b)| a ^ b).collect()
}

/// Bytes that look random, and are the same on every run.
pub(crate) fn noise(label: &str, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    Shake128::digest_xof(label, &mut bytes);
    bytes
}
