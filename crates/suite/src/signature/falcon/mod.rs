//! The adapter for Falcon as in NIST's third round, on `fn-dsa` 0.3. Keys are as in oqs-provider,
//! and Bouncy Castle's are read too.

mod basis;

use std::sync::{Mutex, PoisonError};

use der::asn1::{AnyRef, OctetStringRef};
use der::{Decode, Encode, Reader};
use fn_dsa::{
    CryptoRng, DOMAIN_NONE, HASH_ID_ORIGINAL_FALCON, KeyPairGenerator, KeyPairGeneratorStandard,
    RngCore, RngError, SHAKE256, SigningKey, SigningKeyStandard, VerifyingKey,
    VerifyingKeyStandard, sign_key_size, signature_size, vrfy_key_size,
};
use kemlane_cpu::wiping_stack;
use zeroize::Zeroizing;

use super::envelope::to_pkcs8;
use super::{Adapter, Envelope, Family, Fault, Key, RawKey, Signature, Verify};
use crate::Secret;

/// The high half of a private key's first byte (the Falcon specification, 3.11.5).
const PRIVATE_KEY_HEADER: u8 = 0x50;

/// A decoded key takes 115 KiB, and `fn-dsa` moves it about on the stack.
const DECODING_STACK: usize = if cfg!(debug_assertions) { 768 } else { 512 } * 1024;
/// Signing works inside the decoded key, and keeps only its sampler on the stack.
const SIGNING_STACK: usize = 32 * 1024;

const NOT_A_BASIS: Fault = Fault::Damaged("its polynomials are not a Falcon basis");

pub(super) struct Falcon {
    /// The degree's base-2 logarithm.
    pub(super) log_n: u32,
}

impl Falcon {
    /// The private key may be bare or in an OCTET STRING, and the public key may follow it.
    fn split<'a>(&self, bytes: &'a [u8]) -> Result<(&'a [u8], &'a [u8]), Fault> {
        let bytes = <&OctetStringRef>::from_der(bytes).map_or(bytes, OctetStringRef::as_bytes);
        if bytes.first() != Some(&(PRIVATE_KEY_HEADER | self.log_n as u8)) {
            return Err(Fault::ForeignFalconKey);
        }
        let halves = bytes.split_at_checked(sign_key_size(self.log_n));
        halves.ok_or(Fault::Damaged("it has the wrong length"))
    }

    /// Bouncy Castle's key, as oqs-provider would have it. That is a SEQUENCE of a version, f, g, F
    /// and perhaps h, each in the specification's encoding, but without the keys' first bytes.
    fn translate(&self, bouncy_castle: &[u8]) -> der::Result<Secret> {
        let log_n = self.log_n as u8;
        AnyRef::from_der(bouncy_castle)?.sequence(|fields| {
            fields.decode::<u8>()?;
            let mut next = || fields.decode().map(OctetStringRef::as_bytes);
            let header = &[PRIVATE_KEY_HEADER | log_n];
            let private = Zeroizing::new([header, next()?, next()?, next()?].concat());
            let h: Option<Vec<&OctetStringRef>> = fields.decode()?;
            let public = h.and_then(|h| Some([&[log_n], h.first()?.as_bytes()].concat()));
            join(&private, &public.unwrap_or_default())
        })
    }
}

fn join(private: &[u8], public: &[u8]) -> der::Result<Secret> {
    let pair = Zeroizing::new([private, public].concat());
    OctetStringRef::new(&pair)?.to_der().map(Secret::new)
}

impl Verify for Falcon {
    /// `fn-dsa` takes only padded signatures. Others leave the padding off, and such a signature
    /// ends in a one bit: so no third encoding of it is valid.
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        let len = signature_size(self.log_n);
        let is_unpadded = signature.len() < len && signature.last().is_some_and(|&last| last != 0);
        if public_key.len() != vrfy_key_size(self.log_n) || !(signature.len() == len || is_unpadded)
        {
            return false;
        }
        let mut padded = signature.to_vec();
        padded.resize(len, 0);
        VerifyingKeyStandard::decode(public_key)
            .is_some_and(|key| key.verify(&padded, &DOMAIN_NONE, &HASH_ID_ORIGINAL_FALCON, message))
    }
}

