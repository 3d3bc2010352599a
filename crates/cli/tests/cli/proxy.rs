//! `serve --upstream`.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use kemlane_kit::process::Signal;
use socket2::SockRef;

use crate::support::{Client, Run, Server, Tls, accept, assert_reset, bound, listener};

fn start(args: &str) -> (Server, TcpListener) {
    let (upstream, address) = listener();
    (
        Server::start(&format!("--upstream {address} {args}")),
        upstream,
    )
}

/// Both ends of a connection that has carried a greeting each way, the upstream's first.
pub(crate) fn relayed(args: &str) -> (Server, Tls, TcpStream) {
    let (server, upstream) = start(args);
    let mut client = Client::new(&server).handshake(&server);
    let mut upstream = accept(&upstream);
    pass(b"220 ready", &mut upstream, &mut client);
    pass(b"hello", &mut client, &mut upstream);
    (server, client, upstream)
}

#[track_caller]
pub(crate) fn pass(message: &[u8], from: &mut impl Write, to: &mut impl Read) {
    from.write_all(message).unwrap();
    let mut received = vec![0; message.len()];
    to.read_exact(&mut received).unwrap();
    assert_eq!(received, message);
}

pub(crate) fn half_close(client: &mut Tls) {
    client.conn.send_close_notify();
    client.flush().unwrap();
}

pub(crate) fn reset(socket: TcpStream) {
    SockRef::from(&socket)
        .set_linger(Some(Duration::ZERO))
        .unwrap();
}

#[test]
fn the_client_may_finish_first() {
    let (server, mut client, mut upstream) = relayed("");
    half_close(&mut client);
    assert_eq!(io::read_to_string(&upstream).unwrap(), "");
    upstream.write_all(b"answer").unwrap();
    drop(upstream);
    assert_eq!(io::read_to_string(client).unwrap(), "answer");
    server.logs_connection(&["sni=\"localhost\"", "outcome=ok"]);
}

#[test]
fn the_upstream_may_finish_first() {
    let (server, mut client, upstream) = relayed("");
    upstream.shutdown(Shutdown::Write).unwrap();
    assert_eq!(io::read_to_string(&mut client).unwrap(), "");
    client.write_all(b"more").unwrap();
    half_close(&mut client);
    drop(client);
    // The proxy has closed its socket before the upstream reads: nothing may be lost by that.
    server.logs_connection(&["outcome=ok"]);
    assert_eq!(io::read_to_string(upstream).unwrap(), "more");
}

#[test]
fn a_truncated_stream_resets_the_upstream() {
    let (server, client, mut upstream) = relayed("");
    client.sock.shutdown(Shutdown::Write).unwrap();
    assert_reset(&mut upstream);
    server.logs_connection(&["outcome=no-close-notify"]);
}

#[test]
fn a_client_that_leaves_our_close_notify_unread_has_done_no_harm() {
    let (server, client, upstream) = relayed("");
    upstream.shutdown(Shutdown::Write).unwrap();
    client.sock.peek(&mut [0]).unwrap();
    drop(client);
    server.logs_connection(&["outcome=no-close-notify"]);
}

#[test]
fn a_client_that_only_sends_has_nothing_unread_and_one_that_reads_can_resume() {
    let (server, upstream) = start("");
    let client = Client::new(&server);
    let mut sender = client.handshake(&server);
    let mut collector = accept(&upstream);
    pass(b"line", &mut sender, &mut collector);
    sender.sock.set_nonblocking(true).unwrap();
    let unread = sender.sock.peek(&mut [0]).unwrap_err();
    assert_eq!(unread.kind(), io::ErrorKind::WouldBlock);
    sender.sock.set_nonblocking(false).unwrap();

    pass(b"answer", &mut collector, &mut sender);
    let again = client.handshake(&server);
    assert_eq!(
        again.conn.handshake_kind(),
        Some(rustls::HandshakeKind::Resumed)
    );
}

