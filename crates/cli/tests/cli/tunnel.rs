//! `kemlane tunnel` in front of `serve --upstream`.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use kemlane_kit::process::Signal;

use crate::proxy::{pass, reset};
use crate::support::flows::{Flow, KEM_SERVER, add_chain, both_chains, join};
use crate::support::{PATIENCE, Run, Server, accept, assert_has, assert_reset, get, listener};

const KEMTLS: Flow = Flow::new("kemtls", false, false);
const MIB: usize = 1 << 20;

struct Link {
    tunnel: Server,
    server: Server,
    upstream: TcpListener,
}

impl Link {
    fn new(flow: Flow, tunnel_args: &str) -> Self {
        let (upstream, address) = listener();
        let server = flow.serve(&format!("--upstream {address}"));
        Self {
            tunnel: server.tunnel(&format!("{} {tunnel_args}", flow.client_flags())),
            server,
            upstream,
        }
    }

    /// Both ends of a connection on which the upstream has spoken first.
    fn greeted(&self) -> (TcpStream, TcpStream) {
        let mut client = self.tunnel.tcp();
        let mut upstream = accept(&self.upstream);
        pass(b"220 ready", &mut upstream, &mut client);
        pass(b"hello", &mut client, &mut upstream);
        (client, upstream)
    }
}

/// Sends so many numbered blocks and a FIN, and requires that they arrive as they were.
fn transfer(mebibytes: usize, mut from: &TcpStream, mut to: &TcpStream) {
    let mut block = vec![0; MIB];
    getrandom::fill(&mut block).unwrap();
    let number =
        |block: &mut [u8], index: usize| block[..8].copy_from_slice(&(index as u64).to_be_bytes());
    let (mut expected, mut received) = (block.clone(), vec![0; MIB]);
    thread::scope(|scope| {
        scope.spawn(move || {
            for index in 0..mebibytes {
                number(&mut block, index);
                from.write_all(&block).unwrap();
            }
            from.shutdown(Shutdown::Write).unwrap();
        });
        for index in 0..mebibytes {
            number(&mut expected, index);
            to.read_exact(&mut received).unwrap();
            assert!(received == expected, "block {index} differs");
        }
        assert_eq!(to.read(&mut received).unwrap(), 0);
    });
}

/// HTTP; then a greeting from the upstream, and `up` and `down` MiB at the same time.
fn carries_everything(flow: Flow, up: usize, down: usize) {
    let link = Link::new(flow, "");
    let protocol = format!("protocol={} ", flow.protocol);
    let authentication = format!(" authentication={} ", flow.authentication());
    let logged = ["engine=native", &protocol, &authentication, "outcome=ok"];

    let web = flow.serve("");
    let answer = get(
        &mut web.tunnel(&flow.client_flags()).tcp(),
        "GET / HTTP/1.1",
    );
    assert_has(&answer.unwrap(), &["200 OK", flow.authentication()]);

    let (client, upstream) = link.greeted();
    thread::scope(|scope| {
        scope.spawn(|| transfer(up, &client, &upstream));
        transfer(down, &upstream, &client);
    });
    assert_has(
        &link.tunnel.logs_connection(&logged),
        &["server=\"DNS:localhost"],
    );
    let line = link.server.logs_connection(&logged);
    assert_eq!(line.contains("client=\"DNS:client"), flow.is_mutual);
}

#[test]
fn kemtls_carries_http_and_a_gibibyte() {
    carries_everything(KEMTLS, 16, 1024);
}

#[test]
fn mutual_kemtls_carries_http_and_a_gibibyte() {
    carries_everything(Flow::new("kemtls", false, true), 1024, 16);
}

#[test]
fn pdk_carries_http_and_a_gibibyte() {
    carries_everything(Flow::new("kemtls-pdk", false, false), 1024, 16);
}

#[test]
fn mutual_pdk_carries_http_and_a_gibibyte() {
    carries_everything(Flow::new("kemtls-pdk", false, true), 16, 1024);
}

#[test]
fn pqlim_with_a_kem_key_carries_http_and_a_gibibyte() {
    carries_everything(Flow::new("pqlim", false, false), 1024, 16);
}

#[test]
fn mutual_pqlim_with_a_signature_key_carries_http_and_a_gibibyte() {
    carries_everything(Flow::new("pqlim", true, true), 16, 1024);
}

#[test]
fn so_does_tls_1_3_on_rustls() {
    let (upstream, address) = listener();
    let server = Server::start(&format!("--upstream {address}"));
    let tunnel = server.tunnel("");
    let link = Link {
        tunnel,
        server,
        upstream,
    };
    let (client, upstream) = link.greeted();
    transfer(4, &client, &upstream);
    transfer(4, &upstream, &client);
    (link.tunnel).logs_connection(&["engine=rustls", "protocol=tls13", "outcome=ok"]);
}

/// Relays a tunnel's connection, but gives it only the server's first flight.
fn request_arrives_before_the_servers_finished(flow: Flow, args: &str, wait: Duration) -> bool {
    let (upstream, address) = listener();
    let server = flow.serve(&format!("--upstream {address}"));
    let flags = format!("{} {args}", flow.client_flags());
    let first_flight = server.report(&flags)["flights"][1]["bytes"]
        .as_u64()
        .unwrap();
    drop(accept(&upstream));

    let (middle, address) = listener();
    let tunnel = server.tunnel_to(&address, &flags);
    let mut client = tunnel.tcp();
    client.write_all(b"request").unwrap();
    let (near, far) = (accept(&middle), server.tcp());
    thread::scope(|scope| {
        scope.spawn(|| io::copy(&mut &near, &mut &far));
        io::copy(&mut (&far).take(first_flight), &mut &near).unwrap();
        let mut upstream = accept(&upstream);
        upstream.set_read_timeout(Some(wait)).unwrap();
        let arrived = upstream.read_exact(&mut [0; 7]).is_ok();
        near.shutdown(Shutdown::Both).unwrap();
        arrived
    })
}

