//! curl and Python as clients, and Python as a server.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Result, ensure};

use super::HYBRID;
use super::daemon::require_hybrid_in;
use super::site::Site;
use crate::process::{self, Process};

/// `s_server` puts this on its page.
const PAGE: &str = "Ciphers supported in s_server binary";

const PYTHON_CLIENT: &str = "
import ssl, sys, urllib.request as request
handler = request.HTTPSHandler(context=ssl.create_default_context(cafile='cert'))
print(request.build_opener(request.ProxyHandler({}), handler).open(sys.argv[1]).read())
";

const PYTHON_SERVER: &str = "
import http.server, os, ssl
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain('cert', 'cert.key')
server = http.server.HTTPServer(('127.0.0.1', 0), http.server.SimpleHTTPRequestHandler)
server.socket = context.wrap_socket(server.socket, server_side=True)
print(os.getpid(), server.server_port, flush=True)
server.serve_forever()
";

pub(super) fn curl(site: &Site) -> Result<()> {
    let flags = "--disable --silent --show-error --fail --noproxy * --cacert cert";
    fetches(site, &site.openssl.program("bin/curl"), flags)
}

pub(super) fn python(site: &Site) -> Result<()> {
    let python = &site.openssl.program("bin/python3");
    site.write("client.py", PYTHON_CLIENT)?;
    fetches(site, python, "client.py")?;

    let server = Process::start(site.configured(python, "-c")?.arg(PYTHON_SERVER))?;
    let (pid, port) = server.wait_for_line("its port", |line| {
        let (pid, port) = line.split_once(' ')?;
        pid.parse().ok().zip(port.parse().ok())
    })?;
    require_hybrid_in(
        site,
        SocketAddr::from(([127, 0, 0, 1], port)),
        &BTreeSet::from([pid]),
    )
}

fn fetches(site: &Site, program: &Path, flags: &str) -> Result<()> {
    let (_server, address) = site.peer_server(HYBRID)?;
    let arguments = &format!("{flags} https://{address}/");
    let (status, output) = Process::start(&mut site.command(program, arguments))?.finish()?;
    ensure!(!status.success(), "it needs no provider: {output}");
    output.require("handshake failure")?;

    site.write("announce", "echo $$ > pid; exec \"$@\"")?;
    for mut command in [
        site.configured("sh", "announce")?,
        site.exec("sh", "announce"),
    ] {
        site.write("trace", "")?;
        process::run(command.arg(program).args(arguments.split(' ')))?.require(PAGE)?;
        let (traced, pid) = (site.traced("decapsulate"), site.read("pid").trim().parse()?);
        ensure!(
            traced == BTreeSet::from([pid]),
            "Kemlane ran in {traced:?}, not in {pid}"
        );
    }

    let (_server, address) = site.peer_server("P-256")?;
    let classical = format!("{flags} https://{address}/");
    process::run(&mut site.configured(program, &classical)?)?.require(PAGE)
}
