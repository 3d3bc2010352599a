//! The key pool behind rustls's clients.

use kemlane_rustls::key_pool::{self, Off};
use kemlane_rustls::provider;
use rustls::HandshakeKind::Full;
use rustls::NamedGroup;
use rustls::crypto::aws_lc_rs::default_provider;

use crate::pair::Pair;

#[test]
fn a_busy_client_draws_on_the_pool_only_while_it_is_asked_for() {
    let handshake = || Pair::new(provider(), default_provider()).handshake();
    // Enough to start batches, whichever shards the thread meets.
    let be_busy = || {
        for _ in 0..600 {
            assert_eq!(handshake().unwrap(), (NamedGroup::X25519MLKEM768, Full));
        }
        key_pool::status()
    };
    let status = be_busy();
    assert!(status.off.is_some() && status.batched == 0, "{status:?}");

    key_pool::enable();
    let status = be_busy();
    assert_ne!(status.off, Some(Off::NotAskedFor));
    assert_eq!(status.served > 0, status.off.is_none(), "{status:?}");

    key_pool::disable();
    assert_eq!(handshake().unwrap(), (NamedGroup::X25519MLKEM768, Full));
    assert_eq!(key_pool::status().off, Some(Off::Disabled));
}
