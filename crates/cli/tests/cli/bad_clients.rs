//! Awkward clients are served, and broken ones lose only their own connection.

use std::io::{BufRead, BufReader, Read, Write};
use std::thread::{self, sleep};
use std::time::Duration;

use crate::support::{Client, Server, assert_has, get, listener};

const RECORD_HEADER_LEN: usize = 5;

fn record(payload: &[u8]) -> Vec<u8> {
    [
        &[22, 3, 1],
        &(payload.len() as u16).to_be_bytes()[..],
        payload,
    ]
    .concat()
}

/// Completes a handshake for each `at`, with the hello's record sent as `send` sees fit.
fn split_everywhere(from: usize, send: impl Fn(&mut dyn Write, &[u8], usize)) {
    for engine in ["rustls", "native"] {
        split_on(Server::start(&format!("--engine {engine}")), from, &send);
    }
    // With both engines on its port, the server reads each hello itself to choose between them.
    let proxy = format!("--protocol tls13,pqlim --upstream {}", upstream());
    split_on(Server::start(&proxy), from, &send);
}

/// The address of a server that reads the head of each request, and closes.
fn upstream() -> String {
    let (listener, address) = listener();
    thread::spawn(move || {
        for stream in listener.incoming().map_while(Result::ok) {
            let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
            lines.find(String::is_empty);
        }
    });
    address
}

fn split_on(server: Server, from: usize, send: impl Fn(&mut dyn Write, &[u8], usize)) {
    let mut client = Client::new(&server);
    client.0.resumption = rustls::client::Resumption::disabled();
    let len = client.open_with_hello(&server).1.len();
    server.logs_connection(&["outcome=no-hello"]);
    assert!(len > 1216);

    for at in from..len {
        let (mut stream, hello) = client.open_with_hello(&server);
        send(&mut stream.sock, &hello, at);
        get(&mut stream, "GET / HTTP/1.1").unwrap_or_else(|error| panic!("at {at}: {error}"));
        stream.conn.send_close_notify();
        // Only the proxy waits for it.
        stream.flush().ok();
        server.logs_connection(&["group=X25519MLKEM768", "retry=false", "outcome=ok"]);
    }
}

#[test]
fn a_hello_may_be_split_across_writes_at_any_byte() {
    split_everywhere(1, |socket, hello, at| {
        socket.write_all(&hello[..at]).unwrap();
        sleep(Duration::from_millis(1));
        socket.write_all(&hello[at..]).unwrap();
    });
}

#[test]
fn a_hello_may_be_split_across_records_at_any_byte() {
    split_everywhere(RECORD_HEADER_LEN + 1, |socket, hello, at| {
        let records = [record(&hello[RECORD_HEADER_LEN..at]), record(&hello[at..])];
        socket.write_all(&records.concat()).unwrap();
    });
}

#[test]
fn a_hello_may_have_a_record_for_every_byte() {
    let server = Server::start("");
    let (mut stream, hello) = Client::new(&server).open_with_hello(&server);
    let records: Vec<u8> = hello[RECORD_HEADER_LEN..]
        .chunks(1)
        .flat_map(record)
        .collect();
    stream.sock.write_all(&records).unwrap();
    get(&mut stream, "GET / HTTP/1.1").unwrap();
    server.logs_connection(&["group=X25519MLKEM768", "retry=false", "outcome=ok"]);
}

/// Sends `bytes` beside a healthy connection, which must survive, and returns the answer.
#[track_caller]
fn answer_to(server: &Server, bytes: &[u8], logged: &[&str]) -> Vec<u8> {
    let mut bystander = Client::new(server).handshake(server);
    let (mut socket, mut answer) = (server.tcp(), Vec::new());
    // The server may close with our bytes unread, which resets the connection.
    socket.write_all(bytes).ok();
    socket.read_to_end(&mut answer).ok();
    server.logs_connection(logged);
    assert_has(&get(&mut bystander, "GET / HTTP/1.1").unwrap(), &["200 OK"]);
    server.logs_connection(&["outcome=ok"]);
    answer
}