impl Adapter for Falcon {
    fn generate(&self, row: &Signature) -> Result<Secret, Fault> {
        let private_len = sign_key_size(self.log_n);
        let mut pair = Zeroizing::new(vec![0; private_len + vrfy_key_size(self.log_n)]);
        let (private, public) = pair.split_at_mut(private_len);
        let coins = &mut Stream::new()?;
        wiping_stack::<DECODING_STACK, _>(|| {
            KeyPairGeneratorStandard::default().keygen(self.log_n, coins, private, public);
        });
        Ok(to_pkcs8(row, join(private, public)?.expose_secret())?)
    }

    fn load(&self, envelope: &Envelope) -> Result<Box<dyn Key>, Fault> {
        let translated = self.translate(envelope.private_key).ok();
        let contents = (translated.as_ref()).map_or(envelope.private_key, Secret::expose_secret);
        let (private, stated) = self.split(contents)?;
        let mut public = vec![0; vrfy_key_size(self.log_n)];
        let key = decode(private)?;
        key.to_verifying_key(&mut public);
        if basis::solves_ntru_equation(self.log_n, private) != Some(true) {
            return Err(NOT_A_BASIS);
        }
        if !stated.is_empty() && stated != public {
            return Err(Fault::Damaged(
                "its private half does not match its public half",
            ));
        }
        Ok(Box::new(Pair {
            private: Secret::new(private.into()),
            public,
            idle: Mutex::new(vec![key]),
        }))
    }

    fn family(&self) -> Option<Family> {
        Some(Family::Falcon {
            public_len: vrfy_key_size(self.log_n),
            private_len: sign_key_size(self.log_n),
        })
    }

    fn unwrap<'a>(&self, contents: &'a [u8]) -> Result<RawKey<'a>, Fault> {
        let (private, public) = self.split(contents)?;
        Ok(RawKey {
            seed: None,
            private: Some(private),
            public: Some(public).filter(|public| !public.is_empty()),
        })
    }

    fn wrap(&self, key: RawKey) -> der::Result<Secret> {
        join(
            key.private.unwrap_or_default(),
            key.public.unwrap_or_default(),
        )
    }
}

struct Pair {
    private: Secret,
    public: Vec<u8>,
    /// Signing writes to the decoded key, so each thread that signs at one time needs its own.
    idle: Mutex<Vec<Box<SigningKeyStandard>>>,
}

impl Key for Pair {
    fn public_key(&self) -> &[u8] {
        &self.public
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Fault> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut key = spare.map_or_else(|| decode(self.private.expose_secret()), Ok)?;
        let mut signature = vec![0; signature_size(key.get_logn())];
        let coins = &mut Stream::new()?;
        wiping_stack::<SIGNING_STACK, _>(|| {
            key.sign(
                coins,
                &DOMAIN_NONE,
                &HASH_ID_ORIGINAL_FALCON,
                message,
                &mut signature,
            );
        });
        idle().push(key);
        Ok(signature)
    }
}

fn decode(private: &[u8]) -> Result<Box<SigningKeyStandard>, Fault> {
    let decode = || SigningKeyStandard::decode(private).map(Box::new);
    wiping_stack::<DECODING_STACK, _>(decode).ok_or(NOT_A_BASIS)
}

/// `fn-dsa` cannot report that a generator failed, so it gets one that was seeded beforehand.
struct Stream(SHAKE256);

impl Stream {
    fn new() -> Result<Self, Fault> {
        let mut shake = SHAKE256::new();
        shake.inject(Secret::random(64)?.expose_secret());
        shake.flip();
        Ok(Self(shake))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.0.reset();
        zeroize::optimization_barrier(self);
    }
}

impl CryptoRng for Stream {}

impl RngCore for Stream {
    fn next_u32(&mut self) -> u32 {
        self.next_u64() as u32
    }

    fn next_u64(&mut self) -> u64 {
        let mut bytes = [0; 8];
        self.fill_bytes(&mut bytes);
        u64::from_le_bytes(bytes)
    }

    fn fill_bytes(&mut self, output: &mut [u8]) {
        self.0.extract(output);
    }

    fn try_fill_bytes(&mut self, output: &mut [u8]) -> Result<(), RngError> {
        self.fill_bytes(output);
        Ok(())
    }
}
