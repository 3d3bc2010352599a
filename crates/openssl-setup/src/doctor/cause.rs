//! Why Kemlane did not run. The handshakes give the verdict; the configuration only explains it.

use std::path::Path;

use kemlane_suite::Group;

use super::handshake::Outcome;
use super::trace::{Trace, complaint};
use crate::PROVIDER;
use crate::child::Child;
use crate::conf::{Conf, DEFAULT_SECTION, read_file};
use crate::error::{Error, Result};
use crate::groups::{self, HYBRID};
use crate::openssl::Openssl;
use crate::properties::{self, PREFERENCE};
use crate::settings::Settings;

const CONFIGURE: &str = "let `kemlane openssl config` add what is missing";

pub(super) fn find(
    openssl: &Openssl,
    path: &Path,
    client: &Outcome,
    server: &Outcome,
) -> Option<Error> {
    // Our server asks for a post-quantum share that was not sent. Most servers do not.
    let in_vain =
        !openssl.version.has_mlkem() && !client.offered.groups.first().is_some_and(is_ours);
    if client.ours && server.ours && !in_vain {
        return None;
    }
    let explain = || {
        let conf = Conf::parse(&read_file(path)?, path)?;
        let settings = Settings::of(&conf, openssl.version)?;
        if client.backend.is_none() {
            check_read(&conf, path)?;
            check_loads(openssl, &settings, path)?;
            return Err(stopped_early(client));
        }
        if client.withheld {
            return Err(tls12_breaks());
        }
        check_algorithms(openssl, &settings)?;
        check_groups(openssl, &settings, client, in_vain)?;
        Ok(last_cause(client, server))
    };
    Some(explain().unwrap_or_else(|cause| cause))
}

pub(super) fn tls12_breaks() -> Error {
    Error::new(
        "this libssl takes post-quantum groups for curves in TLS 1.2, and the module cannot stop \
         it, so a server without TLS 1.3 would fail every client that offers one",
        "upgrade to OpenSSL 3.0.11, 3.1.3 or later",
    )
}

fn is_ours(code_point: &u16) -> bool {
    Group::by_code_point(*code_point).is_some_and(Group::is_post_quantum)
}

fn check_read(conf: &Conf, path: &Path) -> Result<()> {
    if conf.get(DEFAULT_SECTION, "openssl_conf").is_some() {
        return Ok(());
    }
    Err(match conf.find_anywhere("openssl_conf") {
        Some((section, entry)) => Error::new(
            format!(
                "{}: `openssl_conf` stands in [{section}], so OpenSSL applies nothing",
                entry.place
            ),
            "move that line above the first section, and above any .include",
        ),
        None => Error::new(
            format!(
                "{} has no `openssl_conf` line, so OpenSSL applies nothing",
                path.display()
            ),
            CONFIGURE,
        ),
    })
}

fn check_loads(openssl: &Openssl, settings: &Settings, path: &Path) -> Result<()> {
    let ours = settings.provider(PROVIDER).ok_or_else(|| {
        Error::new(
            format!("{} does not list the provider `{PROVIDER}`", path.display()),
            "write a file with `kemlane openssl config --out FILE`, and set OPENSSL_CONF to it",
        )
    })?;
    if !ours.active {
        return Err(Error::new(
            "the provider is listed but not activated",
            format!("add `activate = 1` to [{}]", ours.section),
        ));
    }
    let module = openssl.module_path(ours.module.map_or("kemlane.so", |entry| &entry.value));
    if !module.is_file() {
        return Err(Error::new(
            format!("there is no module at {}", module.display()),
            format!(
                "set `module` in [{}] to the absolute path of {}",
                ours.section,
                crate::MODULE_FILE
            ),
        ));
    }
    // OpenSSL drops the reason when a configuration loads a provider, but not when a flag does.
    let mut command = openssl.command(Path::new("/dev/null"));
    command
        .args(["list", "-providers", "-provider"])
        .arg(&module);
    let trace = Trace::of(&mut command)?;
    let output = Child::start(&mut command)?.finish()?;
    if trace.backend().is_some() {
        return Ok(());
    }
    let reason = complaint(&output).unwrap_or("it is not Kemlane's".into());
    Err(Error::new(
        format!("the module {} does not load ({reason})", module.display()),
        "install one that was built for this system, where the program may read it",
    ))
}

