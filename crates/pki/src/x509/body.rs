//! The signed part of a certificate (RFC 5280, section 4.1.2).

use der::asn1::{AnyRef, Int};
use der::oid::AssociatedOid;
use der::{Decode, Reader, Tag};
use x509_cert::{SubjectPublicKeyInfo, Version};

use super::{Extension, Extensions, Time, Unusable, constructed, optional, primitive};
use crate::distinguished_name::DistinguishedName;
use crate::signed::Signed;

#[derive(Clone, Debug)]
pub(crate) struct Body {
    pub(crate) version: Version,
    pub(crate) serial: Int,
    pub(crate) issuer: DistinguishedName,
    pub(crate) not_before: Time,
    pub(crate) not_after: Time,
    pub(crate) subject: DistinguishedName,
    pub(crate) key: SubjectPublicKeyInfo,
    pub(crate) extensions: Extensions,
    /// The same, in DER.
    listed: Vec<u8>,
    /// Why it can be shown, but not relied on.
    pub(crate) unusable: Option<Unusable>,
}

impl Body {
    pub(crate) fn parse(signed: &Signed<'_>) -> der::Result<Self> {
        signed.body.sequence(|reader| {
            let version = optional(reader, constructed(0))?;
            let version = version.map_or(Ok(Version::V1), Version::from_der)?;
            let serial = reader.decode()?;
            let algorithm: AnyRef<'_> = reader.decode()?;
            let issuer = reader.decode()?;
            let (not_before, not_after) =
                reader.sequence(|it| der::Result::Ok((it.decode()?, it.decode()?)))?;
            let (subject, key) = (reader.decode()?, reader.decode()?);
            // The issuer's and the subject's unique identifiers play no part.
            optional(reader, primitive(1))?;
            optional(reader, primitive(2))?;
            let listed = optional(reader, constructed(3))?;
            if listed.is_some() && version != Version::V3 {
                return Err(Tag::Integer.value_error().into());
            }
            let (extensions, unusable) = Extensions::read(&Extension::list(listed)?);
            let mismatch = (algorithm != signed.algorithm).then_some(Unusable::TwoAlgorithms);
            Ok(Self {
                version,
                serial,
                issuer,
                not_before,
                not_after,
                subject,
                key,
                extensions,
                listed: listed.unwrap_or_default().into(),
                unusable: unusable.or(mismatch),
            })
        })
    }

    /// Every extension, as it was written.
    pub(crate) fn listed(&self) -> Vec<Extension<'_>> {
        let listed = Some(&self.listed[..]).filter(|it| !it.is_empty());
        Extension::list(listed).unwrap_or_default()
    }

    /// The first extension of one of x509-cert's types, and whether it is critical.
    pub(crate) fn get_extension<'a, T>(&'a self) -> der::Result<Option<(bool, T)>>
    where
        T: Decode<'a, Error = der::Error> + AssociatedOid,
    {
        let found = self.listed().into_iter().find(|it| it.id.is(T::OID));
        let decode = |it: Extension<'a>| Ok((it.is_critical, T::from_der(it.value)?));
        found.map(decode).transpose()
    }
}
