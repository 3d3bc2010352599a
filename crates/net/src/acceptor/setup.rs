//! A server's engines, and which of them a client gets.

use std::sync::Arc;
use std::time::SystemTime;

use kemlane_crypto::{Alert, Identity, Protocol, Side, Vault};
use kemlane_pki::IdentityFiles;
use kemlane_tls::{Connection, ServerConfig};
use tokio::io::AsyncWriteExt;

use super::hello::{self, Hello};
use super::on_rustls::OnRustls;
use super::{AcceptorOptions, Identities, Progress};
use crate::authorize::Gate;
use crate::error::{Error, ErrorKind, Remedy};
use crate::explain::{explain, native_error};
use crate::files::Source;
use crate::identities::{self, Own, serves};
use crate::live::{Load, loses_rustls};
use crate::material::{Material, Sources, TrustSources};
use crate::options::{host_vault, protocol_list};
use crate::stream::{Session, now};
use crate::{Batching, Choice, Engine, TicketOptions, TlsOptions, TlsStream, Transport, records};

type Start = dyn Fn() -> Result<Box<dyn Session>, kemlane_tls::Error> + Send + Sync;

/// At least one engine is there.
pub(crate) struct Setup {
    protocols: Vec<Protocol>,
    pub(super) rustls: Option<OnRustls>,
    native: Option<Box<Start>>,
    pub(super) choice: Choice,
    batching: Batching,
}

impl Load for Setup {
    type Options = AcceptorOptions;

    fn sources(options: &AcceptorOptions) -> Result<Sources<'_>, Error> {
        options.tls.check()?;
        options.tls.choose(options.tls.beyond_rustls())?;
        (options.tickets.as_ref()).map_or(Ok(()), TicketOptions::check)?;
        if let (true, Identities::Files(files)) = (options.tls.has_hsm(), &options.identities) {
            identities::refuse_tokens(files)?;
        }
        Ok(Sources {
            side: Side::Server,
            tls: &options.tls,
            identities: options.identities.clone(),
            #[cfg(feature = "pkcs11")]
            token_pin: options.token_pin.as_ref(),
            trust: options.client_auth.as_ref().map(|auth| TrustSources {
                roots: Source::either(auth.ca_file.as_deref(), auth.ca_contents.as_ref()),
                crls: Source::all(&auth.crl_files, &auth.crl_contents),
                crl_exempt: &auth.crl_exempt,
                gate: Gate {
                    allowed: auth.allowed_names.clone(),
                    authorizer: auth.authorizer.clone(),
                },
            }),
            pin: None,
            tickets: options.tickets.as_ref(),
        })
    }

    fn assemble(options: &AcceptorOptions, material: &Material) -> Result<Self, Error> {
        let tls = &options.tls;
        let takes_ordinary = tls.protocols.contains(&Protocol::Tls13);
        let may_use_rustls = takes_ordinary
            && tls.engine != Some(Engine::Native)
            && tls.max_handshake_size.is_none()
            && !tls.has_hsm();
        if !may_use_rustls && options.tickets.iter().any(|it| it.source().is_some()) {
            return Err(Error::usage(
                "ticket keys are given, but every client would get the native engine, which \
                 resumes no session; leave them out",
            ));
        }
        let too_large = may_use_rustls.then(|| OnRustls::too_large(tls, material));
        let too_large = too_large.flatten();
        let uses_rustls = may_use_rustls && too_large.is_none();
        #[cfg_attr(not(feature = "hsm"), expect(unused_mut))]
        let mut choice = tls.choose(too_large.or(tls.beyond_rustls()))?;

        let native = match choice.engine() {
            #[cfg(feature = "hsm")]
            _ if let Some(device) = &tls.hsm => {
                choice.warnings = crate::hsm::keys_on_host(&material.own);
                (choice.warnings)
                    .extend(takes_ordinary.then(|| crate::hsm::ORDINARY_CLIENTS.into()));
                Some(native_config(tls, device.clone(), material, Own::with_hsm).and_then(start)?)
            }
            Engine::Native => {
                let vault = host_vault(tls, material.key_log.clone());
                Some(native_config(tls, vault, material, Own::on_host).and_then(start)?)
            }
            Engine::Rustls => None,
        };
        let rustls = uses_rustls.then(|| OnRustls::new(tls, material));
        Ok(Self {
            protocols: tls.protocols.clone(),
            rustls: rustls.transpose()?,
            native,
            choice,
            batching: tls.batching.clone(),
        })
    }

    fn may_follow(&self, old: &Self) -> Result<(), Error> {
        match (&self.rustls, &old.rustls) {
            (None, Some(_)) => Err(loses_rustls(&self.choice)),
            _ => Ok(()),
        }
    }
}