/// The timer's kind is 2 for keepalive (proc_net_tcp in the kernel's documentation).
#[cfg(target_os = "linux")]
#[test]
fn both_of_the_proxys_sockets_are_kept_alive() {
    let (server, client, upstream) = relayed("");
    let own_ends = [
        (server.address, client.sock.local_addr().unwrap()),
        (
            upstream.peer_addr().unwrap(),
            upstream.local_addr().unwrap(),
        ),
    ];
    for (own, peer) in own_ends {
        let ends = format!("{:04X} 0100007F:{:04X} ", own.port(), peer.port());
        kemlane_kit::process::wait_until("a keepalive timer", || {
            let table = std::fs::read_to_string("/proc/net/tcp").unwrap();
            let row = table.lines().find(|row| row.contains(&ends));
            row.is_some_and(|row| row.split_whitespace().nth(5).unwrap().starts_with("02:"))
        })
        .unwrap();
    }
}

#[test]
fn a_client_that_dies_after_its_close_notify_frees_its_place() {
    let (server, mut client, upstream) = relayed("");
    half_close(&mut client);
    assert_eq!(io::read_to_string(&upstream).unwrap(), "");
    reset(client.sock);
    server.logs_connection(&["outcome=client-error"]);
}

#[test]
fn a_forged_record_resets_the_upstream() {
    let (server, mut client, mut upstream) = relayed("");
    client
        .sock
        .write_all(&[&[23, 3, 3, 0, 32], &[0; 32][..]].concat())
        .unwrap();
    assert_reset(&mut upstream);
    server.logs_connection(&["outcome=client-error", "cannot decrypt"]);
}

#[test]
fn a_reset_is_passed_on_either_way() {
    let (server, client, mut upstream) = relayed("");
    reset(client.sock);
    assert_reset(&mut upstream);
    server.logs_connection(&["outcome=client-error"]);

    let (server, mut client, upstream) = relayed("");
    reset(upstream);
    assert_reset(&mut client);
    server.logs_connection(&["outcome=upstream-error"]);
}

#[test]
fn a_reset_that_a_write_discovers_is_no_clean_end() {
    let (server, mut client, upstream) = relayed("");
    client
        .sock
        .set_write_timeout(Some(Duration::from_millis(200)))
        .unwrap();
    // Until every buffer on the way is full, and the proxy waits to write.
    while client.conn.write_tls(&mut client.sock).is_ok() {
        if !client.conn.wants_write() {
            client.conn.writer().write_all(&[0; 1 << 14]).unwrap();
        }
    }
    reset(upstream);
    server.logs_connection(&["outcome=upstream-error"]);
    // Read beneath rustls, which would try to write first: no close_notify may have come.
    let error = client.sock.read(&mut [0]).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::ConnectionReset);
}

#[test]
fn a_killed_proxy_resets_both_sides() {
    let (server, mut client, mut upstream) = relayed("");
    server.signal(Signal::KILL);
    assert_reset(&mut upstream);
    assert_reset(&mut client);
}

#[test]
fn the_upstream_hears_nothing_before_the_clients_finished() {
    let (server, upstream) = start("");
    let (mut client, hello) = Client::new(&server).open_with_hello(&server);
    client.sock.write_all(&hello).unwrap();
    client.sock.read_exact(&mut [0; 1200]).unwrap();
    thread::sleep(Duration::from_millis(200));
    drop(client);
    server.logs_connection(&["outcome=handshake-failed"]);
    upstream.set_nonblocking(true).unwrap();
    assert_eq!(
        upstream.accept().unwrap_err().kind(),
        io::ErrorKind::WouldBlock
    );
}

#[test]
fn an_upstream_that_is_down_resets_the_client() {
    let (_port, address) = bound();
    let server = Server::start(&format!("--upstream {address}"));
    assert_reset(&mut Client::new(&server).handshake(&server));
    server.logs_connection(&["outcome=upstream-error", "cannot connect"]);
}

/// Linux ignores a SYN while the listener's queue is full.
#[cfg(target_os = "linux")]
#[test]
fn an_upstream_that_does_not_answer_times_out() {
    let (port, address) = bound();
    port.listen(0).unwrap();
    let _queued = TcpStream::connect(address).unwrap();
    let server = Server::start(&format!("--upstream {address} --upstream-timeout 200ms"));
    assert_reset(&mut Client::new(&server).handshake(&server));
    server.logs_connection(&["outcome=upstream-error", "timed out"]);
}

