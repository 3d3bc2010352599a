//! Serial numbers.

use std::fmt;
use std::str::FromStr;

use x509_cert::serial_number::SerialNumber;

use super::error::{Error, Fault, Usage};

/// A certificate's serial number. As text it is hexadecimal, as OpenSSL prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Serial(pub(super) SerialNumber);

impl Serial {
    /// 126 random bits, so that a CA needs no counter. The top two fix the sign and the length.
    pub(super) fn random() -> Result<Self, Fault> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)?;
        bytes[0] = 0x40 | (bytes[0] & 0x3f);
        Ok(Self(SerialNumber::new(&bytes)?))
    }
}

/// Takes colons between the bytes, and a leading `0x`.
impl FromStr for Serial {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let digits = text.strip_prefix("0x").unwrap_or(text).replace(':', "");
        let padding = "0".repeat(digits.len() % 2);
        let bytes = hex::decode(padding + &digits).ok();
        let number = bytes
            .filter(|bytes| !bytes.is_empty())
            .and_then(|bytes| SerialNumber::new(&bytes).ok());
        Ok(Self(number.ok_or(Usage::Serial)?))
    }
}

impl fmt::Display for Serial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_bytes() {
            [0, rest @ ..] if !rest.is_empty() => f.write_str(&hex::encode_upper(rest)),
            bytes => f.write_str(&hex::encode_upper(bytes)),
        }
    }
}
