//! Listing the paths from a leaf to a trusted certificate, by names alone.

use std::collections::VecDeque;

use super::chain::{Chain, Link};
use super::refusal::{Reason, Refusal};
use crate::Roots;

/// Certificates in a path, the leaf and the trusted one included. This is rustls-webpki's limit.
pub(crate) const MAX_PATH_LEN: usize = 8;
/// Each path costs signature checks.
pub(super) const MAX_PATHS: usize = 16;
/// CAs that share a name multiply the partial paths.
const MAX_PARTIAL_PATHS: usize = 256;

/// The paths, shortest first, and what to say if there is none.
pub(super) fn paths<'a>(chain: &'a Chain, roots: &'a Roots) -> (Vec<Vec<Link<'a>>>, Refusal) {
    let mut paths = Vec::new();
    let mut queue = VecDeque::from([vec![chain.leaf()]]);
    let mut budget = MAX_PARTIAL_PATHS;
    let mut farthest = chain.leaf();
    let mut limit = None;

    while let Some(partial) = queue.pop_front() {
        farthest = partial[partial.len() - 1];
        let child = farthest.certificate();
        let with = |next| [&partial[..], &[next]].concat();
        let trusted = roots.issuers_of(child).filter(|&root| root != child);
        let room = MAX_PATHS - paths.len();
        paths.extend(trusted.take(room).map(Link::trusted).map(with));

        let is_new = |next: &Link| {
            let mut earlier = partial.iter();
            !earlier.any(|link| link.certificate().is_same_holder(next.certificate()))
        };
        let issuers = chain
            .links()
            .filter(|next| next.certificate().names_issuer_of(child));
        for next in issuers.filter(is_new) {
            if partial.len() + 2 > MAX_PATH_LEN {
                limit = Some(Reason::TooDeep);
            } else if budget == 0 {
                limit = Some(Reason::TooManyPaths);
            } else {
                budget -= 1;
                queue.push_back(with(next));
            }
        }
    }

    let dead_end = match (limit, chain.first_malformed()) {
        (Some(limit), _) => chain.leaf().refuse(limit),
        (None, Some(position)) => Refusal::malformed(position),
        (None, None) => farthest.refuse(Reason::no_issuer(farthest.certificate())),
    };
    (paths, dead_end)
}
