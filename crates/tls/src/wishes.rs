//! Which of several certificates a peer gets: on either side, and on rustls too.

use core::time::Duration;

use kemlane_crypto::{Identity, Scheme};

/// What a peer has said of the certificate that it wants, beyond the kind of its key.
#[derive(Clone, Copy, Debug)]
pub struct Wishes<'a> {
    /// The name that a client asked for.
    pub name: Option<&'a str>,
    /// Its `signature_algorithms`.
    pub schemes: &'a [u16],
    /// Its `signature_algorithms_cert`, which takes their place for a chain unless it is empty.
    pub certificate_schemes: &'a [u16],
    /// In TLS 1.2, its groups, which bind an ECDSA key's curve too (RFC 8422, section 5.3).
    pub curves: Option<&'a [u16]>,
    /// The time since the Unix epoch.
    pub now: Duration,
}

/// How a certificate falls short, the gravest way first. The least is the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Faults {
    pub(crate) has_other_name: bool,
    pub(crate) is_out_of_date: bool,
    /// The peer may take it all the same (RFC 8446, section 4.4.2.2).
    has_unlisted_algorithm: bool,
    is_wildcard: bool,
}

impl Wishes<'_> {
    /// The place of the best of `identities`, and its scheme. `scheme_of` gives none for a key that
    /// the peer cannot use. Among equals, the first wins.
    pub fn choose<K>(
        &self,
        identities: &[Identity<K>],
        scheme_of: impl Fn(&Identity<K>) -> Option<Scheme>,
    ) -> Option<(usize, Scheme)> {
        let all = identities.iter().enumerate();
        let mut usable = all.filter_map(|(index, it)| Some((index, scheme_of(it)?)));
        match identities {
            [_] => usable.next(),
            _ => usable.min_by_key(|&(index, _)| self.faults(&identities[index])),
        }
    }

    pub(crate) fn faults<K>(&self, identity: &Identity<K>) -> Faults {
        let listed = match self.certificate_schemes {
            [] => self.schemes,
            listed => listed,
        };
        let is_listed = |schemes: &[Scheme]| {
            listed.is_empty() || schemes.iter().any(|it| listed.contains(&it.0))
        };
        let merits = identity.merits();
        let curves = self.curves.zip(merits.and_then(|it| it.curve));
        let is_exact = |name: &str| {
            let mut names = merits.iter().flat_map(|it| &it.exact_names);
            names.any(|own| own.eq_ignore_ascii_case(name))
        };
        let has_name = self.name.map(|name| identity.is_for(name));
        Faults {
            has_other_name: has_name == Some(false),
            is_out_of_date: merits.is_some_and(|it| !it.validity.contains(&self.now)),
            has_unlisted_algorithm: curves.is_some_and(|(listed, own)| !listed.contains(&own))
                || merits.is_some_and(|it| !it.signatures.iter().all(|it| is_listed(it))),
            is_wildcard: has_name == Some(true) && !self.name.is_some_and(is_exact),
        }
    }
}
