//! `--hsm` on `serve`, `connect` and `tunnel`.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use kemlane_hsm::{Device, Pin, TokenUri};
use kemlane_net::TlsOptions;
use kemlane_pki::{Chain, IdentityFiles, holds_private_key};

use super::login::Login;
use super::pin::PinArgs;
use crate::args::UsageError;

/// In place of a key's file, it has the key found in the device by its public half.
const IN_DEVICE: &str = "hsm:";

#[derive(clap::Args)]
pub(crate) struct HsmArgs {
    /// Keep the connections' keys in the HSM at this Unix socket or serial port (experimental)
    ///
    /// It selects the native engine, the groups of ML-KEM alone, and TLS_AES_256_GCM_SHA384. A
    /// certificate's KEM key must be in the HSM, and a signature key stays on this host.
    #[arg(long, value_name = "PATH")]
    hsm: Option<PathBuf>,

    #[command(flatten)]
    pin: PinArgs,
}

impl HsmArgs {
    /// It is not opened yet.
    pub(crate) fn device(&self) -> anyhow::Result<Option<Device>> {
        Ok(self.hsm.as_deref().map(Device::new).transpose()?)
    }

    pub(crate) fn log_in(&self, tls: &TlsOptions) -> anyhow::Result<Option<Login>> {
        let log_in = |device| Login::new(device, || self.pin.read());
        tls.hsm.clone().map(log_in).transpose()
    }

    /// The token's PIN, if one of a server's `keys` is in a token.
    pub(crate) fn token_pin(
        &self,
        keys: &[PathBuf],
        state_dir: Option<&Path>,
    ) -> anyhow::Result<Option<Pin>> {
        let uris = keys.iter().filter_map(|key| TokenUri::in_place_of(key));
        let uris: Result<Vec<_>, _> = uris.collect();
        let uris = uris.map_err(|error| UsageError(error.to_string()))?;
        let is_needed = self.hsm.is_none() && !uris.is_empty();
        is_needed
            .then(|| self.pin.read_for_token(state_dir))
            .transpose()
    }

    /// With too few `keys`, those go to the chains whose key is neither in their file nor in an HSM.
    pub(crate) fn identities(
        &self,
        chains: &[PathBuf],
        keys: &[PathBuf],
    ) -> anyhow::Result<Vec<IdentityFiles>> {
        let names_device = |key: &PathBuf| key.to_string_lossy().starts_with(IN_DEVICE);
        ensure!(
            self.hsm.is_some() || !keys.iter().any(names_device),
            UsageError("--key hsm:ID needs --hsm; for a file of that name, write ./hsm:ID".into())
        );
        let unpaired =
            || UsageError("give one --key for each --cert whose file does not hold its key".into());
        let (has_hsm, are_few) = (self.hsm.is_some(), keys.len() < chains.len());
        let mut left = keys.iter().map(PathBuf::as_path);
        let mut identities = Vec::new();
        for chain in chains {
            let is_in_file = are_few && holds_private_key(chain);
            let is_only_place = keys.is_empty() && !is_in_file;
            let key = match are_few && has_hsm && (is_only_place || has_kem_key(chain)?) {
                true => Path::new(IN_DEVICE),
                false if is_in_file => chain,
                false => left.next().ok_or_else(unpaired)?,
            };
            identities.push(IdentityFiles::new(chain, key));
        }
        ensure!(left.next().is_none(), unpaired());
        Ok(identities)
    }
}

fn has_kem_key(chain: &Path) -> anyhow::Result<bool> {
    Ok(Chain::read(chain)?.leaf().certificate().kem().is_some())
}
