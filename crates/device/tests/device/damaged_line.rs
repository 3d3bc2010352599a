//! A serial line that damages a frame, in whose data a TLS peer has put frames of its own.

use kemlane_device::Command::{self, *};
use kemlane_device::{FREE_TRIES, Handle, Purpose, Refusal, frame};

use crate::host::{Answer, DAY, Host, PIN, decode, encode_tagged};
use crate::rig::Rig;

const SEAL: Command = Seal(Handle(1), 23);

/// A device with one key, and a host that has logged in and counts its tags.
struct Line {
    rig: Rig,
    host: Host,
    tag: u64,
    key: u32,
}

impl Line {
    fn new() -> Self {
        let rig = Rig::new();
        let (key, _) = rig.connect(0).logged_in().generate(Purpose::Client, DAY);
        let host = rig.connect_by_serial_line();
        let mut line = Self {
            rig,
            host,
            tag: 0,
            key,
        };
        line.log_in();
        line
    }

    fn log_in(&mut self) {
        self.tag = self.host.hello().tag.unwrap();
        let login = self.frame(Login, PIN);
        self.host.send(&login).unwrap();
    }

    fn frame(&mut self, command: Command, data: &[u8]) -> Vec<u8> {
        self.tag = frame::next_tag(self.tag);
        encode_tagged(self.tag, command, data)
    }

    /// The answers to all that the firmware would find in `bytes`, with zeros after them.
    fn carry(&mut self, bytes: &[u8]) -> Vec<Answer> {
        let (mut rest, mut buffer, mut answers) = (bytes.iter(), [0; frame::MAX_LEN], Vec::new());
        while rest.as_slice().contains(&b'K') {
            let read = |room: &mut [u8]| room.fill_with(|| rest.next().map_or(0, |&byte| byte));
            answers.push(decode(&self.host.0(frame::receive(&mut buffer, read))));
        }
        answers
    }

    fn is_unharmed(&self) -> bool {
        let mut other = self.rig.connect(0);
        other.hello().tries_left == Some(FREE_TRIES) && other.logged_in().keys().len() == 1
    }

    /// Frames that destroy the key, and then begin a session of their own to guess the PIN.
    fn trap(&self, first_tag: u64) -> Vec<u8> {
        let mut commands = vec![Destroy(self.key), Hello];
        commands.extend([Login; FREE_TRIES as usize]);
        let frames = (commands.into_iter().zip(first_tag..))
            .flat_map(|(command, tag)| encode_tagged(tag, command, b"wrong"));
        // The zeros let a misread header end before the first frame.
        [0; 64].into_iter().chain(frames).collect()
    }
}

#[test]
fn frames_in_a_damaged_frames_data_are_not_obeyed() {
    let mut line = Line::new();
    let mut refused = 0;
    let mut try_damage = |damage: &dyn Fn(&mut Vec<u8>)| {
        line.log_in();
        let mut bytes = line.frame(SEAL, &line.trap(1));
        damage(&mut bytes);
        let answers = line.carry(&bytes).into_iter();
        refused += answers.filter(|it| *it == Err(Refusal::WrongTag)).count();
        assert!(line.is_unharmed());
    };
    for bit in 0..frame::HEADER_LEN * 8 {
        try_damage(&|bytes| bytes[bit / 8] ^= 1 << (bit % 8));
    }
    for lost in 1..=frame::HEADER_LEN + 64 {
        try_damage(&|bytes| drop(bytes.drain(..lost)));
    }
    assert!(refused > 100, "only {refused} of the frames were found");
}

#[test]
fn they_would_be_if_the_peer_knew_the_tag() {
    let mut line = Line::new();
    let bytes = line.frame(SEAL, &line.trap(frame::next_tag(line.tag)));
    line.carry(&bytes[frame::HEADER_LEN..]);
    assert!(!line.is_unharmed());
}

#[test]
fn a_damaged_length_does_not_make_the_data_a_head() {
    for knows_tag in [false, true] {
        let mut line = Line::new();
        let guess = if knows_tag { line.tag + 1 } else { 1 };
        let forged = encode_tagged(guess, Destroy(line.key), &[]);
        let mut bytes = line.frame(SEAL, &forged[frame::HEADER_LEN..]);
        bytes[..5].copy_from_slice(&forged[..5]);
        line.carry(&bytes);
        assert_eq!(line.is_unharmed(), !knows_tag);
    }
}

#[test]
fn a_tag_serves_once_and_none_does_before_a_hello() {
    let mut line = Line::new();
    let release = line.frame(Release, &[]);
    line.host.send(&release).unwrap();
    assert_eq!(line.host.send(&release), Err(Refusal::WrongTag));

    let mut after_reset = line.rig.connect_by_serial_line();
    for tag in [0, 1, line.tag + 1] {
        let answer = after_reset.send(&encode_tagged(tag, Login, PIN));
        assert_eq!(answer, Err(Refusal::WrongTag));
    }
    assert_eq!(frame::next_tag(u64::MAX), 1);
}
