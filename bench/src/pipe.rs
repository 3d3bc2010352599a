//! Lines of JSON between this program and a copy of it.

use std::env;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use anyhow::Result;
use kemlane_kit::process::Process;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Pipe {
    input: Box<dyn BufRead>,
    output: Box<dyn Write>,
}

impl Pipe {
    /// Starts a copy that plays `role`.
    pub fn to_copy(role: &str) -> Result<(Process, Self)> {
        let mut command = Command::new(env::current_exe()?);
        let copy = Process::start_with(command.args(["--role", role]), |it| {
            (it.stdin(Stdio::piped()).stdout(Stdio::piped())).stderr(Stdio::inherit())
        })?;
        let input = Box::new(BufReader::new(
            copy.child().stdout.take().expect("it is piped"),
        ));
        let output = Box::new(copy.child().stdin.take().expect("it is piped"));
        Ok((copy, Self { input, output }))
    }

    pub fn to_parent() -> Self {
        Self {
            input: Box::new(io::stdin().lock()),
            output: Box::new(io::stdout().lock()),
        }
    }

    pub fn send(&mut self, value: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(value)? + "\n";
        Ok(self.output.write_all(line.as_bytes())?)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = String::new();
        self.input.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}
