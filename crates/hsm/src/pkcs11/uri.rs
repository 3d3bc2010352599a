//! PKCS#11 URIs (RFC 7512), as far as they can name a private key.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use cryptoki::object::Attribute;
use cryptoki::slot::{Slot, TokenInfo};
use percent_encoding::percent_decode_str;

use super::{Fault, TokenError};

const SCHEME: &str = "pkcs11:";
const IN_PATH: [&str; 8] = [
    "token",
    "manufacturer",
    "model",
    "serial",
    "slot-id",
    "object",
    "id",
    "type",
];
const IN_QUERY: [&str; 1] = ["module-path"];

/// A key in a token, as in `pkcs11:token=web;object=kemtls?module-path=/usr/lib/token.so`.
#[derive(Clone, PartialEq, Eq)]
pub struct TokenUri {
    text: String,
    attributes: Vec<(&'static str, Vec<u8>)>,
    pub(super) module: PathBuf,
}

impl TokenUri {
    /// `None` if `key_file` is meant as a file's name. An error never repeats a PIN that it holds.
    #[doc(hidden)]
    pub fn in_place_of(key_file: &Path) -> Option<Result<Self, TokenError>> {
        let text = key_file.to_str()?;
        Self::is_meant(text).then(|| text.parse())
    }

    fn is_meant(text: &str) -> bool {
        (text.get(..SCHEME.len())).is_some_and(|scheme| scheme.eq_ignore_ascii_case(SCHEME))
    }

    pub(super) fn names(&self, slot: Slot, token: &TokenInfo) -> bool {
        let facts = [
            ("token", token.label()),
            ("manufacturer", token.manufacturer_id()),
            ("model", token.model()),
            ("serial", token.serial_number()),
            ("slot-id", &slot.id().to_string()),
        ];
        facts
            .iter()
            .all(|(name, fact)| self.get(name).is_none_or(|it| it == fact.as_bytes()))
    }

    /// The key's label and id, as far as they are given.
    pub(super) fn key_names(&self) -> Vec<Attribute> {
        let label = self.get("object").map(|it| Attribute::Label(it.into()));
        label
            .into_iter()
            .chain(self.get("id").map(|it| Attribute::Id(it.into())))
            .collect()
    }

    fn get(&self, name: &str) -> Option<&[u8]> {
        let found = self.attributes.iter().find(|(known, _)| *known == name);
        found.map(|(_, value)| &value[..])
    }

    /// An attribute that is ignored could select another key, so an unknown one is an error.
    fn add(&mut self, pair: &str, known: &[&'static str]) -> Result<(), String> {
        let (name, value) = pair.split_once('=').ok_or("has a part without `=`")?;
        let name = match known.iter().find(|known| **known == name) {
            _ if self.get(name).is_some() => Err(format!("has {name} twice"))?,
            None => Err(format!(
                "has {name:?} where only these can stand: {}",
                known.join(", ")
            ))?,
            Some(name) => name,
        };
        let is_escape = |rest: &str| {
            rest.get(..2)
                .is_some_and(|it| it.bytes().all(|c| c.is_ascii_hexdigit()))
        };
        if !value.split('%').skip(1).all(is_escape) {
            return Err(format!(
                "has a `%` in {name} without two hexadecimal digits"
            ));
        }
        self.attributes
            .push((name, percent_decode_str(value).collect()));
        Ok(())
    }

    fn parse(text: &str) -> Result<Self, String> {
        let rest = Self::is_meant(text).then(|| &text[SCHEME.len()..]);
        let rest = rest.ok_or("must start with pkcs11:")?;
        // After the wrong separator it would pass for part of a value, which messages repeat.
        let mut parts = rest.split([';', '?', '&']);
        if parts.any(|part| part.starts_with("pin-")) {
            return Err("must not give the PIN; pass that separately".into());
        }
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut uri = Self {
            text: text.into(),
            attributes: Vec::new(),
            module: PathBuf::new(),
        };
        for (part, separator, known) in [(path, ';', &IN_PATH[..]), (query, '&', &IN_QUERY)] {
            let mut pairs = part.split(separator).filter(|pair| !pair.is_empty());
            pairs.try_for_each(|pair| uri.add(pair, known))?;
        }
        if uri.get("type").is_some_and(|kind| kind != b"private") {
            return Err("must name a private key (type=private)".into());
        }
        let module = uri
            .get("module-path")
            .and_then(|it| str::from_utf8(it).ok());
        let module = module.filter(|it| !it.is_empty());
        uri.module = module
            .ok_or("must end in ?module-path=FILE, the token's library")?
            .into();
        Ok(uri)
    }
}

impl FromStr for TokenUri {
    type Err = TokenError;

    fn from_str(text: &str) -> Result<Self, TokenError> {
        Ok(Self::parse(text).map_err(Fault::Uri)?)
    }
}

impl fmt::Display for TokenUri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for TokenUri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_percent_decoded() {
        let text =
            "PKCS11:token=My%20Token;id=%00%fF;object=a%3Bb;type=private?module-path=/a%26b.so";
        let uri: TokenUri = text.parse().unwrap();
        assert_eq!(
            (uri.get("token"), uri.module.to_str()),
            (Some(&b"My Token"[..]), Some("/a&b.so"))
        );
        assert_eq!(
            uri.key_names(),
            [Attribute::Label(b"a;b".into()), Attribute::Id(vec![0, 255])]
        );
    }

    #[test]
    fn each_fault_is_named_and_a_pin_is_never_repeated() {
        for (text, words) in [
            ("key.pem", "must start with"),
            ("pkcs11:object=a", "module-path=FILE"),
            ("pkcs11:?module-path=", "module-path=FILE"),
            ("pkcs11:object?module-path=m", "without `=`"),
            ("pkcs11:id=1;id=2?module-path=m", "id twice"),
            ("pkcs11:label=a?module-path=m", "\"label\""),
            ("pkcs11:id=%4?module-path=m", "hexadecimal"),
            ("pkcs11:type=cert?module-path=m", "private key"),
            ("pkcs11:?module-path=m&pin-value=31337", "not give the PIN"),
            ("pkcs11:?module-path=m;pin-value=31337", "not give the PIN"),
            ("pkcs11:?module-path=m?pin-value=31337", "not give the PIN"),
            (
                "pkcs11:id=a&pin-value=31337?module-path=m",
                "not give the PIN",
            ),
        ] {
            let error = text.parse::<TokenUri>().unwrap_err().to_string();
            assert!(error.contains(words) && !error.contains("31337"), "{error}");
        }
    }
}