fn stopped_early(client: &Outcome) -> Error {
    let reason = client.failure.as_deref().unwrap_or("it gives no reason");
    Error::new(
        format!("the module is sound, but OpenSSL stops before it loads it ({reason})"),
        "correct the earlier setting; `config_diagnostics = 1` at the top makes OpenSSL name it",
    )
}

fn check_algorithms(openssl: &Openssl, settings: &Settings) -> Result<()> {
    properties::preferring_us(settings, openssl.version)?;
    if !settings.is_active("default") {
        return Err(Error::new(
            "the `default` provider is not activated, and activating another switches it off",
            "list `default` beside `kemlane`, with a section that says `activate = 1`",
        ));
    }
    match settings.properties {
        Some(entry) if properties::demands_us(&entry.value) => Err(Error::new(
            format!("{}: the query excludes every other provider", entry.place),
            format!("write {PREFERENCE}, with the question mark"),
        )),
        _ => Ok(()),
    }
}

fn check_groups(
    openssl: &Openssl,
    settings: &Settings,
    client: &Outcome,
    in_vain: bool,
) -> Result<()> {
    let old_protocol = |value: &str| !["TLSv1.3", "None"].contains(&value);
    if let Some(entry) = settings.max_protocol.filter(|max| old_protocol(&max.value)) {
        return Err(Error::new(
            format!("{}: post-quantum groups need TLS 1.3", entry.place),
            "remove MaxProtocol",
        ));
    }
    if client.offered.groups.iter().any(is_ours) {
        return match in_vain {
            true => Err(Error::new(
                "Kemlane is offered, but a classical group comes first and gets the only key share",
                format!("put {HYBRID} first in Groups"),
            )),
            false => Ok(()),
        };
    }
    let has_ours = |list| {
        groups::plain_names(list)
            .into_iter()
            .any(groups::is_post_quantum)
    };
    match settings
        .groups
        .last()
        .filter(|entry| has_ours(&entry.value))
    {
        Some(entry) if !groups::understands(openssl.version, &entry.value) => Err(Error::new(
            format!(
                "{}: the list has the syntax of a later OpenSSL, so this one ignores it",
                entry.place
            ),
            "join plain names with colons, or let `kemlane openssl config` rewrite it",
        )),
        Some(entry) => Err(Error::new(
            format!(
                "{}: OpenSSL does not apply this list of groups",
                entry.place
            ),
            "look for a misspelt or repeated name, and for a bad line earlier in the section",
        )),
        None if client.offered.groups.is_empty() => Ok(()),
        None => Err(Error::new(
            "Kemlane is loaded but not offered: the list of groups has no post-quantum one",
            format!("put {HYBRID} first in Groups, as `kemlane openssl config --groups` does"),
        )),
    }
}

fn last_cause(client: &Outcome, server: &Outcome) -> Error {
    let (role, outcome) = match client.ours {
        false => ("client", client),
        true => ("server", server),
    };
    match (&outcome.failure, outcome.group) {
        (Some(failure), _) => Error::new(
            format!("Kemlane is loaded, but the {role}'s handshake fails ({failure})"),
            "look under ssl_conf for what refuses an anonymous client or a P-256 certificate",
        ),
        (None, Some(group)) if group.is_post_quantum() => Error::new(
            format!(
                "Kemlane is loaded but not preferred: another provider ran {}",
                group.name()
            ),
            format!("add {PREFERENCE} to default_properties, as `kemlane openssl config` does"),
        ),
        (None, _) => Error::new(
            format!("Kemlane is offered, but the {role} settles on a classical group"),
            format!("put {HYBRID} first in Groups"),
        ),
    }
}
