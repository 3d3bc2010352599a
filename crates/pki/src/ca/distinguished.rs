//! Distinguished names as people type them, and what one may say.

use der::asn1::{Any, Ia5StringRef, PrintableStringRef, Utf8StringRef};
use der::oid::db::rfc3280::EMAIL_ADDRESS;
use der::oid::db::rfc4519::{COMMON_NAME, COUNTRY_NAME};
use der::{Decode, Encode, Tag, Tagged};
use x509_cert::attr::AttributeTypeAndValue;
use x509_cert::name::{Name as DistinguishedName, RdnSequence, RelativeDistinguishedName};

use super::error::{Fault, Usage};
use super::subject::is_mailbox;
use crate::name::common_name;

/// `ub-common-name` (RFC 5280, appendix A).
pub(super) const MAX_COMMON_NAME_CHARS: usize = 64;
const MAX_LEN: usize = 1024;

const SYNTAX: &str =
    r#"write it as CN=NAME,O=ORGANIZATION, with \ before any of , + = ; " \ in a value"#;
const SLASH_SYNTAX: &str =
    r"write it as /O=ORGANIZATION/CN=NAME, with \ before any of / + = \ in a value, and no letter";

/// RFC 4514 text, OpenSSL's `/O=Example/CN=Root`, or a bare common name.
pub(super) fn parse(text: &str) -> Result<DistinguishedName, Fault> {
    if !text.contains('=') {
        return of_common_name(text);
    }
    let refuse = |why: String| Usage::Subject(text.into(), why);
    let slashed = text.strip_prefix('/').map(|rest| split(rest, '/'));
    let is_slashed = slashed.is_some();
    // Each is most specific first.
    let (levels, attribute, syntax): (_, Parser, _) = match slashed {
        Some(mut levels) => {
            levels.pop_if(|last| last.is_empty());
            levels.reverse();
            (levels, slashed_attribute, SLASH_SYNTAX)
        }
        None => (split(text, ','), attribute, SYNTAX),
    };
    let parsed: Option<Vec<_>> = (levels.iter().rev().map(|it| level(it, attribute))).collect();
    let parsed = parsed.ok_or_else(|| refuse(syntax.into()))?;
    if names_a_container(&levels) {
        let (place, turned) = match is_slashed {
            true => ("last", format!("/{}", levels.join("/"))),
            false => ("first", Vec::from_iter(levels.into_iter().rev()).join(",")),
        };
        let why = format!("the most specific part comes {place}, as in {turned}");
        return Err(refuse(why).into());
    }
    assemble(parsed)
}

pub(super) fn of_common_name(text: &str) -> Result<DistinguishedName, Fault> {
    let attribute = AttributeTypeAndValue {
        oid: COMMON_NAME,
        value: Any::new(Tag::Utf8String, text.as_bytes())?,
    };
    assemble(vec![vec![attribute].try_into()?])
}

fn assemble(levels: Vec<RelativeDistinguishedName>) -> Result<DistinguishedName, Fault> {
    let der = RdnSequence::from(levels).to_der()?;
    Ok(DistinguishedName::from_der(&der)?)
}

type Parser = fn(&str) -> Option<AttributeTypeAndValue>;

fn level(text: &str, attribute: Parser) -> Option<RelativeDistinguishedName> {
    let attributes: Option<Vec<_>> = split(text, '+').into_iter().map(attribute).collect();
    attributes?.try_into().ok()
}

/// OpenSSL would take `a,O=b` for a value, and `\xC3`, which it prints for a byte, for `xC3`.
fn slashed_attribute(text: &str) -> Option<AttributeTypeAndValue> {
    let [key, value] = split(text, '=')[..] else {
        return None;
    };
    let (mut bytes, mut escaped) = (value.bytes(), String::new());
    while let Some(byte) = bytes.next() {
        let byte = match byte {
            b'\\' => bytes.next().filter(|next| !next.is_ascii_alphanumeric())?,
            plain => plain,
        };
        escaped += &format!("\\{byte:02x}");
    }
    format!("{key}={escaped}").parse().ok()
}

