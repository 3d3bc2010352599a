//! Certificate policies (RFC 5280, section 6.1, as RFC 9618 updates it).
//!
//! Any policy will do for the user, so all that matters of RFC 9618's graph is whether it is empty.
//! That depends only on what its deepest nodes expect, which is one set of policies. The set grows
//! by no more than each certificate lists.

use std::collections::HashSet;

use der::oid::db::rfc5280::ANY_POLICY;

use super::chain::Link;
use super::refusal::{Reason, Refusal};

/// The trusted certificate plays no part (section 6.1.1 d).
pub(super) fn check(path: &[Link<'_>]) -> Result<(), Refusal> {
    let issued = &path[..path.len() - 1];
    let is_silent = |link: &Link<'_>| {
        let stated = link.certificate().extensions();
        stated.require_explicit_policy.is_none() && stated.mappings.is_empty()
    };
    if issued.iter().all(is_silent) {
        return Ok(());
    }
    let any = ANY_POLICY;
    let any = any.as_bytes();
    let mut expected = HashSet::from([any]);
    // The certificates that may yet follow before each rule holds. No path is as long as this.
    let [
        mut explicit_policy,
        mut policy_mapping,
        mut inhibit_any_policy,
    ] = [u8::MAX; 3];
    let mut demanded_by = None;

    for (depth, link) in issued.iter().enumerate().rev() {
        let stated = link.certificate().extensions();
        let is_rollover = depth > 0 && link.certificate().is_self_issued();

        // Section 6.1.3 d and e.
        let own = stated.policies.iter().map(|it| it.as_bytes());
        let takes_all = own.clone().any(|it| it == any) && (inhibit_any_policy > 0 || is_rollover);
        let is_expected = |it: &&[u8]| expected.contains(it) || expected.contains(any);
        let mut valid: HashSet<_> = own.filter(|it| *it != any).filter(is_expected).collect();
        if takes_all {
            valid.extend(expected);
        }

        // Sections 6.1.3 f and 6.1.5. A constraint of 0 binds the leaf itself, and no other CA.
        if depth == 0 {
            explicit_policy = explicit_policy.saturating_sub(1);
            if stated.require_explicit_policy == Some(0) {
                (explicit_policy, demanded_by) = (0, Some(link));
            }
        }
        if let Some(ca) = demanded_by.filter(|_| explicit_policy == 0 && valid.is_empty()) {
            return Err(link.refuse(Reason::NoPolicy(ca.to_string())));
        }
        if depth == 0 {
            break;
        }

        // Section 6.1.4 a and b.
        let mappings = (stated.mappings.iter()).map(|[from, to]| (from.as_bytes(), to.as_bytes()));
        if mappings.clone().any(|(from, to)| from == any || to == any) {
            return Err(link.refuse(Reason::MapsAnyPolicy));
        }
        let is_mapped = |from| policy_mapping > 0 && (valid.contains(from) || valid.contains(any));
        let mapped = mappings.clone().filter(|(from, _)| is_mapped(*from));
        let mapped = Vec::from_iter(mapped.map(|(_, to)| to));
        for (from, _) in mappings {
            valid.remove(from);
        }
        valid.extend(mapped);
        expected = valid;

        // Section 6.1.4 h to j.
        let lower = |count: u8, limit: Option<u8>| {
            let count = count.saturating_sub((!is_rollover).into());
            limit.map_or(count, |limit| limit.min(count))
        };
        explicit_policy = lower(explicit_policy, stated.require_explicit_policy);
        policy_mapping = lower(policy_mapping, stated.inhibit_mapping);
        inhibit_any_policy = lower(inhibit_any_policy, stated.inhibit_any_policy);
        if stated.require_explicit_policy == Some(explicit_policy) {
            demanded_by = Some(link);
        }
    }
    Ok(())
}
