//! Telling the host's commands from frames that a TLS peer has put into their data.
//!
//! The device draws where the tags start. If the host did, a Hello in the data could do so too.

use core::time::Duration;

use rand_core::TryRng;

use crate::{Platform, Refusal, frame};

pub(crate) enum Tags {
    /// The link damages nothing, so data is never read as a frame.
    Any,
    Counted {
        /// That of the next command. There is none before a Hello that found random numbers.
        due: Option<u64>,
        /// The uptime at the last one. Noise has no right tag, and so never passes for a host.
        heard: Duration,
    },
}

impl Tags {
    pub(crate) const SERIAL: Self = Self::Counted {
        due: None,
        heard: Duration::ZERO,
    };

    /// Returns the tag that the host must count on from.
    pub(crate) fn restart(&mut self, platform: &mut impl Platform) -> Result<Option<u64>, Refusal> {
        let Self::Counted { due, .. } = self else {
            return Ok(None);
        };
        *due = None;
        let start = platform.rng().map(TryRng::try_next_u64).transpose();
        let start = start.or(Err(Refusal::NoRandomness))?;
        *due = start.map(frame::next_tag);
        Ok(start)
    }

    /// Whether a command may have `tag`, which is then used up.
    pub(crate) fn admit(&mut self, tag: u64, platform: &mut impl Platform) -> bool {
        match self {
            Self::Any => true,
            Self::Counted { due, heard } if *due == Some(tag) => {
                (*due, *heard) = (Some(frame::next_tag(tag)), platform.uptime());
                true
            }
            Self::Counted { .. } => false,
        }
    }

    /// The time since the last command on a serial line. Any other link tells of its own end.
    pub(crate) fn silence(&self, platform: &mut impl Platform) -> Duration {
        match self {
            Self::Any => Duration::ZERO,
            Self::Counted { heard, .. } => platform.uptime().saturating_sub(*heard),
        }
    }
}
