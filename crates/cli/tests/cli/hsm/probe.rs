//! `Device::keys` as a health probe, and a host that has nothing to say.

use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc;
use std::thread;

use kemlane_crypto::Vault;
use kemlane_device::{Command, Kind, Refusal, Reply, frame};
use kemlane_kit::process::Signal;
use kemlane_suite::Group;

use super::Hsm;
use super::vault::log_in;
use crate::support::{PATIENCE, Run, assert_has};

#[test]
fn it_logs_in_again_by_itself_but_not_with_a_refused_pin() {
    let mut hsm = Hsm::start();
    hsm.command("keygen").succeeds();
    let device = log_in(&hsm, "hsm.sock");
    hsm.daemon.kill();
    assert_has(
        &device.keys().unwrap_err().to_string(),
        &["cannot reach it"],
    );
    hsm.revive();
    assert_eq!(device.keys().unwrap().len(), 1);

    let mut change = hsm.command("change-pin");
    change.env("KEMLANE_NEW_PIN", "another").succeeds();
    hsm.daemon.kill();
    hsm.revive();
    assert_has(
        &device.keys().unwrap_err().to_string(),
        &["no longer takes"],
    );
    // It does not so much as look for the daemon.
    hsm.daemon.kill();
    assert_has(
        &device.keys().unwrap_err().to_string(),
        &["no longer takes"],
    );
}

#[tokio::test]
async fn one_that_times_out_costs_no_connection_its_secrets() {
    let hsm = Hsm::start();
    let (device, group) = (log_in(&hsm, "hsm.sock"), Group::MLKEM768.id());
    let (offer, shares) = device.offer(&[group]).await.unwrap();
    hsm.daemon.signal(Signal::STOP).unwrap();
    // The signal takes a moment to reach each of its threads.
    let error = (0..1000).find_map(|_| device.keys().err()).unwrap();
    assert_has(&error.to_string(), &["did not answer within 8s"]);
    hsm.daemon.signal(Signal::CONT).unwrap();
    assert!(device.keys().unwrap().is_empty());
    let (_, answer) = device.answer(group, &shares[0]).await.unwrap();
    assert!(device.complete(offer, group, &answer).await.is_ok());
}

#[test]
fn a_quiet_host_tells_a_board_that_it_lives() {
    let hsm = Hsm::start();
    let listener = UnixListener::bind(hsm.path("line")).unwrap();
    let mut daemon = UnixStream::connect(hsm.path("hsm.sock")).unwrap();
    let (sender, commands) = mpsc::channel();
    // The daemon passes for a board, until the first sign of life.
    thread::spawn(move || {
        let (mut host, mut buffer) = (listener.accept().unwrap().0, [0; frame::MAX_LEN]);
        loop {
            let request = frame::receive(&mut buffer, |room| host.read_exact(room).unwrap());
            let command = frame::decode::<Command>(request).unwrap().1;
            daemon.write_all(request).unwrap();
            let answer = frame::receive(&mut buffer, |room| daemon.read_exact(room).unwrap());
            let (tag, mut head, _) = frame::decode::<Result<Reply, Refusal>>(answer).unwrap();
            if let Ok(Reply::Status(status)) = &mut head {
                status.kind = Kind::Firmware;
            }
            let len = frame::encode(tag, &head, 0, &mut buffer).unwrap();
            host.write_all(&buffer[..len]).unwrap();
            if command == Command::Release {
                return sender.send(head).unwrap();
            }
        }
    });
    let _device = log_in(&hsm, "line");
    assert_eq!(commands.recv_timeout(PATIENCE), Ok(Ok(Reply::Done)));
}
