//! Every backend against the RustCrypto hashes.

use kemlane_keccak::{Backend, Function, Sponge, hash_many};
use sha3::digest::{Digest, ExtendableOutput};

fn reference(function: Function, message: &[u8], xof_len: usize) -> Vec<u8> {
    let mut output = vec![0; xof_len];
    match function {
        Function::Sha3_256 => output = sha3::Sha3_256::digest(message).to_vec(),
        Function::Sha3_512 => output = sha3::Sha3_512::digest(message).to_vec(),
        Function::Shake128 => shake::Shake128::digest_xof(message, &mut output),
        Function::Shake256 => shake::Shake256::digest_xof(message, &mut output),
        _ => unreachable!(),
    }
    output
}

#[test]
fn every_length_agrees_alone_and_sharing_lanes() {
    use Function::*;
    let bytes: Vec<u8> = (0..520u32).map(|i| (i * i + 7 * i) as u8).collect();
    // Lengths 0 to 519, scattered so that neighbours finish at different steps.
    let messages: Vec<_> = (0..520).map(|i| &bytes[..i * 211 % 520]).collect();
    for function in [Sha3_256, Sha3_512, Shake128, Shake256] {
        let expected: Vec<_> = (messages.iter().enumerate())
            .map(|(i, message)| reference(function, message, i))
            .collect();
        for backend in Backend::available() {
            for together in [1, 3, 520] {
                let mut outputs: Vec<_> = expected.iter().map(|e| vec![0; e.len()]).collect();
                let mut pairs: Vec<_> = (messages.iter().zip(&mut outputs))
                    .map(|(message, output)| (*message, &mut output[..]))
                    .collect();
                for chunk in pairs.chunks_mut(together) {
                    hash_many(backend, function, chunk);
                }
                assert!(outputs == expected, "{function:?} {backend} {together}");
            }
        }
    }
}

#[test]
#[should_panic = "a Sha3_256 digest has 32 bytes"]
fn a_digest_of_another_size_is_refused() {
    let pair = (&b""[..], &mut [0; 33][..]);
    hash_many(
        Backend::selected().unwrap(),
        Function::Sha3_256,
        &mut [pair],
    );
}

#[test]
fn a_sponge_agrees_at_every_split_of_its_input_and_output() {
    use Function::*;
    let bytes: Vec<u8> = (0..520u32).map(|i| (i * i + 7 * i) as u8).collect();
    for function in [Sha3_256, Sha3_512, Shake128, Shake256] {
        let message = &bytes[..3 * function.rate() + 1];
        let whole = reference(function, message, message.len());
        for split in 0..=message.len() {
            let (head, tail) = message.split_at(split);
            let of_head = reference(function, head, 32);
            for backend in Backend::available() {
                let mut sponge = Sponge::new(backend, function);
                sponge.absorb(head);
                // So the padding falls on every byte of a block too.
                let mut output = vec![0; of_head.len()];
                sponge.clone().squeeze(&mut output);
                assert_eq!(output, of_head, "{function:?} {backend} {split}");

                sponge.absorb(tail);
                let mut output = vec![0; whole.len()];
                let (first, second) = output.split_at_mut(split.min(whole.len()));
                sponge.squeeze(first);
                sponge.squeeze(second);
                assert!(output == whole, "{function:?} {backend} {split}");
            }
        }
    }
}

#[test]
#[should_panic = "absorbs before it is squeezed"]
fn a_squeezed_sponge_takes_no_more_input() {
    let mut sponge = Sponge::new(Backend::selected().unwrap(), Function::Shake128);
    sponge.squeeze(&mut [0]);
    sponge.absorb(b"late");
}
