//! A root, an intermediate, a server and a client, in one folder.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use kemlane_files::{directory_of, sync_directory};
use x509_cert::ext::pkix::name::GeneralName;
use zeroize::Zeroizing;

use super::error::{Error, Fault, Usage};
use super::{
    Issued, Issuer, KeyAlgorithm, NewKey, Profile, Progress, Purpose, Record, Subject, Template,
};
use crate::error::Problem;
use crate::output::{Existing, Output, check_outputs, write_files};
use crate::{Name, Passphrase};

const STEMS: [&str; 5] = ["root", "intermediate", "server", "client-ca", "client"];
const CLIENT_NAME: &str = "client";
/// The hexadecimal digits of a CA's fingerprint in its name, which tell two chains apart.
const TAG_LEN: usize = 6;

/// Writes `NAME.pem` and `NAME.key` into `dir` for `root`, `intermediate`, `server` and `client`,
/// and enters them in the folder's [`Record`].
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
    write_chain_under(None, profile, hosts, dir, now, progress)
}

/// The same, with every key encrypted if there is a passphrase.
pub fn write_chain_under(
    passphrase: Option<&Passphrase>,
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

    let is_new = !dir.exists();
    let draft = Draft {
        now,
        progress,
        holders: Vec::new(),
    };
    let written = prepare(dir).and_then(|()| {
        draft
            .fill(profile, &server, &client)?
            .write(dir, passphrase)
    });
    if written.is_err() && is_new {
        _ = fs::remove_dir(dir);
    }
    written
}

fn is_host(name: &Name) -> bool {
    matches!(
        name.to_alternative(),
        Some(GeneralName::DnsName(_) | GeneralName::IpAddress(_))
    )
}

/// The chain in memory. No key reaches the disk until all are ready.
struct Draft<'a> {
    now: SystemTime,
    progress: Progress<'a>,
    holders: Vec<(&'static str, NewKey, Issued)>,
}

impl Draft<'_> {
    fn fill(
        mut self,
        profile: &Profile,
        server: &Template,
        client: &Template,
    ) -> Result<Self, Error> {
        let root = self.ca("root", profile.root(), None)?;
        let intermediate = self.ca("intermediate", profile.intermediate(), Some(&root))?;
        self.leaf("server", profile.leaf(), server, &intermediate)?;
        let client_ca = match profile.client_ca() {
            algorithm if algorithm == profile.root() => root,
            algorithm if algorithm == profile.intermediate() => intermediate,
            algorithm => self.ca("client-ca", algorithm, Some(&root))?,
        };
        self.leaf("client", profile.client(), client, &client_ca)?;
        Ok(self)
    }

    fn ca(
        &mut self,
        stem: &'static str,
        algorithm: KeyAlgorithm,
        root: Option<&Issuer>,
    ) -> Result<Issuer, Error> {
        let key = NewKey::generate(algorithm, self.progress)?;
        let (public, signer) = (key.public_key(), key.signer()?);
        let name = format!("{stem} {}", &public.fingerprint()[..TAG_LEN]);
        let path_len = root.map(|_| 0);
        let subject = Subject::new(Some(&name), &[])?;
        let template = Template::new(subject, Purpose::Ca { path_len }, self.now)?;
        let issued = match root {
            Some(root) => root.issue(public, &template)?,
            None => Issuer::self_signed(&signer, &template)?,
        };
        self.holders.push((stem, key, issued.clone()));
        Ok(Issuer::new(issued, signer))
    }

    fn leaf(
        &mut self,
        stem: &'static str,
        algorithm: KeyAlgorithm,
        template: &Template,
        issuer: &Issuer,
    ) -> Result<(), Error> {
        let key = NewKey::generate(algorithm, self.progress)?;
        let issued = issuer.issue(key.public_key(), template)?;
        self.holders.push((stem, key, issued));
        Ok(())
    }

    /// The keys take their names last, so that none is ever there without its certificate.
    fn write(self, dir: &Path, passphrase: Option<&Passphrase>) -> Result<(), Error> {
        let files = self.holders.iter().map(|(stem, key, issued)| {
            let [pem, key_file] = file_names(stem).map(|name| dir.join(name));
            Ok((
                pem,
                issued.pem().as_bytes(),
                key_file,
                key.file(passphrase)?,
            ))
        });
        let files: Vec<(_, _, _, Zeroizing<_>)> = files.collect::<Result<_, Error>>()?;
        let certificates = files
            .iter()
            .map(|(path, pem, ..)| Output::public(path, pem));
        let keys = files
            .iter()
            .map(|(.., path, key)| Output::secret(path, key));
        let outputs: Vec<_> = certificates.chain(keys).collect();
        let issued = Vec::from_iter(self.holders.iter().map(|(.., issued)| issued));
        check_room(dir)?;
        record(dir).keep(&issued, || {
            let written = write_files(&outputs, &[], Existing::Keep);
            written.map_err(|error| check_room(dir).err().unwrap_or_else(|| error.into()))
        })
    }
}

/// Finds out before any key is made whether the chain has a place.
fn prepare(dir: &Path) -> Result<(), Error> {
    check_room(dir)?;
    if !dir.is_dir() {
        let made = fs::create_dir_all(dir).and_then(|()| sync_directory(directory_of(dir)));
        made.map_err(|cause| Problem::Write(cause).at(dir))?;
    }
    let [first, _] = file_names(STEMS[0]);
    check_outputs(&[&dir.join(first)], &[], Existing::Keep)?;
    record(dir).check()
}

fn record(dir: &Path) -> Record {
    Record::at(dir.join(Record::NAME))
}

fn check_room(dir: &Path) -> Result<(), Error> {
    let is_taken = |path: &Path| path.symlink_metadata().is_ok();
    if is_taken(dir) && !dir.is_dir() {
        return Err(Fault::NotFolder.at(dir));
    }
    let mut paths = STEMS
        .into_iter()
        .flat_map(file_names)
        .map(|name| dir.join(name));
    match paths.find(|path| is_taken(path)) {
        Some(old) => Err(Fault::ChainExists.at(&old)),
        None => Ok(()),
    }
}

fn file_names(stem: &str) -> [String; 2] {
    [format!("{stem}.pem"), format!("{stem}.key")]
}