#[test]
fn traffic_either_way_holds_off_the_idle_timeout() {
    let (server, mut client, mut upstream) = relayed("--idle-timeout 2");
    for _ in 0..12 {
        thread::sleep(Duration::from_millis(200));
        pass(b"tick", &mut upstream, &mut client);
    }
    assert_reset(&mut client);
    assert_reset(&mut upstream);
    server.logs_connection(&["outcome=idle-timeout"]);
}

#[test]
fn alpn_follows_the_servers_order() {
    let (server, _upstream) = start("--alpn h2,http/1.1");
    server
        .connect("--alpn imap")
        .fails(1, "none of the application protocols");
    server.logs_connection(&["outcome=handshake-failed", "ALPN"]);
    assert_eq!(server.report("--alpn http/1.1,h2")["alpn"], "h2");
}

#[cfg(target_os = "linux")]
#[test]
fn a_gibibyte_passes_each_way_intact_in_flat_memory() {
    const BLOCK_LEN: usize = 1 << 16;
    const BLOCKS: u64 = (1 << 30) / BLOCK_LEN as u64;

    /// Blocks differ by their number, so that loss, repetition and reordering all show.
    fn for_each_block(mut visit: impl FnMut(&[u8])) {
        let mut block: Vec<u8> = (0..BLOCK_LEN).map(|i| (i % 251) as u8).collect();
        for number in 0..BLOCKS {
            block[..8].copy_from_slice(&number.to_le_bytes());
            visit(&block);
        }
    }

    fn transfer(from: &mut (impl Write + Send), to: &mut impl Read) {
        thread::scope(|scope| {
            scope.spawn(|| {
                for_each_block(|block| from.write_all(block).unwrap());
                from.flush().unwrap();
            });
            // With the reader away, a proxy without back-pressure would swell.
            thread::sleep(Duration::from_secs(1));
            let mut received = vec![0; BLOCK_LEN];
            for_each_block(|block| {
                to.read_exact(&mut received).unwrap();
                assert!(received == block);
            });
        });
    }

    let (server, mut client, mut upstream) = relayed("");
    let peak_kib = || server.process.kib("status", "VmHWM").unwrap();
    let before = peak_kib();
    transfer(&mut client, &mut upstream);
    transfer(&mut upstream, &mut client);
    let after = peak_kib();
    println!("peak memory: {before} KiB before, {after} KiB after");
    assert!(after < before + 4096);

    half_close(&mut client);
    assert_eq!(io::read_to_string(upstream).unwrap(), "");
    assert_eq!(io::read_to_string(client).unwrap(), "");
    server.logs_connection(&["outcome=ok"]);
}

#[test]
fn data_that_arrives_with_a_bad_record_is_delivered_first() {
    for engine in ["rustls", "native"] {
        let (_server, mut client, mut upstream) = relayed(&format!("--engine {engine}"));
        let mut records = Vec::new();
        client.conn.writer().write_all(b"last words").unwrap();
        client.conn.write_tls(&mut records).unwrap();
        records.extend([&[23, 3, 3, 0, 32], &[0; 32][..]].concat());
        client.sock.write_all(&records).unwrap();
        let mut received = Vec::new();
        let error = upstream.read_to_end(&mut received).unwrap_err();
        assert_eq!(
            (&received[..], error.kind()),
            (&b"last words"[..], io::ErrorKind::ConnectionReset)
        );
    }
}

#[test]
fn a_stream_that_stops_within_a_record_is_an_error() {
    for part in [&[23, 3][..], &[23, 3, 3, 0, 32, 0]] {
        let (server, mut client, mut upstream) = relayed("");
        client.sock.write_all(part).unwrap();
        drop(client);
        assert_reset(&mut upstream);
        server.logs_connection(&["outcome=client-error", "without closing TLS"]);
    }
}

#[test]
fn a_client_that_half_closes_without_close_notify_still_gets_its_answer() {
    let (server, client, mut upstream) = relayed("");
    client.sock.shutdown(Shutdown::Write).unwrap();
    thread::sleep(Duration::from_millis(300));
    upstream.write_all(b"answer").unwrap();
    drop(upstream);
    assert_eq!(io::read_to_string(client).unwrap(), "answer");
    server.logs_connection(&["outcome=no-close-notify"]);
}
