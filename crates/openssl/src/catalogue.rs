//! The algorithms that the provider offers, under the names that OpenSSL knows them by.

use std::ffi::{CStr, CString};
use std::sync::LazyLock;

use kemlane_suite::Group;

use crate::group::{borrowed_kem, lone_ml_kem};
use crate::key::Algorithm;
use crate::ml_dsa::{self, Set};
use crate::value::Value::{self, Integer, Text};

pub(crate) const TLS_1_3: i64 = 0x0304;
const DTLS_1_3: i64 = 0xFEFC;
const NO_MAXIMUM: i64 = 0;
const UNUSABLE: i64 = -1;

/// An upper bound on the length of [`ENTRIES`].
pub(crate) const MAX_ENTRIES: usize = Group::all().len() + ml_dsa::SETS.len();

/// Built once and never freed: OpenSSL keeps pointers to the names, and the module stays mapped.
pub(crate) static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let groups = Group::all().iter().filter_map(Entry::for_group);
    let signatures = ml_dsa::SETS.iter().filter_map(Entry::for_signature);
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

impl Kind {
    /// ML-DSA keys need OpenSSL's own encoders and decoders, which came with 3.5.
    pub(crate) fn is_offered_on(self, openssl: Version) -> bool {
        self == Self::Group || openssl >= Version(3, 5, 0)
    }
}

pub(crate) struct Entry {
    pub(crate) kind: Kind,
    pub(crate) algorithm: &'static dyn Algorithm,
    /// With colons between them. Where OpenSSL has the algorithm too, they are the same as its own.
    pub(crate) names: &'static CStr,
    /// The KEM that these keys use, if none is listed under their own name.
    pub(crate) borrowed_kem: Option<&'static CStr>,
    /// What libssl needs to know (provider-base(7), "Capabilities"), whatever its version.
    capability: Vec<(&'static CStr, Value<'static>)>,
    /// A group's name in TLS, after a question mark.
    optional_name: Option<&'static CStr>,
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
            borrowed_kem: borrowed_kem(group),
            capability: vec![
                (c"tls-group-name", Text(keep(group.name()))),
                (c"tls-group-alg", Text(keep(name))),
                (c"tls-group-id", Value::count(group.code_point())),
                (c"tls-group-sec-bits", Value::count(bits)),
                (c"tls-group-is-kem", Integer(1)),
            ],
            optional_name: Some(keep(&format!("?{group}"))),
        })
    }

    fn for_signature(set: &'static Set) -> Option<Self> {
        let (name, oid, scheme) = (set.row.name(), ml_dsa::oid(set.row)?, set.row.scheme()?);
        let names = format!(
            "{name}:{}:{oid}:id-{}",
            name.replace('-', ""),
            name.to_lowercase()
        );
        let bits = set.row.security_bits()?;
        Some(Self {
            kind: Kind::Signature,
            algorithm: set,
            names: keep(&names),
            borrowed_kem: None,
            capability: vec![
                (c"tls-sigalg-iana-name", Text(keep(scheme.name))),
                (c"tls-sigalg-name", Text(keep(name))),
                (c"tls-sigalg-oid", Text(keep(&oid))),
                (c"tls-sigalg-code-point", Value::count(scheme.code_point)),
                (c"tls-sigalg-sec-bits", Value::count(bits)),
            ],
            optional_name: None,
        })
    }

    /// libssl may take ours in place of its own, so the protocol versions are the same as there.
    pub(crate) fn capability(&self, openssl: Version) -> Vec<(&'static CStr, Value<'static>)> {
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
        [&self.capability[..], internal_name.as_slice(), &versions].concat()
    }
}

fn keep(name: &str) -> &'static CStr {
    let name = CString::new(name).expect("the tables' names have no NUL");
    Box::leak(name.into_boxed_c_str())
}
