//! The costliest chains and the largest files, each under the kernel's limits on time and memory.

use std::path::Path;

use anyhow::{Context, Result};
use fastrand::Rng;
use kemlane_kit::Scratch;

use super::draft::{Case, Draft, IN_DATE, UTF8, ca_constraints, id, name, policy, sequence, tlv};
use crate::process::Process;

/// Processor time does not grow on a busy machine. Work that is quadratic would take minutes.
const CPU_SECONDS: u32 = 5;
const MEMORY_MIB: u32 = 256;

const TOO_MANY: Option<&str> = Some("too many possible issuers");

type Make = fn(&mut Rng) -> Case;

pub(super) fn check(kemlane: &Path) -> Result<()> {
    let cases: [(_, Make, _); _] = [
        ("CAs that all certify one another", mesh, TOO_MANY),
        ("31 CAs of one very long name", namesakes, TOO_MANY),
        ("CRL points relative to a very long name", points, None),
        (
            "policies that all map to all",
            policies,
            Some("no certificate policy"),
        ),
        (
            "names by constraints, on 16 paths",
            names,
            Some("250000 comparisons"),
        ),
        ("a CRL of 300,000 entries", long_crl, Some("was revoked")),
        ("30,000 trusted CAs", |rng| bundle(rng, false), None),
        (
            "30,000 trusted CAs of one name",
            |rng| bundle(rng, true),
            None,
        ),
    ];
    for (what, make, refusal) in cases {
        let desk = Scratch::new()?;
        let words = make(&mut Rng::with_seed(0)).write(&desk)?;
        let limits = format!("--cpu={CPU_SECONDS} --data={}", MEMORY_MIB << 20);
        let mut command = desk.command("prlimit", &limits);
        command.arg(kemlane).args(words.split_whitespace());
        let output = Process::start(&mut command)?.exit_with(refusal.is_some().into());
        output.context(what)?.require(refusal.unwrap_or(": OK"))?;
        println!("ok  within {CPU_SECONDS} s and {MEMORY_MIB} MiB: {what}");
    }
    Ok(())
}

fn holder(rng: &mut Rng, common_name: &str) -> Draft {
    Draft::new(rng, name(UTF8, &[(3, common_name)]))
}

fn ca(rng: &mut Rng, common_name: &str) -> Draft {
    let mut ca = holder(rng, common_name);
    ca.add(id::BASIC_CONSTRAINTS, ca_constraints(None));
    ca
}

/// A leaf from the first of `cas`, and as many of their certificates for one another as may be sent.
fn untrusted(rng: &mut Rng, cas: &[Draft]) -> Case {
    let mut case = Case::of_line(&[ca(rng, "stranger")]);
    let leaf = holder(rng, "leaf").certificate(&cas[0], &cas[0].subject);
    let pairs = (1..cas.len()).flat_map(|step| (0..cas.len()).map(move |own| (own, own + step)));
    let pairs = pairs.map(|(own, issuer)| (&cas[own], &cas[issuer % cas.len()]));
    let others = pairs.map(|(own, issuer)| own.certificate(issuer, &issuer.subject));
    case.chain = [leaf].into_iter().chain(others).take(32).collect();
    case
}

fn mesh(rng: &mut Rng) -> Case {
    let cas = ["a", "b", "c", "d", "e", "f"].map(|name| ca(rng, name));
    untrusted(rng, &cas)
}

/// No character grows more in normal form KC than this one, which becomes 18.
fn namesakes(rng: &mut Rng) -> Case {
    let name = "\u{fdfa}".repeat(2_500);
    let cas = Vec::from_iter((0..31).map(|_| ca(rng, &name)));
    untrusted(rng, &cas)
}

/// Written out in full, the points would take 600 MB.
fn points(rng: &mut Rng) -> Case {
    let mut line = [ca(rng, &"\u{fdfa}".repeat(8_000)), holder(rng, "leaf")];
    let level = sequence([tlv(6, [0x2a]), tlv(UTF8, [])]);
    let point = sequence([tlv(0xa0, tlv(0xa1, level))]);
    line[1].add(id::CRL_POINTS, sequence(vec![point; 2_400]));
    Case::of_line(&line)
}

/// RFC 5280's tree would have 60 to the sixth power of nodes.
fn policies(rng: &mut Rng) -> Case {
    let all = || (1..=60).map(policy);
    let pairs = || all().flat_map(|from| all().map(move |to| sequence([from.clone(), to])));
    let mut line = Vec::from_iter((0..7).map(|depth| ca(rng, &depth.to_string())));
    for ca in &mut line[1..] {
        ca.add(id::POLICIES, sequence(all().map(|it| sequence([it]))));
        ca.add(id::POLICY_MAPPINGS, sequence(pairs()));
        ca.add(id::POLICY_CONSTRAINTS, sequence([tlv(0x80, [0])]));
    }
    line.push(holder(rng, "leaf"));
    Case::of_line(&line)
}

/// Each path spends nearly all of its comparisons on the lower CA, and is refused at the upper.
fn names(rng: &mut Rng) -> Case {
    let hosts = |domain| (0..490).map(move |it| tlv(0x82, format!("host-{it}.{domain}.example")));
    let mut line = [ca(rng, "root"), ca(rng, "ca"), holder(rng, "leaf")];
    let excluded = Vec::from_iter(hosts("a").flat_map(|host| sequence([host])));
    for ca in &mut line[..2] {
        ca.add(id::NAME_CONSTRAINTS, sequence([tlv(0xa1, &excluded)]));
    }
    line[2].add(id::NAMES, sequence(hosts("b")));
    let mut case = Case::of_line(&line);
    for serial in 1..16 {
        line[1].serial = serial;
        (case.chain).push(line[1].certificate(&line[0], &line[0].subject));
    }
    case
}

fn long_crl(rng: &mut Rng) -> Case {
    let mut line = [ca(rng, "root"), holder(rng, "leaf")];
    line[1].serial = 299_999;
    Case {
        crls: vec![line[0].crl(IN_DATE, &Vec::from_iter(0..300_000))],
        ..Case::of_line(&line)
    }
}

/// The leaf's own CA is the last.
fn bundle(rng: &mut Rng, has_one_name: bool) -> Case {
    let mut case = Case::of_line(&[ca(rng, "0"), holder(rng, "leaf")]);
    for number in 1..30_000 {
        let other = ca(rng, &if has_one_name { 0 } else { number }.to_string());
        case.roots.push(other.certificate(&other, &other.subject));
    }
    case.roots.reverse();
    case
}
