//! What a peer can send before any key is agreed, a request's head, and one connection too many.

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::thread;

use anyhow::Result;
use kemlane_net::Engine;
use tokio::io::{AsyncWrite, AsyncWriteExt};

use super::forger::{HANDSHAKE, LONGEST_MESSAGE, message_header, record};
use super::{PROMPT, Trial};
use crate::soak::site::{Site, Stack};
use crate::soak::traffic::{dial, for_each};

const CONNECTIONS: usize = 8;
const FULL_RECORD: usize = 1 << 14;

pub(super) async fn check(trial: &mut Trial<'_>, stack: Stack) -> Result<()> {
    let serve = Site::serve_arguments(stack);
    let server = trial.daemon(&format!("{serve} --max-connections {CONNECTIONS}"))?;
    let client = trial.site.client(stack, &server)?;

    for len in [(64 << 10) + 1, LONGEST_MESSAGE] {
        let offend = async { send(dial(client.server).await?, &long_message(1, len)).await };
        let case = format!("{stack}: a ClientHello of {len}");
        trial
            .logs(&server, &case, "ClientHello is larger than", offend)
            .await;
    }
    // rustls allows every record the 2,048 bytes that TLS 1.2 gives to encryption.
    let longest = FULL_RECORD + if stack == Stack::Rustls { 2047 } else { 0 };
    for len in [longest + 1, u16::MAX.into()] {
        let header = &record(HANDSHAKE, &vec![0; len])[..5];
        let offend = async { send(dial(client.server).await?, header).await };
        let case = format!("{stack}: a record of {len}");
        trial
            .logs(&server, &case, "longer than TLS allows", offend)
            .await;
    }
    for len in [(64 << 10) + 1, 16 << 20] {
        let (start, end) = ("GET / HTTP/1.1\r\nHost: localhost\r\nPadding: ", "\r\n\r\n");
        let head = [start, &"a".repeat(len - start.len() - end.len()), end].concat();
        let offend = async {
            let stream = client.handshake(dial(client.server).await?).await?;
            send(stream, head.as_bytes()).await
        };
        let case = format!("{stack}: a request's head of {len}");
        trial.logs(&server, &case, "too large", offend).await;
    }
    for count in [CONNECTIONS + 1, 200] {
        server.require_no_leaked_descriptor().await?;
        let offend = for_each(0..count, |_| dial(client.server));
        let case = format!("{stack}: {count} connections");
        trial
            .logs(&server, &case, "--max-connections", offend)
            .await;
    }
    let result = server.require_no_leaked_descriptor().await;
    server.stop(result).await?;
    server_hellos(trial, stack)
}

/// `connect`, against a server that begins a ServerHello that is too long.
fn server_hellos(trial: &mut Trial<'_>, stack: Stack) -> Result<()> {
    let (longest, cause) = match stack.engine() {
        Engine::Rustls => (0xffff, "limit of 65535"),
        // No flag raises this limit, so no advice may follow it.
        _ => (129 << 10, "the limit is 132096\n"),
    };
    for len in [longest + 1, LONGEST_MESSAGE] {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = listener.local_addr()?;
        thread::spawn(move || {
            let (mut tcp, _) = listener.accept()?;
            let header = record(HANDSHAKE, &message_header(2, len));
            tcp.write_all(&header)?;
            io::copy(&mut tcp, &mut io::sink())
        });
        let connect = format!("connect {address} --ca root.pem {}", stack.flags());
        trial.refuses(&connect, cause);
    }
    Ok(())
}

/// The records of a handshake message of zeros.
fn long_message(kind: u8, len: usize) -> Vec<u8> {
    let message = [&message_header(kind, len)[..], &vec![0; len]].concat();
    let records = message.chunks(FULL_RECORD).map(|it| record(HANDSHAKE, it));
    records.collect::<Vec<_>>().concat()
}

/// Writes until the server hangs up, which it may well do first.
pub(super) async fn send<S: AsyncWrite + Unpin>(mut stream: S, bytes: &[u8]) -> Result<S> {
    let write = async {
        stream.write_all(bytes).await?;
        stream.flush().await
    };
    tokio::time::timeout(PROMPT, write).await?.ok();
    Ok(stream)
}
