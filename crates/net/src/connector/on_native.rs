//! The client's configuration for the native engine.

use std::sync::Arc;

use kemlane_crypto::{Identity, Protocol, Side, Vault, Verifier};
use kemlane_tls::{ClientConfig, Pin};

use super::ConnectorOptions;
use super::pin::Pinned;
use crate::error::{Error, Remedy};
use crate::identities::Own;
use crate::material::Material;

pub(super) fn config<V: Vault>(
    options: &ConnectorOptions,
    vault: V,
    material: &Material,
    identity: fn(&Own) -> Result<Identity<V::Key>, Error>,
) -> Result<ClientConfig<V>, Error> {
    let (tls, trust) = (&options.tls, material.trust.clone());
    let mut config = ClientConfig::new(vault, tls.settings());
    let identities = material.own.iter().map(|own| identity(own));
    config.identities = identities.collect::<Result<_, _>>()?;
    config.wait_for_server = options.wait_for_server;
    config.small_hello = options.small_hello;
    // Roots let KEMTLS get round a stale pin, so the system's are never given beside one.
    let has_roots = material.pin.is_none() || options.roots().is_some();
    config.roots = trust.clone().filter(|_| has_roots).map(|trust| trust as _);

    let Some((path, certificate)) = &material.pin else {
        return Ok(config);
    };
    let pinned = Pinned {
        certificate: certificate.clone(),
        revocation: trust.filter(|_| !options.crls().is_empty()),
        gate: options.gate(),
    };
    let fits = |protocol: &Protocol| {
        (pinned.schemes().iter()).any(|&scheme| protocol.authenticates(Side::Server, scheme))
    };
    if let Some(protocol) = tls.protocols.iter().find(|protocol| !fits(protocol)) {
        let leaf = pinned.certificate.chain().leaf().certificate();
        let why = format!(
            "a server cannot prove itself in {protocol} with this certificate's {} key, and a pin \
             binds every protocol",
            leaf.key_algorithm()
        );
        return Err(Error::unfit(path, why).helped_by(Remedy::ChangePin));
    }
    config.pin = Some(Pin::new(pinned.certificate.der().into(), Arc::new(pinned)));
    Ok(config)
}
