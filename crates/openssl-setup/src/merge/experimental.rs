//! The lines for Falcon, XMSS, and SLH-DSA in TLS.

use super::Merge;
use crate::conf::Entry;
use crate::{PROVIDER, schemes};

/// A prefix lets a section repeat a command, so the base's lists stay for when ours are rejected.
const OUR_LISTS: [&str; 2] = [
    "kemlane.SignatureAlgorithms",
    "kemlane.ClientSignatureAlgorithms",
];

impl<'a> Merge<'a> {
    /// `section` is the provider's.
    pub(super) fn switch_experimental(&mut self, section: &'a str) {
        let ours = self.settings.provider(PROVIDER);
        let present = ours.and_then(|ours| ours.experimental);
        let wanted = if self.goal.experimental { "1" } else { "0" };
        if present.map_or("0", |entry| &entry.value) == wanted {
            return;
        }
        self.set(section, "experimental", wanted);
        if !self.goal.experimental {
            self.warnings.push(
                "the base's experimental signatures are now off; --experimental keeps them".into(),
            );
        }
    }

    /// With no list, libssl takes every scheme that a provider declares. A list must name them.
    pub(super) fn signature_lists(&mut self) {
        let (settings, goal) = (self.settings, self.goal);
        for (command, our_name) in schemes::COMMANDS.into_iter().zip(OUR_LISTS) {
            let lists = settings.signature_lists.iter().copied();
            let is_it = |entry: &&Entry| entry.command().eq_ignore_ascii_case(command);
            let lists: Vec<_> = lists.filter(is_it).collect();
            let Some(in_force) = lists.last() else {
                continue;
            };
            let theirs = lists.iter().rfind(|entry| entry.name != our_name);
            let theirs = &theirs.unwrap_or(in_force).value;
            let wanted = match goal.experimental && goal.version.takes_tls_signatures() {
                true => schemes::with_post_quantum(theirs, goal.version),
                false => theirs.clone(),
            };
            if !goal.experimental && in_force.name == our_name {
                self.warnings.push(format!(
                    "{our_name} is left from --experimental, and overrides {command}; delete it"
                ));
            }
            if goal.version.takes_tls_signatures() && !schemes::has_post_quantum(&wanted) {
                self.warnings.push(format!(
                    "{command} has no post-quantum scheme; for ML-DSA, add mldsa44:mldsa65:mldsa87"
                ));
            }
            let section = self.tls_section();
            // Ours stay behind any new list of groups, since some versions read no further than
            // a line that they reject.
            let is_overtaken = in_force.name == our_name && self.has_lines_in(section);
            if in_force.value != wanted || is_overtaken {
                self.set(section, our_name, &wanted);
            }
        }
    }

    fn has_lines_in(&self, section: &str) -> bool {
        self.sections.iter().any(|(known, _)| *known == section)
    }
}
