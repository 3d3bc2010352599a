//! Writing traffic secrets in the format of `SSLKEYLOGFILE`, for both engines.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Once};

use zeroize::Zeroizing;

use crate::error::{Error, Remedy};

#[derive(Debug)]
pub(crate) struct KeyLog {
    file: File,
    failed: Once,
}

impl KeyLog {
    /// Appends to `path`, which only its owner may read from now on.
    pub(crate) fn open(path: &Path) -> Result<Arc<Self>, Error> {
        let mut options = OpenOptions::new();
        options.append(true).create(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let open = || {
            let file = options.open(path)?;
            #[cfg(unix)]
            if file.metadata()?.is_file() {
                file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
            }
            Ok(file)
        };
        let file = open().map_err(|error: std::io::Error| {
            let message = format!("cannot write the key log {}: {error}", path.display());
            Error::setup(message)
                .caused_by(error)
                .helped_by(Remedy::ChangeKeyLog)
        })?;
        let failed = Once::new();
        Ok(Arc::new(Self { file, failed }))
    }

    /// One write for each line, so that connections and processes do not mix theirs.
    fn write(&self, label: &str, client_random: &[u8], secret: &[u8]) {
        let len = label.len() + 2 * (client_random.len() + secret.len()) + 3;
        let mut line = Zeroizing::new(String::with_capacity(len));
        line.push_str(label);
        for field in [client_random, secret] {
            line.push(' ');
            line.push_str(&Zeroizing::new(hex::encode(field)));
        }
        line.push('\n');
        if let Err(error) = (&self.file).write_all(line.as_bytes()) {
            let warn = || tracing::warn!(reason = error.to_string(), "cannot write the key log");
            self.failed.call_once(warn);
        }
    }
}

impl rustls::KeyLog for KeyLog {
    fn log(&self, label: &str, client_random: &[u8], secret: &[u8]) {
        self.write(label, client_random, secret);
    }
}

impl kemlane_crypto::KeyLog for KeyLog {
    fn log(&self, label: &str, client_random: &[u8; 32], secret: &[u8]) {
        self.write(label, client_random, secret);
    }
}