#[test]
fn garbage_ends_its_connection() {
    let server = Server::start("");
    let failed = "outcome=handshake-failed";
    answer_to(&server, b"SSH-2.0-OpenSSH\r\n", &[failed, "not TLS"]);
    answer_to(&server, &[0xff; 300], &[failed, "not TLS"]);
    answer_to(
        &server,
        &record(&[1, 0, 0, 2, 3, 3]),
        &[failed, "corrupt message"],
    );
    answer_to(
        &server,
        &record(&[1, 0xff, 0xff, 0xff]),
        &[failed, "larger than the limit"],
    );
}

#[test]
fn an_endless_hello_ends_at_the_limit() {
    let endless = [record(&[1, 0, 0xff, 0xff]), record(&[0; 100]).repeat(700)].concat();
    answer_to(
        &Server::start(""),
        &endless,
        &["outcome=handshake-failed", "larger than the limit"],
    );
}

#[test]
fn plain_http_is_told_to_use_https() {
    let logged = ["outcome=handshake-failed", "plain HTTP"];
    let answer = answer_to(&Server::start(""), b"GET / HTTP/1.1\r\n\r\n", &logged);
    assert_has(
        &String::from_utf8(answer).unwrap(),
        &["HTTP/1.1 400", "https://"],
    );
}

#[test]
fn a_key_share_out_of_range_gets_illegal_parameter() {
    let server = Server::start("");
    let (_, mut hello) = Client::new(&server).open_with_hello(&server);
    server.logs_connection(&["outcome=no-hello"]);
    // X25519MLKEM768 and 1216 bytes; then the first coefficient, which becomes q = 0xd01.
    let entry = hello
        .windows(4)
        .position(|bytes| bytes == [0x11, 0xec, 0x04, 0xc0]);
    hello[entry.unwrap() + 4..][..2].copy_from_slice(&[0x01, 0x0d]);
    let answer = answer_to(
        &server,
        &hello,
        &["outcome=handshake-failed", "invalid key share"],
    );
    assert_eq!(answer, [21, 3, 3, 0, 2, 2, 47]);
}

#[test]
fn a_stalled_client_is_dropped_at_any_stage() {
    let server = Server::start("--handshake-timeout 2");
    let (_, hello) = Client::new(&server).open_with_hello(&server);
    server.logs_connection(&["outcome=no-hello"]);
    for sent in [0, 100, hello.len()] {
        answer_to(
            &server,
            &hello[..sent],
            &["outcome=handshake-timeout", "within 2s"],
        );
    }
}

#[test]
fn a_hello_that_only_rustls_can_read_or_judge_gets_its_answer() {
    for args in ["", "--protocol tls13,pqlim"] {
        let server = Server::start(args);
        let (_, hello) = Client::new(&server).open_with_hello(&server);
        let message = &hello[RECORD_HEADER_LEN..];
        let first_record = |bytes: &[u8]| {
            let (mut socket, mut answer) = (server.tcp(), [0; 7]);
            socket.write_all(bytes).unwrap();
            socket.read_exact(&mut answer).unwrap();
            (answer[0], answer[5], answer[6])
        };
        let with_extension = |kind: u16, len: u16| {
            let mut message = [message, &kind.to_be_bytes(), &len.to_be_bytes()].concat();
            message.resize(message.len() + usize::from(len), 0);
            // Past the version, the random, the session id, the suites and the compression.
            let suites = 4 + 2 + 32 + 1 + usize::from(message[38]);
            let extensions = suites + 2 + usize::from(message[suites + 1]) + 2;
            for at in [2, extensions] {
                let len = (message.len() - at - 2) as u16;
                message[at..at + 2].copy_from_slice(&len.to_be_bytes());
            }
            record(&message)
        };
        let server_hello = (22, 2, 0);
        assert_eq!(first_record(&with_extension(65355, 0)), server_hello);
        let ssl_3 = [&message[..4], &[3, 0], &message[6..]].concat();
        assert!(matches!(
            first_record(&record(&ssl_3)),
            (22, 2, 0) | (21, 2, _)
        ));
        // Padding (RFC 7685), past what a record may hold.
        for len in [16_000, 20_000] {
            assert!(
                matches!(
                    first_record(&with_extension(21, len)),
                    (22, 2, 0) | (21, 2, 22 | 50)
                ),
                "{len}"
            );
        }
        assert_eq!(first_record(&[23, 3, 3, 0, 9]), (21, 2, 10));
    }
}
