//! Runs `openssl` commands with Kemlane preferred and without it, and compares what they do.

use std::cell::Cell;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::installation::{Folder, Installation, Setup};
use crate::process::{self, Output, Process};

/// Commands write their results to these files, or to standard output.
const RESULTS: [&str; 2] = ["out", "out2"];

pub(super) struct Comparison<'a> {
    pub(super) folder: Folder<'a>,
    /// The OpenSSL that runs without Kemlane.
    reference: &'a Installation,
    ours: Setup,
    count: Cell<usize>,
}

impl<'a> Comparison<'a> {
    /// The folder starts with the files `message` and `other-message`, of 64 bytes each.
    pub(super) fn new(openssl: &'a Installation, ours: Setup) -> Result<Self> {
        let folder = openssl.folder()?;
        fs::write(folder.file("message"), [b'a'; 64])?;
        fs::write(folder.file("other-message"), [b'b'; 64])?;
        Ok(Self {
            folder,
            reference: openssl,
            ours,
            count: Cell::new(0),
        })
    }

    /// For keys that this OpenSSL lacks without Kemlane.
    pub(super) fn against(self, reference: &'a Installation) -> Self {
        Self { reference, ..self }
    }

    pub(super) fn is_within_one_version(&self) -> bool {
        self.reference.version == self.folder.openssl.version
    }

    /// Makes an input for later commands.
    pub(super) fn stock(&self, command: &str) -> Result<()> {
        self.run(Setup::Stock, command).map(drop)
    }

    pub(super) fn ours(&self, command: &str) -> Result<Output> {
        self.run(self.ours, command)
    }

    /// Both must succeed, with the same bytes.
    pub(super) fn same(&self, command: &str) -> Result<&Self> {
        self.start()?;
        let outcome = |setup| -> Result<_> {
            RESULTS
                .iter()
                .for_each(|name| drop(fs::remove_file(self.folder.file(name))));
            let output = self.run(setup, command)?;
            Ok((RESULTS.map(|name| self.folder.read(name).ok()), output))
        };
        let (stock_files, stock) = outcome(Setup::Stock)?;
        let (our_files, ours) = outcome(self.ours)?;
        ensure!(
            (&ours.stdout, &ours.stderr) == (&stock.stdout, &stock.stderr),
            "stock printed {stock}\nand Kemlane {ours}"
        );
        ensure!(our_files == stock_files, "`{command}` wrote other bytes");
        self.folder.require_trace("event=load")?;
        Ok(self)
    }

    /// Both must fail, and not by crashing.
    pub(super) fn refused(&self, command: &str) -> Result<()> {
        self.start()?;
        for setup in [Setup::Stock, self.ours] {
            let (status, output) = Process::start(&mut self.command(setup, command))?.finish()?;
            let refused = status.code().is_some_and(|code| code != 0);
            ensure!(refused, "with {setup:?}, {status} from {output}");
        }
        Ok(())
    }

    /// For results that are random: each makes one, and the other must accept it.
    pub(super) fn crosswise(&self, make: &str, accept: &str) -> Result<&Self> {
        self.start()?;
        for [maker, judge] in [[Setup::Stock, self.ours], [self.ours, Setup::Stock]] {
            self.run(maker, make)?;
            let verdict = self.run(judge, accept)?;
            // `req -verify` exits with 0 either way on 3.0.
            ensure!(!verdict.stderr.contains("failure"), "{verdict}");
        }
        Ok(self)
    }

    /// Fails unless the last comparison ran this operation on our code.
    pub(super) fn ran(&self, event: &str, algorithm: &str) -> Result<&Self> {
        self.folder.require_event(event, algorithm)?;
        Ok(self)
    }

    pub(super) fn keep_result_as(&self, name: &str) -> Result<()> {
        Ok(fs::rename(self.folder.file("out"), self.folder.file(name))?)
    }

    pub(super) fn summary(&self) -> String {
        format!("{} comparisons with stock", self.count.get())
    }

    fn command(&self, setup: Setup, arguments: &str) -> Command {
        let openssl = match setup {
            Setup::Stock => self.reference,
            _ => self.folder.openssl,
        };
        let mut command = self.folder.program(openssl.program(), setup);
        command.args(arguments.split_whitespace());
        command
    }

    fn run(&self, setup: Setup, arguments: &str) -> Result<Output> {
        process::run(&mut self.command(setup, arguments)).with_context(|| format!("with {setup:?}"))
    }

    fn start(&self) -> Result<()> {
        self.count.set(self.count.get() + 1);
        Ok(fs::write(self.folder.file("trace"), "")?)
    }
}
