//! Finding the documents in a file, whether it is DER or PEM.
//!
//! Only comments and whole documents of another kind are passed over.

mod binary;
mod text;

use zeroize::Zeroizing;

use crate::error::Problem;

pub(crate) const CERTIFICATE: &str = "CERTIFICATE";
pub(crate) const CRL: &str = "X509 CRL";
pub(crate) const REQUEST: &str = "CERTIFICATE REQUEST";
pub(crate) const PUBLIC_KEY: &str = "PUBLIC KEY";
pub(crate) const PKCS8_KEY: &str = "PRIVATE KEY";
pub(crate) const PKCS1_KEY: &str = "RSA PRIVATE KEY";
pub(crate) const SEC1_KEY: &str = "EC PRIVATE KEY";
pub(crate) const TICKET_KEYS: &str = "KEMLANE TICKET KEYS";
pub(crate) const ENCRYPTED_KEY: &str = "ENCRYPTED PRIVATE KEY";
/// It stands for the label of a block with this header (RFC 1421, section 4.6.1.1).
const TRADITIONAL_KEY: &str = "Proc-Type: 4,ENCRYPTED";
const TRUSTED_CERTIFICATE: &str = "TRUSTED CERTIFICATE";
const PKCS7: &str = "PKCS7";
const PKCS12: &str = "PKCS12";
/// How JKS and JCEKS files start.
const JAVA_KEYSTORES: [[u8; 4]; 2] = [[0xFE, 0xED, 0xFE, 0xED], [0xCE; 4]];

/// What a caller is looking for.
pub(crate) struct Kind {
    labels: &'static [&'static str],
    singular: &'static str,
    plural: &'static str,
}

pub(crate) const CERTIFICATES: Kind = Kind {
    labels: &[CERTIFICATE, "X509 CERTIFICATE"],
    singular: "a certificate",
    plural: "certificates",
};
pub(crate) const CRLS: Kind = Kind {
    labels: &[CRL],
    singular: "a revocation list",
    plural: "revocation lists",
};
pub(crate) const REQUESTS: Kind = Kind {
    labels: &[REQUEST, "NEW CERTIFICATE REQUEST"],
    singular: "a certificate request",
    plural: "certificate requests",
};
pub(crate) const PRIVATE_KEYS: Kind = Kind {
    labels: &[PKCS8_KEY, PKCS1_KEY, SEC1_KEY, ENCRYPTED_KEY],
    singular: "a private key",
    plural: "private keys",
};
pub(crate) const PUBLIC_KEYS: Kind = Kind {
    labels: &[PUBLIC_KEY],
    singular: "a public key",
    plural: "public keys",
};
pub(crate) const TICKET_KEY_FILES: Kind = Kind {
    labels: &[TICKET_KEYS],
    singular: "a list of ticket keys",
    plural: "lists of ticket keys",
};
pub(crate) const ANYTHING: Kind = Kind {
    labels: &[
        CERTIFICATE,
        "X509 CERTIFICATE",
        CRL,
        REQUEST,
        "NEW CERTIFICATE REQUEST",
        PKCS8_KEY,
        PKCS1_KEY,
        SEC1_KEY,
        ENCRYPTED_KEY,
        PUBLIC_KEY,
    ],
    singular: "a certificate, a key, a request or a revocation list",
    plural: "documents",
};

/// DER bytes, and the PEM label that says what they are.
#[derive(PartialEq)]
pub(crate) struct Document {
    pub(crate) label: &'static str,
    pub(crate) der: Zeroizing<Vec<u8>>,
}

