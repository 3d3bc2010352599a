//! Names of every form (RFC 5280, section 4.2.1.6).

use std::fmt;
use std::net::IpAddr;

use der::asn1::AnyRef;
use der::{Decode, Reader, SliceReader, Tagged};

use super::{Oid, constructed, primitive};
use crate::distinguished_name::DistinguishedName;

/// Text is as it was written, but for bytes that are not UTF-8. Its syntax has not been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum GeneralName {
    /// An otherName, by its type.
    Other(Oid),
    Email(String),
    Dns(String),
    Directory(DistinguishedName),
    Uri(String),
    /// An address, and in a constraint its mask.
    Ip(Vec<u8>),
    /// A form that is not interpreted, and its contents.
    Opaque(&'static str, Vec<u8>),
}

impl<'a> Decode<'a> for GeneralName {
    type Error = der::Error;

    fn decode<R: Reader<'a>>(reader: &mut R) -> der::Result<Self> {
        let field = AnyRef::decode(reader)?;
        let (tag, bytes) = (field.tag(), field.value());
        let text = || String::from_utf8_lossy(bytes).into_owned();
        Ok(match tag {
            _ if tag == constructed(0) => Self::Other(SliceReader::new(bytes)?.decode()?),
            _ if tag == primitive(1) => Self::Email(text()),
            _ if tag == primitive(2) => Self::Dns(text()),
            _ if tag == constructed(3) => Self::Opaque("x400Address", bytes.into()),
            _ if tag == constructed(4) => Self::Directory(Decode::from_der(bytes)?),
            _ if tag == constructed(5) => Self::Opaque("ediPartyName", bytes.into()),
            _ if tag == primitive(6) => Self::Uri(text()),
            _ if tag == primitive(7) => Self::Ip(bytes.into()),
            _ if tag == primitive(8) => Self::Opaque("registeredID", bytes.into()),
            _ => return Err(tag.unexpected_error(None).into()),
        })
    }
}

impl GeneralName {
    pub(crate) fn address(&self) -> Option<IpAddr> {
        let Self::Ip(octets) = self else { return None };
        let v4 = <[u8; 4]>::try_from(&octets[..]).map(IpAddr::from);
        let v6 = <[u8; 16]>::try_from(&octets[..]).map(IpAddr::from);
        v4.or(v6).ok()
    }
}

impl fmt::Display for GeneralName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.address()) {
            (Self::Other(oid), _) => write!(f, "otherName:{oid}"),
            (Self::Email(text), _) => write!(f, "email:{text}"),
            (Self::Dns(text), _) => write!(f, "DNS:{text}"),
            (Self::Directory(name), _) => name.fmt(f),
            (Self::Uri(text), _) => write!(f, "URI:{text}"),
            (Self::Ip(_), Some(address)) => write!(f, "IP:{address}"),
            (Self::Ip(octets), None) => write!(f, "IP:#{}", hex::encode(octets)),
            (Self::Opaque(form, _), _) => f.write_str(form),
        }
    }
}
