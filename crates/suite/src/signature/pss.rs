//! RSASSA-PSS with any length of salt, and the keys that may sign in no other way (RFC 4055).

use aws_lc_rs::rsa::KeySize;
use aws_lc_rs::signature::{self as aws, RsaEncoding, RsaKeyPair, RsaParameters, RsaPssSaltLength};
use der::asn1::{AnyRef, ContextSpecific, ObjectIdentifier};
use der::{Decode, Reader, SliceReader, TagNumber};

use super::classical::{Rsa, sign_padded};
use super::envelope::to_pkcs8;
use super::{Adapter, Envelope, Fault, Key, Signature, Verify};
use crate::Secret;

pub(super) const OID: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.10");
const MGF1: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.8");
/// The defaults of `RSASSA-PSS-params` (section 3.1). Its default hash, SHA-1, is not supported.
const DEFAULT_SALT_LEN: u16 = 20;
const TRAILER: u8 = 1;

/// A hash, which serves for the mask too, and a length of salt.
#[derive(Clone, Copy)]
pub(super) struct Pss {
    hash: ObjectIdentifier,
    salt_len: u16,
    verifier: &'static RsaParameters,
    padding: &'static dyn RsaEncoding,
}

/// Each has a salt as long as its digest, as TLS demands. Our keys sign by no others.
#[rustfmt::skip]
impl Pss {
    pub(super) const SHA256: Self = Self::new("2.16.840.1.101.3.4.2.1", 32, &aws::RSA_PSS_2048_8192_SHA256, &aws::RSA_PSS_SHA256);
    pub(super) const SHA384: Self = Self::new("2.16.840.1.101.3.4.2.2", 48, &aws::RSA_PSS_2048_8192_SHA384, &aws::RSA_PSS_SHA384);
    pub(super) const SHA512: Self = Self::new("2.16.840.1.101.3.4.2.3", 64, &aws::RSA_PSS_2048_8192_SHA512, &aws::RSA_PSS_SHA512);
}

impl Pss {
    const fn new(
        hash: &str,
        salt_len: u16,
        verifier: &'static RsaParameters,
        padding: &'static dyn RsaEncoding,
    ) -> Self {
        Self {
            hash: ObjectIdentifier::new_unwrap(hash),
            salt_len,
            verifier,
            padding,
        }
    }

    /// Reads the contents of a signature's or a key's AlgorithmIdentifier.
    pub(super) fn parse(id: &[u8]) -> Option<Self> {
        let fields = parameters(id)??.sequence(|fields| {
            Ok::<_, der::Error>((
                explicit(fields, 0)?,
                explicit(fields, 1)?,
                explicit(fields, 2)?,
                explicit::<u8>(fields, 3)?,
            ))
        });
        let (hash, mask, salt_len, trailer) = fields.ok()?;
        let (hash, (generator, mask_hash)) = (hash_in(hash?)?, split(mask?)?);
        let is_usual = generator == MGF1
            && hash_in(mask_hash?)? == hash
            && trailer.is_none_or(|trailer| trailer == TRAILER);
        let mut known = [Self::SHA256, Self::SHA384, Self::SHA512].into_iter();
        Some(Self {
            salt_len: salt_len.unwrap_or(DEFAULT_SALT_LEN),
            ..known.find(|it| is_usual && it.hash == hash)?
        })
    }

    /// Whether a PSS key may sign so. Its parameters, if it has any, fix the hash and the least
    /// length of salt (section 3.3).
    pub(super) fn suits(&self, key_id: &[u8]) -> bool {
        let allows = |key: Self| key.hash == self.hash && key.salt_len <= self.salt_len;
        parameters(key_id).is_some_and(|it| it.is_none() || Self::parse(key_id).is_some_and(allows))
    }
}

/// Those of an identifier, if it names PSS.
fn parameters(id: &[u8]) -> Option<Option<AnyRef<'_>>> {
    let mut fields = SliceReader::new(id).ok()?;
    (fields.decode() == Ok(OID)).then_some(())?;
    let parameters = fields.decode().ok()?;
    fields.is_finished().then_some(parameters)
}

fn explicit<'a, T: Decode<'a, Error = der::Error>>(
    fields: &mut SliceReader<'a>,
    number: u32,
) -> der::Result<Option<T>> {
    let field = ContextSpecific::decode_explicit(fields, TagNumber(number))?;
    Ok(field.map(|field| field.value))
}

fn split(id: AnyRef<'_>) -> Option<(ObjectIdentifier, Option<AnyRef<'_>>)> {
    let fields = id.sequence(|id| Ok::<_, der::Error>((Decode::decode(id)?, Decode::decode(id)?)));
    fields.ok()
}

/// Its parameters may be NULL or absent (section 2.1).
fn hash_in(id: AnyRef<'_>) -> Option<ObjectIdentifier> {
    let (hash, parameters) = split(id)?;
    parameters.is_none_or(AnyRef::is_null).then_some(hash)
}

impl Verify for Pss {
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        let salt_len = RsaPssSaltLength::Custom(self.salt_len);
        let verifier = self.verifier.copy_with_pss_salt_length(salt_len);
        verifier.verify(public_key, message, signature)
    }
}

impl Adapter for Pss {
    fn generate(&self, row: &Signature) -> Result<Secret, Fault> {
        let plain = Rsa(KeySize::Rsa3072).generate(row)?;
        let numbers = Envelope::parse(plain.expose_secret())?.private_key;
        Ok(to_pkcs8(row, numbers)?)
    }

    fn load(&self, envelope: &Envelope) -> Result<Box<dyn Key>, Fault> {
        let pair = RsaKeyPair::from_der(envelope.private_key)?;
        Ok(Box::new(PssKey(pair, self.padding)))
    }

    fn takes_restricted(&self, key_id: &[u8]) -> bool {
        self.suits(key_id)
    }
}

struct PssKey(RsaKeyPair, &'static dyn RsaEncoding);

impl Key for PssKey {
    fn public_key(&self) -> &[u8] {
        self.0.public_key()
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Fault> {
        sign_padded(&self.0, self.1, message)
    }
}
