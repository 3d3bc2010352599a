//! From the files that exist to the configuration to print or save.

use std::env;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{self, Path, PathBuf};

use kemlane_files::{Draft, LOCK_WAIT, Turn, directory_of};

use crate::MODULE_FILE;
use crate::conf::{self, Conf};
use crate::error::{Error, Result};
use crate::groups::GroupName;
use crate::merge::{Goal, merge};
use crate::openssl::Openssl;

/// What to make a configuration from.
#[derive(Debug, Default)]
pub struct Options {
    /// The configuration to add to, if not the one that OpenSSL reads now.
    pub base: Option<PathBuf>,
    /// The provider's file, if not the one installed with this program.
    pub module: Option<PathBuf>,
    /// The groups to offer, if any are chosen.
    pub groups: Vec<GroupName>,
    /// Whether to turn on Falcon, XMSS, and SLH-DSA in TLS. If not, they are turned off.
    pub experimental: bool,
}

/// An existing configuration, with Kemlane turned on.
pub struct Config {
    pub(crate) text: Vec<u8>,
    warnings: Vec<String>,
    base: PathBuf,
    included: Vec<PathBuf>,
    /// The base's permissions, since it may hold a token's PIN.
    pub(crate) mode: u32,
}

impl Config {
    /// The configuration for this version of OpenSSL.
    pub fn new(openssl: &Openssl, options: &Options) -> Result<Self> {
        Self::build(openssl, options, false)
    }

    pub(crate) fn build(openssl: &Openssl, options: &Options, portable: bool) -> Result<Self> {
        let base = options.base.clone().unwrap_or_else(|| openssl.conf_file());
        let file = fs::metadata(&base).ok().filter(Metadata::is_file);
        let optional = options.base.is_none() && base == openssl.system_conf_file();
        let original = match base.try_exists() {
            Ok(false) if optional => Vec::new(),
            _ => conf::read_file(&base)?,
        };
        let conf = Conf::parse(&original, &base)?;
        let goal = Goal {
            version: openssl.version,
            module: &find_module(options.module.as_deref())?,
            groups: &options.groups,
            experimental: options.experimental,
            portable,
        };
        let (text, mut warnings) = merge(&original, &conf, &goal)?;
        if original.is_empty() && file.is_some() {
            warnings.push(format!(
                "{} is empty; if a redirection or `tee` emptied it, restore it and use --out",
                base.display()
            ));
        }
        if options.experimental && !openssl.version.takes_tls_signatures() {
            warnings.push(format!(
                "{openssl} cannot add TLS signatures; --experimental needs 3.2 or later"
            ));
        }
        Ok(Self {
            text,
            warnings,
            base,
            included: conf.included,
            mode: file.map_or(0o644, |file| file.mode() & 0o644),
        })
    }

    /// What the user should know about the result.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The text, unless standard output is a file that it was made from.
    pub fn for_stdout(&self) -> Result<&[u8]> {
        let stdout = io::stdout().as_fd().try_clone_to_owned();
        let Ok(stdout) = stdout.and_then(|stdout| File::from(stdout).metadata()) else {
            return Ok(&self.text);
        };
        let mut inputs = self.included.iter().chain([&self.base]);
        let Some(input) = inputs.find(|input| is_same_file(input, &stdout)) else {
            return Ok(&self.text);
        };
        let cause = format!("the output goes to {}, which is an input", input.display());
        Err(match stdout.len() {
            0 => Error::new(
                cause + ", and the shell has emptied it",
                "restore it from a backup or its package, and use --out instead of `>`",
            ),
            _ => Error::new(cause, "use --out instead of `>>`"),
        })
    }

    /// Writes the file whole or not at all. Only the base is replaced without `force`.
    pub fn save(&self, path: &Path, force: bool) -> Result<()> {
        let refuse = |what: &str, cure| Err(Error::new(format!("{} {what}", path.display()), cure));
        let existing = fs::metadata(path).ok();
        if let Some(existing) = &existing {
            if !existing.is_file() {
                return refuse("is a directory or a device", "name an ordinary file");
            }
            if self
                .included
                .iter()
                .any(|file| is_same_file(file, existing))
            {
                return refuse("is included by the base", "choose another name");
            }
            if !force && !is_same_file(&self.base, existing) {
                let cure = "add to it with --base, or replace it with --force";
                return refuse("already exists", cure);
            }
        }
        self.write(path, existing.is_some()).or_else(|cause| {
            let cure = "check that its folder exists, and that you may write there";
            refuse(&format!("cannot be written: {cause}"), cure)
        })
    }

    fn write(&self, path: &Path, replaces: bool) -> io::Result<()> {
        // Distributions reach the file through a link, which must stay one.
        let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
        let turn = Turn::take(&directory_of(&path).canonicalize()?)?.ok_or_else(|| {
            let seconds = LOCK_WAIT.as_secs();
            io::Error::other(format!(
                "another process has locked its folder for {seconds} s"
            ))
        })?;
        let draft = Draft::beside(&path, 0o600)?;
        match replaces {
            true => draft.inherit(&path)?,
            // Whatever the umask: all who read the base must be able to read this.
            false => (draft.file()).set_permissions(Permissions::from_mode(self.mode))?,
        }
        draft.fill(&self.text)?;
        match replaces {
            true => draft.replace(&path)?,
            false => draft.create(&path)?,
        }
        turn.sync()
    }
}

fn is_same_file(path: &Path, other: &Metadata) -> bool {
    let id = |file: &Metadata| (file.dev(), file.ino());
    fs::metadata(path).is_ok_and(|file| file.is_file() && id(&file) == id(other))
}

/// The path is absolute, because OpenSSL looks for a relative one in its own folder.
fn find_module(named: Option<&Path>) -> Result<String> {
    let places = match named {
        Some(path) => vec![path::absolute(path).unwrap_or_else(|_| path.into())],
        None => {
            // On Linux this is the file itself, whatever links led to it.
            let program = env::current_exe().unwrap_or_default();
            let folders = program.ancestors().skip(1).zip(["", "lib/kemlane"]);
            folders
                .map(|(folder, below)| folder.join(below).join(MODULE_FILE))
                .collect()
        }
    };
    let Some(module) = places.iter().find(|place| place.is_file()) else {
        let places: Vec<_> = places.iter().map(|place| place.to_string_lossy()).collect();
        let cause = format!("the provider's module is not at {}", places.join(" or "));
        return Err(match named {
            Some(_) => Error::new(cause, format!("give --module the path of {MODULE_FILE}")),
            None => Error::new(
                cause,
                format!(
                    "`cargo install` installs none, so run `cargo build --release --workspace` in \
                     Kemlane's source, and copy target/release/{MODULE_FILE} there or name it \
                     with --module; the tarball and the Debian package include it"
                ),
            ),
        });
    };
    module.to_str().map(Into::into).ok_or_else(|| {
        let cause = format!("the path {} is not UTF-8", module.display());
        Error::new(cause, "move the module")
    })
}
