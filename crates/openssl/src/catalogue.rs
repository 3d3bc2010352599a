//! The algorithms that the provider offers, under the names that OpenSSL knows them by.

use std::ffi::{CStr, CString};
use std::sync::LazyLock;

use kemlane_suite::{Family, Group, Signature};

use crate::group::{borrowed_kem, lone_ml_kem};
use crate::key::Algorithm;
use crate::signature::{SIGNERS, Signer};
use crate::value::Value::{self, Integer, Text};

pub(crate) const TLS_1_3: i64 = 0x0304;
const DTLS_1_3: i64 = 0xFEFC;
const NO_MAXIMUM: i64 = 0;
const UNUSABLE: i64 = -1;

/// An upper bound on the length of [`ENTRIES`].
pub(crate) const MAX_ENTRIES: usize = {
    let (mut count, mut rows) = (Group::all().len(), Signature::all());
    while let [row, rest @ ..] = rows {
        (count, rows) = (count + row.is_post_quantum() as usize, rest);
    }
    count
};

/// Built once and never freed: OpenSSL keeps pointers to the names, and the module stays mapped.
pub(crate) static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let groups = Group::all().iter().filter_map(Entry::for_group);
    let signatures = SIGNERS.iter().filter_map(Entry::for_signature);
    groups.chain(signatures).collect()
});

/// OpenSSL's major, minor and patch number.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Version(pub(crate) u32, pub(crate) u32, pub(crate) u32);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Group,
    Signature,
}

/// What decides which entries one load of the provider offers.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    pub(crate) openssl: Version,
    /// `experimental = 1` in the provider's section of the configuration.
    pub(crate) is_experimental: bool,
}

pub(crate) struct Entry {
    pub(crate) kind: Kind,
    pub(crate) algorithm: &'static dyn Algorithm,
    /// With colons between them. Where OpenSSL has the algorithm too, they are the same as its own.
    names: &'static CStr,
    /// The KEM or signature that these keys use, if none is listed under their own name.
    pub(crate) borrowed_operation: Option<&'static CStr>,
    /// What libssl needs to know (provider-base(7), "Capabilities"), whatever its version.
    capability: Vec<(&'static CStr, Value<'static>)>,
    /// A group's name in TLS, after a question mark.
    optional_name: Option<&'static CStr>,
    pub(crate) signature: Option<SignatureEntry>,
}

pub(crate) struct SignatureEntry {
    pub(crate) signer: &'static Signer,
    pub(crate) oid: &'static CStr,
    pub(crate) title: &'static CStr,
    /// For an OpenSSL that lacks the algorithm. Before 3.5, a list of schemes takes this name
    /// alone, so it is the scheme's.
    pub(crate) short_name: &'static CStr,
    /// The entry's names with that one, under which libcrypto looks for a certificate's key.
    all_names: &'static CStr,
}

impl SignatureEntry {
    /// Whether OpenSSL has the algorithm too, and with it the object identifier and the key files.
    pub(crate) fn stands_in(&self, terms: Terms) -> bool {
        !self.signer.row.is_experimental() && terms.openssl >= Version(3, 5, 0)
    }
}

impl Entry {
    fn for_group(group: &'static Group) -> Option<Self> {
        let bits = group.security_bits()?;
        let (name, names) = match lone_ml_kem(group) {
            Some(kem) => {
                let alias = kem.name().to_lowercase();
                (
                    kem.name(),
                    format!("{kem}:{group}:id-alg-{alias}:{}", kem.oid()),
                )
            }
            None => (group.name(), group.to_string()),
        };
        Some(Self {
            kind: Kind::Group,
            algorithm: group,
            names: keep(&names),
            borrowed_operation: borrowed_kem(group),
            capability: vec![
                (c"tls-group-name", Text(keep(group.name()))),
                (c"tls-group-alg", Text(keep(name))),
                (c"tls-group-id", Value::count(group.code_point())),
                (c"tls-group-sec-bits", Value::count(bits)),
                (c"tls-group-is-kem", Integer(1)),
            ],
            optional_name: Some(keep(&format!("?{group}"))),
            signature: None,
        })
    }

