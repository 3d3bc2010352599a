//! Damaged key shares, and the alerts that draft-ietf-tls-ecdhe-mlkem and RFC 8446 name for them.

use anyhow::{Result, ensure};

use super::groups::{GROUPS, Group};
use super::installation::Installation;

const ACCEPTED: &[&str] = &["alert=0 reason=none"];
const ILLEGAL_PARAMETER: &[&str] = &["alert=47 reason=ours"];
/// libssl sends `internal_error` whenever a decapsulation fails, and a provider cannot choose.
/// Early releases do so for an encapsulation too, which is where a point of small order shows.
const REFUSED_BY_KEM: &[&str] = &["alert=47 reason=ours", "alert=80 reason=ours"];

struct Case {
    what: &'static str,
    request: String,
    allowed: &'static [&'static str],
}

pub(super) fn check(openssl: &Installation) -> Result<String> {
    let is_early = ["3.0.2", "3.5.0"].contains(&openssl.version.as_str());
    let cases: Vec<_> = (GROUPS.into_iter())
        .flat_map(|group| [true, false].map(|to_server| cases(group, to_server, is_early)))
        .flatten()
        .collect();
    let requests: Vec<_> = cases.iter().map(|case| case.request.as_str()).collect();
    let answers = openssl.ask("damage", &requests)?;
    let wrong: Vec<_> = (cases.iter().zip(&answers))
        .filter(|(case, answer)| !case.allowed.contains(&answer.as_str()))
        .map(|(case, answer)| format!("{:.40}, {}: {answer}", case.request, case.what))
        .collect();
    ensure!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    let count = |alert| answers.iter().filter(|line| line.contains(alert)).count();
    Ok(format!(
        "{} illegal_parameter, {} internal_error, {} controls accepted",
        count("=47 "),
        count("=80 "),
        count("=0 ")
    ))
}

fn cases(group: Group, to_server: bool, is_early: bool) -> Vec<Case> {
    let (receiver, refused) = match to_server {
        true => ("server", ILLEGAL_PARAMETER),
        false => ("client", REFUSED_BY_KEM),
    };
    let rank = group.level / 256;
    let kem_len = match (to_server, rank) {
        (true, _) => 384 * rank + 32,
        (false, 4) => 1568,
        (false, _) => 320 * rank + 128,
    };
    let curve_len = group.curve.map_or(0, |curve| curve.share_len());
    let (kem_at, curve_at) = match group.curve.is_some_and(|curve| curve.is_nist()) {
        true => (curve_len, 0),
        false => (0, kem_len),
    };

    let mut cases = Vec::new();
    let mut add = |what, growth: isize, offset: usize, hex: &str, allowed| {
        let request = format!("{} {receiver} {growth} {offset} {hex}", group.name);
        cases.push(Case {
            what,
            request,
            allowed,
        });
    };
    add("untouched", 0, 0, "-", ACCEPTED);
    add("a byte short", -1, 0, "-", refused);
    add("a byte long", 1, 0, "-", refused);
    add(
        "one byte",
        1 - (kem_len + curve_len) as isize,
        0,
        "-",
        refused,
    );
    if to_server {
        // Three bytes hold two coefficients (FIPS 203, section 7.2).
        let last_pair = kem_at + 384 * rank - 3;
        add("coefficients of q - 1", 0, kem_at, "000DD0", ACCEPTED);
        add("a first coefficient of q", 0, kem_at, "010D00", refused);
        add("a last coefficient of q", 0, last_pair, "0010D0", refused);
        add("coefficients of 4095", 0, kem_at + 384, "FFFFFF", refused);
    }
    if let Some(curve) = group.curve {
        let refused = match is_early && !curve.is_nist() {
            true => REFUSED_BY_KEM,
            false => refused,
        };
        let zeroes = "00".repeat(curve_len - 1);
        add(
            "a point of zeroes",
            0,
            curve_at,
            &format!("00{zeroes}"),
            refused,
        );
        if curve.is_nist() {
            add(
                "a point off the curve",
                0,
                curve_at + 8,
                "0102030405060708",
                refused,
            );
            // Only the uncompressed form is allowed. One of the last two is a valid hybrid form.
            for form in ["02", "06", "07"] {
                add("a point in another form", 0, curve_at, form, refused);
            }
        } else {
            add(
                "a point of small order",
                0,
                curve_at,
                &format!("01{zeroes}"),
                refused,
            );
        }
    }
    cases
}