#[test]
fn the_first_bytes_go_with_the_clients_finished_unless_told_to_wait() {
    let arrives = request_arrives_before_the_servers_finished;
    for flow in [KEMTLS, Flow::new("pqlim", false, false)] {
        assert!(arrives(flow, "", PATIENCE));
        assert!(!arrives(
            flow,
            "--wait-for-server",
            Duration::from_millis(500)
        ));
    }
}

#[test]
fn a_reset_at_either_end_reaches_the_other_as_a_reset() {
    let link = Link::new(KEMTLS, "");
    let (client, mut upstream) = link.greeted();
    reset(client);
    assert_reset(&mut upstream);
    link.tunnel.logs_connection(&["outcome=client-error"]);

    let (mut client, upstream) = link.greeted();
    reset(upstream);
    assert_reset(&mut client);
    link.tunnel.logs_connection(&["outcome=upstream-error"]);
}

#[test]
fn a_failed_handshake_resets_the_client_and_is_explained() {
    let server = Flow::new("kemtls", false, true).serve("");
    let tunnel = server.tunnel("--protocol kemtls --servername other.example");
    assert_reset(&mut tunnel.tcp());
    tunnel.logs_connection(&["outcome=handshake-failed", "--servername"]);

    let tunnel = server.tunnel("--protocol kemtls");
    assert_reset(&mut tunnel.tcp());
    tunnel.logs_connection(&["requires a client certificate", "give one with --cert"]);

    let (_silent, address) = listener();
    let tunnel = server.tunnel_to(&address, "--protocol kemtls --timeout 0.2");
    assert_reset(&mut tunnel.tcp());
    tunnel.logs_connection(&["outcome=handshake-timeout", "the server did not finish"]);
}

#[test]
fn a_tunnel_keeps_its_limit_and_drains() {
    let link = Link::new(KEMTLS, "--max-connections 1");
    let (client, upstream) = link.greeted();
    link.tunnel.tcp().read_to_end(&mut Vec::new()).ok();
    link.tunnel.logs_connection(&["outcome=overloaded"]);

    link.tunnel.signal(Signal::TERM);
    link.tunnel.logs("draining");
    transfer(1, &upstream, &client);
    transfer(1, &client, &upstream);
    link.tunnel.logs_connection(&["outcome=ok"]);
    link.tunnel.exits();
}

#[test]
fn a_client_certificate_and_its_root_are_rotated_under_load() {
    let dir = both_chains();
    add_chain(&dir, "KKDD", "new");
    join(&dir, &["k/root.pem"], "clients.pem");
    join(&dir, &["k/client.pem", "k/client.key"], "me.pem");
    let args = format!("--protocol kemtls {KEM_SERVER} --client-ca clients.pem");
    let server = Server::start_in(dir, &args);
    let tunnel = server.tunnel("--protocol kemtls --cert me.pem --key me.pem");

    let (served, is_done) = (AtomicUsize::new(0), AtomicBool::new(false));
    let (address, deadline) = (tunnel.address, Instant::now() + PATIENCE);
    let load = || {
        while !is_done.load(Relaxed) && Instant::now() < deadline {
            let answer = get(&mut TcpStream::connect(address).unwrap(), "GET / HTTP/1.1");
            assert_has(&answer.unwrap(), &["200 OK", "DNS:client"]);
            served.fetch_add(1, Relaxed);
        }
    };
    let serve_some = || {
        let goal = served.load(Relaxed) + 20;
        while served.load(Relaxed) < goal {
            assert!(Instant::now() < deadline, "the load has stopped");
            thread::sleep(Duration::from_millis(5));
        }
    };
    thread::scope(|scope| {
        let _clients = [(); 3].map(|()| scope.spawn(load));
        for (process, files, to) in [
            (&server, &["k/root.pem", "new/root.pem"][..], "clients.pem"),
            (&tunnel, &["new/client.pem", "new/client.key"], "me.pem"),
            (&server, &["new/root.pem"], "clients.pem"),
        ] {
            serve_some();
            join(&server.dir, files, to);
            process.signal(Signal::HUP);
            process.logs("reloaded the certificates");
        }
        serve_some();
        is_done.store(true, Relaxed);
    });
    (server.connect("--protocol kemtls --cert k/client.pem --key k/client.key"))
        .fails(1, "does not trust the issuer");
}

#[test]
fn a_classical_server_is_refused_unless_the_tunnel_is_told_otherwise() {
    let (upstream, address) = crate::support::listener();
    let server = Server::start(&format!("--groups X25519 --upstream {address}"));
    let strict = server.tunnel("");
    crate::support::assert_reset(&mut strict.tcp());
    strict.logs_connection(&["outcome=handshake-failed", "--allow-classical"]);
    for args in ["--allow-classical", "--groups X25519MLKEM768,X25519"] {
        let tunnel = server.tunnel(args);
        crate::proxy::pass(
            b"hello",
            &mut tunnel.tcp(),
            &mut crate::support::accept(&upstream),
        );
    }
}
