//! `kemlane serve`.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::Context;
use kemlane_net::{
    Alpn, ClientAuth, Endpoint, Identities, Limits, Reloader, Server, ServerOptions, Service,
};
use kemlane_pki::{IdentityFiles, Localhost, Name, default_state_dir};
use tokio::sync::mpsc;

use crate::args::{GroupArgs, UsageError, duration};
use crate::signals::{Request, Signals};
use crate::terminal::print;

#[derive(clap::Args)]
#[command(after_help = "SIGHUP reloads the certificates and CRLs. \
    SIGTERM or Ctrl-C lets open connections finish; a second one cuts them.")]
pub(crate) struct Args {
    /// IP:PORT to listen on, or a port on 127.0.0.1; port 0 takes any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8443", value_parser = address)]
    listen: SocketAddr,

    /// Certificate chain; repeat with --key for several [default: one made for localhost]
    #[arg(long, value_name = "CHAIN", requires = "key")]
    cert: Vec<PathBuf>,

    /// Private key of the --cert in the same position
    #[arg(long, value_name = "KEY", requires = "cert")]
    key: Vec<PathBuf>,

    /// Where the localhost certificate is kept [default: kemlane in the user's state directory]
    #[arg(long, value_name = "DIR", env = "KEMLANE_STATE_DIR")]
    state_dir: Option<PathBuf>,

    /// Require a client certificate that is in this file, or issued under a CA in it
    #[arg(long, value_name = "FILE")]
    client_ca: Option<PathBuf>,

    /// Refuse clients that this CRL revokes; give one for each CA on the path, and at least one
    #[arg(long, value_name = "FILE", requires = "client_ca")]
    crl: Vec<PathBuf>,

    /// Admit only client certificates with this DNS name, IP address, URI, email address or
    /// CN=NAME; repeat for several
    #[arg(long, value_name = "NAME", requires = "client_ca")]
    allow_client: Vec<Name>,

    /// Relay each connection's plaintext here, instead of serving the status page
    #[arg(long, value_name = "HOST:PORT")]
    upstream: Option<Endpoint>,

    /// Application protocols that the upstream speaks, such as h2,http/1.1
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "upstream")]
    alpn: Vec<Alpn>,

    #[command(flatten)]
    groups: GroupArgs,

    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitArgs {
    /// Open connections; one more is closed at once
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.connections)]
    max_connections: NonZero<usize>,

    /// For a client to complete its handshake
    #[arg(long, value_name = "TIME", value_parser = duration)]
    #[arg(default_value_t = Limits::DEFAULT.handshake.into())]
    handshake_timeout: humantime::Duration,

    /// For resolving the upstream and connecting to it
    #[arg(long, value_name = "TIME", value_parser = duration)]
    #[arg(default_value_t = Limits::DEFAULT.upstream_connect.into())]
    upstream_timeout: humantime::Duration,

    /// For a connection on which nothing moves either way
    #[arg(long, value_name = "TIME", value_parser = duration)]
    #[arg(default_value_t = Limits::DEFAULT.idle.into())]
    idle_timeout: humantime::Duration,

    /// For open connections to finish after SIGTERM
    #[arg(long, value_name = "TIME", value_parser = duration)]
    #[arg(default_value_t = Limits::DEFAULT.drain.into())]
    drain_timeout: humantime::Duration,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").unwrap_or(text).parse();
    port.map(|port: u16| (Ipv4Addr::LOCALHOST, port).into())
        .or_else(|_| text.parse())
        .map_err(|_| "expected IP:PORT, such as 127.0.0.1:8443, 0.0.0.0:443 or [::]:443")
}

impl Args {
    fn options(self) -> anyhow::Result<ServerOptions> {
        let mut options = ServerOptions::new(self.identities()?);
        options.groups = self.groups.resolve()?;
        options.client_auth = self
            .client_ca
            .map(|ca| ClientAuth::new(ca, self.allow_client).with_crls(self.crl));
        if let Some(upstream) = self.upstream {
            options.service = Service::Proxy {
                upstream,
                alpn: self.alpn,
            };
        }
        options.limits.connections = self.limits.max_connections;
        options.limits.handshake = *self.limits.handshake_timeout;
        options.limits.upstream_connect = *self.limits.upstream_timeout;
        options.limits.idle = *self.limits.idle_timeout;
        options.limits.drain = *self.limits.drain_timeout;
        Ok(options)
    }

