//! curl and Chromium load a page that comes after a retry, their certificate and a KeyUpdate.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use kemlane_crypto::Side;
use kemlane_kit::Scratch;
use kemlane_net::Acceptor;
use kemlane_suite::Group;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinSet, spawn_blocking};

use super::Desk;
use super::case::{Case, KEYS, Stack};
use super::ours::{self, ANY_PORT, block_on};
use crate::interop::clients::{chromium_command, curl_command};
use crate::process::{self, Output};

const PAGE: &str = "This came under the next key";

pub(super) fn curl(desk: &Desk) -> Result<()> {
    let case = Case {
        key: KEYS[5],
        is_mutual: true,
        retry: true,
        ..Case::plain(Stack::Openssl, Side::Client)
    };
    let ([server, _], [chain, key]) = (
        desk.files(case, Side::Server),
        desk.files(case, Side::Client),
    );
    let output = load(desk, case, |url| {
        let mut command = curl_command(&desk.tools.curl, &server, url);
        command
            .args(["--curves", &case.group_names(Side::Client, ":")])
            .args(["--tls13-ciphers", case.suite.name(), "--cert"])
            .arg(&chain)
            .arg("--key")
            .arg(&key);
        Ok(command)
    })?;
    output.require(&format!("{} / {} / ", case.suite.name(), case.group.name()))?;
    output.require("(OUT), TLS handshake, CERT verify (15)")?;
    output.require("(IN), TLS handshake, Key update (24)")?;
    let hellos = output.stderr.matches("Client hello (1)").count();
    ensure!(hellos == 2, "{hellos} hellos from {output}");
    Ok(())
}

/// It lists this group, but sends no share for it.
pub(super) fn chromium(desk: &Desk) -> Result<()> {
    let case = Case {
        group: &Group::SECP384R1,
        is_mutual: true,
        retry: true,
        ..Case::plain(Stack::Openssl, Side::Client)
    };
    let home = Scratch::new()?;
    give_certificate(desk, case, &home)?;
    let command = |url: &str| {
        let mut command = chromium_command(&desk.tools.chromium, &home.path("profile"))?;
        command.env("HOME", home.path("")).arg(url);
        Ok(command)
    };
    load(desk, case, command).map(drop)
}

/// Puts the client's certificate where Chromium looks for one, and has it chosen without a dialog.
fn give_certificate(desk: &Desk, case: Case, home: &Scratch) -> Result<()> {
    let [chain, key] = desk.files(case, Side::Client);
    let export = "pkcs12 -export -passout pass:test -out client.p12 -in";
    let mut export = home.command(&desk.tools.openssl.path, export);
    process::run(export.arg(chain).arg("-inkey").arg(key))?;
    fs::create_dir_all(home.path(".pki/nssdb"))?;
    home.run(
        Path::new("certutil"),
        "-N --empty-password -d sql:.pki/nssdb",
    )
    .context("install NSS's tools: libnss3-tools on Debian")?;
    home.run(
        Path::new("pk12util"),
        "-i client.p12 -W test -d sql:.pki/nssdb",
    )?;

    let any = json!({ "https://127.0.0.1:*,*": { "setting": { "filters": [{}] } } });
    let settings = json!({ "exceptions": { "auto_select_certificate": any } });
    let preferences = json!({ "profile": { "content_settings": settings } });
    fs::create_dir_all(home.path("profile/Default"))?;
    Ok(fs::write(
        home.path("profile/Default/Preferences"),
        preferences.to_string(),
    )?)
}

/// A browser may open spare connections. Only one that negotiated `case` gets the page.
fn load(desk: &Desk, case: Case, client: impl Fn(&str) -> Result<Command>) -> Result<Output> {
    let acceptor = ours::acceptor(desk, case)?;
    block_on(async {
        let listener = TcpListener::bind(ANY_PORT).await?;
        let mut command = client(&format!("https://{}/", listener.local_addr()?))?;
        let mut client = spawn_blocking(move || process::run(&mut command));
        let (mut connections, mut failures) = (JoinSet::new(), Vec::new());
        let output = loop {
            tokio::select! {
                output = &mut client => break output?,
                accepted = listener.accept() => {
                    connections.spawn(respond(acceptor.clone(), accepted?.0, case));
                }
                Some(result) = connections.join_next() => failures.extend(result?.err()),
            }
        };
        let loaded = output.and_then(|output| output.require(PAGE).map(|()| output));
        loaded.map_err(|error| error.context(format!("the server's errors were {failures:?}")))
    })
}

async fn respond(acceptor: Acceptor, tcp: TcpStream, case: Case) -> Result<()> {
    let stream = acceptor.accept(tcp).await?;
    ours::require_negotiated(case, stream.negotiated())?;
    let (mut stream, mut request) = (BufReader::new(stream), String::new());
    while !request.ends_with("\r\n\r\n") {
        ensure!(stream.read_line(&mut request).await? > 0, "no request");
    }
    stream.get_mut().update_keys().await?;
    let response = format!("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{PAGE}");
    stream.write_all(response.as_bytes()).await?;
    Ok(stream.shutdown().await?)
}
