//! Which CRLs a certificate points to, and which certificates a CRL is for.

use der::asn1::AnyRef;
use der::{Decode, SliceReader, Tag, Tagged};
use x509_cert::ext::pkix::crl::dp::ReasonFlags;

use super::{GeneralName, constructed, each, optional, primitive};
use crate::distinguished_name::DistinguishedName;

/// A certificate's distribution point (RFC 5280, section 4.2.1.13).
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub(crate) names: Vec<GeneralName>,
    /// In place of those, one level below the CRL's issuer. Joined, each point of a peer's
    /// certificate would hold a copy of that name.
    relative: Option<DistinguishedName>,
    pub(crate) reasons: ReasonFlags,
    /// Who issues its CRLs, if that is not the certificate's issuer.
    pub(crate) delegate: Option<DistinguishedName>,
}

impl Point {
    pub(super) fn read(reader: &mut SliceReader<'_>) -> der::Result<Self> {
        let name = optional(reader, constructed(0))?;
        let reasons = reasons(optional(reader, primitive(1))?)?;
        let issuers = optional(reader, constructed(2))?.map(each).transpose()?;
        let delegate = match issuers.as_deref() {
            None => None,
            Some([GeneralName::Directory(delegate)]) => Some(delegate.clone()),
            Some(_) => return Err(constructed(2).value_error().into()),
        };
        let (names, relative) = match name.map(PointName::parse).transpose()? {
            Some(PointName::Full(names)) => (names, None),
            Some(PointName::Relative(level)) => (Vec::new(), Some(level)),
            None => (issuers.unwrap_or_default(), None),
        };
        Ok(Self {
            names,
            relative,
            reasons,
            delegate,
        })
    }

    /// Whether it has `name`, if its CRLs are from `issuer`.
    pub(crate) fn is_called(&self, name: &GeneralName, issuer: &DistinguishedName) -> bool {
        match (&self.relative, name) {
            (Some(level), GeneralName::Directory(name)) => name.is_joined(issuer, level),
            _ => self.names.contains(name),
        }
    }
}

/// A CRL's issuing distribution point (section 5.2.5). By default it limits nothing.
#[derive(Debug, PartialEq)]
pub(crate) struct Scope {
    pub(crate) names: Option<Vec<GeneralName>>,
    pub(crate) only_users: bool,
    pub(crate) only_cas: bool,
    pub(crate) reasons: ReasonFlags,
    pub(crate) is_indirect: bool,
    pub(crate) only_attributes: bool,
}

impl Scope {
    pub(crate) const WHOLE: &[u8] = &[0x30, 0];

    pub(crate) fn parse(der: &[u8], issuer: &DistinguishedName) -> der::Result<Self> {
        let is_set = |reader: &mut SliceReader<'_>, number| {
            optional(reader, primitive(number)).map(|it| it.is_some_and(|value| value != [0]))
        };
        AnyRef::from_der(der)?.sequence(|reader| {
            let name = optional(reader, constructed(0))?;
            let names = |name| match name {
                PointName::Full(names) => names,
                PointName::Relative(level) => vec![GeneralName::Directory(issuer.join(&level))],
            };
            Ok(Self {
                names: name.map(PointName::parse).transpose()?.map(names),
                only_users: is_set(reader, 1)?,
                only_cas: is_set(reader, 2)?,
                reasons: reasons(optional(reader, primitive(3))?)?,
                is_indirect: is_set(reader, 4)?,
                only_attributes: is_set(reader, 5)?,
            })
        })
    }
}

/// A DistributionPointName.
enum PointName {
    Full(Vec<GeneralName>),
    Relative(DistinguishedName),
}

impl PointName {
    fn parse(der: &[u8]) -> der::Result<Self> {
        let field = AnyRef::from_der(der)?;
        match field.tag() {
            tag if tag == constructed(0) => each(field.value()).map(Self::Full),
            tag if tag == constructed(1) => {
                DistinguishedName::of(&[AnyRef::new(Tag::Set, field.value())?]).map(Self::Relative)
            }
            tag => Err(tag.unexpected_error(None).into()),
        }
    }
}

fn reasons(bits: Option<&[u8]>) -> der::Result<ReasonFlags> {
    let decode = |bits| AnyRef::new(Tag::BitString, bits)?.decode_as();
    bits.map_or(Ok(ReasonFlags::full()), decode)
}
