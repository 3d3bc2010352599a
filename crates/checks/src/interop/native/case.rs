//! What a connection must negotiate, and with whom.

use std::fmt;

use kemlane_crypto::CipherSuite::{self, *};
use kemlane_crypto::Side;
use kemlane_suite::Group;

use crate::interop::openssl::P256;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stack {
    Openssl,
    Go,
}

#[derive(Clone, Copy)]
pub(super) struct Key {
    /// How the names of its signature schemes start.
    pub(super) scheme: &'static str,
    /// For `openssl req -newkey`.
    pub(super) algorithm: &'static str,
}

impl Key {
    const fn new(scheme: &'static str, algorithm: &'static str) -> Self {
        Self { scheme, algorithm }
    }

    /// Its certificate's common name, and the stem of both files.
    pub(super) fn name(self, side: Side) -> String {
        format!("{side}-{}", self.scheme.replace('_', "-"))
    }
}

/// Go has the first four.
pub(super) const KEYS: [Key; 9] = [
    Key::new("ecdsa_secp256r1", P256),
    Key::new("rsa_pss_rsae", "rsa:2048"),
    Key::new("ed25519", "ed25519"),
    Key::new("ecdsa_secp384r1", "ec -pkeyopt ec_paramgen_curve:P-384"),
    Key::new("mldsa44", "ML-DSA-44"),
    Key::new("mldsa65", "ML-DSA-65"),
    Key::new("mldsa87", "ML-DSA-87"),
    Key::new("ecdsa_secp521r1", "ec -pkeyopt ec_paramgen_curve:P-521"),
    Key::new("rsa_pss_pss", "rsa-pss -pkeyopt rsa_keygen_bits:2048"),
];

/// Go has the first six.
const GROUPS: [&Group; 10] = [
    &Group::X25519MLKEM768,
    &Group::SECP256R1MLKEM768,
    &Group::X25519,
    &Group::SECP384R1,
    &Group::SECP384R1MLKEM1024,
    &Group::SECP256R1,
    &Group::MLKEM512,
    &Group::MLKEM768,
    &Group::MLKEM1024,
    &Group::SECP521R1,
];

/// Go cannot be made to choose the last.
const SUITES: [CipherSuite; 3] = [Aes128GcmSha256, ChaCha20Poly1305Sha256, Aes256GcmSha384];

#[derive(Clone, Copy)]
pub(super) struct Case {
    pub(super) stack: Stack,
    /// The peer's.
    pub(super) side: Side,
    pub(super) group: &'static Group,
    pub(super) suite: CipherSuite,
    pub(super) key: Key,
    pub(super) is_mutual: bool,
    pub(super) retry: bool,
    /// OpenSSL's server keeps no state over its retry, and sends a cookie.
    pub(super) cookie: bool,
    /// We are `kemlane-net`, which can export and start a KeyUpdate, and not the binary.
    pub(super) is_library: bool,
}

impl Case {
    pub(super) fn plain(stack: Stack, side: Side) -> Self {
        Self {
            stack,
            side,
            group: GROUPS[1],
            suite: SUITES[0],
            key: KEYS[0],
            is_mutual: false,
            retry: false,
            cookie: false,
            is_library: false,
        }
    }

    /// Each group, suite and key at least once for each peer, and not every combination.
    pub(super) fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for (stack, groups, suites, keys) in [(Stack::Openssl, 10, 3, 9), (Stack::Go, 6, 2, 4)] {
            for side in [Side::Client, Side::Server] {
                let plain = Self::plain(stack, side);
                all.extend((0..groups).map(|index| Self {
                    group: GROUPS[index],
                    suite: SUITES[index % suites],
                    key: KEYS[index % keys],
                    is_mutual: index < keys,
                    retry: index % 2 == 1,
                    ..plain
                }));
                all.extend(SUITES[..suites].iter().map(|&suite| Self {
                    suite,
                    is_library: true,
                    ..plain
                }));
            }
        }
        all.extend([false, true].map(|retry| Self {
            retry,
            cookie: true,
            ..Self::plain(Stack::Openssl, Side::Server)
        }));
        all
    }

    /// For a retry, the client's only share is for another group of the same kind.
    pub(super) fn groups(self, side: Side) -> Vec<&'static Group> {
        match (
            self.retry && side == Side::Client,
            self.group.is_post_quantum(),
        ) {
            (true, true) => vec![&Group::X25519MLKEM768, self.group],
            (true, false) => vec![&Group::X25519, self.group],
            (false, _) => vec![self.group],
        }
    }

    pub(super) fn group_names(self, side: Side, separator: &str) -> String {
        let names = self.groups(side).into_iter().map(Group::name);
        names.collect::<Vec<_>>().join(separator)
    }

    pub(super) fn has_two_hellos(self) -> bool {
        self.retry || self.cookie
    }

    /// The name of `side`'s certificate, if it has one.
    pub(super) fn certificate(self, side: Side) -> Option<String> {
        (side == Side::Server || self.is_mutual).then(|| self.key.name(side))
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stack = match self.stack {
            Stack::Openssl => "OpenSSL",
            Stack::Go => "Go",
        };
        let (side, group, suite) = (self.side, self.group.name(), self.suite.name());
        write!(f, "{stack} {side}, {group}, {suite}, {}", self.key.scheme)?;
        let features = [
            (self.is_mutual, "mutual"),
            (self.retry, "retry"),
            (self.cookie, "cookie"),
            (self.is_library, "exporter, our KeyUpdate"),
        ];
        let mut present = features.iter().filter(|(is_present, _)| *is_present);
        present.try_for_each(|(_, name)| write!(f, ", {name}"))
    }
}
