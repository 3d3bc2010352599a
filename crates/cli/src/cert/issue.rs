//! `kemlane cert issue`.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use clap::ArgGroup;
use kemlane_pki::ca::{Issued, Issuer, PublicKey, Purpose, Request, Signer, Template};
use kemlane_pki::{Output, check_outputs, write_files};

use super::options::SubjectArgs;
use crate::args::{UsageError, lifetime};
use crate::kem::Force;
use crate::terminal::{self, escape};

#[derive(clap::Args)]
#[command(group(ArgGroup::new("source").required(true).args(["csr", "public", "root"])))]
#[command(after_help = "Only the key and the names are taken from a request. \
    With --name or --subject, only the key is.")]
pub(crate) struct Args {
    /// The CA's certificate, perhaps with those above it
    #[arg(long, value_name = "FILE", required_unless_present = "root")]
    ca: Option<PathBuf>,

    /// The CA's private key
    #[arg(long, value_name = "FILE")]
    ca_key: PathBuf,

    /// Certify the key in this request
    #[arg(long, value_name = "FILE")]
    csr: Option<PathBuf>,

    /// Certify this KEM public key; nothing in the file proves who holds it
    #[arg(long = "pub", value_name = "FILE")]
    public: Option<PathBuf>,

    /// Certify --ca-key itself, as a root CA
    #[arg(long, conflicts_with_all = ["ca", "purpose"])]
    root: bool,

    #[command(flatten)]
    subject: SubjectArgs,

    /// What the key may do: server, client, both of them, or ca
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        default_value = "server"
    )]
    purpose: Vec<Role>,

    /// The most CAs that may stand below this CA [default: 0; for a root, no limit]
    #[arg(long, value_name = "N")]
    path_len: Option<u8>,

    /// Such as 90d or 6months [default: 1y; a CA 5y; a root 10y; never past the issuer's end]
    #[arg(long, value_name = "TIME", value_parser = lifetime)]
    lifetime: Option<Duration>,

    /// Where to write the certificate, followed by its intermediates
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    force: Force,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Role {
    Server,
    Client,
    Ca,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let purpose = args.purpose()?;
    let request = args.csr.as_deref().map(Request::read).transpose()?;
    let is_server = matches!(purpose, Purpose::Server | Purpose::ServerAndClient);
    let subject = match &request {
        Some(request) if !args.subject.is_given() => request.subject()?,
        _ => args.subject.resolve(is_server)?,
    };
    let mut template = Template::new(subject, purpose, SystemTime::now())?;
    if let Some(lifetime) = args.lifetime {
        template = template.with_lifetime(lifetime)?;
    }

    let inputs = [&args.ca, &args.csr, &args.public].into_iter().flatten();
    let inputs: Vec<&Path> = inputs.chain([&args.ca_key]).map(AsRef::as_ref).collect();
    let existing = args.force.into();
    check_outputs(&[&args.out], &inputs, existing)?;

    let key = match &args.public {
        Some(path) => Some(PublicKey::read_kem(path)?),
        None => request.map(|request| request.public_key().clone()),
    };
    let witness = |signer: &Signer| {
        let files = [&args.csr, &args.public].into_iter().flatten();
        files
            .chain([&args.out])
            .for_each(|file| signer.witness_file(file));
    };
    let (issued, key) = match args.ca.as_deref().zip(key) {
        Some((ca, key)) => {
            let issuer = Issuer::open(ca, &args.ca_key)?;
            witness(issuer.signer());
            (issuer.issue(&key, &template)?, key)
        }
        None => {
            let signer = Signer::read(&args.ca_key)?;
            witness(&signer);
            let issued = Issuer::self_signed(&signer, &template)?;
            (issued, signer.public_key().clone())
        }
    };
    let output = Output::public(&args.out, issued.pem().as_bytes());
    write_files(&[output], &inputs, existing)?;
    terminal::print(&describe(&issued, &key, purpose))
}

impl Args {
    fn purpose(&self) -> Result<Purpose, UsageError> {
        let refuse = |why: &str| Err(UsageError(why.into()));
        let path_len = self.path_len;
        match [Role::Server, Role::Client, Role::Ca].map(|role| self.purpose.contains(&role)) {
            _ if self.root => Ok(Purpose::Ca { path_len }),
            [false, false, true] => Ok(Purpose::Ca {
                path_len: path_len.or(Some(0)),
            }),
            [_, _, true] => refuse("a CA cannot also be a server or a client; give each a key"),
            _ if path_len.is_some() => refuse("--path-len is for a CA; add --purpose ca"),
            [true, true, _] => Ok(Purpose::ServerAndClient),
            [true, ..] => Ok(Purpose::Server),
            [false, ..] => Ok(Purpose::Client),
        }
    }
}

fn describe(issued: &Issued, key: &PublicKey, purpose: Purpose) -> String {
    let certificate = issued.certificate();
    let (start, end) = (certificate.start(), certificate.expiry());
    let purpose = match purpose {
        Purpose::Server => "server".into(),
        Purpose::Client => "client".into(),
        Purpose::Ca { path_len: None } => "CA".into(),
        Purpose::Ca { path_len: Some(n) } => format!("CA, path length {n}"),
        _ => "server and client".into(),
    };
    let rows = [
        ("subject", certificate.subject()),
        ("names", certificate.name_list()),
        (
            "key",
            format!("{}, SHA-256 {}", key.algorithm(), key.fingerprint()),
        ),
        ("purpose", purpose),
        ("valid", format!("{start} to {end}")),
        ("serial", certificate.serial()),
        ("issuer", certificate.issuer()),
    ];
    let line = |(label, value): (&str, String)| format!("{label:8} {}\n", escape(&value));
    rows.map(line).concat()
}
