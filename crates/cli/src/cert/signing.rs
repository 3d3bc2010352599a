//! What `issue`, `renew` and `cross-sign` share: the terms, the output and the record.

use std::path::{Path, PathBuf};
use std::time::Duration;

use kemlane_pki::ca::{self, Constraint, Issued, PublicKey, Purpose, Record, Signer, Template};
use kemlane_pki::{Output, check_outputs, write_files};

use super::international;
use super::options::RecordArgs;
use crate::args::lifetime;
use crate::kem::Force;
use crate::terminal::{self, escape};

#[derive(clap::Args)]
pub(super) struct Terms {
    /// The most CAs that may stand below this CA
    #[arg(long, value_name = "N")]
    path_len: Option<u8>,

    /// Limit this CA to these names, of the types given; repeat for several
    ///
    /// a.example is that host and all below it, and .a.example only those below. The others are
    /// 10.0.0.0/8, email:a.example, URI:a.example and DN:O=Acme,C=DE.
    #[arg(long, value_name = "NAMES", value_parser = international::parse::<Constraint>)]
    permit: Vec<Constraint>,

    /// Bar this CA from these names, written as for --permit; repeat for several
    #[arg(long, value_name = "NAMES", value_parser = international::parse::<Constraint>)]
    exclude: Vec<Constraint>,

    /// Where the issuer's revocation list is published; repeat for mirrors
    #[arg(long, value_name = "URL")]
    crl_url: Vec<String>,

    /// Such as 90d or 6months; never past the issuer's end
    #[arg(long, value_name = "TIME", value_parser = lifetime)]
    pub(super) lifetime: Option<Duration>,
}

impl Terms {
    pub(super) fn apply(&self, mut template: Template) -> Result<Template, ca::Error> {
        if let Some(path_len) = self.path_len {
            template = template.with_path_len(path_len)?;
        }
        if let Some(lifetime) = self.lifetime {
            template = template.with_lifetime(lifetime)?;
        }
        (template.with_constraints(&self.permit, &self.exclude)?).with_crl_urls(&self.crl_url)
    }
}

#[derive(clap::Args)]
pub(super) struct OutputArgs {
    /// Where to write the certificate, followed by its intermediates
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    force: Force,

    #[command(flatten)]
    record: RecordArgs,
}

/// A place for a certificate, found to be fit before anything is signed.
pub(super) struct Destination<'a> {
    args: &'a OutputArgs,
    inputs: Vec<&'a Path>,
    pub(super) record: Record,
}

impl OutputArgs {
    /// None of `inputs` will be replaced. A new root has no `ca`.
    pub(super) fn prepare<'a>(
        &'a self,
        ca: Option<&'a Path>,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> anyhow::Result<Destination<'a>> {
        let inputs = Vec::from_iter(inputs.into_iter().chain(ca));
        check_outputs(&[&self.out], &inputs, self.force.into())?;
        let record = self.record.resolve(ca.unwrap_or(&self.out))?;
        record.check()?;
        // The record is no input until it exists.
        let outputs = [&self.out, record.path()];
        check_outputs(&outputs, &inputs, kemlane_pki::Existing::Replace)?;
        Ok(Destination {
            args: self,
            inputs,
            record,
        })
    }
}

impl Destination<'_> {
    /// Shows an XMSS key what it may have signed before: `files`, and the one to be replaced.
    pub(super) fn show<'a>(&self, signer: &Signer, files: impl IntoIterator<Item = &'a PathBuf>) {
        files.into_iter().for_each(|file| signer.witness_file(file));
        signer.witness_file(&self.args.out);
    }

    /// Records the certificate, writes it, and prints what it says.
    pub(super) fn save(
        self,
        issued: &Issued,
        key: &PublicKey,
        purpose: Purpose,
    ) -> anyhow::Result<()> {
        let output = [Output::public(&self.args.out, issued.pem().as_bytes())];
        let write = || Ok(write_files(&output, &self.inputs, self.args.force.into())?);
        self.record.keep(&[issued], write)?;
        terminal::print(&describe(issued, key, purpose, &self.record))
    }
}

fn describe(issued: &Issued, key: &PublicKey, purpose: Purpose, record: &Record) -> String {
    let certificate = issued.certificate();
    let (start, end) = (certificate.start(), certificate.expiry());
    let purpose = match purpose {
        Purpose::Server => "server".into(),
        Purpose::Client => "client".into(),
        Purpose::ServerAndClient => "server and client".into(),
        Purpose::Ca { path_len: None } => "CA".into(),
        Purpose::Ca { path_len: Some(n) } => format!("CA, path length {n}"),
        _ => "as before".into(),
    };
    let [permitted, excluded] = certificate.constraints();
    let rows = [
        ("subject", certificate.subject()),
        ("names", certificate.name_list()),
        (
            "key",
            format!("{}, SHA-256 {}", key.algorithm(), key.fingerprint()),
        ),
        ("purpose", purpose),
        ("permits", super::inspect::list(&permitted)),
        ("excludes", super::inspect::list(&excluded)),
        ("CRL", super::inspect::list(&certificate.crl_urls())),
        ("valid", format!("{start} to {end}")),
        ("serial", certificate.serial()),
        ("issuer", certificate.issuer()),
        ("record", record.path().display().to_string()),
    ];
    let filled = rows.into_iter().filter(|(_, value)| !value.is_empty());
    let line = |(label, value): (&str, String)| format!("{label:8} {}\n", escape(&value));
    filled.map(line).collect()
}
