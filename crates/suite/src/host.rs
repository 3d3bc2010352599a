//! The table as the primitives of Kemlane's own handshake engine.

use aws_lc_rs::aead::{self, Aad, LessSafeKey, Nonce, UnboundKey};
use kemlane_crypto::record::{NONCE_LEN, TAG_LEN};
use kemlane_crypto::{
    Aead, CipherSuite, Error, Group as GroupId, Pending, Primitives, PrivateKey, Scheme,
    SharedSecret, SoftVault,
};

use crate::{Group, Kem, Offer, Secret, SigningKey, StaticKey};

/// Every group and certifiable KEM of the table, and AWS-LC's AEADs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Host;

/// The vault for a machine with an operating system.
pub type HostVault = SoftVault<Host>;

/// The parts of its steps, for a caller that does the rest in [batches](crate::batch).
#[doc(hidden)]
impl Host {
    pub fn group(id: GroupId) -> Result<&'static Group, Error> {
        let group = Group::by_code_point(id.code_point()).filter(|group| group.id() == id);
        group.ok_or(Error::Unsupported("this group"))
    }

    /// Adds to `offers` what they lack. A hybrid and its own curve share the curve's key.
    pub fn offer_beside(
        mut offers: Vec<Offer>,
        groups: &[GroupId],
    ) -> Result<(Vec<Offer>, Vec<Vec<u8>>), Error> {
        for hybrids in [true, false] {
            for &id in groups {
                let group = Self::group(id)?;
                if group.is_hybrid() == hybrids && share(&offers, group).is_none() {
                    offers.push(group.offer()?);
                }
            }
        }
        let share = |&id| Ok(share(&offers, Self::group(id)?).ok_or(NOT_OFFERED)?.into());
        let shares = groups.iter().map(share).collect::<Result<_, Error>>()?;
        Ok((offers, shares))
    }

    /// The offer that the peer has answered in `group`.
    pub fn chosen(offers: Vec<Offer>, group: &Group) -> Result<Offer, Error> {
        let offer = offers.into_iter().find_map(|offer| match offer.group() {
            offered if offered == group => Some(offer),
            _ => (offer.into_classical_part()).filter(|part| part.group() == group),
        });
        offer.ok_or(NOT_OFFERED)
    }
}

impl Primitives for Host {
    type Aead = HostAead;
    type Offer = Vec<Offer>;

    fn offer(&self, groups: &[GroupId]) -> Result<(Vec<Offer>, Vec<Vec<u8>>), Error> {
        Self::offer_beside(Vec::with_capacity(groups.len()), groups)
    }

    fn complete(
        &self,
        offers: Vec<Offer>,
        group: GroupId,
        answer: &[u8],
    ) -> Result<SharedSecret, Error> {
        let offer = Self::chosen(offers, Self::group(group)?)?;
        offer.finish(answer)?.into_shared()
    }

    fn answer(&self, group: GroupId, share: &[u8]) -> Result<(SharedSecret, Vec<u8>), Error> {
        let (answer, secret) = Self::group(group)?.answer(share)?;
        Ok((secret.into_shared()?, answer))
    }

    fn encapsulate(&self, kem: Scheme, key: &[u8]) -> Result<(SharedSecret, Vec<u8>), Error> {
        let kem = Kem::by_scheme(kem).ok_or(Error::Unsupported("this KEM"))?;
        let (ciphertext, secret) = kem.encapsulate(key)?;
        Ok((secret.into_shared()?, ciphertext))
    }
}

const NOT_OFFERED: Error = Error::Unsupported("an answer in a group that was not offered");

fn share<'a>(offers: &'a [Offer], group: &Group) -> Option<&'a [u8]> {
    let parts = |offer: &'a Offer| [Some((offer.group(), offer.share())), offer.classical_part()];
    let mut parts = offers.iter().flat_map(parts).flatten();
    parts.find_map(|(offered, share)| (offered == group).then_some(share))
}

impl PrivateKey for StaticKey {
    fn decapsulate<'a>(&'a self, ciphertext: &'a [u8]) -> Pending<'a, SharedSecret> {
        Box::pin(async { self.decapsulate(ciphertext)?.into_shared() })
    }
}

impl PrivateKey for SigningKey {
    /// The work is done when the future is polled, on the thread that polls it.
    fn sign<'a>(&'a self, scheme: Scheme, content: &'a [u8]) -> Pending<'a, Vec<u8>> {
        Box::pin(async move {
            let chosen = self.choose(|code_point| code_point == scheme.0);
            let chosen = chosen.filter(|_| scheme.signs_handshakes());
            let (_, method) = chosen.ok_or(Error::Unsupported("this scheme with this key"))?;
            Ok(self.sign_by(method, content)?)
        })
    }
}

impl Secret {
    fn into_shared(self) -> Result<SharedSecret, Error> {
        SharedSecret::new(self.expose_secret())
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        match error.is_invalid_input() {
            true => Self::InvalidInput,
            false => Self::other(error),
        }
    }
}

/// The AEAD of any cipher suite, on AWS-LC.
#[derive(Debug)]
pub struct HostAead(LessSafeKey);

impl Aead for HostAead {
    fn new(suite: CipherSuite, key: &[u8]) -> Result<Self, Error> {
        let algorithm = match suite {
            CipherSuite::Aes128GcmSha256 => &aead::AES_128_GCM,
            CipherSuite::Aes256GcmSha384 => &aead::AES_256_GCM,
            CipherSuite::ChaCha20Poly1305Sha256 => &aead::CHACHA20_POLY1305,
            _ => return Err(Error::Unsupported("this cipher suite")),
        };
        let key = UnboundKey::new(algorithm, key).map_err(Error::other)?;
        Ok(Self(LessSafeKey::new(key)))
    }

    fn seal(
        &self,
        nonce: [u8; NONCE_LEN],
        aad: &[u8],
        text: &mut [u8],
    ) -> Result<[u8; TAG_LEN], Error> {
        let nonce = Nonce::assume_unique_for_key(nonce);
        let tag = (self.0).seal_in_place_separate_tag(nonce, Aad::from(aad), text);
        let tag = tag.map_err(Error::other)?;
        tag.as_ref().try_into().map_err(Error::other)
    }

    fn open(
        &self,
        nonce: [u8; NONCE_LEN],
        aad: &[u8],
        text: &mut [u8],
        tag: &[u8; TAG_LEN],
    ) -> Result<(), Error> {
        let nonce = Nonce::assume_unique_for_key(nonce);
        let opened = (self.0).open_in_place_separate_tag(nonce, Aad::from(aad), tag, text);
        opened.map(drop).or(Err(Error::BadRecord))
    }
}
