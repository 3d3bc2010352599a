//! Keeping connections' secrets in an HSM: what it rules out, and where certificates' keys are.

use std::sync::Arc;
use std::time::SystemTime;

use kemlane_crypto::Side;
use kemlane_hsm::{Device, DeviceKey};
use kemlane_pki::{Certificate, IdentityFiles};
use kemlane_suite::Group;

use crate::TlsOptions;
use crate::error::{Error, ErrorKind, Remedy};
use crate::identities::{Key, Own};

pub(crate) const ORDINARY_CLIENTS: &str = "ordinary TLS runs in the HSM too, so a client that offers \
    no group of ML-KEM alone is refused, as browsers will be; serve those on another port";

/// Refuses what a device cannot do.
pub(crate) fn check(tls: &TlsOptions) -> Result<(), Error> {
    if let Some(group) = tls.groups.iter().find(|it| !kemlane_hsm::has_group(it)) {
        let all = Group::all().iter().filter(|it| kemlane_hsm::has_group(it));
        return Err(Error::usage(format!(
            "an HSM cannot run the group {}, but only {}",
            group.name(),
            all.map(Group::name).collect::<Vec<_>>().join(", ")
        ))
        .helped_by(Remedy::UseHsmGroups));
    }
    match tls.key_log_file {
        Some(_) => {
            Err(Error::usage("an HSM gives out no secrets for a key log")
                .helped_by(Remedy::DropKeyLog))
        }
        None => Ok(()),
    }
}

/// What follows `hsm:`, if that stands in place of the key's file.
pub(crate) fn key_name(files: &IdentityFiles) -> Option<&str> {
    files.key_file().to_str()?.strip_prefix("hsm:")
}

/// A KEM's key must be in the device, and a signature key cannot be.
pub(crate) fn find_key(
    device: &Device,
    name: &str,
    files: &IdentityFiles,
    leaf: &Certificate,
    side: Side,
) -> Result<Key, Error> {
    let failed = |error| Error::of(ErrorKind::Device, error);
    let keys = match (name, name.parse()) {
        ("", _) => device.keys().map_err(failed)?,
        (_, Ok(id)) => vec![device.key(id).map_err(failed)?],
        _ => {
            let why = "after hsm: comes a key's id";
            return Err(Error::usage(why).helped_by(Remedy::ListHsmKeys));
        }
    };
    let key = find(&keys, leaf, side)
        .map_err(|(why, remedy)| Error::unfit(files.chain_file(), why).helped_by(remedy))?;
    Ok(Key::Device(
        key.id,
        SystemTime::now().checked_add(key.time_left),
    ))
}

/// The certificate's key, if the device would use it for `side`.
fn find<'a>(
    keys: &'a [DeviceKey],
    leaf: &Certificate,
    side: Side,
) -> Result<&'a DeviceKey, (String, Remedy)> {
    let Some(kem) = leaf.kem() else {
        let algorithm = leaf.key_algorithm();
        return Err((
            format!("its key is {algorithm}, and an HSM does not sign"),
            Remedy::GiveKeyFile,
        ));
    };
    let is_it = |key: &&DeviceKey| key.kem == kem && key.public == leaf.public_key();
    let why = match keys.iter().find(is_it) {
        None => "its key is not the one named, or not one of this user's in the HSM".into(),
        Some(key) if key.time_left.is_zero() => format!("its key, hsm:{}, has expired", key.id),
        Some(key) if key.side != side => format!("its key, hsm:{}, is a {}'s", key.id, key.side),
        Some(key) => return Ok(key),
    };
    Err((why, Remedy::MakeHsmKey))
}

/// A warning for each key that a user might think is in the device.
pub(crate) fn keys_on_host(own: &[Arc<Own>]) -> Vec<String> {
    let warning = |files: &IdentityFiles| {
        format!(
            "an HSM does not sign, so the signature key in {} stays on this host, where malware \
             can copy it; KEMTLS needs none",
            files.key_file().display()
        )
    };
    let files = own.iter().map(|own| &own.files);
    let on_host = files.filter(|files| key_name(files).is_none());
    on_host.map(warning).collect()
}
