//! Where the project is, and how to build it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

pub fn root() -> &'static Path {
    let kit = Path::new(env!("CARGO_MANIFEST_DIR"));
    (kit.ancestors().nth(3)).expect("the kit is in crates/checks/kit")
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    cargo
}

/// Builds `kemlane` as a user does, and returns its path.
pub fn release_binary() -> Result<PathBuf> {
    release_program("kemlane")
}

pub fn release_program(name: &str) -> Result<PathBuf> {
    Artifacts::of(cargo().args(["build", "--release", "--bin", name]))?.program(name)
}

/// What a user's build makes.
pub struct Build {
    pub kemlane: PathBuf,
    pub module: PathBuf,
}

impl Build {
    pub fn release() -> Result<Self> {
        let made = Artifacts::of(cargo().args(["build", "--release", "--workspace"]))?;
        let kemlane = made.program("kemlane")?;
        let module = kemlane.with_file_name("libkemlane_openssl.so");
        Ok(Self { kemlane, module })
    }
}

/// What a build made.
pub struct Artifacts(Vec<Artifact>);

#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    target: Target,
    profile: Profile,
    filenames: Vec<PathBuf>,
    executable: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

#[derive(Deserialize)]
struct Profile {
    test: bool,
}

impl Artifacts {
    /// Runs a `cargo build`.
    pub fn of(cargo: &mut Command) -> Result<Self> {
        Self::ending_with(cargo, &[])
    }

    /// For arguments that must come last, such as `cargo rustc`'s for the compiler.
    pub fn ending_with(cargo: &mut Command, last: &[&str]) -> Result<Self> {
        cargo.arg("--message-format=json-render-diagnostics");
        cargo.args(last);
        let build = cargo.stderr(Stdio::inherit()).output()?;
        ensure!(build.status.success(), "the build failed");
        let messages = build.stdout.split(|&byte| byte == b'\n');
        let artifacts = messages.filter_map(|message| serde_json::from_slice(message).ok());
        Ok(Self(artifacts.collect()))
    }

    pub fn program(&self, name: &str) -> Result<PathBuf> {
        self.find(name, |made| {
            made.executable.as_ref().filter(|_| !made.profile.test)
        })
    }

    /// A test of the package in `crates/folder`.
    pub fn test(&self, folder: &str, name: &str) -> Result<PathBuf> {
        let manifest = Path::new(folder).join("Cargo.toml");
        self.find(name, |made| {
            let is_it = made.profile.test && made.manifest_path.ends_with(&manifest);
            made.executable.as_ref().filter(|_| is_it)
        })
    }

    pub fn library(&self, package: &str) -> Result<PathBuf> {
        self.find(&package.replace('-', "_"), |made| {
            let is_rlib = |file: &&PathBuf| file.extension().is_some_and(|end| end == "rlib");
            made.filenames.iter().find(is_rlib)
        })
    }

    fn find(&self, name: &str, file: impl Fn(&Artifact) -> Option<&PathBuf>) -> Result<PathBuf> {
        let mut named = self.0.iter().filter(|made| made.target.name == name);
        let found = named.find_map(file).cloned();
        found.with_context(|| format!("the build did not make {name}"))
    }
}
