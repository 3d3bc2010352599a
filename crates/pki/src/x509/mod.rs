//! The syntax of certificates and CRLs (RFC 5280, appendix A), read with `der`.
//!
//! x509-cert's types cannot hold some ordinary values: an OID arc over 32 bits, a long serial
//! number, a date before 1970. These can. Each reader takes all of its input or fails, so no
//! constraint is ever passed over.

mod body;
mod crl;
mod extensions;
mod general_name;
mod oid;
mod point;
mod time;

use der::{Decode, Header, Reader, SliceReader, Tag, TagNumber};

pub(crate) use self::body::Body;
pub(crate) use self::crl::CrlBody;
pub(crate) use self::extensions::{
    Extension, Extensions, NameConstraints, Subtree, Unusable, authority_key_id,
};
pub(crate) use self::general_name::GeneralName;
pub(crate) use self::oid::Oid;
pub(crate) use self::point::{Point, Scope};
pub(crate) use self::time::Time;

/// The values that fill `bytes`, one after another.
pub(crate) fn each<'a, T>(bytes: &'a [u8]) -> der::Result<Vec<T>>
where
    T: Decode<'a, Error = der::Error>,
{
    let (mut reader, mut values) = (SliceReader::new(bytes)?, Vec::new());
    while !reader.is_finished() {
        values.push(reader.decode()?);
    }
    Ok(values)
}

/// The contents of the next field, if it has this tag.
pub(crate) fn optional<'a>(
    reader: &mut impl Reader<'a>,
    tag: Tag,
) -> der::Result<Option<&'a [u8]>> {
    match !reader.is_finished() && Tag::peek(reader)? == tag {
        true => contents(reader, tag).map(Some),
        false => Ok(None),
    }
}

/// The contents of the next field, which must have this tag.
pub(crate) fn contents<'a>(reader: &mut impl Reader<'a>, tag: Tag) -> der::Result<&'a [u8]> {
    let header = Header::decode(reader)?;
    header.tag().assert_eq(tag)?;
    reader.read_slice(header.length())
}

/// `[number]` around other values.
pub(crate) fn constructed(number: u32) -> Tag {
    TagNumber(number).context_specific(true)
}

/// `[number]` in place of a simple value's own tag.
pub(crate) fn primitive(number: u32) -> Tag {
    TagNumber(number).context_specific(false)
}
