//! Every check relies on these failing when they should.

use std::process::Command;
use std::time::Duration;

use kemlane_kit::assertions::Run;
use kemlane_kit::process::{self, Process, Signal, Stream};

fn sh(script: &str) -> Process {
    Process::start(Command::new("sh").args(["-c", script])).unwrap()
}

#[test]
fn another_exit_a_signal_and_a_hang_are_errors() {
    let error = sh("echo why >&2; exit 3").succeed().err().unwrap();
    assert!(error.to_string().ends_with("\nwhy\n"), "{error}");
    assert!(sh("true").exit_with(1).is_err());

    let sleeper = sh("exec sleep 60").within(Duration::from_millis(50));
    assert!(sleeper.finish().is_err() && sleeper.wait_for_text("").is_err());
    let sleeper = sleeper.within(process::PATIENCE);
    sleeper.signal(Signal::TERM).unwrap();
    assert_eq!(sleeper.finish().unwrap().0.code(), None);
    assert!(sleeper.succeed().is_err() && sleeper.require_running().is_err());
}

#[test]
fn a_line_is_read_once_whole_and_from_its_own_stream() {
    let printer = sh(r"echo a0 >&2; printf 'a1\nb\na2\na3'");
    let next = |text| printer.next_line(Stream::Stdout, &[text]).ok();
    assert_eq!([next("a").unwrap(), next("a").unwrap()], ["a1", "a2"]);
    assert_eq!([next("b"), next("a")], [None, None]);
    assert_eq!(printer.wait_for_text("b").unwrap(), "b");
}

#[test]
#[should_panic = "printf"]
fn a_test_takes_nothing_but_utf8() {
    sh(r"printf '\233'").succeeds();
}
