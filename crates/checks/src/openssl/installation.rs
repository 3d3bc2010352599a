//! An installation of OpenSSL, with our C programs built against it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::Build;
use crate::process::{self, Output};
use crate::workspace;

pub(super) const ML_DSA: [&str; 3] = ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"];
const PREFERENCE: &str = "default_properties = ?provider=kemlane";

/// Which providers a program gets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Setup {
    Stock,
    Kemlane,
    /// With its experimental signatures.
    Experimental,
    /// The hybrids in `crates/checks/c/composed`.
    Composed,
    /// What [`Folder::configure`] wrote.
    Written,
}

pub(super) struct Installation {
    prefix: PathBuf,
    kemlane: PathBuf,
    pub(super) version: String,
    major_and_minor: (u32, u32),
    /// Holds the modules, the configurations, the C program and the certificates.
    home: TempDir,
}

impl Installation {
    pub(super) fn prepare(prefix: &Path, build: &Build) -> Result<Self> {
        let prefix = prefix.canonicalize()?;
        let banner = process::run(Command::new(prefix.join("bin/openssl")).arg("version"))?.stdout;
        let version = banner.split(' ').nth(1).unwrap_or_default().to_owned();
        let number = |index| version.split('.').nth(index)?.parse().ok();
        let openssl = Self {
            major_and_minor: (number(0).zip(number(1))).context("its version is unreadable")?,
            prefix,
            kemlane: build.kemlane.clone(),
            version,
            home: TempDir::new()?,
        };
        symlink(&build.module, openssl.file("kemlane.so"))?;
        for (setup, provider, preference) in [
            (Setup::Stock, "", ""),
            (Setup::Kemlane, "kemlane = on", PREFERENCE),
            (Setup::Experimental, "kemlane = experimental", PREFERENCE),
            (Setup::Composed, "composed = on", ""),
        ] {
            fs::write(
                openssl.configuration(setup),
                configuration(provider, preference),
            )?;
        }
        openssl.compile("checks", &["-pthread", "-rdynamic", "-lssl"])?;
        openssl.make_identity("P-256", "ec -pkeyopt ec_paramgen_curve:P-256")?;
        for name in ML_DSA.iter().filter(|_| openssl.takes_signatures()) {
            openssl.make_identity(name, name)?;
        }
        Ok(openssl)
    }

    pub(super) fn build_composed_provider(&self) -> Result<()> {
        let module = self.compile("composed", &["-shared", "-fPIC"])?;
        Ok(fs::rename(module, self.file("composed.so"))?)
    }

    /// Builds a folder of `crates/checks/c`, and returns the result's path.
    pub(super) fn compile(&self, sources: &str, flags: &[&str]) -> Result<PathBuf> {
        let mut cc = Command::new("cc");
        cc.args([
            "-std=c11",
            "-D_GNU_SOURCE",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-o",
        ]);
        cc.arg(self.file(sources));
        cc.arg("-I").arg(self.prefix.join("include"));
        for entry in workspace::root()
            .join("crates/checks/c")
            .join(sources)
            .read_dir()?
        {
            let path = entry?.path();
            cc.args(
                path.extension()
                    .is_some_and(|end| end == "c")
                    .then_some(&path),
            );
        }
        for libraries in ["lib", "lib64"].map(|name| self.prefix.join(name)) {
            cc.arg("-L").arg(&libraries);
            cc.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(&libraries);
        }
        process::run(cc.args(flags).arg("-lcrypto"))?;
        Ok(self.file(sources))
    }

