//! Our HKDF beside the stock provider's.

use rustls::crypto::aws_lc_rs::default_provider;
use rustls::crypto::tls13::{Hkdf, OkmBlock};
use rustls::{HandshakeKind, NamedGroup};

use crate::pair::Pair;

/// Every kind of output, or `None` where it is refused.
fn outputs(hkdf: &dyn Hkdf) -> Vec<Option<Vec<u8>>> {
    let info: &[&[u8]] = &[b"one", b"", &[7; 200]];
    let key = hkdf.extract_from_zero_ikm(None).expand_block(&[]);
    let mut outputs = vec![Some(hkdf.hmac_sign(&key, b"finished").as_ref().to_vec())];
    for expander in [
        hkdf.extract_from_zero_ikm(Some(key.as_ref())),
        hkdf.extract_from_secret(None, &[1; 64]),
        hkdf.extract_from_secret(Some(key.as_ref()), &[2; 98]),
        hkdf.expander_for_okm(&OkmBlock::new(key.as_ref())),
    ] {
        outputs.push(Some(expander.expand_block(info).as_ref().to_vec()));
        let block = expander.hash_len();
        for len in [12, block, block + 1, 255 * block, 255 * block + 1] {
            let mut output = vec![0; len];
            let expanded = expander.expand_slice(info, &mut output);
            assert_eq!(expanded.is_ok(), len <= 255 * block);
            outputs.push(expanded.ok().map(|()| output));
        }
    }
    outputs
}

#[test]
fn each_suite_derives_what_the_stock_one_does() {
    let [ours, stock] = [kemlane_rustls::provider(), default_provider()].map(|it| it.cipher_suites);
    assert_eq!(ours, stock);
    let mut compared = 0;
    for (ours, stock) in ours.iter().zip(&stock) {
        if let Some((ours, stock)) = ours.tls13().zip(stock.tls13()) {
            assert!(!std::ptr::addr_eq(ours.hkdf_provider, stock.hkdf_provider));
            assert!(
                outputs(ours.hkdf_provider) == outputs(stock.hkdf_provider),
                "{ours:?}"
            );
            compared += 1;
        }
    }
    assert_eq!(compared, 3);
}

#[test]
fn each_suite_completes_a_handshake_with_the_stock_provider() {
    for suite in kemlane_rustls::provider().cipher_suites {
        if suite.tls13().is_some() {
            let mut client = kemlane_rustls::provider();
            client.cipher_suites = vec![suite];
            let agreed = Pair::new(client, default_provider()).handshake().unwrap();
            assert_eq!(agreed, (NamedGroup::X25519MLKEM768, HandshakeKind::Full));
        }
    }
}
