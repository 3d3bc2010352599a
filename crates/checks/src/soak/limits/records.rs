//! What a TLS 1.3 client can send under encryption. KEMTLS shares that code.

use std::fs;
use std::net::SocketAddr;

use anyhow::Result;
use kemlane_net::Connector;
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::Trial;
use super::forger::{
    APPLICATION_DATA, Forger, HANDSHAKE, LONGEST_MESSAGE, message_header, record, u24,
};
use super::peers::send;
use crate::soak::echo::Echo;
use crate::soak::flights;
use crate::soak::site::{Site, Stack};
use crate::soak::traffic::{Client, dial};

const CERTIFICATE: u8 = 11;
const KEY_UPDATE: u8 = 24;

pub(super) async fn check(trial: &mut Trial<'_>, stack: Stack) -> Result<()> {
    if stack == Stack::Kemtls {
        return Ok(());
    }
    in_the_handshake(trial, stack).await?;
    after_the_handshake(trial, stack).await
}

async fn in_the_handshake(trial: &mut Trial<'_>, stack: Stack) -> Result<()> {
    let site = trial.site;
    let serve = Site::serve_arguments(stack);
    let server = trial.daemon(&format!("{serve} --client-ca root.pem"))?;
    let client = logging_client(site, stack, server.address()?)?;

    let leaf = CertificateDer::from_pem_file(site.path("signing.pem"))?;
    let header = |len| message_header(CERTIFICATE, len).to_vec();
    let longest = if stack == Stack::Rustls {
        0xffff
    } else {
        512 << 10
    };
    let mut cases = vec![
        ("one byte too long", header(longest + 1), "limit"),
        ("16 MiB long", header(LONGEST_MESSAGE), "limit"),
        ("of 33 certificates", certificates(&leaf, 33), "limit of 32"),
        (
            "of 100 certificates",
            certificates(&leaf, 100),
            "limit of 32",
        ),
    ];
    if stack == Stack::Native {
        cases.push(("of 257 certificates", certificates(&leaf, 257), "over 256"));
        cases.push((
            "of 80,000 certificates",
            certificates(&[0], 80_000),
            "over 256",
        ));
    }
    for (case, message, cause) in cases {
        let offend = async {
            let (tcp, _) = flights::last_flight(&client).await?;
            let forger = forger(site, "CLIENT_HANDSHAKE_TRAFFIC_SECRET")?;
            send_sealed(tcp, forger, HANDSHAKE, message.chunks(1 << 14)).await
        };
        let case = format!("{stack}: a Certificate message {case}");
        trial.logs(&server, &case, cause, offend).await;
    }

    if stack == Stack::Native {
        for len in [(64 << 10) + 1, 4 << 20] {
            let offend = async {
                let hello = with_early_data(flights::hello(&client).await?);
                let early = vec![0; len];
                let early = early.chunks(8000).map(|it| record(APPLICATION_DATA, it));
                let records: Vec<_> = [hello].into_iter().chain(early).collect();
                send(dial(client.server).await?, &records.concat()).await
            };
            let case = format!("{stack}: 0-RTT data of {len}");
            trial
                .logs(&server, &case, "failed to decrypt", offend)
                .await;
        }
    }
    server.stop(Ok(())).await
}

async fn after_the_handshake(trial: &mut Trial<'_>, stack: Stack) -> Result<()> {
    let site = trial.site;
    let (serve, echo) = (Site::serve_arguments(stack), Echo::start()?);
    let server = trial.daemon(&format!("{serve} --upstream {}", echo.address))?;
    let client = logging_client(site, stack, server.address()?)?;

    let longest = if stack == Stack::Rustls {
        0xffff
    } else {
        129 << 10
    };
    let header = |len| vec![message_header(KEY_UPDATE, len).to_vec()];
    let cases = [
        (
            "a message one byte too long",
            HANDSHAKE,
            header(longest + 1),
            "limit",
        ),
        (
            "a message of 16 MiB",
            HANDSHAKE,
            header(LONGEST_MESSAGE),
            "limit",
        ),
        (
            "33 empty records",
            APPLICATION_DATA,
            vec![Vec::new(); 33],
            "without data",
        ),
        (
            "5,000 empty records",
            APPLICATION_DATA,
            vec![Vec::new(); 5000],
            "without data",
        ),
        (
            "a record one byte too long",
            APPLICATION_DATA,
            vec![vec![0; (1 << 14) + 1]],
            "longer than TLS allows",
        ),
        (
            "a record of 65,000",
            APPLICATION_DATA,
            vec![vec![0; 65_000]],
            "longer than TLS allows",
        ),
    ];
    for (case, kind, contents, cause) in cases {
        let offend = async {
            let (mut tcp, flight) = flights::last_flight(&client).await?;
            tcp.write_all(&flight).await?;
            let forger = forger(site, "CLIENT_TRAFFIC_SECRET_0")?;
            send_sealed(tcp, forger, kind, contents.iter().map(Vec::as_slice)).await
        };
        let case = format!("{stack}: {case} after the handshake");
        trial.logs(&server, &case, cause, offend).await;
    }
    server.stop(Ok(())).await
}

fn logging_client(site: &Site, stack: Stack, server: SocketAddr) -> Result<Client> {
    let mut options = site.client_options(stack)?;
    options.tls.key_log_file = Some(site.path("key-log"));
    let connector = Connector::new(options)?;
    Ok(Client { connector, server })
}

fn forger(site: &Site, label: &str) -> Result<Forger> {
    Forger::new(&fs::read_to_string(site.path("key-log"))?, label)
}

async fn send_sealed(
    tcp: TcpStream,
    mut forger: Forger,
    kind: u8,
    contents: impl Iterator<Item = &[u8]>,
) -> Result<TcpStream> {
    let records = contents.map(|content| forger.seal(kind, content));
    send(tcp, &records.collect::<Result<Vec<_>>>()?.concat()).await
}

/// A Certificate message with so many copies of one.
fn certificates(der: &[u8], count: usize) -> Vec<u8> {
    let list = [&u24(der.len()), der, &[0, 0]].concat().repeat(count);
    let body = [&[0][..], &u24(list.len()), &list].concat();
    [&message_header(CERTIFICATE, body.len())[..], &body].concat()
}

/// Adds the extension `early_data` to the record of a ClientHello.
fn with_early_data(hello: Vec<u8>) -> Vec<u8> {
    let mut body = hello[5 + 4..].to_vec();
    // After the version and the random: the session id, the suites and the compression methods.
    let mut at = 2 + 32;
    at += 1 + usize::from(body[at]);
    at += 2 + usize::from(u16::from_be_bytes([body[at], body[at + 1]]));
    at += 1 + usize::from(body[at]);
    body.extend([0, 42, 0, 0]);
    let extensions_len = (body.len() - at - 2) as u16;
    body[at..at + 2].copy_from_slice(&extensions_len.to_be_bytes());
    record(
        HANDSHAKE,
        &[&message_header(1, body.len())[..], &body].concat(),
    )
}
