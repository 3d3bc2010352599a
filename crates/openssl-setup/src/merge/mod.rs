//! The lines that turn Kemlane on in an existing configuration.
//!
//! OpenSSL lets a section be opened again, and a later assignment replace an earlier one. So the
//! base is kept byte for byte, and only what it lacks is added at its end.

mod experimental;
#[cfg(test)]
mod tests;

use std::path::Path;

use crate::PROVIDER;
use crate::conf::{Conf, DEFAULT_SECTION, quote};
use crate::error::Result;
use crate::groups::{self, GroupName, HYBRID, NO_GROUP, OLD_DEFAULT};
use crate::openssl::Version;
use crate::properties;
use crate::settings::{NODE_ROOT, SHARED_ROOT, Settings};

const HEADING: &str = "# Added by `kemlane openssl config`. These lines override those above.";
#[rustfmt::skip]
const NEW_SECTIONS: [&str; 8] = [
    "init", "providers", "default_provider", "provider", "algorithms", "ssl", "tls", "no_extensions",
];

/// A prefix lets a section repeat a command.
const OUR_LIST: &str = "kemlane.Groups";

#[derive(Clone, Copy)]
pub(crate) struct Goal<'a> {
    pub(crate) version: Version,
    pub(crate) module: &'a str,
    pub(crate) groups: &'a [GroupName],
    pub(crate) experimental: bool,
    /// Whether other versions of OpenSSL may read the result too.
    pub(crate) portable: bool,
}

/// Returns the new text, and warnings about it.
pub(crate) fn merge(base: &[u8], conf: &Conf, goal: &Goal) -> Result<(Vec<u8>, Vec<String>)> {
    let (mut lines, mut warnings) = lines_under(SHARED_ROOT, conf, goal)?;
    // Node has an OpenSSL of its own, of any version. It gets sections of its own too, since the
    // shared ones may hold settings that it has never had.
    let node_goal = Goal {
        portable: true,
        ..*goal
    };
    let shared = read_back(&appended(base, &lines), goal)?;
    match lines_under(NODE_ROOT, &shared, &node_goal) {
        Ok((more, mut about_node)) => {
            lines += &more;
            about_node.retain(|warning| !warnings.contains(warning));
            warnings.extend(about_node.iter().map(|text| format!("for Node, {text}")));
        }
        Err(error) => warnings.push(format!("Node stays without Kemlane: {error}")),
    }
    let text = appended(base, &lines);
    read_back(&text, goal)?;
    Ok((text, warnings))
}

/// What the programs that start from `root` lack, and warnings about it.
fn lines_under(root: &str, conf: &Conf, goal: &Goal) -> Result<(String, Vec<String>)> {
    let stem = if root == NODE_ROOT {
        "kemlane_node"
    } else {
        "kemlane"
    };
    let mut merge = Merge {
        settings: &Settings::under(root, conf, goal.version)?,
        root,
        goal,
        new_names: &NEW_SECTIONS.map(|role| unused_name(conf, &format!("{stem}_{role}"))),
        sections: Vec::new(),
        warnings: Vec::new(),
    };
    merge.providers();
    merge.properties()?;
    merge.groups();
    merge.signature_lists();
    if root == SHARED_ROOT && conf.get(DEFAULT_SECTION, "extensions").is_none() {
        merge.no_extensions();
    }
    Ok((merge.lines()?, merge.warnings))
}

fn appended(base: &[u8], lines: &str) -> Vec<u8> {
    // The blank line also ends a continuation that the base left open.
    let gap = match base.last() {
        _ if lines.is_empty() => return base.into(),
        None => "",
        Some(b'\n') => "\n",
        Some(_) => "\n\n",
    };
    let crlf = base.windows(2).any(|pair| pair == b"\r\n");
    let added = format!("{gap}{HEADING}\n{lines}").replace('\n', if crlf { "\r\n" } else { "\n" });
    [base, added.as_bytes()].concat()
}

/// A section's name cannot be quoted, so an odd one may not read back.
fn read_back(text: &[u8], goal: &Goal) -> Result<Conf> {
    let conf = Conf::parse(text, Path::new("the merged configuration"))?;
    Settings::of(&conf, goal.version)?;
    Ok(conf)
}

