//! A connector's options, read and checked, on the engine that they need.

use std::io;
use std::sync::Arc;

use kemlane_crypto::{Side, Vault};
use kemlane_pki::Flight;
use kemlane_tls::{ClientConfig, Connection};
use rustls::pki_types::ServerName;
use tokio::io::AsyncWriteExt;

use super::advice::Advice;
use super::on_rustls::OnRustls;
use super::{ConnectorOptions, on_native};
use crate::error::Cause;
use crate::identities::Own;
use crate::live::{Edition, Load, loses_rustls};
use crate::material::{Material, Sources, TrustSources};
use crate::options::host_vault;
use crate::stream::{Session, now};
use crate::{Choice, Engine, Identities, TlsStream, Transport, hsm};

pub(crate) struct Setup {
    engine: Configured,
    pub(crate) advice: Advice,
    pub(crate) choice: Choice,
}

type Start = dyn Fn(&str) -> Result<Box<dyn Session>, kemlane_tls::Error> + Send + Sync;

enum Configured {
    Rustls(Box<OnRustls>),
    Native(Box<Start>),
}

impl Load for Setup {
    type Options = ConnectorOptions;

    fn sources(options: &ConnectorOptions) -> Result<Sources<'_>, Cause> {
        options.check()?;
        options.tls.choose(options.beyond_rustls())?;
        let is_pin_alone = options.server_cert.is_some()
            && options.ca_file.is_none()
            && options.crl_files.is_empty();
        Ok(Sources {
            side: Side::Client,
            tls: &options.tls,
            identities: Identities::Files(options.identities.clone()),
            token_pin: None,
            trust: (!is_pin_alone).then(|| TrustSources {
                ca_file: options.ca_file.as_deref(),
                crl_files: &options.crl_files,
                crl_exempt: &options.crl_exempt,
                gate: options.gate(),
            }),
            pin_file: options.server_cert.as_deref(),
        })
    }

    fn assemble(options: &ConnectorOptions, material: &Material) -> Result<Self, Cause> {
        let too_large = |own: &Arc<Own>| own.beyond_rustls(Flight::of_client(&own.chain));
        let beyond_rustls = (options.beyond_rustls()).or(material.own.iter().find_map(too_large));
        let mut choice = options.tls.choose(beyond_rustls)?;
        let engine = match (&options.tls.hsm, choice.engine(), &material.trust) {
            (Some(device), ..) => {
                choice.warnings = hsm::keys_on_host(&material.own);
                let config = on_native::config(options, device.clone(), material, Own::with_hsm);
                Self::native(config?)?.engine
            }
            (None, Engine::Rustls, Some(trust)) => {
                Configured::Rustls(OnRustls::new(options, material, trust.clone())?.into())
            }
            _ => {
                let vault = host_vault(material.key_log.clone());
                Self::native(on_native::config(options, vault, material, Own::on_host)?)?.engine
            }
        };
        Ok(Self {
            engine,
            advice: Advice::of_options(options),
            choice,
        })
    }

    fn may_follow(&self, old: &Self) -> Result<(), Cause> {
        match (&self.engine, &old.engine) {
            (Configured::Native(_), Configured::Rustls(_)) => Err(loses_rustls(&self.choice)),
            _ => Ok(()),
        }
    }
}

impl Setup {
    pub(super) fn native<V: Vault>(config: ClientConfig<V>) -> Result<Self, Cause> {
        config.check()?;
        let advice = Advice::of_config(&config);
        let config = Arc::new(config);
        let start = move |name: &str| {
            let connection =
                Connection::client(config.clone(), name, now(), &mut getrandom::SysRng)?;
            Ok(Box::new(connection) as _)
        };
        Ok(Self {
            engine: Configured::Native(Box::new(start)),
            advice,
            choice: Choice::NATIVE,
        })
    }
}

impl Edition<Setup> {
    /// A handshake whose last flight may wait for the first read, write or flush.
    pub(crate) async fn open<S: Transport>(
        &self,
        name: &str,
        transport: S,
    ) -> Result<TlsStream<S>, String> {
        let parsed = parse_name(name).map_err(|error| error.to_string())?;
        let stream = match &self.setup.engine {
            Configured::Rustls(engine) => engine.connect(parsed, transport).await,
            Configured::Native(start) => {
                let session = start(name).map_err(|error| error.to_string())?;
                TlsStream::on_native(Side::Client, session, transport, Vec::new(), &mut None).await
            }
        };
        let mut stream = stream.map_err(|error| self.advise(&error))?;
        stream.negotiated.edition = self.number;
        Ok(stream)
    }

    pub(crate) async fn connect<S: Transport>(
        &self,
        name: &str,
        transport: S,
    ) -> Result<TlsStream<S>, String> {
        let mut stream = self.open(name, transport).await?;
        // If the server has left, the next read tells why.
        stream.flush().await.ok();
        Ok(stream)
    }

    /// The cause of a failure on one of our streams, and its remedy.
    pub(crate) fn advise(&self, error: &io::Error) -> String {
        self.setup.advice.on(error)
    }
}

pub(crate) fn parse_name(name: &str) -> Result<ServerName<'static>, Cause> {
    ServerName::try_from(name.to_owned())
        .map_err(|_| Cause::Invalid("the server name must be a DNS name or an IP address"))
}
