//! `kemlane cert inspect`.

use std::path::PathBuf;

use kemlane_pki::{Certificate, Chain, Flight, Inspection, Name, Overflow, RequestSummary};
use serde_json::json;

use crate::terminal::{escape, escape_json, print};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A certificate, a chain, a key, a request or a CRL
    #[arg(value_name = "FILE")]
    file: PathBuf,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let found = Inspection::read(&args.file)?;
    if args.json {
        return print(&escape_json(&format!("{:#}\n", as_json(&found))));
    }
    let mut sections: Vec<_> = (1..).zip(&found.certificates).map(certificate).collect();
    sections.extend(found.chain.as_ref().map(handshake));
    let others = found.others.iter();
    sections.extend(others.map(|other| format!("The file holds {}.\n", escape(other))));
    sections.extend(found.requests.iter().map(request));
    print(&sections.join("\n"))
}

/// The bytes of some certificates, and where they go.
struct Bytes {
    total: usize,
    key: usize,
    signature: usize,
    rest: usize,
}

impl Bytes {
    fn of<'a>(certificates: impl IntoIterator<Item = &'a Certificate>) -> Self {
        let (mut total, mut key, mut signature) = (0, 0, 0);
        for certificate in certificates {
            total += certificate.as_der().len();
            key += certificate.public_key().len();
            signature += certificate.signature_len();
        }
        Self {
            total,
            key,
            signature,
            rest: total - key - signature,
        }
    }

    fn text(&self) -> String {
        let Self {
            total,
            key,
            signature,
            rest,
        } = self;
        format!("{total} bytes: {key} of key, {signature} of signature, {rest} of the rest")
    }

    fn json(&self) -> serde_json::Value {
        json!({"total": self.total, "key": self.key, "signature": self.signature, "rest": self.rest})
    }
}

fn certificate((position, certificate): (usize, &Certificate)) -> String {
    let role = match (certificate.is_ca(), certificate.is_self_issued()) {
        (true, true) => "root CA",
        (true, false) => "CA",
        (false, _) => "end entity",
    };
    let validity = format!("{} to {}", certificate.start(), certificate.expiry());
    let [permitted, excluded] = certificate.constraints();
    let rows = [
        ("Subject", certificate.subject()),
        ("Issuer", certificate.issuer()),
        ("Names", certificate.name_list()),
        ("Permits", list(&permitted)),
        ("Excludes", list(&excluded)),
        ("CRL", list(&certificate.crl_urls())),
        ("Serial", certificate.serial()),
        ("Valid", validity),
        ("Key", certificate.key_algorithm()),
        ("Signed with", certificate.signature_algorithm()),
        ("Size", Bytes::of([certificate]).text()),
    ];
    format!("Certificate {position}: {role}\n{}", table(&rows))
}

fn request(request: &RequestSummary) -> String {
    let rows = [
        ("Subject", request.subject.clone()),
        ("Names", list(&request.names)),
    ];
    format!("Asked for by the request\n{}", table(&rows))
}

/// The separator within an item is written `%2C `, so that no item can pass for two.
pub(super) fn list(items: &[String]) -> String {
    Vec::from_iter(items.iter().map(|item| item.replace(", ", "%2C "))).join(", ")
}

fn handshake(chain: &Chain) -> String {
    let flight = Flight::of_server(chain, 0);
    let proof = match flight.signature_len() {
        _ if chain.leaf().certificate().kem().is_some() => "none: a KEM key does not sign".into(),
        0 => "unknown, and not counted".into(),
        len => format!("{len} bytes of handshake signature, at most"),
    };
    let size = format!(
        "{} bytes with a ServerHello for X25519MLKEM768, {} of them encrypted",
        flight.len_with_hello(),
        flight.encrypted_len()
    );
    let certificates = Bytes::of(chain.links().map(|link| link.certificate()));
    let rows = [
        ("Chain", certificates.text()),
        ("Proof", proof),
        ("First flight", size),
    ];
    let warning = |overflow: &Overflow| format!("warning: {overflow}\n");
    let warnings: String = flight.overflows().iter().map(warning).collect();
    format!("Sent by a server\n{}{warnings}", table(&rows))
}

fn table(rows: &[(&str, String)]) -> String {
    let line = |(label, value): &(&str, String)| format!("  {label:<14}{}\n", escape(value));
    let filled = rows.iter().filter(|(_, value)| !value.is_empty());
    filled.map(line).collect()
}

/// The fields that `connect --json` has too.
pub(crate) fn summary(certificate: &Certificate) -> serde_json::Value {
    json!({
        "subject": certificate.subject(),
        "issuer": certificate.issuer(),
        "names": certificate.names().iter().map(Name::to_string).collect::<Vec<_>>(),
        "key_algorithm": certificate.key_algorithm(),
        "signature_algorithm": certificate.signature_algorithm(),
        "not_after": certificate.expiry(),
    })
}

fn as_json(found: &Inspection) -> serde_json::Value {
    let certificate = |certificate: &Certificate| {
        let mut json = summary(certificate);
        json["serial"] = certificate.serial().into();
        json["not_before"] = certificate.start().into();
        json["ca"] = certificate.is_ca().into();
        json["bytes"] = Bytes::of([certificate]).json();
        [json["permitted"], json["excluded"]] = certificate.constraints().map(Into::into);
        json["crl_urls"] = certificate.crl_urls().into();
        json
    };
    let request = |request: &RequestSummary| {
        json!({
            "subject": request.subject,
            "names": request.names,
            "key_algorithm": request.key_algorithm,
        })
    };
    let flight = found
        .chain
        .as_ref()
        .map(|chain| Flight::of_server(chain, 0));
    let overflows = flight.iter().flat_map(Flight::overflows);
    json!({
        "certificates": found.certificates.iter().map(certificate).collect::<Vec<_>>(),
        "bytes": Bytes::of(&found.certificates).json(),
        "flight": flight.map(|flight| json!({
            "total": flight.len_with_hello(),
            "encrypted": flight.encrypted_len(),
            "signature": flight.signature_len(),
        })),
        "warnings": overflows.map(|overflow| overflow.to_string()).collect::<Vec<_>>(),
        "others": found.others,
        "requests": found.requests.iter().map(request).collect::<Vec<_>>(),
    })
}
