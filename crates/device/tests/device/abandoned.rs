//! A board whose host dies, or is only quiet.

use std::time::Duration;

use kemlane_device::Command::{self, *};
use kemlane_device::Refusal::*;
use kemlane_device::{Handle, MAX_SILENCE, Reply, Session, Slot, frame};

use crate::host::{Answer, PIN, SET, decode, encode_tagged};
use crate::rig::{Rig, WatchedAead};

const MOMENT: Duration = Duration::from_millis(1);
const LIST: Command = NextKey { after: 0 };

/// The firmware's loop, with a host that has logged in and made an offer.
struct Board {
    rig: Rig,
    session: Session<WatchedAead, [Slot<WatchedAead>; 1]>,
    tag: u64,
}

impl Board {
    fn new() -> (Self, Handle) {
        let (rig, session) = (Rig::new(), Session::on_serial_line(0, [Slot::EMPTY]));
        let mut board = Self {
            rig,
            session,
            tag: 0,
        };
        let Ok((Reply::Status(status), _)) = board.call(Hello, &[]) else {
            panic!("no status");
        };
        board.tag = status.tag.unwrap();
        board.call(Login, PIN).unwrap();
        let Ok((Reply::Handle(offer), _)) = board.call(Offer(SET), &[]) else {
            panic!("no offer");
        };
        (board, offer)
    }

    fn call(&mut self, command: Command, data: &[u8]) -> Answer {
        self.tag = frame::next_tag(self.tag);
        self.receive(&encode_tagged(self.tag, command, data))
    }

    fn receive(&mut self, bytes: &[u8]) -> Answer {
        let mut output = [0; frame::MAX_LEN];
        let len = (self.session).answer(&mut *self.rig.bench(), bytes, &mut output);
        decode(&output[..len])
    }

    fn sleep(&mut self, time: Duration) {
        self.rig.bench().uptime += time;
        self.session.end_if_abandoned(&mut *self.rig.bench());
    }
}

#[test]
fn silence_logs_out_and_wipes_the_secrets_without_a_command() {
    let (mut board, offer) = Board::new();
    board.sleep(MAX_SILENCE);
    // Only what happened during the sleep can refuse the next command.
    board.rig.bench().uptime -= MAX_SILENCE;
    assert_eq!(board.call(LIST, &[]), Err(NotLoggedIn));
    board.call(Login, PIN).unwrap();
    assert_eq!(board.call(Complete(offer), &[0; 768]), Err(NoSuchHandle));
}

#[test]
fn a_quiet_host_that_lives_keeps_its_secrets() {
    let (mut board, offer) = Board::new();
    for _ in 0..10 {
        board.sleep(MAX_SILENCE - MOMENT);
        board.call(Release, &[]).unwrap();
    }
    board.call(Complete(offer), &[0; 768]).unwrap();
}

#[test]
fn noise_and_wrong_tags_do_not_pass_for_the_host() {
    let (mut board, _) = Board::new();
    board.sleep(MAX_SILENCE - MOMENT);
    assert_eq!(board.receive(b"noise"), Err(Malformed));
    assert_eq!(
        board.receive(&encode_tagged(1, Release, &[])),
        Err(WrongTag)
    );
    board.rig.bench().uptime += MOMENT;
    assert_eq!(board.call(LIST, &[]), Err(NotLoggedIn));
}

#[test]
fn a_socket_needs_no_sign_of_life() {
    let rig = Rig::new();
    let mut host = rig.connect(0).logged_in();
    rig.bench().uptime += 1000 * MAX_SILENCE;
    assert_eq!(host.keys(), []);
}