    fn identities(&self) -> anyhow::Result<Identities> {
        if self.cert.len() != self.key.len() {
            return Err(UsageError("give one --key for each --cert".into()).into());
        }
        if self.cert.is_empty() {
            let dir = self.state_dir.clone().or_else(default_state_dir);
            let dir = dir.context("this user has no home directory; give --state-dir")?;
            return Ok(Identities::Localhost(Localhost::new(std::path::absolute(
                dir,
            )?)));
        }
        let pairs = self.cert.iter().zip(&self.key);
        let files = pairs.map(|(chain, key)| IdentityFiles::new(chain, key));
        Ok(Identities::Files(files.collect()))
    }
}

pub(crate) fn run(args: Args, backend: &str) -> anyhow::Result<()> {
    let address = args.listen;
    let options = args.options()?;
    tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false)
        .init();
    // The usual soft limit of 1024 descriptors would stop a proxy near 500 connections.
    rlimit::increase_nofile_limit(u64::MAX).ok();

    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(async {
        let signals = Signals::install()?;
        let server = Server::bind(address, options.clone())?;
        print(&banner(server.address(), &options, backend))?;
        serve(server, signals).await;
        Ok(())
    });
    // A name lookup or a reload that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}

async fn serve(server: Server, mut signals: Signals) {
    // Reloads run in turn. One that is waiting will read the newest files, so one is enough.
    let (reload, mut reloads) = mpsc::channel(1);
    let reloader = server.reloader();
    std::thread::spawn(move || {
        while reloads.blocking_recv().is_some() {
            reload_and_log(&reloader);
        }
    });

    let reload_until_stopped = async || {
        while signals.next().await == Request::Reload {
            reload.try_send(()).ok();
        }
    };
    server.run(reload_until_stopped).await;
}

fn reload_and_log(reloader: &Reloader) {
    match reloader.reload() {
        Ok(()) => tracing::info!("reloaded the certificates"),
        Err(error) => {
            tracing::error!(
                reason = error.to_string(),
                "reload failed; keeping the old certificates"
            );
        }
    }
}

fn banner(address: SocketAddr, options: &ServerOptions, backend: &str) -> String {
    let service = match &options.service {
        Service::Proxy { upstream, .. } => format!("proxying to {upstream}"),
        _ => "serving the status page".into(),
    };
    let mut text = format!("Listening on {address}, {service} (ML-KEM backend: {backend}).\n");
    if let Identities::Localhost(kept) = &options.identities
        && options.client_auth.is_none()
    {
        let is_page = matches!(options.service, Service::StatusPage);
        text += &invitation(address, &kept.ca_file(), is_page).unwrap_or_default();
    }
    text
}

/// Commands that connect to the server, if it listens where its certificate is valid.
fn invitation(address: SocketAddr, ca_file: &Path, is_page: bool) -> Option<String> {
    let host = match address.ip().to_string().as_str() {
        "127.0.0.1" | "0.0.0.0" => "localhost",
        "::1" | "::" => "[::1]",
        _ => return None,
    };
    let quote = |word: &str| shlex::try_quote(word).ok().map(String::from);
    let program = quote(&std::env::args_os().next()?.into_string().ok()?)?;
    let ca = quote(ca_file.to_str()?)?;
    let endpoint = format!("{host}:{}", address.port());
    let url = format!("https://{endpoint}/");

    let mut text = String::from("\nFrom another terminal:\n\n");
    text += &format!("  {program} connect {} --ca {ca}\n", quote(&endpoint)?);
    if is_page {
        text += &format!("  curl --cacert {ca} {}\n", quote(&url)?);
    }
    text += &format!(
        "  openssl s_client -connect {} -CAfile {ca} -brief\n",
        quote(&endpoint)?
    );
    if is_page {
        text += &format!("\nOr open {url} in a browser, which will warn of an unknown CA.\n");
    }
    Some(text + "\n")
}
