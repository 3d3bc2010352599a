//! The proxy, while a peer is far behind what the kernel has taken for it.

#![cfg(target_os = "linux")]

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use socket2::SockRef;

use crate::proxy::{pass, relayed};
use crate::support::{PATIENCE, Server, Tls};

/// Far more than a reader's buffer, and less than the proxy's send queue.
const MESSAGE_LEN: usize = 512 << 10;
const PIECE_LEN: usize = 16 << 10;
const PAUSE: Duration = Duration::from_millis(100);

fn message() -> Vec<u8> {
    vec![b'a'; MESSAGE_LEN]
}

fn with_small_buffers(args: &str) -> (Server, Tls, TcpStream) {
    let (server, client, upstream) = relayed(args);
    for socket in [&client.sock, &upstream] {
        SockRef::from(socket)
            .set_recv_buffer_size(64 << 10)
            .unwrap();
    }
    (server, client, upstream)
}

/// Returns once the proxy has acknowledged the answer and the FIN.
fn answer_and_close(mut upstream: TcpStream) {
    upstream.write_all(&message()).unwrap();
    SockRef::from(&upstream).set_linger(Some(PATIENCE)).unwrap();
}

#[track_caller]
fn assert_whole_and_clean(client: Tls) {
    assert_eq!(io::read_to_string(client).unwrap().len(), MESSAGE_LEN);
}

/// Takes over 3 s, and then requires that the connection still works.
fn pass_slowly(from: &mut (impl Read + Write), to: &mut (impl Read + Write)) {
    from.write_all(&message()).unwrap();
    from.flush().unwrap();
    for _ in 0..MESSAGE_LEN / PIECE_LEN {
        thread::sleep(PAUSE);
        to.read_exact(&mut [0; PIECE_LEN]).unwrap();
    }
    pass(b"thanks", to, from);
}

#[test]
fn a_slow_download_is_not_idle() {
    let (_server, mut client, mut upstream) = with_small_buffers("--idle-timeout 2");
    pass_slowly(&mut upstream, &mut client);
}

#[test]
fn a_slow_upload_is_not_idle() {
    let (_server, mut client, mut upstream) = with_small_buffers("--idle-timeout 2");
    pass_slowly(&mut client, &mut upstream);
}

#[test]
fn a_stalled_reader_is_idle_but_keeps_an_answer_that_had_ended() {
    let (server, client, upstream) = with_small_buffers("--idle-timeout 2");
    answer_and_close(upstream);
    server.logs_connection(&["outcome=idle-timeout"]);
    assert_whole_and_clean(client);
}

#[test]
fn an_answer_survives_writes_to_an_upstream_that_has_closed() {
    let (server, mut client, upstream) = with_small_buffers("");
    answer_and_close(upstream);
    for _ in 0..5 {
        client.write_all(b"x").unwrap();
        thread::sleep(PAUSE);
    }
    assert_whole_and_clean(client);
    server.logs_connection(&["outcome=upstream-error"]);
}

#[test]
fn discarded_input_does_not_hold_a_connection_open() {
    // Whether the client leaves a long answer unread, or has been sent a whole empty one.
    for (args, close) in [("--idle-timeout 2", answer_and_close as fn(_)), ("", drop)] {
        let (server, mut client, upstream) = with_small_buffers(args);
        close(upstream);
        let deadline = Instant::now() + PATIENCE;
        while client.write_all(b"x").is_ok() {
            assert!(Instant::now() < deadline);
            thread::sleep(PAUSE);
        }
        server.logs_connection(&["outcome=upstream-error"]);
    }
}

#[test]
fn what_came_before_a_failure_arrives_before_the_reset() {
    let (server, mut client, mut upstream) = with_small_buffers("");
    client.write_all(&message()).unwrap();
    client.flush().unwrap();
    drop(client);
    thread::sleep(5 * PAUSE);
    let mut received = Vec::new();
    let error = upstream.read_to_end(&mut received).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::ConnectionReset);
    assert_eq!(received.len(), MESSAGE_LEN);
    server.logs_connection(&["outcome=no-close-notify"]);
}

#[test]
fn a_client_that_is_still_uploading_has_time_to_read_a_refusal() {
    let (server, mut client, mut upstream) = with_small_buffers("");
    client.write_all(b"unread").unwrap();
    upstream.peek(&mut [0]).unwrap();
    pass(b"too large", &mut upstream, &mut client);
    // Closing with input unread sends a reset, and no FIN.
    drop(upstream);
    for _ in 0..3 {
        thread::sleep(PAUSE);
        client
            .write_all(b"x")
            .and_then(|()| client.flush())
            .unwrap();
    }
    server.logs_connection(&["outcome=upstream-error"]);
}
