//! Values that are too large, on the command line and in the lab's file of algorithms.

use std::fs;

use anyhow::Result;

use super::Trial;

pub(super) fn check(trial: &mut Trial<'_>) -> Result<()> {
    let request = "cert csr --key signing.key --out out";
    for count in [101, 2000] {
        let names: String = (0..count)
            .map(|it| format!(" --name n{it}.example"))
            .collect();
        trial.refuses(&format!("{request} {names}"), "limit of 100");
    }
    for len in [1025, 100_000] {
        let name = format!("urn:{}", "a".repeat(len - 4));
        trial.refuses(&format!("{request} --name {name}"), "up to 1024");
    }
    for len in [65, 100_000] {
        let subject = "a".repeat(len);
        let cause = if len > 1024 { "than 1024" } else { "than 64" };
        trial.refuses(&format!("{request} --subject {subject}"), cause);
    }

    let root = "cert issue --root --ca-key root.key --subject Root --out out";
    let serve = "serve --listen 0 --cert signing.pem --key signing.key";
    let lab = "lab --cache cache --json";
    let flags = [
        (root, "--lifetime ", ["101y", "100000000y"], "100 years"),
        (serve, "--idle-timeout ", ["366d", "100000000y"], "365 days"),
        (
            serve,
            "--max-handshake-size ",
            ["16MiB", "4000000MiB"],
            "below 16MiB",
        ),
        (lab, "--links fast:loss=", ["21%", "1000000%"], "to 20%"),
    ];
    for (command, flag, values, cause) in flags {
        for value in values {
            trial.refuses(&format!("{command} {flag}{value}"), cause);
        }
    }

    let algorithms = [
        (1_u64 << 24, 1_u64, "16777215"),
        (1 << 40, 1, "16777215"),
        (1, 600_001, "600000"),
        (1, 1 << 40, "600000"),
    ];
    for (bytes, ms, cause) in algorithms {
        let sizes = format!("public_key = {bytes}\nciphertext = 1");
        let times = format!("keygen_ms = {ms}\nencapsulate_ms = 1\ndecapsulate_ms = 1");
        fs::write(
            trial.site.path("case.toml"),
            format!("[Big]\n{sizes}\n{times}\n"),
        )?;
        trial.refuses(&format!("{lab} --what-if case.toml"), cause);
    }
    Ok(())
}
