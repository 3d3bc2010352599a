//! Starts a case's server and client.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use kemlane_kit::process::Process;

use super::clients::Client;
use super::session::Session;
use super::{Case, Pair};
use crate::openssl::installation::{Identity, Installation, is_experimental};
use crate::parties::Provider;
use crate::programs::{self, Nginx};

pub struct Run<'a> {
    pub case: Case,
    pub openssl: &'a Installation,
    pub nginx: &'a Nginx,
}

impl Run<'_> {
    /// Checks whose code runs. The trace costs time, so this run is not the timed one.
    pub fn prove(&self) -> Result<()> {
        let file = self.file("trace");
        fs::write(&file, "")?;
        drop(self.start(Some(&file))?);
        let trace = fs::read_to_string(file)?;
        let Case {
            pair,
            group,
            certificate,
            provider,
        } = self.case;
        if provider == Provider::Stock {
            ensure!(trace.is_empty(), "stock loaded the provider");
            return Ok(());
        }
        let (serves, connects) = (
            pair != Pair::RustlsServer,
            matches!(pair, Pair::OpenSsl | Pair::RustlsServer),
        );
        let is_ours = certificate.starts_with("ML-DSA") || is_experimental(certificate);
        for (event, algorithm, expected) in [
            ("encapsulate", group, serves),
            ("decapsulate", group, connects),
            ("sign", certificate, serves && is_ours),
            ("verify", certificate, connects && is_ours),
        ] {
            let found = trace.contains(&format!("event={event} algorithm={algorithm}\n"));
            ensure!(found == expected, "the wrong code ran:\n{trace}");
        }
        Ok(())
    }

    /// Both ends know one group only, so every handshake uses it, and none is retried.
    pub fn start(&self, trace: Option<&Path>) -> Result<Session> {
        let identity = &self.openssl.identity(self.case.certificate)?;
        let configuration = self.configuration()?;
        let launch = |mut command: Command| {
            command.env("OPENSSL_CONF", &configuration);
            command.env_remove("KEMLANE_OPENSSL_TRACE");
            command.envs(trace.map(|file| ("KEMLANE_OPENSSL_TRACE", file)));
            Process::start(&mut command)
        };
        let address = programs::free_address()?;
        let server = launch(self.server(address, identity)?)?;
        programs::wait_for_port(&server, address)?;
        let group = self.case.group;
        let client = match self.case.pair {
            Pair::OpenSsl | Pair::RustlsServer => {
                let mut s_time = self
                    .openssl
                    .openssl(&format!("s_time -connect {address} -new -time 3600"));
                s_time.arg("-CAfile").arg(&identity.root);
                Client::STime(launch(s_time)?)
            }
            Pair::RustlsClient => Client::rustls(address, group, &identity.root, 1, false)?,
            Pair::Nginx => Client::rustls(address, group, &identity.root, 4, true)?,
        };
        Session::warmed_up(client, server)
    }

    fn file(&self, ending: &str) -> PathBuf {
        self.openssl.file(&format!("{}.{ending}", self.case.name()))
    }

    /// `s_time` has no flag for groups.
    fn configuration(&self) -> Result<PathBuf> {
        let (provider, preference) = match self.case.provider {
            Provider::Kemlane => (
                "kemlane = kemlane",
                "default_properties = ?provider=kemlane",
            ),
            Provider::Stock => ("", ""),
        };
        let text = format!(
            "config_diagnostics = 1\nopenssl_conf = init\n\
             [init]\nproviders = providers\nalg_section = algorithms\nssl_conf = ssl\n\
             [providers]\ndefault = built_in\n{provider}\n[built_in]\nactivate = 1\n\
             [kemlane]\nactivate = 1\nmodule = {:?}\nexperimental = {}\n\
             [algorithms]\n{preference}\n\
             [ssl]\nsystem_default = tls\n[tls]\nGroups = {}\n",
            self.openssl.module(),
            u8::from(is_experimental(self.case.certificate)),
            self.case.group
        );
        let file = self.file("cnf");
        fs::write(&file, text)?;
        Ok(file)
    }

    fn server(
        &self,
        address: SocketAddr,
        Identity { leaf, key, .. }: &Identity,
    ) -> Result<Command> {
        let group = self.case.group;
        let mut command;
        match self.case.pair {
            Pair::OpenSsl | Pair::RustlsClient => {
                command = (self.openssl).openssl(&format!(
                    "s_server -accept {address} -www -quiet -groups {group}"
                ));
                command.arg("-cert").arg(leaf).arg("-key").arg(key);
            }
            Pair::RustlsServer => {
                command = Command::new(&self.openssl.kemlane);
                command.args(["serve", "--listen", &address.to_string(), "--groups", group]);
                // The client is paused in mid-handshake while other cases run.
                command.args(["--handshake-timeout", "5m"]);
                command.arg("--cert").arg(leaf).arg("--key").arg(key);
            }
            Pair::Nginx => {
                let server = format!(
                    "listen {address} ssl; ssl_protocols TLSv1.3; \
                     ssl_certificate {leaf:?}; ssl_certificate_key {key:?}; return 200 ok;"
                );
                command = self.nginx.command(&self.file("conf"), &server)?;
            }
        }
        Ok(command)
    }
}
