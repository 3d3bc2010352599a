//! The names of issuers and subjects, and how they are compared (RFC 5280, section 7.1).

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use der::asn1::Any;
use der::oid::db::rfc3280::EMAIL_ADDRESS;
use der::oid::db::rfc4519::COMMON_NAME;
use der::{
    Decode, DecodeValue, Encode, EncodeValue, FixedTag, Header, Length, Reader, SliceReader, Tag,
    Writer,
};
use stringprep::tables::{case_fold_for_nfkc, x520_mapped_to_nothing, x520_mapped_to_space};
use unicode_normalization::UnicodeNormalization;
use x509_cert::attr::AttributeTypeAndValue;

use crate::x509::{Oid, contents, each};

/// It is encoded byte for byte as it was read, and shown as RFC 4514 text. Two are equal whatever
/// their string types, letter case, Unicode composition and spare spaces.
#[derive(Clone, Debug)]
pub(crate) struct DistinguishedName {
    contents: Vec<u8>,
    /// Each level behind its length, so that a name begins with the names above it.
    folded: Vec<u8>,
}

/// A relative distinguished name: at least one attribute.
struct Level<'a>(Vec<Attribute<'a>>);

struct Attribute<'a> {
    id: Oid<&'a [u8]>,
    /// The value with its tag and length. `der` would refuse a UniversalString's tag.
    encoded: &'a [u8],
    value: &'a [u8],
}

impl DistinguishedName {
    fn new(contents: Vec<u8>) -> der::Result<Self> {
        let mut folded = Vec::with_capacity(2 * contents.len());
        for Level(attributes) in each(&contents)? {
            folded.extend((attributes.len() as u32).to_be_bytes());
            if let [only] = &attributes[..] {
                only.fold_into(&mut folded);
                continue;
            }
            let mut sorted = vec![Vec::new(); attributes.len()];
            (attributes.iter().zip(&mut sorted)).for_each(|(it, own)| it.fold_into(own));
            sorted.sort();
            folded.extend(sorted.concat());
        }
        Ok(Self { contents, folded })
    }

    /// The same name from another type.
    pub(crate) fn of(name: &impl Encode) -> der::Result<Self> {
        Self::from_der(&name.to_der()?)
    }

    /// Its levels, and then those of `below`.
    pub(crate) fn join(&self, below: &Self) -> Self {
        Self {
            contents: [&self.contents[..], &below.contents].concat(),
            folded: [&self.folded[..], &below.folded].concat(),
        }
    }

    /// Whether it equals `above.join(below)`.
    pub(crate) fn is_joined(&self, above: &Self, below: &Self) -> bool {
        self.folded.strip_prefix(&above.folded[..]) == Some(&below.folded)
    }

    /// Its DER, without the outermost tag and length.
    pub(crate) fn contents(&self) -> &[u8] {
        &self.contents
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.contents.is_empty()
    }

    /// Whether it is `base` or a name below that.
    pub(crate) fn is_within(&self, base: &Self) -> bool {
        self.folded.starts_with(&base.folded)
    }

    /// The holder's common name: the last to be encoded, since those before it name its containers
    /// (section 4.1.2.4). `None` if that one is not text, or is one of several at its level.
    pub(crate) fn common_name(&self) -> Option<String> {
        let mut levels = self.levels().rev().map(|Level(mut attributes)| {
            attributes.retain(|it| it.id.is(COMMON_NAME));
            attributes
        });
        match &levels.find(|common| !common.is_empty())?[..] {
            [only] => only.text().map(Into::into),
            _ => None,
        }
    }

    /// Its emailAddress attributes. One that is not text is empty.
    pub(crate) fn emails(&self) -> impl Iterator<Item = String> {
        let attributes = self.levels().flat_map(|level| level.0);
        let emails = attributes.filter(|it| it.id.is(EMAIL_ADDRESS));
        emails.map(|it| it.text().unwrap_or_default().into())
    }

    fn levels(&self) -> std::vec::IntoIter<Level<'_>> {
        // `new` has read them.
        each(&self.contents).unwrap_or_default().into_iter()
    }
}

