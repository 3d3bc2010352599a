//! Listing the paths from a leaf to a trusted certificate, by names alone.

use std::collections::VecDeque;

use super::chain::{Chain, Link};
use super::refusal::{Reason, Refusal};
use crate::Roots;

/// Certificates in a path, the leaf and the trusted one included.
pub(crate) const MAX_PATH_LEN: usize = 8;
/// Each path costs signature checks.
pub(super) const MAX_PATHS: usize = 16;
/// CAs that share a name multiply the partial paths.
const MAX_PARTIAL_PATHS: usize = 256;

pub(super) struct Found<'a> {
    /// The shortest first, but last those whose key identifiers disagree.
    pub(super) paths: Vec<Vec<Link<'a>>>,
    /// The limit that left some out.
    limit: Option<Reason>,
    farthest: Link<'a>,
}

pub(super) fn paths<'a>(chain: &'a Chain, roots: &'a Roots) -> Found<'a> {
    // Of each pair, the second is for paths whose key identifiers disagree. Those are only hints.
    let mut paths = [Vec::new(), Vec::new()];
    let mut queues = [VecDeque::from([vec![chain.leaf()]]), VecDeque::new()];
    let (mut farthest, mut limit) = (chain.leaf(), None);

    for _ in 0..MAX_PARTIAL_PATHS {
        let next = (0..2).find_map(|rank| Some((rank, queues[rank].pop_front()?)));
        let Some((rank, partial)) = next else { break };
        farthest = partial[partial.len() - 1];
        let child = farthest.certificate();
        let with = |next| [&partial[..], &[next]].concat();
        let rank_of = |ca: Link<'_>| rank.max(child.names_other_key_than(ca.certificate()).into());

        let trusted = roots.issuers_of(child).filter(|&root| root != child);
        for root in trusted.take(MAX_PATHS + 1).map(Link::trusted) {
            paths[rank_of(root)].push(with(root));
        }
        if paths[..=rank].iter().map(Vec::len).sum::<usize>() > MAX_PATHS {
            break;
        }

        let is_new = |next: &Link| {
            let mut earlier = partial.iter();
            !earlier.any(|link| link.certificate().is_same_holder(next.certificate()))
        };
        let issuers = chain
            .links()
            .filter(|next| next.certificate().names_issuer_of(child));
        for next in issuers.filter(is_new) {
            match partial.len() + 2 > MAX_PATH_LEN {
                true => limit = Some(Reason::TooDeep),
                false => queues[rank_of(next)].push_back(with(next)),
            }
        }
    }

    let mut paths = Vec::from_iter(paths.into_iter().flatten());
    if paths.len() > MAX_PATHS || queues.iter().any(|queue| !queue.is_empty()) {
        limit = Some(Reason::TooManyPaths);
    }
    paths.truncate(MAX_PATHS);
    Found {
        paths,
        limit,
        farthest,
    }
}

impl Found<'_> {
    /// What to say if the signatures of no path hold. `forged` is about the first path.
    pub(super) fn dead_end(self, chain: &Chain, roots: &Roots, forged: Option<Refusal>) -> Refusal {
        match (self.limit, forged, chain.first_malformed()) {
            (Some(limit), ..) => chain.leaf().refuse(limit),
            (None, Some(forged), _) => forged,
            (None, None, Some(position)) => Refusal::malformed(position),
            (None, None, None) => {
                let top = self.farthest;
                top.refuse(Reason::no_issuer(top.certificate(), roots))
            }
        }
    }
}
