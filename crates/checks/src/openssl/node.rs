//! Node, which has an OpenSSL of its own and reads other lines of the configuration.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use super::installation::{Installation, Setup};
use crate::process;

/// A server and its client, which prints what it was sent.
const PROGRAM: &str = "
const tls = require('tls'), pem = require('fs').readFileSync(process.argv[1]);
const server = tls.createServer({key: pem, cert: pem}, socket => socket.end('served by OpenSSL '));
server.listen(0, '127.0.0.1', () => tls
    .connect({host: '127.0.0.1', port: server.address().port, ca: pem})
    .on('data', text => console.log(text + process.versions.openssl))
    .on('end', () => server.close()));
";

pub(super) fn check(openssl: &Installation) -> Result<String> {
    let folder = openssl.folder()?;
    folder.configure(openssl, "")?;
    let run = |mut node: Command| {
        fs::write(folder.file("trace"), "")?;
        let output = process::run(node.args(["-e", PROGRAM]).arg(openssl.file("P-256.pem")))?;
        output.require("served by")?;
        ensure!(output.stderr.is_empty(), "{output}");
        Ok(output.stdout.trim().to_owned())
    };
    let exec = folder.kemlane(openssl, "exec --base /dev/null -- node");
    for node in [folder.program("node", Setup::Written), exec] {
        run(node)?;
        folder.require_event("encapsulate", "X25519MLKEM768")?;
        folder.require_event("decapsulate", "X25519MLKEM768")?;
    }
    fs::remove_file(folder.file("module.so"))?;
    let seen = run(folder.program("node", Setup::Written))?;
    ensure!(folder.trace().is_empty(), "the module is still there");
    Ok(seen)
}
