//! The part of a configuration that is in force: what OpenSSL reaches from `openssl_conf`.

use crate::conf::{Conf, DEFAULT_SECTION, Entry};
use crate::error::{Error, Result};
use crate::openssl::Version;
use crate::schemes;

/// The line that leads to the settings, in every program but Node.
pub(crate) const SHARED_ROOT: &str = "openssl_conf";
pub(crate) const NODE_ROOT: &str = "nodejs_conf";

/// Each `Option<&str>` is the name of a section, if something points to one.
#[derive(Default)]
pub(crate) struct Settings<'a> {
    pub(crate) init: Option<&'a str>,
    pub(crate) provider_list: Option<&'a str>,
    pub(crate) providers: Vec<Provider<'a>>,
    pub(crate) algorithms: Option<&'a str>,
    pub(crate) properties: Option<&'a Entry>,
    pub(crate) fips_mode: Option<&'a Entry>,
    pub(crate) ssl: Option<&'a str>,
    pub(crate) tls: Option<&'a str>,
    /// Every `Groups` and `Curves`. The last that OpenSSL understands wins.
    pub(crate) groups: Vec<&'a Entry>,
    /// Every list of signature schemes that is not empty.
    pub(crate) signature_lists: Vec<&'a Entry>,
    pub(crate) max_protocol: Option<&'a Entry>,
}

pub(crate) struct Provider<'a> {
    pub(crate) name: &'a str,
    pub(crate) section: &'a str,
    pub(crate) module: Option<&'a Entry>,
    pub(crate) experimental: Option<&'a Entry>,
    pub(crate) active: bool,
}

impl<'a> Settings<'a> {
    pub(crate) fn of(conf: &'a Conf, version: Version) -> Result<Self> {
        Self::under(SHARED_ROOT, conf, version)
    }

    pub(crate) fn under(root: &str, conf: &'a Conf, version: Version) -> Result<Self> {
        let mut settings = Self::default();
        let Some(init) = conf.get(DEFAULT_SECTION, root) else {
            return Ok(settings);
        };
        settings.init = Some(&init.value);
        for entry in follow(conf, init)? {
            // Here it is a suffix that lets a name repeat.
            let module = entry.name.rsplit_once('.');
            match module.map_or(entry.name.as_str(), |(start, _)| start) {
                "providers" => settings.read_providers(conf, entry, version)?,
                "alg_section" => settings.read_algorithms(conf, entry)?,
                "ssl_conf" => settings.read_ssl(conf, entry)?,
                _ => {}
            }
        }
        Ok(settings)
    }

    pub(crate) fn provider(&self, name: &str) -> Option<&Provider<'a>> {
        let named = || self.providers.iter().filter(|found| found.name == name);
        named().find(|found| found.active).or(named().next())
    }

    pub(crate) fn is_active(&self, name: &str) -> bool {
        self.provider(name).is_some_and(|found| found.active)
    }

    fn read_providers(&mut self, conf: &'a Conf, list: &'a Entry, version: Version) -> Result<()> {
        self.provider_list = Some(&list.value);
        for entry in follow(conf, list)? {
            let section = follow(conf, entry)?;
            let get = |name| section.iter().rfind(|entry| entry.command() == name);
            // Before 3.3, `activate = 0` activates too.
            let activates = |entry: &Entry| version < Version(3, 3) || is_true(&entry.value);
            self.providers.push(Provider {
                name: get("identity").map_or(entry.command(), |identity| &identity.value),
                section: &entry.value,
                module: get("module"),
                // A provider's own parameters take no prefix.
                experimental: conf.get(&entry.value, "experimental"),
                active: get("activate").is_some_and(activates),
            });
        }
        Ok(())
    }

    fn read_algorithms(&mut self, conf: &'a Conf, pointer: &'a Entry) -> Result<()> {
        self.algorithms = Some(&pointer.value);
        for entry in follow(conf, pointer)? {
            match entry.name.as_str() {
                "default_properties" => self.properties = Some(entry),
                "fips_mode" => self.fips_mode = is_true(&entry.value).then_some(entry),
                _ => {}
            }
        }
        Ok(())
    }

    fn read_ssl(&mut self, conf: &'a Conf, pointer: &'a Entry) -> Result<()> {
        let mut names = follow(conf, pointer)?.iter();
        let tls = names.find(|entry| entry.name == "system_default");
        let commands = tls.map_or(Ok(&[][..]), |tls| follow(conf, tls))?;
        let is = |entry: &Entry, name| entry.command().eq_ignore_ascii_case(name);
        let is_list = |entry: &&Entry| is(entry, "Groups") || is(entry, "Curves");
        self.ssl = Some(&pointer.value);
        self.tls = tls.map(|tls| tls.value.as_str());
        self.groups = commands.iter().filter(is_list).collect();
        let lists_schemes = |entry: &&Entry| {
            !entry.value.is_empty() && schemes::COMMANDS.iter().any(|name| is(entry, name))
        };
        self.signature_lists = commands.iter().filter(lists_schemes).collect();
        // The value tells which protocol a limit is for. A prefix such as `DTLS.` means nothing.
        let limits_tls =
            |entry: &&Entry| is(entry, "MaxProtocol") && !entry.value.starts_with("DTLS");
        self.max_protocol = commands.iter().rfind(limits_tls);
        Ok(())
    }
}

fn follow<'a>(conf: &'a Conf, pointer: &Entry) -> Result<&'a [Entry]> {
    let Entry { name, value, place } = pointer;
    conf.section(value).ok_or_else(|| {
        Error::new(
            format!("{place}: `{name}` names the section [{value}], which is missing"),
            "add that section, or remove the line",
        )
    })
}

fn is_true(value: &str) -> bool {
    ["1", "y", "yes", "true", "on"].contains(&value.to_ascii_lowercase().as_str())
}
