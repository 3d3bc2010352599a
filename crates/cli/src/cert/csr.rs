//! `kemlane cert csr`.

use std::path::PathBuf;

use kemlane_pki::ca::{Request, Signer};
use kemlane_pki::{Output, check_outputs, write_files};

use super::options::SubjectArgs;
use crate::kem::Force;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The private key to be certified
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    #[command(flatten)]
    subject: SubjectArgs,

    /// Where to write the request
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    force: Force,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let (subject, existing) = (args.subject.resolve(true)?, args.force.into());
    check_outputs(&[&args.out], &[&args.key], existing)?;
    let signer = Signer::read(&args.key)?;
    signer.witness_file(&args.out);
    let request = Request::create(&signer, &subject)?;
    let output = Output::public(&args.out, request.as_bytes());
    Ok(write_files(&[output], &[&args.key], existing)?)
}
