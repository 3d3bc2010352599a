//! A root, an intermediate, a server and a client, in one folder.

use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};

use tempfile::{TempDir, TempPath};
use x509_cert::ext::pkix::name::GeneralName;

use super::error::{Error, Fault, Usage};
use super::{
    Issued, Issuer, KeyAlgorithm, Profile, Progress, PublicKey, Purpose, Signer, Subject, Template,
    generate_key,
};
use crate::Name;
use crate::error::Problem;
use crate::output::{Existing, Output, directory_of, sync_directory, write_files};

const STEMS: [&str; 5] = ["root", "intermediate", "server", "client-ca", "client"];
const CLIENT_NAME: &str = "client";
/// The hexadecimal digits of a CA's fingerprint in its name, which tell two chains apart.
const TAG_LEN: usize = 6;

/// Writes `NAME.pem` and `NAME.key` into `dir` for `root`, `intermediate`, `server` and `client`.
///
/// The client's certificate is issued by the root or the intermediate, whichever first has the
/// profile's algorithm for it; or else by a third CA under the root, `client-ca`.
/// Nothing is replaced, and a failure leaves none of the files.
pub fn write_chain(
    profile: &Profile,
    hosts: &[Name],
    dir: &Path,
    now: SystemTime,
    progress: Progress<'_>,
) -> Result<(), Error> {
    if let Some(other) = hosts.iter().find(|name| !is_host(name)) {
        return Err(Usage::NotHost(other.clone()).into());
    }
    let server = Template::new(Subject::new(None, hosts)?, Purpose::Server, now)?;
    let client = Subject::new(None, &[Name::dns(CLIENT_NAME)])?;
    let client = Template::new(client, Purpose::Client, now)?;

    let draft = Draft {
        dir: stage(dir)?,
        now,
        progress,
    };
    let root = draft.ca("root", profile.root(), None)?;
    let intermediate = draft.ca("intermediate", profile.intermediate(), Some(&root))?;
    draft.leaf("server", profile.leaf(), &server, &intermediate)?;
    let client_ca = match profile.client_ca() {
        algorithm if algorithm == profile.root() => root,
        algorithm if algorithm == profile.intermediate() => intermediate,
        algorithm => draft.ca("client-ca", algorithm, Some(&root))?,
    };
    draft.leaf("client", profile.client(), &client, &client_ca)?;
    Ok(publish(draft.dir, dir).map_err(|cause| Problem::Write(cause).at(dir))?)
}

fn is_host(name: &Name) -> bool {
    matches!(
        name.to_alternative(),
        Some(GeneralName::DnsName(_) | GeneralName::IpAddress(_))
    )
}

/// The chain in a hidden folder, which is removed unless it is published.
struct Draft<'a> {
    dir: TempDir,
    now: SystemTime,
    progress: Progress<'a>,
}

impl Draft<'_> {
    fn ca(
        &self,
        stem: &str,
        algorithm: KeyAlgorithm,
        root: Option<&Issuer>,
    ) -> Result<Issuer, Error> {
        let key = self.key(stem, algorithm)?;
        let signer = Signer::read(&self.dir.path().join(stem).with_extension("key"))?;
        let name = format!("{stem} {}", &key.fingerprint()[..TAG_LEN]);
        let path_len = root.map(|_| 0);
        let subject = Subject::new(Some(&name), &[])?;
        let template = Template::new(subject, Purpose::Ca { path_len }, self.now)?;
        let issued = match root {
            Some(root) => root.issue(&key, &template)?,
            None => Issuer::self_signed(&signer, &template)?,
        };
        self.save(stem, &issued)?;
        Ok(Issuer::new(issued, signer))
    }

    fn leaf(
        &self,
        stem: &str,
        algorithm: KeyAlgorithm,
        template: &Template,
        issuer: &Issuer,
    ) -> Result<(), Error> {
        self.save(stem, &issuer.issue(&self.key(stem, algorithm)?, template)?)
    }

    fn key(&self, stem: &str, algorithm: KeyAlgorithm) -> Result<PublicKey, Error> {
        let path = self.dir.path().join(stem).with_extension("key");
        generate_key(algorithm, &path, None, Existing::Keep, self.progress)
    }

    fn save(&self, stem: &str, issued: &Issued) -> Result<(), Error> {
        let path = self.dir.path().join(stem).with_extension("pem");
        let output = Output::public(&path, issued.pem().as_bytes());
        Ok(write_files(&[output], &[], Existing::Keep)?)
    }
}

/// Checks that `dir` has room, and makes a hidden folder on the same file system.
fn stage(dir: &Path) -> Result<TempDir, Error> {
    let is_taken = |path: &Path| path.symlink_metadata().is_ok();
    if is_taken(dir) && !dir.is_dir() {
        return Err(Fault::NotFolder.at(dir));
    }
    if let Some(old) = file_names().iter().find(|name| is_taken(&dir.join(name))) {
        return Err(Fault::ChainExists.at(&dir.join(old)));
    }
    let place = if dir.is_dir() { dir } else { directory_of(dir) };
    let draft = fs::create_dir_all(place).and_then(|()| TempDir::with_prefix_in(".chain-", place));
    Ok(draft.map_err(|cause| Problem::Write(cause).at(dir))?)
}

fn publish(draft: TempDir, dir: &Path) -> io::Result<()> {
    if !dir.is_dir() {
        fs::rename(&draft, dir)?;
        _ = draft.keep();
        return sync_directory(directory_of(dir));
    }
    let mut names = file_names();
    names.retain(|name| draft.path().join(name).exists());
    for (done, name) in names.iter().enumerate() {
        let file = TempPath::try_from_path(draft.path().join(name))?;
        if let Err(failure) = file.persist_noclobber(dir.join(name)) {
            for name in &names[..done] {
                fs::remove_file(dir.join(name)).ok();
            }
            return Err(failure.error);
        }
    }
    sync_directory(dir)
}

fn file_names() -> Vec<String> {
    let pair = |stem| [format!("{stem}.pem"), format!("{stem}.key")];
    STEMS.into_iter().flat_map(pair).collect()
}
