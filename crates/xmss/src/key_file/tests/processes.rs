//! Signers in processes of their own, which are copies of this test program.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::string::{String, ToString};
use std::vec::Vec;
use std::{env, format, println};

use super::faults::{self, STEPS};
use super::{Key, TINY, assert_refused, index_of, sign};
use crate::key_file::store::Step;
use crate::{KeyFile, KeyFileError};

/// Signs once for each line of input, and answers with a line. A line may name a step to halt at.
#[test]
#[ignore = "the other tests here run it as their signer"]
fn signer() {
    let Some(path) = env::var_os("KEMLANE_TEST_XMSS_KEY") else {
        return;
    };
    let key = KeyFile::open(path).unwrap();
    let read_line = || io::stdin().lines().next().map(Result::unwrap);
    while let Some(request) = read_line() {
        let message = request.clone();
        let halt = move |step| {
            if format!("{step:?}") == request {
                println!("\nanswer halted");
                read_line();
            }
            Ok(())
        };
        match faults::with(halt, || key.sign(message.as_bytes())) {
            Ok(signature) => println!("\nanswer {}", hex::encode(signature)),
            Err(error) => println!("\nanswer {error}"),
        }
    }
}

struct Signer {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Signer {
    /// `setup` is for the shell that becomes the signer.
    fn start(key: &Key, setup: &str) -> Self {
        let mut process = Command::new("sh")
            .args(["-c", &format!("{setup}\nexec \"$@\""), "sh"])
            .arg(env::current_exe().unwrap())
            .args(["processes::signer", "--ignored", "--nocapture"])
            .env("KEMLANE_TEST_XMSS_KEY", &key.path)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        Self { process, output }
    }

    fn ask(&mut self, request: &str) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{request}").unwrap();
    }

    fn answer(&mut self) -> String {
        let mut lines = (&mut self.output).lines().map(Result::unwrap);
        let answer = lines.find_map(|line| line.strip_prefix("answer ").map(String::from));
        answer.expect("the signer ended")
    }
}

impl Drop for Signer {
    /// With SIGKILL.
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[test]
fn a_signer_killed_at_any_step_repeats_no_index() {
    // Index 16 needs a new tree on two layers.
    for (first, step) in [1, 16]
        .into_iter()
        .flat_map(|first| STEPS.map(|step| (first, step)))
    {
        let key = Key::new(TINY);
        key.file.skip(first - 1).unwrap();
        assert_eq!(sign(&key.file), first - 1);
        let mut signer = Signer::start(&key, "");
        signer.ask(&format!("{step:?}"));
        assert_eq!(signer.answer(), "halted");
        drop(signer);

        if cfg!(target_os = "linux") {
            assert_eq!(key.files(), ["ca.key", "ca.key.lock"]);
        }
        // As a kill just before the rename leaves it.
        let leftover = key.beside("ca.key.xmss-next");
        std::fs::copy(&key.path, &leftover).unwrap();
        assert_refused!(KeyFile::open(leftover), KeyFileError::Leftover);
        let was_renamed = matches!(step, Step::SyncFolder | Step::Release);
        assert_eq!(
            sign(&key.reopen()),
            first + u64::from(was_renamed),
            "{step:?}"
        );
        assert_eq!(key.files(), ["ca.key", "ca.key.lock"]);
    }
}

#[test]
fn two_racing_signers_use_every_index_once() {
    let key = Key::new(TINY);
    let mut signers = [(); 2].map(|()| Signer::start(&key, ""));
    let mut indices = Vec::new();
    for _ in 0..32 {
        for (signer, message) in signers.iter_mut().zip(["left", "right"]) {
            signer.ask(message);
        }
        for (signer, message) in signers.iter_mut().zip(["left", "right"]) {
            let answer = signer.answer();
            let signature = hex::decode(&answer).expect(&answer);
            indices.push(index_of(&key.file, message.as_bytes(), &signature));
        }
    }
    indices.sort();
    assert_eq!(indices, Vec::from_iter(0..64));
    for signer in &mut signers {
        signer.ask("one more");
        assert_eq!(signer.answer(), KeyFileError::Exhausted.to_string());
    }
}

#[test]
fn a_write_that_the_system_cuts_short_releases_nothing() {
    let key = Key::new(TINY);
    assert_eq!(sign(&key.file), 0);
    // A block is 512 or 1024 bytes, depending on the shell.
    assert!(key.path.metadata().unwrap().len() > 1024);
    let mut signer = Signer::start(&key, "trap '' XFSZ; ulimit -f 1");
    signer.ask("lost");
    let answer = signer.answer();
    assert!(answer.contains("next index: File too large"), "{answer}");
    assert_eq!(key.files(), ["ca.key", "ca.key.lock"]);
    assert_eq!(sign(&key.file), 1);
}
