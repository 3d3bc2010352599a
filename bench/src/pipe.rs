//! Lines of JSON between this program and a copy of it.

use std::io::{self, BufRead, BufReader, Write};
use std::process::Child;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Pipe {
    input: Box<dyn BufRead>,
    output: Box<dyn Write>,
}

impl Pipe {
    pub fn to(child: &mut Child) -> Self {
        Self {
            input: Box::new(BufReader::new(child.stdout.take().expect("it is piped"))),
            output: Box::new(child.stdin.take().expect("it is piped")),
        }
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