/// Opening a section that an earlier merge left behind would bring its old lines back into force.
fn unused_name(conf: &Conf, stem: &str) -> String {
    let (mut name, mut number) = (stem.to_owned(), 1);
    while conf.section(&name).is_some() {
        number += 1;
        name = format!("{stem}_{number}");
    }
    name
}

struct Merge<'a> {
    settings: &'a Settings<'a>,
    root: &'a str,
    goal: &'a Goal<'a>,
    new_names: &'a [String; NEW_SECTIONS.len()],
    sections: Vec<(&'a str, Vec<(&'a str, String)>)>,
    warnings: Vec<String>,
}

impl<'a> Merge<'a> {
    fn providers(&mut self) {
        let settings = self.settings;
        let mut others = settings
            .providers
            .iter()
            .filter(|other| other.name != PROVIDER);
        // OpenSSL falls back on `default` only while no provider at all is activated.
        if !others.any(|other| other.active) {
            self.activate("default", "default_provider");
        } else if !settings.is_active("default") {
            self.warnings.push(
                "the base activates providers but not `default`, which Kemlane needs; \
                 activate it too, unless the program does"
                    .into(),
            );
        }
        let section = self.activate(PROVIDER, "provider");
        let module = settings.provider(PROVIDER).and_then(|ours| ours.module);
        if module.is_none_or(|module| module.value != self.goal.module) {
            self.set(section, "module", self.goal.module);
        }
        self.switch_experimental(section);
    }

    fn activate(&mut self, name: &'a str, role: &str) -> &'a str {
        let section = match self.settings.provider(name) {
            Some(provider) => provider.section,
            None => {
                let list = self.settings.provider_list;
                let list = list.unwrap_or_else(|| self.add_module("providers", "providers"));
                self.add_section(list, name, role)
            }
        };
        if !self.settings.is_active(name) {
            self.set(section, "activate", "1");
        }
        section
    }

    fn properties(&mut self) -> Result<()> {
        if let Some(query) = properties::preferring_us(self.settings, self.goal.version)? {
            let section = self.settings.algorithms;
            let section = section.unwrap_or_else(|| self.add_module("alg_section", "algorithms"));
            self.set(section, "default_properties", &query);
        }
        Ok(())
    }

    fn groups(&mut self) {
        let (settings, goal) = (self.settings, self.goal);
        let values = || settings.groups.iter().map(|entry| entry.value.as_str());
        // OpenSSL 3.0 ignores an empty list, and offers its default.
        let lists = || values().filter(|list| !list.is_empty());
        let in_force = lists().rfind(|list| groups::understands(goal.version, list));
        let mut names =
            groups::plain_names(in_force.or(lists().next_back()).unwrap_or(OLD_DEFAULT));
        let chosen: Vec<_> = goal.groups.iter().map(|group| group.0).collect();
        let chosen = chosen.join(":");

        let keeps_list = chosen.is_empty() && goal.version.has_mlkem() && !goal.portable;
        if keeps_list && settings.groups.is_empty() {
            return;
        } else if !chosen.is_empty() {
            names = groups::plain_names(&chosen);
        } else if !keeps_list {
            names = hybrid_first(names);
        }
        if !names.iter().any(|name| groups::is_post_quantum(name)) {
            self.warnings.push(format!(
                "the list of groups has no post-quantum one; add {HYBRID} with --groups"
            ));
        }
        if keeps_list {
            return self.mark_our_groups();
        }
        if let Some(name) = names.iter().find(|name| groups::known(name).is_none()) {
            self.warnings.push(format!(
                "the base lists the group {name:?}; if OpenSSL lacks it, it ignores the whole \
                 list, so check the result with `kemlane openssl doctor`"
            ));
        }
        self.set_groups(&names);
    }

    /// Sets every list, since some versions read no further than one that they reject.
    ///
    /// Without the module, OpenSSL passes over a list that has our groups before 3.3, and one that
    /// has no others before 3.5. One without them goes first, so that its default stays out of force.
    fn set_groups(&mut self, names: &[&str]) {
        let list = groups::with_optional(&names.join(":"), groups::is_post_quantum);
        let classical = names.iter().filter(|name| !groups::is_post_quantum(name));
        let mut classical = classical.copied().collect::<Vec<_>>().join(":");
        if classical.is_empty() {
            classical = NO_GROUP.into();
        }
        let has_two = ![OLD_DEFAULT, &list].contains(&classical.as_str());

        let present = self.settings.groups.iter();
        let present = present.map(|entry| (entry.name.as_str(), entry.value.as_str()));
        let mut wanted: Vec<_> = present.clone().map(|(name, _)| name).collect();
        wanted.retain(|name| !has_two || *name != OUR_LIST);
        if wanted.is_empty() {
            wanted.push("Groups");
        }
        let first = if has_two { &classical } else { &list };
        let wanted = wanted.into_iter().map(|name| (name, first.as_str()));
        let wanted = wanted.chain(has_two.then_some((OUR_LIST, list.as_str())));
        if !present.eq(wanted.clone()) {
            let section = self.tls_section();
            wanted.for_each(|(name, list)| self.set(section, name, list));
        }
    }

    /// Leaves the lists as they are, but for what they need to outlive the module.
    fn mark_our_groups(&mut self) {
        let entries = &self.settings.groups;
        let marked = |list: &str| groups::with_optional(list, groups::is_ours_alone);
        // A line that is set again moves to the end, so those after it must follow.
        for entry in entries
            .iter()
            .skip_while(|entry| marked(&entry.value) == entry.value)
        {
            let section = self.tls_section();
            self.set(section, &entry.name, &marked(&entry.value));
        }
    }

    fn tls_section(&mut self) -> &'a str {
        let settings = self.settings;
        settings.tls.unwrap_or_else(|| {
            let ssl = settings.ssl;
            let ssl = ssl.unwrap_or_else(|| self.add_module("ssl_conf", "ssl"));
            self.add_section(ssl, "system_default", "tls")
        })
    }

