//! The signed part of a CRL (RFC 5280, section 5.1.2).

use der::asn1::{AnyRef, IntRef};
use der::oid::AssociatedOid;
use der::oid::db::rfc5280::ID_CE_CERTIFICATE_ISSUER;
use der::{Decode, Reader, SliceReader, Tag};
use x509_cert::ext::pkix::CrlReason;

use super::{Extension, GeneralName, Time, constructed, each, optional};
use crate::distinguished_name::DistinguishedName;
use crate::signed::Signed;

pub(crate) struct CrlBody<'a> {
    pub(crate) issuer: DistinguishedName,
    pub(crate) this_update: Time,
    pub(crate) next_update: Option<Time>,
    entries: SliceReader<'a>,
    pub(crate) extensions: Vec<Extension<'a>>,
}

pub(crate) struct CrlEntry<'a> {
    pub(crate) serial: IntRef<'a>,
    pub(crate) date: Time,
    pub(crate) extensions: Vec<Extension<'a>>,
}

impl<'a> CrlBody<'a> {
    /// `der` is the whole CRL, of version 1 or 2.
    pub(crate) fn parse(der: &'a [u8]) -> der::Result<Self> {
        let signed = Signed::split(der)?;
        signed.body.sequence(|reader| {
            reader.decode::<Option<x509_cert::Version>>()?;
            // The signed copy of the algorithm must be the one used (section 5.1.1.2).
            if reader.decode::<AnyRef<'_>>()? != signed.algorithm {
                return Err(Tag::Sequence.value_error().into());
            }
            Ok(Self {
                issuer: reader.decode()?,
                this_update: reader.decode()?,
                next_update: match Tag::peek(reader) {
                    Ok(Tag::UtcTime | Tag::GeneralizedTime) => Some(reader.decode()?),
                    _ => None,
                },
                entries: SliceReader::new(optional(reader, Tag::Sequence)?.unwrap_or_default())?,
                extensions: Extension::list(optional(reader, constructed(0))?)?,
            })
        })
    }

    /// Read one at a time, since there may be many. The caller stops at an error.
    pub(crate) fn entries(&self) -> impl Iterator<Item = der::Result<CrlEntry<'a>>> {
        let mut reader = self.entries.clone();
        let entry = |reader: &mut SliceReader<'a>| {
            Ok(CrlEntry {
                serial: reader.decode()?,
                date: reader.decode()?,
                extensions: each(optional(reader, Tag::Sequence)?.unwrap_or_default())?,
            })
        };
        std::iter::from_fn(move || (!reader.is_finished()).then(|| reader.sequence(entry)))
    }
}

impl CrlEntry<'_> {
    pub(crate) fn reason(&self) -> Option<CrlReason> {
        let reason = self.extensions.iter().find(|it| it.id.is(CrlReason::OID))?;
        CrlReason::from_der(reason.value).ok()
    }

    /// The CA of this entry and of those after it, if it names one (section 5.3.3).
    pub(crate) fn issuer(&self) -> der::Result<Option<DistinguishedName>> {
        let mut extensions = self.extensions.iter();
        let Some(names) = extensions.find(|it| it.id.is(ID_CE_CERTIFICATE_ISSUER)) else {
            return Ok(None);
        };
        let mut names = Vec::from_der(names.value)?
            .into_iter()
            .filter_map(|name| match name {
                GeneralName::Directory(name) => Some(name),
                _ => None,
            });
        match (names.next(), names.next()) {
            (Some(only), None) => Ok(Some(only)),
            _ => Err(Tag::Sequence.value_error().into()),
        }
    }
}
