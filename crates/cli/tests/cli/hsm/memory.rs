//! Memory over many connections, of which half fail.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener};
use std::thread;

use super::Hsm;
use crate::support::{Server, accept, assert_has, get, listener};

const WARM_UP: usize = 1000;
const CONNECTIONS: usize = 10_000;
/// About 50 bytes a connection, which is less than any secret takes in the daemon.
const MAX_GROWTH_KIB: usize = 512;

/// Stands between the tunnel and the server, and fails each second connection in one of four ways.
fn visit(index: usize, tunnel: &Server, between: &TcpListener, server: &Server) {
    // The server's bytes that get through, and whether a damaged one follows.
    let faults = [(0, false), (1400, false), (1400, true), (600, true)];
    let fault = (index % 2 == 1).then(|| faults[index / 2 % faults.len()]);
    let mut client = tunnel.tcp();
    let (near, far) = (&accept(between), &server.tcp());
    thread::scope(|scope| {
        scope.spawn(move || {
            io::copy(&mut { near }, &mut { far }).ok();
            far.shutdown(Shutdown::Write).ok();
        });
        scope.spawn(move || {
            let (mut near, mut far) = (near, far);
            let (len, is_damaged) = fault.unwrap_or((u64::MAX, false));
            io::copy(&mut (&mut far).take(len), &mut near).ok();
            let mut rest = [0; 16 << 10];
            if is_damaged && let Ok(len) = far.read(&mut rest) {
                rest[0] ^= 1;
                near.write_all(&rest[..len]).ok();
            }
            near.shutdown(Shutdown::Write).ok();
        });
        match (get(&mut client, "GET / HTTP/1.1"), fault) {
            (page, None) => assert_has(&page.unwrap(), &["200 OK"]),
            (page, Some(_)) => drop(page.unwrap_err()),
        }
        drop(client);
    });
    tunnel.logs_connection(&[]);
    server.logs_connection(&[]);
}

#[test]
#[ignore = "it takes minutes: cargo xtask hsm-memory"]
fn memory_is_flat() {
    let hsm = Hsm::start();
    let (flags, (between, address)) = (format!("--protocol kemtls {}", hsm.flags()), listener());
    let (cert, client) = (hsm.certify("s", ""), hsm.certify("c", "--purpose client"));
    let server = Server::start_in(hsm.files(), &format!("{flags} {cert} --client-ca ca.pem"));
    let tunnel = server.tunnel_to(
        &address,
        &format!("{flags} {client} --servername localhost"),
    );
    let after = |count| {
        (0..count).for_each(|index| visit(index, &tunnel, &between, &server));
        let processes = [&hsm.daemon, &tunnel.process, &server.process];
        processes.map(|it| it.kib("status", "RssAnon").unwrap())
    };
    let (before, after) = (after(WARM_UP), after(CONNECTIONS));
    let mut growth = 0;
    for (index, name) in ["daemon", "tunnel", "server"].iter().enumerate() {
        let (before, after) = (before[index], after[index]);
        println!("{name}: {before} KiB, and {after} KiB after {CONNECTIONS} more connections");
        growth = after.saturating_sub(before).max(growth);
    }
    assert!(growth <= MAX_GROWTH_KIB);
}
