//! Lists of TLS signature schemes, as `SignatureAlgorithms` takes them: SSL_CONF_cmd(3).

use kemlane_suite::Signature;

use crate::openssl::Version;

/// The second is for clients' certificates.
pub(crate) const COMMANDS: [&str; 2] = ["SignatureAlgorithms", "ClientSignatureAlgorithms"];

/// `list`, and then each post-quantum scheme that it lacks.
pub(crate) fn with_post_quantum(list: &str, version: Version) -> String {
    let listed: Vec<_> = rows(list).collect();
    // From 3.3, the mark lets the list outlive the module.
    let mark = if version >= Version(3, 3) { "?" } else { "" };
    let missing = (Signature::all().iter())
        .filter(|row| row.is_post_quantum() && !listed.contains(row))
        .filter_map(Signature::scheme);
    missing.fold(list.into(), |list, scheme| {
        format!("{list}:{mark}{}", scheme.name)
    })
}

pub(crate) fn has_post_quantum(list: &str) -> bool {
    rows(list).any(Signature::is_post_quantum)
}

fn rows(list: &str) -> impl Iterator<Item = &'static Signature> {
    let items = list.split(':');
    items.flat_map(|item| Signature::by_name(item.trim().trim_start_matches('?')))
}
