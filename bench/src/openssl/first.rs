//! The first handshake of a new process, and of a worker that it forks. That process plays one
//! side. Its parent plays the other on stock OpenSSL, and they take turns over pipes.

use std::path::PathBuf;
use std::time::Duration;
use std::{io, ptr};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::endpoint::Endpoint;
use super::installation::{Identity, Installation};
use super::libssl::{self, Library, Settings};
use super::{HYBRID, label};
use crate::harness::{Measurement, median, timed};
use crate::parties::{Provider, Side};
use crate::pipe::Pipe;

pub const MODES: [&str; 2] = ["first-handshake", "forked-worker"];
const SAMPLES: usize = 9;

#[derive(Serialize, Deserialize)]
struct Part {
    libssl: PathBuf,
    configuration: PathBuf,
    identity: Identity,
    provider: Provider,
    side: Side,
    forks: bool,
}

pub fn measure(openssl: &Installation, stock: Library) -> Result<Vec<Measurement>> {
    let mut cases = Vec::new();
    for mode in MODES {
        for provider in Provider::ALL {
            for side in Side::BOTH {
                let part = Part {
                    libssl: openssl.libssl()?,
                    configuration: openssl.configuration(provider)?,
                    identity: openssl.identity("P-256")?,
                    provider,
                    side,
                    forks: mode == MODES[1],
                };
                cases.push((label(HYBRID, side, mode, provider), part, Vec::new()));
            }
        }
    }
    let mut order: Vec<_> = cases.iter_mut().collect();
    for _ in 0..SAMPLES {
        fastrand::shuffle(&mut order);
        for (_, part, samples) in &mut order {
            samples.push(sample(part, stock)?.as_nanos() as f64);
        }
    }
    let measurement = |(label, _, samples): (_, _, Vec<_>)| Measurement {
        label,
        ns: median(&samples),
    };
    Ok(cases.into_iter().map(measurement).collect())
}

fn sample(part: &Part, stock: Library) -> Result<Duration> {
    let other_side = Side::BOTH[1 - part.side as usize];
    let settings = other_side.settings(stock, None, &part.identity)?;
    let (copy, mut pipe) = Pipe::to_copy("first-openssl-handshake")?;
    pipe.send(part)?;
    pipe.receive::<()>()?; // It has loaded.
    handshake(&mut pipe, other_side, settings)?;
    let spent = pipe.receive()?;
    copy.succeed()?;
    Ok(spent)
}

/// The new process's part.
pub fn play() -> Result<()> {
    let mut pipe = Pipe::to_parent();
    let part: Part = pipe.receive()?;
    libssl::load(&part.libssl)?;
    let mut spent = Duration::ZERO;
    let library = timed(&mut spent, || Library::configured_by(&part.configuration))?;
    let settings = timed(&mut spent, || {
        part.side.settings(library, None, &part.identity)
    })?;
    if part.forks {
        if !fork_worker()? {
            return Ok(());
        }
        spent = Duration::ZERO;
    }
    pipe.send(&())?;
    spent += handshake(&mut pipe, part.side, settings)?;
    let [encapsulated, decapsulated, _] = super::stack::counters(library)?;
    let expected = u64::from(part.provider == Provider::Kemlane);
    ensure!(
        encapsulated + decapsulated == expected,
        "the wrong code ran"
    );
    pipe.send(&spent)
}

/// Returns true in the worker, and false in its parent once the worker has ended.
#[allow(unsafe_code)]
fn fork_worker() -> io::Result<bool> {
    // SAFETY: this process has one thread.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => Ok(true),
        worker => {
            // SAFETY: the status may be null. A worker that fails sends no time, which shows.
            unsafe { libc::waitpid(worker, ptr::null_mut(), 0) };
            Ok(false)
        }
    }
}

/// The processes share a core, and neither runs while the other's clock does.
fn handshake(pipe: &mut Pipe, side: Side, settings: Settings) -> Result<Duration> {
    let mut wire = match side {
        Side::Client => Vec::new(),
        Side::Server => pipe.receive()?,
    };
    let mut endpoint = Endpoint::new(settings)?;
    endpoint.open(&mut wire)?;
    pipe.send(&wire)?;
    wire = pipe.receive()?;
    let spent = endpoint.finish(&mut wire, HYBRID)?;
    if side == Side::Client {
        pipe.send(&wire)?;
    }
    Ok(spent)
}
