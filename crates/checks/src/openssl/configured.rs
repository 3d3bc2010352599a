//! What `kemlane openssl config` writes must break nothing that worked without it.

use std::fs;

use anyhow::{Context, Result, ensure};

use super::handshakes::{End, request};
use super::installation::{Installation, Setup};
use crate::process::Process;

const HYBRID: &str = "X25519MLKEM768";

/// The client has TLS 1.3, and the hybrid first in its list.
pub(super) fn tls12_server(openssl: &Installation, peer: &Installation) -> Result<String> {
    let client = End::new(peer, Setup::Stock, "")?;
    for flags in ["-no_tls1_3", "-no_tls1_3 -serverpref"] {
        let server = End::new(openssl, Setup::Written, flags)?;
        server.folder.configure(openssl, "")?;
        request(&client, &server, "P-256")?.require("New, TLSv1.2,")?;
        server.folder.require_trace("event=load")?;
    }

    // Where the provider is kept from curing the flaw, `doctor` and `exec` must find it.
    let folder = openssl.folder()?;
    folder.configure(openssl, "")?;
    let preload = openssl.compile("permissive", &["-shared", "-fPIC", "-lssl"])?;
    let is_flawed = openssl.version == "3.0.2";
    for arguments in ["doctor", "exec -- true"] {
        let mut kemlane = folder.kemlane(openssl, arguments);
        let (status, output) = Process::start(kemlane.env("LD_PRELOAD", &preload))?.finish()?;
        ensure!(status.success() != is_flawed, "{status} from {output}");
        if is_flawed {
            output.require("for curves in TLS 1.2")?;
        }
    }
    Ok(match is_flawed {
        true => "cured, and `doctor` finds the flaw when it is not".into(),
        false => "served".into(),
    })
}

/// A file written by each of `authors` works here with the module, and then without it.
pub(super) fn missing_module(
    openssl: &Installation,
    authors: [&Installation; 2],
) -> Result<String> {
    let stock = |groups| End::new(openssl, Setup::Stock, &format!("-groups {groups}"));
    for (author, first, flags) in [
        (openssl, HYBRID, ""),
        (
            openssl,
            "p256_mlkem512",
            "--groups p256_mlkem512,hqc1,P-384",
        ),
        (authors[0], HYBRID, ""),
        (authors[1], "MLKEM768TRH", "--groups MLKEM768TRH,P-384"),
    ] {
        let check = || {
            let ours = End::new(openssl, Setup::Written, "")?;
            ours.folder.configure(author, flags)?;
            request(&ours, &ours, "P-256")?;
            ours.folder.require_event("decapsulate", first)?;

            fs::remove_file(ours.folder.file("module.so"))?;
            request(&ours, &stock("P-384")?, "P-256")?;
            request(&stock("P-384")?, &ours, "P-256")?;
            let takes_x25519 = request(&stock("X25519")?, &ours, "P-256").is_ok();
            ensure!(takes_x25519 == flags.is_empty(), "the list is not in force");
            Ok(())
        };
        check().with_context(|| format!("written by {} with {flags:?}", author.version))?;
    }

    let ours = End::new(openssl, Setup::Written, "")?;
    ours.folder.configure(openssl, "--groups p256_mlkem512")?;
    request(&ours, &ours, "P-256")?;
    ours.folder.require_event("decapsulate", "p256_mlkem512")?;
    fs::remove_file(ours.folder.file("module.so"))?;
    let classical = stock("X25519:P-256")?;
    for (client, server) in [(&ours, &classical), (&classical, &ours)] {
        let fell_back = request(client, server, "P-256").is_ok();
        ensure!(!fell_back, "a post-quantum list let a classical group in");
    }
    Ok("TLS goes on, with the list's other groups and no more".into())
}
