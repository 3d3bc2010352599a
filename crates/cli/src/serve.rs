//! `kemlane serve`.

use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::Context;
use ipnet::IpNet;
use kemlane_net::{AcceptorOptions, Alpn, ClientAuth, Identities, Protocol};
use kemlane_pki::{Localhost, Name, default_state_dir};
use kemlane_server::{Endpoint, ProxyProtocol, ServerOptions, Service};

use crate::hsm::Login;
use crate::listen::{self, LimitArgs, OperatorArgs, Process, address};
use crate::tickets::TicketArgs;
use crate::tls_args::TlsArgs;

#[derive(clap::Args)]
#[command(after_help = listen::SIGNALS)]
pub(crate) struct Args {
    /// IP:PORT to listen on, or a port on 127.0.0.1; port 0 takes any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8443", value_parser = address)]
    listen: SocketAddr,

    /// Certificate chain, or PKCS#12 with its key; repeat with --key for several [default: one made for localhost]
    #[arg(long, value_name = "CHAIN")]
    cert: Vec<PathBuf>,

    /// Private key of the --cert in the same position; a file or a pkcs11: URI, or for a KEM key
    /// with --hsm, hsm:ID or left out
    #[arg(long, value_name = "KEY", requires = "cert")]
    key: Vec<PathBuf>,

    /// Where the localhost certificate and a token's refused PINs are kept [default: kemlane in the
    /// user's state directory]
    #[arg(long, value_name = "DIR", env = "KEMLANE_STATE_DIR")]
    state_dir: Option<PathBuf>,

    /// Require a client certificate that is in this file, or issued under a CA in it
    #[arg(long, value_name = "FILE")]
    client_ca: Option<PathBuf>,

    /// Refuse clients that this CRL revokes; every CA on the path then needs one
    #[arg(long, value_name = "FILE", requires = "client_ca")]
    crl: Vec<PathBuf>,

    /// Let this CA do without a CRL: its subject, or its common name; repeat for several
    #[arg(long, value_name = "CA", requires = "crl")]
    crl_exempt: Vec<String>,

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

    /// Tell the upstream who the client is, in a PROXY protocol v2 header
    #[arg(long, value_name = "WHAT", requires = "upstream")]
    #[arg(num_args = 0..=1, default_missing_value = "full")]
    proxy_protocol: Option<Header>,

    /// Balancers that begin each connection with a PROXY header, v1 or v2, and are believed:
    /// addresses or networks, such as 10.0.0.5,fd00::/64
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = network)]
    accept_proxy_from: Vec<IpNet>,

    #[command(flatten)]
    tickets: TicketArgs,

    #[command(flatten)]
    operator: OperatorArgs,

    #[command(flatten)]
    tls: TlsArgs,

    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Header {
    /// Addresses, ALPN, SNI, the handshake and the verified name; the flag alone means this
    Full,
    /// Only addresses, for an upstream that takes no more, such as nginx 1.22
    Addresses,
}

fn network(text: &str) -> Result<IpNet, String> {
    let text = text.trim();
    let network = (text
        .parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from)))
    .map_err(|_| "expected an IP address or a network, such as 10.0.0.5 or 10.0.0.0/24")?;
    let (address, whole) = (network.addr(), network.trunc());
    if address != address.to_canonical() {
        return Err(format!("write {} as IPv4", address.to_canonical()));
    }
    if network != whole {
        return Err(format!(
            "write {address} for one address, or {whole} for its network"
        ));
    }
    Ok(network)
}

impl Args {
    fn header(&self) -> Option<ProxyProtocol> {
        let allowed = self.allow_client.clone();
        Some(match self.proxy_protocol? {
            Header::Full => ProxyProtocol::Full { allowed },
            Header::Addresses => ProxyProtocol::Addresses,
        })
    }

    fn options(&self) -> anyhow::Result<AcceptorOptions> {
        let mut options = AcceptorOptions::new(self.identities()?);
        options.tls = self.tls.resolve(self.alpn.clone())?;
        options.tls.batching = self.operator.batching();
        options.tickets = self.tickets.resolve();
        options.token_pin = self
            .tls
            .hsm
            .token_pin(&self.key, self.state_dir.as_deref())?;
        let auth = |ca| ClientAuth::new(ca, self.allow_client.clone()).with_crls(self.crl.clone());
        let auth = self.client_ca.clone().map(auth);
        options.client_auth = auth.map(|auth| auth.with_crl_exemptions(self.crl_exempt.clone()));
        Ok(options)
    }

    fn identities(&self) -> anyhow::Result<Identities> {
        if self.cert.is_empty() {
            let dir = self.state_dir.clone().or_else(default_state_dir);
            let dir = dir.context("this user has no home directory; give --state-dir")?;
            return Ok(Identities::Localhost(Localhost::new(std::path::absolute(
                dir,
            )?)));
        }
        let files = self.tls.hsm.identities(&self.cert, &self.key)?;
        Ok(Identities::Files(files))
    }
}

pub(crate) fn run(args: Args, backend: &'static str) -> anyhow::Result<()> {
    let process = Process::start()?;
    let tls = args.options()?;
    let hsm = args.tls.hsm.log_in(&tls.tls)?;
    let is_open =
        tls.client_auth.is_none() && hsm.is_none() && tls.tls.protocols.contains(&Protocol::Tls13);
    let ca_file = match &tls.identities {
        Identities::Localhost(kept) if is_open => Some(kept.ca_file()),
        _ => None,
    };
    let is_page = args.upstream.is_none();
    let header = args.header();
    let (job, service) = match args.upstream {
        Some(upstream) => (
            format!("proxying to {upstream}"),
            Service::Proxy {
                tls,
                upstream,
                header,
            },
        ),
        None => ("serving the status page".into(), Service::StatusPage(tls)),
    };
    let job = job + &hsm.as_ref().map(Login::clause).unwrap_or_default();
    let mut options = ServerOptions::new(args.limits.resolve());
    options.trusted_proxies = args.accept_proxy_from;
    process.run(
        service,
        options,
        backend,
        (args.listen, &args.operator),
        |address| {
            let invitation = ca_file.and_then(|ca_file| invitation(address, &ca_file, is_page));
            listen::banner(address, &job, backend) + &invitation.unwrap_or_default()
        },
    )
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
