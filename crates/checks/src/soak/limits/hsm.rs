//! The HSM daemon's frames, connections and store.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::net::UnixStream;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use super::Trial;

const RUN: &str = "hsm run --store store --socket hsm.sock --allow-swap";
/// After the magic, the version and the count of wrong PINs.
const COSTS_AT: usize = 20;
/// 64 MiB, 3 passes and 4 lanes, as varints.
const COSTS: [u8; 5] = [0x80, 0x80, 0x04, 3, 4];
const CHECKSUM_LEN: usize = 32;
/// What ends a frame's header.
const TAG: [u8; 8] = [0; 8];

pub(super) async fn check(trial: &mut Trial<'_>) -> Result<()> {
    fs::write(trial.site.path("pin"), "a PIN for the soak")?;
    trial.site.run("hsm init --store store --pin-file pin")?;
    let daemon = trial.daemon(RUN)?;
    let socket = trial.site.path("hsm.sock");

    for (head, data) in [(65, 0), (u8::MAX, 0), (1, 16_646), (1, u16::MAX)] {
        let case = format!("an HSM frame with a head of {head} and data of {data}");
        let offend = async {
            let mut stream = UnixStream::connect(&socket)?;
            let [high, low] = data.to_be_bytes();
            stream.write_all(&[b'K', 1, head, high, low])?;
            stream.write_all(&TAG)?;
            Ok(stream)
        };
        trial.logs(&daemon, &case, "is malformed", offend).await;
    }
    for count in [65, 120] {
        let case = format!("{count} connections to the HSM");
        let crowd = (0..count).map(|_| UnixStream::connect(&socket));
        let offend = async { Ok(crowd.collect::<Result<Vec<_>, _>>()?) };
        trial
            .logs(&daemon, &case, "as many connections", offend)
            .await;
    }
    daemon.stop(Ok(())).await?;
    stores(trial)
}

fn stores(trial: &mut Trial<'_>) -> Result<()> {
    let path = trial.site.path("store/store");
    let store = fs::read(&path)?;
    let (before, rest) = store[..store.len() - CHECKSUM_LEN].split_at(COSTS_AT);
    ensure!(rest.starts_with(&COSTS), "the store's format has changed");
    let costs: [&[u8]; 5] = [
        &[0x81, 0x80, 0x40, 3, 4],
        &[0xff, 0xff, 0xff, 0xff, 0x0f, 3, 4],
        &[0x80, 0x80, 0x04, 17, 4],
        &[0x80, 0x80, 0x04, 3, 17],
        &[0x80, 0x80, 0x04, 127, 127],
    ];
    for costs in costs {
        let body = [before, costs, &rest[COSTS.len()..]].concat();
        fs::write(&path, [&body[..], &Sha256::digest(&body)].concat())?;
        trial.refuses(RUN, "damaged");
    }
    File::options().write(true).open(&path)?.set_len(4 << 30)?;
    trial.refuses(RUN, "damaged");
    Ok(())
}
