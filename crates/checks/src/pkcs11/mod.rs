//! Servers and CAs whose keys are in PKCS#11 tokens, each on a store made for the check.

mod kryoptic;
mod mishaps;
mod site;
mod softhsm;

use std::path::{self, PathBuf};

use anyhow::Result;

use crate::interop::OpensslFlag;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    openssl: OpensslFlag,

    /// SoftHSM's library, for RSA, ECDSA, Ed25519 and lost sessions
    #[arg(long, value_name = "FILE")]
    #[arg(default_value = "/usr/lib/softhsm/libsofthsm2.so")]
    softhsm: PathBuf,

    /// kryoptic's library, with its post-quantum mechanisms; it adds ML-KEM and ML-DSA
    #[arg(long, value_name = "FILE", env = "KEMLANE_PKCS11_MODULE")]
    module: Option<PathBuf>,

    /// Only set kryoptic's token up. The module finds it through its process's environment.
    #[arg(long, hide = true, requires = "module")]
    initialise: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let (openssl, kryoptic) = (&options.openssl.path, options.module.as_deref());
    if let Some(module) = kryoptic.filter(|_| options.initialise) {
        return kryoptic::initialise(module);
    }
    softhsm::check(path::absolute(&options.softhsm)?, openssl)?;
    match kryoptic {
        Some(module) => kryoptic::check(path::absolute(module)?, openssl)?,
        None => println!("--  ML-KEM and ML-DSA were not checked; they need --module"),
    }
    Ok(())
}
