//! Restarts with an outdated PIN, against a mock token that locks after three wrong ones.

use std::process::Command;
use std::{fs, thread};

use tempfile::TempDir;

use crate::support::flows::both_chains;
use crate::support::{Run, kemlane};

const SERVE: &str = "serve --listen 0 --protocol kemtls --cert k/server.pem \
    --key pkcs11:object=web?module-path=./token.so";
const RIGHT: &str = "right PIN";
/// The mock has no keys, so this is as far as a login gets.
const LOGGED_IN: &str = "0 ML-KEM keys match";

struct Token(TempDir);

impl Token {
    fn new() -> Self {
        let dir = both_chains();
        fs::write(dir.path().join("token.c"), include_str!("mock_token.c")).unwrap();
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o", "token.so", "token.c"]);
        cc.current_dir(&dir).succeeds();
        Self(dir)
    }

    #[track_caller]
    fn start(&self, flags: &str, pin: &str, message: &str) {
        let mut serve = kemlane(&self.0, &format!("{SERVE} {flags}"));
        serve.env("KEMLANE_PIN", pin).fails(1, message);
    }

    fn failures(&self) -> u64 {
        fs::metadata(self.0.path().join("failures")).unwrap().len()
    }
}

#[test]
fn an_outdated_pin_costs_one_try_even_if_the_token_tells_of_none() {
    let token = Token::new();
    fs::write(token.0.path().join("silent"), "").unwrap();
    token.start("", "outdated", "refuses the PIN");
    (0..5).for_each(|_| token.start("", "outdated", "if this one has become right"));
    let keygen = "hsm keygen --token pkcs11:object=new?module-path=./token.so";
    let mut keygen = kemlane(&token.0, keygen);
    keygen
        .env("KEMLANE_PIN", "outdated")
        .fails(1, "refused this PIN before");
    assert_eq!(token.failures(), 1);
    token.start("", RIGHT, LOGGED_IN);
    assert_eq!(token.failures(), 0);
}

#[test]
fn services_that_start_together_spend_one_try_between_them() {
    let token = Token::new();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| token.start("", "outdated", "refuse"));
        }
    });
    assert_eq!(token.failures(), 1);
}

#[test]
fn a_corrected_pin_gets_in_but_the_last_try_is_kept() {
    let token = Token::new();
    token.start("", "outdated", "refuses the PIN");
    token.start("", RIGHT, LOGGED_IN);
    token.start("", "a second", "refuses the PIN");
    token.start("", "a third", "refuses the PIN");
    token.start("", "a fourth", "one more wrong PIN would lock the token");
    assert_eq!(token.failures(), 2);
}

#[test]
fn without_a_state_folder_the_tokens_own_flag_stops_the_run() {
    let (token, nowhere) = (Token::new(), "--state-dir token.c/state");
    token.start(nowhere, RIGHT, LOGGED_IN);
    token.start(nowhere, "outdated", "refuses the PIN");
    (0..3).for_each(|_| token.start(nowhere, "outdated", "no state folder to write in"));
    assert_eq!(token.failures(), 1);
}
