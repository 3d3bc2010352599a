//! What a service manager gives and is told, with the test in systemd's place.

use std::io::{self, Write};
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixDatagram;

use kemlane_kit::process::{Process, Signal};
use tempfile::TempDir;

use crate::proxy::{half_close, pass};
use crate::support::pki::{WEB, two_tiers};
use crate::support::{Client, PATIENCE, Server, accept, assert_has, kemlane, listener, script};

/// A server that is passed `port`, and works among the files in `dir`.
fn activated(dir: &TempDir, port: &TcpListener, args: &str) -> Server {
    let line =
        format!(r#"LISTEN_PID=$$ LISTEN_FDS=1 exec "$0" serve {WEB} {args} 3<&0 </dev/null"#);
    let port = OwnedFd::from(port.try_clone().unwrap());
    let process = Process::start_with(&mut script(dir, &line), |it| it.stdin(port));
    let own = TempDir::new().unwrap();
    std::fs::copy(dir.path().join("ca.pem"), own.path().join("ca.pem")).unwrap();
    Server::of(own, process.unwrap())
}

#[test]
fn a_passed_port_serves_newcomers_while_a_quiet_client_stays_and_goes_to_the_next_server() {
    let (dir, (port, _), (upstream, address)) = (two_tiers(), listener(), listener());
    let args = format!("--upstream {address} --drain-timeout 1h");
    let old = activated(&dir, &port, &args);
    assert_eq!(old.address, port.local_addr().unwrap());
    let client = Client::new(&old);
    let quiet = (client.handshake(&old), accept(&upstream));
    old.signal(Signal::TERM);
    old.logs("draining connections=1");

    let mut newcomer = (client.handshake(&old), accept(&upstream));
    pass(b"served", &mut newcomer.0, &mut newcomer.1);
    for (mut client, upstream) in [newcomer, quiet] {
        half_close(&mut client);
        assert_eq!(io::read_to_string(upstream).unwrap(), "");
        old.logs_connection(&["outcome=ok"]);
    }
    let address = old.address;
    old.exits();

    let mut waiting = client.over(std::net::TcpStream::connect(address).unwrap());
    let _new = activated(&dir, &port, &args);
    waiting.flush().unwrap();
    pass(b"served", &mut waiting, &mut accept(&upstream));
}

#[test]
fn the_manager_hears_of_the_start_each_reload_and_the_stop() {
    let dir = two_tiers();
    let manager = UnixDatagram::bind(dir.path().join("notify")).unwrap();
    manager.set_read_timeout(Some(PATIENCE)).unwrap();
    let hears = |parts: &[&str]| {
        let mut message = [0; 1024];
        let len = manager.recv(&mut message).unwrap();
        assert_has(str::from_utf8(&message[..len]).unwrap(), parts);
    };
    let mut command = kemlane(&dir, &format!("serve --listen 0 {WEB}"));
    command
        .env("NOTIFY_SOCKET", dir.path().join("notify"))
        .env("FDSTORE", "1");
    let server = Server::spawn(dir, command);
    hears(&["FDSTORE=1", "FDNAME=kemlane-listen"]);
    hears(&["READY=1"]);
    server.write("web.key", "");
    server.reload();
    hears(&["RELOADING=1", "MONOTONIC_USEC="]);
    hears(&["READY=1", "reload failed: web.key: is empty"]);
    server.signal(Signal::TERM);
    hears(&["STOPPING=1"]);
}
