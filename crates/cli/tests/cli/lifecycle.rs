//! Running out of room, and stopping.

use std::io::{self, Read};
use std::net::TcpStream;

use kemlane_kit::process::Signal;
use tempfile::TempDir;

use crate::proxy::{half_close, pass, relayed};
use crate::support::{Client, Run, Server, assert_has, assert_reset, get, script};

#[test]
fn a_connection_over_the_limit_is_closed_and_the_rest_go_on() {
    let server = Server::start("--max-connections 2");
    let client = Client::new(&server);
    let mut open = [client.handshake(&server), client.handshake(&server)];
    assert_eq!(server.tcp().read(&mut [0]).unwrap(), 0);
    server.logs_connection(&["outcome=overloaded", "limit of 2"]);
    for stream in &mut open {
        get(stream, "GET / HTTP/1.1").unwrap();
        server.logs_connection(&["outcome=ok"]);
    }
    server.connect("").succeeds();
}

#[test]
fn running_out_of_descriptors_is_survived() {
    let dir = TempDir::new().unwrap();
    let line = r#"ulimit -n 32 && exec "$0" serve --listen 0 --state-dir state"#;
    let command = script(&dir, line);
    let server = Server::spawn(dir, command);
    let crowd: Vec<_> = (0..40).map(|_| server.tcp()).collect();
    assert_has(&server.logs("cannot accept"), &["Too many open files"]);
    drop(crowd);
    server.connect("--get /").succeeds();
}

#[test]
fn stopping_closes_the_port_and_lets_connections_finish() {
    for signal in [Signal::TERM, Signal::INT] {
        let (server, mut client, mut upstream) = relayed("");
        server.signal(signal);
        server.logs("draining connections=1");
        TcpStream::connect(server.address).unwrap_err();
        pass(b"still here", &mut client, &mut upstream);
        half_close(&mut client);
        assert_eq!(io::read_to_string(upstream).unwrap(), "");
        assert_eq!(io::read_to_string(client).unwrap(), "");
        server.logs_connection(&["outcome=ok"]);
        server.exits();
    }
}

#[test]
fn the_deadline_or_a_second_signal_cuts_what_is_left() {
    for (limit, again) in [("200ms", false), ("1h", true)] {
        let (server, mut client, mut upstream) = relayed(&format!("--drain-timeout {limit}"));
        server.signal(Signal::TERM);
        server.logs("draining");
        if again {
            server.signal(Signal::INT);
        }
        assert_reset(&mut client);
        assert_reset(&mut upstream);
        server.logs_connection(&["outcome=cut"]);
        server.exits();
    }
}

#[test]
fn an_idle_visitor_does_not_delay_stopping() {
    let server = Server::start("--drain-timeout 1h");
    let visitor = Client::new(&server).handshake(&server);
    server.signal(Signal::TERM);
    assert_eq!(io::read_to_string(visitor).unwrap(), "");
    server.logs_connection(&["outcome=ok"]);
    server.exits();
}

#[cfg(target_os = "linux")]
#[test]
fn a_newcomer_displaces_the_quietest_connection_of_the_address_with_the_most() {
    use socket2::{Domain, Socket, Type};
    use std::net::SocketAddr;

    let server = Server::start("--max-connections 4");
    let client = Client::new(&server);
    let from = |host: u8| {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        (socket.bind(&SocketAddr::from(([127, 0, 0, host], 0)).into())).unwrap();
        socket.connect(&server.address.into()).unwrap();
        let mut stream = client.over(socket.into());
        io::Write::flush(&mut stream).unwrap();
        stream
    };
    let [mut oldest, quietest, mut second, mut third] = [2, 3, 3, 3].map(|host| {
        std::thread::sleep(std::time::Duration::from_millis(400));
        from(host)
    });
    std::thread::sleep(std::time::Duration::from_secs(1));
    let mut newcomer = from(4);
    let peer = format!("peer={}", quietest.sock.local_addr().unwrap());
    server.logs_connection(&["outcome=displaced", &peer]);
    for stream in [&mut oldest, &mut second, &mut third, &mut newcomer] {
        get(stream, "GET / HTTP/1.1").unwrap();
    }
}
