//! The socket, and clients that misbehave on it.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::net::UnixListener;
use std::thread::sleep;
use std::time::Duration;

use kemlane_device::Command::{Hello, Release};
use kemlane_device::Refusal::{Busy, Malformed, Version};
use kemlane_device::frame;
use kemlane_kit::assertions::{Run, assert_has, mode};
use kemlane_kit::process::Signal;

use crate::host::{decode, encode};
use crate::support::{Home, RUN, exchange, receive};

#[test]
fn sigterm_ends_the_sessions_and_removes_the_socket() {
    let home = Home::new();
    let mut daemon = home.start();
    assert_eq!(mode(home.path("socket")), 0o600);
    let mut stream = home.stream();
    exchange(&stream, &encode(Hello, &[])).unwrap();

    daemon.signal(Signal::TERM).unwrap();
    assert_eq!(stream.read(&mut [0]).unwrap(), 0);
    assert_has(&daemon.exits(0).stderr, &["memory is not locked"]);
    assert!(!home.path("socket").exists());
}

#[test]
fn only_a_stale_socket_is_replaced() {
    let home = Home::new();
    fs::write(home.path("socket"), "precious").unwrap();
    home.fails(RUN, "socket is not a socket");
    assert_eq!(fs::read(home.path("socket")).unwrap(), b"precious");
    fs::remove_file(home.path("socket")).unwrap();

    let live = UnixListener::bind(home.path("socket")).unwrap();
    home.fails(RUN, "already listening on socket");
    home.stream();
    drop(live);

    let other = Home::new();
    drop(other.start());
    assert!(other.path("socket").exists());
    let _daemon = other.start();
    other.connect().hello();
}

#[test]
fn one_client_too_many_is_told_so() {
    let home = Home::new();
    let _daemon = home.start();
    let mut hosts = Vec::from_iter((0..64).map(|_| home.connect()));
    assert_eq!(decode(&receive(&home.stream()).unwrap()), Err(Busy));
    hosts.pop().unwrap().hello();
    let is_served = |_| {
        sleep(Duration::from_millis(20));
        exchange(&home.stream(), &encode(Hello, &[])).is_ok_and(|it| decode(&it).is_ok())
    };
    assert!((0..500).any(is_served));
}

#[test]
fn a_dripping_frame_is_cut_off_and_an_idle_client_is_not() {
    let home = Home::new();
    let _daemon = home.start();
    let (idle, mut slow) = (home.stream(), home.stream());
    let hello = encode(Hello, &[]);
    // Its frame comes in two pieces, which starts the clock once.
    (&idle).write_all(&hello[..3]).unwrap();
    sleep(Duration::from_millis(50));
    exchange(&idle, &hello[3..]).unwrap();

    let is_cut_off = |byte: &[u8]| {
        sleep(Duration::from_millis(100));
        slow.write_all(byte).is_err()
    };
    assert!(encode(Release, &[1; 400]).chunks(1).any(is_cut_off));
    assert!(decode(&exchange(&idle, &hello).unwrap()).is_ok());
}

#[test]
fn frames_may_follow_zeros_and_each_other() {
    let home = Home::new();
    let _daemon = home.start();
    let (stream, hello) = (home.stream(), encode(Hello, &[]));
    let bytes = [&[0; frame::MAX_LEN][..], &hello, &hello, &[0], &hello].concat();
    (&stream).write_all(&bytes).unwrap();
    for _ in 0..3 {
        assert!(decode(&receive(&stream).unwrap()).is_ok());
    }
}

#[test]
fn garbage_ends_only_its_own_connection() {
    let home = Home::new();
    let _daemon = home.start();
    let mut host = home.connect().logged_in();
    for (garbage, refusal) in [
        (b"GET / HTTP/1.", Malformed),
        (b"K\x02\0\0\0 any tag", Version),
        (b"K\x01\0\xff\xff any tag", Malformed),
    ] {
        let mut stream = home.stream();
        assert_eq!(decode(&exchange(&stream, garbage).unwrap()), Err(refusal));
        assert_eq!(stream.read(&mut [0]).unwrap(), 0);
    }
    let whole = encode(Release, &[1; 8]);
    for len in 0..=whole.len() {
        home.stream().write_all(&whole[..len]).unwrap();
    }
    home.connect().hello();
    host.call(Release, &[]).unwrap();
}
