//! Batches across connections, as `/metrics` shows them.
//!
//! A process that was stopped finds all that came meanwhile ready at once.

use std::io::Write;

use kemlane_kit::process::Signal;

use super::Monitor;
use crate::support::{Client, Server, assert_has, get};

/// However many cores there are, some thread has more than one.
fn crowd() -> usize {
    (16 * std::thread::available_parallelism().unwrap().get()).min(400)
}

/// The handshakes that have taken `step`, and the batches that they took it in.
fn sizes(monitor: &Monitor, step: &str) -> (usize, usize) {
    let value = |part| monitor.value(&format!("batch_size_{part}{{step=\"{step}\"}}")) as usize;
    (value("sum"), value("count"))
}

fn while_stopped<T>(server: &Server, work: impl FnOnce() -> T) -> T {
    server.signal(Signal::STOP);
    let result = work();
    server.signal(Signal::CONT);
    result
}

#[test]
fn serve_answers_a_crowd_in_batches_unless_told_not_to() {
    for (engine, flag) in [
        ("rustls", ""),
        ("native", ""),
        ("rustls", "--no-batching"),
        ("native", "--no-batching"),
    ] {
        let server = Server::start(&format!("--metrics 0 --engine {engine} {flag}"));
        let (monitor, client) = (Monitor::of(&server), Client::new(&server));
        assert_eq!(sizes(&monitor, "answer"), (0, 0));
        let hello = |_| {
            let (mut stream, hello) = client.open_with_hello(&server);
            stream.sock.write_all(&hello).unwrap();
            stream
        };
        for mut stream in while_stopped(&server, || Vec::from_iter((0..crowd()).map(hello))) {
            assert_has(
                &get(&mut stream, "GET / HTTP/1.1").unwrap(),
                &["X25519MLKEM768"],
            );
        }
        let (handshakes, batches) = sizes(&monitor, "answer");
        assert_eq!(handshakes, crowd());
        assert_eq!(batches < handshakes, flag.is_empty(), "{engine} {flag}");
        let within_limit = monitor.value("batch_size_bucket{step=\"answer\",le=\"16\"}");
        assert_eq!(within_limit as usize, batches);
    }
}

#[test]
fn a_tunnel_makes_its_keys_in_batches_unless_told_not_to() {
    for (engine, flag) in [("rustls", ""), ("native", ""), ("native", "--no-batching")] {
        let server = Server::start("");
        let tunnel = server.tunnel(&format!("--metrics 0 --engine {engine} {flag}"));
        let monitor = Monitor::of(&tunnel);
        let streams = while_stopped(&tunnel, || {
            Vec::from_iter((0..crowd()).map(|_| tunnel.tcp()))
        });
        for mut stream in streams {
            assert_has(
                &get(&mut stream, "GET / HTTP/1.1").unwrap(),
                &["X25519MLKEM768"],
            );
        }
        let (handshakes, batches) = sizes(&monitor, "offer");
        assert_eq!(handshakes, crowd());
        assert_eq!(batches < handshakes, flag.is_empty(), "{engine} {flag}");
    }
}
