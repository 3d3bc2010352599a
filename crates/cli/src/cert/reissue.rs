//! `kemlane cert renew` and `cross-sign`, which both make a certificate from an existing one.

use std::path::PathBuf;
use std::time::SystemTime;

use kemlane_pki::ca::{Issuer, Original, Request, Template};

use super::options::CaArgs;
use super::signing::{OutputArgs, Terms};
use crate::terminal;

#[derive(clap::Args)]
#[command(
    after_help = "The subject, the extensions and the lifetime stay as they were, \
    but for those that a flag replaces."
)]
pub(crate) struct RenewArgs {
    #[command(flatten)]
    ca: CaArgs,

    /// A certificate that this CA issued, or the root itself; with --force, it may be --out
    #[arg(long, value_name = "FILE")]
    cert: PathBuf,

    /// Certify the key in this request instead; its names are ignored
    #[arg(long, value_name = "FILE")]
    csr: Option<PathBuf>,

    #[command(flatten)]
    terms: Terms,

    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
#[command(
    after_help = "The other CA keeps its name, key, key identifier, limits and end, \
    but for those that a flag replaces."
)]
pub(crate) struct CrossSignArgs {
    #[command(flatten)]
    ca: CaArgs,

    /// The other CA's certificate; whoever trusts --ca will trust all that it issues
    #[arg(long, value_name = "FILE")]
    cert: PathBuf,

    #[command(flatten)]
    terms: Terms,

    #[command(flatten)]
    output: OutputArgs,
}

pub(super) fn renew(args: RenewArgs) -> anyhow::Result<()> {
    let original = Original::read(&args.cert)?;
    let template = Template::renewal(&original, SystemTime::now())?;
    let template = args.terms.apply(template)?;
    let key = match &args.csr {
        Some(file) => Request::read(file)?.public_key().clone(),
        None => original.public_key()?,
    };
    let precious = (!original.is_only_a_chain()).then_some(&args.cert);
    let inputs = [&args.ca.ca_key]
        .into_iter()
        .chain(&args.csr)
        .chain(precious);
    let destination = (args.output).prepare(Some(&args.ca.ca), inputs.map(AsRef::as_ref))?;

    let issuer = args.ca.open()?;
    destination.show(issuer.signer(), args.csr.iter().chain([&args.cert]));
    (destination.record).check_unrevoked(&issuer, &key, Some(&original))?;
    let issued = issuer.issue(&key, &template)?;
    destination.save(&issued, &key, template.purpose())?;
    if *issued.certificate().validity().end() == issuer.end() && args.terms.lifetime.is_none() {
        warn_of_end(&issuer, issued.certificate());
    }
    Ok(())
}

fn warn_of_end(issuer: &Issuer, new: &kemlane_pki::Certificate) {
    if new.public_key() != issuer.certificate().public_key() {
        let end = new.expiry();
        terminal::warn(&format!(
            "it ends with its CA, at {end}; renew the CA first"
        ));
    }
}

pub(super) fn cross_sign(args: CrossSignArgs) -> anyhow::Result<()> {
    let original = Original::read(&args.cert)?;
    let template = Template::cross_signing(&original, SystemTime::now())?;
    let (template, key) = (args.terms.apply(template)?, original.public_key()?);
    let inputs = [&args.ca.ca_key, &args.cert].map(AsRef::as_ref);
    let destination = args.output.prepare(Some(&args.ca.ca), inputs)?;

    let issuer = args.ca.open()?;
    destination.show(issuer.signer(), [&args.cert]);
    (destination.record).check_unrevoked(&issuer, &key, Some(&original))?;
    destination.save(&issuer.issue(&key, &template)?, &key, template.purpose())
}
