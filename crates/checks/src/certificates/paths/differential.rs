//! `kemlane cert verify` beside `openssl verify`. Each disagreement must be of a known class.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use kemlane_kit::Scratch;

use super::draft::NOW;
use super::random::{self, Mark};
use crate::process::Process;

/// Our words and OpenSSL's for each kind of fault. Both must give each, on some path.
const FAULTS: &[[&str; 2]] = &[
    ["has a bad signature", "certificate signature failure"],
    ["has expired: it was valid", "certificate has expired"],
    ["is not valid yet", "certificate is not yet valid"],
    ["is not a CA", "invalid CA certificate"],
    ["lacks keyCertSign", "does not include certificate signing"],
    ["lacks cRLSign", "does not include CRL signing"],
    ["has a path length limit", "path length constraint exceeded"],
    ["lists other purposes", "unsuitable certificate purpose"],
    ["has a critical extension", "unhandled critical extension"],
    ["is outside the name", "permitted subtree violation"],
    ["is excluded by the name", "excluded subtree violation"],
    ["has no certificate policy", "no explicit policy"],
    ["to or from anyPolicy", "inconsistent certificate policy"],
    ["was revoked", "certificate revoked"],
    ["no CRL covers it", "unable to get certificate CRL"],
    ["a new one was due", "CRL has expired"],
    ["has a bad signature", "CRL signature failure"],
];

/// A class of disagreement: the path has `mark`, and the side that refuses it says `words`.
struct Class {
    refuser: Side,
    words: &'static str,
    mark: Mark,
    why: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    Kemlane,
    Openssl,
}

const CLASSES: &[Class] = &[
    Class {
        refuser: Side::Kemlane,
        words: "DNS:*.a.example, that is excluded",
        mark: Mark::Wildcard,
        why: "a wildcard may stand for an excluded host, and OpenSSL compares only its text",
    },
    Class {
        refuser: Side::Kemlane,
        words: "lacks digitalSignature",
        mark: Mark::LeafOnlyEnciphers,
        why: "OpenSSL allows for RSA key transport, and TLS 1.3 has none",
    },
    Class {
        refuser: Side::Kemlane,
        words: "has no certificate policy",
        mark: Mark::MapsUnderInhibitedAny,
        why: "OpenSSL lets a mapping revive an anyPolicy that is inhibited (RFC 5280, 6.1.3 d)",
    },
    Class {
        refuser: Side::Kemlane,
        words: " crls",
        mark: Mark::StaleCrlBesideOtherKeys,
        why: "OpenSSL passes over a key's own CRL that is out of date, for that of another key",
    },
    Class {
        refuser: Side::Openssl,
        words: "CRL path validation error",
        mark: Mark::NoCrlBesideOtherKeys,
        why: "OpenSSL takes another key's CRL only if that key's own path needs no such CRL",
    },
    Class {
        refuser: Side::Openssl,
        words: "unhandled critical extension",
        mark: Mark::UnknownCriticalInRoot,
        why: "a trusted CA is not part of the path (RFC 5280, 6.1), and OpenSSL checks it too",
    },
    Class {
        refuser: Side::Openssl,
        words: "certificate has expired",
        mark: Mark::LastSecond,
        why: "OpenSSL leaves out the last second, which RFC 5280 (4.1.2.5) includes",
    },
    Class {
        refuser: Side::Openssl,
        words: "unsuitable certificate purpose",
        mark: Mark::AnyPurposeInRoot,
        why: "anyExtendedKeyUsage counts in a trusted CA, and for OpenSSL nowhere",
    },
];

pub(super) fn check(kemlane: &Path, openssl: &Path, seeds: Range<u64>) -> Result<()> {
    let desk = Scratch::new()?;
    let (mut accepted, mut refused) = (0, 0);
    let (mut unseen, mut explained) = (FAULTS.to_vec(), BTreeMap::<_, usize>::new());
    for seed in seeds.clone() {
        let (case, marks) = random::case(seed);
        let ours = case.write(&desk)?;
        let crls = match case.crls.is_empty() {
            true => "",
            false => "-CRLfile crls -crl_check_all -extended_crl",
        };
        let theirs = format!(
            "verify -purpose sslserver -policy anyPolicy -attime {} -CAfile roots -no-CApath \
             -no-CAstore {crls} -untrusted chain chain",
            NOW.1
        );
        let (refuser, refusal) = match (
            refusal(desk.command(kemlane, &ours), 1)?,
            refusal(desk.command(openssl, &theirs), 2)?,
        ) {
            (None, None) => {
                accepted += 1;
                continue;
            }
            (Some(ours), Some(theirs)) => {
                unseen.retain(|words| !(ours.contains(words[0]) && theirs.contains(words[1])));
                refused += 1;
                continue;
            }
            (Some(ours), None) => (Side::Kemlane, ours),
            (None, Some(theirs)) => (Side::Openssl, theirs),
        };
        let fits = |it: &&Class| {
            it.refuser == refuser && refusal.contains(it.words) && marks.contains(&it.mark)
        };
        match CLASSES.iter().find(fits) {
            Some(class) => *explained.entry(class.why).or_default() += 1,
            None => {
                let show = |file| fs::read_to_string(desk.path(file)).unwrap_or_default();
                let [roots, chain, crls] = ["roots", "chain", "crls"].map(show);
                bail!("{roots}{chain}{crls}with seed {seed}, only {refuser:?} refuses: {refusal}");
            }
        }
    }
    ensure!(
        unseen.is_empty() && 3 * accepted > refused,
        "too few paths: {accepted} were valid, and none had these faults: {unseen:?}"
    );
    println!("ok  of random paths {seeds:?}, both accept {accepted} and refuse {refused}");
    for (why, count) in explained {
        println!("    {count} differ: {why}");
    }
    Ok(())
}

/// What a verifier says, if it refuses by exiting with `code`.
fn refusal(mut command: Command, code: i32) -> Result<Option<String>> {
    let (status, output) = Process::start(&mut command)?.finish()?;
    match status.code() {
        Some(0) => Ok(None),
        found if found == Some(code) => Ok(Some(output.stderr)),
        _ => bail!("{status} from {output}"),
    }
}
