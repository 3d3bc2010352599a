//! The extensions that validation goes by (RFC 5280, section 4.2).

use der::asn1::{AnyRef, ObjectIdentifier, UintRef};
use der::flagset::FlagSet;
use der::oid::db::rfc5280::{
    ID_CE_AUTHORITY_KEY_IDENTIFIER, ID_CE_BASIC_CONSTRAINTS, ID_CE_CERTIFICATE_POLICIES,
    ID_CE_CRL_DISTRIBUTION_POINTS, ID_CE_EXT_KEY_USAGE, ID_CE_INHIBIT_ANY_POLICY, ID_CE_KEY_USAGE,
    ID_CE_NAME_CONSTRAINTS, ID_CE_POLICY_CONSTRAINTS, ID_CE_POLICY_MAPPINGS,
    ID_CE_SUBJECT_ALT_NAME, ID_CE_SUBJECT_KEY_IDENTIFIER,
};
use der::{Decode, Reader, SliceReader, Tag};
use x509_cert::ext::pkix::{KeyUsage, KeyUsages};

use super::{GeneralName, Oid, Point, constructed, contents, each, optional, primitive};

/// An extension of a certificate, a CRL or one of its entries.
pub(crate) struct Extension<'a> {
    pub(crate) id: Oid<&'a [u8]>,
    pub(crate) is_critical: bool,
    pub(crate) value: &'a [u8],
}

impl<'a> Extension<'a> {
    pub(crate) fn list(der: Option<&'a [u8]>) -> der::Result<Vec<Self>> {
        der.map_or(Ok(Vec::new()), Vec::from_der)
    }
}

impl<'a> Decode<'a> for Extension<'a> {
    type Error = der::Error;

    fn decode<R: Reader<'a>>(reader: &mut R) -> der::Result<Self> {
        reader.sequence(|reader| {
            Ok(Self {
                id: reader.decode()?,
                is_critical: reader.decode::<Option<bool>>()? == Some(true),
                value: contents(reader, Tag::OctetString)?,
            })
        })
    }
}

/// What a certificate's extensions say. Every count of certificates stops at 255, which no path
/// reaches.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extensions {
    pub(crate) is_ca: bool,
    pub(crate) path_len: Option<u8>,
    pub(crate) usage: Option<FlagSet<KeyUsages>>,
    pub(crate) purposes: Option<Vec<Oid>>,
    pub(crate) names: Vec<GeneralName>,
    pub(crate) name_constraints: Option<NameConstraints>,
    pub(crate) policies: Vec<Oid>,
    /// From the issuer's policy to the subject's.
    pub(crate) mappings: Vec<[Oid; 2]>,
    pub(crate) require_explicit_policy: Option<u8>,
    pub(crate) inhibit_mapping: Option<u8>,
    pub(crate) inhibit_any_policy: Option<u8>,
    pub(crate) key_id: Option<Vec<u8>>,
    pub(crate) issuer_key_id: Option<Vec<u8>>,
    pub(crate) crl_points: Vec<Point>,
}

/// Why a certificate that can be read cannot be relied on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Unusable {
    #[error("has a malformed or repeated {0}")]
    Malformed(&'static str),
    #[error("has a critical extension that is not supported: {0}")]
    Critical(String),
    #[error("names two different signature algorithms")]
    TwoAlgorithms,
}

type Read = fn(&mut Extensions, &Extension<'_>) -> der::Result<()>;

/// An extension that only widens what is accepted may be unreadable, unless it is critical.
#[derive(PartialEq)]
enum Effect {
    Binds,
    Widens,
}

#[rustfmt::skip]
const KNOWN: [(ObjectIdentifier, &str, Effect, Read); 12] = [
    (ID_CE_BASIC_CONSTRAINTS, "basic constraints extension", Effect::Binds, |all, it| {
        (all.is_ca, all.path_len) = fields(it.value, |reader| {
            let is_ca = reader.decode::<Option<bool>>()? == Some(true);
            Ok((is_ca, count(reader, Tag::Integer)?))
        })?;
        Ok(())
    }),
    (ID_CE_KEY_USAGE, "key usage", Effect::Binds, |all, it| {
        // One that cannot be read allows nothing.
        all.usage = Some(FlagSet::default());
        KeyUsage::from_der(it.value).map(|usage| all.usage = Some(usage.0))
    }),
    (ID_CE_EXT_KEY_USAGE, "extended key usage", Effect::Binds, |all, it| {
        Vec::from_der(it.value).map(|purposes| all.purposes = Some(purposes))
    }),
    (ID_CE_SUBJECT_ALT_NAME, "subjectAltName", Effect::Binds, |all, it| {
        Vec::from_der(it.value).map(|names| all.names = names)
    }),
    (ID_CE_NAME_CONSTRAINTS, "name constraints extension", Effect::Binds, |all, it| {
        NameConstraints::parse(it.value).map(|limits| all.name_constraints = Some(limits))
    }),
    (ID_CE_CERTIFICATE_POLICIES, "list of policies", Effect::Widens, |all, it| {
        // The qualifiers are for people.
        let id = |reader: &mut SliceReader<'_>| {
            let id = reader.decode()?;
            optional(reader, Tag::Sequence).map(|_| id)
        };
        sequences(it.value, id).map(|ids| all.policies = ids)
    }),
    (ID_CE_POLICY_MAPPINGS, "list of policy mappings", Effect::Binds, |all, it| {
        let pairs = sequences(it.value, |reader| Ok([reader.decode()?, reader.decode()?]));
        pairs.map(|pairs| all.mappings = pairs)
    }),
    (ID_CE_POLICY_CONSTRAINTS, "policy constraints extension", Effect::Binds, |all, it| {
        (all.require_explicit_policy, all.inhibit_mapping) = fields(it.value, |reader| {
            Ok((count(reader, primitive(0))?, count(reader, primitive(1))?))
        })?;
        Ok(())
    }),
    (ID_CE_INHIBIT_ANY_POLICY, "inhibitAnyPolicy", Effect::Binds, |all, it| {
        UintRef::from_der(it.value).map(|count| all.inhibit_any_policy = Some(saturated(count)))
    }),
    (ID_CE_SUBJECT_KEY_IDENTIFIER, "subject key identifier", Effect::Widens, |all, it| {
        let id = contents(&mut SliceReader::new(it.value)?, Tag::OctetString);
        id.map(|id| all.key_id = Some(id.into()))
    }),
    (ID_CE_AUTHORITY_KEY_IDENTIFIER, "authority key identifier", Effect::Widens, |all, it| {
        authority_key_id(it.value).map(|id| all.issuer_key_id = id)
    }),
    (ID_CE_CRL_DISTRIBUTION_POINTS, "list of CRLs", Effect::Widens, |all, it| {
        sequences(it.value, Point::read).map(|it| all.crl_points = it)
    }),
];

