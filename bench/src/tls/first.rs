//! A new process's first handshake, which pays for page faults and for seeding
//! generators. The new process plays one side only, or it would pay for both.
//! Its parent plays the other, and they trade lines of JSON over pipes.

use std::time::Duration;

use anyhow::Result;

use super::endpoint::{Config, DEFAULT_GROUP, Endpoint};
use crate::authority::Identity;
use crate::harness::{Measurement, median, timed};
use crate::parties::{Provider, Side};
use crate::pipe::Pipe;

const SAMPLES: usize = 5;

pub fn measure(identity: &Identity) -> Result<Vec<Measurement>> {
    let mut measurements = Vec::new();
    for provider in Provider::ALL {
        for side in Side::BOTH {
            let samples: Result<Vec<_>> = (0..SAMPLES)
                .map(|_| Ok(sample(side, provider, identity)?.as_nanos() as f64))
                .collect();
            measurements.push(Measurement {
                label: super::label(DEFAULT_GROUP, side, "first-handshake", provider),
                ns: median(&samples?),
            });
        }
    }
    Ok(measurements)
}

fn sample(side: Side, provider: Provider, identity: &Identity) -> Result<Duration> {
    let (copy, mut pipe) = Pipe::to_copy("first-handshake")?;
    let other_side = match side {
        Side::Client => Side::Server,
        Side::Server => Side::Client,
    };
    let config = Config::new(other_side, provider, None, identity)?;
    pipe.send(&(side, provider, identity))?;
    handshake(&mut pipe, &config)?;
    let spent = pipe.receive()?;
    copy.succeed()?;
    Ok(spent)
}

/// The new process's part.
pub fn play() -> Result<()> {
    let mut pipe = Pipe::to_parent();
    let (side, provider, identity) = pipe.receive()?;
    let mut spent = Duration::ZERO;
    let config = timed(&mut spent, || Config::new(side, provider, None, &identity))?;
    spent += handshake(&mut pipe, &config)?;
    pipe.send(&spent)
}

/// Takes turns with the other process, which shares our core, so that
/// neither runs while the other's clock does.
fn handshake(pipe: &mut Pipe, config: &Config) -> Result<Duration> {
    let mut wire = match config {
        Config::Client(..) => Vec::new(),
        Config::Server(..) => pipe.receive()?,
    };
    let mut endpoint = Endpoint::new(config)?;
    loop {
        endpoint.answer(&mut wire)?;
        if !wire.is_empty() {
            pipe.send(&wire)?;
        }
        if !endpoint.is_handshaking() {
            return endpoint.finish();
        }
        wire = pipe.receive()?;
    }
}
