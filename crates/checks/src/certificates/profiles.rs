//! Each of the experiments' profiles: a chain, and an ordinary and a mutual handshake on it.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use kemlane_kit::Scratch;
use serde_json::Value;

use super::DEADLINE;
use crate::server::Server;

const PROFILES: &str = "errr KDDD KFFF KDFF KSfSfSf KSsSsSs KSsXX KDXX HDDD KKDD KKFF";
const TOO_LARGE_FOR_RUSTLS: [(&str, u8); 3] = [("KSfSfSf", 3), ("KSfSfSf", 5), ("KSsSsSs", 5)];

pub(super) fn check(kemlane: &Path, quick: bool) -> Result<()> {
    for level in [1, 3, 5] {
        let profiles = PROFILES.split(' ');
        for profile in profiles.filter(|profile| !quick || level == 1 || !profile.contains('X')) {
            let start = Instant::now();
            let outcome = check_one(kemlane, profile, level)
                .with_context(|| format!("{profile} at level {level}"))?;
            let seconds = start.elapsed().as_secs_f32();
            println!("ok  {profile:<8} level {level}  {seconds:>5.1} s  {outcome}");
        }
    }
    // No profile has these. The small sets sign for seconds.
    for set in ["128f", "192f", "256f", "128s", "192s", "256s"] {
        if !quick || set.ends_with('f') {
            let profile = format!("K:SLH-DSA-SHAKE-{set}:D:D");
            let outcome = check_one(kemlane, &profile, 1).context(profile.clone())?;
            println!("ok  {profile}  {outcome}");
        }
    }
    Ok(())
}

fn check_one(kemlane: &Path, profile: &str, level: u8) -> Result<String> {
    let desk = Scratch::within(DEADLINE)?;
    let chain = format!("cert chain --profile {profile} --level {level} --host localhost --out .");
    desk.run(kemlane, &chain)?;
    for side in ["server", "client"] {
        let verify =
            format!("cert verify --ca root.pem --purpose {side} --key {side}.key {side}.pem");
        desk.run(kemlane, &verify)?;
    }

    let by_level = |names: [&'static str; 3]| names[usize::from(level / 2)];
    let group = match &profile[..1] {
        "e" => "X25519",
        "H" => by_level(["hqc1", "hqc3", "hqc5"]),
        _ => by_level(["MLKEM512", "MLKEM768", "MLKEM1024"]),
    };
    let identity = format!("--cert server.pem --key server.key --groups {group}");
    let serve = format!("serve --listen 127.0.0.1:0 {identity}");
    let (protocol, both) = if profile.starts_with("KK") {
        desk.refuse(kemlane, &serve, "signature key")?;
        ("KEMTLS", "--protocol kemtls")
    } else if TOO_LARGE_FOR_RUSTLS.contains(&(profile, level)) {
        ("native TLS 1.3", "--engine native")
    } else {
        ("TLS 1.3", "")
    };

    let mut authentication = Value::Null;
    for (server_flags, client_flags) in [
        ("", ""),
        ("--client-ca root.pem", "--cert client.pem --key client.key"),
    ] {
        let flags = format!("{identity} {both} {server_flags}");
        let server = Server::start(desk.command(kemlane, ""), &flags)?;
        let connect = format!(
            "connect {} --servername localhost --ca root.pem --groups {group} {both} --get / --json",
            server.address
        );
        let output = desk.run(kemlane, &format!("{connect} {client_flags}"))?;
        let mut report: Value = serde_json::from_str(&output.stdout)?;
        ensure!(
            report["group"] == group && report["status"] == 200,
            "{output}"
        );
        authentication = report["authentication"].take();
        if !client_flags.is_empty() {
            desk.refuse(kemlane, &connect, "certificate")?;
        }
    }
    Ok(format!(
        "verified; {protocol}, also mutual, on {group} and {authentication}"
    ))
}
