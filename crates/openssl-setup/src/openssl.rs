//! An installation of OpenSSL, as its command describes it.

use std::env;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::CONF_VARIABLE;
use crate::child::Child;
use crate::error::{Error, Result};

/// The major and the minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub(crate) u32, pub(crate) u32);

impl Version {
    /// From 3.5, OpenSSL has its own ML-KEM, offers the hybrid, and has a richer list syntax.
    pub(crate) fn has_mlkem(self) -> bool {
        self >= Self(3, 5)
    }

    /// From 3.2, libssl asks providers for signature schemes.
    pub(crate) fn takes_tls_signatures(self) -> bool {
        self >= Self(3, 2)
    }
}

/// OpenSSL 3.0 or later.
#[derive(Debug)]
pub struct Openssl {
    program: PathBuf,
    release: String,
    pub(crate) version: Version,
    directory: PathBuf,
    modules: PathBuf,
}

impl Openssl {
    /// Asks `program` for its version and its folders.
    pub fn find(program: &Path) -> Result<Self> {
        let mut command = Command::new(program);
        // A broken configuration must not hide the version.
        command.env(CONF_VARIABLE, "/dev/null");
        let output = Child::start(command.args(["version", "-v", "-d", "-m"]))?.finish()?;
        Self::parse(program, &output).ok_or_else(|| {
            let said = output.lines().next().unwrap_or_default();
            Error::new(
                format!(
                    "{} is not OpenSSL 3.0 or later: it says \"{said:.100}\"",
                    program.display()
                ),
                "name one that is with --openssl",
            )
        })
    }

    fn parse(program: &Path, output: &str) -> Option<Self> {
        let field = |label| output.lines().find_map(|line| line.strip_prefix(label));
        let folder = |label| Some(PathBuf::from(field(label)?.trim().trim_matches('"')));
        // The library's version follows the command's, and is the one that counts.
        let library = field("OpenSSL ")?.rsplit("Library: OpenSSL ").next()?;
        let release = library.split(' ').next()?;
        let mut numbers = release.split('.').map(|number| number.parse().ok());
        let version = Version(numbers.next()??, numbers.next()??);
        (version >= Version(3, 0)).then_some(Self {
            program: program.into(),
            release: release.into(),
            version,
            directory: folder("OPENSSLDIR:")?,
            modules: folder("MODULESDIR:")?,
        })
    }

    pub(crate) fn command(&self, conf: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.env(CONF_VARIABLE, conf);
        command
    }

    /// The file that this OpenSSL reads in the present environment.
    pub fn conf_file(&self) -> PathBuf {
        match env::var_os(CONF_VARIABLE) {
            Some(path) if path.is_empty() => "/dev/null".into(),
            Some(path) => path.into(),
            None => self.system_conf_file(),
        }
    }

    pub(crate) fn system_conf_file(&self) -> PathBuf {
        self.directory.join("openssl.cnf")
    }

    /// Where OpenSSL looks for `module`.
    pub(crate) fn module_path(&self, module: &str) -> PathBuf {
        let folder = env::var_os("OPENSSL_MODULES").map(PathBuf::from);
        folder.as_ref().unwrap_or(&self.modules).join(module)
    }
}

impl fmt::Display for Openssl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OpenSSL {} ({})", self.release, self.program.display())
    }
}
