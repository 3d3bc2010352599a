//! The OpenSSL to measure, and a folder for its certificates and configurations.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Args;
use kemlane_kit::process::{self, run};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::parties::Provider;

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// The folder with the bin/ and lib/ of OpenSSL 3.5 or later [default: the one that .ci/run
    /// installs, or else /usr]
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
}

impl Options {
    fn prefix(&self) -> Result<PathBuf> {
        let cache = (env::var_os("XDG_CACHE_HOME").map(PathBuf::from))
            .or_else(|| Some(env::home_dir()?.join(".cache")));
        let installed = cache.map(|cache| cache.join("kemlane/peers"));
        let prefix = (self.prefix.clone())
            .or(installed.filter(|prefix| prefix.exists()))
            .unwrap_or("/usr".into());
        (prefix.canonicalize()).with_context(|| format!("cannot find {}", prefix.display()))
    }

    pub fn libssl(&self) -> Result<PathBuf> {
        libssl_in(&self.prefix()?)
    }

    /// Such as `OpenSSL 3.5.9`.
    pub fn version(&self) -> Result<String> {
        let banner = run(Command::new(self.prefix()?.join("bin/openssl")).arg("version"))?;
        let words: Vec<_> = banner.stdout.split(' ').take(2).collect();
        Ok(words.join(" "))
    }
}

fn libssl_in(prefix: &Path) -> Result<PathBuf> {
    let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
    let files = ["lib64", "lib", &multiarch].map(|dir| prefix.join(dir).join("libssl.so"));
    (files.into_iter().find(|file| file.exists()))
        .with_context(|| format!("{} has no libssl.so", prefix.display()))
}

/// The files of a certificate under a root of the same kind.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub root: PathBuf,
    pub leaf: PathBuf,
    pub key: PathBuf,
}

/// Whether OpenSSL has this kind of certificate only from our provider, and only on request.
pub fn is_experimental(kind: &str) -> bool {
    kind.starts_with("Falcon")
}

pub struct Installation {
    prefix: PathBuf,
    /// The program. The module lies beside it.
    pub kemlane: PathBuf,
    folder: TempDir,
}

impl Installation {
    pub fn find(options: &Options) -> Result<Self> {
        let found = Self {
            prefix: options.prefix()?,
            kemlane: crate::programs::kemlane()?,
            folder: TempDir::new()?,
        };
        fs::write(found.file("stock.cnf"), "")?;
        ensure!(
            run(&mut found.openssl("list -kem-algorithms"))?
                .stdout
                .contains("ML-KEM-768"),
            "the OpenSSL in {} has no ML-KEM; name 3.5 or later with --prefix",
            found.prefix.display()
        );
        Ok(found)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn module(&self) -> PathBuf {
        self.kemlane.with_file_name("libkemlane_openssl.so")
    }

    pub fn libssl(&self) -> Result<PathBuf> {
        libssl_in(&self.prefix)
    }

    pub fn openssl(&self, arguments: &str) -> Command {
        let mut command =
            process::command(&self.folder, self.prefix.join("bin/openssl"), arguments);
        command.env("OPENSSL_CONF", self.file("stock.cnf"));
        command
    }

    /// Stock's is empty. Ours is what `kemlane openssl config` makes of that.
    pub fn configuration(&self, provider: Provider) -> Result<PathBuf> {
        self.configured(provider.name(), &[])
    }

    fn configured(&self, name: &str, flags: &[&str]) -> Result<PathBuf> {
        let file = self.file(&format!("{name}.cnf"));
        if !file.exists() {
            let mut command = Command::new(&self.kemlane);
            command
                .args(["openssl", "config"])
                .args(flags)
                .arg("--openssl");
            command.arg(self.prefix.join("bin/openssl"));
            command.arg("--base").arg(self.file("stock.cnf"));
            fs::write(&file, run(&mut command)?.stdout)?;
        }
        Ok(file)
    }

    /// `kind` is P-256, RSA-2048, an ML-DSA or a Falcon.
    pub fn identity(&self, kind: &str) -> Result<Identity> {
        let [root, leaf, key] =
            ["root", "leaf", "key"].map(|end| self.file(&format!("{kind}.{end}")));
        if !leaf.exists() {
            let algorithm = match kind {
                "P-256" => "ec -pkeyopt ec_paramgen_curve:P-256",
                "RSA-2048" => "rsa:2048",
                "Falcon-512" => "falcon512",
                "Falcon-1024" => "falcon1024",
                _ => kind,
            };
            let configuration = match is_experimental(kind) {
                true => self.configured("experimental", &["--experimental"])?,
                false => self.configuration(Provider::Stock)?,
            };
            let make = |words: &str| run(self.openssl(words).env("OPENSSL_CONF", &configuration));
            let new = format!("req -x509 -newkey {algorithm} -noenc");
            make(&format!(
                "{new} -keyout root.key -out {kind}.root -subj /CN=root \
                 -addext basicConstraints=critical,CA:TRUE"
            ))?;
            make(&format!(
                "{new} -keyout {kind}.key -out {kind}.leaf -subj /CN=localhost \
                 -addext subjectAltName=DNS:localhost -CA {kind}.root -CAkey root.key"
            ))?;
        }
        Ok(Identity { root, leaf, key })
    }
}
