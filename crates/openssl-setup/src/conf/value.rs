//! Quotes, escapes, comments and variables.

use std::env;

use super::{Conf, DEFAULT_SECTION};
use crate::error::{Error, Result};

/// OpenSSL's own limit.
const MAX_VALUE: usize = 64 << 10;
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Spells `value` so that OpenSSL reads it back unchanged.
pub(crate) fn quote(value: &str) -> Result<String> {
    if value.contains(['\n', '\r', '\0']) {
        return Err(Error::new(
            format!("{value:?} has a line break, which a configuration cannot hold"),
            "choose a name without one",
        ));
    }
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-+./:,=?".contains(c);
    Ok(match value.chars().all(plain) {
        true => value.into(),
        false => format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"")),
    })
}

pub(super) fn without_comment(line: &str) -> &str {
    let (mut chars, mut quote) = (line.char_indices(), None);
    while let Some((index, c)) = chars.next() {
        match (c, quote) {
            ('\\', _) => drop(chars.next()),
            ('#', None) => return &line[..index],
            (_, None) if QUOTES.contains(&c) => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
    }
    line
}

/// The value that `text` spells in `section`, or what is wrong with it.
pub(super) fn expand(
    text: &str,
    conf: &Conf,
    section: &str,
    dollar_in_names: bool,
) -> std::result::Result<String, String> {
    let (mut value, mut chars, mut quote) = (String::new(), text.chars(), None);
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('\\', Some(_)) => value.extend(chars.next()),
            ('\\', None) => value.extend(chars.next().map(unescape)),
            ('$', None) if !dollar_in_names || chars.as_str().starts_with(['{', '(']) => {
                let (variable, rest) =
                    split_variable(chars.as_str(), dollar_in_names).ok_or("no closing brace")?;
                let (section, name) = variable.split_once("::").unwrap_or((section, variable));
                value += &look_up(conf, section, name)
                    .ok_or_else(|| format!("the variable ${variable} has no value"))?;
                chars = rest.chars();
            }
            (_, None) if QUOTES.contains(&c) => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => value.push(c),
        }
        if value.len() > MAX_VALUE {
            return Err(format!("the value exceeds {} KiB", MAX_VALUE >> 10));
        }
    }
    Ok(value)
}

fn unescape(c: char) -> char {
    match c {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'b' => '\x08',
        _ => c,
    }
}

/// Splits what follows a `$` into `NAME` or `SECTION::NAME`, and the rest.
fn split_variable(text: &str, dollar_in_names: bool) -> Option<(&str, &str)> {
    match text.chars().next() {
        Some('{') => text[1..].split_once('}'),
        Some('(') => text[1..].split_once(')'),
        _ => {
            let in_name =
                |c: char| c.is_ascii_alphanumeric() || c == '_' || (c == '$' && dollar_in_names);
            let rest = text.trim_start_matches(in_name);
            let qualified = rest.strip_prefix("::");
            let rest = qualified.map_or(rest, |name| name.trim_start_matches(in_name));
            Some(text.split_at(text.len() - rest.len()))
        }
    }
}

fn look_up(conf: &Conf, section: &str, name: &str) -> Option<String> {
    let set = |section| Some(conf.get(section, name)?.value.clone());
    set(section)
        .or_else(|| env::var(name).ok().filter(|_| section == "ENV"))
        .or_else(|| set(DEFAULT_SECTION))
}
