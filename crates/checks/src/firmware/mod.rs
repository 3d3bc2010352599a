//! The pqlim client on an emulated Cortex-M4, against `kemlane serve`.

mod emulator;
mod hsm;
mod image;
mod kem;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use kemlane_kit::Scratch;
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;

use self::image::Image;
use crate::process::Output;
use crate::server::Server;
use crate::vectors::Data;
use crate::workspace::{self, Artifacts};

const CLIENT: &str = "pqlim-client";
const HOST: &str = "localhost";
/// Each level, and the number in ML-KEM's name.
const LEVELS: [(&str, u16); 3] = [("1", 512), ("3", 768), ("5", 1024)];
/// What `kemlane-mlkem`'s symbols have for key generation, and for decapsulation.
const SERVER_ONLY: [&str; 2] = ["generat", "decrypt"];

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    data: Data,
    /// Check only this program
    #[arg(long, value_parser = [CLIENT, hsm::PROGRAM, kem::PROGRAM])]
    only: Option<String>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let is_wanted = |program| options.only.as_ref().is_none_or(|only| only == program);
    if is_wanted(CLIENT) {
        check_client()?;
    }
    if is_wanted(hsm::PROGRAM) {
        hsm::run()?;
    }
    if is_wanted(kem::PROGRAM) {
        kem::run(&options.data.folder()?)?;
    }
    Ok(())
}

fn check_client() -> Result<()> {
    let planted = Image::build(CLIENT, "planted")?.symbols()?;
    let image = Image::build(CLIENT, "client")?;
    let symbols = image.symbols()?;
    for part in SERVER_ONLY {
        let is_it = |name: &&String| name.contains("kemlane_mlkem") && name.contains(part);
        ensure!(
            planted.iter().any(|name| is_it(&name)),
            "the scan misses {part:?} where it is planted"
        );
        let found: Vec<_> = symbols.iter().filter(is_it).collect();
        ensure!(found.is_empty(), "the client links {found:?}");
    }
    let (flash, ram) = image.flash_and_ram()?;
    println!("{CLIENT} on an emulated STM32F405. Sizes are in bytes; instructions are not cycles.");
    println!("Flash {flash}, static RAM {ram}. It links no key generation or decapsulation.\n");

    // No figure depends on the server's speed.
    let kemlane = Artifacts::of(workspace::cargo().args(["build", "--bin", "kemlane"]))?;
    let kemlane = &kemlane.program("kemlane")?;
    println!("Set          Handshake instructions  Peak heap  Peak stack");
    for (level, set) in LEVELS {
        let (chain, group) = (Chain::new(kemlane, level)?, format!("MLKEM{set}"));
        let server = chain.serve(kemlane, &group)?;
        let (verdict, console) = fetch(&image, &server, &chain)?;
        let figures = verdict.strip_prefix("measured: ");
        let figures = figures.with_context(|| format!("the client failed: {console}"))?;
        for text in ["HTTP/1.1 200 OK", "pqlim", &group] {
            ensure!(console.stdout.contains(text), "no {text:?} in {console}");
        }
        require_whole(&console.stdout)?;
        server.require_logged(&format!("protocol=pqlim group={group}"))?;
        let figure = |name| {
            let mut values = figures.split(' ').filter_map(|it| it.strip_prefix(name));
            let value = values.find_map(|it| it.parse::<u64>().ok().filter(|&it| it > 0));
            value.with_context(|| format!("no {name} in {figures}"))
        };
        let (heap, stack) = (figure("heap=")?, figure("stack=")?);
        let instructions = figure("instructions=")?;
        println!("ML-KEM-{set:<4}  {instructions:>22}  {heap:>9}  {stack:>10}");

        let (verdict, console) = fetch(&image, &server, &Chain::new(kemlane, level)?)?;
        ensure!(
            verdict == "failed: the peer sent the alert unknown_psk_identity",
            "a wrong pin did not fail as it should: {console}"
        );
    }
    println!("\nEach fetched the page, and failed with a wrong pin.");
    Ok(())
}

/// Returns the client's last line, and all that it printed.
fn fetch(image: &Image, server: &Server, pinned: &Chain) -> Result<(String, Output)> {
    let mut setup = vec![0; 32];
    File::open("/dev/urandom")?.read_exact(&mut setup)?;
    let pin = CertificateDer::from_pem_file(pinned.file("server.pem"))?;
    for field in [HOST.as_bytes(), &pin] {
        setup.extend(u16::try_from(field.len())?.to_be_bytes());
        setup.extend(field);
    }
    emulator::run(image, &setup, server.address)
}

/// The body on the console must have the length that its header states.
fn require_whole(console: &str) -> Result<()> {
    let (head, rest) = console.split_once("\r\n\r\n").context("no body")?;
    let (body, _) = rest.rsplit_once("\nmeasured: ").context("no figures")?;
    let header = format!("content-length: {}", body.len());
    let is_whole = head.lines().any(|it| it.eq_ignore_ascii_case(&header));
    ensure!(is_whole, "the body has {} bytes, after {head}", body.len());
    Ok(())
}

/// A folder with an ML-KEM server's certificate and key.
struct Chain(Scratch);

impl Chain {
    fn new(kemlane: &Path, level: &str) -> Result<Self> {
        let dir = Scratch::new()?;
        let make = format!("cert chain --profile KKDD --level {level} --host {HOST} --out .");
        dir.run(kemlane, &make)?;
        Ok(Self(dir))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path(name)
    }

    fn serve(&self, kemlane: &Path, group: &str) -> Result<Server> {
        let flags = format!("--protocol pqlim --groups {group} --cert server.pem --key server.key");
        Server::start(self.0.command(kemlane, ""), &flags)
    }
}
