//! `kemlane kem`.

use std::path::PathBuf;

use kemlane_pki::{Existing, KemPrivateKey, KemPublicKey, Output, write_files, write_kem_key_pair};
use kemlane_suite::Kem;

use crate::passphrase::Encrypt;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a key pair
    Keygen {
        /// ML-KEM-512, ML-KEM-768 or ML-KEM-1024; a `legacy-kems` build also has the experimental NTRU
        #[arg(long, default_value = "ML-KEM-768", value_parser = Kem::by_name)]
        alg: &'static Kem,
        /// Where to write the private key (PKCS#8 PEM, seed form)
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
        /// Where to write the public key (SubjectPublicKeyInfo PEM)
        #[arg(long = "pub", value_name = "FILE")]
        public: PathBuf,
        #[command(flatten)]
        encrypt: Encrypt,
        #[command(flatten)]
        force: Force,
    },
    /// Make a shared secret, and the ciphertext that carries it to a key's owner
    Encaps {
        /// The public key (PEM or DER)
        #[arg(long = "pub", value_name = "FILE")]
        public: PathBuf,
        /// Where to write the ciphertext (raw bytes)
        #[arg(long, value_name = "FILE")]
        ct: PathBuf,
        /// Where to write the shared secret (raw bytes)
        #[arg(long, value_name = "FILE")]
        secret: PathBuf,
        #[command(flatten)]
        force: Force,
    },
    /// Recover the shared secret from a ciphertext
    Decaps {
        /// The private key (PEM, DER or PKCS#12; seed, expanded or both)
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
        /// The ciphertext (raw bytes)
        #[arg(long, value_name = "FILE")]
        ct: PathBuf,
        /// Where to write the shared secret (raw bytes)
        #[arg(long, value_name = "FILE")]
        secret: PathBuf,
        #[command(flatten)]
        force: Force,
    },
}

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Force {
    /// Replace output files that already exist
    #[arg(long)]
    force: bool,
}

impl From<Force> for Existing {
    fn from(Force { force }: Force) -> Self {
        if force { Self::Replace } else { Self::Keep }
    }
}

pub(crate) fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Keygen {
            alg,
            key,
            public,
            encrypt,
            force,
        } => {
            let (seed, passphrase) = (alg.generate_seed()?, encrypt.passphrase(&[])?);
            let (seed, passphrase) = (seed.expose_secret(), passphrase.as_ref());
            write_kem_key_pair(alg, seed, &key, &public, passphrase, force.into())?;
        }
        Command::Encaps {
            public,
            ct,
            secret,
            force,
        } => {
            let (ciphertext, shared) = KemPublicKey::read(&public)?.encapsulate()?;
            let outputs = [
                Output::secret(&secret, shared.expose_secret()),
                Output::public(&ct, &ciphertext),
            ];
            write_files(&outputs, &[&public], force.into())?;
        }
        Command::Decaps {
            key,
            ct,
            secret,
            force,
        } => {
            let shared = KemPrivateKey::read(&key)?.decapsulate_file(&ct)?;
            let outputs = [Output::secret(&secret, shared.expose_secret())];
            write_files(&outputs, &[&key, &ct], force.into())?;
        }
    }
    Ok(())
}
