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
    pub(crate) reasons: ReasonFlags,
    /// Who issues its CRLs, if that is not the certificate's issuer.
    pub(crate) delegate: Option<DistinguishedName>,
}

impl Point {
    pub(super) fn read(reader: &mut SliceReader<'_>, ca: &DistinguishedName) -> der::Result<Self> {
        let name = optional(reader, constructed(0))?;
        let reasons = reasons(optional(reader, primitive(1))?)?;
        let issuers = optional(reader, constructed(2))?.map(each).transpose()?;
        let delegate = match issuers.as_deref() {
            None => None,
            Some([GeneralName::Directory(delegate)]) => Some(delegate.clone()),
            Some(_) => return Err(constructed(2).value_error().into()),
        };
        let names = match name {
            Some(name) => names(name, delegate.as_ref().unwrap_or(ca))?,
            None => issuers.unwrap_or_default(),
        };
        Ok(Self {
            names,
            reasons,
            delegate,
        })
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
            Ok(Self {
                names: name.map(|name| names(name, issuer)).transpose()?,
                only_users: is_set(reader, 1)?,
                only_cas: is_set(reader, 2)?,
                reasons: reasons(optional(reader, primitive(3))?)?,
                is_indirect: is_set(reader, 4)?,
                only_attributes: is_set(reader, 5)?,
            })
        })
    }
}

/// `der` is a DistributionPointName, which may be relative to the CRL's `issuer`.
fn names(der: &[u8], issuer: &DistinguishedName) -> der::Result<Vec<GeneralName>> {
    let field = AnyRef::from_der(der)?;
    match field.tag() {
        tag if tag == constructed(0) => each(field.value()),
        tag if tag == constructed(1) => {
            let name = issuer.with(AnyRef::new(Tag::Set, field.value())?)?;
            Ok(vec![GeneralName::Directory(name)])
        }
        tag => Err(tag.unexpected_error(None).into()),
    }
}

fn reasons(bits: Option<&[u8]>) -> der::Result<ReasonFlags> {
    let decode = |bits| AnyRef::new(Tag::BitString, bits)?.decode_as();
    bits.map_or(Ok(ReasonFlags::full()), decode)
}