fn start<V: Vault>(config: ServerConfig<V>) -> Result<Box<Start>, Error> {
    config.check().map_err(Error::engine)?;
    let config = Arc::new(config);
    Ok(Box::new(move || {
        let connection = Connection::server(config.clone(), now(), &mut getrandom::SysRng)?;
        Ok(Box::new(connection) as _)
    }))
}

impl Setup {
    pub(super) fn native<V: Vault>(config: ServerConfig<V>) -> Result<Self, Error> {
        Ok(Self {
            protocols: config.settings.protocols.clone(),
            rustls: None,
            native: Some(start(config)?),
            choice: Choice::NATIVE,
            batching: Batching::off(),
        })
    }

    pub(super) async fn accept<S: Transport>(
        &self,
        hello: Hello,
        mut transport: S,
        progress: &mut Progress,
    ) -> Result<TlsStream<S>, Error> {
        let offered = hello.protocols().unwrap_or_default();
        if !offered.is_empty() && !offered.iter().any(|it| self.protocols.contains(it)) {
            hello::answer(&mut transport, &records::alert(Alert::PROTOCOL_VERSION)).await;
            progress.is_refused = true;
            return Err(self.no_common_protocol(offered));
        }
        let _under_way = self.batching.begin();
        let is_ordinary = offered.iter().all(|&it| it == Protocol::Tls13);
        match (&self.rustls, &self.native) {
            (Some(rustls), native) if is_ordinary || native.is_none() => {
                progress.engine = Some(Engine::Rustls);
                rustls.accept(hello, transport, progress).await
            }
            (_, native) => {
                progress.engine = Some(Engine::Native);
                let start = native.as_ref().expect("`assemble` sets up an engine");
                let session = start().map_err(Error::engine)?;
                let name = &mut progress.server_name;
                let handshake = async {
                    let stream =
                        TlsStream::on_native(Side::Server, session, transport, hello.bytes, name);
                    let mut stream = stream.await?;
                    stream.flush().await?;
                    Ok(stream)
                };
                let result = handshake.await;
                result.map_err(|error| {
                    use kemlane_tls::Error::{Incompatible, OldVersion};
                    progress.is_refused =
                        matches!(native_error(&error), Some(OldVersion | Incompatible { .. }));
                    explain(&error, Side::Client)
                })
            }
        }
    }

    fn no_common_protocol(&self, offered: &[Protocol]) -> Error {
        let theirs = match protocol_list(offered) {
            list if list == "tls13" => "only ordinary TLS (tls13)".into(),
            list => format!("only {list}"),
        };
        Error::new(
            ErrorKind::Incompatible,
            format!(
                "no protocol in common: the client offers {theirs}, and we speak {}",
                protocol_list(&self.protocols)
            ),
        )
        .helped_by(Remedy::ChangeProtocol)
    }
}

fn native_config<V: Vault>(
    tls: &TlsOptions,
    vault: V,
    material: &Material,
    identity: fn(&Own) -> Result<Identity<V::Key>, Error>,
) -> Result<ServerConfig<V>, Error> {
    let mut config = ServerConfig::new(vault, tls.settings());
    let identities = material.own.iter().map(|own| identity(own));
    config.identities = identities.collect::<Result<_, _>>()?;
    config.client_roots = material.trust.clone().map(|trust| trust as _);
    let is_served =
        |protocol| (config.identities.iter()).any(|it| serves(it, protocol, Side::Server));
    match tls.protocols.iter().find(|&&it| !is_served(it)) {
        Some(&protocol) => Err(identities::missing(protocol)),
        None => Ok(config),
    }
}

impl Identities {
    pub(crate) fn files(&self, protocols: &[Protocol]) -> Result<Vec<IdentityFiles>, Error> {
        let needs_kem = |it: &&Protocol| matches!(it, Protocol::Kemtls | Protocol::KemtlsPdk);
        match (self, protocols.iter().find(needs_kem)) {
            (Self::Files(files), _) => Ok(files.clone()),
            (Self::Localhost(_), Some(&protocol)) => Err(identities::missing(protocol)),
            (Self::Localhost(kept), None) => Ok(vec![kept.ensure(SystemTime::now())?]),
        }
    }
}