/// x509-cert would take `a/O=b`, `a;O=b` or `"a"` for a value, and drop an unfinished escape.
fn attribute(text: &str) -> Option<AttributeTypeAndValue> {
    let [key, value] = split(text, '=')[..] else {
        return None;
    };
    let is_whole = |value: &str| {
        format!("{key}={value}!")
            .parse::<AttributeTypeAndValue>()
            .is_ok()
    };
    let is_plain = [';', '"'].iter().all(|&c| split(value, c).len() == 1);
    (is_plain && (value.starts_with('#') || is_whole(value))).then_some(())?;
    format!("{key}={value}").parse().ok()
}

/// Cuts at each `separator` that has no backslash before it. RFC 4514 has no spaces around one,
/// but people and OpenSSL write them.
fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut parts, mut start, mut end) = (Vec::new(), 0, 0);
    let mut is_escaped = false;
    for (at, c) in text.char_indices() {
        let next = at + c.len_utf8();
        if c == separator && !is_escaped {
            parts.push(text[start..end].trim_start());
            (start, end) = (next, next);
        } else if is_escaped || c != ' ' {
            end = next;
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    parts.push(text[start..end].trim_start());
    parts
}

/// OpenSSL prints a name in the order of its encoding, which is the reverse of RFC 4514's. Read as
/// RFC 4514, `DC=test,CN=Users,CN=Pat` would be Users, within Pat. With one common name, the holder
/// is the same in either order.
fn names_a_container(levels: &[&str]) -> bool {
    let key = |level: &&str| split(level, '=')[0].to_ascii_uppercase();
    let keys: Vec<_> = levels.iter().map(key).collect();
    match keys.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [.., "C" | "DC"] => false,
        ["C" | "DC" | "ST" | "L" | "O" | "OU", ref rest @ ..] => {
            rest.iter().filter(|&&key| key == "CN").count() > 1
        }
        _ => false,
    }
}

pub(super) fn check(name: &DistinguishedName) -> Result<(), Usage> {
    check_parts(name).map_err(|why| {
        let start = name
            .to_string()
            .chars()
            .take(MAX_COMMON_NAME_CHARS)
            .collect();
        Usage::Subject(start, why.into())
    })
}

fn check_parts(name: &DistinguishedName) -> Result<(), &'static str> {
    if !name.to_der().is_ok_and(|der| der.len() <= MAX_LEN) {
        return Err("it is longer than 1024 bytes");
    }
    name.iter().try_for_each(check_attribute)?;
    match common_name(name) {
        None if name.iter().any(|part| part.oid == COMMON_NAME) => {
            Err("its common name is not text, or is one of several at one level")
        }
        Some(text) if text.chars().count() > MAX_COMMON_NAME_CHARS => {
            Err("its common name is longer than 64 characters")
        }
        Some(text) if text.contains(char::is_control) => {
            Err("its common name has a control character")
        }
        Some(text) if text != text.trim() => Err("its common name starts or ends with a space"),
        _ => Ok(()),
    }
}

/// RFC 5280, appendix A.
fn check_attribute(
    AttributeTypeAndValue { oid, value }: &AttributeTypeAndValue,
) -> Result<(), &'static str> {
    let bytes = value.value();
    let fits_its_type = match value.tag() {
        Tag::PrintableString => PrintableStringRef::new(bytes).is_ok(),
        Tag::Ia5String => Ia5StringRef::new(bytes).is_ok(),
        Tag::Utf8String => Utf8StringRef::new(bytes).is_ok(),
        _ => true,
    };
    match *oid {
        _ if bytes.is_empty() => Err("a part of it is empty"),
        COUNTRY_NAME if !matches!(bytes, [b'A'..=b'Z', b'A'..=b'Z']) => {
            Err("a country is its two capital letters from ISO 3166, as in C=DE")
        }
        EMAIL_ADDRESS if !str::from_utf8(bytes).is_ok_and(is_mailbox) => {
            Err("an email address is like a@b.example")
        }
        _ if !fits_its_type => Err("a part of it has a character that its type does not allow"),
        _ => Ok(()),
    }
}
