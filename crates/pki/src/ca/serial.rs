//! Serial numbers.

use std::fmt;
use std::str::FromStr;

use x509_cert::serial_number::SerialNumber;

use super::error::{Error, Fault, Usage};

/// The bytes of those that we make.
const LEN: usize = 16;

/// A certificate's serial number. As text it is hexadecimal, as OpenSSL prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Serial(pub(super) SerialNumber);

impl Serial {
    /// 126 random bits, so that a CA needs no counter. The top two fix the sign and the length.
    pub(super) fn random() -> Result<Self, Fault> {
        let mut bytes = [0; LEN];
        getrandom::fill(&mut bytes)?;
        bytes[0] = 0x40 | (bytes[0] & 0x3f);
        Ok(Self(SerialNumber::new(&bytes)?))
    }
}

/// Takes colons between the bytes, and a leading `0x`. Refuses what may be a decimal number.
impl FromStr for Serial {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        if may_be_decimal(text) {
            let other = from_decimal(text).map(|serial| format!(", or 0x{serial} if decimal"));
            return Err(Usage::SerialBase(text.into(), other.unwrap_or_default()).into());
        }
        let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"));
        let digits = digits.unwrap_or(text);
        // Dropping the colons from 1:2:3 would give another number.
        if digits.split(':').skip(1).any(|byte| byte.len() != 2) {
            return Err(Usage::Serial.into());
        }
        let digits = digits.replace(':', "");
        let padding = "0".repeat(digits.len() % 2);
        let bytes = hex::decode(padding + &digits).ok();
        let number = bytes
            .filter(|bytes| !bytes.is_empty())
            .and_then(|bytes| SerialNumber::new(&bytes).ok());
        Ok(Self(number.ok_or(Usage::Serial)?))
    }
}

/// One digit is the same in both bases, no tool pads a decimal number with zeros, and what `issue`
/// prints must be taken back even if it has no letter.
fn may_be_decimal(text: &str) -> bool {
    let may_be_ours = text.len() == 2 * LEN && text.starts_with(['4', '5', '6', '7']);
    text.bytes().all(|byte| byte.is_ascii_digit())
        && text.len() > 1
        && !text.starts_with('0')
        && !may_be_ours
}

fn from_decimal(digits: &str) -> Option<Serial> {
    let mut bytes = [0; 20];
    for digit in digits.bytes() {
        let mut carry = digit - b'0';
        for byte in bytes.iter_mut().rev() {
            [carry, *byte] = (10 * u16::from(*byte) + u16::from(carry)).to_be_bytes();
        }
        (carry == 0).then_some(())?;
    }
    SerialNumber::new(&bytes).ok().map(Serial)
}

impl fmt::Display for Serial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_bytes() {
            [0, rest @ ..] if !rest.is_empty() => f.write_str(&hex::encode_upper(rest)),
            bytes => f.write_str(&hex::encode_upper(bytes)),
        }
    }
}