impl Extensions {
    /// A malformed extension is reported ahead of an unknown one, which a trusted CA may have.
    pub(super) fn read(listed: &[Extension<'_>]) -> (Self, Option<Unusable>) {
        let (mut all, mut unusable) = (Self::default(), None);
        let mut seen = [false; KNOWN.len()];
        for extension in listed {
            let Some(index) = KNOWN.iter().position(|known| extension.id.is(known.0)) else {
                if extension.is_critical {
                    unusable.get_or_insert_with(|| Unusable::Critical(extension.id.to_string()));
                }
                continue;
            };
            let (_, name, effect, read) = &KNOWN[index];
            let is_repeated = std::mem::replace(&mut seen[index], true);
            let matters = *effect == Effect::Binds || extension.is_critical;
            if is_repeated || (read(&mut all, extension).is_err() && matters) {
                unusable = Some(Unusable::Malformed(name));
            }
        }
        (all, unusable)
    }
}

/// Section 4.2.1.10.
#[derive(Clone, Debug)]
pub(crate) struct NameConstraints {
    pub(crate) permitted: Vec<Subtree>,
    pub(crate) excluded: Vec<Subtree>,
}

#[derive(Clone, Debug)]
pub(crate) struct Subtree {
    pub(crate) base: GeneralName,
    /// It has a minimum or a maximum depth, which RFC 5280 forbids.
    pub(crate) is_bounded: bool,
}

impl NameConstraints {
    fn parse(der: &[u8]) -> der::Result<Self> {
        let subtrees = |list: Option<&[u8]>| match list {
            Some([]) => Err(Tag::Sequence.length_error().into()),
            list => each(list.unwrap_or_default()),
        };
        fields(der, |reader| {
            Ok(Self {
                permitted: subtrees(optional(reader, constructed(0))?)?,
                excluded: subtrees(optional(reader, constructed(1))?)?,
            })
        })
    }
}

impl<'a> Decode<'a> for Subtree {
    type Error = der::Error;

    fn decode<R: Reader<'a>>(reader: &mut R) -> der::Result<Self> {
        reader.sequence(|reader| {
            let base = reader.decode()?;
            let (minimum, maximum) = (count(reader, primitive(0))?, count(reader, primitive(1))?);
            let is_bounded = minimum > Some(0) || maximum.is_some();
            Ok(Self { base, is_bounded })
        })
    }
}

/// The keyIdentifier of an AuthorityKeyIdentifier.
pub(crate) fn authority_key_id(der: &[u8]) -> der::Result<Option<Vec<u8>>> {
    fields(der, |reader| {
        let id = optional(reader, primitive(0))?;
        optional(reader, constructed(1))?;
        optional(reader, primitive(2)).map(|_| id.map(Into::into))
    })
}

/// Reads a SEQUENCE.
fn fields<'a, T>(
    der: &'a [u8],
    read: impl FnOnce(&mut SliceReader<'a>) -> der::Result<T>,
) -> der::Result<T> {
    AnyRef::from_der(der)?.sequence(read)
}

/// Reads a SEQUENCE OF SEQUENCE.
fn sequences<'a, T>(
    der: &'a [u8],
    read: impl Fn(&mut SliceReader<'a>) -> der::Result<T>,
) -> der::Result<Vec<T>> {
    let items = Vec::<AnyRef<'a>>::from_der(der)?;
    items.iter().map(|item| item.sequence(&read)).collect()
}

/// An optional count of certificates.
fn count<'a>(reader: &mut impl Reader<'a>, tag: Tag) -> der::Result<Option<u8>> {
    let number = |bytes| AnyRef::new(Tag::Integer, bytes)?.decode_as().map(saturated);
    optional(reader, tag)?.map(number).transpose()
}

fn saturated(count: UintRef<'_>) -> u8 {
    match count.as_bytes() {
        [small] => *small,
        _ => u8::MAX,
    }
}
