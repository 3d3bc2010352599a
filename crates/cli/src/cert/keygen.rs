//! `kemlane cert keygen`.

use std::path::PathBuf;

use kemlane_pki::ca::{KeyAlgorithm, generate_key};

use super::progress::Bar;
use crate::args::UsageError;
use crate::kem::Force;
use crate::passphrase::Encrypt;
use crate::terminal;

/// A core does some millions of hashes a second.
const SLOW_KEYGEN_HASHES: u64 = 1_000_000_000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The algorithm, such as ML-KEM-768, SLH-DSA-SHA2-128s or ECDSA-P256
    ///
    /// A wrong name gets the list. Falcon and XMSS are experimental.
    #[arg(long, default_value = "ML-DSA-65", value_parser = KeyAlgorithm::by_name)]
    alg: KeyAlgorithm,

    /// Where to write the private key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// Where to write the public key; a KEM key needs this, since it cannot sign a request
    #[arg(long = "pub", value_name = "FILE")]
    public: Option<PathBuf>,

    #[command(flatten)]
    encrypt: Encrypt,

    #[command(flatten)]
    force: Force,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let Args {
        alg,
        key,
        public,
        encrypt,
        force,
    } = args;
    if !alg.signs() && public.is_none() {
        let why = format!("an {alg} key cannot sign a request, so its CA needs --pub FILE");
        return Err(UsageError(why).into());
    }
    let passphrase = encrypt.passphrase(&[alg])?;
    if matches!(alg, KeyAlgorithm::Xmss(set) if set.keygen_hashes() > SLOW_KEYGEN_HASHES) {
        terminal::warn(&format!("making an {alg} key takes minutes or hours"));
    }
    let bar = Bar::new();
    let progress = |done, total| bar.show(done, total);
    let (public, passphrase) = (public.as_deref(), passphrase.as_ref());
    let public = generate_key(alg, &key, public, passphrase, force.into(), &progress)?;
    if alg.is_stateful() {
        super::xmss::warn_of_copies();
    }
    terminal::print(&format!("{alg} key, SHA-256 {}\n", public.fingerprint()))
}
