//! The countermeasures, and their names.

use core::fmt;
use core::str::FromStr;

/// A way to compute the NTT and its inverse that differs from run to run. Results do not change.
///
/// Each raises the cost of single-trace attacks on the transforms. None is a full masking of
/// ML-KEM, and none was evaluated with power traces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Countermeasure {
    /// The ordinary transforms.
    #[default]
    None,
    /// Each layer runs its 128 butterflies in a random order.
    CoarseShuffling,
    /// Each layer runs its groups, and each group its butterflies, in a random order.
    GroupShuffling,
    /// Each butterfly loads its two inputs, and stores its two outputs, in a random order.
    FineShuffling,
    /// Each layer's outputs are multiplied by one random power of ζ.
    CoarseMasking,
    /// Each output of each butterfly is multiplied by its own random power of ζ.
    FineMasking,
    /// Between those two: a random number of masks in each layer.
    GenericMasking,
}

impl Countermeasure {
    /// Every choice, beginning with [`Self::None`]. A new one goes at the end.
    pub const ALL: &[Self] = &[
        Self::None,
        Self::CoarseShuffling,
        Self::GroupShuffling,
        Self::FineShuffling,
        Self::CoarseMasking,
        Self::FineMasking,
        Self::GenericMasking,
    ];

    /// What it is displayed as, and parsed from.
    pub const fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::CoarseShuffling => "coarse-shuffling",
            Self::GroupShuffling => "group-shuffling",
            Self::FineShuffling => "fine-shuffling",
            Self::CoarseMasking => "coarse-masking",
            Self::FineMasking => "fine-masking",
            Self::GenericMasking => "generic-masking",
        }
    }

    /// The one with that name, in any case. It can check a build setting at compile time.
    pub const fn from_name(name: &str) -> Option<Self> {
        let mut rest = Self::ALL;
        while let [first, others @ ..] = rest {
            if first.name().eq_ignore_ascii_case(name) {
                return Some(*first);
            }
            rest = others;
        }
        None
    }
}

impl fmt::Display for Countermeasure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Countermeasure {
    type Err = UnknownCountermeasure;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::from_name(name).ok_or(UnknownCountermeasure)
    }
}

/// A name that no [`Countermeasure`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownCountermeasure;

impl fmt::Display for UnknownCountermeasure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("no countermeasure has that name; choose from")?;
        let mut separator = ":";
        for choice in Countermeasure::ALL {
            write!(f, "{separator} {choice}")?;
            separator = ",";
        }
        Ok(())
    }
}

impl core::error::Error for UnknownCountermeasure {}
