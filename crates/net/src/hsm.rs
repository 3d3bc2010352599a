//! Keeping connections' secrets in an HSM: what it rules out, and where certificates' keys are.

use std::sync::Arc;
use std::time::SystemTime;

use kemlane_crypto::Side;
use kemlane_hsm::{Device, DeviceKey};
use kemlane_pki::{Certificate, IdentityFiles};
use kemlane_suite::Group;

use crate::TlsOptions;
use crate::error::Cause;
use crate::identities::{Key, Own};

/// Refuses what a device cannot do.
pub(crate) fn check(tls: &TlsOptions) -> Result<(), Cause> {
    if let Some(group) = tls.groups.iter().find(|it| !kemlane_hsm::has_group(it)) {
        let all = Group::all().iter().filter(|it| kemlane_hsm::has_group(it));
        return Err(Cause::Usage(format!(
            "an HSM cannot run the group {}; with --hsm, --groups takes {}",
            group.name(),
            all.map(Group::name).collect::<Vec<_>>().join(", ")
        )));
    }
    match tls.key_log_file {
        Some(_) => Err(Cause::Usage(
            "an HSM gives out no secrets for a key log; unset SSLKEYLOGFILE, or drop --hsm".into(),
        )),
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
) -> Result<Key, Cause> {
    let keys = match (name, name.parse()) {
        ("", _) => device.keys()?,
        (_, Ok(id)) => vec![device.key(id)?],
        _ => {
            let why = "after hsm: comes a key's id, which `kemlane hsm keys` lists";
            return Err(Cause::Usage(why.into()));
        }
    };
    let key =
        find(&keys, leaf, side).map_err(|why| Cause::Unfit(files.chain_file().into(), why))?;
    Ok(Key::Device(
        key.id,
        SystemTime::now().checked_add(key.time_left),
    ))
}

pub(crate) fn imports_no_key(files: &IdentityFiles) -> Cause {
    let why = "with --hsm a KEM key must be in the HSM, which imports none; make one there with \
        `kemlane hsm keygen`, and have `kemlane cert issue` certify it";
    Cause::Unfit(files.key_file().into(), why.into())
}

/// The certificate's key, if the device would use it for `side`.
fn find<'a>(
    keys: &'a [DeviceKey],
    leaf: &Certificate,
    side: Side,
) -> Result<&'a DeviceKey, String> {
    let Some(kem) = leaf.kem() else {
        let algorithm = leaf.key_algorithm();
        return Err(format!(
            "its key is {algorithm}, and an HSM does not sign; give the key's file with --key"
        ));
    };
    let is_it = |key: &&DeviceKey| key.kem == kem && key.public == leaf.public_key();
    let why = match keys.iter().find(is_it) {
        None => "its key is not the one named, or not one of this user's in the HSM".into(),
        Some(key) if key.time_left.is_zero() => format!("its key, hsm:{}, has expired", key.id),
        Some(key) if key.side != side => format!("its key, hsm:{}, is a {}'s", key.id, key.side),
        Some(key) => return Ok(key),
    };
    Err(format!(
        "{why}; see `kemlane hsm keys`, or certify a new one from `kemlane hsm keygen --purpose \
         {side}`"
    ))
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