/// A document as its file has it.
enum Part<'a> {
    Der(&'a [u8]),
    Base64(&'a str),
}

impl Kind {
    /// The documents of this kind in `file`, in order: at least one. Other kinds are passed over.
    pub(crate) fn all(&self, file: &[u8]) -> Result<Vec<Document>, Problem> {
        let text = text::ascii(file);
        let (mut documents, mut others) = (Vec::new(), Vec::new());
        let mut hidden = None;
        for (found, part) in parts(file, &text)? {
            let found = part.key_label(found).unwrap_or(found);
            match self.accepts(found) {
                Some(label) => {
                    let der = part.der().ok_or_else(|| Problem::Base64(label.into()))?;
                    documents.push(Document { label, der });
                }
                None => {
                    hidden = hidden.or_else(|| self.hidden_in(found, &part));
                    others.push(found);
                }
            }
        }
        if documents.is_empty() {
            return Err(self.missing(&others));
        }
        hidden.map_or(Ok(documents), Err)
    }

    /// Why a part with another kind's label cannot be passed over, if it may hold one of this kind.
    fn hidden_in(&self, label: &str, part: &Part<'_>) -> Option<Problem> {
        let (true_label, ..) = binary::first(&part.der()?)?;
        let is_bundle = match true_label {
            PKCS7 => self.accepts(CERTIFICATE).or(self.accepts(CRL)).is_some(),
            // Explicit curve parameters have the same shape.
            PKCS12 => label == PKCS12,
            _ => false,
        };
        match true_label {
            _ if is_bundle => Some(Problem::PassedOver(describe(true_label))),
            _ if self.accepts(true_label).is_none() => None,
            _ if label == TRUSTED_CERTIFICATE => Some(Problem::PassedOver(describe(label))),
            _ => Some(Problem::Mislabelled(label.into(), true_label)),
        }
    }

    /// The only document of this kind in `file`.
    pub(crate) fn one(&self, file: &[u8]) -> Result<Document, Problem> {
        let mut documents = self.all(file)?;
        documents.dedup();
        match documents.len() {
            1 => Ok(documents.remove(0)),
            count => Err(Problem::Several {
                count,
                what: self.plural,
            }),
        }
    }

    pub(crate) fn accepts(&self, label: &str) -> Option<&'static str> {
        self.labels.iter().copied().find(|&ours| ours == label)
    }

    /// Why a file that holds only `others` will not do.
    fn missing(&self, others: &[&str]) -> Problem {
        if self.accepts(PKCS8_KEY).is_some() && others.contains(&TRADITIONAL_KEY) {
            return Problem::TraditionalEncryption;
        }
        // `openssl ecparam -genkey` puts the curve's name ahead of the key.
        match others.iter().find(|&&label| label != "EC PARAMETERS") {
            Some(label) => Problem::WrongKind {
                wanted: self.singular,
                found: describe(label),
            },
            None => Problem::UnknownFormat,
        }
    }
}

impl Part<'_> {
    /// The true label of a private key. Scripts often put one kind's on another, as OpenSSL allows.
    fn key_label(&self, stated: &str) -> Option<&'static str> {
        let der = stated.ends_with(PKCS8_KEY).then(|| self.der())??;
        PRIVATE_KEYS.accepts(binary::first(&der)?.0)
    }

    fn der(&self) -> Option<Zeroizing<Vec<u8>>> {
        match self {
            Self::Der(der) => Some(Zeroizing::new(der.to_vec())),
            Self::Base64(body) => text::decode(body),
        }
    }
}

/// Every document in `file`, with its label. `text` is the file's ASCII.
fn parts<'a>(file: &'a [u8], text: &'a str) -> Result<Vec<(&'a str, Part<'a>)>, Problem> {
    if JAVA_KEYSTORES.iter().any(|start| file.starts_with(start)) {
        return Err(Problem::JavaKeystore);
    }
    let (mut parts, mut rest) = (Vec::new(), file);
    while let Some((label, der, after)) = binary::first(rest) {
        parts.push((label, Part::Der(der)));
        rest = after.trim_ascii_start();
    }
    match (parts.len(), text.contains(text::BEGIN)) {
        (1.., _) if rest.is_empty() => Ok(parts),
        (count @ 1.., false) => Err(Problem::CutDer(count)),
        (1.., true) => Err(Problem::Mixed),
        (0, true) if binary::is_among_text(file) => Err(Problem::Mixed),
        (0, _) => {
            let blocks = text::blocks(text)?.into_iter();
            Ok(Vec::from_iter(
                blocks.map(|(label, body)| (label, Part::Base64(body))),
            ))
        }
    }
}

/// How many documents `file` has, of any kind.
pub(crate) fn count(file: &[u8]) -> usize {
    parts(file, &text::ascii(file)).map_or(0, |parts| parts.len())
}

pub(crate) fn is_der(file: &[u8]) -> bool {
    binary::first(file).is_some()
}

fn describe(label: &str) -> String {
    let kinds = [
        CERTIFICATES,
        REQUESTS,
        CRLS,
        PRIVATE_KEYS,
        PUBLIC_KEYS,
        TICKET_KEY_FILES,
    ];
    if let Some(kind) = kinds.iter().find(|kind| kind.accepts(label).is_some()) {
        return kind.singular.into();
    }
    match label {
        TRADITIONAL_KEY => "an encrypted private key".into(),
        PKCS7 => "a PKCS#7 bundle (unpack it with `openssl pkcs7 -print_certs`)".into(),
        PKCS12 => {
            "a PKCS#12 bundle (give it alone and as DER, or unpack it with `openssl pkcs12`)".into()
        }
        TRUSTED_CERTIFICATE => {
            "OpenSSL's trust settings (drop them with `openssl x509 -in FILE -out NEW`)".into()
        }
        _ => format!("a PEM block labelled {label}"),
    }
}

pub(crate) fn pem(label: &str, der: &[u8]) -> der::Result<String> {
    Ok(der::pem::encode_string(
        label,
        der::pem::LineEnding::LF,
        der,
    )?)
}
