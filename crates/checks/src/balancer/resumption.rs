//! OpenSSL's client takes one session from copy to copy.

use std::path::Path;

use anyhow::{Result, ensure};

use super::load::PORT;
use super::manual::Manual;
use super::replica::Replica;
use crate::process;

/// The first is a full handshake. The balancer takes the copies in turn, so each of the others
/// brings a copy the ticket that the other one made.
pub(super) const VISITS: u32 = 5;

/// The copies must be idle, and the upstream the page's HAProxy.
pub(super) fn check(manual: &Manual, openssl: &Path, copies: [&Replica; 2]) -> Result<()> {
    for visit in 0..VISITS {
        let (offer, verdict) = match visit {
            0 => ("", "New, TLSv1.3"),
            _ => ("-sess_in session", "Reused, TLSv1.3"),
        };
        let words = format!(
            "s_client -connect {} -servername localhost -CAfile pki/root.pem -verify_return_error \
             -cert pki/client.pem -cert_chain pki/client.pem -key pki/client.key -ign_eof \
             -sess_out session {offer}",
            manual.address(PORT)
        );
        let mut command = process::command(manual.file("."), openssl, &words);
        let said = process::run_on(&mut command, "GET / HTTP/1.0\r\n\r\n")?.stdout;
        for part in [verdict, "X25519MLKEM768", " asked for localhost"] {
            ensure!(said.contains(part), "no {part:?} in visit {visit}: {said}");
        }
    }
    for copy in copies {
        let resumed = copy.scrape_when_open(0.0)?.resumed();
        ensure!(
            resumed == f64::from(VISITS / 2),
            "a copy resumed {resumed} of OpenSSL's {VISITS} connections"
        );
        copy.process
            .wait_for_line("a resumed client's name", |line| {
                (line.contains("resumed=true") && line.contains("client=\"DNS:client"))
                    .then_some(())
            })?;
    }
    Ok(())
}
