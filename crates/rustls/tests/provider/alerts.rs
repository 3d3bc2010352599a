//! A peer damages its key share, and we must put the right alert on the wire.

use std::ops::Range;

use kemlane_rustls::kx_group::{
    MLKEM512, MLKEM768, MLKEM1024, SECP256R1MLKEM768, SECP384R1MLKEM1024, X25519, X25519MLKEM768,
};
use rustls::crypto::{ActiveKeyExchange, CompletedKeyExchange, SharedSecret, SupportedKxGroup};
use rustls::{Error, NamedGroup, PeerMisbehaved};

use crate::pair::Side::{self, Client, Server};
use crate::pair::{KxGroup, Pair, Refusal, ours};

/// A plaintext record with one alert: fatal, `illegal_parameter`.
const ILLEGAL_PARAMETER: [u8; 7] = [21, 3, 3, 0, 2, 2, 47];
const Q: u16 = 3329;

/// Each group with a KEM, and where its client share has the key's coefficients.
static KEM_GROUPS: [(KxGroup, Range<usize>); 6] = [
    (X25519MLKEM768, 0..1152),
    (SECP256R1MLKEM768, 65..65 + 1152),
    (SECP384R1MLKEM1024, 97..97 + 1536),
    (MLKEM512, 0..768),
    (MLKEM768, 0..1152),
    (MLKEM1024, 0..1536),
];

#[test]
fn a_share_of_the_wrong_length() {
    for group in KEM_GROUPS.iter().map(|(group, _)| *group).chain([X25519]) {
        for side in [Client, Server] {
            assert_illegal(side, group, |share| share.truncate(1));
            assert_illegal(side, group, |share| share.truncate(share.len() - 1));
            assert_illegal(side, group, |share| share.push(0));
        }
    }
}

#[test]
fn a_coefficient_out_of_range() {
    for (group, coefficients) in &KEM_GROUPS {
        let (first, last) = (coefficients.start, coefficients.end - 2);
        assert_illegal(Server, *group, move |share| {
            share[first..first + 2].copy_from_slice(&Q.to_le_bytes());
        });
        assert_illegal(Server, *group, move |share| {
            share[last..last + 2].copy_from_slice(&(Q << 4).to_le_bytes());
        });
    }
}

#[test]
fn a_bad_point_on_a_nist_curve() {
    for (group, len) in [(SECP256R1MLKEM768, 65), (SECP384R1MLKEM1024, 97)] {
        for side in [Client, Server] {
            // Off the curve, all zeros, and a good point in X9.62's "hybrid" encoding.
            assert_illegal(side, group, move |share| share[len - 1] ^= 1);
            assert_illegal(side, group, move |share| share[..len].fill(0));
            assert_illegal(side, group, move |share| {
                share[0] = 6 | (share[len - 1] & 1)
            });
        }
    }
}

#[test]
fn an_x25519_point_of_small_order() {
    for group in [X25519MLKEM768, X25519] {
        for side in [Client, Server] {
            for u in [0, 1] {
                assert_illegal(side, group, move |share| {
                    let point: &mut [u8; 32] = share.last_chunk_mut().unwrap();
                    point.fill(0);
                    point[0] = u;
                });
            }
        }
    }
}

/// Implicit rejection: the client learns nothing until a record fails to decrypt.
#[test]
fn a_damaged_ciphertext_is_not_an_illegal_parameter() {
    for (group, coefficients) in &KEM_GROUPS {
        let first = coefficients.start;
        let refusal = refusal(Client, *group, move |share| share[first] ^= 1);
        assert_eq!((refusal.by, refusal.error), (Client, Error::DecryptError));
    }
}

#[track_caller]
fn assert_illegal(receiver: Side, group: KxGroup, damage: impl Damage) {
    let Refusal { by, error, sent } = refusal(receiver, group, damage);
    assert_eq!(by, receiver, "{group:?}");
    assert_eq!(error, PeerMisbehaved::InvalidKeyShare.into(), "{group:?}");
    assert!(sent.ends_with(&ILLEGAL_PARAMETER), "{group:?}: {sent:?}");
}

fn refusal(receiver: Side, group: KxGroup, damage: impl Damage) -> Refusal {
    let damage = Box::new(damage);
    let sender = ours(&[Box::leak(Box::new(Damaging { group, damage }))]);
    let pair = match receiver {
        Client => Pair::new(ours(&[group]), sender),
        Server => Pair::new(sender, ours(&[group])),
    };
    pair.handshake().unwrap_err()
}

trait Damage: Fn(&mut Vec<u8>) + Send + Sync + 'static {}
impl<F: Fn(&mut Vec<u8>) + Send + Sync + 'static> Damage for F {}

/// A group that damages every share it sends.
struct Damaging {
    group: KxGroup,
    damage: Box<dyn Damage>,
}

impl SupportedKxGroup for Damaging {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let mut share = self.group.start()?.pub_key().to_vec();
        (self.damage)(&mut share);
        Ok(Box::new(DamagedOffer(self.name(), share)))
    }

    fn start_and_complete(&self, client_share: &[u8]) -> Result<CompletedKeyExchange, Error> {
        let mut answer = self.group.start_and_complete(client_share)?;
        (self.damage)(&mut answer.pub_key);
        Ok(answer)
    }

    fn name(&self) -> NamedGroup {
        self.group.name()
    }
}

impl std::fmt::Debug for Damaging {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.group.fmt(f)
    }
}

struct DamagedOffer(NamedGroup, Vec<u8>);

impl ActiveKeyExchange for DamagedOffer {
    fn complete(self: Box<Self>, _: &[u8]) -> Result<SharedSecret, Error> {
        panic!("the server accepted a damaged {:?} share", self.0)
    }

    fn pub_key(&self) -> &[u8] {
        &self.1
    }

    fn group(&self) -> NamedGroup {
        self.0
    }
}
