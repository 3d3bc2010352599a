//! ML-DSA without an allocator: key generation, the small-memory signer, and verification from bytes.

use alloc::boxed::Box;
use alloc::vec::Vec;

use kemlane_firmware::Counter;
use kemlane_keccak::Backend;
use kemlane_mldsa::{ExpandedKey, Message, ParameterSet, Seed, hazmat};

use crate::Result;

/// | Operation | First input | Second input | Output |
/// |---|---|---|---|
/// | `generate` | The seed | | pk ‖ sk |
/// | `sign` | sk ‖ rnd | A message | The signature |
/// | `verify` | pk ‖ the signature | A message | |
///
/// A message is 0 and FIPS 204's M′, or 1 and μ.
pub(crate) fn run<P: ParameterSet>(
    operation: &str,
    backend: Backend,
    [first, second]: [&[u8]; 2],
    counter: &mut Counter,
) -> Result<Vec<u8>> {
    match operation {
        "generate" => generate::<P>(backend, first, counter),
        "sign" => sign::<P>(backend, first, message(second)?, counter),
        "verify" => verify::<P>(backend, first, message(second)?, counter),
        _ => Err("no such operation".into()),
    }
}

fn message(input: &[u8]) -> Result<Message<'_>> {
    match input {
        [0, encoded @ ..] => Ok(hazmat::encoded(encoded)),
        [1, mu @ ..] => Ok(Message::from_mu(mu.try_into()?)),
        _ => Err("no such kind of message".into()),
    }
}

// Each has a frame of its own, so that its peak stack has no other's values.
#[inline(never)]
fn generate<P: ParameterSet>(
    backend: Backend,
    seed: &[u8],
    counter: &mut Counter,
) -> Result<Vec<u8>> {
    let seed = Seed::from_bytes(seed.try_into()?);
    let mut output = Vec::with_capacity(P::VERIFYING_KEY_LEN + P::EXPANDED_KEY_LEN);
    counter.count(|| {
        let (pk, sk) = &hazmat::key_pair_from_seed::<P>(backend, &seed);
        output.extend_from_slice(pk.as_ref());
        output.extend_from_slice(sk.expose_secret());
    });
    Ok(output)
}

#[inline(never)]
fn sign<P: ParameterSet>(
    backend: Backend,
    input: &[u8],
    message: Message<'_>,
    counter: &mut Counter,
) -> Result<Vec<u8>> {
    let (sk, rnd) = input.split_last_chunk().ok_or("no rnd")?;
    let key = load::<P>(backend, sk)?;
    let mut output = Vec::with_capacity(P::SIGNATURE_LEN);
    counter.count(|| {
        let signed = hazmat::sign_expanded(&key, message, rnd);
        signed
            .as_ref()
            .map(|it| output.extend_from_slice(it))
            .map_err(|error| *error)
    })?;
    Ok(output)
}

/// The key goes on the heap, as a device's would be in static memory.
#[inline(never)]
fn load<P: ParameterSet>(backend: Backend, sk: &[u8]) -> Result<Box<ExpandedKey<P>>> {
    Ok(hazmat::expanded_key::<P>(backend, sk)?.1.into())
}

#[inline(never)]
fn verify<P: ParameterSet>(
    backend: Backend,
    input: &[u8],
    message: Message<'_>,
    counter: &mut Counter,
) -> Result<Vec<u8>> {
    let parts = input.split_at_checked(P::VERIFYING_KEY_LEN);
    let (pk, signature) = parts.ok_or("no key")?;
    counter.count(|| hazmat::verify::<P>(backend, pk, message, signature))?;
    Ok(Vec::new())
}
