//! `pkcs11:` URIs, as far as no token is needed. `cargo xtask pkcs11` has the rest.

use super::{Hsm, PIN};
use crate::support::flows::both_chains;
use crate::support::{Run, kemlane};

const URI: &str = "pkcs11:object=web?module-path=./missing.so";
const ROOT: &str = "cert issue --root --subject CA --out new.pem --ca-key";

#[test]
fn a_token_that_cannot_serve_is_an_error_that_names_the_cause() {
    let dir = both_chains();
    let serve = "serve --listen 0 --protocol kemtls --cert k/server.pem --key";
    let signing = "serve --listen 0 --cert d/server.pem --key";
    let connect = "connect 127.0.0.1:1 --protocol kemtls --cert k/client.pem --key";
    for (command, uri, status, message) in [
        (serve, URI, 1, "cannot load the PKCS#11 module ./missing.so"),
        (serve, "pkcs11:object=web", 2, "module-path=FILE"),
        (signing, URI, 1, "cannot load the PKCS#11 module"),
        (ROOT, URI, 1, "cannot load the PKCS#11 module"),
        (connect, URI, 2, "only the key of a server"),
        ("hsm keygen --token", URI, 1, "cannot load"),
        ("hsm keygen --token", "key.pem", 2, "must start with"),
        ("hsm keygen --lifetime 1d --token", URI, 2, "cannot be used"),
    ] {
        let mut command = kemlane(&dir, &format!("{command} {uri}"));
        command.env("KEMLANE_PIN", PIN).fails(status, message);
    }
    let mut without_pin = kemlane(&dir, &format!("{serve} {URI}"));
    without_pin.env_remove("KEMLANE_PIN").fails(2, "--pin-file");

    let root = kemlane(&dir, &format!("{ROOT} {URI}&pin-value=31337")).exits(1);
    assert!(root.stderr.contains("not give the PIN") && !root.stderr.contains("31337"));
    for command in [serve, connect, "hsm keygen --token"] {
        let output = kemlane(&dir, &format!("{command} {URI}&pin-value=31337")).exits(2);
        assert!(!output.stderr.contains("31337"));
    }
}

#[test]
fn a_server_with_an_hsm_takes_no_token() {
    let hsm = Hsm::start();
    let args = format!("serve --listen 0 --hsm hsm.sock --cert any.pem --key {URI}");
    let mut serve = kemlane(&hsm.dir, &args);
    serve.env("KEMLANE_PIN", PIN).fails(2, "without an HSM");
}
