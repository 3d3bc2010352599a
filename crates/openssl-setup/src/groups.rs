//! Lists of TLS groups, as `Groups` takes them: SSL_CTX_set1_groups_list(3).

use std::str::FromStr;

use kemlane_suite::Group;

use crate::error::{Error, Result};
use crate::openssl::Version;

pub(crate) const HYBRID: &str = "X25519MLKEM768";

/// What OpenSSL offers before 3.5, in its order.
pub(crate) const OLD_DEFAULT: &str = "X25519:secp256r1:X448:secp521r1:secp384r1:\
                                      ffdhe2048:ffdhe3072:ffdhe4096:ffdhe6144:ffdhe8192";
/// The nearest to an empty list that every version takes: TLS 1.3 forbids this curve (RFC 8446,
/// B.3.1.4), and few offer it in TLS 1.2. 4.0 rejects the curves that RFC 8422 withdrew.
pub(crate) const NO_GROUP: &str = "brainpoolP512r1";
/// What `DEFAULT` stands for in 3.5.
const NEW_DEFAULT: &str =
    "X25519MLKEM768:X25519:secp256r1:X448:secp384r1:secp521r1:ffdhe2048:ffdhe3072";
const ALIASES: [(&str, &str); 4] = [
    ("P-256", "secp256r1"),
    ("prime256v1", "secp256r1"),
    ("P-384", "secp384r1"),
    ("P-521", "secp521r1"),
];

/// A group of Kemlane's or OpenSSL's, spelled as every version takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupName(pub(crate) &'static str);

impl FromStr for GroupName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        known(name.trim()).map(Self).ok_or_else(|| {
            let ours = Group::all().iter().filter(|group| group.is_post_quantum());
            let names: Vec<_> = ours
                .map(Group::name)
                .chain(OLD_DEFAULT.split(':'))
                .collect();
            let cure = format!("choose from {}", names.join(", "));
            Error::new(format!("unknown group {name:?}"), cure)
        })
    }
}

pub(crate) fn known(name: &str) -> Option<&'static str> {
    let aliases = ALIASES.into_iter();
    let mut classical = aliases.chain(OLD_DEFAULT.split(':').map(|name| (name, name)));
    match classical.find(|(spelling, _)| spelling.eq_ignore_ascii_case(name)) {
        Some((_, name)) => Some(name),
        None => Group::by_name(name).ok().map(Group::name),
    }
}

pub(crate) fn is_post_quantum(name: &str) -> bool {
    Group::by_name(name).is_ok_and(Group::is_post_quantum)
}

/// Whether `version` knows the syntax of `list`. If not, it ignores the list without a word.
pub(crate) fn understands(version: Version, list: &str) -> bool {
    let from_3_5 = |item: &str| {
        let name = item.trim().trim_start_matches('?');
        name.contains(['*', '/']) || name.starts_with('-') || name == "DEFAULT"
    };
    // Before 3.3, the provider answers to `?NAME` for its own groups.
    let from_3_3 = |item: &str| {
        let name = item.trim().strip_prefix('?');
        name.is_some_and(|name| !is_post_quantum(name))
    };
    let is_too_new = |item| from_3_5(item) || (version < Version(3, 3) && from_3_3(item));
    version.has_mlkem() || !list.split(':').any(is_too_new)
}

/// Whether OpenSSL lacks the group without the module, even from 3.5.
pub(crate) fn is_ours_alone(name: &str) -> bool {
    Group::by_name(name).is_ok_and(|group| group.is_post_quantum() && !group.is_in_stock_openssl())
}

/// Marks the groups that `may_be_missing`. From 3.4, an unknown one with no mark stops all TLS.
pub(crate) fn with_optional(list: &str, may_be_missing: fn(&str) -> bool) -> String {
    let mark = |item: &str| {
        let (gap, marked) = item.split_at(item.len() - item.trim_start().len());
        let name = marked.trim_start_matches(['*', '-']);
        match may_be_missing(name.trim_end_matches([':', '/']).trim_end()) {
            true => format!("{gap}?{marked}"),
            false => item.into(),
        }
    };
    list.split_inclusive([':', '/']).map(mark).collect()
}

/// The groups of a list in any syntax, once each. Optional ones that may not exist are left out.
pub(crate) fn plain_names(list: &str) -> Vec<&str> {
    let items = list.split([':', '/']).map(str::trim);
    let items =
        items.flat_map(|item| if item == "DEFAULT" { NEW_DEFAULT } else { item }.split(':'));
    let mut names = Vec::new();
    for item in items {
        let bare = item.trim_start_matches(['?', '*', '-']);
        let marks = &item[..item.len() - bare.len()];
        let name = match known(bare) {
            Some(name) => name,
            None if bare.is_empty() || marks.contains('?') => continue,
            None => bare,
        };
        if marks.contains('-') {
            names.retain(|earlier| *earlier != name);
        } else if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
