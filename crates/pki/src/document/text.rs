//! Finding the PEM blocks in a file (RFC 7468).
//!
//! The published PEM parsers want RFC 7468's strict form, or at least unindented UTF-8. Files that
//! have passed through Windows, YAML or a mail program are neither.

use base64ct::{Base64, Encoding};
use zeroize::Zeroizing;

use super::{ANYTHING, TRADITIONAL_KEY};
use crate::error::Problem;

pub(super) const BEGIN: &str = "-----BEGIN ";
const DASHES: &str = "-----";
/// RFC 7468's longest label has 21 characters. The bound keeps a file's text out of our messages.
const MAX_LABEL_LEN: usize = 40;
const LINE_LEN: usize = 64;

/// PEM is ASCII, so dropping all else reads UTF-8, UTF-16 and UTF-32, with or without a BOM.
/// A decoder would go by the first BOM, and lose the blocks that were appended in another encoding.
pub(super) fn ascii(file: &[u8]) -> Zeroizing<String> {
    let mut text = Zeroizing::new(String::with_capacity(file.len()));
    let kept = file.iter().filter(|byte| matches!(byte, 0x01..=0x7f));
    text.extend(kept.map(|&byte| char::from(byte)));
    text
}

/// The label and body of each block, wherever it starts and whatever surrounds it.
pub(super) fn blocks(mut text: &str) -> Result<Vec<(&str, &str)>, Problem> {
    let mut blocks = Vec::new();
    while let Some((before, rest)) = text.split_once(BEGIN) {
        check_outside(before)?;
        let (label, rest) = rest
            .split_once(DASHES)
            .filter(|(label, _)| !label.contains(['\r', '\n']))
            .ok_or(Problem::CutBegin)?;
        if label.len() > MAX_LABEL_LEN || label.contains(char::is_control) {
            return Err(Problem::UnknownFormat);
        }
        let (body, rest) = rest
            .split_once(&format!("-----END {label}-----"))
            .filter(|(body, _)| !body.contains(BEGIN))
            .ok_or_else(|| Problem::Unterminated(label.into()))?;
        // OpenSSL's older encryption keeps the label and adds a header.
        let encrypted = body.contains("4,ENCRYPTED");
        blocks.push((if encrypted { TRADITIONAL_KEY } else { label }, body));
        text = rest;
    }
    check_outside(text)?;
    Ok(blocks)
}

/// What is left of a block must not pass for a comment: without its leaf, a chain would stand for
/// its intermediate, and without a CRL, a bundle would revoke less.
fn check_outside(text: &str) -> Result<(), Problem> {
    let lines = || text.split(['\r', '\n']).map(str::trim_ascii);
    if text.contains("-----END ") || lines().any(|line| is_boundary(line, "END ")) {
        return Err(Problem::Unopened);
    }
    // A whole line of dashes is a rule, as `openssl s_client` prints them.
    let unfinished = text.rsplit(['\r', '\n']).next().unwrap_or_default();
    let unfinished = unfinished.trim_ascii_start();
    if !unfinished.is_empty() && DASHES.starts_with(unfinished) || lines().any(is_cut_begin) {
        return Err(Problem::CutBegin);
    }
    match lines().any(|line| is_bare_base64(line) || is_end_of_boundary(line)) {
        true => Err(Problem::Unopened),
        false => Ok(()),
    }
}

/// A word processor may have replaced every dash.
fn is_boundary(line: &str, word: &str) -> bool {
    let label = line.trim_matches(['-', ' ', '\t']).strip_prefix(word);
    label.is_some_and(|label| ANYTHING.accepts(label).is_some())
}

fn is_cut_begin(line: &str) -> bool {
    is_boundary(line, "BEGIN ")
        || (DASHES.len() + 1..BEGIN.len()).any(|len| line.ends_with(&BEGIN[..len]))
}

fn is_end_of_boundary(line: &str) -> bool {
    let label = line.strip_suffix(DASHES).filter(|label| !label.is_empty());
    let ends = |label, known| format!("-END {known}").ends_with(label);
    label.is_some_and(|label| ANYTHING.labels.iter().any(|known| ends(label, known)))
}

/// A SEQUENCE of 128 bytes or more starts so.
fn is_bare_base64(line: &str) -> bool {
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    line.starts_with("MI") && line.len() >= LINE_LEN && line.bytes().all(is_digit)
}

pub(super) fn decode(body: &str) -> Option<Zeroizing<Vec<u8>>> {
    let mut der = Zeroizing::new(Vec::with_capacity(body.len()));
    der.extend(body.bytes().filter(|byte| !byte.is_ascii_whitespace()));
    let len = Base64::decode_in_place(&mut der).ok()?.len();
    der.truncate(len);
    Some(der)
}
