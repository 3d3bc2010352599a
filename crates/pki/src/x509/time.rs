//! Dates of any year.

use std::fmt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use der::asn1::{AnyRef, GeneralizedTime};
use der::{DateTime, Decode, Reader, Tag, Tagged};

/// `der` knows no year before 1970. The calendar repeats every 400 years, so an earlier date is
/// handled as the same day five such cycles on.
const SHIFT_YEARS: u16 = 2000;
const SHIFT_SECONDS: i64 = 5 * 146_097 * 86_400;

/// Seconds from 1970, shown as RFC 3339 text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Time(i64);

impl Time {
    /// Windows counts from 1601. What it cannot hold is long past either way.
    pub(crate) fn to_system_time(self) -> SystemTime {
        let distance = Duration::from_secs(self.0.unsigned_abs());
        match self.0 {
            0.. => UNIX_EPOCH + distance,
            _ => UNIX_EPOCH.checked_sub(distance).unwrap_or(UNIX_EPOCH),
        }
    }
}

/// RFC 5280, section 4.1.2.5.
impl<'a> Decode<'a> for Time {
    type Error = der::Error;

    fn decode<R: Reader<'a>>(reader: &mut R) -> der::Result<Self> {
        let field = AnyRef::decode(reader)?;
        let mut text = [0; b"YYYYMMDDHHMMSSZ".len()];
        match (field.tag(), field.value()) {
            (Tag::GeneralizedTime, whole) if whole.len() == text.len() => {
                text.copy_from_slice(whole)
            }
            (Tag::UtcTime, short) if 2 + short.len() == text.len() => {
                text[..2].copy_from_slice(if short[0] < b'5' { b"20" } else { b"19" });
                text[2..].copy_from_slice(short);
            }
            (tag, _) => return Err(tag.value_error().into()),
        }
        let is_early = (&b"0000"[..]..&b"1970"[..]).contains(&&text[..4]);
        if is_early {
            text[0] += (SHIFT_YEARS / 1000) as u8;
        }
        let time: GeneralizedTime = AnyRef::new(Tag::GeneralizedTime, &text)?.decode_as()?;
        let seconds = time.to_unix_duration().as_secs().cast_signed();
        Ok(Self(seconds - i64::from(is_early) * SHIFT_SECONDS))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seconds, years) = match self.0 {
            0.. => (self.0, 0),
            _ => (self.0 + SHIFT_SECONDS, SHIFT_YEARS),
        };
        let date = DateTime::from_unix_duration(Duration::from_secs(seconds.unsigned_abs()));
        let date = date.map_err(|_| fmt::Error)?;
        write!(f, "{:04}{}", date.year() - years, &date.to_string()[4..])
    }
}