    fn for_signature(signer: &'static Signer) -> Option<Self> {
        let (row, title, oid) = (signer.row, signer.title(), signer.oid()?);
        let id = format!("id-{}", title.to_lowercase());
        let names = match signer.family {
            Family::MlDsa(_) => format!("{title}:{}:{oid}:{id}", title.replace('-', "")),
            Family::SlhDsa { .. } => format!("{title}:{id}:{oid}"),
            Family::Falcon { .. } => format!("{title}:{row}:{oid}"),
            Family::Xmss(_) => format!("{title}:{oid}"),
        };
        let short_name = row.scheme().map_or(title, |scheme| scheme.name);
        let is_known = (names.split(':')).any(|name| name.eq_ignore_ascii_case(short_name));
        let (oid, own_names) = (keep(&oid.to_string()), keep(&names));
        let capability = row.scheme().zip(row.security_bits()).map(|(scheme, bits)| {
            vec![
                (c"tls-sigalg-iana-name", Text(keep(scheme.name))),
                (c"tls-sigalg-oid", Text(oid)),
                (c"tls-sigalg-code-point", Value::count(scheme.code_point)),
                (c"tls-sigalg-sec-bits", Value::count(bits)),
            ]
        });
        Some(Self {
            kind: Kind::Signature,
            algorithm: signer,
            names: own_names,
            borrowed_operation: signer.borrowed_signature(),
            capability: capability.unwrap_or_default(),
            optional_name: None,
            signature: Some(SignatureEntry {
                signer,
                oid,
                title: keep(title),
                short_name: keep(short_name),
                all_names: match is_known {
                    true => own_names,
                    false => keep(&format!("{names}:{short_name}")),
                },
            }),
        })
    }

    /// libssl takes a provider's signatures from 3.2.
    pub(crate) fn is_offered(&self, terms: Terms) -> bool {
        self.signature.as_ref().is_none_or(|it| {
            terms.openssl >= Version(3, 2, 0)
                && (terms.is_experimental || !it.signer.row.is_experimental())
        })
    }

    /// libssl puts every scheme that it is told of into each hello.
    pub(crate) fn is_offered_in_tls(&self, terms: Terms) -> bool {
        self.is_offered(terms)
            && (self.signature.as_ref()).is_none_or(|it| match it.signer.family {
                Family::MlDsa(_) => true,
                _ => terms.is_experimental && it.signer.row.scheme().is_some(),
            })
    }

    /// The signature algorithm, if it is offered and OpenSSL knows nothing of it.
    pub(crate) fn newcomer(&self, terms: Terms) -> Option<&SignatureEntry> {
        (self.signature.as_ref()).filter(|it| self.is_offered(terms) && !it.stands_in(terms))
    }

    pub(crate) fn names(&self, terms: Terms) -> &'static CStr {
        self.newcomer(terms).map_or(self.names, |it| it.all_names)
    }

    /// libssl may take ours in place of its own, so the protocol versions are the same as there.
    pub(crate) fn capability(&self, terms: Terms) -> Vec<(&'static CStr, Value<'static>)> {
        let openssl = terms.openssl;
        let (min_dtls, max_dtls) = match openssl >= Version(4, 1, 0) {
            true => (DTLS_1_3, NO_MAXIMUM),
            false => (UNUSABLE, UNUSABLE),
        };
        let versions = [
            (c"tls-min-tls", Integer(TLS_1_3)),
            (c"tls-max-tls", Integer(NO_MAXIMUM)),
            (c"tls-min-dtls", Integer(min_dtls)),
            (c"tls-max-dtls", Integer(max_dtls)),
        ];
        // From 3.3 a list of groups may say `?NAME`, and so outlive the module. Earlier versions
        // take that for the whole name, and match the internal one too. So one list suits all.
        let internal_name = self.optional_name.map(|name| {
            let skipped = usize::from(openssl >= Version(3, 3, 0));
            (c"tls-group-name-internal", Text(&name[skipped..]))
        });
        let object_name = self.signature.as_ref().map(|it| match it.stands_in(terms) {
            true => (c"tls-sigalg-name", Text(it.title)),
            false => (c"tls-sigalg-name", Text(it.short_name)),
        });
        let name = internal_name.or(object_name);
        [&self.capability[..], name.as_slice(), &versions].concat()
    }
}

