//! Messages in lanes against RustCrypto's hashes, at every length and alignment.

use std::marker::PhantomData;

use kemlane_cpu::Backend;
use kemlane_hashtree::{Column, Function, Lanes, Message, Prefix, Work};
use kemlane_hashtree::{Sha256, Sha512, Shake128, Shake256};
use sha2::Digest;
use shake::{ExtendableOutput, Update};

type Oracle = fn(&[u8]) -> Vec<u8>;

/// A prefix, common bytes, and 24 bytes of each lane's own.
struct Compare<F>(Oracle, PhantomData<F>);

impl<F: Function> Work<F> for Compare<F> {
    fn run<const N: usize>(self, lanes: &mut impl Lanes<F, N>) {
        let bytes: Vec<u8> = (0..400u32).map(|i| (i * i + 7 * i + 1) as u8).collect();
        let (mut own, mut hashes) = (Column::ZERO, Column::ZERO);
        (0..N).for_each(|lane| own.load(lane, &bytes[lane..][..24]));
        for prefix_len in [0, 28, 64, 16 * F::WORD] {
            let start = &bytes[200..][..prefix_len];
            let prefix = Prefix::new(prefix_len, &[(0, start)]);
            for common in (0..=F::BLOCK + 8).map(|len| &bytes[..len]) {
                // All lanes, and then fewer.
                let count = N - common.len() % N;
                let mut message = Message::after(lanes, (1 << count) - 1, &prefix, prefix_len);
                common.chunks(29).for_each(|part| message.repeat(part));
                message.append(&own, 24);
                message.finish(&mut hashes, 32);
                for lane in 0..count {
                    let (mut hash, input) =
                        ([0; 32], [start, common, &bytes[lane..][..24]].concat());
                    hashes.store(lane, &mut hash);
                    assert_eq!(hash, self.0(&input)[..32], "{} bytes", input.len());
                }
            }
        }
    }
}

fn compare<F: Function>(oracle: Oracle) {
    for backend in Backend::available() {
        F::run(backend, 16, Compare(oracle, PhantomData));
    }
}

fn squeezed<S: Default + Update + ExtendableOutput>(input: &[u8]) -> Vec<u8> {
    let mut out = vec![0; 32];
    S::digest_xof(input, &mut out);
    out
}

#[test]
fn sha2() {
    compare::<Sha256>(|input| sha2::Sha256::digest(input).to_vec());
    compare::<Sha512>(|input| sha2::Sha512::digest(input).to_vec());
}

#[test]
fn shake() {
    compare::<Shake128>(squeezed::<shake::Shake128>);
    compare::<Shake256>(squeezed::<shake::Shake256>);
}