    /// OpenSSL 4.0's `x509` would take the `openssl_conf` that we add for an X.509 extension.
    fn no_extensions(&mut self) {
        if self.goal.version == Version(4, 0) && self.settings.init.is_none() {
            let empty = self.add_section(DEFAULT_SECTION, "extensions", "no_extensions");
            self.sections.push((empty, Vec::new()));
        }
    }

    fn add_module(&mut self, module: &'a str, role: &str) -> &'a str {
        let init = self.settings.init;
        let init = init.unwrap_or_else(|| self.add_section(DEFAULT_SECTION, self.root, "init"));
        self.add_section(init, module, role)
    }

    /// Points `name` in `parent` to a new section, and returns that.
    fn add_section(&mut self, parent: &'a str, name: &'a str, role: &str) -> &'a str {
        let index = NEW_SECTIONS.iter().position(|known| *known == role);
        let section = &self.new_names[index.expect("each role is listed")];
        self.set(parent, name, section);
        section
    }

    fn set(&mut self, section: &'a str, name: &'a str, value: &str) {
        match self
            .sections
            .iter_mut()
            .find(|(known, _)| *known == section)
        {
            Some((_, entries)) if entries.iter().any(|(known, _)| *known == name) => {}
            Some((_, entries)) => entries.push((name, value.into())),
            None => self.sections.push((section, vec![(name, value.into())])),
        }
    }

    fn lines(&self) -> Result<String> {
        let mut text = String::new();
        for (section, entries) in &self.sections {
            text += &format!("\n[{section}]\n");
            for (name, value) in entries {
                text += &format!("{name} = {}\n", quote(value)?);
            }
        }
        Ok(text)
    }
}

/// Before 3.5, a client sends a share for its first group alone.
/// A list that already starts with a post-quantum group is somebody's choice, and stays.
fn hybrid_first(mut names: Vec<&str>) -> Vec<&str> {
    let position = names.iter().position(|name| groups::is_post_quantum(name));
    if position != Some(0) {
        names.retain(|name| *name != HYBRID);
        names.insert(0, HYBRID);
    }
    names
}