fn keep(name: &str) -> &'static CStr {
    let name = CString::new(name).expect("the tables' names have no NUL");
    Box::leak(name.into_boxed_c_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(minor: u32, is_experimental: bool) -> Terms {
        Terms {
            openssl: Version(3, minor, 0),
            is_experimental,
        }
    }

    #[test]
    fn the_version_and_the_setting_decide_which_signatures_are_offered() {
        // How many are offered, how many of those in TLS, and how many with key files.
        for (terms, expected) in [
            (terms(1, true), [0, 0, 0]),
            (terms(2, false), [15, 3, 15]),
            (terms(4, true), [19, 17, 19]),
            (terms(5, false), [15, 3, 0]),
            (terms(5, true), [19, 17, 4]),
        ] {
            let signatures = || ENTRIES.iter().filter(|it| it.kind == Kind::Signature);
            let counts = [
                signatures().filter(|it| it.is_offered(terms)).count(),
                signatures()
                    .filter(|it| it.is_offered_in_tls(terms))
                    .count(),
                signatures().filter_map(|it| it.newcomer(terms)).count(),
            ];
            assert_eq!(counts, expected);
        }
    }

    #[test]
    fn a_borrowed_operation_is_listed_wherever_its_borrower_is() {
        let borrowers = ENTRIES
            .iter()
            .filter_map(|it| Some((it, it.borrowed_operation?)));
        assert!(
            borrowers
                .clone()
                .any(|(it, _)| it.algorithm.name() == "XMSS")
        );
        for (borrower, name) in borrowers {
            let is_lender =
                |it: &&Entry| it.names.to_str().unwrap().split(':').next() == name.to_str().ok();
            let lender = ENTRIES.iter().find(is_lender).unwrap();
            assert!(lender.kind == borrower.kind && lender.borrowed_operation.is_none());
            for terms in [
                terms(0, true),
                terms(2, true),
                terms(5, false),
                terms(5, true),
            ] {
                assert_eq!(lender.is_offered(terms), borrower.is_offered(terms));
            }
        }
    }

    #[test]
    fn signatures_have_the_names_of_openssl_and_oqs_provider() {
        let names = |row, terms| {
            let entry = ENTRIES.iter().find(|it| it.algorithm.name() == row);
            entry.unwrap().names(terms).to_str().unwrap()
        };
        let ml_dsa = "ML-DSA-44:MLDSA44:2.16.840.1.101.3.4.3.17:id-ml-dsa-44";
        let slh_dsa = "SLH-DSA-SHA2-128s:id-slh-dsa-sha2-128s:2.16.840.1.101.3.4.3.20";
        let (old, new) = (terms(2, true), terms(5, true));
        assert_eq!([old, new].map(|it| names("ML-DSA-44", it)), [ml_dsa; 2]);
        assert_eq!(names("SLH-DSA-SHA2-128s", new), slh_dsa);
        assert_eq!(
            names("SLH-DSA-SHA2-128s", old),
            format!("{slh_dsa}:slhdsa_sha2_128s")
        );
        assert_eq!(
            names("Falcon-512", new),
            "falcon512:Falcon-512:1.3.9999.3.11"
        );
        assert_eq!(names("XMSSMT", new), "XMSSMT:1.3.6.1.5.5.7.6.35");
    }
}