    /// Writes `NAME.pem`, with a key and its self-signed certificate, and the latter to `NAME.crt`.
    fn make_identity(&self, name: &str, algorithm: &str) -> Result<()> {
        let folder = self.folder()?;
        let request = format!(
            "req -x509 -newkey {algorithm} -noenc -keyout key -out cert -subj /CN=localhost \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        );
        let maker = match ML_DSA.contains(&name) && !self.has_ml_kem() {
            true => Setup::Kemlane,
            false => Setup::Stock,
        };
        folder.run(maker, &request)?;
        let [key, cert] = [folder.read("key")?, folder.read("cert")?];
        fs::write(self.file(&format!("{name}.crt")), &cert)?;
        Ok(fs::write(
            self.file(&format!("{name}.pem")),
            [key, cert].concat(),
        )?)
    }

    pub(super) fn is_at_least(&self, major: u32, minor: u32) -> bool {
        self.major_and_minor >= (major, minor)
    }

    /// And ML-DSA, which came with it.
    pub(super) fn has_ml_kem(&self) -> bool {
        self.is_at_least(3, 5)
    }

    /// From 3.2, libssl takes signatures from a provider.
    pub(super) fn takes_signatures(&self) -> bool {
        self.is_at_least(3, 2)
    }

    pub(super) fn program(&self) -> PathBuf {
        self.prefix.join("bin/openssl")
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn configuration(&self, setup: Setup) -> PathBuf {
        match setup {
            Setup::Written => "written.cnf".into(),
            _ => self.file(&format!("{setup:?}.cnf")),
        }
    }

    pub(super) fn command(&self, program: PathBuf, setup: Setup) -> Command {
        let mut command = Command::new(program);
        command
            .env("OPENSSL_MODULES", self.home.path())
            .env("OPENSSL_CONF", self.configuration(setup))
            .env_remove("KEMLANE_OPENSSL_TRACE");
        command
    }

    /// The program in `crates/checks/c/checks`. It loads the provider itself.
    pub(super) fn checks(&self) -> Command {
        let mut command = self.command(self.file("checks"), Setup::Stock);
        command.current_dir(&self.home);
        command
    }

    /// Returns the line with which one of its commands answers each request.
    pub(super) fn ask(&self, command: &str, requests: &[&str]) -> Result<Vec<String>> {
        let output = process::run_on(self.checks().arg(command), &(requests.join("\n") + "\n"))?;
        let answers: Vec<_> = output.stdout.lines().map(String::from).collect();
        ensure!(
            answers.len() == requests.len(),
            "too few lines from {output}"
        );
        Ok(answers)
    }

    pub(super) fn folder(&self) -> Result<Folder<'_>> {
        Ok(Folder {
            openssl: self,
            dir: TempDir::new()?,
        })
    }
}

/// Without `extensions`, the `x509` of OpenSSL 4.0.1 takes the first lines for extensions.
fn configuration(provider: &str, preference: &str) -> String {
    format!(
        "config_diagnostics = 1\nopenssl_conf = init\nextensions = extensions\n\
         [extensions]\nsubjectKeyIdentifier = hash\n\
         [init]\nproviders = providers\nalg_section = algorithms\n\
         [providers]\ndefault = on\n{provider}\n[on]\nactivate = 1\n\
         [experimental]\nactivate = 1\nexperimental = 1\n\
         [algorithms]\n{preference}\n\
         [req]\ndistinguished_name = names\n[names]\n"
    )
}

/// A temporary folder to run `openssl` in. The provider writes its trace there.
pub(super) struct Folder<'a> {
    pub(super) openssl: &'a Installation,
    dir: TempDir,
}

impl Folder<'_> {
    pub(super) fn command(&self, setup: Setup, arguments: &str) -> Command {
        let mut command = self.program(self.openssl.program(), setup);
        command.args(arguments.split_whitespace());
        command
    }

    pub(super) fn program(&self, program: impl Into<PathBuf>, setup: Setup) -> Command {
        let mut command = self.openssl.command(program.into(), setup);
        command
            .env("KEMLANE_OPENSSL_TRACE", self.file("trace"))
            .current_dir(&self.dir);
        command
    }

    /// `kemlane openssl ARGUMENTS`, for the installation `target`.
    pub(super) fn kemlane(&self, target: &Installation, arguments: &str) -> Command {
        let (action, rest) = arguments.split_once(' ').unwrap_or((arguments, ""));
        let mut command = self.program(&target.kemlane, Setup::Written);
        command.args(["openssl", action, "--openssl"]);
        command.arg(target.program());
        command.args(rest.split_whitespace());
        command
    }

    /// Adds Kemlane to `author`'s own configuration, as `module.so` in this folder.
    pub(super) fn configure(&self, author: &Installation, flags: &str) -> Result<()> {
        symlink(author.file("kemlane.so"), self.file("module.so"))?;
        let config = format!("config --module module.so --out written.cnf {flags}");
        process::run(self.kemlane(author, &config).env_remove("OPENSSL_CONF")).map(drop)
    }

    pub(super) fn run(&self, setup: Setup, arguments: &str) -> Result<Output> {
        process::run(&mut self.command(setup, arguments)).with_context(|| format!("with {setup:?}"))
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub(super) fn read(&self, name: &str) -> Result<Vec<u8>> {
        fs::read(self.file(name)).with_context(|| format!("cannot read the file `{name}`"))
    }

    pub(super) fn trace(&self) -> String {
        fs::read_to_string(self.file("trace")).unwrap_or_default()
    }

    /// Fails unless a line of the trace has these fields, side by side.
    pub(super) fn require_trace(&self, fields: &str) -> Result<()> {
        let trace = self.trace();
        let found = trace.replace('\n', " ").contains(&format!(" {fields} "));
        ensure!(found, "expected {fields} in the trace:\n{trace}");
        Ok(())
    }

    pub(super) fn require_event(&self, event: &str, algorithm: &str) -> Result<()> {
        self.require_trace(&format!("event={event} algorithm={algorithm}"))
    }
}