impl Attribute<'_> {
    fn text(&self) -> Option<Cow<'_, str>> {
        let value = self.value;
        match (self.encoded[0], value.as_chunks(), value.as_chunks()) {
            // UTF8String, NumericString, PrintableString, IA5String and VisibleString.
            (0x0c | 0x12 | 0x13 | 0x16 | 0x1a, ..) => str::from_utf8(value).ok().map(Into::into),
            // What uses a TeletexString means Latin-1 by it.
            (0x14, ..) => Some(value.iter().copied().map(char::from).collect()),
            // UniversalString.
            (0x1c, (units, []), _) => {
                let character = |unit: &[u8; 4]| char::from_u32(u32::from_be_bytes(*unit));
                units.iter().map(character).collect()
            }
            // BMPString.
            (0x1e, _, (units, [])) => {
                let units = units.iter().copied().map(u16::from_be_bytes);
                char::decode_utf16(units).map(Result::ok).collect()
            }
            _ => None,
        }
    }

    /// What it appends is the beginning of no other attribute's: UTF-8 has no byte 0xff.
    fn fold_into(&self, folded: &mut Vec<u8>) {
        let (id, text) = (self.id.as_bytes(), self.text());
        folded.extend((id.len() as u32).to_be_bytes());
        folded.extend_from_slice(id);
        folded.push(text.is_some().into());
        match text {
            Some(text) => fold_text_into(&text, folded),
            None => folded.extend_from_slice(self.encoded),
        }
        folded.push(0xff);
    }
}

/// Bytes that are equal for texts that match.
pub(crate) fn fold_text(text: &str) -> Vec<u8> {
    let mut folded = Vec::new();
    fold_text_into(text, &mut folded);
    folded
}

/// RFC 4518's preparation for caseIgnoreMatch. The characters that it prohibits match themselves.
fn fold_text_into(text: &str, folded: &mut Vec<u8>) {
    let prepared = match text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        true => Cow::Borrowed(text),
        false => (text.chars().filter(|&c| !x520_mapped_to_nothing(c)))
            .map(|c| if x520_mapped_to_space(c) { ' ' } else { c })
            .flat_map(case_fold_for_nfkc)
            .nfkc()
            .collect(),
    };
    for word in prepared.split_ascii_whitespace() {
        folded.extend(word.bytes().map(|byte| byte.to_ascii_lowercase()));
        folded.push(b' ');
    }
}

impl<'a> DecodeValue<'a> for DistinguishedName {
    type Error = der::Error;

    fn decode_value<R: Reader<'a>>(reader: &mut R, header: Header) -> der::Result<Self> {
        Self::new(reader.read_vec(header.length())?)
    }
}

impl<'a> Decode<'a> for Level<'a> {
    type Error = der::Error;

    fn decode<R: Reader<'a>>(reader: &mut R) -> der::Result<Self> {
        match contents(reader, Tag::Set)? {
            [] => Err(Tag::Set.length_error().into()),
            attributes => each(attributes).map(Self),
        }
    }
}

impl<'a> Decode<'a> for Attribute<'a> {
    type Error = der::Error;

    fn decode<R: Reader<'a>>(reader: &mut R) -> der::Result<Self> {
        reader.sequence(|reader| {
            let id = reader.decode()?;
            let encoded = reader.read_slice(reader.remaining_len())?;
            let mut reader = SliceReader::new(encoded)?;
            let (_tag, len) = (reader.read_byte()?, reader.decode()?);
            let value = reader.read_slice(len)?;
            reader.finish().map(|()| Self { id, encoded, value })
        })
    }
}

impl FixedTag for DistinguishedName {
    const TAG: Tag = Tag::Sequence;
}

impl EncodeValue for DistinguishedName {
    fn value_len(&self) -> der::Result<Length> {
        self.contents.len().try_into()
    }

    fn encode_value(&self, writer: &mut impl Writer) -> der::Result<()> {
        writer.write(&self.contents)
    }
}

impl PartialEq for DistinguishedName {
    fn eq(&self, other: &Self) -> bool {
        self.folded == other.folded
    }
}

impl Eq for DistinguishedName {}

impl Hash for DistinguishedName {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.folded.hash(state);
    }
}

impl fmt::Display for DistinguishedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = |Level(all)| Vec::from_iter(all.iter().map(ToString::to_string)).join("+");
        f.write_str(&Vec::from_iter(self.levels().rev().map(level)).join(","))
    }
}

impl fmt::Display for Attribute<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // x509-cert shows no text that is in Latin-1, UCS-4 or UTF-16.
        let value = match (self.encoded[0], self.text()) {
            (0x14 | 0x1c | 0x1e, Some(text)) => Any::new(Tag::Utf8String, text.as_bytes()),
            _ => Any::from_der(self.encoded),
        };
        match self.id.small().zip(value.ok()) {
            Some((oid, value)) => AttributeTypeAndValue { oid, value }.fmt(f),
            None => write!(f, "{}=#{}", self.id, hex::encode(self.encoded)),
        }
    }
}
