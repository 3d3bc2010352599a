//! The parts of the suite, each with its own table.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::engines::{Store, Summary, protocols, versus};
use crate::chains;
use crate::harness::{Harness, Label};
use crate::parties::Provider;
use crate::report::{Layout, Report, Unit};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    /// Each group on our provider and on the stock one
    Providers,
    /// X25519MLKEM768 with ML-DSA-44 beside X25519 with P-256, on chains of three
    Chains,
    /// TLS 1.3 beside the experimental KEMTLS and pqlim
    Protocols,
    /// TLS 1.3 handshakes on our engine and on rustls
    Engines,
    /// Bulk transfer on our engine and on rustls
    Bulk,
}

impl Part {
    fn of(label: &Label) -> Self {
        if chains::has(label) {
            Self::Chains
        } else if Provider::ALL
            .iter()
            .any(|it| it.name() == label.implementation)
        {
            Self::Providers
        } else if versus::BULK.operations.contains(&label.operation.as_str()) {
            Self::Bulk
        } else if protocols::scenarios(true)
            .iter()
            .any(|it| it.mode() == label.mode)
        {
            Self::Protocols
        } else {
            Self::Engines
        }
    }

    fn layout(self) -> &'static Layout {
        match self {
            Self::Providers => &super::LAYOUT,
            Self::Chains => &chains::LAYOUT,
            Self::Protocols => &protocols::LAYOUT,
            Self::Engines => &versus::HANDSHAKES,
            Self::Bulk => &versus::BULK,
        }
    }
}

#[derive(Args)]
#[group(skip)]
pub struct Parts {
    /// What to compare. The suite openssl has the first two
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "providers,chains,protocols,engines,bulk"
    )]
    parts: Vec<Part>,
    /// Build with NTRU, and add it and Falcon to the protocols (experimental)
    #[arg(long)]
    legacy_kems: bool,
}

impl Parts {
    pub fn has(&self, part: Part) -> bool {
        self.parts.contains(&part)
    }

    pub fn enter_engines(&self, harness: &mut Harness) -> Result<()> {
        ensure!(
            cfg!(feature = "legacy-kems") || !self.legacy_kems,
            "this build has no NTRU; use `cargo xtask bench`"
        );
        let store = Store::new()?;
        if self.has(Part::Protocols) {
            protocols::enter(harness, &store, self.legacy_kems)?;
        }
        if self.has(Part::Engines) {
            versus::enter_handshakes(harness, &store)?;
        }
        if self.has(Part::Bulk) {
            versus::enter_bulk(harness, &store)?;
        }
        Ok(())
    }

    pub fn print(&self, report: &Report) -> Result<()> {
        let mut summary = Summary::new();
        for &part in Part::value_variants().iter().filter(|it| self.has(**it)) {
            let (report, layout) = (report.only(|label| Part::of(label) == part), part.layout());
            println!(
                "{}\n{}\n",
                report.table(layout, Unit::Nanoseconds),
                layout.notes
            );
            match part {
                Part::Providers => {}
                Part::Chains => println!("{}", chains::summary(&report, "rustls")),
                Part::Protocols => {
                    let store = Store::new()?;
                    println!("{}", protocols::traces(&store, self.legacy_kems)?);
                    summary.bytes(&store)?;
                    summary.times(&report, self.legacy_kems)?;
                }
                Part::Engines => summary.versus(&report, layout, 1.0),
                Part::Bulk => summary.versus(&report, layout, 1.1),
            }
        }
        if let Some(table) = summary.table() {
            print!("{table}");
        }
        Ok(())
    }
}
