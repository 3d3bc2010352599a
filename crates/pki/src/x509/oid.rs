//! Object identifiers of any size.

use std::fmt;

use der::asn1::ObjectIdentifier;
use der::{Decode, Reader, Tag};

/// The contents of an OBJECT IDENTIFIER, in their one valid encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Oid<B = Box<[u8]>>(B);

impl<'a, B: From<&'a [u8]> + 'a> Decode<'a> for Oid<B> {
    type Error = der::Error;

    fn decode<R: Reader<'a>>(reader: &mut R) -> der::Result<Self> {
        let bytes = super::contents(reader, Tag::ObjectIdentifier)?;
        match bytes.last().is_some_and(is_last_digit) && arcs(bytes).all(|arc| arc[0] != 0x80) {
            true => Ok(Self(bytes.into())),
            false => Err(Tag::ObjectIdentifier.value_error().into()),
        }
    }
}

impl<B: AsRef<[u8]>> Oid<B> {
    pub(crate) fn as_bytes(&self) -> &[u8] {
        self.0.as_ref()
    }

    pub(crate) fn is(&self, known: ObjectIdentifier) -> bool {
        self.as_bytes() == known.as_bytes()
    }

    /// `None` if it is too large for `der`, and so is none that `der` or the suite knows.
    pub(crate) fn small(&self) -> Option<ObjectIdentifier> {
        ObjectIdentifier::from_bytes(self.as_bytes()).ok()
    }
}

/// Dotted. An arc beyond a UUID's 128 bits is shown as `?`.
impl<B: AsRef<[u8]>> fmt::Display for Oid<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let push = |sum: u128, digit: &u8| Some(sum.checked_mul(128)? + u128::from(digit & 0x7f));
        for (index, arc) in arcs(self.as_bytes()).enumerate() {
            match (index, arc.iter().try_fold(0, push)) {
                (0, Some(pair @ ..80)) => write!(f, "{}.{}", pair / 40, pair % 40)?,
                (0, Some(pair)) => write!(f, "2.{}", pair - 80)?,
                (0, None) => f.write_str("2.?")?,
                (_, Some(arc)) => write!(f, ".{arc}")?,
                (_, None) => f.write_str(".?")?,
            }
        }
        Ok(())
    }
}

/// Each is in base 128 (X.690, section 8.19).
fn arcs(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(is_last_digit)
}

fn is_last_digit(digit: &u8) -> bool {
    digit & 0x80 == 0
}
