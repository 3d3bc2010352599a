//! Published sums of public-key bytes.

use super::Object;

/// Thom Wiggers, "Post-Quantum TLS experiments" (2023), tables 1, 5, 9, 13, 17 and 21.
/// The sums are one-way and then mutual, each without and then with the intermediate.
#[rustfmt::skip]
pub(super) const EXPERIMENTS: &[(u8, &str, [usize; 4])] = &[
    (1, "errr",    [848, 1376, 1632, 2160]),
    (1, "KDDD",    [7720, 11452, 13872, 17604]),
    (1, "KFFF",    [3797, 5360, 6026, 7589]),
    (1, "KDFF",    [5966, 7529, 10364, 11927]),
    (1, "KSfSfSf", [35776, 52896, 69984, 87104]),
    (1, "KSsSsSs", [17312, 25200, 33056, 40944]),
    (1, "KSsXX",   [10435, 11446, 19302, 20313]),
    (1, "KDXX",    [6279, 7290, 10990, 12001]),
    (1, "HDDD",    [12882, 16614, 19034, 22766]),

    (3, "errr",    [848, 1376, 1632, 2160]),
    (3, "KDDD",    [10810, 16055, 19348, 24593]),
    (3, "KFFF",    [6625, 9698, 10978, 14051]),
    (3, "KDFF",    [8797, 11870, 15322, 18395]),
    (3, "KSfSfSf", [73648, 109360, 145024, 180736]),
    (3, "KSsSsSs", [34768, 51040, 67264, 83536]),
    (3, "KSsXX",   [20395, 22294, 38518, 40417]),
    (3, "KDXX",    [9368, 11267, 16464, 18363]),
    (3, "HDDD",    [22086, 27331, 30624, 35869]),

    (5, "errr",    [848, 1376, 1632, 2160]),
    (5, "KDDD",    [14918, 22105, 26700, 33887]),
    (5, "KFFF",    [7489, 10562, 11842, 14915]),
    (5, "KDFF",    [11603, 14676, 20070, 23143]),
    (5, "KSfSfSf", [102912, 152832, 202688, 252608]),
    (5, "KSsSsSs", [62784, 92640, 122432, 152288]),
    (5, "KSsXX",   [35971, 39014, 68806, 71849]),
    (5, "KDXX",    [13302, 16345, 23468, 26511]),
    (5, "HDDD",    [33496, 40683, 45278, 52465]),
];

/// How much larger Kemlane's object is than Wiggers's. docs/dev/papers.md lists the same.
pub(super) fn difference(object: &Object) -> isize {
    match (&*object.algorithm, object.name.ends_with("public key")) {
        ("RSA-2048", true) => -2,
        ("ML-DSA-65", false) => 16,
        ("ML-DSA-87", false) => 32,
        (name, true) if name.starts_with("XMSSMT") => 4,
        // His tables give the key and the ciphertext together.
        ("hqc1" | "hqc3" | "hqc5", true) => -56,
        _ => 0,
    }
}

/// Schwabe, Stebila and Wiggers, "Post-quantum TLS without handshake signatures" (2020): a profile
/// in the names of docs/dev/round-2.toml, whether its intermediate is sent, and its total.
#[rustfmt::skip]
pub(super) const KEMTLS: [(&str, bool, usize); 8] = [
    ("Kyber512-r2:Dilithium2-r2:Dilithium2-r2:Dilithium2-r2", true, 10036),
    ("Kyber512-r2:Kyber512-r2:Dilithium2-r2:Dilithium2-r2", true, 8344),
    ("Kyber512-r2:Dilithium2-r2:Dilithium2-r2:Dilithium2-r2", false, 6808),
    ("Kyber512-r2:Kyber512-r2:Dilithium2-r2:Dilithium2-r2", false, 5116),
    ("SIKEp434-r2:Falcon512-r2:XMSS-r2:GeMSS128-r2", true, 3035),
    ("SIKEp434-r2:SIKEp434-r2:XMSS-r2:GeMSS128-r2", true, 1853),
    ("SIKEp434-r2:Falcon512-r2:GeMSS128-r2:GeMSS128-r2", false, 2024),
    ("SIKEp434-r2:SIKEp434-r2:GeMSS128-r2:GeMSS128-r2", false, 842),
];
