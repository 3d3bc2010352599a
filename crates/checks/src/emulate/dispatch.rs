//! The release binary picks a backend that the CPU can run, and refuses one that it cannot.

use std::env::consts;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use super::timed;
use crate::process::{self, Process};
use crate::server::Server;
use crate::workspace;

/// QEMU's name for a CPU, what is special about it, its best backend, and those that it lacks.
const CPUS: [(&str, &str, &str, &[&str]); 4] = [
    ("Nehalem", "no AVX", "portable", &["avx2", "avx512"]),
    (
        "IvyBridge",
        "AVX but no AVX2",
        "portable",
        &["avx2", "avx512"],
    ),
    (
        "Haswell",
        "AVX2 but no AVX-512",
        "avx2",
        &["avx512", "neon"],
    ),
    (
        "Haswell,-xsave",
        "AVX2 in CPUID but no XSAVE",
        "portable",
        &["avx2", "avx512"],
    ),
];

pub(super) fn check() -> Result<()> {
    ensure!(consts::ARCH == "x86_64", "this check needs an x86-64 host");
    let binary = &workspace::release_binary()?;
    for (cpu, what, backend, missing) in CPUS {
        let emulated = || {
            let mut qemu = Command::new("qemu-x86_64");
            qemu.args(["-cpu", cpu])
                .arg(binary)
                .env_remove("KEMLANE_BACKEND");
            qemu
        };
        timed(&format!("kemlane runs {backend} with {what}"), || {
            round_trip(emulated, binary)?;
            signature(emulated, binary)?;
            handshake(emulated, backend)?;
            missing
                .iter()
                .try_for_each(|name| refusal(emulated(), name))
        })?;
    }
    Ok(())
}

/// The secret must also be the one that the host's own backend finds.
fn round_trip(emulated: impl Fn() -> Command, binary: &Path) -> Result<()> {
    let folder = TempDir::new()?;
    for (mut kemlane, arguments) in [
        (emulated(), "keygen --key key --pub pub"),
        (emulated(), "encaps --pub pub --ct ct --secret sent"),
        (emulated(), "decaps --key key --ct ct --secret received"),
        (
            Command::new(binary),
            "decaps --key key --ct ct --secret native",
        ),
    ] {
        process::run(
            kemlane
                .arg("kem")
                .args(arguments.split(' '))
                .current_dir(&folder),
        )?;
    }
    let read = |name| fs::read(folder.path().join(name));
    let sent = read("sent")?;
    ensure!(
        sent.len() == 32 && read("received")? == sent && read("native")? == sent,
        "the secrets differ"
    );
    Ok(())
}

/// An ML-DSA chain that either CPU signs must verify on the other.
fn signature(emulated: impl Fn() -> Command, binary: &Path) -> Result<()> {
    let native = || Command::new(binary);
    for (signer, verifier) in [(emulated(), native()), (native(), emulated())] {
        let folder = TempDir::new()?;
        for (mut kemlane, arguments) in [
            (signer, "chain --profile KDDD --host localhost --out ."),
            (verifier, "verify --ca root.pem server.pem"),
        ] {
            kemlane.arg("cert").args(arguments.split(' '));
            process::run(kemlane.current_dir(&folder))?;
        }
    }
    Ok(())
}

/// Both ends are emulated.
fn handshake(emulated: impl Fn() -> Command, backend: &str) -> Result<()> {
    let server = Server::start(emulated(), "")?;
    server
        .process
        .wait_for_text(&format!("ML-KEM backend: {backend})"))?;
    let mut client = emulated();
    client
        .args([
            "connect",
            &server.url(),
            "--get",
            "/",
            "--json",
            "--timeout",
            "60",
        ])
        .arg("--ca")
        .arg(server.ca_file());
    let report: Value = serde_json::from_str(&process::run(&mut client)?.stdout)?;
    ensure!(
        report["backend"] == backend
            && report["group"] == "X25519MLKEM768"
            && report["status"] == 200,
        "expected the page over X25519MLKEM768 on {backend}: {report:#}"
    );
    Ok(())
}

fn refusal(mut kemlane: Command, backend: &str) -> Result<()> {
    kemlane.arg("speed").env("KEMLANE_BACKEND", backend);
    let (status, output) = Process::start(&mut kemlane)?.finish()?;
    ensure!(
        matches!(status.code(), Some(1 | 2)),
        "{status} from {output}"
    );
    output.require(&format!("{backend}, which this CPU cannot run"))
}
